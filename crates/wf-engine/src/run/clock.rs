//! `now`. What a task has found by comparing with it stays true of the present, or else the task runs again.

use wf_lang::{Action, Fields, NOW, Scope, State, Value, With, Workflow, Zone};

use super::Fault;
use crate::Session;
use crate::step::Engine;
use crate::task::{Position, TimeTest};

pub(super) fn now(workflow: &Workflow, session: &Session) -> Option<Value> {
    Zone::from(&workflow.time_zone).at_second(session.now.div_euclid(1000)).map(Value::DateTime)
}

fn results(action: &Action, scope: &dyn Scope) -> Vec<Option<Value>> {
    action.time_tests().into_iter().map(|test| test.eval(scope).ok()).collect()
}

impl TimeTest {
    fn has_changed(&self, workflow: &Workflow, now: &Value) -> bool {
        let state = workflow.flows.get(&self.flow).and_then(|flow| flow.state(self.state));
        let inputs = Fields(&self.inputs, workflow.currency);
        state.is_none_or(|state| results(&state.action, &With(&inputs, NOW, now)) != self.results)
    }
}

impl Engine<'_> {
    pub(super) fn note_time_tests(&mut self, state: &State) -> Result<(), Fault> {
        if !state.reads.iter().any(|name| **name == *NOW) || state.action.time_tests().is_empty() {
            return Ok(());
        }
        let (view, frame) = (self.view(), self.frame()?);
        let names = state.reads.iter().filter(|name| ***name != *NOW);
        let inputs = Value::record(names.filter_map(|name| Some((name.clone(), view.get(name)?))));
        let test =
            TimeTest { flow: frame.flow.clone(), state: frame.state, inputs, results: results(&state.action, &view) };
        let tests = &mut self.task_mut()?.position.touched.time_tests;
        if !tests.contains(&test) {
            tests.push(test);
        }
        Ok(())
    }

    pub(super) fn retest_time(&mut self) -> Result<(), Fault> {
        let (workflow, clock, task) = (self.workflow, self.session.now, self.task()?);
        if task.position.touched.time_tests.is_empty() || task.since.retested_at == Some(clock) {
            return Ok(());
        }
        // No rerun may cross a write that has begun.
        let is_writing = self.frame()?.progress.as_ref().is_some_and(|progress| progress.day.is_some());
        let Some(now) = now(workflow, self.session).filter(|_| !is_writing) else { return Ok(()) };
        let task = self.task_mut()?;
        task.since.retested_at = Some(clock);
        task.rerun_if(|position: &Position| {
            position.touched.time_tests.iter().any(|it| it.has_changed(workflow, &now))
        });
        Ok(())
    }
}
