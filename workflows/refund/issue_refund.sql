-- No row for an order that is not delivered, which refuses the call and rolls it back.
insert into refunds (order_id, amount, reason)
select id, :amount, :reason from orders where id = :order_id and status = 'delivered'
returning 'R' || (100000 + id) as refund_id;

update orders set status = 'refunded' where id = :order_id;
