create table payments (id integer primary key, amount text not null);
