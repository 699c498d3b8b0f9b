//! How often a token may be used, and how much may be sent with it.

use std::collections::HashMap;
use std::num::{NonZeroU32, NonZeroU64};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use crate::access::Caller;
use crate::address::{Address, Network};
use crate::reply::Failure;
use crate::visitors::{self, DEFAULT_VISITOR_MIB, DEFAULT_VISITOR_SESSIONS};

pub const DEFAULT_SESSION_RATE: u32 = 20;
/// Some 30 million usual inputs.
pub const DEFAULT_DAILY_MIB: u64 = 10 << 10;
/// What a turn stores, however short its input is.
const TURN_BYTES: usize = 256;

/// An admin has no limit.
#[derive(Clone, Copy)]
pub struct Rates {
    /// Requests a second, for each session's token.
    pub session: Option<NonZeroU32>,
    /// For each other token, and for all requests without one.
    pub other: Option<NonZeroU32>,
    /// For the inputs of all clients, of all backends, and of all visitors. Another session has a limit on its size.
    pub daily_mib: Option<NonZeroU64>,
    /// New sessions an hour, for the visitors at one address.
    pub visitor_sessions: NonZeroU32,
    /// For their inputs of a day.
    pub visitor_mib: NonZeroU32,
}

impl Default for Rates {
    fn default() -> Self {
        let (visitor_sessions, visitor_mib) = (DEFAULT_VISITOR_SESSIONS, DEFAULT_VISITOR_MIB);
        Self { session: None, other: None, daily_mib: None, visitor_sessions, visitor_mib }
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Payer {
    Session(String),
    Clients,
    Backends,
    Approver(String),
    Address(Address),
    Network(Network),
    Visitors,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Unit {
    RequestsASecond,
    SessionsAnHour,
    MibADay,
}

impl Unit {
    fn period(self) -> Duration {
        Duration::from_secs(match self {
            Self::RequestsASecond => 1,
            Self::SessionsAnHour => 3_600,
            Self::MibADay => 86_400,
        })
    }

    /// One who has rested may use this much of their rate at once.
    fn burst(self) -> Duration {
        self.period().max(Duration::from_secs(5))
    }
}

/// The most that one payer may use of a unit.
pub(crate) struct Limit(pub(crate) Payer, pub(crate) f64);

impl Limit {
    fn describe(&self, unit: Unit) -> String {
        let Self(payer, most) = self;
        let who = match payer {
            Payer::Address(_) => "the visitors at one address",
            Payer::Network(_) => "the visitors from one network",
            Payer::Visitors => "all visitors together",
            _ => "this token",
        };
        match unit {
            Unit::RequestsASecond => format!("{who} may make {most} requests a second"),
            Unit::SessionsAnHour => format!("{who} may create {most} sessions an hour"),
            Unit::MibADay => format!("{who} may send {most} MiB a day"),
        }
    }
}

#[derive(Default)]
pub(crate) struct Limiter(Mutex<Debts>);

#[derive(Default)]
struct Debts {
    /// When each payer will have paid off what they have used so far.
    until: HashMap<(Payer, Unit), Instant>,
    /// How many were left by the last pruning.
    kept: usize,
}

impl Limiter {
    pub(crate) fn admit(&self, caller: &Caller, rates: Rates) -> Result<(), Failure> {
        let (payer, rate) = match caller {
            _ if caller.is_admin() => return Ok(()),
            Caller::Visitor(address, None) => {
                return self.charge(1.0, Unit::SessionsAnHour, &visitors::sessions(*address, rates));
            }
            Caller::Visitor(address, Some(session)) => {
                return self.charge(1.0, Unit::RequestsASecond, &visitors::requests(*address, session, rates));
            }
            Caller::Session(session) => (Payer::Session(session.clone()), rates.session),
            Caller::Client => (Payer::Clients, rates.other),
            Caller::Backend => (Payer::Backends, rates.other),
            Caller::Operator(_, name) => (Payer::Approver(name.clone()), rates.other),
        };
        let Some(rate) = rate else { return Ok(()) };
        self.charge(1.0, Unit::RequestsASecond, &[Limit(payer, rate.get().into())])
    }

    pub(crate) fn admit_bytes(&self, caller: &Caller, bytes: usize, rates: Rates) -> Result<(), Failure> {
        let (turn_bytes, limits) = match (caller, rates.daily_mib) {
            (Caller::Visitor(address, _), _) => (visitors::TURN_BYTES, visitors::mib(*address, rates)),
            (Caller::Client, Some(mib)) => (TURN_BYTES, vec![Limit(Payer::Clients, mib.get() as f64)]),
            (Caller::Backend, Some(mib)) => (TURN_BYTES, vec![Limit(Payer::Backends, mib.get() as f64)]),
            _ => return Ok(()),
        };
        self.charge((turn_bytes + bytes) as f64 / f64::from(1 << 20), Unit::MibADay, &limits)
    }

    /// Charges all of the payers or none, so that what one is refused costs the others nothing.
    fn charge(&self, amount: f64, unit: Unit, limits: &[Limit]) -> Result<(), Failure> {
        let (now, mut debts) = (Instant::now(), self.0.lock().unwrap_or_else(PoisonError::into_inner));
        if debts.until.len() > 1024 + 2 * debts.kept {
            debts.until.retain(|_, until| *until > now);
            debts.kept = debts.until.len();
        }
        let mut charged = Vec::new();
        for limit @ Limit(payer, most) in limits {
            let account = (payer.clone(), unit);
            let owed = debts.until.get(&account).map_or(Duration::ZERO, |until| until.saturating_duration_since(now));
            let owed = owed + unit.period().mul_f64(amount / most);
            if owed > unit.burst() {
                return Err(Failure::rate_limited(limit.describe(unit), owed - unit.burst()));
            }
            charged.push((account, now + owed));
        }
        debts.until.extend(charged);
        Ok(())
    }
}
