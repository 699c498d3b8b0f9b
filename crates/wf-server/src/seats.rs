//! Which connections stay open. One that waits for a request gives way to a newer one; one with a request does not.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use tokio::sync::Notify;

const MAX_CONNECTIONS: usize = 12_288;
const MAX_STRANGERS: usize = 1024;
const MAX_IDLE: usize = 2048;
/// How many requests of operators always fit.
const RESERVED: usize = 16;
/// A new connection has this long for its first request, however many come after it.
const GRACE: Duration = Duration::from_millis(200);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Need {
    Operator,
    Request,
    /// It lasts, so it leaves room for the requests that do not.
    Stream,
}

pub(crate) struct Seats {
    most: usize,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Those that have never had a request admitted, and those that are between two, each by a rising number.
    strangers: BTreeMap<u64, Waiting>,
    idle: BTreeMap<u64, Waiting>,
    numbered: u64,
    requests: usize,
}

struct Waiting {
    since: Instant,
    dismissal: Arc<Notify>,
}

impl Seats {
    /// Half of the `files` that the process may open are left for the journal and for calls to tools.
    pub(crate) fn new(files: usize) -> Arc<Self> {
        Arc::new(Self { most: (files / 2).clamp(4 * RESERVED, MAX_CONNECTIONS), state: Mutex::default() })
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn max_strangers(&self) -> usize {
        (self.most / 4).min(MAX_STRANGERS)
    }

    /// Until another connection may be accepted.
    pub(crate) async fn make_room(&self) {
        while let Some(until) = self.dismiss_one() {
            tokio::time::sleep_until(until.into()).await;
        }
    }

    /// If there is no room yet, gives the time at which to look again.
    fn dismiss_one(&self) -> Option<Instant> {
        let mut state = self.state();
        let is_full = state.strangers.len() + state.idle.len() + state.requests >= self.most;
        let dismissed = if state.strangers.len() >= self.max_strangers() {
            let until = state.strangers.first_key_value()?.1.since + GRACE;
            if until > Instant::now() {
                return Some(until.min(Instant::now() + GRACE / 20));
            }
            state.strangers.pop_first()
        } else if is_full || state.idle.len() > MAX_IDLE {
            state.idle.pop_first()
        } else {
            None
        };
        dismissed?.1.dismissal.notify_one();
        None
    }

    pub(crate) fn seat(self: &Arc<Self>) -> Seat {
        let (dismissal, mut state) = (Arc::new(Notify::new()), self.state());
        state.numbered += 1;
        let number = state.numbered;
        state.strangers.insert(number, Waiting { since: Instant::now(), dismissal: dismissal.clone() });
        Seat(Arc::new(Place { seats: self.clone(), dismissal, standing: Mutex::new(Standing::Waiting(number)) }))
    }
}

/// One connection's. Each of its requests has it among its extensions.
#[derive(Clone)]
pub(crate) struct Seat(Arc<Place>);

struct Place {
    seats: Arc<Seats>,
    dismissal: Arc<Notify>,
    /// Locked only after the state of all seats.
    standing: Mutex<Standing>,
}

#[derive(Clone, Copy)]
enum Standing {
    Waiting(u64),
    /// The next request can begin before the last answer has left.
    Requests(usize),
}

impl Place {
    fn standing(&self) -> MutexGuard<'_, Standing> {
        self.standing.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        let mut state = self.seats.state();
        if let Standing::Waiting(number) = *self.standing() {
            state.strangers.remove(&number);
            state.idle.remove(&number);
        }
    }
}

/// A request under way, until its answer has left.
pub(crate) struct Occupied(Seat);

impl Seat {
    pub(crate) async fn dismissed(&self) {
        self.0.dismissal.notified().await;
    }

    /// `None` if there is no room for such a request, or the connection is being closed.
    pub(crate) fn occupy(&self, need: Need) -> Option<Occupied> {
        let seats = &self.0.seats;
        let (mut state, for_requests) = (seats.state(), seats.most - seats.max_strangers());
        let most = match need {
            Need::Operator => for_requests,
            Need::Request => for_requests - RESERVED,
            Need::Stream => (for_requests - RESERVED) * 9 / 10,
        };
        if state.requests >= most {
            return None;
        }
        let mut standing = self.0.standing();
        *standing = match *standing {
            Standing::Requests(count) => Standing::Requests(count + 1),
            Standing::Waiting(number) => {
                state.strangers.remove(&number).or_else(|| state.idle.remove(&number))?;
                Standing::Requests(1)
            }
        };
        state.requests += 1;
        Some(Occupied(self.clone()))
    }
}

impl Drop for Occupied {
    fn drop(&mut self) {
        let place = &self.0.0;
        let (mut state, mut standing) = (place.seats.state(), place.standing());
        state.requests -= 1;
        *standing = match *standing {
            Standing::Requests(count @ 2..) => Standing::Requests(count - 1),
            _ => {
                state.numbered += 1;
                let number = state.numbered;
                state.idle.insert(number, Waiting { since: Instant::now(), dismissal: place.dismissal.clone() });
                Standing::Waiting(number)
            }
        };
    }
}
