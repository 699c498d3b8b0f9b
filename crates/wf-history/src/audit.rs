//! Who did what in a session, read off its journal.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wf_engine::{Attempt, Effect, Event, Operation, Outcome, Request, Step};
use wf_lang::{Json, Name, Party, Usage, Workflow};

use crate::recording::{RecordedStep, RecordedTurn, Retaker};
use crate::{Recording, Sight, Unreadable};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Deed {
    #[default]
    Read,
    Write,
    Denial,
    /// A call to an LLM.
    Model,
    Approval,
    Resolution,
    /// An operator's reply, hand-back, cancellation or restart.
    Operation,
    Fork,
    Erasure,
    /// The outcome of a write, from a worker that had lost the session.
    Late,
}

/// One line of the audit trail.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct AuditEntry {
    #[schemars(with = "String")]
    pub at: Timestamp,
    pub kind: Deed,
    pub session: Option<Name>,
    pub turn: Option<u64>,
    pub workflow: Option<Name>,
    pub flow: Option<Name>,
    pub agent: Option<Name>,
    /// The agents whose flows ran that one's, the outermost first.
    pub on_behalf_of: Vec<Name>,
    /// The operator who did it.
    pub by: Option<String>,
    pub tool: Option<Name>,
    pub args: Json,
    pub key: Option<String>,
    /// Whose consent a write had: `user`, or a role with who approved, as in `supervisor (admin:dee)`.
    pub consent: Vec<String>,
    pub model: Option<Name>,
    pub usage: Option<Usage>,
    pub outcome: String,
    /// An error, the ground of a denial, or an operator's note.
    pub detail: Option<String>,
}

fn word(value: impl Serialize) -> String {
    serde_json::to_string(&value).unwrap_or_default().trim_matches('"').to_owned()
}

#[derive(Default)]
struct Auditor {
    retaker: Retaker,
    now: Timestamp,
    entries: Vec<AuditEntry>,
    /// The entries that wait for their outcomes.
    call: Option<usize>,
    reservation: Option<usize>,
    /// With who gave them.
    approvals: Vec<(Request, String)>,
    /// As the last reply listed them, and so masked.
    shown_requests: Vec<Request>,
}

impl Auditor {
    fn entry(&self, kind: Deed, outcome: &str, workflow: &Workflow, agents: Vec<&Name>) -> AuditEntry {
        let mut on_behalf_of: Vec<Name> = agents.into_iter().cloned().collect();
        let (turn, flow, agent) =
            (Some(self.retaker.session.turn()), self.retaker.session.flow().cloned(), on_behalf_of.pop());
        let (workflow, outcome) = (Some(workflow.name.clone()), outcome.into());
        AuditEntry { at: self.now, kind, turn, workflow, flow, agent, on_behalf_of, outcome, ..AuditEntry::default() }
    }

    fn add(&mut self, entry: AuditEntry) -> Option<usize> {
        self.entries.push(entry);
        Some(self.entries.len() - 1)
    }

    /// Before the step is taken.
    fn event(&mut self, workflow: &Workflow, event: &Event) {
        let (kind, outcome, by, note, request) = match event {
            Event::Clock(now, _) => {
                return self.now = self.now.max(Timestamp::from_millisecond(*now).unwrap_or_default());
            }
            Event::Reserve { model, usage } => {
                let entry =
                    self.entry(Deed::Model, "unknown", workflow, self.retaker.session.modelling_agents(workflow));
                return self.reservation =
                    self.add(AuditEntry { model: Some(model.clone()), usage: Some(*usage), ..entry });
            }
            Event::Attempt(attempt) => return self.attempt(workflow, attempt),
            Event::Throttled { agent } => {
                let Some(entry) = self.call.take().and_then(|at| self.entries.get_mut(at)) else { return };
                (entry.kind, entry.outcome) = (Deed::Denial, "denied".into());
                return entry.detail = Some(format!("it was beyond the rate of the agent `{agent}`"));
            }
            Event::Fork { from, .. } => {
                // What came before was done once, by the original.
                (self.entries, self.call, self.reservation) = (vec![], None, None);
                let entry = self.entry(Deed::Fork, "forked", workflow, vec![]);
                return self.entries.push(AuditEntry { detail: Some(format!("from {from}")), ..entry });
            }
            Event::Late { tool, key, outcome } => {
                let (outcome, detail) = match outcome {
                    Outcome::Ok(result) => ("ok", result.to_string()),
                    Outcome::Refused(cause) => ("refused", cause.clone()),
                    Outcome::Failed(cause) => ("failed", cause.clone()),
                    Outcome::Lost(cause) | Outcome::Unknown(cause) => ("unknown", cause.clone()),
                };
                let mut entry = self.entry(Deed::Late, outcome, workflow, vec![]);
                (entry.turn, entry.flow) = (entry.turn.map(|it| it + 1), None);
                (entry.tool, entry.key, entry.detail) = (Some(tool.clone()), Some(key.clone()), Some(detail));
                return self.entries.push(entry);
            }
            Event::Approval { request, approve, by, note } => {
                (Deed::Approval, if *approve { "approved" } else { "rejected" }, by, note, Some(request))
            }
            Event::Resolution { request, happened, by, note, .. } => {
                (Deed::Resolution, if *happened { "done" } else { "not_done" }, by, note, Some(request))
            }
            Event::Operation { operation, by, note } => {
                let outcome = match operation {
                    Operation::Reply(_) => "replied",
                    Operation::HandBack { .. } => "handed_back",
                    Operation::Cancel => "cancelled",
                    Operation::Restart => "restarted",
                };
                (Deed::Operation, outcome, by, note, None)
            }
            _ => return,
        };
        let mut entry = self.entry(kind, outcome, workflow, vec![]);
        (entry.turn, entry.flow, entry.by, entry.detail) =
            (entry.turn.map(|it| it + 1), None, Some(by.clone()), note.clone());
        if let Some(shown) = self.shown_requests.iter().find(|it| Some(&it.id) == request) {
            (entry.tool, entry.args, entry.key) = (Some(shown.tool.clone()), shown.args.clone(), shown.key.clone());
        }
        let approved =
            self.retaker.session.requests().into_iter().find(|it| Some(&it.id) == request && outcome == "approved");
        self.approvals.extend(approved.map(|it| (it, by.clone())));
        self.entries.push(entry);
    }

