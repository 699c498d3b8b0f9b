//! What has to hold once everything has settled, whatever failed on the way.

use wf_engine::{Event, Kind, Record, Step, Verdict};
use wf_runtime::{Exchange, Sight, Worker};

use crate::world::{Sim, World};

/// A retry's pause, a timer's sweep and a slow tool may all be left over from before the calm.
const RECOVERY_MILLIS: i64 = 15_000;
/// A few commits' time.
const PUNCTUAL_MILLIS: i64 = 100;

pub(crate) const HARD_CASES: [&str; 17] = [
    "a commit failed",
    "a commit failed, and was durable",
    "killed before a commit",
    "killed after a commit",
    "killed before a call",
    "killed after a write",
    "killed after a webhook",
    "a payment was sent again under its key",
    "an order was shipped",
    "an outcome was unknown",
    "an unknown outcome was resolved",
    "an input waited in the backlog",
    "an acknowledged input was refused",
    "a deadline was taken late",
    "a deadline was checked for punctuality",
    "a session moved to another version",
    "a webhook was delivered twice",
];

pub(crate) async fn all(sim: &Sim, worker: &Worker) {
    let sessions: Vec<_> = sim.world().journal.sessions.keys().cloned().collect();
    let mut turns = Vec::new();
    for session in sessions {
        let replay = worker.replay(&session, None, Sight::Revealed).await.unwrap();
        assert!(replay.matches, "{:?}", replay.divergence);
        let mut world = sim.world();
        let mut records: Vec<Record> = world.journal.records(&session).collect();
        records.reverse();
        world.check_deadlines(&records);
        world.check_webhook(&session, &records);
        world.note_events(&records);
        turns.extend(replay.turns);
    }
    let mut world = sim.world();
    assert_eq!(world.violations, [""; 0]);
    world.check_inputs(&turns);
    world.check_writes(&turns);
}

impl World {
    /// What was acknowledged has its one turn, in its sender's order. What was refused has none.
    fn check_inputs(&self, turns: &[Exchange]) {
        let mut latest = std::collections::BTreeMap::new();
        for sent in &self.sent {
            let found: Vec<_> = turns.iter().map(|it| &it.turn).filter(|it| it.id.as_ref() == Some(&sent.id)).collect();
            let Ok(answer) = sent.answer.as_ref().unwrap() else {
                assert!(found.is_empty(), "{} was refused, and has a turn", sent.id);
                continue;
            };
            assert_eq!(found.len(), 1, "the turns of {}", sent.id);
            assert!(answer.as_ref().is_none_or(|turn| turn == found[0]), "{} has another turn in the journal", sent.id);
            assert!(
                latest.insert((&sent.session, sent.is_user), found[0].turn) < Some(found[0].turn),
                "{} is early",
                sent.id
            );
        }
    }

    /// No write took effect twice, and the journal never says what is not so.
    fn check_writes(&mut self, turns: &[Exchange]) {
        let calls: Vec<_> =
            turns.iter().flat_map(|it| it.turn.calls.iter().flatten()).filter(|it| it.key.is_some()).collect();
        let write = |call: &wf_engine::CallView| (call.tool.to_string(), call.args["n"].as_u64().unwrap());
        for effect in &self.effects {
            assert_eq!(self.effects.iter().filter(|it| *it == effect).count(), 1, "{effect:?} was repeated");
            assert!(calls.iter().any(|call| write(call) == *effect), "{effect:?} is not in the journal");
        }
        for call in calls {
            match call.outcome {
                Verdict::Unknown => self.note("an outcome was unknown"),
                verdict => assert_eq!(self.effects.contains(&write(call)), verdict == Verdict::Ok, "{call:?}"),
            }
        }
        let endings: Vec<_> = turns.iter().flat_map(|it| &it.turn.say).filter_map(|it| it.split_once(' ')).collect();
        let endings: Vec<_> = endings.into_iter().filter(|it| ["EXPIRED", "SHIPPED"].contains(&it.0)).collect();
        for (how, order) in &endings {
            assert_eq!(endings.iter().filter(|it| it.1 == *order).count(), 1, "order {order} ended twice");
            (*how == "SHIPPED").then(|| self.note("an order was shipped"));
        }
    }

    /// By the deadlines that clients were told, and not by those that the store was.
    fn check_deadlines(&mut self, records: &[Record]) {
        let mut told = None;
        for record in records.iter().filter(|it| !it.steps.is_empty()) {
            if let (Some(due), Some(time)) = (told.take(), record.time()) {
                let is_calm = self.calm_since.is_some_and(|since| due > since + RECOVERY_MILLIS);
                assert!(!is_calm || time <= due + PUNCTUAL_MILLIS, "a deadline was taken {} ms late", time - due);
                if record.steps.iter().any(|it| it.0 == Event::Deadline) && time >= due {
                    is_calm.then(|| self.note("a deadline was checked for punctuality"));
                    (time > due + PUNCTUAL_MILLIS).then(|| self.note("a deadline was taken late"));
                }
            }
            let standing = record.standing().into_iter();
            told = standing
                .flat_map(|it| it.requests.iter().map(|it| it.deadline).chain([it.expects.deadline]))
                .flatten()
                .min();
        }
        assert_eq!(told, None, "a deadline was never taken");
        let last = records.last().and_then(Record::standing).expect("the last turn has not ended");
        assert!(matches!(last.expects.kind, Kind::Request | Kind::Person | Kind::Operator), "it still waits: {last:?}");
    }

    /// Each turn that no user waited for arrived, in order, and under one id.
    fn check_webhook(&mut self, session: &str, records: &[Record]) {
        let owed: Vec<u64> =
            records.iter().filter(|it| it.unprompted).filter_map(|it| Some(it.standing()?.turn)).collect();
        let mut taken: Vec<_> =
            self.delivered.iter().filter(|it| it.1 == session).map(|it| (it.0.clone(), it.2)).collect();
        let attempts = taken.len();
        taken.dedup();
        assert_eq!(taken.iter().map(|it| it.1).collect::<Vec<_>>(), owed);
        (attempts > taken.len()).then(|| self.note("a webhook was delivered twice"));
    }

    fn note_events(&mut self, records: &[Record]) {
        for record in records {
            record.queued.iter().for_each(|_| self.note("an input waited in the backlog"));
            for Step(event, _) in &record.steps {
                match event {
                    Event::Refusal(_) => self.note("an acknowledged input was refused"),
                    Event::Adopt => self.note("a session moved to another version"),
                    Event::Resolution { .. } => self.note("an unknown outcome was resolved"),
                    _ => {}
                }
            }
        }
    }
}
