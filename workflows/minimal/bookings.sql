create table bookings (id integer primary key, guests integer not null);