    /// Of the models that were passed over, only those that a budget kept from being called are denials.
    fn attempt(&mut self, workflow: &Workflow, Attempt { model, usage, failure, .. }: &Attempt) {
        let (outcome, detail) =
            failure.as_ref().map_or(("ok".into(), None), |it| (word(it.kind), Some(it.detail.clone())));
        if let Some(entry) = self.reservation.take_if(|_| usage.calls > 0).and_then(|at| self.entries.get_mut(at)) {
            (entry.usage, entry.outcome, entry.detail) = (Some(*usage), outcome, detail);
        } else if outcome == "over_budget" {
            let entry = self.entry(Deed::Denial, "denied", workflow, self.retaker.session.modelling_agents(workflow));
            self.entries.push(AuditEntry { model: Some(model.clone()), detail, ..entry });
        }
    }

    fn consent(&self) -> Vec<String> {
        let is_for_call = |request: &Request| {
            self.retaker.session.in_flight().is_some_and(|call| {
                let each = request.args.as_array().map_or(std::slice::from_ref(&request.args), Vec::as_slice);
                call.tool == request.tool && each.contains(&call.args)
            })
        };
        let party = |party: &Party| match party {
            Party::User => "user".to_owned(),
            Party::Role(role) => {
                let approval = self.approvals.iter().rfind(|it| it.0.role.as_ref() == Some(role) && is_for_call(&it.0));
                approval.map_or(role.to_string(), |(_, by)| format!("{role} ({by})"))
            }
        };
        self.retaker.session.consent().map(party).collect()
    }

    /// After the step is taken.
    fn effect(&mut self, workflow: &Workflow, effect: &Effect) {
        match effect {
            Effect::Call(call) if call.retries == 0 => {
                let kind = if call.key.is_some() { Deed::Write } else { Deed::Read };
                let entry = self.entry(kind, "in_flight", workflow, self.retaker.session.agents(workflow));
                let (tool, args, key) = (Some(call.tool.clone()), call.args.clone(), call.key.clone());
                self.call = self.add(AuditEntry { tool, args, key, consent: self.consent(), ..entry });
            }
            Effect::Settled(settled) => {
                let Some(entry) = self.call.take().and_then(|at| self.entries.get_mut(at)) else { return };
                (entry.outcome, entry.detail) = (word(settled.outcome), settled.error.clone());
            }
            Effect::Denied(denial) => {
                let entry = self.entry(Deed::Denial, "denied", workflow, denial.agent.iter().collect());
                let (tool, detail) = (Some(denial.target.clone()), Some(denial.to_string()));
                self.entries.push(AuditEntry { flow: None, tool, detail, ..entry });
            }
            Effect::Reply(standing) => self.shown_requests.clone_from(&standing.requests),
            _ => {}
        }
    }
}

impl Recording {
    /// The entries are the journal's own. Only which agent acted, and on whose consent, comes from running it again.
    pub fn audit(&self, sight: Sight) -> Result<Vec<AuditEntry>, Unreadable> {
        let (shown, mut auditor) = (self.clone().masked(sight), Auditor::default());
        let steps = self.turns().flat_map(RecordedTurn::recorded_steps);
        for (recorded @ RecordedStep { workflow, .. }, Step(shown_event, shown_effects)) in steps.zip(shown.steps()) {
            auditor.event(workflow, shown_event);
            if !auditor.retaker.take(recorded) {
                let cause = format!("session `{}` does not replay; see `wf replay`", self.session);
                return Err(Unreadable { session: Some(self.session.clone()), cause });
            }
            shown_effects.iter().for_each(|effect| auditor.effect(workflow, effect));
        }
        Ok(auditor.entries.into_iter().map(|it| AuditEntry { session: Some(self.session.clone()), ..it }).collect())
    }
}
