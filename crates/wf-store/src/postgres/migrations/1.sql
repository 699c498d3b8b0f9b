-- A worker's lease. `batch` and `verdicts` are its latest commit, so that sending that again changes nothing.
create table wf_workers (
    id bigint generated always as identity primary key,
    expires timestamptz not null,
    batch bigint not null default 0,
    verdicts bigint[]
) with (fillfactor = 20);

create sequence wf_sequence;

-- Each session's latest record. `holder` is a worker, or 0 if one has let go while an intent is open.
create table wf_sessions (
    position bigint not null,
    sequence bigint not null,
    checkpoint bigint not null,
    digest bigint not null,
    deadline bigint,
    holder bigint,
    status smallint not null,
    open_intent boolean not null,
    session text collate "C" primary key
) with (autovacuum_vacuum_scale_factor = 0.02);
create index wf_sessions_by_status on wf_sessions (status, sequence);
create index wf_sessions_by_deadline on wf_sessions (deadline) where deadline is not null;
create index wf_sessions_by_holder on wf_sessions (holder) where holder is not null;

create table wf_records (
    position bigint not null,
    sequence bigint not null,
    deadline bigint,
    status smallint not null,
    open_intent boolean not null,
    is_checkpoint boolean not null,
    session text collate "C" not null,
    input bytea,
    payload bytea not null,
    primary key (session, position)
);
create index wf_records_by_input on wf_records (input, position) where input is not null;

create table wf_outbox (session text collate "C", position bigint, primary key (session, position));
create table wf_sources (hash text primary key, source bytea not null);
create table wf_settings (name text primary key, value bytea not null);
create table wf_meters (name text primary key, totals numeric[] not null);
create table wf_duties (name text primary key, holder bigint not null);

-- Row security without a policy keeps out all but the owner. Supabase serves any other table to its public API.
alter table wf_schema enable row level security;
alter table wf_workers enable row level security;
alter table wf_sessions enable row level security;
alter table wf_records enable row level security;
alter table wf_outbox enable row level security;
alter table wf_sources enable row level security;
alter table wf_settings enable row level security;
alter table wf_meters enable row level security;
alter table wf_duties enable row level security;

create function wf_is_alive(worker bigint) returns boolean language sql stable
as 'select exists (select from wf_workers where id = worker and expires > statement_timestamp())';

-- One batch of one worker's writes. It is one statement, so a worker that stalls holds no lock.
--
-- Each write has a kind, a name, and a range of the arrays that follow `lasts`. It gets four numbers: 0 if it was made,
-- or else 1 and the session's next position, 2 if it is held, or 3 and the totals that a meter would have had.
-- The answer is null if the lease has ended.
create function wf_commit(
    worker bigint, batch_number bigint,
    kinds text[], names text[], firsts int[], lasts int[],
    numbers bigint[], digests bigint[], follows bigint[], deadlines bigint[], statuses smallint[], flags smallint[],
    inputs bytea[], payloads bytea[]
) returns bigint[] language plpgsql
-- A plan that was made while a table was empty would go on scanning it as it grows.
set enable_seqscan = off
as $$
declare
    lease wf_workers;
    answers bigint[] := '{}';
    verdict bigint[];
    key text;
    low int;
    high int;
    latest bigint;
    latest_checkpoint bigint;
    is_open boolean;
    sums numeric[];
    may_erase boolean;
