//! What operators do to a session as a whole: speak in it, hand it back, cancel or restart its tasks, and fork it.

use wf_lang::{Caller, Json, Name, Phrase};

use crate::rewind::Back;
use crate::session::Prompt;
use crate::step::Engine;
use crate::task::{Presence, Task, Vars, Wait, split_key};
use crate::{Effect, Ended, Operation, Rejection};

impl Engine<'_> {
    pub(crate) fn operation(&mut self, operation: &Operation) -> Result<(), Rejection> {
        let wrong = |cause: &str| Err(Rejection::WrongState(cause.into()));
        match operation {
            Operation::Reply(_) | Operation::HandBack { .. } if self.session.person.is_none() => {
                return wrong("the session is not with a person");
            }
            Operation::Cancel | Operation::Restart
                if self.session.tasks.iter().all(|it| it.standing == Presence::Abandoned) =>
            {
                return wrong("the session has no task in progress");
            }
            Operation::Reply(text) => {
                self.begin_turn();
                self.session.is_attended = true;
                self.say(text.clone());
            }
            Operation::HandBack { reset_counters } => {
                self.begin_turn();
                (self.session.person, self.session.is_attended) = (None, false);
                if *reset_counters {
                    self.session.counters.clear();
                    self.session.guessing.allow_new_tries();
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
        tasks.last_mut().into_iter().for_each(|task| task.standing = Presence::Recalled);
        self.session.tasks = tasks;
        Ok(())
    }

    /// A new task with the old one's parameters, and those of its answers that still fit. It has no consent.
    fn begun_again(&self, old: &Task) -> Result<Task, String> {
        if old.has_acted() || matches!(old.wait, Some(Wait::Unknown { .. })) {
            return Err("it has made a write, set a session value or passed a `Wait`".into());
        } else if old.undoes.is_some() {
            return Err("it takes an earlier write back".into());
        }
        let flow = self.workflow.flows.get(&old.flow).filter(|it| it.callers.iter().any(|it| *it != Caller::Flow));
        let flow = flow.ok_or("the current version cannot start that flow")?;
        if !old.is_backends && !flow.callers.contains(&Caller::User) {
            return Err("a user started it, and in the current version only a backend may".into());
        }
        let mut params = Vars::new();
        for (name, declared) in &flow.params {
            match old.params.get(name).cloned() {
                Some(mut stored) => {
                    stored.refit(Some(declared)).then_some(()).ok_or(format!("its `{name}` no longer fits"))?;
                    params.insert(name.clone(), stored.value);
                }
                None if declared.ty.is_optional() => {}
                None => return Err(format!("the current version needs `{name}`")),
            }
        }
        let mut task = Task::new(flow, params, old.started);
        let slots = self.workflow.slots_of(flow);
        // An answer about one element of a list would be taken for the first.
        let answers = || old.early.iter().chain(&old.answers).filter(|it| !it.0.contains('['));
        for (key, value) in answers() {
            let (scope, name) = split_key(key);
            let name = Name::from(name);
            let is_own = flow.slots.contains_key(&name);
            let fits = slots.iter().any(|(it, slot)| **it == name && Self::can_take(&name, slot, value));
            // Of two sub-flows that asked for the same name, the first would get the other's answer.
            let is_contested = || answers().any(|it| split_key(it.0).1 == &*name && it.1 != value);
            if fits && if is_own { scope.is_empty() } else { !is_contested() } {
                if is_own { &mut task.answers } else { &mut task.early }.insert(name, value.clone());
            }
        }
        task.counters = old.counters.clone();
        (task.words, task.is_backends) = (old.words.clone(), old.is_backends);
        task.query =
            old.query.clone().filter(|it| self.workflow.views.get(&it.view).is_some_and(|view| it.check(view).is_ok()));
        // A queued task gets a new `started` when its turn comes.
        task.standing = if old.standing == Presence::Queued { Presence::Queued } else { Presence::Suspended };
        Ok(task)
    }

    pub(crate) fn fork(&mut self, from: &Name, nonce: &str) {
        self.begin_turn();
        (self.session.nonce, self.session.copy_nonce) = (nonce.to_owned(), String::new());
        self.session.ancestors.push(from.clone());
        self.session.current.prompt = Prompt::Repeat;
        for task in &mut self.session.tasks {
            task.set_question_aside();
            task.decisions.clear();
            task.interrupted = None;
            let had_consent = task.drop_consents();
            // An approval is asked for anew, so that the original's request id decides nothing here.
            task.wait.take_if(|wait| matches!(wait, Wait::Approval { .. }));
            if had_consent && !matches!(task.wait, Some(Wait::Unknown { .. })) {
                task.stale = Some(Back::ToBarrier);
            }
        }
    }
}
