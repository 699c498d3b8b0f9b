//! How tasks end: by themselves, by the fallback, by cancelling, or by going to a person.

use wf_lang::{Phrase, Value};

use super::Fault;
use crate::session::{Finished, Handed, Prompt};
use crate::step::{Engine, texts};
use crate::task::{ByKey, Deeds, Key, Presence, Task, Wait};
use crate::{Effect, Ended, Reading};

/// Why a person takes over.
pub(crate) enum Cause {
    Asked,
    State,
    /// A `Handoff` state that has a summary of its own.
    Summary(String),
    Fallback,
    Barred,
    Slowed,
    Budget,
}

impl Engine<'_> {
    /// Ends the running task.
    pub(crate) fn finish(&mut self, outcome: &str, result: &Value) {
        let Some(mut task) = self.session.tasks.pop() else { return };
        self.note_end(&task, outcome);
        self.keep_written(&mut task);
        self.effects.push(Effect::Ended(Ended {
            flow: task.flow.clone(),
            outcome: outcome.into(),
            result: result.to_json(),
        }));
        // A question to a view is nothing that a later message could correct.
        if task.attention.presence != Presence::Queued && task.query().is_none() {
            let answers = task.answers.latest.iter().filter(|(key, _)| !key.has_path());
            let answers = answers.map(|(key, value)| (key.name().into(), value.clone())).collect();
            let has_set = task.has_set();
            self.session.past.finished =
                Some(Finished { flow: task.flow, answers, deeds: Deeds { has_set, ..task.deeds } });
        }
        self.session.current.prompt = Prompt::Normal;
        // One task that runs away must not take those that wait behind it along. There are at most `tasks` of them.
        self.session.current.steps = 0;
    }

    pub(crate) fn fall_back(&mut self, fault: Option<Fault>) {
        if let Some(Fault(cause)) = fault {
            let place = self.frame().and_then(|frame| Ok(format!("{}.{}", frame.flow, self.state()?.name)));
            self.effects.push(Effect::Fault(match place {
                Ok(place) => cause.at(place),
                Err(_) => cause,
            }));
        }
        self.tell_deeds();
        let fallback = &self.workflow.fallback;
        self.say(fallback.say.say(&self.view(), self.style()).unwrap_or_default());
        if fallback.to_person {
            self.hand_off(Handed::Loosely, None, Cause::Fallback);
        } else {
            self.finish("failed", &Value::None);
        }
    }

    /// Leaves the running task by the budgets' `spent`, if the reading calls for that. A task that waits for somebody else
    /// costs nothing, and is not given up for a message.
    pub(crate) fn takes_way_out(&mut self, reading: &Reading) -> bool {
        let Some(way_out) = &self.workflow.models.budgets.spent else { return false };
        if reading.spent.is_none()
            || self.session.person.is_some()
            || self.session.tasks.last().is_some_and(Task::is_held)
        {
            return false;
        }
        self.say(way_out.say.say(&self.view(), self.style()).unwrap_or_default());
        self.session.proposal = None;
        if way_out.to_person {
            self.hand_off(Handed::Loosely, None, Cause::Budget);
        } else {
            self.drop_tasks(self.session.tasks.len().min(1), "over_budget");
        }
        true
    }

    /// Says what the running task has written. False if there is nothing to say.
    pub(crate) fn tell_deeds(&mut self) -> bool {
        let done = self.session.tasks.last().into_iter().flat_map(|task| &task.deeds.done);
        self.tell_done(texts(done.filter(|did| !did.is_empty())))
    }

    /// Says a list of what was written. False, and silent, if it is empty.
    pub(crate) fn tell_done(&mut self, done: Value) -> bool {
        let has_any = !done.elements().is_empty();
        if has_any {
            self.tell(Phrase::AlreadyDone, &[done]);
        }
        has_any
    }

    /// Drops the running task, or all of them, and says what has already happened.
    pub(crate) fn cancel(&mut self, all: bool) {
        // A task that was abandoned already must not shield the one below it.
        let tasks = self.session.tasks.iter().rev();
        let count = if all {
            tasks.len()
        } else {
            tasks.len().min(1 + tasks.clone().take_while(|it| it.attention.presence == Presence::Abandoned).count())
        };
        if tasks.take(count).any(|task| !task.has_unknown_outcome()) {
            self.tell(Phrase::Cancelled, &[]);
        }
        if !self.drop_tasks(count, "cancelled") {
            self.tell(Phrase::NothingChanged, &[]);
        }
    }

    /// Ends the top `count` tasks. One whose write has an unknown outcome stays, so that the outcome is still settled.
    /// True if any of them has, or may have, written.
    pub(crate) fn drop_tasks(&mut self, count: usize, outcome: &str) -> bool {
        let (mut kept, mut wrote) = (Vec::new(), false);
        for _ in 0..count {
            wrote |= self.tell_deeds() || self.task().is_ok_and(Task::has_acted);
            match self.session.tasks.last().and_then(|task| task.wait.as_ref()) {
                Some(Wait::Unknown { .. }) => {
                    self.tell(Phrase::UnknownOutcome, &[]);
                    kept.extend(self.session.tasks.pop());
                    continue;
                }
                Some(Wait::Approval { .. }) => self.tell(Phrase::Withdrawn, &[]),
                _ => {}
            }
            self.finish(outcome, &Value::None);
        }
        wrote |= !kept.is_empty();
        kept.iter_mut().for_each(|task| task.attention.presence = Presence::Abandoned);
        self.session.tasks.extend(kept.into_iter().rev());
        wrote
    }

    /// A `Handoff` state. Its author says what the running task has done, and has the last word.
    pub(crate) fn hand_off_as_written(&mut self, last_words: Vec<Effect>, cause: Cause) {
        let summary = self.summary_for(cause);
        self.finish("handoff", &Value::None);
        self.drop_tasks(self.session.tasks.len(), "handoff");
        self.effects.extend(last_words);
        self.pass_to_person(Handed::ByPolicy, summary);
    }

    pub(crate) fn hand_off(&mut self, handed: Handed, phrase: Option<Phrase>, cause: Cause) {
        let summary = self.summary_for(cause);
        self.drop_tasks(self.session.tasks.len(), "handoff");
        phrase.into_iter().for_each(|phrase| self.tell(phrase, &[]));
        self.pass_to_person(handed, summary);
    }

    fn summary_for(&self, cause: Cause) -> String {
        match cause {
            Cause::Summary(summary) => summary,
            Cause::Asked => self.summary("The user asked for a person."),
            Cause::State => self.summary("The workflow hands over here."),
            Cause::Fallback => self.summary("The workflow could not go on."),
            Cause::Barred => self.summary("The user has no tries left."),
            Cause::Slowed => self.summary("All sessions together have guessed wrong too often at these details."),
            Cause::Budget => self.summary("The budget for LLMs is spent."),
        }
    }

    fn pass_to_person(&mut self, handed: Handed, summary: String) {
        self.effects.push(Effect::Handoff(summary));
        (self.session.person, self.session.proposal, self.session.counts.misses) = (Some(handed), None, 0);
    }

    /// Each task with its answers and its writes, for the person who takes over.
    fn summary(&self, cause: &str) -> String {
        let line = |flow: &str, state: &str, answers: &ByKey, done: &[String]| {
            let answers = answers.iter().map(|(key, value)| format!("{} = {value}", key.name()));
            let details: Vec<String> = answers.chain(done.iter().filter(|did| !did.is_empty()).cloned()).collect();
            format!("{flow} ({state}){}{}", if details.is_empty() { "" } else { ": " }, details.join(", "))
        };
        let open = self.session.tasks.iter().rev().map(|task| {
            let state =
                task.position.frames.last().and_then(|frame| self.workflow.flows.get(&frame.flow)?.state(frame.state));
            let found = task
                .position
                .frames
                .iter()
                .flat_map(|frame| frame.found.iter().map(|(name, value)| (frame.key(name), value.clone())));
            let answers = found.filter(|(_, value)| !value.is_null()).chain(task.answers.latest.clone()).collect();
            line(&task.flow, &format!("at {}", state.map_or("", |it| &it.name)), &answers, &task.deeds.done)
        });
        let finished = self.session.past.finished.iter().map(|task| {
            let answers = task.answers.iter().map(|(name, value)| (Key::written(name), value.clone())).collect();
            line(&task.flow, "ended", &answers, &task.deeds.done)
        });
        format!("{cause} {}", open.chain(finished).collect::<Vec<_>>().join("; ")).trim_end().to_owned()
    }
}
