//! Writes, as the arguments of `wf_commit`. A batch is sent until it is answered, and takes effect once.

use std::sync::Arc;
use std::time::{Duration, Instant};

use wf_net::postgres::{Error, Type, failed};

use super::database::{Database, PATIENCE};
use super::encryption::Encryption;
use crate::file::{InputDigest, input_digest};
use crate::{Append, Charge, StoreError, Tip};

/// How long a batch is tried again. It is short, because clients are waiting to be told to come back later.
const PERSISTENCE: Duration = Duration::from_secs(3);
const PAUSE: Duration = Duration::from_millis(100);
/// A batch gets a second more for this many bytes, or this many writes.
const BYTES_A_SECOND: usize = 4 << 20;
const WRITES_A_SECOND: usize = 1_000;

pub(super) enum Write {
    /// Of one session, in consecutive positions, and at least one.
    Append(Vec<Stored>),
    Claim(Arc<str>),
    Release(Arc<str>),
    Dismiss(Arc<str>, u64),
    Erase(Vec<Arc<str>>),
    Charge(Charge),
    Source(String, Vec<u8>),
    Setting(String, Option<Vec<u8>>),
    TakeDuty(String),
    GiveUpDuty(String),
    /// It only waits for those before it.
    Nothing,
}

/// A record with its payload and digests as the database has them.
pub(super) struct Stored {
    record: Append,
    digest: u32,
}

impl Stored {
    pub(super) fn of(record: Append, encryption: &Encryption) -> std::io::Result<Self> {
        let digest = encryption.digest(Tip::of(record.position, &record.payload).digest);
        let follows = record.follows.map(|it| encryption.digest(it));
        let payload = encryption.encrypt(Some(&record.session), record.position, record.payload)?;
        Ok(Self { record: Append { follows, payload, ..record }, digest })
    }
}

/// As `wf_commit` gives it.
#[derive(Clone, Copy, Default)]
pub(super) struct Verdict([i64; 4]);

impl Verdict {
    pub(super) fn is_made(self) -> bool {
        self.0[0] == 0
    }

    /// `session` and `position` are those of an append.
    pub(super) fn check(self, session: Arc<str>, position: u64) -> Result<(), StoreError> {
        match self.0.map(i64::unsigned_abs) {
            [0, ..] => Ok(()),
            [1, expected, ..] => Err(StoreError::Conflict { session, position, expected }),
            [3, totals @ ..] => Err(StoreError::OverLimit { totals }),
            _ => Err(StoreError::Fenced { session }),
        }
    }
}

pub(super) fn signed(number: u64) -> i64 {
    number.try_into().unwrap_or(i64::MAX)
}

/// One element of each of the arrays that writes have ranges of.
#[derive(Default)]
struct Part<'a> {
    number: Option<i64>,
    digest: Option<i64>,
    follows: Option<i64>,
    deadline: Option<i64>,
    status: i16,
    flags: i16,
    input: Option<InputDigest>,
    payload: &'a [u8],
}

struct Item<'a> {
    /// Rows are locked in the order of this and the name, by every worker, so that no two wait for each other.
    table: u8,
    name: &'a str,
    kind: &'static str,
    parts: Vec<Part<'a>>,
    /// The write that it belongs to.
    write: usize,
}

impl<'a> Part<'a> {
    fn of(Stored { record, digest }: &'a Stored) -> Self {
        let Append { session, position, follows, input_id, marks, is_outgoing, payload } = record;
        Self {
            number: Some(signed(*position)),
            digest: Some(i64::from(*digest)),
            follows: follows.map(i64::from),
            deadline: marks.deadline,
            status: marks.status.into(),
            flags: i16::from(marks.open_intent) | i16::from(marks.checkpoint) << 1 | i16::from(*is_outgoing) << 2,
            input: input_id.as_deref().map(|id| input_digest(session, id)),
            payload,
        }
    }

    fn number(number: Option<u64>) -> Self {
        Self { number: number.map(signed), ..Self::default() }
    }
}

