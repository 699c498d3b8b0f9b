//! The states of a flow. Inline endings, default edges and `requires` are states too, so an edge is just a [`StateId`].

use serde::{Deserialize, Serialize};

use crate::{Expr, Name, Span, Template, Type};

/// The outcome of a flow that ends normally, and the only one that carries a result to its caller.
pub const DONE: &str = "done";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct StateId(pub(crate) usize);

impl StateId {
    /// Its position in its flow's `states`.
    pub fn index(self) -> usize {
        self.0
    }
}

#[derive(Clone, Debug)]
pub struct State {
    /// An inline ending is named after its place: `verify.otherwise`.
    pub name: Name,
    pub action: Action,
    /// The names that it reads, including the arguments of a call that it asks consent for.
    pub reads: Vec<Name>,
    /// It tests or computes something from `today`.
    pub is_dated: bool,
    /// The names that are filled on every path to it.
    pub known: Vec<(Name, crate::Origin)>,
    /// Its name in the file, or that of the state or requirement that it was made for.
    pub span: Span,
}

impl State {
    /// Whether the file lists it under `states`.
    pub fn is_written(&self) -> bool {
        !self.name.contains(['.', '<'])
    }

    /// What people are shown. A state that the compiler made has a name that no author would know.
    pub fn title(&self) -> String {
        match &self.action {
            _ if self.is_written() => self.name.to_string(),
            Action::End { outcome, .. } => outcome.to_string(),
            Action::Handoff { .. } => "handoff".into(),
            Action::Fallback => "fallback".into(),
            _ if !self.name.starts_with('<') => self.name.to_string(),
            Action::Run(run) => run.flow.to_string(),
            _ => "requires".into(),
        }
    }
}

#[derive(Clone, Debug)]
pub enum Action {
    Ask(Ask),
    Listen(Listen),
    Confirm(Confirm),
    Approve(Approve),
    Wait(Wait),
    Call(Call),
    Branch {
        cases: Vec<(Expr, StateId)>,
        otherwise: StateId,
        /// It is a `Require`, or tests one of its flow's `requires`.
        is_requirement: bool,
    },
    Set {
        name: Name,
        to: Expr,
        ty: Type,
        next: StateId,
    },
    Say {
        speech: Speech,
        next: StateId,
    },
    Retry(Retry),
    Extract(Extract),
    Compose(Compose),
    /// Also `Each`.
    Run(Run),
    Handoff {
        speech: Speech,
        summary: Option<Template>,
    },
    End {
        speech: Speech,
        outcome: Name,
        result: Option<Expr>,
    },
    /// The workflow's [`Fallback`](crate::Fallback).
    Fallback,
}

/// What a state tells the user.
#[derive(Clone, Debug, Default)]
pub struct Speech {
    pub say: Option<Template>,
    pub show: Option<Expr>,
    /// Said instead when the answer was not understood.
    pub again: Option<Template>,
    /// The answer to "why do you ask?".
    pub why: Option<Template>,
    /// Said in place of starting the flow of that name.
    pub answers: Vec<(Name, Template)>,
}

#[derive(Clone, Debug)]
pub struct Ask {
    pub form: Form,
    pub speech: Speech,
    /// `None` for an optional slot without this edge: declining leaves it empty.
    pub declined: Option<StateId>,
    pub exhausted: StateId,
}

#[derive(Clone, Debug)]
pub enum Form {
    Value { slot: Name, next: StateId },
    Choice { slot: Name, choice: Box<Choice>, empty: StateId, next: StateId },
    Record { slot: Name, base: Option<Expr>, or_from: Option<Box<Choice>>, next: StateId },
    Any(Vec<(Vec<Name>, StateId)>),
}

/// A list to choose from. `label`, `key` and `known_by` read the element as `it`.
#[derive(Clone, Debug)]
pub struct Choice {
    pub from: Expr,
    pub label: Option<Template>,
    pub key: Option<Expr>,
    /// What users can describe an element by, if not by all of it.
    pub known_by: Option<Expr>,
    /// Elements that are not offered, and are taken if the user names them.
    pub unlisted: Option<Expr>,
    /// Supplies the attributes that the user does not mention.
    pub like: Option<Expr>,
    /// The list that was shown before this one, for a reader of a catalogue.
    pub earlier: Option<Expr>,
    /// The slot is a list, and takes several elements.
    pub many: bool,
}

#[derive(Clone, Debug)]
pub struct Listen {
    pub speech: Speech,
    pub changed: Vec<(Name, StateId)>,
    pub pick: Option<(Name, Box<Choice>, StateId)>,
    pub labels: Vec<Label>,
    pub exhausted: StateId,
}

#[derive(Clone, Debug)]
pub struct Label {
    pub name: Name,
    pub examples: Vec<String>,
    pub next: StateId,
}

#[derive(Clone, Debug)]
pub struct Confirm {
    pub call: StateId,
    pub speech: Speech,
    /// More ways to say yes to this question: "cancel it".
    pub agree: Vec<String>,
    pub hidden: Vec<Name>,
    pub next: StateId,
    pub declined: StateId,
    pub exhausted: StateId,
}

#[derive(Clone, Debug)]
pub struct Approve {
    pub call: StateId,
    pub role: Name,
    pub within_seconds: i64,
    pub speech: Speech,
    pub next: StateId,
    pub rejected: StateId,
    pub expired: StateId,
}

#[derive(Clone, Debug)]
pub struct Wait {
    /// Without one, the state takes `next` when its time is up.
    pub signal: Option<Awaited>,
    pub due: Due,
    pub speech: Speech,
    pub next: StateId,
}

