//! The edges of a state, each by what makes the state take it.

use serde::{Deserialize, Serialize};

use crate::{Action, Expr, Form, StateId};

/// One edge of a state. A number is a position in the state's list of such edges.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Exit {
    Next,
    Declined,
    Exhausted,
    Empty,
    Rejected,
    Expired,
    Refused,
    Failed,
    Otherwise,
    Pick,
    /// The only guard of a `Require` is case 0.
    Case(usize),
    /// One of an `Ask`'s sets of slots.
    Any(usize),
    Changed(usize),
    Label(usize),
    /// An outcome of the flow that was run.
    On(usize),
}

impl Exit {
    /// `next`, `case-0`: it tells a state's edges apart, which their names may not.
    pub fn id(self) -> String {
        format!("{self:?}").to_lowercase().replace('(', "-").replace(')', "")
    }
}

impl Action {
    /// Where an edge leads, if this state has it.
    pub fn target(&self, exit: Exit) -> Option<StateId> {
        Some(match (self, exit) {
            (Action::Ask(ask), Exit::Declined) => ask.declined?,
            (Action::Ask(ask), Exit::Exhausted) => ask.exhausted,
            (Action::Ask(ask), _) => match (&ask.form, exit) {
                (Form::Value { next, .. } | Form::Choice { next, .. } | Form::Record { next, .. }, Exit::Next) => *next,
                (Form::Choice { empty, .. }, Exit::Empty) => *empty,
                (Form::Any(sets), Exit::Any(at)) => sets.get(at)?.1,
                _ => return None,
            },
            (Action::Listen(listen), Exit::Changed(at)) => listen.changed.get(at)?.1,
            (Action::Listen(listen), Exit::Pick) => listen.pick.as_ref()?.2,
            (Action::Listen(listen), Exit::Label(at)) => listen.labels.get(at)?.next,
            (Action::Listen(listen), Exit::Exhausted) => listen.exhausted,
            (Action::Confirm(confirm), Exit::Next) => confirm.next,
            (Action::Confirm(confirm), Exit::Declined) => confirm.declined,
            (Action::Confirm(confirm), Exit::Exhausted) => confirm.exhausted,
            (Action::Approve(approve), Exit::Next) => approve.next,
            (Action::Approve(approve), Exit::Rejected) => approve.rejected,
            (Action::Approve(approve), Exit::Expired) => approve.expired,
            (Action::Wait(wait), Exit::Next) => wait.next,
            (Action::Wait(wait), Exit::Expired) => wait.signal.as_ref()?.expired,
            (Action::Call(call), Exit::Next) => call.next,
            (Action::Call(call), Exit::Refused) => call.refused,
            (Action::Call(call), Exit::Failed) => call.failed,
            (Action::Branch { cases, .. }, Exit::Case(at)) => cases.get(at)?.1,
            (Action::Branch { otherwise, .. }, Exit::Otherwise) => *otherwise,
            (Action::Set { next, .. } | Action::Say { next, .. }, Exit::Next) => *next,
            (Action::Retry(retry), Exit::Next) => retry.next,
            (Action::Retry(retry), Exit::Exhausted) => retry.exhausted,
            (Action::Extract(extract), Exit::Next) => extract.next,
            (Action::Extract(extract), Exit::Failed) => extract.failed?,
            (Action::Compose(compose), Exit::Next) => compose.next,
            (Action::Run(run), Exit::Next) => run.next,
            (Action::Run(run), Exit::On(at)) => run.on.get(at)?.1,
            _ => return None,
        })
    }

    /// Every edge with its target, the usual way on first.
    pub fn exits(&self) -> Vec<(Exit, StateId)> {
        use Exit::{Declined, Empty, Exhausted, Expired, Failed, Next, Otherwise, Pick, Refused, Rejected};
        let numbered = |kind: fn(usize) -> Exit| (0..).map(kind).take_while(|exit| self.target(*exit).is_some());
        let listed = [Exit::Case, Exit::Any, Exit::Changed, Exit::Label, Exit::On].into_iter().flat_map(numbered);
        let others = [Pick, Otherwise, Empty, Declined, Rejected, Expired, Refused, Failed, Exhausted];
        let all = [Next].into_iter().chain(listed).chain(others);
        all.filter_map(|exit| Some((exit, self.target(exit)?))).collect()
    }

    /// What the file calls an edge, or for an edge in a list, what an inline ending on it is named after.
    pub fn exit_name(&self, exit: Exit) -> String {
        let named = match (self, exit) {
            (Action::Branch { is_requirement: true, .. }, Exit::Case(_)) => Some("next"),
            (_, Exit::Case(at)) => return format!("case{}", at + 1),
            (_, Exit::Any(at)) => return format!("any{}", at + 1),
            (Action::Listen(listen), Exit::Changed(at)) => listen.changed.get(at).map(|it| &*it.0),
            (Action::Listen(listen), Exit::Label(at)) => listen.labels.get(at).map(|it| &*it.name),
            (Action::Run(run), Exit::On(at)) => run.on.get(at).map(|it| &*it.0),
            _ => None,
        };
        named.map_or_else(|| format!("{exit:?}").to_lowercase(), str::to_owned)
    }

    /// What people are shown for an edge: its guard or its slots, where its name would only be a number.
    pub fn exit_label(&self, exit: Exit, words: &dyn Fn(&Expr) -> String) -> String {
        let told = match (self, exit) {
            (Action::Branch { cases, is_requirement: false, .. }, Exit::Case(at)) => cases.get(at).map(|(guard, _)| {
                // The first case that holds is taken, and a picture does not keep their order.
                let order = if cases.len() > 1 { format!("({}) ", at + 1) } else { String::new() };
                order + &words(guard)
            }),
            (Action::Ask(ask), Exit::Any(at)) => match &ask.form {
                Form::Any(sets) => sets.get(at).map(|(slots, _)| slots.join(" + ")),
                _ => None,
            },
            (_, Exit::Changed(_)) => Some(format!("{} changed", self.exit_name(exit))),
            _ => None,
        };
        told.unwrap_or_else(|| self.exit_name(exit))
    }
}
