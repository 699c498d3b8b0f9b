-- A small airline with made-up customers. Every flight goes daily, and the trips' dates count from the day of the first run.
create table airports (iata text primary key, city text);
create table users (id text primary key, name text, dob text, membership text, saved_passengers text);
create table methods (id text primary key, user_id text, source text, brand text, last_four text, amount real check (amount >= 0));
create table flights (flight_number text primary key, origin text, destination text, departs text, arrives text, prices text);
create table disruptions (flight_number text, date text, status text);
create table trips (
    id text primary key, user_id text, origin text, destination text, flight_type text, cabin text, passengers text,
    created_at text, total_baggages integer, nonfree_baggages integer, insurance text, status text
);
create table legs (reservation_id text, position integer, flight_number text, date text, cabin text, price real);
create table payments (reservation_id text, payment_id text, amount real);
create table transfers (summary text);

insert into airports values ('JFK', 'New York'), ('ORD', 'Chicago'), ('SEA', 'Seattle'), ('MIA', 'Miami');
insert into flights values
    ('WF101', 'JFK', 'SEA', '09:00:00', '15:00:00', '{"basic_economy": 90, "economy": 180, "business": 620}'),
    ('WF103', 'JFK', 'SEA', '18:00:00', '00:00:00+1', '{"basic_economy": 80, "economy": 160, "business": 580}'),
    ('WF102', 'SEA', 'JFK', '08:00:00', '13:30:00', '{"basic_economy": 95, "economy": 190, "business": 640}'),
    ('WF104', 'SEA', 'JFK', '14:00:00', '19:30:00', '{"basic_economy": 85, "economy": 170, "business": 600}'),
    ('WF201', 'JFK', 'ORD', '07:00:00', '09:30:00', '{"basic_economy": 40, "economy": 70, "business": 250}'),
    ('WF202', 'ORD', 'SEA', '11:00:00', '15:30:00', '{"basic_economy": 45, "economy": 75, "business": 310}'),
    ('WF203', 'ORD', 'JFK', '17:00:00', '19:30:00', '{"basic_economy": 42, "economy": 72, "business": 255}'),
    ('WF301', 'JFK', 'MIA', '10:00:00', '13:00:00', '{"basic_economy": 60, "economy": 120, "business": 400}'),
    ('WF302', 'MIA', 'JFK', '15:00:00', '18:00:00', '{"basic_economy": 62, "economy": 125, "business": 410}');
insert into users values
    ('nora_quist_1001', '{"first_name": "Nora", "last_name": "Quist"}', '1988-04-12', 'silver', '[{"first_name": "Tom", "last_name": "Quist", "dob": "1986-09-30"}]'),
    ('ravi_menon_1002', '{"first_name": "Ravi", "last_name": "Menon"}', '1975-01-23', 'regular', '[]');
insert into methods values
    ('credit_card_1', 'nora_quist_1001', 'credit_card', 'visa', '4417', null),
    ('gift_card_2', 'nora_quist_1001', 'gift_card', null, null, 60),
    ('certificate_3', 'nora_quist_1001', 'certificate', null, null, 100),
    ('credit_card_4', 'ravi_menon_1002', 'credit_card', 'mastercard', '9002', null);
insert into trips
select column1, column2, column3, column4, column5, column6, json_array(json_set(name, '$.dob', dob)),
       strftime('%Y-%m-%dT%H:%M:%SZ', 'now', column7), column8, 0, column9, null
from (values
    ('SEA4NQ', 'nora_quist_1001', 'JFK', 'SEA', 'round_trip', 'economy', '-9 days', 1, 'yes'),
    ('MIA7NQ', 'nora_quist_1001', 'JFK', 'MIA', 'one_way', 'basic_economy', '-5 days', 0, 'no'),
    ('ORD2NQ', 'nora_quist_1001', 'JFK', 'ORD', 'one_way', 'economy', '-20 days', 0, 'no'),
    ('MIA5RM', 'ravi_menon_1002', 'MIA', 'JFK', 'one_way', 'basic_economy', '-2 hours', 0, 'no')
) join users on users.id = column2;
insert into legs
select column1, column2, column3, date('now', column4), cabin, prices ->> cabin
from (values
    ('SEA4NQ', 0, 'WF101', '+20 days'), ('SEA4NQ', 1, 'WF104', '+27 days'), ('MIA7NQ', 0, 'WF301', '+40 days'),
    ('ORD2NQ', 0, 'WF201', '+3 days'), ('MIA5RM', 0, 'WF302', '+12 days')
) join trips on trips.id = column1 join flights on flight_number = column3;
insert into disruptions values ('WF201', date('now', '+3 days'), 'cancelled');
insert into payments
select trips.id, iif(user_id = 'nora_quist_1001', 'credit_card_1', 'credit_card_4'), sum(price) + iif(insurance = 'yes', 30, 0)
from trips join legs on reservation_id = trips.id group by trips.id;

-- A gift card keeps what is left on it, and a certificate is used up whole.
create trigger paying after insert on payments begin
    update methods set amount = amount - new.amount where id = new.payment_id and source = 'gift_card';
    delete from methods where id = new.payment_id and source = 'certificate';
end;

create view user_details as select
    users.*,
    (select json_group_object(id, json_object('id', id, 'source', source, 'brand', brand, 'last_four', last_four, 'amount', amount))
     from methods where user_id = users.id) as payment_methods,
    (select json_group_array(id) from trips where user_id = users.id) as reservations
from users;
create view reservations as select
    id as reservation_id, trips.*,
    (select json_group_array(json_object('flight_number', flight_number, 'date', date, 'origin', origin, 'destination', destination, 'price', price))
     from (select * from legs join flights using (flight_number) where reservation_id = trips.id order by position)) as flights,
    (select json_group_array(json_object('payment_id', payment_id, 'amount', amount)) from payments where reservation_id = trips.id) as payment_history
from trips;
create view timetable as select *, json_object(
    'flight_number', flight_number, 'origin', origin, 'destination', destination, 'scheduled_departure_time_est', scheduled_departure_time_est,
    'scheduled_arrival_time_est', scheduled_arrival_time_est, 'available_seats', json(available_seats), 'prices', json(prices)
) as whole from (
    select flight_number, origin, destination, departs as scheduled_departure_time_est, arrives as scheduled_arrival_time_est,
           '{"basic_economy": 9, "economy": 9, "business": 4}' as available_seats, prices
    from flights
);