#[derive(Clone, Debug)]
pub struct Awaited {
    pub name: Name,
    /// Tells this task's signal from another's. It reads the payload as `it`.
    pub guard: Option<Expr>,
    pub into: Option<Name>,
    pub expired: StateId,
}

#[derive(Clone, Debug)]
pub enum Due {
    Seconds(i64),
    /// An instant, or the start of a date in the workflow's time zone.
    Until(Expr),
}

/// Arguments, computed once or for each element (`it`) of a list.
#[derive(Clone, Debug)]
pub struct Arguments {
    pub each: Option<Expr>,
    pub values: Vec<(Name, Expr)>,
}

#[derive(Clone, Debug)]
pub struct Call {
    pub tool: Name,
    pub args: Arguments,
    pub into: Option<Name>,
    /// The money that this write moves, by name, for the view `done`.
    pub amounts: Vec<(Name, Expr)>,
    /// The flow that takes this write back, with arguments computed right after it.
    pub undo: Option<(Name, Arguments)>,
    pub next: StateId,
    pub refused: StateId,
    pub failed: StateId,
}

#[derive(Clone, Debug)]
pub struct Retry {
    pub speech: Speech,
    pub clear: Vec<Name>,
    /// Shared by the session's flows. Without one, the count is this task's own.
    pub counter: Option<Name>,
    /// Whether what it clears is a guess at a secret. `None` leaves that to the shape of the flow.
    pub is_guess: Option<bool>,
    pub times: u32,
    pub next: StateId,
    pub exhausted: StateId,
}

#[derive(Clone, Debug)]
pub struct Extract {
    pub from: Expr,
    pub slots: Vec<Name>,
    pub instructions: String,
    pub next: StateId,
    /// Taken if a slot that is not optional stays empty; `None` if all are optional.
    pub failed: Option<StateId>,
}

#[derive(Clone, Debug)]
pub struct Compose {
    pub instructions: String,
    /// What the text may state.
    pub facts: Vec<(Name, Expr)>,
    /// What the model is shown beside them, such as the customer's words.
    pub context: Vec<(Name, Expr)>,
    pub product: Product,
    /// Without it, the text is said.
    pub into: Option<Name>,
    /// Every price, number, id and link in the text has to be among the facts.
    pub is_grounded: bool,
    pub max_chars: usize,
    pub next: StateId,
}

/// What a `Compose` writes.
#[derive(Clone, Debug)]
pub enum Product {
    /// With what stands in for a text that no model gave, or that cannot be used.
    Text(Template),
    /// A value of this optional type, which is `none` if no model gave one that can be used.
    Value(Type),
}

impl Product {
    pub fn ty(&self) -> Type {
        if let Product::Value(ty) = self { ty.clone() } else { Type::TEXT }
    }
}

#[derive(Clone, Debug)]
pub struct Run {
    pub flow: Name,
    pub args: Arguments,
    pub into: Option<Name>,
    /// An outcome other than [`DONE`] that is not listed ends the caller too.
    pub on: Vec<(Name, StateId)>,
    pub next: StateId,
}

impl Arguments {
    pub fn expressions(&self) -> impl Iterator<Item = &Expr> {
        self.each.iter().chain(self.values.iter().map(|(_, value)| value))
    }
}

impl Form {
    /// `slot` may also be a field of a record slot.
    pub fn asks_for(&self, slot: &str) -> bool {
        let slot = slot.split('.').next().unwrap_or(slot);
        match self {
            Form::Value { slot: own, .. } | Form::Choice { slot: own, .. } | Form::Record { slot: own, .. } => {
                **own == *slot
            }
            Form::Any(sets) => sets.iter().flat_map(|(slots, _)| slots).any(|own| **own == *slot),
        }
    }
}

impl Extract {
    /// `slot` may also be a field of a record slot.
    pub fn fills(&self, slot: &str) -> bool {
        self.slots.iter().any(|own| slot.split('.').next() == Some(own))
    }
}

impl Action {
    /// The name that it computes or stores a result in.
    pub fn stores(&self) -> Option<&Name> {
        match self {
            Action::Set { name, .. } => Some(name),
            Action::Call(Call { into, .. }) | Action::Run(Run { into, .. }) | Action::Compose(Compose { into, .. }) => {
                into.as_ref()
            }
            Action::Wait(wait) => wait.signal.as_ref()?.into.as_ref(),
            _ => None,
        }
    }

    /// Its expressions that compare something with `now`. A task runs again once one of them would come out otherwise.
    pub fn time_tests(&self) -> Vec<&Expr> {
        let all = match self {
            Action::Branch { cases, .. } => cases.iter().map(|(guard, _)| guard).collect(),
            Action::Set { to, .. } if !to.carries_now() => vec![to],
            _ => vec![],
        };
        all.into_iter().filter(|it| it.reads_now()).collect()
    }

    pub fn speech(&self) -> Option<&Speech> {
        match self {
            Action::Ask(Ask { speech, .. })
            | Action::Listen(Listen { speech, .. })
            | Action::Confirm(Confirm { speech, .. })
            | Action::Approve(Approve { speech, .. })
            | Action::Wait(Wait { speech, .. })
            | Action::Retry(Retry { speech, .. })
            | Action::Say { speech, .. }
            | Action::Handoff { speech, .. }
            | Action::End { speech, .. } => Some(speech),
            Action::Call(_)
            | Action::Branch { .. }
            | Action::Set { .. }
            | Action::Extract(_)
            | Action::Compose(_)
            | Action::Run(_)
            | Action::Fallback => None,
        }
    }
}
