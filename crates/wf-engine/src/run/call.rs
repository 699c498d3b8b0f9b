//! `Call`: consent is spent, the intent made, and attempts bounded. A write is never repeated blindly.

use wf_lang::{
    Action, Arguments, Call, Consent, Declared, Exit, Fields, Json, Name, Party, Phrase, Scope, Tool, Value, With,
    Write,
};

use super::{Fault, astray};
use crate::rewind::Back;
use crate::session::{Awaiting, Flight, Source, Undo};
use crate::step::Engine;
use crate::task::{Place, Presence, Progress, Task, Trail, Wait};
use crate::{Effect, Ended, Ground, Outcome, Rejection, Settled, Verdict};

impl crate::Call {
    /// How long to wait before this attempt: 0, then 100 ms, growing fourfold to at most 5 s.
    pub fn backoff_millis(&self) -> u64 {
        self.retries.checked_sub(1).map_or(0, |earlier| (100 * 4u64.pow(earlier.min(3))).min(5_000))
    }
}

impl<'a> Engine<'a> {
    pub(super) fn tool(&self, name: &str) -> Result<&'a Tool, Fault> {
        self.workflow.tools.get(name).ok_or_else(astray)
    }

    /// A record of arguments for each call that a state makes.
    pub(super) fn arguments<'p>(
        &self,
        args: &Arguments,
        params: impl Iterator<Item = (&'p Name, &'p Declared)> + Clone,
    ) -> Result<Vec<Value>, Fault> {
        let record = |scope: &dyn Scope| -> Result<Value, Fault> {
            let one = |(name, param): (&Name, &Declared)| {
                let given = args.values.iter().find(|it| it.0 == *name).map(|it| it.1.eval(scope)).transpose()?;
                let value = param
                    .ty
                    .admit(&given.unwrap_or(Value::None))
                    .map_err(|error| Fault(crate::Cause::from(error).at(format_args!("argument `{name}`"))))?;
                Ok((name.clone(), value))
            };
            Ok(Value::record(params.clone().map(one).collect::<Result<Vec<_>, Fault>>()?))
        };
        let view = self.view();
        match &args.each {
            Some(list) => list.eval(&view)?.elements().iter().map(|it| record(&With(&view, "it", it))).collect(),
            None => Ok(vec![record(&view)?]),
        }
    }

    pub(super) fn call(&mut self, call: &Call) -> Result<(), Fault> {
        let tool = self.tool(&call.tool)?;
        let Some(progress) = self.frame()?.progress.clone() else {
            let calls = self.arguments(&call.args, tool.params.iter())?;
            let has_consent = tool.write.as_ref().map_or(Ok(true), |write| self.has_consent(write, &calls))?;
            if !has_consent || self.breaks_a_rule(tool, &calls)? {
                return Ok(());
            }
            let mut consent = Vec::new();
            if tool.write.is_some() {
                consent = self.spend_consent()?;
                if self.is_over_limit(tool, calls.len()) {
                    return self.came_to_nothing(tool, true);
                }
            }
            self.frame_mut()?.progress = Some(Progress { consent, ..Progress::new(calls) });
            return Ok(());
        };
        if let Some(args) = progress.calls.get(progress.results.len()) {
            return self.send(tool, args);
        }
        let each = call.args.each.is_some();
        if let Some((name, param)) =
            self.workflow.rules.each_read(&tool.name).zip(tool.params.keys().next()).filter(|_| each)
        {
            let values = Value::List(progress.calls.iter().filter_map(|it| it.field(param).cloned()).collect());
            self.task_mut()?.place.evidence.note_read(&name, &values, &gathered(progress.results.clone(), each));
        }
        let source =
            tool.write.is_none().then(|| Source { tool: tool.name.clone(), calls: progress.calls, each, stale: false });
        let tasks = self.session.tasks.len();
        let stored = self.store_and_go(call.into.as_ref(), gathered(progress.results, each), source);
        // Storing ends the task if the result contradicts a `fixed` value.
        if tool.write.is_some() && self.session.tasks.len() == tasks {
            let undo = call.undo.as_ref().and_then(|(flow, args)| {
                let Value::Record(params) =
                    self.arguments(args, self.workflow.flows.get(flow)?.params.iter()).ok()?.pop()?
                else {
                    return None;
                };
                Some(Undo { write: self.session.writes, flow: flow.clone(), params: (*params).clone() })
            });
            let task = self.task_mut()?;
            task.deeds.undo = undo.or(task.deeds.undo.take());
            task.raise_barrier();
        }
        stored
    }

    /// Loading has shown that every path brings consent. This checks that it is for these very values.
    fn has_consent(&mut self, write: &Write, calls: &[Value]) -> Result<bool, Fault> {
        let frame = self.frame_mut()?;
        let given: Vec<_> = frame.consents.iter().filter(|it| it.call == frame.state).collect();
        if given.iter().any(|it| it.args != calls) {
            // An argument moved under the consent, as `today` does overnight. Running again asks again,
            // unless the question lies where no rewind can go.
            let outdated = given.into_iter().find(|it| it.args != calls).cloned();
            let task = self.task_mut()?;
            let holds_it =
                |place: &Place| place.frames.iter().flat_map(|it| &it.consents).any(|it| Some(it) == outdated.as_ref());
            if holds_it(&task.barrier) {
                return Err(Fault("an argument has changed since the consent".into()));
            }
            task.stale =
                Some(if task.anchor.as_ref().is_some_and(holds_it) { Back::ToBarrier } else { Back::ToAnchor });
            return Ok(false);
        }
        if write.consent != Consent::Nobody && !given.iter().any(|it| write.consent.is_given_by(&it.by)) {
            return Err(Fault("the write has no consent".into()));
        }
        Ok(true)
    }

    /// Gives whose it was.
    fn spend_consent(&mut self) -> Result<Vec<Party>, Fault> {
        let frame = self.frame_mut()?;
        let state = frame.state;
        let parties = frame.consents.extract_if(.., |it| it.call == state).map(|it| it.by).collect();
        self.task_mut()?.end_second_run();
        Ok(parties)
    }

    pub(super) fn send(&mut self, tool: &Tool, args: &Value) -> Result<(), Fault> {
        if self.is_beyond_rights(tool) {
            return self.came_to_nothing(tool, true);
        }
        let key = match &tool.write {
            // While one element's outcome was unknown, another task may have used up the limit.
            Some(_) if self.is_over_limit(tool, 1) => return self.came_to_nothing(tool, true),
            Some(_) if !self.session.ancestors.is_empty() => {
                self.deny(&tool.name, Ground::Fork);
                self.tell(Phrase::NotSent, &[Value::text(format!("{} {}", tool.name, args.to_json()))]);
                self.finish("not_sent", &Value::None);
                return Ok(());
            }
            Some(write) => {
                self.make_reads_stale(write);
                // Wrapping or staying put would use a key again.
                self.session.writes = self.session.writes.checked_add(1).ok_or_else(astray)?;
                Some(format!("{}-{}", self.session.nonce, self.session.writes))
            }
            None => {
                let task = self.task_mut()?;
                task.place.tools_read.insert(tool.name.clone());
                if let Some(at) =
                    task.reusable.reads.iter().position(|(name, before, _)| *name == tool.name && before == args)
                {
                    let (.., result) = task.reusable.reads.remove(at);
                    return self.succeeded(tool, result);
                }
                if self.is_over_limit(tool, 1) {
                    return self.came_to_nothing(tool, true);
                }
                None
            }
        };
        if tool.per_session.is_some() {
            *self.session.calls.entry(tool.name.clone()).or_default() += 1;
        }
        let call = crate::Call { tool: tool.name.clone(), args: args.to_json(), key, retries: 0 };
        self.attempt(Flight { call, since: self.session.now, ambiguous: false });
        Ok(())
    }

    /// An undo flow has written, or may have. Its offer is used up, and the task whose write it takes back cannot go on.
    fn spend_undo(&mut self) -> Result<(), Fault> {
        let Some(write) = self.task_mut()?.undoes.take() else { return Ok(()) };
        let is_spent = |undo: &mut Undo| undo.write == write;
        self.session.finished.take_if(|it| it.deeds.undo.take_if(is_spent).is_some());
        let is_overtaken = |task: &mut Task| {
            let is_it = task.undoes == Some(write) || task.deeds.undo.take_if(is_spent).is_some();
            is_it && !matches!(task.wait, Some(Wait::Unknown { .. }))
        };
        let ended = self.session.tasks.extract_if(.., is_overtaken).map(|task| Ended {
            flow: task.flow,
            outcome: "undone".into(),
            result: Json::Null,
        });
        self.effects.extend(ended.map(Effect::Ended));
        Ok(())
    }

    fn attempt(&mut self, flight: Flight) {
        let effect = Effect::Call(flight.call.clone());
        self.suspend(Awaiting::Outcome(flight), effect);
    }

    fn make_reads_stale(&mut self, write: &Write) {
        let is_affected = |tool: &Name| write.makes_stale(tool);
        let values = self.session.values.iter_mut();
        let held: Vec<Name> = values.filter_map(|(name, it)| it.outdate(is_affected).then(|| name.clone())).collect();
        let Some((writer, others)) = self.session.tasks.split_last_mut() else { return };
        writer.forget_evidence(is_affected);
        for task in others {
            // A write is one moment of its task, however long its outcome stays unknown.
            if !matches!(task.wait, Some(Wait::Unknown { .. })) {
                task.forget_evidence(is_affected);
            }
            let stale_values = [task.outdate_values(is_affected), held.clone()].concat();
            task.trail.reads.retain(|(tool, ..)| !is_affected(tool));
            task.reusable.reads.retain(|(tool, ..)| !is_affected(tool));
            task.go_stale(|place| {
                place.tools_read.iter().any(is_affected) || stale_values.iter().any(|it| place.values_read.contains(it))
            });
        }
    }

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
        self.came_to_nothing(tool, refused)
    }

    fn succeeded(&mut self, tool: &Tool, result: Value) -> Result<(), Fault> {
        let progress = self.frame_mut()?.progress.as_mut().ok_or_else(astray)?;
        let args = progress.calls.get(progress.results.len()).ok_or_else(astray)?.clone();
        progress.results.push(result.clone());
        let is_refresh = progress.refreshing.is_some();
        let Some(write) = &tool.write else {
            if !is_refresh && self.workflow.rules.names_read(&tool.name) {
                self.task_mut()?.place.evidence.note_read(&tool.name, &args, &result);
            }
            Trail::remember(&mut self.task_mut()?.trail.reads, (tool.name.clone(), args, result));
            return Ok(());
        };
        self.spend_undo()?;
        let did = write.did.as_ref().and_then(|did| did.render(&Fields(&args, self.workflow.currency)).ok());
        let did = did.unwrap_or_else(|| format!("run {}", tool.name.replace('_', " ")));
        if let Action::Call(call) = &self.state()?.action {
            self.note_done(call, tool, &args, &did);
        }
        Trail::remember(&mut self.task_mut()?.deeds.done, did);
        Ok(())
    }

    fn came_to_nothing(&mut self, tool: &Tool, refused: bool) -> Result<(), Fault> {
        let (Action::Call(_), None) =
            (&self.state()?.action, self.frame()?.progress.as_ref().and_then(|it| it.refreshing.as_ref()))
        else {
            return Err(format!("a session value could not be read again from `{}`", tool.name).into());
        };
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
        // No re-read may cross the write, whatever other tasks have written meanwhile.
        self.task_mut()?.stale = None;
        // What was read while nobody knew may be from before the write.
        tool.write.iter().for_each(|write| self.make_reads_stale(write));
        match result {
            Some(result) => self.succeeded(tool, result)?,
            None => {
                self.tell(Phrase::NotDone, &[]);
                self.came_to_nothing(tool, false)?;
            }
        }
        if self.task()?.standing == Presence::Abandoned {
            self.tell_deeds();
            self.finish("cancelled", &Value::None);
        }
        Ok(())
    }
}

fn result_of(tool: &Tool, json: &Json) -> Result<Value, wf_lang::Mismatch> {
    tool.returns.as_ref().map_or(Ok(Value::None), |returns| returns.ty.decode(json))
}

/// The result of a state: its one call's, or for `each` the list of all.
pub(super) fn gathered(mut results: Vec<Value>, each: bool) -> Value {
    if each { Value::List(results.into()) } else { results.pop().unwrap_or(Value::None) }
}
