-- The new legs go in behind the old ones. A flight that is kept, in the same cabin, keeps its price.
insert into legs
select :reservation_id, 100 + key, flights.flight_number, value ->> 'date', :cabin, coalesce(kept.price, prices ->> :cabin)
from json_each(:flights) join flights on flights.flight_number = value ->> 'flight_number'
left join legs kept on (kept.reservation_id, kept.flight_number, kept.date, kept.cabin) = (:reservation_id, flights.flight_number, value ->> 'date', :cabin);

insert into payments
select id, :payment_id, sum(iif(position >= 100, price, -price)) * json_array_length(passengers) as difference
from trips join legs on reservation_id = id where id = :reservation_id group by id having difference != 0;

delete from legs where reservation_id = :reservation_id and position < 100;
update legs set position = position - 100 where reservation_id = :reservation_id;
update trips set cabin = :cabin where id = :reservation_id;
