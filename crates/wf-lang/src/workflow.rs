//! A checked workflow: everything but the states, which are in `graph`.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use indexmap::IndexMap;
use jiff::tz::TimeZone;
use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::catalogue::Catalogue;
use crate::edition::Editions;
use crate::translation::{Originals, Translation};
use crate::{
    Action, Agent, Currency, Folder, GuessTest, Language, Limits, Locale, Memory, Models, Name, RecordKind, Rules,
    Server, Sources, Span, State, StateId, Template, Type, Value, Via, View, Wording,
};

/// Only [`load`](crate::load) makes one, so every name in it resolves and every expression is well typed.
#[derive(Debug)]
#[non_exhaustive]
pub struct Workflow {
    pub name: Name,
    /// Identifies this version: the root file and every file that it names.
    pub hash: Name,
    pub sources: Sources,
    /// Where its programs run: the root file's folder. It is for whoever read the files to set.
    pub home: Option<PathBuf>,
    /// What to try first, for the prompt's banner.
    pub hint: Option<String>,
    pub currency: Currency,
    pub time_zone: TimeZone,
    /// Without one, what regions write differently is not read.
    pub locale: Option<Locale>,
    pub limits: Limits,
    pub fallback: Fallback,
    pub models: Models,
    pub databases: IndexMap<Name, Database>,
    pub catalogues: IndexMap<Name, Catalogue>,
    pub servers: IndexMap<Name, Server>,
    pub folders: IndexMap<Name, Folder>,
    pub memories: IndexMap<Name, Memory>,
    pub tools: IndexMap<Name, Tool>,
    pub agents: IndexMap<Name, Agent>,
    pub session: IndexMap<Name, SessionValue>,
    pub signals: IndexMap<Name, Signal>,
    pub schedules: IndexMap<Name, crate::Schedule>,
    /// The lists of earlier calls that some expression reads, each under its [name](crate::calls_name).
    pub remembered: IndexMap<Name, Type>,
    pub personal: Personal,
    pub flows: IndexMap<Name, Flow>,
    pub rules: Rules,
    pub topics: IndexMap<Name, Topic>,
    /// The declared ones, and then the built-in one.
    pub views: IndexMap<Name, View>,
    pub wording: Wording,
    pub(crate) fields_read: BTreeSet<[Name; 2]>,
    /// What its texts are written in, if it says so.
    pub(crate) language: Option<Language>,
    pub(crate) translations: Vec<Arc<Translation>>,
    pub(crate) originals: Originals,
    /// An edition has none of its own.
    pub(crate) editions: Editions,
    /// See [`Workflow::transfer_flow`].
    pub(crate) transfer: Option<Name>,
}

/// The slots, parameters and session values that are marked, by name.
#[derive(Debug, Default)]
pub struct Personal {
    /// Masked in what operators are shown.
    pub sensitive: BTreeSet<Name>,
    /// Say whose session it is, for erasing.
    pub customer: BTreeSet<Name>,
    /// See [`Workflow::secrecy`].
    pub(crate) secrecy: std::sync::OnceLock<crate::Secrecy>,
}

/// Something that a backend tells a session.
#[derive(Debug)]
pub struct Signal {
    pub payload: Option<Declared>,
    /// How long it is kept if no task waits for it.
    pub keep_seconds: i64,
}

