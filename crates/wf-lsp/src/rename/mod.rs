//! Renaming. The result is compiled before it is offered, and refused unless every name still means what it did.

mod outside;
mod pass;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use serde_json::{Value, json};
use wf_lang::index::{Index, Kind, Mention, Symbol};
use wf_lang::{LoadError, Name, Workflow};

use crate::documents::{Documents, FileId};
use crate::project::{Drafts, File, Project, noun};
use crate::roots;
use crate::workspace::Workspace;
pub(crate) use outside::left_to_do;

type Edit = (Range<usize>, String);
/// By file, in order.
pub(crate) type Edits = BTreeMap<Name, Vec<Edit>>;

fn loaded(project: &Project) -> Result<&Workflow, String> {
    let hidden = |error| format!("an error may hide some uses of a name, so mend it first: {}", first(error));
    project.loaded.as_deref().map_err(hidden)
}

fn first(error: &LoadError) -> String {
    error.diagnostics.first().map(|it| format!("{} ({}:{})", it.message, it.file, it.line)).unwrap_or_default()
}

/// The name at a place, or why it cannot be renamed.
pub(crate) fn target<'a>(project: &'a Project, file: &str, offset: usize) -> Result<&'a Mention, String> {
    let workflow = loaded(project)?;
    let mention = *project.mentions_at(file, offset).first().ok_or("there is no name here to rename")?;
    if project.declarations(mention).is_empty() {
        return Err(format!("`{}` is not declared in the workflow's files", mention.symbol.name));
    }
    outside::check_unshared(workflow, &mention.symbol)?;
    Ok(mention)
}

pub(crate) fn plan(workspace: &Workspace, project: &Project, symbol: &Symbol, new: &str) -> Result<Edits, String> {
    if !wf_lang::is_name(new) {
        return Err(format!("`{new}` is not a name: that is at most 64 letters, digits and `_`, and no digit first"));
    } else if *symbol.name == *new {
        return Ok(Edits::new());
    } else if project.mentions_of(&Symbol { name: new.into(), ..symbol.clone() }).next().is_some() {
        return Err(format!("the {} `{new}` exists already", noun(symbol.kind)));
    }
    outside::check_new_name(project, loaded(project)?, symbol, new)?;

    let mut edits = Edits::new();
    for mention in project.mentions_of(symbol) {
        let Some(file) = project.files.get(&mention.file) else { continue };
        let mut there = project.mentions_at(&mention.file, mention.range.start).into_iter();
        let changes = match there.find(|it| it.symbol != *symbol) {
            None => vec![(mention.range.clone(), new.to_owned())],
            Some(other) => pass::split(&file.text.content, mention, new).ok_or_else(|| also_names(other, file))?,
        };
        edits.entry(mention.file.clone()).or_default().extend(changes);
    }
    let mut drafts = Drafts::new();
    for (name, edits) in &mut edits {
        edits.sort_by_key(|(range, _)| (range.start, range.end));
        let file = &project.files[name];
        drafts.insert(file.id.clone(), applied(&file.text.content, edits).ok_or("two of its uses overlap")?);
    }

    let documents = &workspace.documents;
    check_same(project, &Project::load(&project.root, documents, &drafts), symbol, new)?;
    // A file of SQL is shared by way of the file that declares its tool, which is edited too.
    let edited: BTreeSet<FileId> = drafts.keys().cloned().collect();
    let sharing = roots::including(&edited, &project.root, &workspace.folders, documents);
    for other in sharing.filter(|root| FileId::of(root) != FileId::of(&project.root)) {
        let [before, after] = [&Drafts::new(), &drafts].map(|drafts| Project::load(&other, documents, drafts));
        let checked = outside::check_unshared(loaded(&before).map_err(|it| shared(&other, &it))?, symbol);
        checked.and_then(|()| check_same(&before, &after, symbol, new)).map_err(|it| shared(&other, &it))?;
    }
    Ok(edits)
}

/// A rule can be on several tools, and a translation of a text in several flows.
fn also_names(other: &Mention, file: &File) -> String {
    let (Symbol { kind, owner, name }, line) = (&other.symbol, file.text.position(other.range.start).line + 1);
    let of = if wf_lang::is_name(owner) { format!(" of `{owner}`") } else { String::new() };
    format!("at {}:{line}, `{name}` is written once for two things: also for the {}{of}", other.file, noun(*kind))
}

fn shared(root: &std::path::Path, reason: &str) -> String {
    format!("{} includes a file that would change. There, {reason}", root.display())
}

/// `None` if edits overlap.
fn applied(text: &str, edits: &[Edit]) -> Option<String> {
    let (mut result, mut done) = (String::new(), 0);
    for (range, new) in edits {
        result.extend([text.get(done..range.start)?, new]);
        done = range.end;
    }
    Some(result + text.get(done..)?)
}

fn check_same(before: &Project, after: &Project, symbol: &Symbol, new: &str) -> Result<(), String> {
    let old = &symbol.name;
    let renamed = after.loaded.as_deref().map_err(|error| format!("the workflow would not load: {}", first(error)))?;
    let workflow = loaded(before)?;
    if census(&before.index, old, new) != census(&after.index, old, new) {
        return Err(format!("`{new}` means something else in some place"));
    } else if renamed.translation_gaps().len() != workflow.translation_gaps().len() {
        return Err(format!("a translation has `{old}` for something else too, and would no longer fit"));
    }
    outside::check_same_calls(workflow, renamed)
}

/// How often each symbol is mentioned, with the two names taken as one. A name that is captured changes some count.
fn census<'a>(index: &'a Index, old: &'a str, new: &str) -> Vec<(Kind, &'a str, &'a str, usize)> {
    let mut counts: BTreeMap<&Symbol, usize> = BTreeMap::new();
    index.mentions.iter().for_each(|it| *counts.entry(&it.symbol).or_default() += 1);
    let either = |name: &'a str| if name == new { old } else { name };
    let row = |(symbol, count): (&'a Symbol, usize)| {
        // A local name's owner is a place, which moves.
        let owner = if symbol.kind == Kind::Local { "" } else { either(&symbol.owner) };
        (symbol.kind, owner, either(&symbol.name), count)
    };
    let mut rows: Vec<_> = counts.into_iter().map(row).collect();
    rows.sort();
    rows
}

/// With versions, an editor refuses the edit if a file has changed meanwhile.
pub(crate) fn workspace_edit(project: &Project, documents: &Documents, edits: &Edits, has_versions: bool) -> Value {
    let (mut by_uri, mut versioned) = (serde_json::Map::new(), Vec::new());
    for (name, edits) in edits {
        let file = &project.files[name];
        let edit = |(range, new): &Edit| json!({"range": file.text.range(range), "newText": new});
        let (edits, version): (Value, _) =
            (edits.iter().map(edit).collect(), documents.get(&file.id).and_then(|it| it.version));
        versioned.push(json!({"textDocument": {"uri": file.uri, "version": version}, "edits": edits}));
        by_uri.insert(file.uri.clone(), edits);
    }
    if has_versions { json!({"documentChanges": versioned}) } else { json!({"changes": by_uri}) }
}