fn items(writes: &[Write]) -> Vec<Item<'_>> {
    let mut items = Vec::new();
    for (write, it) in writes.iter().enumerate() {
        let mut add = |table, kind, name, parts| items.push(Item { table, name, kind, parts, write });
        let bytes = |payload| vec![Part { payload, ..Part::default() }];
        match it {
            Write::Append(records) => records
                .iter()
                .take(1)
                .for_each(|it| add(0, "append", &*it.record.session, records.iter().map(Part::of).collect())),
            Write::Claim(session) => add(0, "claim", session, vec![]),
            Write::Release(session) => add(0, "release", session, vec![]),
            Write::Dismiss(session, position) => add(0, "dismiss", session, vec![Part::number(Some(*position))]),
            Write::Erase(sessions) => sessions.iter().for_each(|session| add(0, "erase", session, vec![])),
            Write::Charge(Charge { meter, add: more, release, limits }) => {
                let numbers = [release.map(Some), more.map(Some), limits.map_or([None; 3], |it| it.map(Some))];
                add(1, "charge", meter, numbers.into_iter().flatten().map(Part::number).collect());
            }
            Write::Source(hash, source) => add(2, "source", hash, bytes(source)),
            Write::Setting(name, Some(value)) => add(3, "set", name, bytes(value)),
            Write::Setting(name, None) => add(3, "unset", name, vec![]),
            Write::TakeDuty(name) => add(4, "take", name, vec![]),
            Write::GiveUpDuty(name) => add(4, "give_up", name, vec![]),
            Write::Nothing => {}
        }
    }
    // Stable, so that the writes to one row keep their order.
    items.sort_by_key(|it| (it.table, it.name));
    items
}

/// `None` if the lease has ended.
async fn send(database: &Database, lease: i64, batch: i64, items: &[Item<'_>]) -> Result<Option<Vec<i64>>, Error> {
    fn column<'a, I, T>(rows: &'a [I], field: impl Fn(&'a I) -> T) -> Vec<T> {
        rows.iter().map(field).collect()
    }
    let (mut parts, mut firsts, mut lasts) = (Vec::new(), Vec::new(), Vec::new());
    for item in items {
        firsts.push(parts.len() as i32 + 1);
        parts.extend(&item.parts);
        lasts.push(parts.len() as i32);
    }
    let size = parts.iter().map(|it| it.payload.len()).sum::<usize>() / BYTES_A_SECOND + items.len() / WRITES_A_SECOND;
    let rows = database
        .writer
        .query(
            "select wf_commit($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14)",
            &[
                (&lease, Type::INT8),
                (&batch, Type::INT8),
                (&column(items, |it| it.kind), Type::TEXT_ARRAY),
                (&column(items, |it| it.name), Type::TEXT_ARRAY),
                (&firsts, Type::INT4_ARRAY),
                (&lasts, Type::INT4_ARRAY),
                (&column(&parts, |it| it.number), Type::INT8_ARRAY),
                (&column(&parts, |it| it.digest), Type::INT8_ARRAY),
                (&column(&parts, |it| it.follows), Type::INT8_ARRAY),
                (&column(&parts, |it| it.deadline), Type::INT8_ARRAY),
                (&column(&parts, |it| it.status), Type::INT2_ARRAY),
                (&column(&parts, |it| it.flags), Type::INT2_ARRAY),
                (&column(&parts, |it| it.input.as_ref().map(|it| &it[..])), Type::BYTEA_ARRAY),
                (&column(&parts, |it| it.payload), Type::BYTEA_ARRAY),
            ],
            PATIENCE + Duration::from_secs(size as u64),
        )
        .await?;
    Ok(rows.first().map_or(Ok(None), |row| row.try_get(0))?)
}

/// `batch` is higher than that of every earlier call.
pub(super) async fn commit(database: &Database, batch: i64, writes: &[Write]) -> Result<Vec<Verdict>, StoreError> {
    let (items, mut verdicts) = (items(writes), vec![Verdict::default(); writes.len()]);
    // Clients are not kept waiting for a database that is known to be down.
    let persistence = if database.failure().is_some() { Duration::ZERO } else { PERSISTENCE };
    let mut failed_first = None;
    // Until the lease under which a batch was sent has answered, nobody knows whether the batch was made.
    let (mut sent_under, mut leases) = (None, 0);
    while !items.is_empty() {
        let attempt = async {
            let lease = if let Some(lease) = sent_under { lease } else { *sent_under.insert(database.leased().await?) };
            send(database, lease, batch, &items).await
        };
        match attempt.await {
            Ok(Some(answers)) => {
                items.iter().zip(answers.as_chunks().0).for_each(|(item, it)| verdicts[item.write] = Verdict(*it));
                break;
            }
            // The next lease holds nothing of what this one held, so whatever relied on that is refused.
            Ok(None) if leases < 2 => {
                sent_under.take().into_iter().for_each(|lease| database.note_ended(lease));
                leases += 1;
            }
            Ok(None) => return Err(database.error(failed("a new lease ends before it can be used"))),
            Err(error) if error.may_pass && failed_first.get_or_insert_with(Instant::now).elapsed() < persistence => {
                tokio::time::sleep(PAUSE).await
            }
            Err(error) => return Err(database.error(error)),
        }
    }
    Ok(verdicts)
}
