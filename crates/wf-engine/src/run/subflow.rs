//! `Run`, `Each` and `End`: frames within one task.

use wf_lang::{Action, DONE, Exit, Expr, Name, Phrase, Run, Speech, State, Value};

use super::call::gathered;
use super::{Fault, astray, check_size};
use crate::step::Engine;
use crate::task::{Act, Frame, Progress, Written};
use crate::{Effect, Ended};

impl Engine<'_> {
    pub(super) fn enter(&mut self, state: &State, run: &Run) -> Result<(), Fault> {
        let callee = self.workflow.flows.get(&run.flow).ok_or_else(astray)?;
        let mut progress = match self.frame_mut()?.progress.take() {
            Some(progress) => progress,
            None => {
                let (calls, elements) = (self.arguments(&run.args, callee.params.iter())?, self.elements(&run.args)?);
                let earlier = if elements.is_empty() { vec![] } else { self.written_before(&run.flow, &calls, &[])? };
                Progress { elements, earlier, ..Progress::new(calls, self.session.now) }
            }
        };
        progress.skip_written();
        let done = progress.results.len();
        let Some(Value::Record(params)) = progress.calls.get(done) else {
            self.task_mut()?.written.retain(|it| it.target != run.flow || run.args.each.is_none());
            return self.store_and_go(run.into.as_ref(), gathered(progress.results, run.args.each.is_some()), None);
        };
        // An element is not known by its position, so its answers follow it when the list changes.
        let repeats = |element| progress.elements[..done].iter().filter(|it| *it == element).count();
        let element = progress.elements.get(done).map(|it| (it.fingerprint(), repeats(it)));
        let path = self.frame()?.path.child(&state.name, element);
        let child = Frame::new(callee, path.clone(), (**params).clone());
        let frame = self.frame_mut()?;
        frame.progress = Some(progress);
        let is_new_round = !frame.ran.insert(path.clone());
        let task = self.task_mut()?;
        task.sub_flows.retain(|(other, _)| *other != path);
        task.sub_flows.push((path.clone(), callee.name.clone()));
        // The graph came round to this state again, and wants new answers.
        if is_new_round && !task.note_input(Act::Reentered(path.clone())) {
            task.answers.latest.retain(|key, _| !path.contains(key));
        }
        task.position.frames.push(child);
        if is_new_round {
            task.position.used.retain(|key| !path.contains(key));
            task.move_shortcut();
        }
        Ok(())
    }

    pub(super) fn end(&mut self, speech: &Speech, outcome: &Name, result: Option<&Expr>) -> Result<(), Fault> {
        let mut result = match (result, &self.flow()?.returns) {
            (Some(result), Some(returns)) => returns.ty.admit(&result.eval(&self.view())?)?,
            _ => Value::None,
        };
        check_size("the result", &result)?;
        self.speak_once(speech)?;
        while self.task()?.position.frames.len() > 1 {
            let ended = Ended { flow: self.frame()?.flow.clone(), outcome: outcome.clone(), result: result.to_json() };
            self.emit_once(vec![Effect::Ended(ended)])?;
            let has_written = self.task_mut()?.position.frames.pop().is_some_and(|it| it.has_written);
            let Action::Run(run) = &self.state()?.action else { return Err(astray()) };
            if &**outcome == DONE {
                let progress = self.frame_mut()?.progress.as_mut().ok_or_else(astray)?;
                let args = progress.answer(result.clone()).ok_or_else(astray)?;
                if has_written && run.args.each.is_some() {
                    let written = Written { target: run.flow.clone(), args, element: None, result, did: None };
                    self.task_mut()?.written.push(written);
                }
                return Ok(());
            }
            if let Some(at) = run.on.iter().position(|(handled, _)| handled == outcome) {
                return self.go(Exit::On(at));
            }
            result = Value::None;
        }
        let Some(query) = self.task()?.query().cloned() else {
            self.finish(outcome, &result);
            return Ok(());
        };
        self.finish(outcome, &Value::None);
        if &**outcome == DONE
            && let Err(Fault(cause)) = self.answer_query(&query, result.elements())
        {
            self.effects.push(Effect::Fault(cause.at(format_args!("the view `{}`", query.view))));
            self.tell(Phrase::NoAnswer, &[]);
        }
        Ok(())
    }
}
