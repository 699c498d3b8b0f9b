-- A page of a segment of the index, about the sessions whose latest records had a sequence from `first` up to `beyond`.
create table wf_segments (
    first bigint not null,
    beyond bigint not null,
    page smallint not null,
    content bytea not null,
    primary key (page, first)
);
-- It is compressed already.
alter table wf_segments alter content set storage external;
create index wf_segments_by_first on wf_segments (first);

-- The journal's own key, as a master key locks it. With a row here, every payload and segment is encrypted.
create table wf_key (locked bytea not null);

alter table wf_segments enable row level security;
alter table wf_key enable row level security;

-- A segment holds words of its sessions, so it goes with any of them.
create function wf_drop_segments() returns trigger language plpgsql as $$
begin
    delete from wf_segments where first = any (array(
        select segment.first from erased cross join lateral (
            select first, beyond from wf_segments where page = 0 and first <= erased.sequence order by first desc limit 1
        ) segment where erased.sequence < segment.beyond));
    return null;
end
$$;
create trigger wf_drop_segments after delete on wf_records referencing old table as erased
for each statement execute function wf_drop_segments();
