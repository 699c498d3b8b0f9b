//! How a tool is reached, and what that needs declared.

use std::sync::Arc;

use rust_decimal::Decimal;
use serde::Deserialize;

use crate::{Declared, Json, Name, Service};

#[derive(Clone, Debug)]
pub enum Via {
    Sql { database: Name, sql: String },
    Http(Request),
    Command(Program),
    Mcp(McpTool),
    File { folder: Name, act: FileAct },
    Memory { memory: Name, act: MemoryAct },
    Search { catalogue: Name, page_size: u32 },
    Inquire { catalogue: Name },
}

/// A text with gaps for the worker's environment and, in a URL, for a call's arguments.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Gapped(pub Vec<Piece>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Piece {
    Text(String),
    Variable { name: String, default: Option<String> },
    Argument(Name),
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Request {
    pub method: Method,
    /// The URL up to its query. No argument stands before its path.
    pub path: Gapped,
    /// Each `name=value` of the query.
    pub query: Vec<Gapped>,
    pub headers: Vec<(String, Gapped)>,
    /// The statuses that mean `none`.
    pub none_on: Vec<u16>,
    /// With one, `path` is relative to its URL.
    pub service: Option<Arc<Service>>,
    pub body: Body,
    /// The place of the result in the answer, with dots between its steps.
    pub result: Option<String>,
    pub pages: Option<Pages>,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Body {
    /// JSON in which a string such as `"{amount}"` stands for that argument. Without one, the arguments are its fields.
    pub shape: Option<Json>,
    pub form: Option<FormStyle>,
    pub omits_none: bool,
}

/// How a form writes a list of single values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename = "kind of form")]
pub enum FormStyle {
    /// `tags=a&tags=b`
    Plain,
    /// `tags[0]=a&tags[1]=b`
    Brackets,
}

impl Body {
    /// The argument that this part of a shape stands for.
    pub fn argument(part: &Json) -> Option<&str> {
        part.as_str()?.strip_prefix('{')?.strip_suffix('}')
    }
}

/// How the next page of a list is asked for. `at` and `more` are places in the answer, and `param` is in the query.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename = "kind of paging", deny_unknown_fields)]
pub enum Pages {
    Link,
    NextUrl { at: String },
    Cursor { param: String, at: String, more: Option<String> },
    Numbered { param: String, first: Option<u32> },
    Offset { param: String },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename = "method")]
pub enum Method {
    Get,
    #[default]
    Post,
    Put,
    Patch,
    Delete,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Program {
    /// The program, then its arguments.
    pub run: Vec<Gapped>,
    pub env: Vec<(String, Gapped)>,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct McpTool {
    pub server: Name,
    /// Its name at the server.
    pub name: String,
    /// The argument that takes a write's key.
    pub key: Option<String>,
    /// A write that reports an error has done nothing.
    pub errors_refuse: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Server {
    pub transport: Transport,
    /// How many calls it gets at once, each on a connection of its own.
    pub at_once: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Transport {
    Stdio(Program),
    Http { url: Gapped, headers: Vec<(String, Gapped)>, service: Option<Arc<Service>> },
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Folder {
    /// In place of one in the data folder.
    pub path: Option<Gapped>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileAct {
    Read,
    Write,
    List,
}

/// One kind of thing that is remembered across sessions.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Memory {
    pub holds: Declared,
    pub decay: Decay,
}

/// The trust that a memory loses each day.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Decay {
    pub since_creation: Decimal,
    pub since_validation: Decimal,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemoryAct {
    Remember,
    Recall { limit: u32 },
    Validate,
    Forget,
}

impl Via {
    /// `--tools-at` does not move it.
    pub fn is_built_in(&self) -> bool {
        matches!(self, Via::File { .. } | Via::Memory { .. } | Via::Search { .. } | Via::Inquire { .. })
    }
}

impl Gapped {
    pub fn has_variable(&self) -> bool {
        self.0.iter().any(|piece| matches!(piece, Piece::Variable { .. }))
    }

    pub fn arguments(&self) -> impl Iterator<Item = &Name> {
        self.0.iter().filter_map(|piece| if let Piece::Argument(name) = piece { Some(name) } else { None })
    }
}

impl Request {
    /// Whether the URL has a gap for this argument.
    pub fn places(&self, argument: &str) -> bool {
        self.query.iter().chain([&self.path]).flat_map(Gapped::arguments).any(|it| **it == *argument)
    }
}

impl Method {
    pub fn has_body(self) -> bool {
        !matches!(self, Method::Get | Method::Delete)
    }
}

impl Default for Decay {
    fn default() -> Self {
        Self { since_creation: Decimal::new(1, 2), since_validation: Decimal::new(5, 2) }
    }
}

impl Decay {
    /// From 0 to 1, after so many whole days.
    pub fn trust(self, days_old: u32, days_unvalidated: u32) -> Decimal {
        let lost =
            self.since_creation * Decimal::from(days_old) + self.since_validation * Decimal::from(days_unvalidated);
        (Decimal::ONE - lost).clamp(Decimal::ZERO, Decimal::ONE).normalize()
    }
}
