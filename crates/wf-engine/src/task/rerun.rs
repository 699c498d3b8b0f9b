//! Running a task again from an earlier position, after a correction or when a read has gone stale.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use wf_lang::{Name, Value};

use super::inputs::Inputs;
use super::results::Results;
use super::{Key, Position, Task, Wait};
use crate::stored::Stored;

/// All that the next barrier makes needless.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct SinceBarrier {
    pub(crate) inputs: Inputs,
    pub(crate) results: Results,
    /// The position just after the last input, failed read or `Set`. A rerun begins here if it can, and so repeats less.
    pub(crate) shortcut: Option<Position>,
    last_set: Option<LastSet>,
    /// What session values held before the task first wrote them.
    pub(crate) overwritten: BTreeMap<Name, Option<Stored>>,
    /// Something that it read has changed, so it runs again before it goes on.
    pub(crate) rerun: Option<Rerun>,
    /// The turn in which it was run again for the age of its reads.
    pub(crate) aged_in: Option<u64>,
    /// The time at which its comparisons with `now` were last made again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) retested_at: Option<i64>,
    /// The turn in which a read from before the barrier was made again, and came out otherwise.
    pub(crate) renewed_in: Option<u64>,
}

/// The last `Set` of a session value. It becomes the barrier if another task writes over that value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct LastSet {
    after: Position,
    inputs_before: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Rerun {
    FromShortcut,
    FromBarrier,
}

impl Task {
    pub(crate) fn move_shortcut(&mut self) {
        self.since.shortcut = Some(self.position.clone());
        // What went stale lies before the new shortcut.
        self.since.rerun = self.since.rerun.and(Some(Rerun::FromBarrier));
    }

    /// Called just after a session value is computed.
    pub(crate) fn note_set(&mut self) {
        self.move_shortcut();
        self.since.last_set = Some(LastSet { after: self.position.clone(), inputs_before: self.since.inputs.passed() });
    }

    /// Whether it has computed a session value or passed a `Wait`.
    pub(crate) fn has_set(&self) -> bool {
        self.deeds.has_set || self.since.last_set.is_some()
    }

    /// Another task or a backend has written this session value, so no rerun may put back an older one.
    pub(crate) fn note_overwritten(&mut self, name: &Name) {
        let had_written = self.since.overwritten.remove(name).is_some();
        let had_computed = self.position.touched.values_written.get(name).is_some_and(|it| it.source.is_none());
        // Running that `Set` again would apply it twice.
        if had_written
            && had_computed
            && let Some(set) = self.since.last_set.take()
        {
            self.barrier = set.after;
            self.since.inputs.drop_first(set.inputs_before);
            self.since.overwritten.clear();
            self.deeds.has_set = true;
        }
        self.positions().for_each(|position| _ = position.touched.values_written.remove(name));
        self.rerun_if(|position| position.touched.values_read.contains(name));
    }

    /// The task waits, or does what cannot be taken back. What a rerun has not used by now is dropped.
    pub(crate) fn drop_unused(&mut self) {
        self.decisions.clear();
        self.since.inputs.drop_listened();
        self.since.results.end_rerun();
    }

    /// Called just before a write, or as a `Wait` ends.
    pub(crate) fn end_rerun(&mut self) {
        self.stop_repeating();
        self.drop_unused();
        // A `Wait` that is reached from here on is a new one, with all its time.
        self.interrupted.take_if(|wait| matches!(wait, Wait::Signal { .. }));
    }

    /// Called just after a write or a `Wait`: nothing before it is run again.
    pub(crate) fn raise_barrier(&mut self) {
        self.deeds.has_set = self.has_set();
        (self.position.touched, self.since) = Default::default();
        self.barrier = self.position.clone();
    }

    /// Where it is, and everywhere that it can go back to.
    pub(crate) fn positions(&mut self) -> impl Iterator<Item = &mut Position> {
        let earlier = self.since.shortcut.iter_mut().chain(self.since.last_set.iter_mut().map(|set| &mut set.after));
        [&mut self.position, &mut self.barrier].into_iter().chain(earlier)
    }

    /// Marks the session values that a rerun would put back, if they hold a stale read. Gives their names.
    pub(crate) fn outdate_values(&mut self, is_stale: impl Fn(&Name) -> bool) -> Vec<Name> {
        let outdate = |(name, stored): (&Name, &mut Stored)| stored.outdate(&is_stale).then(|| name.clone());
        let replaced = self.since.overwritten.iter_mut().filter_map(|(name, stored)| Some((name, stored.as_mut()?)));
        let mut names: Vec<Name> = replaced.filter_map(outdate).collect();
        names.extend(self.positions().flat_map(|position| &mut position.touched.values_written).filter_map(outdate));
        names
    }

    /// The later start that `is_spoilt` does not hold of.
    pub(crate) fn rerun_before(&self, is_spoilt: impl Fn(&Position) -> bool) -> Rerun {
        if self.since.shortcut.as_ref().is_some_and(is_spoilt) { Rerun::FromBarrier } else { Rerun::FromShortcut }
    }

    /// Marks the task to be run again, if `is_spoilt` holds of where it stands.
    pub(crate) fn rerun_if(&mut self, is_spoilt: impl Fn(&Position) -> bool) {
        if is_spoilt(&self.position) {
            self.since.rerun = self.since.rerun.max(Some(self.rerun_before(is_spoilt)));
        }
    }

    /// The later start from which the task can run with another answer for this key. `None` if a write stands in the way.
    pub(crate) fn rerun_for(&mut self, key: &Key, replacement: Option<&Value>) -> Option<Rerun> {
        let barrier_serves = self.barrier.amend(key, replacement);
        self.since.last_set.iter_mut().for_each(|set| _ = set.after.amend(key, replacement));
        if self.since.shortcut.as_mut().is_some_and(|shortcut| shortcut.amend(key, replacement)) {
            return Some(Rerun::FromShortcut);
        }
        barrier_serves.then_some(Rerun::FromBarrier)
    }

    /// Goes back, and keeps the answers. False if there were too many inputs to take again.
    pub(crate) fn go_back(&mut self, rerun: Rerun) -> bool {
        self.since.results.begin_rerun();
        self.wait = None;
        if let (Rerun::FromShortcut, Some(shortcut)) = (rerun, &self.since.shortcut) {
            self.position = shortcut.clone();
            return true;
        }
        (self.since.shortcut, self.since.last_set) = (None, None);
        self.position = self.barrier.clone();
        self.since.inputs.begin_again()
    }

    /// The session values that it has written since its barrier, as they were at its position.
    pub(crate) fn values_to_restore(&self) -> Vec<(Name, Option<Stored>)> {
        let at_position = |(name, before): (&Name, &Option<Stored>)| {
            (name.clone(), self.position.touched.values_written.get(name).or(before.as_ref()).cloned())
        };
        self.since.overwritten.iter().map(at_position).collect()
    }
}
