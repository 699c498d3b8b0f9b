//! Finding the workflows that a file is a part of. An included file does not name them.

use std::collections::{BTreeSet, VecDeque};
use std::path::{Path, PathBuf};

use wf_lang::FileText;
use wf_lang::index::tokens;

use crate::context::{Scanner, unquoted};
use crate::documents::{Documents, FileId};

/// How many folders above a file's own are searched.
const MAX_ABOVE: usize = 4;
/// Of the editor's folders, no more files and folders than this are looked at.
const MAX_ENTRIES: usize = 20_000;
const NEVER_SEARCHED: [&str; 2] = ["target", "node_modules"];

/// What a file's outermost fields tell, whether or not it parses.
#[derive(Clone, Default)]
pub(crate) struct Head {
    /// Other programs keep RON files too.
    pub is_workflow: bool,
    pub is_root: bool,
    parts: Vec<String>,
}

impl Head {
    pub(crate) fn of(text: &str) -> Self {
        let (mut head, mut scanner) = (Self::default(), Scanner::new(text));
        for (at, token) in tokens(text) {
            scanner.take(at, token);
            let Some(file) = scanner.frames.first() else { continue };
            head.is_workflow |= file.kind == "Workflow" || file.kind.is_empty() && file.key == Some("flows");
            match (file.key, unquoted(token)) {
                (Some("format"), _) => head.is_root = true,
                (Some("include" | "translations"), Some(path)) => head.parts.push(path.replace("\\\\", "/")),
                _ => {}
            }
        }
        Self { is_root: head.is_root && (head.is_workflow || !head.parts.is_empty()), ..head }
    }

    fn at(path: &Path, documents: &Documents) -> Self {
        Self::of(&FileText::decode(&documents.read(path).unwrap_or_default()).text)
    }
}

/// The root files of the workflows that include or are one of `files`, the nearest to `near` first.
pub(crate) fn including(
    files: &BTreeSet<FileId>,
    near: &Path,
    folders: &[PathBuf],
    documents: &Documents,
) -> impl Iterator<Item = PathBuf> {
    let above = near.ancestors().skip(1).take(1 + MAX_ABOVE).filter(|it| it.is_absolute()).flat_map(entries);
    let open = documents.all().map(|(_, document)| document.path.clone());
    let candidates = above.chain(open).chain(all_under(folders));
    let mut seen = BTreeSet::new();
    candidates
        .filter(move |path| path.extension().is_some_and(|it| it == "ron") && seen.insert(FileId::of(path)))
        .filter(|path| !parts_of(path, documents).is_disjoint(files))
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten().take(MAX_ENTRIES);
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// The shallowest first.
fn all_under(folders: &[PathBuf]) -> impl Iterator<Item = PathBuf> {
    let mut waiting: VecDeque<PathBuf> = VecDeque::new();
    let mut folders = folders.iter();
    let next = move || {
        while waiting.is_empty() {
            waiting.extend(entries(folders.next()?));
        }
        let path = waiting.pop_front()?;
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_folder = path.symlink_metadata().is_ok_and(|it| it.is_dir());
        if is_folder && !name.starts_with('.') && !NEVER_SEARCHED.contains(&&*name) {
            waiting.extend(entries(&path));
        }
        Some(path)
    };
    std::iter::from_fn(next).take(MAX_ENTRIES)
}

/// The root file with its includes and translations. Empty if it is no root.
fn parts_of(root: &Path, documents: &Documents) -> BTreeSet<FileId> {
    let (mut parts, mut waiting) = (BTreeSet::new(), vec![root.to_owned()]);
    while let Some(path) = waiting.pop() {
        let head = Head::at(&path, documents);
        if parts.is_empty() && !head.is_root {
            break;
        }
        if parts.insert(FileId::of(&path)) {
            waiting.extend(head.parts.iter().map(|part| path.with_file_name(part)));
        }
    }
    parts
}
