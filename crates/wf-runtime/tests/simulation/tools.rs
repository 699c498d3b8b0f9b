//! What is on the other side of the worker's requests: `pay` honours keys, `ship` does not, and the webhook listens.

use serde_json::Value;
use wf_runtime::{Call, Outcome, Turn};

use crate::world::{Sim, World};

/// Longer than the tools' timeout.
const SLOWEST_MILLIS: u64 = 3_000;

impl World {
    fn write(&mut self, call: &Call, key: &str) {
        let is_announced = |payload: &[u8]| std::str::from_utf8(payload).unwrap().contains(&format!("\"{key}\""));
        if !self.journal.sessions.values().flatten().rev().any(|it| is_announced(&it.payload)) {
            self.violations.push(format!("{call:?} was sent before it was durable"));
        }
        let keys = if &*call.tool == "pay" { &mut self.paid_keys } else { &mut self.shipped_keys };
        if &*call.tool == "pay" && keys.iter().any(|it| it == key) {
            return self.note("a payment was sent again under its key");
        }
        keys.push(key.to_owned());
        self.effects.push((call.tool.to_string(), call.args["n"].as_u64().unwrap()));
    }
}

async fn dawdle(sim: &Sim) {
    if sim.world().is_unlucky(4) {
        tokio::time::sleep(sim.up_to(SLOWEST_MILLIS)).await;
    }
}

pub(crate) async fn call(sim: Sim, call: Call) -> Outcome {
    dawdle(&sim).await;
    if sim.boundary("killed before a call").await {
        let outcomes = [Outcome::Failed, Outcome::Lost, Outcome::Refused];
        return outcomes[sim.world().roll(3) as usize]("simulated".into());
    }
    call.key.iter().for_each(|key| sim.world().write(&call, key));
    dawdle(&sim).await;
    let if_killed = if call.key.is_some() { "killed after a write" } else { "killed after a read" };
    if sim.boundary(if_killed).await { Outcome::Lost("simulated".into()) } else { Outcome::Ok(Value::Null) }
}

pub(crate) async fn receive(sim: Sim, id: String, turn: Turn) -> Result<(), String> {
    if sim.boundary("killed before a webhook").await {
        return Err("simulated".into());
    }
    sim.world().delivered.push((id, turn.session.to_string(), turn.turn));
    if sim.boundary("killed after a webhook").await { Err("simulated".into()) } else { Ok(()) }
}
