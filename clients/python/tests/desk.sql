create table deeds (what text not null);
