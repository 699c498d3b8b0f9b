//! How often a token may be used, and how much may be sent with it.

use std::collections::HashMap;
use std::num::{NonZeroU32, NonZeroU64};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use wf_runtime::{Code, Error};

use crate::access::Caller;

pub const DEFAULT_SESSION_RATE: u32 = 20;
/// A token that has rested may use this much of its rate at once.
const BURST: Duration = Duration::from_secs(5);
/// Some 30 million usual inputs.
pub const DEFAULT_DAILY_MIB: u64 = 10 << 10;
const DAY: Duration = Duration::from_secs(86_400);
/// What a turn stores, however short its input is.
const TURN_BYTES: usize = 256;

/// An admin has no limit.
#[derive(Clone, Copy, Default)]
pub struct Rates {
    /// Requests a second, for each session's token.
    pub session: Option<NonZeroU32>,
    /// For each other token, and for all requests without one.
    pub other: Option<NonZeroU32>,
    /// For the inputs of all clients, and for those of all backends. A session has a limit on its size instead.
    pub daily_mib: Option<NonZeroU64>,
}

#[derive(Default)]
pub(crate) struct Limiter(Mutex<Debts>);

#[derive(Default)]
struct Debts {
    /// When each caller will have paid off its requests so far.
    until: HashMap<(u8, String), Instant>,
    /// How many were left by the last pruning.
    kept: usize,
}

impl Limiter {
    pub(crate) fn admit(&self, caller: &Caller, rates: Rates) -> Result<(), Error> {
        let (rate, kind, name) = match caller {
            _ if caller.is_admin() => return Ok(()),
            Caller::Session(session) => (rates.session, 0, session.as_str()),
            Caller::Client => (rates.other, 1, ""),
            Caller::Backend => (rates.other, 2, ""),
            Caller::Operator(_, name) => (rates.other, 3, name.as_str()),
        };
        let Some(rate) = rate else { return Ok(()) };
        let is_admitted = self.charge((kind, name.to_owned()), Duration::from_secs(1) / rate.get(), BURST);
        let refusal = || Error::new(Code::RateLimited, format!("this token may make {rate} requests a second"));
        is_admitted.then_some(()).ok_or_else(refusal)
    }

    pub(crate) fn admit_bytes(&self, caller: &Caller, bytes: usize, rates: Rates) -> Result<(), Error> {
        let (kind, mib) = match (caller, rates.daily_mib) {
            (Caller::Client, Some(mib)) => (4, mib),
            (Caller::Backend, Some(mib)) => (5, mib),
            _ => return Ok(()),
        };
        let share = (TURN_BYTES + bytes) as f64 / f64::from(1 << 20) / mib.get() as f64;
        let refusal = || Error::new(Code::RateLimited, format!("this token may send {mib} MiB a day"));
        self.charge((kind, String::new()), DAY.mul_f64(share), DAY).then_some(()).ok_or_else(refusal)
    }

    /// False, and nothing is charged, if the debt would take longer than `credit` to pay off.
    fn charge(&self, account: (u8, String), cost: Duration, credit: Duration) -> bool {
        let (now, mut debts) = (Instant::now(), self.0.lock().unwrap_or_else(PoisonError::into_inner));
        if debts.until.len() > 1024 + 2 * debts.kept {
            debts.until.retain(|_, until| *until > now);
            debts.kept = debts.until.len();
        }
        let until = debts.until.entry(account).or_insert(now);
        let next = now.max(*until) + cost;
        if next <= now + credit {
            *until = next;
        }
        next <= now + credit
    }
}
