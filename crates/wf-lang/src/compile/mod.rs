//! From files to a checked [`Workflow`]. Each stage goes on after an error, so that all are reported at once.

mod agents;
mod built_in;
mod catalogue_tools;
mod catalogue_types;
mod catalogues;
mod consent;
mod definitions;
mod files;
mod flows;
mod guesses;
mod knowledge;
mod lower;
mod models;
mod outline;
mod personal;
mod rules;
mod schedules;
mod settings;
mod tables;
mod tools;
mod translations;
mod types;
mod typing;
mod via;
mod views;
mod wording;

use indexmap::IndexMap;

use crate::diagnostic::{Problem, Report};
use crate::index::{Declared, Index};
use crate::syntax::{File, Item, Table, Text};
use crate::translation::Originals;
use crate::{
    Caller, Expr, Flow, Language, LoadError, Name, Sources, Template, Word, Wording, Workflow, expr, template,
};
pub(crate) use built_in::languages as built_in_languages;
pub use built_in::{BuiltInWording, built_in_wording};
pub use catalogue_types::names as catalogue_types;
use files::Files;
pub use outline::{Outline, outline};
pub(crate) use types::built_in_types;

/// Of what an author tells a model.
const MAX_INSTRUCTION_BYTES: usize = 8_000;

/// Loads the workflow in the file `root`. `read` gets paths relative to that file's folder, and gives the file's bytes
/// or the reason why not.
pub fn load(
    root: &str,
    bytes: &[u8],
    read: &mut dyn FnMut(&str) -> Result<Vec<u8>, String>,
) -> Result<Workflow, LoadError> {
    load_into(None, root, bytes, read)
}

/// [`load`], which also tells where each name is declared and used.
pub fn inspect(
    root: &str,
    bytes: &[u8],
    read: &mut dyn FnMut(&str) -> Result<Vec<u8>, String>,
) -> (Result<Workflow, LoadError>, Index) {
    let mut index = Index::default();
    (load_into(Some(&mut index), root, bytes, read), index)
}

fn load_into(
    mut index: Option<&mut Index>,
    root: &str,
    bytes: &[u8],
    read: &mut dyn FnMut(&str) -> Result<Vec<u8>, String>,
) -> Result<Workflow, LoadError> {
    let workflow = compile(Files::new(read, None), root, bytes, None, index.as_deref_mut())?;
    for (language, place) in &workflow.editions {
        // Its mistakes have to show now, and not when a customer first needs it.
        if workflow.translations.iter().any(|it| it.language == *language) {
            let _ = place.set(Some(Box::new(edition(&workflow, *language, index.as_deref_mut())?)));
        }
    }
    Ok(workflow)
}

/// Loads a workflow again from what [`Workflow::sources`] held.
pub fn restore(sources: &Sources) -> Result<Workflow, LoadError> {
    compile_again(sources, None, None)
}

pub(crate) fn edition(
    original: &Workflow,
    language: Language,
    index: Option<&mut Index>,
) -> Result<Workflow, LoadError> {
    let mut edition = compile_again(&original.sources, Some(language), index)?;
    // Where a request for a person leads is policy, which no translation changes.
    edition.transfer.clone_from(&original.transfer);
    edition.locale = settings::locale_of(language);
    for translation in edition.translations.clone().iter().filter(|it| it.language == language) {
        translation.translate_plain_texts(&mut edition);
    }
    Ok(edition)
}

fn compile_again(
    sources: &Sources,
    edition: Option<Language>,
    index: Option<&mut Index>,
) -> Result<Workflow, LoadError> {
    let mut read =
        |path: &str| sources.get(path).map(|file| file.text.as_bytes().to_vec()).ok_or("it was not stored".to_owned());
    let (root, text) = sources.files.first().map_or(("", ""), |file| (&file.path, &file.text));
    compile(Files::new(&mut read, Some(sources)), root, text.as_bytes(), edition, index)
}

