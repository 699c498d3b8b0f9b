//! `Wait`, signals and deadlines. Neither a signal nor a time comes twice, so passing a `Wait` is a barrier.

use wf_lang::{Action, Awaited, Due, EvalError, Exit, Json, Name, Phrase, Value, With};

use super::{Fault, Then, View, astray};
use crate::Rejection;
use crate::input::unknown;
use crate::session::{Kept, Prompt};
use crate::step::Engine;
use crate::stored::Stored;
use crate::task::{Presence, Ruling, Task, Wait};

/// The most signals that a session keeps for later.
const MAX_KEPT: usize = 64;

impl Engine<'_> {
    pub(super) fn wait(&mut self, wait: &wf_lang::Wait) -> Result<Then, Fault> {
        if let Some(awaited) = &wait.signal
            && let Some(payload) = self.take_signal(awaited)?
        {
            return self.pass(|engine| engine.store_and_go(awaited.into.as_ref(), payload, None));
        }
        let (task, frame) = (self.task()?, self.frame()?);
        let here = |pending: &Option<Wait>| match pending {
            Some(Wait::Signal { path, state, deadline }) if (path, *state) == (&frame.path, frame.state) => {
                Some(*deadline)
            }
            _ => None,
        };
        let (pending, interrupted) = (here(&task.wait), here(&task.interrupted));
        let deadline = match (pending, &wait.due) {
            (Some(deadline), _) => deadline,
            (None, Due::Seconds(seconds)) => interrupted.unwrap_or(self.session.now.saturating_add(seconds * 1000)),
            // What was read again may give another date.
            (None, Due::Until(time)) => match time.eval(&self.view())? {
                // One that moves with `now` would otherwise never come.
                Value::DateTime(instant) => {
                    interrupted.filter(|_| time.carries_now()).unwrap_or(instant.second() * 1000)
                }
                Value::Date(date) => {
                    let start = self.workflow.time_zone.to_timestamp(date.at(0, 0, 0, 0));
                    start.map_err(|_| Fault("the date is out of range".into()))?.as_millisecond()
                }
                _ => return Err(astray()),
            },
        };
        let is_under_way = pending.or(interrupted) == Some(deadline);
        // A wait that is under way ends only in its deadline's turn: a signal that came in time may still be queued.
        if Some(deadline) <= if is_under_way { self.session.current.due } else { Some(self.session.now) } {
            return self.pass(|engine| engine.go(if wait.signal.is_some() { Exit::Expired } else { Exit::Next }));
        }
        let waiting = Wait::Signal { path: frame.path.clone(), state: frame.state, deadline };
        match (is_under_way, self.session.current.prompt) {
            (true, Prompt::Silent) => {}
            (true, Prompt::Normal | Prompt::Again) => self.tell(Phrase::Waiting, &[self.describe(task)]),
            (true, Prompt::Repeat) | (false, _) => self.speak(&wait.speech)?,
        }
        Ok(Then::Wait(waiting))
    }

    fn pass(&mut self, leave: impl FnOnce(&mut Self) -> Result<(), Fault>) -> Result<Then, Fault> {
        let task = self.task_mut()?;
        task.end_rerun();
        task.deeds.has_set = true;
        let tasks = self.session.tasks.len();
        leave(self)?;
        // Storing ends the task if the payload contradicts a `fixed` value.
        if self.session.tasks.len() == tasks {
            self.task_mut()?.raise_barrier();
            self.session.current.prompt = Prompt::Normal;
        }
        Ok(Then::Continue)
    }

    fn is_for(&self, task: &Task, awaited: &Awaited, kept: &Kept) -> Result<bool, EvalError> {
        if kept.name != awaited.name || kept.until <= self.session.now {
            return Ok(false);
        }
        let view = View { task: Some(task), ..self.view() };
        awaited.guard.as_ref().map_or(Ok(true), |guard| self.test(guard, &With(&view, "it", &kept.payload.value), None))
    }

    fn take_signal(&mut self, awaited: &Awaited) -> Result<Option<Value>, Fault> {
        for (at, kept) in self.session.signals.iter().enumerate() {
            // One that makes the guard fail is used up too, or it would fail every later task.
            let is_for = self.is_for(self.task()?, awaited, kept);
            if !matches!(is_for, Ok(false)) {
                let payload = self.session.signals.remove(at).payload.value;
                return Ok(is_for.map(|_| Some(payload))?);
            }
        }
        Ok(None)
    }

    /// Keeps a signal, and runs the task that waits for it, if there is one.
    pub(crate) fn signal(&mut self, name: &Name, payload: &Json) -> Result<(), Rejection> {
        let (signals, now) = (&self.workflow.signals, self.session.now);
        let declared =
            signals.get(name).ok_or_else(|| Rejection::UnknownSignal(unknown("signal", name, signals.keys())))?;
        let value = declared.payload.as_ref().map_or(Ok(Value::None), |it| it.ty.decode(payload));
        let value = value.map_err(|mismatch| Rejection::mismatch(format_args!("the payload of `{name}`"), mismatch))?;
        let payload = Stored::new(value, declared.payload.as_ref().is_some_and(|it| it.fact));
        let kept = Kept { name: name.clone(), payload, until: now.saturating_add(declared.keep_seconds * 1000) };
        let waits_for_it = |task: &Task| {
            let (Some(Wait::Signal { .. }), Some(frame)) = (&task.wait, task.position.frames.last()) else {
                return false;
            };
            match self
                .workflow
                .flows
                .get(&frame.flow)
                .and_then(|flow| flow.state(frame.state))
                .map(|state| &state.action)
            {
                // A guard that fails is for its own task to report.
                Some(Action::Wait(wait)) => wait.signal.iter().any(|it| self.is_for(task, it, &kept).unwrap_or(true)),
                _ => false,
            }
        };
        let waiting = self.session.tasks.iter().enumerate().filter(|(_, task)| waits_for_it(task));
        let taker = waiting.min_by_key(|(_, task)| task.deadline()).map(|(index, _)| index);
        if taker.is_none() && self.session.signals.iter().filter(|it| it.until > now).count() >= MAX_KEPT {
            return Err(Rejection::WrongState(format!("the session keeps {MAX_KEPT} signals that no task has taken")));
        }
        self.begin_turn();
        self.session.signals.retain(|it| it.until > now);
        self.session.signals.push(kept);
        match taker {
            Some(index) => {
                self.bring_forward(index);
                self.run();
            }
            None => self.reply_quietly(),
        }
        Ok(())
    }

    pub(crate) fn deadline(&mut self) -> Result<(), Rejection> {
        let due = self.session.deadline().filter(|due| *due <= self.session.now).ok_or(Rejection::OutOfTurn)?;
        match self.session.tasks.iter().enumerate().find(|(_, task)| task.deadline() == Some(due)) {
            Some((index, Task { wait: Some(Wait::Approval { .. }), .. })) => self.rule(index, Ruling::Expired),
            Some((index, _)) => {
                self.begin_turn();
                self.bring_forward(index);
            }
            None => self.give_up_idle_tasks(),
        }
        self.session.current.due = Some(due);
        Ok(())
    }

    fn give_up_idle_tasks(&mut self) {
        self.begin_turn();
        self.session.proposal = None;
        while let Some(task) = self.session.tasks.last().filter(|task| !task.is_held()) {
            self.tell(Phrase::Idle, &[self.describe(task)]);
            self.drop_tasks(1, "idle");
        }
        // Nobody is there to hear how the others stand.
        self.session.current.prompt = Prompt::Silent;
        let next = self.session.tasks.last_mut().filter(|it| it.attention.presence == Presence::Suspended);
        next.into_iter().for_each(|task| task.attention.presence = Presence::Recalled);
    }

    /// A task at a `Wait` goes behind the others if any of them can go on. True if it did.
    pub(super) fn give_way(&mut self) -> bool {
        let tasks = &mut self.session.tasks;
        let gives_way = matches!(tasks.last(), Some(Task { wait: Some(Wait::Signal { .. }), .. }))
            && !tasks.iter().all(Task::is_held);
        if gives_way {
            tasks.rotate_right(1);
            tasks[0].attention.presence = Presence::Recalled;
            self.session.current.prompt = Prompt::Normal;
        }
        gives_way
    }
}
