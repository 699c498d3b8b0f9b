//! What operators do to a session as a whole: speak in it, hand it back, cancel or restart its tasks, and fork it.

use wf_lang::{Caller, Json, Name, Phrase};

use crate::session::{Handed, Prompt};
use crate::step::Engine;
use crate::task::{ByKey, Goal, Key, Presence, Rerun, Task, Vars, Wait};
use crate::{Effect, Ended, Operation, Query, Rejection};

impl Engine<'_> {
    pub(crate) fn operation(&mut self, operation: &Operation) -> Result<(), Rejection> {
        let wrong = |cause: &str| Err(Rejection::WrongState(cause.into()));
        match operation {
            Operation::Reply(_) | Operation::HandBack { .. } if self.session.person.is_none() => {
                return wrong("the session is not with a person");
            }
            Operation::Cancel | Operation::Restart
                if self.session.tasks.iter().all(|it| it.attention.presence == Presence::Abandoned) =>
            {
                return wrong("the session has no task in progress");
            }
            Operation::Reply(text) => {
                self.begin_turn();
                self.session.person = Some(Handed::Attended);
                self.say(text.clone());
            }
            Operation::HandBack { reset_counters } => {
                self.begin_turn();
                self.session.person = None;
                if *reset_counters {
                    self.session.counts.counters.clear();
                    self.session.counts.guessing.allow_new_tries();
                }
                self.tell(Phrase::HandedBack, &[]);
            }
            Operation::Cancel => {
                self.begin_turn();
                let about: Vec<_> = self.session.tasks.iter().rev().map(|task| self.describe(task)).collect();
                about.into_iter().for_each(|task| self.tell(Phrase::Stopped, &[task]));
                self.session.proposal = None;
                if !self.drop_tasks(self.session.tasks.len(), "stopped") {
                    self.tell(Phrase::NothingChanged, &[]);
                }
            }
            Operation::Restart => self.restart()?,
        }
        self.run();
        Ok(())
    }

    /// The tasks are another version's, so nothing here may look up their states.
    fn restart(&mut self) -> Result<(), Rejection> {
        let tasks = self.session.tasks.iter().map(|task| {
            self.begun_again(task).map_err(|cause| {
                Rejection::WrongState(format!("the task `{}` cannot be restarted: {cause}", task.flow))
            })
        });
        let mut tasks = tasks.collect::<Result<Vec<_>, _>>()?;
        self.begin_turn();
        for task in std::mem::take(&mut self.session.tasks).into_iter().rev() {
            self.effects.push(Effect::Ended(Ended {
                flow: task.flow,
                outcome: "restarted".into(),
                result: Json::Null,
            }));
        }
        self.adopt();
        self.tell(Phrase::Restarted, &[]);
        tasks.last_mut().into_iter().for_each(|task| task.attention.presence = Presence::Recalled);
        self.session.tasks = tasks;
        Ok(())
    }

    /// A new task with the old one's parameters, and those of its answers that still fit. It has no consent.
    fn begun_again(&self, old: &Task) -> Result<Task, String> {
        if old.has_acted() || old.has_unknown_outcome() {
            return Err("it has made a write, set a session value or passed a `Wait`".into());
        } else if matches!(old.origin.goal, Goal::Undo(_)) {
            return Err("it takes an earlier write back".into());
        }
        let flow = self.workflow.flows.get(&old.flow).filter(|it| it.callers.iter().any(|it| *it != Caller::Flow));
        let flow = flow.ok_or("the current version cannot start that flow")?;
        if !old.origin.is_backends && !flow.callers.contains(&Caller::User) {
            return Err("a user started it, and in the current version only a backend may".into());
        }
        let mut params = Vars::new();
        for (name, declared) in &flow.params {
            match old.origin.params.get(name).cloned() {
                Some(mut stored) => {
                    stored.refit(Some(declared)).then_some(()).ok_or(format!("its `{name}` no longer fits"))?;
                    params.insert(name.clone(), stored.value);
                }
                None if declared.ty.is_optional() => {}
                None => return Err(format!("the current version needs `{name}`")),
            }
        }
        let mut task = Task::new(flow, params, old.origin.day);
        let slots = self.workflow.slots_of(flow);
        // An answer about one element of a list would be taken for the first.
        let early: ByKey = old.answers.early.iter().map(|(name, value)| (Key::written(name), value.clone())).collect();
        let answers = || early.iter().chain(&old.answers.latest).filter(|(key, _)| !key.is_under_each());
        for (key, value) in answers() {
            let name = Name::from(key.name());
            if !slots.iter().any(|(own, slot)| **own == name && Self::can_take(&name, slot, value)) {
                continue;
            }
            // Of two sub-flows that asked for the same name, the first would get the other's answer.
            let is_contested = || answers().any(|(other, its)| other.name() == key.name() && its != value);
            if flow.slots.contains_key(&name) {
                task.answers.latest.extend((!key.has_path()).then(|| (key.clone(), value.clone())));
            } else if !is_contested() {
                task.answers.early.insert(name, value.clone());
            }
        }
        task.retries = old.retries.clone();
        (task.origin.words, task.origin.is_backends) = (old.origin.words.clone(), old.origin.is_backends);
        let still_fits =
            |query: &&Query| self.workflow.views.get(&query.view).is_some_and(|view| query.check(view).is_ok());
        task.origin.goal = old.query().filter(still_fits).cloned().map_or(Goal::Request, Goal::View);
        // A queued task gets a new `started` when its turn comes.
        task.attention.presence =
            if old.attention.presence == Presence::Queued { Presence::Queued } else { Presence::Suspended };
        Ok(task)
    }

    pub(crate) fn fork(&mut self, from: &Name, nonce: &str) {
        self.begin_turn();
        (self.session.ids.nonce, self.session.ids.copy_nonce) = (nonce.to_owned(), String::new());
        self.session.ids.ancestors.push(from.clone());
        self.session.current.prompt = Prompt::Repeat;
        for task in &mut self.session.tasks {
            task.set_question_aside();
            task.decisions.clear();
            task.interrupted = None;
            let frames = task.positions().flat_map(|position| &mut position.frames);
            let had_consent = frames.flat_map(|frame| std::mem::take(&mut frame.consents)).count() > 0;
            // An approval is asked for anew, so that the original's request id decides nothing here.
            task.wait.take_if(|wait| matches!(wait, Wait::Approval { .. }));
            if had_consent && !task.has_unknown_outcome() {
                task.since.rerun = Some(Rerun::FromBarrier);
            }
        }
    }
}
