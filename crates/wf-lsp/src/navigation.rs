//! Definitions, references and the outline.

use serde_json::{Value, json};
use wf_lang::index::{Kind, Mention, Role};

use crate::context::unquoted;
use crate::project::{Project, contains, noun, written};
use crate::text::Text;

pub(crate) fn definition(project: &Project, file: &str, offset: usize) -> Value {
    let declarations = project.mentions_at(file, offset).into_iter().flat_map(|it| project.declarations(it));
    declarations.filter_map(|it| project.location(it)).collect()
}

pub(crate) fn references(project: &Project, file: &str, offset: usize, with_declarations: bool) -> Value {
    let all = project.mentions_at(file, offset).into_iter().take(1).flat_map(|it| project.mentions_of(&it.symbol));
    let wanted = all.filter(|it| with_declarations || !matches!(it.role, Role::Declares(_)));
    wanted.filter_map(|it| project.location(it)).collect()
}

pub(crate) fn outline(project: &Project, file: &str, text: &Text) -> Value {
    let is_listed = |it: &&Mention| {
        let is_minor = matches!(it.symbol.kind, Kind::Local | Kind::Given) || it.symbol.name.trim().is_empty();
        *it.file == *file && matches!(it.role, Role::Declares(_)) && !is_minor
    };
    let mut declarations = project.index.mentions.iter().filter(is_listed).peekable();
    let mut entries = Vec::new();
    while let Some(outer) = declarations.next() {
        let children = std::iter::from_fn(|| declarations.next_if(|inner| contains(outer, inner)));
        let children = children.map(|inner| entry(project, text, inner, vec![])).collect();
        entries.push(entry(project, text, outer, children));
    }
    entries.into()
}

fn entry(project: &Project, text: &Text, declaration: &Mention, children: Vec<Value>) -> Value {
    let whole = if let Role::Declares(whole) = &declaration.role { whole } else { &declaration.range };
    // A type as it is written, or the `Ask` of `Ask(…)`.
    let detail = match written(&project.index, declaration) {
        Some(value) if value.starts_with('"') && declaration.symbol.kind != Kind::Condition => unquoted(value),
        Some(value) => value.split_once('(').map(|(kind, _)| kind).filter(|kind| wf_lang::is_name(kind)),
        None => None,
    };
    json!({
        "name": declaration.symbol.name,
        "detail": detail.unwrap_or(noun(declaration.symbol.kind)),
        "kind": symbol_kind(declaration.symbol.kind),
        "range": text.range(whole),
        "selectionRange": text.range(&declaration.range),
        "children": children,
    })
}

/// The protocol's `SymbolKind`.
fn symbol_kind(kind: Kind) -> u8 {
    let (class, method, field, function, variable, boolean, object, member, structure, event) =
        (5, 6, 8, 12, 13, 17, 19, 22, 23, 24);
    match kind {
        Kind::Flow => class,
        Kind::State => method,
        Kind::Field => field,
        Kind::Tool | Kind::Definition => function,
        Kind::Slot | Kind::Value | Kind::Session | Kind::Parameter | Kind::Argument => variable,
        Kind::Condition => boolean,
        Kind::Variant => member,
        Kind::Type => structure,
        Kind::Signal | Kind::Schedule => event,
        _ => object,
    }
}
