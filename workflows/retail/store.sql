-- A small shop with made-up customers.
create table users (id text primary key, first_name text, last_name text, email text unique, address text);
create table methods (id text primary key, user_id text, source text, brand text, last_four text, balance real check (balance >= 0));
create table products (id text primary key, name text);
create table variants (id text primary key, product_id text, price real, available integer, options text);
create table orders (id text primary key, user_id text, status text, address text, tracking text, returned text, note text);
create table lines (order_id text, item_id text, wanted text);
create table payments (order_id text, kind text, amount real, method_id text);
create table transfers (summary text);

insert into users values
    ('mia_okafor', 'Mia', 'Okafor', 'mia@example.com', '{"address1": "48 Alder Row", "address2": "Suite 12", "city": "Portland", "state": "OR", "country": "USA", "zip": "97205"}'),
    ('leo_brown', 'Leo', 'Brown', 'leo@example.com', '{"address1": "310 Quarry Lane", "address2": "Suite 4", "city": "Boise", "state": "ID", "country": "USA", "zip": "83702"}');
insert into methods values
    ('credit_card_1100001', 'mia_okafor', 'credit_card', 'visa', '4417', null),
    ('paypal_1100002', 'mia_okafor', 'paypal', null, null, null),
    ('gift_card_1100003', 'mia_okafor', 'gift_card', null, null, 40.00),
    ('paypal_1100004', 'leo_brown', 'paypal', null, null, null);
insert into products values
    ('P1', 'Water Bottle'), ('P2', 'Mechanical Keyboard'), ('P3', 'Desk Lamp'), ('P4', 'Hiking Boots'), ('P5', 'Sunglasses');
insert into variants values
    ('1000000001', 'P1', 24.50, 1, '{"color": "blue", "capacity": "750ml", "material": "glass"}'),
    ('1000000002', 'P1', 26.00, 1, '{"color": "red", "capacity": "750ml", "material": "glass"}'),
    ('1000000003', 'P1', 21.90, 1, '{"color": "red", "capacity": "500ml", "material": "stainless steel"}'),
    ('1000000004', 'P1', 12.75, 1, '{"color": "green", "capacity": "1000ml", "material": "plastic"}'),
    ('1000000005', 'P1', 25.00, 0, '{"color": "black", "capacity": "750ml", "material": "glass"}'),
    ('1000000006', 'P1', 22.40, 1, '{"color": "blue", "capacity": "500ml", "material": "stainless steel"}'),
    ('2000000001', 'P2', 139.00, 1, '{"switch type": "linear", "backlight": "RGB", "size": "full size"}'),
    ('2000000002', 'P2', 144.50, 1, '{"switch type": "clicky", "backlight": "RGB", "size": "full size"}'),
    ('2000000003', 'P2', 98.00, 1, '{"switch type": "clicky", "backlight": "none", "size": "60%"}'),
    ('2000000004', 'P2', 121.25, 1, '{"switch type": "tactile", "backlight": "white", "size": "80%"}'),
    ('2000000005', 'P2', 110.00, 0, '{"switch type": "tactile", "backlight": "none", "size": "full size"}'),
    ('3000000001', 'P3', 34.00, 1, '{"color": "white", "power source": "USB"}'),
    ('3000000002', 'P3', 36.50, 1, '{"color": "black", "power source": "USB"}'),
    ('3000000003', 'P3', 29.99, 1, '{"color": "black", "power source": "battery"}'),
    ('4000000001', 'P4', 180.00, 1, '{"size": "8", "material": "leather", "waterproof": "yes"}'),
    ('4000000002', 'P4', 184.00, 1, '{"size": "9", "material": "leather", "waterproof": "yes"}'),
    ('4000000003', 'P4', 129.50, 1, '{"size": "9", "material": "synthetic", "waterproof": "no"}'),
    ('4000000004', 'P4', 149.00, 1, '{"size": "10", "material": "synthetic", "waterproof": "yes"}'),
    ('5000000001', 'P5', 95.00, 1, '{"frame color": "black", "lens color": "brown", "lens type": "polarized"}'),
    ('5000000002', 'P5', 99.00, 1, '{"frame color": "brown", "lens color": "black", "lens type": "polarized"}'),
    ('5000000003', 'P5', 61.00, 1, '{"frame color": "black", "lens color": "black", "lens type": "non-polarized"}');