/// Where a failure without an edge of its own leads.
#[derive(Clone, Debug)]
pub struct Fallback {
    pub say: Template,
    pub to_person: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Database {
    Sqlite {
        /// SQL that runs once, when the file is created.
        setup: Option<String>,
        /// An existing file to use, in place of one in the data folder.
        path: Option<String>,
    },
    Postgres {
        url: crate::Gapped,
    },
}

#[derive(Debug)]
pub struct Tool {
    pub name: Name,
    pub params: IndexMap<Name, Declared>,
    /// `None` if the result is ignored.
    pub returns: Option<Declared>,
    /// `None` if the program that embeds wf, or `--tools-at`, supplies the tool.
    pub via: Option<Via>,
    pub timeout_seconds: i64,
    pub attempts: u32,
    /// The most calls that one session may make. A retry is not another call.
    pub per_session: Option<u32>,
    pub success: Option<Success>,
    pub money: crate::MoneyForm,
    /// How old its result may be when a write relies on it.
    pub fresh_seconds: i64,
    /// `None` for a read.
    pub write: Option<Write>,
    pub span: Span,
}

/// Where a tool's answer states whether the call worked. Values are compared as text.
#[derive(Debug)]
pub struct Success {
    /// Names of fields and positions in lists, with dots between them.
    pub at: String,
    /// If it is empty, any value counts that is not blank or an error.
    pub is: Vec<String>,
    /// The values which say that nothing was done.
    pub refused: Vec<String>,
}

#[derive(Debug)]
pub struct Write {
    /// For how many seconds the tool honours a key.
    pub idempotent_for: Option<i64>,
    pub consent: Consent,
    /// The reads that it makes stale; `None` for all.
    pub affects: Option<Vec<Name>>,
    /// What the user is told has happened, from the arguments: "refunded $49.90".
    pub did: Option<Template>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Consent {
    Nobody,
    AnyOf(Vec<Party>),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Party {
    User,
    Role(Name),
}

/// A type, and whether its values must be, or are, facts.
#[derive(Clone, Debug)]
pub struct Declared {
    pub ty: Type,
    pub fact: bool,
}

#[derive(Debug)]
pub struct SessionValue {
    pub declared: Declared,
    /// Set at most once.
    pub fixed: bool,
    pub initial: Value,
}

#[derive(Debug)]
pub struct Flow {
    pub name: Name,
    /// Completes "I can help you …".
    pub about: String,
    pub examples: Vec<String>,
    /// With their priorities. A named group fills the slot of that name.
    pub patterns: Vec<(Regex, i32)>,
    pub callers: Vec<Caller>,
    pub agent: Option<Name>,
    pub params: IndexMap<Name, Declared>,
    pub returns: Option<Declared>,
    /// A record slot is followed by a slot for each field, named `slot.field`.
    pub slots: IndexMap<Name, Slot>,
    /// A view that is listed in place of running the flow.
    pub shows: Option<Name>,
    pub states: Vec<State>,
    pub start: StateId,
    pub fallback: StateId,
    /// This flow, then every flow that it can run.
    pub family: Vec<Name>,
    pub guesses: Vec<GuessTest>,
    /// The guards that let a wrong guess set a `fixed` value, and not a right one.
    pub inverted_guards: Vec<StateId>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename = "caller")]
pub enum Caller {
    User,
    Backend,
    Flow,
}

#[derive(Debug)]
pub struct Slot {
    pub ty: Type,
    /// What people call it. Never empty; the engine uses the first.
    pub called: Vec<String>,
    /// Filled by choosing from a list, so a typed value is the key of an option.
    pub chosen: bool,
    /// `None` leaves that to the slot's name and its question.
    pub text: Option<TextKind>,
    pub span: Span,
}

/// How much of an answer a `Text` slot takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextKind {
    /// Only the words that name something: the city in "I am leaving from Fresno".
    Name,
    /// All that was said.
    Prose,
}

/// Something that the workflow can answer.
#[derive(Debug)]
pub struct Topic {
    pub questions: Vec<String>,
    pub answer: String,
    pub source: String,
}

impl Consent {
    pub fn is_given_by(&self, party: &Party) -> bool {
        matches!(self, Consent::AnyOf(parties) if parties.contains(party))
    }
}

/// Starts the name of the record of a call's arguments.
const CALL_OF: &str = "the call of `";

/// The tool, if this is the name of its [arguments](Tool::arguments).
pub(crate) fn tool_of_call(record: &str) -> Option<&str> {
    record.strip_prefix(CALL_OF)?.strip_suffix('`')
}

impl Tool {
    pub fn only_param(&self) -> Option<&Name> {
        self.params.keys().next().filter(|_| self.params.len() == 1)
    }

    /// The type of one call's arguments. What need not be a fact counts as said.
    pub fn arguments(&self) -> Type {
        let field = |(name, param): (&Name, &Declared)| {
            (name.clone(), crate::Field { ty: param.ty.clone(), said: !param.fact })
        };
        let name = Some(format!("{CALL_OF}{}`", self.name).into());
        Type::Record(
            crate::Record { name, fields: self.params.iter().map(field).collect(), kind: RecordKind::Plain }.into(),
        )
    }
}

impl Write {
    pub fn makes_stale(&self, read: &Name) -> bool {
        self.affects
            .as_ref()
            .is_none_or(|reads| reads.iter().any(|it| **it == *read.trim_end_matches(crate::rules::EACH)))
    }
}

impl Slot {
    /// Whether it is a record that is given field by field.
    pub fn has_fields(&self) -> bool {
        !self.chosen && matches!(self.ty.required(), Type::Record(record) if record.kind == RecordKind::Plain)
    }
}

impl Flow {
    /// The `fixed` session values that its own states set.
    pub fn fixed_results<'a>(&'a self, workflow: &'a Workflow) -> impl Iterator<Item = &'a Name> {
        let written = self.states.iter().filter_map(|state| state.action.stores());
        written.filter(|name| workflow.session.get(*name).is_some_and(|it| it.fixed))
    }

    pub fn states(&self) -> impl Iterator<Item = (StateId, &State)> {
        (0..).map(StateId).zip(&self.states)
    }

    pub fn state(&self, id: StateId) -> Option<&State> {
        self.states.get(id.0)
    }
}

impl Workflow {
    pub fn uses_home(&self) -> bool {
        self.tools.values().any(|it| matches!(it.via, Some(Via::Command(_) | Via::Mcp(_) | Via::File { .. })))
    }

    /// Whether any expression or template reads this field of a declared record.
    pub fn reads_field(&self, record: &crate::Record, field: &str) -> bool {
        record.name.clone().is_some_and(|record| self.fields_read.contains(&[record, field.into()]))
    }

    /// The flow that takes requests for a person, because one of those is among its examples.
    pub fn transfer_flow(&self) -> Option<&Flow> {
        self.flows.get(self.transfer.as_ref()?)
    }

    /// Whether a state calls a write.
    pub fn writes(&self, action: &Action) -> bool {
        matches!(action, Action::Call(call) if self.tools.get(&call.tool).is_some_and(|tool| tool.write.is_some()))
    }

    /// The flow of this name, then every flow that it can run.
    pub fn family<'a>(&'a self, flow: &str) -> impl Iterator<Item = &'a Flow> + use<'a> {
        self.flows.get(flow).into_iter().flat_map(|flow| &flow.family).filter_map(|name| self.flows.get(name))
    }

    /// The slots that a message which starts `flow` may fill: its own, then those of the flows that it can run.
    pub fn slots_of<'a>(&'a self, flow: &'a Flow) -> Vec<(&'a Name, &'a Slot)> {
        let mut seen = std::collections::HashSet::new();
        self.family(&flow.name).flat_map(|flow| &flow.slots).filter(|(name, _)| seen.insert(*name)).collect()
    }
}
