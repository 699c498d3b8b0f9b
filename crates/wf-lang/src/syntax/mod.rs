//! A workflow file as it is written. Nothing here is checked beyond its shape.

pub(crate) mod catalogue;
mod define;
pub mod layout;
mod limits;
pub(crate) mod mend;
mod models;
mod ron_error;
mod spanned;
mod states;
mod types;
mod via;

use serde::Deserialize;

pub(crate) use define::{Cells, Define};
pub(crate) use limits::Limits;
pub(crate) use models::{Budget, Budgets, LlmSettings, Models};
pub use spanned::Span;
pub(crate) use spanned::{Digits, Item, Table, Text, parse};
pub(crate) use states::*;
pub(crate) use types::{Looks, TypeDecl, WrittenType};
pub(crate) use via::{Auth, Folder, Memory, Server, Service, Success, Via};

#[derive(Debug, Default, Deserialize)]
#[serde(rename = "Workflow", default, deny_unknown_fields)]
pub(crate) struct File {
    pub format: Option<Item<u32>>,
    pub name: Option<Text>,
    pub hint: Option<Text>,
    pub currency: Option<Text>,
    pub time_zone: Option<Text>,
    pub locale: Option<Text>,
    pub language: Option<Text>,
    pub translations: Vec<Text>,
    pub limits: Option<Item<Limits>>,
    pub fallback: Option<Item<Edge>>,
    pub models: Option<Item<Models>>,
    pub budgets: Option<Item<Budgets>>,
    pub include: Vec<Text>,
    pub types: Table<WrittenType>,
    pub define: Table<Define>,
    pub databases: Table<Database>,
    pub catalogues: Table<catalogue::Catalogue>,
    pub services: Table<Service>,
    pub servers: Table<Server>,
    pub folders: Table<Folder>,
    pub memories: Table<Memory>,
    pub tools: Table<Tool>,
    pub agents: Table<Agent>,
    pub session: Table<Text>,
    pub signals: Table<Signal>,
    pub schedules: Table<Schedule>,
    pub flows: Table<Flow>,
    pub views: Table<View>,
    pub rules: Vec<Item<Rule>>,
    pub faq: Table<Answer>,
    pub documents: Vec<Text>,
    pub phrases: Table<Text>,
    pub words: Table<Vec<Text>>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Translation {
    pub language: Text,
    #[serde(default)]
    pub texts: Table<Text>,
    #[serde(default)]
    pub values: Table<Table<Vec<Text>>>,
    #[serde(default)]
    pub examples: Table<Vec<Text>>,
    #[serde(default)]
    pub called: Table<Vec<Text>>,
    #[serde(default)]
    pub phrases: Table<Text>,
    #[serde(default)]
    pub words: Table<Vec<Text>>,
}

/// Only the format of a file, which a newer release may have written with fields that this one lacks.
#[derive(Deserialize)]
#[serde(rename = "Workflow")]
pub(crate) struct Preamble {
    pub format: Item<u32>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Signal {
    pub payload: Option<Text>,
    pub keep: Option<Text>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Schedule {
    pub flow: Text,
    pub at: Option<Text>,
    #[serde(default)]
    pub on: Vec<Text>,
    pub every: Option<Text>,
    pub late_by: Option<Text>,
}

#[derive(Debug, Deserialize)]
#[serde(rename = "database", deny_unknown_fields)]
pub(crate) enum Database {
    Sqlite { setup: Option<Text>, path: Option<Text> },
    Postgres { url: Text },
}

#[derive(Debug, Deserialize)]
#[serde(rename = "kind of tool", deny_unknown_fields)]
#[expect(clippy::large_enum_variant, reason = "it mirrors the file, and lives only while loading")]
pub(crate) enum Tool {
    Read {
        #[serde(default)]
        args: Table<Text>,
        returns: Text,
        via: Option<Via>,
        timeout: Option<Text>,
        attempts: Option<Item<u32>>,
        per_session: Option<Item<u32>>,
        success: Option<Success>,
        money: Option<Item<crate::MoneyForm>>,
        fresh_for: Option<Text>,
    },
    Write {
        #[serde(default)]
        args: Table<Text>,
        returns: Option<Text>,
        via: Option<Via>,
        timeout: Option<Text>,
        attempts: Option<Item<u32>>,
        per_session: Option<Item<u32>>,
        success: Option<Success>,
        money: Option<Item<crate::MoneyForm>>,
        idempotent_for: Option<Text>,
        consent: Option<Item<Vec<Consenter>>>,
        affects: Option<Vec<Text>>,
        did: Option<Text>,
    },
}

#[derive(Debug, Deserialize)]
#[serde(rename = "source of consent")]
pub(crate) enum Consenter {
    User,
    Role(Text),
    Nobody,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Agent {
    #[serde(default)]
    pub tools: Vec<Text>,
    #[serde(default)]
    pub read_only: bool,
    pub models: Option<Vec<Text>>,
    #[serde(default)]
    pub budgets: AgentBudgets,
    #[serde(default)]
    pub rates: Table<Rate>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct AgentBudgets {
    pub session: Option<Budget>,
    pub day: Option<Budget>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Rate {
    pub calls: u32,
    pub per: Text,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Answer {
    pub questions: Vec<Text>,
    pub answer: Text,
    pub source: Option<Text>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Flow {
    pub about: Option<Text>,
    pub examples: Vec<Text>,
    pub patterns: Table<i32>,
    pub callers: Option<Vec<crate::Caller>>,
    pub agent: Option<Text>,
    pub requires: Table<Text>,
    pub params: Table<Text>,
    pub returns: Option<Text>,
    pub slots: Table<Text>,
    pub called: Table<Vec<Text>>,
    pub shows: Option<Text>,
    pub states: Table<State>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct View {
    pub about: Text,
    pub called: Option<Text>,
    #[serde(default)]
    pub requires: Table<Text>,
    #[serde(default)]
    pub params: Table<Text>,
    pub flow: Text,
    pub label: Option<Text>,
}

#[derive(Debug, Deserialize)]
#[serde(rename = "kind of rule", deny_unknown_fields)]
pub(crate) enum Rule {
    Before {
        call: Option<Text>,
        #[serde(default)]
        calls: Vec<Text>,
        #[serde(default)]
        given: Table<Text>,
        holds: Table<Text>,
    },
    Whenever {
        sets: Text,
        #[serde(default)]
        given: Table<Text>,
        holds: Table<Text>,
    },
    Reachable(Text),
    Never(Text),
}
