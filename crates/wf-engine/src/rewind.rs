//! Going back: to the last write, or to the last thing that running again would not reproduce.

use serde::{Deserialize, Serialize};
use wf_lang::{Exit, Json, Name, Phrase, StateId, Value};

use crate::Fills;
use crate::session::Stored;
use crate::step::Engine;
use crate::task::{Listened, Place, Task, Trail, Wait, split_key, whole_key};

/// The rounds of loops that a correction repeats. Beyond this many, a task that has to go back to its barrier says so,
/// and asks its questions again.
pub const MAX_ROUNDS: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Back {
    ToAnchor,
    ToBarrier,
}

/// What the user did since the barrier that their latest answers do not tell, in order. A second run does it again
/// at the same states, so that a loop comes round as often as it did, and with the answers that it had each time.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Rounds {
    list: Vec<Round>,
    /// The round that a second run is in; `None` once it has caught up.
    repeating: Option<usize>,
    /// There were too many to keep.
    lost: bool,
    /// The answers from before the input that a `Listen` is about to take.
    unheard: Option<Fills>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Round {
    scope: Name,
    state: StateId,
    act: Act,
    /// On the way to the act.
    answers: Fills,
    /// With the values that a `Listen` then heard.
    heard: Option<Fills>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Act {
    /// A `Retry`, or a sub-flow that runs once more, forgot the answers whose keys start with these.
    Cleared(Vec<Name>),
    Listened(Listened),
    /// A no, a declined question or a spent re-ask took this edge. A no holds only for the arguments that it was about.
    Left(Exit, Vec<Value>),
}

impl Place {
    /// Whether the run up to here has taken this key's value.
    pub(crate) fn depends_on(&self, key: &str) -> bool {
        let (scope, slot) = split_key(whole_key(key));
        self.used.contains(whole_key(key))
            || self.frames.iter().any(|frame| *frame.scope == *scope && frame.vars.contains_key(slot))
    }

    /// Gives a slot a new value. That is sound only for what an `Ask` bound as it was given and no state has read since.
    /// Everything else that writes a slot marks it as used.
    fn amend(&mut self, key: &str, replacement: Option<&Value>) -> bool {
        let (scope, slot) = split_key(whole_key(key));
        let held =
            self.frames.iter_mut().find(|frame| *frame.scope == *scope).and_then(|frame| frame.vars.get_mut(slot));
        match (held, replacement) {
            _ if self.used.contains(whole_key(key)) => false,
            (Some(held), Some(value)) => {
                *held = value.clone();
                self.evidence.amend(key, value);
                true
            }
            (held, _) => held.is_none(),
        }
    }
}

impl Task {
    /// The answers for the state that is running: the latest, or in a second run those of the round that it is in.
    pub(crate) fn given(&self) -> &Fills {
        let Some(round) = self.rounds.repeating.and_then(|at| self.rounds.list.get(at)) else { return &self.answers };
        round.heard.as_ref().filter(|_| self.act_to_repeat().is_some()).unwrap_or(&round.answers)
    }

    /// Called before a value for a `Listen` replaces an answer.
    pub(crate) fn keep_unheard(&mut self) {
        self.rounds.unheard.get_or_insert_with(|| self.answers.clone());
    }

    /// The task waits, so an act that no `Listen` has taken by now is dropped.
    pub(crate) fn drop_unheard(&mut self) {
        (self.listened, self.rounds.unheard) = (None, None);
    }

    pub(crate) fn is_repeating(&self) -> bool {
        self.rounds.repeating.is_some()
    }

    /// What the first run did next, if it did it at the state that is running.
    pub(crate) fn act_to_repeat(&self) -> Option<&Act> {
        let (round, frame) = (self.rounds.list.get(self.rounds.repeating?)?, self.place.frames.last()?);
        (round.scope == frame.scope && round.state == frame.state).then_some(&round.act)
    }

    /// Notes an act at the running state, before it changes any answer. True if it only repeats the first run's.
    pub(crate) fn end_round(&mut self, act: Act) -> bool {
        if self.act_to_repeat() == Some(&act) {
            self.rounds.repeating =
                self.rounds.repeating.map(|at| at + 1).filter(|next| *next < self.rounds.list.len());
            return true;
        }
        self.stop_repeating();
        self.rounds.lost |= self.rounds.list.len() >= MAX_ROUNDS;
        let (answers, heard) = match self.rounds.unheard.take_if(|_| matches!(act, Act::Listened(_))) {
            Some(before) => (before, Some(self.answers.clone())),
            None => (self.answers.clone(), None),
        };
        match self.place.frames.last().filter(|_| !self.rounds.lost) {
            Some(frame) => {
                self.rounds.list.push(Round { scope: frame.scope.clone(), state: frame.state, act, answers, heard })
            }
            None => self.rounds.list.clear(),
        }
        false
    }

    /// The second run has gone another way than the first, so the remaining rounds no longer apply.
    pub(crate) fn stop_repeating(&mut self) {
        let at = self.rounds.repeating.take().filter(|at| *at < self.rounds.list.len());
        let Some(round) = at.and_then(|at| self.rounds.list.drain(at..).next()) else { return };
        // Where this run took what `Extract` found, the answers of later rounds were never given.
        let is_found = |key: &Name| {
            self.place.frames.iter().any(|it| *it.scope == *split_key(key).0 && it.found.contains_key(split_key(key).1))
        };
        self.answers.retain(|key, _| !(is_found(key) && self.place.depends_on(key)));
        self.answers.extend(round.answers.into_iter().filter(|(key, _)| self.place.depends_on(key)));
    }

    /// Carries a correction back through the rounds that had the answer which it replaces.
    pub(crate) fn correct_rounds(&mut self, key: &Name, value: Option<&Json>) {
        let old = self.answers.get(key);
        let correct = |answers: &mut Fills| {
            answers.remove(key);
            answers.extend(value.map(|value| (key.clone(), value.clone())));
        };
        self.rounds.unheard.iter_mut().for_each(correct);
        for round in self.rounds.list.iter_mut().rev() {
            let covers = |it: &Name| **it == *whole_key(key) || it.ends_with('/') && key.starts_with(&**it);
            let cleared_it = matches!(&round.act, Act::Cleared(keys) if keys.iter().any(covers));
            if cleared_it || round.heard.as_ref().unwrap_or(&round.answers).get(key) != old {
                return;
            }
            round.heard.iter_mut().for_each(correct);
            let is_it = |slot: &Name| (&*round.scope, &**slot) == split_key(whole_key(key));
            if matches!(&round.act, Act::Listened(Listened::Filled(slots)) if slots.iter().any(is_it)) {
                return;
            }
            correct(&mut round.answers);
        }
    }

    pub(crate) fn drop_anchor(&mut self) {
        self.anchor = Some(self.place.clone());
        // What went stale lies before the new anchor.
        self.stale = self.stale.map(|_| Back::ToBarrier);
    }

    /// Called just after a session value is computed. It can be taken back until another task builds on it.
    pub(crate) fn note_set(&mut self) {
        self.drop_anchor();
        self.after_set = Some((self.place.clone(), self.rounds.repeating.unwrap_or(self.rounds.list.len())));
    }

    /// Another task has written over what this one computed. Running that `Set` again would apply it twice.
    pub(crate) fn make_sets_final(&mut self) {
        let Some((place, rounds)) = self.after_set.take() else { return };
        self.barrier = place;
        self.rounds.list.drain(..rounds.min(self.rounds.list.len()));
        self.overwritten.clear();
        self.deeds.has_set = true;
    }

    /// Called just before something that cannot be taken back.
    pub(crate) fn end_second_run(&mut self) {
        self.stop_repeating();
        self.decisions.clear();
        // A `Wait` that is reached from here on is a new one, with all its time.
        self.interrupted.take_if(|it| matches!(it, Wait::Signal { .. }));
        self.drop_unheard();
        self.reusable = Trail::default();
    }

    /// Called just after a write or a `Wait`: from here on, nothing before it is run again.
    pub(crate) fn raise_barrier(&mut self) {
        self.deeds.has_set |= self.after_set.is_some();
        self.place.tools_read.clear();
        self.place.values_read.clear();
        self.place.values_written.clear();
        (self.place.dated, self.aged_in, self.renewed_in) = (None, None, None);
        self.barrier = self.place.clone();
        (self.anchor, self.after_set, self.stale) = (None, None, None);
        (self.trail, self.rounds) = (Trail::default(), Rounds::default());
        self.overwritten.clear();
    }

    /// Where it is, and every place that it can go back to.
    fn places(&mut self) -> impl Iterator<Item = &mut Place> {
        let earlier = self.anchor.iter_mut().chain(self.after_set.iter_mut().map(|it| &mut it.0));
        [&mut self.place, &mut self.barrier].into_iter().chain(earlier)
    }

    /// True if it had any.
    pub(crate) fn drop_consents(&mut self) -> bool {
        let frames = self.places().flat_map(|place| &mut place.frames);
        frames.flat_map(|frame| std::mem::take(&mut frame.consents)).count() > 0
    }

    pub(crate) fn forget_evidence(&mut self, is_stale: impl Fn(&Name) -> bool + Copy) {
        self.places().for_each(|place| place.evidence.forget_reads(is_stale));
    }

    /// Somebody else has written this session value, so no rewind may put back what the task wrote before.
    pub(crate) fn forget_written(&mut self, name: &Name) {
        self.places().for_each(|place| _ = place.values_written.remove(name));
    }

    /// Marks the session values that a rewind would put back, if they hold a stale read. Gives their names.
    pub(crate) fn outdate_values(&mut self, is_stale: impl Fn(&Name) -> bool) -> Vec<Name> {
        let outdate = |(name, stored): (&Name, &mut Stored)| stored.outdate(&is_stale).then(|| name.clone());
        let replaced = self.overwritten.iter_mut().filter_map(|(name, stored)| Some((name, stored.as_mut()?)));
        let mut names: Vec<Name> = replaced.filter_map(outdate).collect();
        names.extend(self.places().flat_map(|place| &mut place.values_written).filter_map(outdate));
        names
    }

    /// Marks the task to be run again from before the first place where `has_read` holds.
    pub(crate) fn go_stale(&mut self, has_read: impl Fn(&Place) -> bool) {
        if has_read(&self.place) {
            let back = if self.anchor.as_ref().is_some_and(has_read) { Back::ToBarrier } else { Back::ToAnchor };
            self.stale = self.stale.max(Some(back));
        }
    }

    /// The latest place from which the task can run with this key changed; `None` if a write stands in the way.
    pub(crate) fn way_back(&mut self, key: &str, replacement: Option<Value>) -> Option<Back> {
        let at_barrier = self.barrier.amend(key, replacement.as_ref());
        self.after_set.iter_mut().for_each(|(place, _)| _ = place.amend(key, replacement.as_ref()));
        let at_anchor = self.anchor.as_mut().is_some_and(|anchor| anchor.amend(key, replacement.as_ref()));
        if at_anchor { Some(Back::ToAnchor) } else { at_barrier.then_some(Back::ToBarrier) }
    }
}

impl Engine<'_> {
    /// Takes the running task back, keeping its answers, and undoes what it wrote to the session since.
    pub(crate) fn rewind(&mut self, back: Back) {
        let Some(task) = self.session.tasks.last_mut() else { return };
        let mut starts_over = false;
        if back == Back::ToBarrier || task.anchor.is_none() {
            (task.anchor, task.after_set) = (None, None);
            task.rounds.repeating = (!task.rounds.list.is_empty()).then_some(0);
            starts_over = std::mem::take(&mut task.rounds.lost);
        }
        task.place = task.anchor.as_ref().unwrap_or(&task.barrier).clone();
        task.reusable.reads.append(&mut task.trail.reads);
        task.reusable.spoken.append(&mut task.trail.spoken);
        task.reusable.modelled.append(&mut task.trail.modelled);
        task.wait = None;
        let at_place = |(name, before): (&Name, &Option<_>)| {
            (name.clone(), task.place.values_written.get(name).or(before.as_ref()).cloned())
        };
        for (name, stored) in task.overwritten.iter().map(at_place).collect::<Vec<_>>() {
            self.set_value(&name, stored, 1);
        }
        if starts_over {
            self.tell(Phrase::GoBack, &[]);
        }
    }
}
