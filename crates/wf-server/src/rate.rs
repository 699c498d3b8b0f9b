//! How often a token may be used.

use std::collections::HashMap;
use std::num::NonZeroU32;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use wf_runtime::{Code, Error};

use crate::access::Caller;

pub const DEFAULT_SESSION_RATE: u32 = 20;
/// A token that has rested may use this much of its rate at once.
const BURST: Duration = Duration::from_secs(5);

/// Requests a second. An admin has no limit.
#[derive(Clone, Copy, Default)]
pub struct Rates {
    /// For each session's token.
    pub session: Option<NonZeroU32>,
    /// For each other token, and for all requests without one.
    pub other: Option<NonZeroU32>,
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
        let (now, mut debts) = (Instant::now(), self.0.lock().unwrap_or_else(PoisonError::into_inner));
        if debts.until.len() > 1024 + 2 * debts.kept {
            debts.until.retain(|_, until| *until > now);
            debts.kept = debts.until.len();
        }
        let until = debts.until.entry((kind, name.to_owned())).or_insert(now);
        let next = now.max(*until) + Duration::from_secs(1) / rate.get();
        if next > now + BURST {
            return Err(Error::new(Code::RateLimited, format!("this token may make {rate} requests a second")));
        }
        *until = next;
        Ok(())
    }
}
