-- store.sql for PostgreSQL: psql "$WF_STORE" -f store.postgres.sql, and then wf run refund.ron --sql-in-store
create table orders (
    id text primary key,
    email text not null,
    item text not null,
    total numeric(12, 2) not null,
    status text not null check (status in ('pending', 'shipped', 'delivered', 'cancelled', 'refunded')),
    delivered_on date
);

create table refunds (
    id integer primary key generated always as identity,
    order_id text not null references orders,
    amount numeric(12, 2) not null,
    reason text not null,
    issued_at timestamptz not null default now()
);

-- One order for each branch of the policy. Dates count back from the day the database is made.
insert into orders values
    ('W1000001', 'ana@example.com', 'headphones',       '49.90',  'delivered', current_date - 5),
    ('W1000002', 'ana@example.com', 'keyboard',         '89.00',  'delivered', current_date - 12),
    ('W1000003', 'ana@example.com', 'desk lamp',        '35.50',  'pending',   null),
    ('W1000004', 'ana@example.com', 'backpack',         '64.00',  'shipped',   null),
    ('W1000005', 'ben@example.com', 'monitor',          '649.00', 'delivered', current_date - 3),
    ('W1000006', 'ben@example.com', 'blender',          '120.00', 'delivered', current_date - 45),
    ('W1000007', 'ben@example.com', 'kettle',           '42.00',  'delivered', current_date - 120),
    ('W1000008', 'cho@example.com', 'office chair',     '500.00', 'delivered', current_date - 8),
    ('W1000009', 'cho@example.com', 'running shoes',    '95.00',  'cancelled', null),
    ('W1000010', 'cho@example.com', 'espresso machine', '310.00', 'refunded',  current_date - 20);
