//! The few parameters that the server reads. A crate with all of the protocol's types would take far longer to build
//! than the server does.

use serde::{Deserialize, Serialize};

/// Both count from 0, and `character` counts UTF-16 code units.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Position {
    pub line: usize,
    pub character: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Range {
    pub start: Position,
    pub end: Position,
}

#[derive(Deserialize)]
pub(crate) struct TextDocument {
    pub uri: String,
    pub version: Option<i64>,
    pub text: Option<String>,
}

#[derive(Deserialize)]
pub(crate) struct Change {
    pub text: String,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct ReferenceContext {
    pub include_declaration: bool,
}

/// Those of every `textDocument/…` message. Each has some of them.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Params {
    pub text_document: TextDocument,
    #[serde(default)]
    pub content_changes: Vec<Change>,
    pub position: Option<Position>,
    pub range: Option<Range>,
    pub new_name: Option<String>,
    pub context: Option<ReferenceContext>,
}
