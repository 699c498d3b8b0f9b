//! `wf fmt`, on a buffer.

use serde_json::{Value, json};

use crate::documents::Document;

/// Nothing for a text that does not parse: its diagnostic says why, and an editor may format on every save.
pub(crate) fn edits(document: &Document) -> Value {
    let Ok(formatted) = wf_format::format(&document.buffer) else { return Value::Null };
    if formatted == document.buffer {
        return json!([]);
    }
    // The range starts after a byte order mark.
    let range = document.text.range(&(0..document.text.content.len()));
    json!([{"range": range, "newText": formatted.trim_start_matches('\u{feff}')}])
}
