//! One workflow, compiled from the files as the author sees them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Value, json};
use wf_lang::index::{Index, Kind, Mention, Role, Symbol, inspect};
use wf_lang::{LoadError, Name, Workflow};

use crate::documents::{Documents, FileId};
use crate::text::Text;

pub(crate) struct File {
    pub id: FileId,
    pub uri: String,
    pub text: Text,
}

pub(crate) struct Project {
    pub root: PathBuf,
    pub loaded: Result<Arc<Workflow>, LoadError>,
    pub index: Arc<Index>,
    /// By the compiler's names for them.
    pub files: BTreeMap<Name, File>,
    /// Also those that it did not find.
    pub looked_for: BTreeSet<FileId>,
}

/// Texts to compile in place of some files' own.
pub(crate) type Drafts = BTreeMap<FileId, String>;

impl Project {
    pub(crate) fn load(root: &Path, documents: &Documents, drafts: &Drafts) -> Self {
        let (folder, name) = (root.parent().unwrap_or(Path::new("")), root.file_name().unwrap_or_default());
        let mut looked_for = BTreeSet::new();
        let mut read = |path: &Path| {
            let id = FileId::of(path);
            let draft = drafts.get(&id).map(|text| Ok(text.clone().into_bytes()));
            looked_for.insert(id);
            draft.unwrap_or_else(|| documents.read(path))
        };
        let bytes = read(root).unwrap_or_default();
        let (loaded, index) = inspect(&name.to_string_lossy(), &bytes, &mut |named| read(&folder.join(named)));
        let file = |(name, content): (&Name, &Arc<str>)| {
            let path = folder.join(&**name);
            let id = FileId::of(&path);
            let open = documents.get(&id).map(|it| &it.text).filter(|it| it.content == *content);
            let text = open.cloned().unwrap_or_else(|| Text::new(content.clone()));
            (name.clone(), File { id, uri: documents.uri(&path), text })
        };
        let files = index.files.iter().map(file).collect();
        Self { root: root.to_owned(), loaded: loaded.map(Arc::new), index: Arc::new(index), files, looked_for }
    }

    pub(crate) fn file(&self, id: &FileId) -> Option<(&Name, &File)> {
        self.files.iter().find(|(_, file)| file.id == *id)
    }

    pub(crate) fn location(&self, mention: &Mention) -> Option<Value> {
        let file = self.files.get(&mention.file)?;
        Some(json!({"uri": file.uri, "range": file.text.range(&mention.range)}))
    }

    /// What is named at a place. An entry of `pass` names a value, which comes first, and a parameter.
    pub(crate) fn mentions_at(&self, file: &str, offset: usize) -> Vec<&Mention> {
        let all = &self.index.mentions;
        let before = &all[..all.partition_point(|it| (&*it.file, it.range.start) <= (file, offset))];
        let is_there = |it: &&Mention| *it.file == *file && offset <= it.range.end;
        let mut found: Vec<&Mention> = before.iter().rev().take_while(is_there).collect();
        found.sort_by_key(|it| it.held.is_none());
        found
    }

    pub(crate) fn mentions_of<'a>(&'a self, symbol: &'a Symbol) -> impl Iterator<Item = &'a Mention> + Clone {
        self.index.mentions.iter().filter(move |it| it.symbol == *symbol && symbol.kind != Kind::Undeclared)
    }

    /// Where the mentioned name is declared, or else each place that fills it.
    pub(crate) fn declarations<'a>(&'a self, mention: &'a Mention) -> Vec<&'a Mention> {
        let all = self.mentions_of(&mention.symbol);
        let declared: Vec<&Mention> = all.clone().filter(|it| matches!(it.role, Role::Declares(_))).collect();
        if declared.is_empty() {
            return all.filter(|it| it.role == Role::Fills).collect();
        }
        // Several flows may declare one slot.
        let flow = self.index.mentions.iter().find(|it| it.symbol.kind == Kind::Flow && contains(it, mention));
        let own = declared.iter().find(|it| flow.is_some_and(|flow| contains(flow, it)));
        own.copied().map_or(declared, |own| vec![own])
    }
}

/// Whether `outer` is a declaration that `inner` stands in.
pub(crate) fn contains(outer: &Mention, inner: &Mention) -> bool {
    matches!(&outer.role, Role::Declares(whole) if outer.file == inner.file && whole.contains(&inner.range.start))
}

/// What follows a declaration's name, such as its type.
pub(crate) fn written<'a>(index: &'a Index, declaration: &Mention) -> Option<&'a str> {
    let Role::Declares(whole) = &declaration.role else { return None };
    let rest = index.files.get(&declaration.file)?.get(declaration.range.end..whole.end)?;
    Some(rest.split_once(':')?.1.trim())
}

pub(crate) fn noun(kind: Kind) -> &'static str {
    match kind {
        Kind::Type => "type",
        Kind::Field => "field",
        Kind::Variant => "enum value",
        Kind::Definition => "definition",
        Kind::Argument | Kind::Parameter => "argument",
        Kind::Tool => "tool",
        Kind::Flow => "flow",
        Kind::State => "state",
        Kind::Slot => "slot",
        Kind::Value | Kind::Given | Kind::Local | Kind::Undeclared => "value",
        Kind::Session => "session value",
        Kind::Condition => "rule",
        Kind::View => "view",
        Kind::Signal => "signal",
        Kind::Schedule => "schedule",
        Kind::Agent => "agent",
        Kind::Database => "database",
        Kind::Service => "service",
        Kind::Server => "server",
        Kind::Folder => "folder",
        Kind::Memory => "memory",
        Kind::Catalogue => "catalogue",
        Kind::Answer => "FAQ entry",
    }
}
