//! What comes of a call. Attempts are bounded, and a write is never repeated blindly.

use wf_lang::{Action, Exit, Fields, Json, Phrase, Tool, Value};

use super::{Fault, astray};
use crate::session::Flight;
use crate::step::Engine;
use crate::task::{Goal, Presence, Purpose, Read, Task, Undo, Wait, Written, remember};
use crate::{Effect, Ended, Outcome, Rejection, Settled, Verdict};

impl Engine<'_> {
    pub(crate) fn outcome(&mut self, outcome: &Outcome, flight: Flight) {
        self.session.current.awaiting = None;
        if let Err(fault) = self.settle(outcome, flight) {
            self.fall_back(Some(fault));
        }
    }

    fn settle(&mut self, outcome: &Outcome, mut flight: Flight) -> Result<(), Fault> {
        let tool = self.tool(&flight.call.tool)?;
        let (cause, lost) = match outcome {
            Outcome::Ok(json) => match result_of(tool, json) {
                Ok(value) => {
                    self.effects.push(Effect::Settled(Settled { outcome: Verdict::Ok, error: None }));
                    return self.succeeded(tool, value);
                }
                Err(mismatch) => (format!("the result has the wrong type: {mismatch}"), true),
            },
            Outcome::Refused(cause) | Outcome::Failed(cause) => (cause.clone(), false),
            Outcome::Lost(cause) | Outcome::Unknown(cause) => (cause.clone(), true),
        };
        flight.ambiguous |= lost && tool.write.is_some();
        flight.call.retries = flight.call.retries.saturating_add(1);
        let refused = matches!(outcome, Outcome::Refused(_));
        // The whole of the next attempt has to fall within the time for which the tool remembers the key.
        let ends =
            self.session.now.saturating_add(flight.call.backoff_millis().cast_signed() + tool.timeout_seconds * 1000);
        let lifetime = tool.write.as_ref().and_then(|write| write.idempotent_for);
        let is_safe =
            !flight.ambiguous || lifetime.is_some_and(|seconds| ends <= flight.since.saturating_add(seconds * 1000));
        let is_final = refused || matches!(outcome, Outcome::Unknown(_));
        if !is_final && is_safe && flight.call.retries < tool.attempts {
            self.attempt(flight);
            return Ok(());
        }
        // A refusal after an ambiguous attempt may be the tool objecting to its own earlier work.
        let verdict = if flight.ambiguous {
            Verdict::Unknown
        } else if refused {
            Verdict::Refused
        } else {
            Verdict::Failed
        };
        self.effects.push(Effect::Settled(Settled { outcome: verdict, error: Some(cause) }));
        if verdict == Verdict::Unknown {
            let wait = Wait::Unknown { request: self.new_request(), call: flight.call };
            self.task_mut()?.wait = Some(wait);
            return self.spend_undo();
        }
        if !refused {
            self.release_key(&flight.call);
        }
        self.forget_call(tool)?;
        self.came_to_nothing(tool, refused)
    }

    pub(super) fn was_read(&mut self, result: Value, at: i64, tool: &Tool) -> Result<(), Fault> {
        let progress = self.frame_mut()?.progress.as_mut().ok_or_else(astray)?;
        let args = progress.answer(result.clone()).ok_or_else(astray)?;
        progress.at = progress.at.min(at);
        let is_evidence = !matches!(progress.purpose, Purpose::Value(_)) && self.workflow.rules.names_read(&tool.name);
        let (read, task) = (Read { tool: tool.name.clone(), args, result, at }, self.task_mut()?);
        if is_evidence {
            task.position.evidence.note_read(&tool.name, read.clone());
        }
        task.since.results.reads.note(read);
        Ok(())
    }

    fn succeeded(&mut self, tool: &Tool, result: Value) -> Result<(), Fault> {
        let Some(write) = &tool.write else { return self.was_read(result, self.session.now, tool) };
        let progress = self.frame_mut()?.progress.as_mut().ok_or_else(astray)?;
        let element = progress.elements.get(progress.results.len()).cloned();
        let args = progress.answer(result.clone()).ok_or_else(astray)?;
        self.spend_undo()?;
        let did = write.did.as_ref().and_then(|did| did.say(&Fields(&args, self.workflow.currency), self.style()).ok());
        let did = did.unwrap_or_else(|| format!("run {}", tool.name.replace('_', " ")));
        if let Action::Call(call) = &self.state()?.action {
            self.note_done(call, tool, &args, &did);
        }
        let task = self.task_mut()?;
        task.position.frames.iter_mut().for_each(|frame| frame.has_written = true);
        if element.is_some() {
            task.written.push(Written { target: tool.name.clone(), args, element, result, did: Some(did.clone()) });
        }
        remember(&mut task.deeds.done, did);
        Ok(())
    }

    /// An undo flow has written, or may have. Its offer is used up, and the task whose write it takes back cannot go on.
    fn spend_undo(&mut self) -> Result<(), Fault> {
        let Goal::Undo(write) = self.task()?.origin.goal else { return Ok(()) };
        self.task_mut()?.origin.goal = Goal::Request;
        let is_spent = |undo: &mut Undo| undo.write == write;
        self.session.past.finished.take_if(|it| it.deeds.undo.take_if(is_spent).is_some());
        let is_overtaken = |task: &mut Task| {
            let is_it = task.origin.goal == Goal::Undo(write) || task.deeds.undo.take_if(is_spent).is_some();
            is_it && !task.has_unknown_outcome()
        };
        for task in self.session.tasks.extract_if(.., is_overtaken).collect::<Vec<_>>() {
            self.note_end(&task, "undone");
            self.effects.push(Effect::Ended(Ended { flow: task.flow, outcome: "undone".into(), result: Json::Null }));
        }
        Ok(())
    }

    pub(super) fn came_to_nothing(&mut self, tool: &Tool, refused: bool) -> Result<(), Fault> {
        let is_own = self.frame()?.progress.as_ref().is_none_or(|it| it.purpose == Purpose::Own);
        if !is_own || !matches!(self.state()?.action, Action::Call(_)) {
            return Err(format!("`{}` could not be read again", tool.name).into());
        }
        // The graph's edge cannot know that the elements before this one went through.
        if tool.write.is_some() && self.frame()?.progress.as_ref().is_some_and(|it| !it.results.is_empty()) {
            self.tell_deeds();
        }
        self.turn_to(if refused { Exit::Refused } else { Exit::Failed })?;
        if tool.write.is_some() {
            self.task_mut()?.raise_barrier();
        }
        Ok(())
    }

    pub(crate) fn resolution(&mut self, request: &str, happened: bool, result: &Json) -> Result<(), Rejection> {
        let tool_of = |(index, task): (usize, &Task)| match &task.wait {
            Some(Wait::Unknown { request: id, call }) if id == request => {
                Some((index, self.workflow.tools.get(&call.tool)?))
            }
            _ => None,
        };
        let (index, tool) = self.session.tasks.iter().enumerate().find_map(tool_of).ok_or_else(|| {
            Rejection::StaleRequest(format!(
                "`{request}` is not a write with an unknown outcome, or it has been resolved"
            ))
        })?;
        let result = happened.then(|| result_of(tool, result)).transpose();
        let result =
            result.map_err(|mismatch| Rejection::mismatch(format_args!("the result of `{}`", tool.name), mismatch))?;
        self.begin_turn();
        self.bring_forward(index);
        if let Err(fault) = self.resolve(tool, result) {
            self.fall_back(Some(fault));
        }
        Ok(())
    }

    fn resolve(&mut self, tool: &Tool, result: Option<Value>) -> Result<(), Fault> {
        self.task_mut()?.wait = None;
        // No re-read may cross a write that is complete, whatever other tasks have written meanwhile.
        let has_changed = self.task_mut()?.since.rerun.take().is_some();
        let is_abandoned = self.task()?.attention.presence == Presence::Abandoned;
        // What was read while nobody knew may be from before the write.
        tool.write.iter().for_each(|write| self.make_reads_stale(write));
        match result {
            Some(result) => {
                self.succeeded(tool, result)?;
                if !is_abandoned {
                    self.reconsider_rest(tool, has_changed)?;
                }
            }
            None => {
                self.tell(Phrase::NotDone, &[]);
                self.forget_call(tool)?;
                self.came_to_nothing(tool, false)?;
            }
        }
        if is_abandoned {
            self.tell_deeds();
            self.finish("cancelled", &Value::None);
        }
        Ok(())
    }
}

fn result_of(tool: &Tool, json: &Json) -> Result<Value, wf_lang::Mismatch> {
    tool.returns.as_ref().map_or(Ok(Value::None), |returns| returns.ty.decode(json))
}
