//! The text of a workflow and of every file that it names.

use std::ops::Range;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::syntax::{Span, layout};

/// The largest file that a workflow may hold or name.
pub const MAX_FILE_BYTES: usize = 4 << 20;

/// The names of the files that wf adds to each version begin so.
pub(crate) const RESERVED: &str = "<built-in";

/// Everything needed to load a workflow again. The first file is the root.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Sources {
    pub(crate) files: Vec<SourceFile>,
    /// How the version's hash is made from the files.
    #[serde(default)]
    pub(crate) hashing: Hashing,
}

/// A stored version keeps its way of hashing, since its sessions name it by that hash.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Hashing {
    /// Every comma counts. It is that of a version which was stored without saying.
    #[default]
    EveryComma,
    /// Nothing counts that `wf fmt` changes.
    AnyLayout,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct SourceFile {
    /// Relative to the root file's folder.
    pub(crate) path: String,
    pub(crate) text: Arc<str>,
    /// Copies of the text, of the same length, with declarations that do not parse blanked out.
    #[serde(skip)]
    pub(crate) mended: Vec<Arc<str>>,
    /// It was read as a workflow or a translation, whatever its name ends in.
    #[serde(skip)]
    pub(crate) is_ron: bool,
}

impl Sources {
    /// Whether every line is where it is in `other`. Two layouts of a workflow have one hash, and differ in this.
    pub fn has_text_of(&self, other: &Sources) -> bool {
        self.files.iter().map(|it| (&it.path, &it.text)).eq(other.files.iter().map(|it| (&it.path, &it.text)))
    }

    pub(crate) fn get(&self, path: &str) -> Option<&SourceFile> {
        self.files.iter().find(|file| file.path == path)
    }

    /// The file that a span is in, and the bytes that it covers there.
    pub(crate) fn find(&self, span: Span) -> Option<(usize, Range<usize>)> {
        self.files.iter().enumerate().find_map(|(index, file)| {
            Some((index, [&file.text].into_iter().chain(&file.mended).find_map(|text| span.range_in(text))?))
        })
    }

    /// Ignores layout and the root file's name, so that saving a file another way makes no new version.
    pub(crate) fn hash(&self) -> String {
        let mut hash = Sha256::new();
        // The order in which a loader reads them may change between releases.
        let mut files: Vec<_> = self.files.iter().enumerate().collect();
        files.sort_by_key(|(index, file)| (*index > 0, &file.path));
        for (index, file) in files {
            let is_ron = index == 0 || file.path.ends_with(".ron") || file.is_ron && self.hashing == Hashing::AnyLayout;
            let content = if is_ron {
                layout::essence(&file.text, self.hashing)
            } else {
                file.text.trim().lines().map(str::trim).collect::<Vec<_>>().join("\n")
            };
            for part in [if index == 0 { "" } else { &file.path }, &content] {
                hash.update((part.len() as u64).to_le_bytes());
                hash.update(part);
            }
        }
        hash.finalize().iter().take(16).map(|byte| format!("{byte:02x}")).collect()
    }
}

pub(crate) fn is_built_in(path: &str) -> bool {
    path.starts_with(RESERVED)
}

/// The path of `named`, as written in the file `from`.
pub(crate) fn resolve(from: &str, named: &str) -> Option<String> {
    if named.is_empty() || named.starts_with(['/', '\\']) || named.contains(':') {
        return None;
    }
    let mut parts: Vec<&str> = from.split('/').collect();
    parts.pop();
    for part in named.split(['/', '\\']) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            part => parts.push(part),
        }
    }
    Some(parts.join("/"))
}