begin
    if current_setting('synchronous_commit') = 'off' then
        perform set_config('synchronous_commit', 'on', true);
    end if;
    select * into lease from wf_workers where id = worker for update;
    if lease.batch = batch_number then
        return lease.verdicts;
    elsif not found or lease.batch > batch_number or lease.expires <= clock_timestamp() then
        return null;
    end if;

    for item in 1 .. cardinality(kinds) loop
        key := names[item];
        low := firsts[item];
        high := lasts[item];
        verdict := '{0, 0, 0, 0}';
        case kinds[item]
        when 'append' then
            -- The flags are 1 for an open intent, 2 for a checkpoint, and 4 for the outbox.
            is_open := flags[high] & 1 > 0;
            latest_checkpoint := null;
            for at in low .. high loop
                if flags[at] & 2 > 0 then
                    latest_checkpoint := numbers[at];
                end if;
            end loop;
            if numbers[low] = 0 then
                insert into wf_sessions values (
                    numbers[high], nextval('wf_sequence'), coalesce(latest_checkpoint, 0), digests[high], deadlines[high],
                    case when is_open then worker end, statuses[high], is_open, key)
                on conflict do nothing returning sequence into latest;
            else
                update wf_sessions set
                    position = numbers[high], sequence = nextval('wf_sequence'),
                    checkpoint = coalesce(latest_checkpoint, checkpoint), digest = digests[high], deadline = deadlines[high],
                    holder = case when is_open then worker end, status = statuses[high], open_intent = is_open
                where session = key and position = numbers[low] - 1
                    and digest = coalesce(follows[low], digest) and coalesce(holder, worker) = worker
                returning sequence into latest;
            end if;
            if found then
                for at in low .. high loop
                    insert into wf_records values (
                        numbers[at], latest, deadlines[at], statuses[at], flags[at] & 1 > 0, flags[at] & 2 > 0, key,
                        inputs[at], payloads[at]);
                    if flags[at] & 4 > 0 then
                        insert into wf_outbox values (key, numbers[at]);
                    end if;
                end loop;
            else
                latest := coalesce((select position + 1 from wf_sessions where session = key), 0);
                verdict := array[case when latest = numbers[low] then 2 else 1 end, latest, 0, 0];
            end if;
        when 'claim' then
            update wf_sessions set holder = worker
            where session = key and (coalesce(holder, worker) = worker or not wf_is_alive(holder));
            verdict[1] := case when found then 0 else 2 end;
        when 'release' then
            update wf_sessions set holder = case when open_intent then 0 end where session = key and holder = worker;
        when 'dismiss' then
            delete from wf_outbox where session = key and position = numbers[low];
        when 'erase' then
            -- All or none. A session that this lease does not hold may have moved on since it was found erasable.
            may_erase := coalesce(may_erase, not exists (
                select from unnest(kinds, names) as write (kind, name) join wf_sessions on session = write.name
                where write.kind = 'erase' and holder is distinct from worker));
            if may_erase then
                delete from wf_sessions where session = key;
                delete from wf_records where session = key;
                delete from wf_outbox where session = key;
            else
                verdict[1] := 2;
            end if;
        when 'charge' then
            -- Three totals to release, three to add, and three limits, which may be null.
            insert into wf_meters values (key, '{0, 0, 0}') on conflict do nothing;
            select totals into sums from wf_meters where name = key for update;
            for at in 1 .. 3 loop
                sums[at] := least(greatest(sums[at] - numbers[low + at - 1], 0) + numbers[low + at + 2], 9223372036854775807);
                if sums[at] > numbers[low + at + 5] then
                    verdict[1] := 3;
                end if;
            end loop;
            if verdict[1] = 3 then
                verdict := 3::bigint || sums::bigint[];
            else
                update wf_meters set totals = sums where name = key;
            end if;
        when 'source' then
            insert into wf_sources values (key, payloads[low]) on conflict do nothing;
        when 'set' then
            insert into wf_settings values (key, payloads[low]) on conflict (name) do update set value = excluded.value;
        when 'unset' then
            delete from wf_settings where name = key;
        when 'take' then
            insert into wf_duties values (key, worker) on conflict (name) do update set holder = worker
            where wf_duties.holder = worker or not wf_is_alive(wf_duties.holder);
            verdict[1] := case when found then 0 else 2 end;
        when 'give_up' then
            delete from wf_duties where name = key and holder = worker;
        end case;
        answers := answers || verdict;
    end loop;

    -- A long batch has kept the worker from renewing its lease.
    update wf_workers set batch = batch_number, verdicts = answers, expires = greatest(expires, clock_timestamp() + '2 s')
    where id = worker;
    return answers;
end
$$;
