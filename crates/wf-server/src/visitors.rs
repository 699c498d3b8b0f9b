//! What visitors may use. Any program can claim to be an allowed site's page, so these limits are all that holds it.

use std::collections::HashMap;
use std::num::NonZeroU32;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use wf_runtime::{Code, Error};

use crate::address::{Address, Network};
use crate::rate::{Limit, Payer, Rates};

/// The id of a visitor's session begins so, which lets every worker tell its token from another session's.
pub(crate) const PREFIX: &str = "visitor-";
pub const DEFAULT_VISITOR_SESSIONS: NonZeroU32 = NonZeroU32::new(60).unwrap();
/// Some 5,000 turns.
pub const DEFAULT_VISITOR_MIB: NonZeroU32 = NonZeroU32::new(20).unwrap();
/// What a turn is taken to store besides its input. A visitor may pick the turns that store most.
pub(crate) const TURN_BYTES: usize = 4 << 10;

/// How many addresses' shares a network has.
const NETWORK_SHARES: u32 = 10;
/// How many addresses' shares of new sessions all visitors have.
const ALL_SHARES: u32 = 500;
/// An address may make as many requests as this many sessions.
const BUSY_SESSIONS: f64 = 5.0;
/// Requests under way from one address, event streams among them.
const MAX_OPEN: u32 = 128;

fn shares(address: Address, share: f64) -> Vec<Limit> {
    let of_network = share * f64::from(NETWORK_SHARES);
    vec![Limit(Payer::Address(address), share), Limit(Payer::Network(address.network()), of_network)]
}

pub(crate) fn sessions(address: Address, rates: Rates) -> Vec<Limit> {
    let share = f64::from(rates.visitor_sessions.get());
    let mut limits = shares(address, share);
    limits.push(Limit(Payer::Visitors, share * f64::from(ALL_SHARES)));
    limits
}

pub(crate) fn requests(address: Address, session: &str, rates: Rates) -> Vec<Limit> {
    let Some(rate) = rates.session.map(|it| f64::from(it.get())) else { return Vec::new() };
    let mut limits = shares(address, rate * BUSY_SESSIONS);
    limits.push(Limit(Payer::Session(session.to_owned()), rate));
    limits
}

pub(crate) fn mib(address: Address, rates: Rates) -> Vec<Limit> {
    let share = f64::from(rates.visitor_mib.get());
    let Some(all) = rates.daily_mib.map(|it| it.get() as f64) else { return shares(address, share) };
    // However little there is for all, one network leaves half of it to the others.
    let mut limits = shares(address, share.min(all / f64::from(2 * NETWORK_SHARES)));
    limits.push(Limit(Payer::Visitors, all));
    limits
}

/// How many requests visitors have under way.
#[derive(Clone, Default)]
pub(crate) struct Presence(Arc<Mutex<HashMap<Network, HashMap<Address, u32>>>>);

/// One of those requests, until it is dropped.
pub(crate) struct Present(Presence, Address);

impl Presence {
    fn networks(&self) -> MutexGuard<'_, HashMap<Network, HashMap<Address, u32>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn enter(&self, address: Address) -> Result<Present, Error> {
        let mut networks = self.networks();
        let network = networks.entry(address.network()).or_default();
        if network.get(&address) >= Some(&MAX_OPEN) || network.values().sum::<u32>() >= MAX_OPEN * NETWORK_SHARES {
            return Err(Error::new(Code::Busy, "visitors at this address or near it have too many requests open"));
        }
        *network.entry(address).or_default() += 1;
        Ok(Present(self.clone(), address))
    }
}

impl Drop for Present {
    fn drop(&mut self) {
        let (mut networks, address) = (self.0.networks(), self.1);
        let Some(network) = networks.get_mut(&address.network()) else { return };
        if let Some(open @ 2..) = network.remove(&address) {
            network.insert(address, open - 1);
        } else if network.is_empty() {
            networks.remove(&address.network());
        }
    }
}