fn compile(
    mut files: Files<'_>,
    root: &str,
    bytes: &[u8],
    edition: Option<Language>,
    index: Option<&mut Index>,
) -> Result<Workflow, LoadError> {
    let mut report = Report::new(index.is_some());
    let file = files.gather(root, bytes, &mut report);
    let declared = file.as_ref().filter(|_| index.is_some()).map(Declared::of);
    let workflow = file.and_then(|file| assemble(file, edition, &mut files, &mut report));
    if let Some(index) = index {
        index.is_whole = files.is_whole && declared.is_some();
        index.add(&files.sources, declared.unwrap_or_default(), report.seen.take().unwrap_or_default());
    }
    match workflow {
        Some(mut workflow) if report.is_empty() => {
            guesses::find(&mut workflow);
            Ok(workflow)
        }
        _ => Err(report.into_error(&files.sources)),
    }
}

fn assemble(mut file: File, edition: Option<Language>, files: &mut Files<'_>, report: &mut Report) -> Option<Workflow> {
    let personal = personal::gather(&file);
    let currency = settings::currency(file.currency.as_ref(), report);
    let time_zone = settings::time_zone(file.time_zone.as_ref(), report);
    let written_in = file.language.as_ref().and_then(|tag| translations::language(tag, report));
    let own = written_in.map_or(Language::ENGLISH, Language::primary);
    let translations = translations::compile(&file.translations, own, files, report);
    let mut globals = expr::Globals::new(currency, (&time_zone).into());
    globals.translation = translations.iter().find(|it| Some(it.language) == edition).cloned();
    let mut types = types::Types::new(std::mem::take(&mut file.types), globals, report);
    let (catalogues, items) = catalogues::compile(std::mem::take(&mut file.catalogues), &mut types, files, report);
    definitions::compile(std::mem::take(&mut file.define), &mut types, report);
    let resources = via::Resources::new(&mut file, &types, files, report);
    let reworded = file.phrases.0.iter().map(|(key, _)| Name::from(&**key)).collect();
    let (english, mut layers) = built_in::wording(edition.unwrap_or(own), files, report);
    layers.extend(match (&types.globals.translation, edition) {
        (Some(translation), _) => Some((translation.phrases.clone(), translation.words.clone())),
        (None, Some(_)) => None,
        (None, None) => Some((file.phrases, file.words)),
    });
    let wording = wording::compile(english, layers, currency, report);

    let (tools, broken_tools) = tools::compile(file.tools, &types, &resources, &items, files, report);
    let writes = tools.values().filter(|tool| tool.write.is_some());
    types.globals.writes = writes.map(|tool| (tool.name.clone(), tool.arguments())).collect();
    let session = settings::session(file.session, &types, report);
    let signals = settings::signals(file.signals, &types, report);
    let agents = agents::compile(file.agents, &tools, &broken_tools, report);
    let context = flows::Context {
        types: &types,
        wording: &wording,
        tools: &tools,
        broken_tools: &broken_tools,
        session: &session,
        signals: &signals,
        agents: &agents,
    };
    if file.flows.0.is_empty() && files.is_whole {
        report.add(Problem::new(files.top(), "the workflow has no flows").help("add `flows: {\"name\": Flow(…)}`"));
    }
    let views = views::attach(file.views, &mut file.flows, report);
    let mut flows = flows::compile(file.flows, &context, report);
    let views = views::compile(views, &flows, &tools, &types, report);
    views::check_reads_only(&views, &flows, &tools, report);
    let rules = rules::compile(file.rules, &mut flows, &context, report);
    let schedules = schedules::compile(file.schedules, &flows, &types.globals.zone, report);
    let remembered = rules::remembered(&flows, &rules, &types);
    let topics = knowledge::compile(file.faq, &file.documents, files, report);
    let name =
        (file.name.is_some() || files.is_whole).then(|| settings::name(file.name.as_ref(), files.top(), report))?;
    let mut models = models::compile(file.models, file.budgets, &wording, &types, report);
    let mut budgets = agents.values().flatten().flat_map(|it| [it.session_budget, it.day_budget]).flatten();
    models.budgets.declares_money |= budgets.any(|it| it.money != crate::Budget::NO_LIMIT.money);
    let mut editions = Vec::new();
    for language in built_in::languages().chain(translations.iter().map(|it| it.language)) {
        if edition.is_none() && language != own && editions.iter().all(|(known, _)| *known != language) {
            editions.push((language, Default::default()));
        }
    }
    Some(Workflow {
        name,
        transfer: transfer_flow(&flows, &wording),
        home: None,
        hash: files.sources.hash().into(),
        sources: files.sources.clone(),
        hint: file.hint.map(|text| text.value),
        time_zone,
        locale: settings::locale(file.locale.as_ref(), report).or_else(|| settings::locale_of(written_in?)),
        limits: settings::limits(file.limits, report),
        fallback: settings::fallback("the fallback", file.fallback, &wording, &types, report),
        models,
        currency,
        databases: resources.databases,
        servers: whole(resources.servers),
        folders: resources.folders,
        memories: whole(resources.memories),
        agents: whole(agents),
        catalogues,
        tools,
        session,
        signals,
        schedules,
        remembered,
        personal,
        flows,
        rules,
        topics,
        views,
        wording,
        fields_read: std::mem::take(&mut report.fields_read),
        language: edition.or(written_in),
        translations,
        originals: Originals {
            templates: std::mem::take(&mut report.texts),
            enums: std::mem::take(&mut report.enums),
            phrases: reworded,
        },
        editions,
    })
}

