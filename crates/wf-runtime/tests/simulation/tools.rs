//! What is on the other side of the worker's requests: `pay` honours keys, other writes do not, and the webhook listens.

use serde_json::{Value, json};
use wf_engine::{Event, Step};
use wf_runtime::{Call, Outcome, Turn};

use crate::world::{Sim, World};

/// Longer than the tools' timeout.
const SLOWEST_MILLIS: u64 = 3_000;
pub(crate) const TIMEOUT_MILLIS: i64 = 2_000;
/// The bills of order `n` are numbered from `n` times this.
const BILLS_APART: u64 = 10;

/// A write's tool, and the number of its order or bill.
pub(crate) type Write = (String, u64);

pub(crate) fn write_of(tool: &str, args: &Value) -> Write {
    (tool.to_owned(), args["n"].as_u64().unwrap())
}

/// A write that a tool has taken on.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Effect {
    pub(crate) write: Write,
    pub(crate) sent: i64,
    /// Until then, nobody who looks can see it.
    pub(crate) lands: i64,
    /// It was made from a journal that a restore has replaced since.
    pub(crate) is_forgotten: bool,
}

impl World {
    pub(crate) fn has_landed(&self, write: &Write) -> bool {
        self.effects.iter().any(|it| it.write == *write && it.lands <= self.now())
    }

    fn is_frozen(&self, session: &str) -> bool {
        let told = |Step(event, _): &Step| match event {
            Event::Typed(typed) => typed.facts.get("frozen")?.as_bool(),
            _ => None,
        };
        self.journal.records(session).find_map(|it| it.steps.iter().find_map(told)).unwrap_or(false)
    }

    fn write(&mut self, call: &Call, key: &str, sent: i64, lands: i64) {
        let write = write_of(&call.tool, &call.args);
        let is_announced = |payload: &[u8]| std::str::from_utf8(payload).unwrap().contains(&format!("\"{key}\""));
        if !self.journal.sessions.values().flatten().rev().any(|it| is_announced(&it.payload)) {
            self.violations.push(format!("{call:?} was sent before it was durable"));
        }
        if &*call.tool == "settle" && self.is_frozen(&self.sent[(write.1 / BILLS_APART) as usize].session) {
            self.violations.push(format!("{call:?} was sent against the guard before it"));
        }
        match self.keys.insert(key.to_owned(), write.clone()) {
            Some(other) if other != write => self.violations.push(format!("{call:?} has the key of {other:?}")),
            Some(_) if &*call.tool == "pay" => {
                let is_from_copy = self.effects.iter().any(|it| it.write == write && it.is_forgotten);
                is_from_copy.then(|| self.note("a copy sent its original's payment under its key"));
                return self.note("a payment was sent again under its key");
            }
            _ => {}
        }
        self.effects.push(Effect { write, sent, lands, is_forgotten: false });
    }
}

async fn dawdle(sim: &Sim) {
    if sim.world().is_unlucky(4) {
        tokio::time::sleep(sim.up_to(SLOWEST_MILLIS)).await;
    }
}

pub(crate) async fn call(sim: Sim, call: Call) -> Outcome {
    let sent = sim.now();
    dawdle(&sim).await;
    if sim.boundary("killed before a call").await || &*call.tool == "settle" && sim.world().is_unlucky(3) {
        let outcomes = [Outcome::Failed, Outcome::Lost, Outcome::Refused];
        return outcomes[sim.world().roll(3) as usize]("simulated".into());
    }
    let mut lands = sim.now();
    if let Some(key) = &call.key {
        let mut world = sim.world();
        // It goes on with this whatever becomes of the worker, and is done within its timeout.
        if world.is_unlucky(4) {
            lands = lands.max(sent + world.roll(TIMEOUT_MILLIS as u64) as i64);
        }
        world.write(&call, key, sent, lands);
    }
    if sim.boundary(if call.key.is_some() { "killed after a write" } else { "killed after a read" }).await {
        return Outcome::Lost("simulated".into());
    }
    tokio::time::sleep(std::time::Duration::from_millis((lands - sim.now()).max(0) as u64)).await;
    dawdle(&sim).await;
    let first_bill = call.args["n"].as_u64().unwrap() * BILLS_APART;
    Outcome::Ok(if &*call.tool == "bills" { json!([first_bill, first_bill + 1, first_bill + 2]) } else { Value::Null })
}

pub(crate) async fn receive(sim: Sim, id: String, turn: Turn) -> Result<(), String> {
    if sim.boundary("killed before a webhook").await {
        return Err("simulated".into());
    }
    sim.world().delivered.push((id, turn.session.to_string(), turn.turn));
    if sim.boundary("killed after a webhook").await { Err("simulated".into()) } else { Ok(()) }
}
