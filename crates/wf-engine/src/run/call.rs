//! `Call`: consent is spent, rules are tested, and the intent is made.

use wf_lang::{Arguments, Call, Consent, Declared, Name, Phrase, Scope, Tool, Value, With, Write};

use super::{Fault, astray, check_size};
use crate::session::{Awaiting, Flight};
use crate::step::Engine;
use crate::stored::Source;
use crate::task::{Position, Progress, Task, Undo};
use crate::{Effect, Ground};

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
                let given =
                    args.values.iter().find(|(own, _)| own == name).map(|(_, value)| value.eval(scope)).transpose()?;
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

    /// Tests all that has to hold before the first call is made.
    fn begin_call(&mut self, call: &Call, tool: &Tool) -> Result<(), Fault> {
        let calls = self.arguments(&call.args, tool.params.iter())?;
        check_size("what it sends", &Value::List(calls.as_slice().into()))?;
        let mut progress = Progress::new(calls, self.session.now);
        let Some(write) = &tool.write else {
            if !self.breaks_a_rule(tool, &progress.calls)? {
                self.frame_mut()?.progress = Some(progress);
            }
            return Ok(());
        };
        if !self.has_consent(write, &progress.calls)? || self.outdate_run()? {
            return Ok(());
        }
        let mut unsent = progress.calls.clone();
        if call.args.each.is_some() {
            self.inherit_written(&tool.name, &progress.calls)?;
            progress.elements = self.elements(&call.args)?;
            progress.earlier = self.written_before(&tool.name, &progress.calls, &progress.elements)?;
            unsent = unsent
                .into_iter()
                .zip(&progress.earlier)
                .filter(|(_, written)| written.is_none())
                .map(|(args, _)| args)
                .collect();
        }
        if self.renew_evidence(tool, &unsent)? || self.breaks_a_rule(tool, &unsent)? {
            return Ok(());
        }
        (progress.consents, progress.day) = (self.spend_consent()?, Some(self.session.today));
        if self.is_over_limit(tool, unsent.len()) {
            return self.came_to_nothing(tool, true);
        }
        self.tell_written(&progress.earlier);
        self.frame_mut()?.progress = Some(progress);
        Ok(())
    }

    pub(super) fn call(&mut self, call: &Call) -> Result<(), Fault> {
        let tool = self.tool(&call.tool)?;
        let Some(progress) = &mut self.frame_mut()?.progress else { return self.begin_call(call, tool) };
        progress.skip_written();
        if let Some(args) = progress.next_call().cloned() {
            return self.send(tool, &args);
        }
        let (progress, each) = (progress.clone(), call.args.each.is_some());
        if each {
            self.note_each_read(tool, &progress)?;
            self.task_mut()?.written.retain(|it| it.target != tool.name);
        }
        let source = Source { tool: tool.name.clone(), calls: progress.calls, each, at: progress.at, stale: false };
        let source = tool.write.is_none().then_some(source);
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
                Some(Undo { write: self.session.ids.writes, flow: flow.clone(), params: (*params).clone() })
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
            // unless the question lies where no rerun can go.
            let outdated = given.into_iter().find(|it| it.args != calls).cloned();
            let task = self.task_mut()?;
            let holds_it = |position: &Position| {
                position.frames.iter().flat_map(|it| &it.consents).any(|it| Some(it) == outdated.as_ref())
            };
            if holds_it(&task.barrier) {
                return Err(Fault("an argument has changed since the consent".into()));
            }
            task.since.rerun = Some(task.rerun_before(holds_it));
            return Ok(false);
        }
        if write.consent != Consent::Nobody && !given.iter().any(|it| write.consent.is_given_by(&it.by)) {
            return Err(Fault("the write has no consent".into()));
        }
        Ok(true)
    }

    fn spend_consent(&mut self) -> Result<Vec<crate::task::Consent>, Fault> {
        let frame = self.frame_mut()?;
        let state = frame.state;
        let spent = frame.consents.extract_if(.., |it| it.call == state).collect();
        self.task_mut()?.end_rerun();
        Ok(spent)
    }

    pub(super) fn send(&mut self, tool: &Tool, args: &Value) -> Result<(), Fault> {
        if self.is_beyond_rights(tool) {
            return self.came_to_nothing(tool, true);
        }
        let key = match &tool.write {
            // While one element's outcome was unknown, another task may have used up the limit.
            Some(_) if self.is_over_limit(tool, 1) => return self.came_to_nothing(tool, true),
            Some(_) if !self.session.ids.ancestors.is_empty() => {
                self.deny(&tool.name, Ground::Fork);
                self.tell(Phrase::NotSent, &[Value::text(format!("{} {}", tool.name, args.to_json()))]);
                self.finish("not_sent", &Value::None);
                return Ok(());
            }
            Some(write) => {
                self.make_reads_stale(write);
                let key = self.take_key(&tool.name, &args.to_json())?;
                self.remember_call(tool, args);
                Some(key)
            }
            None => {
                let now = self.session.now;
                let task = self.task_mut()?;
                let reused = task.since.results.reads.reuse(|read| read.tool == tool.name && read.args == *args);
                let at = reused.as_ref().map_or(now, |it| it.at);
                task.position
                    .touched
                    .tools_read
                    .entry(tool.name.clone())
                    .and_modify(|it| *it = at.min(*it))
                    .or_insert(at);
                if let Some(read) = reused {
                    return self.was_read(read.result, at, tool);
                }
                if self.is_over_limit(tool, 1) {
                    return self.came_to_nothing(tool, true);
                }
                None
            }
        };
        if tool.per_session.is_some() {
            *self.session.counts.calls.entry(tool.name.clone()).or_default() += 1;
        }
        let call = crate::Call { tool: tool.name.clone(), args: args.to_json(), key, retries: 0 };
        self.attempt(Flight { call, since: self.session.now, ambiguous: false });
        Ok(())
    }

    pub(super) fn attempt(&mut self, flight: Flight) {
        let effect = Effect::Call(flight.call.clone());
        self.suspend(Awaiting::Outcome(flight), effect);
    }

    pub(super) fn make_reads_stale(&mut self, write: &Write) {
        let is_affected = |tool: &Name| write.makes_stale(tool);
        let held = self.outdate_session_values(is_affected);
        let Some((writer, others)) = self.session.tasks.split_last_mut() else { return };
        let forget_evidence =
            |task: &mut Task| task.positions().for_each(|position| position.evidence.forget_reads(is_affected));
        forget_evidence(writer);
        for task in others {
            // A write is one moment of its task, however long its outcome stays unknown.
            if !task.has_unknown_outcome() {
                forget_evidence(task);
            }
            let stale_values = [task.outdate_values(is_affected), held.clone()].concat();
            task.since.results.reads.forget(|read| is_affected(&read.tool));
            task.rerun_if(|position| {
                position.touched.tools_read.keys().any(is_affected)
                    || stale_values.iter().any(|it| position.touched.values_read.contains(it))
            });
        }
    }
}

/// The result of a state: its one call's, or for `each` the list of all.
pub(super) fn gathered(mut results: Vec<Value>, each: bool) -> Value {
    if each { Value::List(results.into()) } else { results.pop().unwrap_or(Value::None) }
}
