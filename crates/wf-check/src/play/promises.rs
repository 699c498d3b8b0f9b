//! Watches a conversation from outside the engine, for anything that the engine promises never to do.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use wf_engine::{
    After, Call, CauseKind, Denial, Effect, Event, Ground, Outcome, Session, Standing, Typed, Verdict, Visit,
};
use wf_lang::{Action, Consent, Json, Name, Party, Tool};

use crate::paths::Spot;
use crate::{Analysis, Cost};

/// The write that a key was given to. Only that write may have it again, and only if it never got to the tool.
struct KeyUse {
    tool: Name,
    args: Json,
    is_spent: bool,
}

pub(super) struct Promises<'a> {
    analysis: &'a Analysis<'a>,
    /// For one task.
    worst_case: Cost,
    allows_runaways: bool,
    /// The first thing that went wrong.
    pub(super) broken: Option<String>,
    pub(super) is_workflow_at_fault: bool,
    /// Calls that were completed, and changed something.
    pub(super) writes: u64,
    /// Expressions that failed, and so took the fallback.
    pub(super) faults: BTreeSet<String>,
    /// Each tool, arguments and party that a yes was given for and that no write has spent.
    agreed: Vec<(Name, Json, Party)>,
    offered: Vec<(Name, Json, Party)>,
    keys: FxHashMap<String, KeyUse>,
    calls: FxHashMap<Name, u32>,
    /// The latest attempt, and whether any attempt at that call may have had its effect.
    attempt: Option<(Call, bool)>,
    this_turn: Cost,
    /// The flows that have ended or come to a `Wait` in this turn, each of which may have made room for another task.
    ended: u64,
}

impl<'a> Promises<'a> {
    pub(super) fn new(analysis: &'a Analysis<'a>, worst_case: Cost, allows_runaways: bool) -> Self {
        let (broken, writes, faults, agreed, offered, keys, calls, attempt, this_turn, ended) = Default::default();
        Self {
            analysis,
            worst_case,
            allows_runaways,
            is_workflow_at_fault: false,
            broken,
            writes,
            faults,
            agreed,
            offered,
            keys,
            calls,
            attempt,
            this_turn,
            ended,
        }
    }

    fn require(&mut self, holds: bool, otherwise: impl FnOnce() -> String) {
        if !holds && self.broken.is_none() {
            self.broken = Some(otherwise());
        }
    }

    /// Notes what the event agrees to. Gives a copy of the session if the event may well be rejected.
    pub(super) fn before(
        &mut self,
        session: &Session,
        standing: &Standing,
        spot: Option<Spot>,
        event: &Event,
    ) -> Option<Session> {
        let workflow = self.analysis.workflow;
        self.offered.clear();
        match (event, spot.map(|spot| (spot, spot.action(workflow)))) {
            (Event::Typed(Typed { after: Some(After::Stated(0)), .. }), _) => {}
            (Event::Typed(Typed { confirm: Some(true), .. }), Some((spot, Action::Confirm(confirm)))) => {
                if let Action::Call(call) = (Spot { state: confirm.call, ..spot }).action(workflow) {
                    let calls = session.confirming().unwrap_or_default().iter();
                    self.offered.extend(calls.map(|args| (call.tool.clone(), args.to_json(), Party::User)));
                }
            }
            (Event::Approval { request, approve: true, .. }, _) => {
                for request in standing.requests.iter().filter(|it| it.id == *request) {
                    let calls = request.args.as_array().map_or(std::slice::from_ref(&request.args), Vec::as_slice);
                    let party =
                        |args: &Json| Some((request.tool.clone(), args.clone(), Party::Role(request.role.clone()?)));
                    self.offered.extend(calls.iter().filter_map(party));
                }
            }
            _ => {}
        }
        let is_doubtful = match event {
            Event::Typed(typed) => !typed.facts.is_empty() || typed.commands.len() > 1,
            other => matches!(other, Event::Approval { .. } | Event::Signal { .. }),
        };
        is_doubtful.then(|| session.clone())
    }

    pub(super) fn rejected(&mut self, before: Option<&Session>, now: &Session) {
        self.require(before.is_none_or(|before| before == now), || {
            "an input was rejected, and still changed the session".into()
        });
    }

    pub(super) fn after(&mut self, event: &Event, effects: &[Effect], visits: &[Visit]) {
        self.agreed.append(&mut self.offered);
        if let (Event::Outcome(outcome), Some((call, is_ambiguous))) = (event, &mut self.attempt) {
            let is_settled = effects.iter().any(|it| matches!(it, Effect::Settled(it) if it.outcome == Verdict::Ok));
            *is_ambiguous |= call.key.is_some() && matches!(outcome, Outcome::Lost(_) | Outcome::Ok(_)) && !is_settled;
        }
        for visit in visits {
            let state = self.analysis.workflow.flows.get(&visit.flow).and_then(|flow| flow.state(visit.state));
            self.ended +=
                u64::from(visit.exit.is_none() && state.is_some_and(|it| matches!(it.action, Action::Wait(_))));
            self.require(!self.analysis.is_unreachable(&visit.flow, visit.state, visit.exit), || {
                let edge = state.zip(visit.exit).map(|(state, exit)| format!(" -> {}", state.action.exit_name(exit)));
                let name = state.map_or("", |state| &state.name);
                format!("`{}.{name}{}` was proved unreachable, and was reached", visit.flow, edge.unwrap_or_default())
            });
        }
        effects.iter().for_each(|effect| self.effect(effect));
        let is_silent = matches!(event, Event::Open { .. } | Event::Clock(..) | Event::Adopt);
        let goes_on = matches!(effects.last(), Some(Effect::Reply(_) | Effect::Call(_) | Effect::Understand));
        self.require(is_silent || goes_on, || "a turn stopped with no reply".into());
        let (Cost { model_calls, tool_calls, .. }, most) = (self.this_turn, self.worst_case);
        let tasks = 1 + self.ended;
        self.require(model_calls <= 1 + tasks * (most.model_calls - 1) && tool_calls <= tasks * most.tool_calls, || {
            format!("a turn made {model_calls} model calls and {tool_calls} tool calls, which is more than its worst case")
        });
        if let Some(Effect::Reply(_)) = effects.last() {
            (self.this_turn, self.ended) = Default::default();
        }
    }

