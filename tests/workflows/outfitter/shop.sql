create table users (id text primary key, name text, email text, address text, earlier text, credit text);
create table items (id text primary key, owner text, name text, colour text, size text, price text, bought text);
create table cards (id text primary key, owner text, brand text, last_four text);

insert into users values
    ('ana', 'Ana Silva', 'ana@example.com', '{"street": "12 Oak St", "city": "Austin", "zip": "78701"}',
     '[{"street": "3 Elm Rd", "city": "Denver", "zip": "80202"}, {"street": "9 Bay Ave", "city": "Miami", "zip": "33101"}]', '10.00'),
    ('ben', 'Ben Okafor', 'ben@example.com', '{"street": "1 Main St", "city": "Boston", "zip": "02101"}', '[]', '0.00');

insert into items values
    ('a1', 'ana', 'bottle', 'blue', 'small', '20.00', '2026-01-05'),
    ('a2', 'ana', 'bottle', 'green', 'large', '25.00', '2026-02-01'),
    ('a3', 'ana', 'lamp', 'white', 'tall', '60.00', '2026-02-20'),
    ('a4', 'ana', 'tent', 'orange', 'large', '200.00', '2025-07-01'),
    ('b1', 'ben', 'lamp', 'grey', 'short', '50.00', '2026-01-01'),
    ('s1', null, 'bottle', 'red', 'small', '21.00', null),
    ('s2', null, 'bottle', 'red', 'large', '26.00', null),
    ('s3', null, 'bottle', 'yellow', 'small', '18.00', null),
    ('s4', null, 'lamp', 'black', 'tall', '65.00', null),
    ('s5', null, 'lamp', 'silver', 'short', '55.00', null);

insert into cards values ('c1', 'ana', 'Visa', '9212'), ('c2', 'ana', 'Visa', '4410'), ('c3', 'ana', 'Amex', '1005'), ('c4', 'ben', 'Visa', '7000');
