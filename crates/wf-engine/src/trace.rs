//! What a step can tell of the way that it went.

use wf_lang::{EvalError, Exit, Expr, Flow, Name, Origin, Scope, State, StateId, Value};

use crate::Session;
use crate::step::Engine;
use crate::task::{Presence, Task};

/// A state that ran, or with an `exit` the edge that it then took. A state that waits or calls runs more than once.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Visit {
    pub flow: Name,
    pub state: StateId,
    pub exit: Option<Exit>,
}

pub(crate) type Watch<'a> = &'a mut dyn FnMut(&Glimpse<'_>);

/// A session as a state is about to run, or with an `exit` as the state takes that edge.
#[non_exhaustive]
pub struct Glimpse<'a> {
    pub session: &'a Session,
    pub flow: &'a Flow,
    pub at: StateId,
    pub state: &'a State,
    pub exit: Option<Exit>,
    /// What the state can read.
    pub scope: &'a dyn Scope,
}

#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Explanation {
    pub visits: Vec<Visit>,
    pub tests: Vec<Test>,
    /// What the last state to run could read.
    pub held: Vec<(Name, Value, Origin)>,
    /// The input was not understood, and used up a re-ask.
    pub is_missed: bool,
    pub ends: Vec<TaskEnd>,
}

/// A task that ended in a step.
#[derive(Debug)]
#[non_exhaustive]
pub struct TaskEnd {
    /// How many visits came before it.
    pub after: usize,
    pub outcome: Name,
    pub has_written: bool,
    pub task: TaskPlace,
}

/// Where a task stands.
#[derive(Debug)]
#[non_exhaustive]
pub struct TaskPlace {
    pub flow: Name,
    /// Its state, after those that wait for their sub-flows. None if it has not begun.
    pub states: Vec<(Name, StateId)>,
}

impl Task {
    fn place(&self) -> TaskPlace {
        let frames = self.position.frames.iter().filter(|_| self.attention.presence != Presence::Queued);
        TaskPlace { flow: self.flow.clone(), states: frames.map(|it| (it.flow.clone(), it.state)).collect() }
    }
}

/// A guard, or a rule's condition, as it was evaluated.
#[derive(Debug)]
#[non_exhaustive]
pub struct Test {
    /// How many visits came before it.
    pub after: usize,
    pub rule: Option<Name>,
    pub guard: String,
    /// `None` if it could not be evaluated.
    pub holds: Option<bool>,
    pub values: Vec<(String, Value)>,
}

impl Session {
    /// The state that the running task is in, after those that wait for their sub-flows.
    pub fn places(&self) -> impl Iterator<Item = (&Name, StateId)> {
        self.tasks.last().into_iter().flat_map(|task| &task.position.frames).map(|frame| (&frame.flow, frame.state))
    }

    /// Every task in progress, the running one last.
    pub fn task_places(&self) -> impl Iterator<Item = TaskPlace> {
        self.tasks.iter().map(Task::place)
    }
}

impl Engine<'_> {
    pub(crate) fn note_end(&self, task: &Task, outcome: &str) {
        if let (Some(notes), Some(trace)) = (self.notes, &self.trace) {
            let (outcome, has_written) = (outcome.into(), !task.deeds.done.is_empty());
            notes.borrow_mut().ends.push(TaskEnd { after: trace.len(), outcome, has_written, task: task.place() });
        }
    }

    pub(crate) fn note_miss(&self) {
        self.notes.iter().for_each(|notes| notes.borrow_mut().is_missed = true);
    }

    pub(crate) fn trace(&mut self, exit: Option<Exit>) {
        let frame = self.session.tasks.last().and_then(|task| task.position.frames.last());
        if let (Some(trace), Some(frame)) = (&mut self.trace, frame) {
            trace.push(Visit { flow: frame.flow.clone(), state: frame.state, exit });
        }
        if let (Some(notes), Some(frame), Ok(state), None) = (self.notes, frame, self.state(), exit) {
            let value = |name| frame.vars.get(name).or_else(|| self.session.values.get(name).map(|it| &it.value));
            let held =
                state.known.iter().filter_map(|(name, origin)| Some((name.clone(), value(name)?.clone(), *origin)));
            notes.borrow_mut().held = held.collect();
        }
        if let (Some(watch), Some(frame)) = (&mut self.watch, frame)
            && let Some(flow) = self.workflow.flows.get(&frame.flow)
            && let Some(state) = flow.state(frame.state)
        {
            let scope = &crate::run::scope(self.workflow, self.session);
            watch(&Glimpse { session: self.session, flow, at: frame.state, state, exit, scope });
        }
    }

    pub(crate) fn test(&self, guard: &Expr, scope: &dyn Scope, rule: Option<&Name>) -> Result<bool, EvalError> {
        let holds = guard.holds(scope);
        if let (Some(notes), Some(trace)) = (self.notes, &self.trace) {
            let mut values = guard.inputs(scope);
            // What is computed from a secret could not be found and masked.
            let may_show =
                |value: &Value| self.workflow.personal.sensitive.is_empty() || matches!(value, Value::Bool(_));
            for used in guard.definitions_used(scope).into_iter().filter(|(_, value)| may_show(value)) {
                if !values.contains(&used) {
                    values.push(used);
                }
            }
            notes.borrow_mut().tests.push(Test {
                after: trace.len(),
                rule: rule.cloned(),
                guard: self.workflow.written(guard.span),
                holds: holds.as_ref().ok().copied(),
                values,
            });
        }
        holds
    }
}