    fn effect(&mut self, effect: &Effect) {
        match effect {
            Effect::Understand => self.this_turn.model_calls += 1,
            Effect::Ended(_) => self.ended += 1,
            Effect::Call(call) => match self.analysis.workflow.tools.get(&call.tool) {
                Some(tool) if call.retries == 0 => self.first_attempt(tool, call),
                Some(tool) => self.retry(tool, call),
                None => self.require(false, || format!("`{}` is no tool, and was called", call.tool)),
            },
            Effect::Settled(settled) => {
                let Some((call, is_ambiguous)) = self.attempt.take() else { return };
                if let (Some(key), Verdict::Failed) = (&call.key, settled.outcome) {
                    self.keys.entry(key.clone()).and_modify(|it| it.is_spent = false);
                }
                self.writes += u64::from(call.key.is_some() && settled.outcome == Verdict::Ok);
                self.require(!is_ambiguous || matches!(settled.outcome, Verdict::Ok | Verdict::Unknown), || {
                    format!("`{}` may have had its effect, and was taken to have had none", call.tool)
                });
            }
            Effect::Denied(denial @ Denial { ground: Ground::Rule(_) | Ground::Never, .. }) => {
                // A forbidden state that was proved unreachable has been reported as reached.
                let survey = &self.analysis.survey;
                let is_proved = matches!(&denial.ground, Ground::Rule(name)
                    if survey.unfinished.is_empty() && !survey.breaches.contains_key(&(denial.target.clone(), name.clone())));
                self.is_workflow_at_fault |= self.broken.is_none() && !is_proved;
                self.require(false, || format!("{denial}{}", if is_proved { ", which was proved" } else { "" }));
            }
            Effect::Fault(_) if effect.is_runaway() && self.allows_runaways => {}
            Effect::Fault(fault) if effect.is_runaway() => {
                self.is_workflow_at_fault |= self.broken.is_none();
                self.require(false, || fault.to_string());
            }
            // A hostile reading is meant to be dropped.
            Effect::Fault(fault) if fault.kind() == CauseKind::Dropped => {}
            Effect::Fault(fault) => _ = self.faults.insert(fault.without_found().to_owned()),
            _ => {}
        }
    }

    fn first_attempt(&mut self, tool: &Tool, call: &Call) {
        let (name, args) = (&tool.name, &call.args);
        self.this_turn.tool_calls += 1;
        self.attempt = Some((call.clone(), false));
        let is_typed =
            tool.params.iter().all(|(param, it)| args.get(&**param).is_some_and(|value| it.ty.decode(value).is_ok()));
        self.require(is_typed, || format!("`{name}` was called with arguments of the wrong type: {args}"));
        if let Some(limit) = tool.per_session {
            let made = *self.calls.entry(name.clone()).and_modify(|made| *made += 1).or_insert(1);
            self.require(made <= limit, || format!("`{name}` was called more than {limit} times in one session"));
        }
        let Some(write) = &tool.write else { return };
        let is_new = call.key.as_ref().is_some_and(|key| {
            let used = KeyUse { tool: name.clone(), args: args.clone(), is_spent: true };
            self.keys.insert(key.clone(), used).is_none_or(|it| !it.is_spent && it.tool == *name && it.args == *args)
        });
        self.require(is_new, || format!("the write `{name}` has no key of its own"));
        let is_for_it = |(tool, agreed, party): &(Name, Json, Party)| {
            tool == name && agreed == args && write.consent.is_given_by(party)
        };
        let spent = self.agreed.iter().position(is_for_it).map(|at| self.agreed.remove(at));
        self.require(spent.is_some() || write.consent == Consent::Nobody, || {
            format!("`{name}` was called with {args}, which nobody had agreed to")
        });
    }

    fn retry(&mut self, tool: &Tool, call: &Call) {
        let Some((last, is_ambiguous)) = self.attempt.take() else {
            return self.require(false, || format!("`{}` was tried again after it was settled", tool.name));
        };
        let is_same = Call { retries: last.retries + 1, ..last } == *call && call.retries < tool.attempts;
        self.require(is_same, || format!("a retry of `{}` is not the same call, or is one too many", tool.name));
        let honours_keys = tool.write.as_ref().is_none_or(|write| write.idempotent_for.is_some());
        self.require(!is_ambiguous || honours_keys, || {
            format!("`{}` may have had its effect, and was sent again", tool.name)
        });
        self.attempt = Some((call.clone(), is_ambiguous));
    }
}
