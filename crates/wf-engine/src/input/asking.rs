//! Questions to views. Each is a small task of its own, which runs the view's flow in front of the others.

use wf_lang::{Name, Phrase, Value};

use super::Grasp;
use super::admit::{Admitted, Sender, Start};
use crate::step::Engine;
use crate::task::{Goal, Presence, Task};
use crate::{Command, Query, Rejection};

impl<'a> Engine<'a> {
    pub(super) fn admit_query(&self, query: &Query, sender: Sender<'_>) -> Result<Admitted<'a>, Rejection> {
        let views = &self.workflow.views;
        let unknown = || Rejection::InvalidValue(super::unknown("view", &query.view, views.keys()));
        let view = views.get(&query.view).ok_or_else(unknown)?;
        query.check(view).map_err(Rejection::InvalidValue)?;
        let flow = view.flow.as_ref().and_then(|name| self.workflow.flows.get(name));
        let start = flow.map(|flow| self.admit_values(flow, &query.fill, sender)).transpose()?;
        Ok(Admitted::Query(query.clone(), start))
    }

    pub(super) fn ask_views(&mut self, queries: Vec<(Query, Option<Start<'a>>)>) -> Grasp {
        let mut loading = Vec::new();
        for (query, start) in queries {
            match start {
                Some(start) => loading.push((query, start)),
                None => self.tell_writes(&query),
            }
        }
        for (query, mut start) in loading.into_iter().rev() {
            if self.is_barred(&start.flow.name) {
                self.tell(Phrase::Unmet, &[]);
                continue;
            }
            // One more than the limit, so that a session with all its tasks can still ask about them.
            if self.session.tasks.len() > self.workflow.limits.tasks as usize {
                self.tell(Phrase::TooMany, &[]);
                break;
            }
            self.borrow_answers(&mut start);
            let mut task = start.into_task(self.session.today);
            task.origin.goal = Goal::View(query);
            // The task that waits meanwhile goes on without an announcement.
            if let Some(waiting) = self.session.tasks.last_mut() {
                waiting.set_question_aside();
                if waiting.attention.presence == Presence::Running {
                    waiting.attention.presence = Presence::Recalled;
                }
            }
            self.session.tasks.push(task);
        }
        Grasp::Aside
    }

    pub(super) fn tell_writes(&mut self, query: &Query) {
        let done = self.session.past.done.clone();
        if self.answer_query(query, &done).is_err() {
            self.tell(Phrase::NoAnswer, &[]);
        }
    }

    /// An email that was just given to sign in serves the view's flow too, if that runs the same sub-flow.
    fn borrow_answers(&self, start: &mut Start<'a>) {
        let Some(task) = self.session.tasks.last() else { return };
        let shared: Vec<_> =
            self.workflow.family(&task.flow).filter(|it| start.flow.family.contains(&it.name)).collect();
        let early = task.answers.early.iter().map(|(name, value)| (&**name, value));
        for (name, value) in early.chain(task.answers.by_name()) {
            if shared.iter().any(|flow| flow.slots.get(name).is_some_and(|slot| !slot.chosen)) {
                start.fill.entry(name.into()).or_insert_with(|| value.clone());
            }
        }
    }

    /// Gives a view's cell to the task that is now in front, as the user's answer. False if it does not fit.
    pub(crate) fn take_cell(&mut self, slot: &Name, value: &Value) -> bool {
        let command = Command::Fill { slot: slot.clone(), value: value.to_json() };
        let (Ok(Admitted::Fill(target, slot, values)), false) =
            (self.admit(&command, Sender::User), *value == Value::None)
        else {
            return false;
        };
        let wait = self.session.tasks.last().and_then(|task| task.wait.clone());
        let is_frozen =
            self.session.tasks.is_empty() || self.session.tasks.last().is_some_and(Task::has_unknown_outcome);
        !is_frozen && self.fill(target, slot, values, wait.as_ref()) == Grasp::Changed
    }
}