fn transfer_flow(flows: &IndexMap<Name, Flow>, wording: &Wording) -> Option<Name> {
    let asks_for_person =
        |example: &String| wording.words(Word::Person).iter().any(|it| it.eq_ignore_ascii_case(example));
    let is_it = |flow: &&Flow| flow.callers.contains(&Caller::User) && flow.examples.iter().any(asks_for_person);
    flows.values().find(is_it).map(|flow| flow.name.clone())
}

/// What is left out did not parse, and has been reported.
fn whole<T>(all: IndexMap<Name, Option<T>>) -> IndexMap<Name, T> {
    all.into_iter().filter_map(|(name, it)| Some((name, it?))).collect()
}

/// A table's entries by name, with duplicates and broken entries reported. A broken entry keeps its name,
/// so that what refers to it is not reported as well.
fn entries<T>(table: Table<T>, kind: &str, report: &mut Report) -> IndexMap<Name, (Text, Option<T>)> {
    let mut found = IndexMap::new();
    for (key, Item { parsed, .. }) in table.0 {
        let value = report.take(parsed);
        if found.contains_key(&*key) {
            report.add(
                Problem::new(key.span, format!("{kind} `{}` is declared twice", &*key))
                    .help("rename or remove one of them"),
            );
        } else {
            found.insert(Name::from(&*key), (key, value));
        }
    }
    found
}

/// As [`entries`], for tables whose keys must be plain names.
fn named<T>(table: Table<T>, kind: &str, report: &mut Report) -> IndexMap<Name, (Text, Option<T>)> {
    let found = entries(table, kind, report);
    found.values().for_each(|(key, _)| check_name(key, report));
    found
}

/// Whether a flow, a tool, a type or a field can be called so.
pub fn is_name(name: &str) -> bool {
    name.len() <= 64
        && name.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_alphanumeric() || c == '_')
}

fn check_name(name: &Text, report: &mut Report) {
    if !is_name(name) {
        let help = "a name is at most 64 letters, digits and `_`, and does not start with a digit";
        report.add(Problem::new(name.span, format!("`{}` is not a name", &**name)).help(help));
    }
}

/// For names that expressions read.
fn check_variable(name: &Text, report: &mut Report) {
    if expr::KEYWORDS.contains(&&**name) || ["today", "started", "it", "loop", "not", "and", "or"].contains(&&**name) {
        report.add(Problem::new(name.span, format!("`{}` is a reserved word", &**name)).help("choose another name"));
    }
}

/// A broken expression becomes one that fits everywhere.
fn expression(text: &Text, report: &mut Report) -> Expr {
    let broken = || Expr::new(expr::Kind::Literal(crate::Value::record([])), text.span);
    report.take(expr::parse(text)).unwrap_or_else(broken)
}

fn template(text: &Text, report: &mut Report) -> Template {
    report.take(template::parse(text)).unwrap_or_default()
}

fn strings(texts: Vec<Text>) -> Vec<String> {
    texts.into_iter().map(|text| text.value).collect()
}
