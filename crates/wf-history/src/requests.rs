//! How requests to operators end, and what the person who takes over has to know of that.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wf_engine::{Event, Kind, Request, Verdict};
use wf_lang::{Json, Name, Workflow};

use crate::Exchange;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Closed {
    pub request: Request,
    pub how: Closing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Closing {
    Approved,
    Rejected,
    Expired,
    /// Its task ended or changed before anybody had decided.
    Withdrawn,
    /// An operator found out whether the write happened.
    Resolved,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ResultType {
    /// A JSON Schema. Null if the tool's result is ignored.
    pub schema: Option<Json>,
    /// The result may be null.
    pub optional: bool,
}

pub(crate) fn result_types(workflow: &Workflow, requests: &[Request]) -> BTreeMap<String, ResultType> {
    let of = |request: &Request| {
        let ty = workflow.tools.get(&request.tool)?.returns.as_ref().map(|it| &it.ty);
        let result = ResultType { schema: ty.map(|it| it.schema()), optional: ty.is_none_or(|it| it.is_optional()) };
        Some((request.id.clone(), result))
    };
    requests.iter().filter(|it| it.kind == Kind::Operator).filter_map(of).collect()
}

/// A recorded summary may place a task `(at <fallback>)`, which tells a person nothing.
fn without_made_names(summary: &str) -> String {
    let mut parts = summary.split(" (at <");
    let first = parts.next().unwrap_or_default();
    [first].into_iter().chain(parts.map(|it| it.split_once(')').map_or(it, |(_, rest)| rest))).collect()
}

impl Exchange {
    /// Notes which of the requests that were pending before this turn no longer are.
    pub(crate) fn close(&mut self, before: &[Request]) {
        let has_ended = self.turn.slots.is_some();
        for request in before {
            let is_due = request.deadline.zip(self.at).is_some_and(|(due, now)| due <= now.as_millisecond());
            let how = match &self.input {
                _ if self.turn.requests.iter().any(|it| it.id == request.id) => continue,
                Some(Event::Approval { request: id, approve: true, .. }) if *id == request.id => Closing::Approved,
                Some(Event::Approval { request: id, .. }) if *id == request.id => Closing::Rejected,
                Some(Event::Resolution { request: id, .. }) if *id == request.id => Closing::Resolved,
                // A turn names the pending requests only at its end.
                _ if !has_ended => continue,
                Some(Event::Deadline) if is_due => Closing::Expired,
                _ => Closing::Withdrawn,
            };
            self.closed.push(Closed { request: request.clone(), how });
        }
    }

    /// The engine's summary has the tasks, and not what came of this turn's call or of their requests.
    /// `made` counts the session's writes that have succeeded, by tool.
    pub(crate) fn complete_handoff(&mut self, made: &BTreeMap<Name, usize>) {
        let Some(summary) = self.turn.handoff.take() else { return };
        // Of a list of payments, some may have gone through.
        let failure = self.failure().map(|(tool, text)| match made.get(tool) {
            None => text,
            Some(1) => format!("{text} An earlier call of it in this session succeeded."),
            Some(count) => format!("{text} {count} earlier calls of it in this session succeeded."),
        });
        let withdrawn =
            self.closed.iter().filter(|it| it.how == Closing::Withdrawn).map(|Closed { request, .. }| {
                format!("The request to approve {} was withdrawn, and it was not carried out.", request.tool)
            });
        let parts: Vec<_> = failure.into_iter().chain([without_made_names(&summary)]).chain(withdrawn).collect();
        self.turn.handoff = Some(parts.join("\n"));
    }

    /// With its tool.
    fn failure(&self) -> Option<(&Name, String)> {
        let Some(call) = self.turn.calls.iter().flatten().last() else {
            let tool = &self.closed.iter().find(|it| it.how == Closing::Resolved)?.request.tool;
            let has_failed = matches!(self.input, Some(Event::Resolution { happened: false, .. }));
            return has_failed.then(|| (tool, format!("{tool} failed: an operator found that it did not happen.")));
        };
        let what = match call.outcome {
            Verdict::Failed => "failed",
            Verdict::Refused => "was refused",
            Verdict::Ok | Verdict::Unknown => return None,
        };
        let cause = call.error.as_ref().map(|it| format!(" ({it})")).unwrap_or_default();
        Some((&call.tool, format!("{} {what}{cause}, and that call had no effect.", call.tool)))
    }

    /// The tool of each write that this turn made, or found to have happened.
    pub(crate) fn writes(&self) -> impl Iterator<Item = &Name> {
        let has_happened = matches!(self.input, Some(Event::Resolution { happened: true, .. }));
        let resolved = self.closed.iter().filter(move |it| has_happened && it.how == Closing::Resolved);
        let made = self.turn.calls.iter().flatten().filter(|it| it.key.is_some() && it.outcome == Verdict::Ok);
        resolved.map(|it| &it.request.tool).chain(made.map(|it| &it.tool))
    }
}