insert into orders (id, user_id, status, tracking, address) values
    ('#W2000001', 'mia_okafor', 'delivered', '740011223344', '{"address1": "48 Alder Row", "address2": "Suite 12", "city": "Portland", "state": "OR", "country": "USA", "zip": "97205"}'),
    ('#W2000002', 'mia_okafor', 'delivered', '740011225566', '{"address1": "7 Harbor Walk", "address2": "", "city": "San Diego", "state": "CA", "country": "USA", "zip": "92101"}'),
    ('#W2000003', 'mia_okafor', 'processed', '740011227788', '{"address1": "48 Alder Row", "address2": "Suite 12", "city": "Portland", "state": "OR", "country": "USA", "zip": "97205"}'),
    ('#W2000004', 'mia_okafor', 'pending', null, '{"address1": "48 Alder Row", "address2": "Suite 12", "city": "Portland", "state": "OR", "country": "USA", "zip": "97205"}'),
    ('#W2000005', 'mia_okafor', 'pending', null, '{"address1": "48 Alder Row", "address2": "Suite 12", "city": "Portland", "state": "OR", "country": "USA", "zip": "97205"}'),
    ('#W2000006', 'leo_brown', 'pending', null, '{"address1": "310 Quarry Lane", "address2": "Suite 4", "city": "Boise", "state": "ID", "country": "USA", "zip": "83702"}');
insert into lines (order_id, item_id) values
    ('#W2000001', '1000000001'), ('#W2000001', '2000000001'), ('#W2000001', '3000000001'),
    ('#W2000002', '1000000004'), ('#W2000002', '5000000001'),
    ('#W2000003', '2000000003'),
    ('#W2000004', '4000000003'),
    ('#W2000005', '3000000003'),
    ('#W2000006', '4000000001');
insert into payments
    select order_id, 'payment', round(sum(price), 2),
        case order_id when '#W2000002' then 'paypal_1100002' when '#W2000006' then 'paypal_1100004' else 'credit_card_1100001' end
    from lines join variants on id = item_id group by order_id;

create trigger gift_cards after insert on payments begin
    update methods set balance = round(balance + iif(new.kind = 'refund', new.amount, -new.amount), 2) where id = new.method_id;
end;

create view pending as select id from orders where status = 'pending';
create view differences as
    select order_id, round(sum(new.price - old.price), 2) amount
    from lines join variants old on old.id = item_id join variants new on new.id = wanted group by order_id;
create view user_details as
    select id, json_object('first_name', first_name, 'last_name', last_name) name, email, address,
        (select json_group_object(id, json_object('id', id, 'source', source, 'brand', brand, 'last_four', last_four, 'balance', balance))
            from methods where user_id = users.id) payment_methods,
        (select json_group_array(id order by id) from orders where user_id = users.id) orders
    from users;
create view order_details as
    select id order_id, user_id, status, address, returned return_items,
        (select json_group_array(json_object(
                'name', name, 'product_id', product_id, 'item_id', item_id, 'price', price, 'options', json(options)))
            from lines join variants on variants.id = item_id join products on products.id = product_id
            where order_id = orders.id) items,
        iif(tracking is null, '[]', json_array(json_object('tracking_id', json_array(tracking)))) fulfillments,
        (select json_group_array(json_object('transaction_type', kind, 'amount', amount, 'payment_method_id', method_id))
            from payments where order_id = orders.id) payment_history,
        (select amount from differences where order_id = orders.id) exchange_price_difference
    from orders;
create view product_details as
    select id product_id, name,
        (select json_group_object(id, json_object(
                'item_id', id, 'options', json(options), 'available', json(iif(available, 'true', 'false')), 'price', price))
            from variants where product_id = products.id) variants
    from products;
