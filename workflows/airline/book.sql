insert into trips
select 'NEW' || (100 + count(*)), :user_id, :origin, :destination, :flight_type, :cabin, :passengers,
       strftime('%Y-%m-%dT%H:%M:%SZ', 'now'), :total_baggages, :nonfree_baggages, :insurance, null
from trips;

insert into legs
select (select id from trips order by rowid desc limit 1), key, flight_number, value ->> 'date', :cabin, prices ->> :cabin
from json_each(:flights) join flights on flight_number = value ->> 'flight_number';

insert into payments
select (select id from trips order by rowid desc limit 1), value ->> 'payment_id', value ->> 'amount' from json_each(:payment_methods);

select id as reservation_id from trips order by rowid desc limit 1;
