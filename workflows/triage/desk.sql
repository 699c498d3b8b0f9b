-- The help desk's queues.
create table tickets (
    number integer primary key autoincrement,
    queue text not null,
    priority text not null,
    amount text not null,
    order_id text,
    body text not null
);
