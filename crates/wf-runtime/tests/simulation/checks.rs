//! What has to hold once everything has settled, whatever failed on the way.

use wf_engine::{Event, Kind, Record, Step, Verdict};
use wf_runtime::{Code, Exchange, Sight, Worker};

use crate::people::Sent;
use crate::tools::{Effect, Write, write_of};
use crate::world::{Sim, World};

/// A retry's pause, a timer's sweep and a slow tool may all be left over from before the calm.
const RECOVERY_MILLIS: i64 = 15_000;
/// A few commits' time.
const PUNCTUAL_MILLIS: i64 = 100;

pub(crate) const HARD_CASES: [&str; 25] = [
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
    "a journal was restored",
    "a copy sent its original's payment under its key",
    "a copy held back a write that its original had made",
    "an early verdict was refused",
    "a write that was not done was tried again",
    "a list was entered again",
    "a guard stopped the rest of a list",
    "a task was restarted",
];

pub(crate) async fn all(sim: &Sim, worker: &Worker, second_version: &str) {
    let sessions: Vec<_> = sim.world().journal.sessions.keys().cloned().collect();
    let mut turns = Vec::new();
    for session in sessions {
        let replay = worker.replay(&session, None, Sight::Revealed).await.unwrap();
        assert!(replay.matches, "{:?}", replay.divergence);
        let mut world = sim.world();
        let mut records: Vec<Record> = world.journal.records(&session).collect();
        records.reverse();
        world.check_deadlines(&records);
        let imported = world.journal.imported.get(&session).copied().unwrap_or(0);
        world.check_webhook(&session, &records[imported..]);
        let is_in_bills = |record: &&Record| record.standing().is_some_and(|it| it.flow.as_deref() == Some("bills"));
        assert!(
            records.iter().filter(is_in_bills).all(|it| &*it.version != second_version),
            "a user is in a backend's flow"
        );
        world.note_events(&records);
        turns.extend(replay.turns);
    }
    let mut world = sim.world();
    assert_eq!(world.violations, [""; 0]);
    world.check_inputs(&turns);
    world.check_writes(&turns);
    world.check_verdicts();
    world.note_lists(&turns);
}

impl World {
    /// What was acknowledged has its one turn, in its sender's order. What was refused has none.
    fn check_inputs(&self, turns: &[Exchange]) {
        let mut latest = std::collections::BTreeMap::new();
        for sent in self.sent.iter().filter(|it| !it.is_forgotten) {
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
        let verdicts = |write: &Write| -> Vec<Verdict> {
            calls.iter().filter(|it| write_of(&it.tool, &it.args) == *write).map(|it| it.outcome).collect()
        };
        for Effect { write, is_forgotten, .. } in self.effects.clone() {
            assert_eq!(self.effects.iter().filter(|it| it.write == write).count(), 1, "{write:?} was repeated");
            let is_known = verdicts(&write).iter().any(|it| matches!(it, Verdict::Ok | Verdict::Unknown));
            assert!(is_known || is_forgotten, "{write:?} happened, and the journal has {:?}", verdicts(&write));
            if is_forgotten && verdicts(&write) == [Verdict::Unknown] {
                self.note("a copy held back a write that its original had made");
            }
            if verdicts(&write) == [Verdict::Unknown, Verdict::Ok] {
                self.note("a write that was not done was tried again");
            }
        }
        for call in &calls {
            match call.outcome {
                Verdict::Unknown => self.note("an outcome was unknown"),
                Verdict::Ok => assert!(self.has_landed(&write_of(&call.tool, &call.args)), "{call:?} did not happen"),
                _ => {}
            }
        }
        let endings: Vec<_> = turns.iter().flat_map(|it| &it.turn.say).filter_map(|it| it.split_once(' ')).collect();
        let endings: Vec<_> = endings.into_iter().filter(|it| ["EXPIRED", "SHIPPED"].contains(&it.0)).collect();
        for (how, order) in &endings {
            assert_eq!(endings.iter().filter(|it| it.1 == *order).count(), 1, "order {order} ended twice");
            (*how == "SHIPPED").then(|| self.note("an order was shipped"));
        }
    }

    /// Nothing that was sent before a verdict of "not done" has landed.
    fn check_verdicts(&mut self) {
        for Sent { missing, answer, .. } in self.sent.clone() {
            match (missing, answer) {
                (Some((write, looked)), Some(Ok(_))) => {
                    let landed = self.effects.iter().find(|it| it.write == write && it.sent <= looked);
                    assert_eq!(landed, None, "it was called not done at {looked}");
                }
                (_, Some(Err(error))) if error.code == Code::WriteInFlight => self.note("an early verdict was refused"),
                _ => {}
            }
        }
    }

    fn note_lists(&mut self, turns: &[Exchange]) {
        for Exchange { turn, .. } in turns {
            let has_said = |words: &str| turn.say.iter().any(|it| it.contains(words));
            if has_said("Settled.") && has_said("run settle") {
                self.note("a list was entered again");
            }
            if has_said("run settle") && turn.ended.iter().any(|it| &*it.outcome == "frozen") {
                self.note("a guard stopped the rest of a list");
            }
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
                    Event::Operation { .. } => self.note("a task was restarted"),
                    Event::Resolution { .. } => self.note("an unknown outcome was resolved"),
                    _ => {}
                }
            }
        }
    }
}
