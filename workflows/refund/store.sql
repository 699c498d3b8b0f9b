-- A made-up shop. Money is text, so that no cent is lost to floating point.
create table orders (
    id text primary key,
    email text not null,
    item text not null,
    total text not null,
    status text not null check (status in ('pending', 'shipped', 'delivered', 'cancelled', 'refunded')),
    delivered_on text
);

create table refunds (
    id integer primary key,
    order_id text not null references orders,
    amount text not null,
    reason text not null,
    issued_at text not null default (datetime('now'))
);

-- One order for each branch of the policy. Dates count back from the day the database is made.
insert into orders values
    ('W1000001', 'ana@example.com', 'headphones',       '49.90',  'delivered', date('now', '-5 days')),
    ('W1000002', 'ana@example.com', 'keyboard',         '89.00',  'delivered', date('now', '-12 days')),
    ('W1000003', 'ana@example.com', 'desk lamp',        '35.50',  'pending',   null),
    ('W1000004', 'ana@example.com', 'backpack',         '64.00',  'shipped',   null),
    ('W1000005', 'ben@example.com', 'monitor',          '649.00', 'delivered', date('now', '-3 days')),
    ('W1000006', 'ben@example.com', 'blender',          '120.00', 'delivered', date('now', '-45 days')),
    ('W1000007', 'ben@example.com', 'kettle',           '42.00',  'delivered', date('now', '-120 days')),
    ('W1000008', 'cho@example.com', 'office chair',     '500.00', 'delivered', date('now', '-8 days')),
    ('W1000009', 'cho@example.com', 'running shoes',    '95.00',  'cancelled', null),
    ('W1000010', 'cho@example.com', 'espresso machine', '310.00', 'refunded',  date('now', '-20 days'));
