//! Completion. The text at the cursor seldom parses, so the compiler is given a draft that does, and says what can
//! stand there.

mod drafts;
mod place;
mod probe;

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::{Value, json};
use wf_lang::Type;
use wf_lang::index::{self, CURSOR, Index, Kind, Mention, Offer, Role};

use crate::context::{Context, unquoted};
use crate::documents::Documents;
use crate::functions;
use crate::project::{Drafts, File, Project, contains, noun, written};
use crate::text::word_at;
use crate::workspace::Open;
use place::Place;
use probe::{Probe, Wanted};

/// The protocol's `CompletionItemKind`.
#[derive(Clone, Copy)]
enum Icon {
    Function = 3,
    Field = 5,
    Variable = 6,
    Type = 7,
    Keyword = 14,
    Reference = 18,
    Variant = 20,
}

struct Item {
    label: String,
    icon: Icon,
    detail: String,
}

struct Completion<'a> {
    open: &'a Open,
    documents: &'a Documents,
    file: &'a File,
    context: Context<'a>,
    string_at: usize,
    /// The string's text before the word at the cursor, without escapes.
    typed: String,
}

pub(crate) fn at(open: &Open, documents: &Documents, file: &File, offset: usize) -> Value {
    let text = &*file.text.content;
    let word = word_at(text, offset).start..offset;
    let mut items = match Context::at(text, word.start) {
        None => vec![],
        Some(context) => match context.string_at {
            None => keywords(&context),
            Some(string_at) => {
                let (opening, inside) = text[string_at..word.start].split_once('"').unwrap_or_default();
                let typed = if opening.is_empty() { unescaped(inside) } else { inside.to_owned() };
                Completion { open, documents, file, context, string_at, typed }.items().unwrap_or_default()
            }
        },
    };
    let mut seen = BTreeSet::new();
    items.retain(|it| !it.label.is_empty() && it.label != CURSOR && seen.insert(it.label.clone()));
    let range = file.text.range(&word);
    let shown = |(number, Item { label, icon, detail })| {
        json!({
            "label": label, "kind": icon as u8, "detail": detail, "sortText": format!("{number:05}"),
            "textEdit": {"range": range, "newText": label},
        })
    };
    items.into_iter().enumerate().map(shown).collect()
}

fn unescaped(inside: &str) -> String {
    let parts = inside.split("\\\\").map(|it| it.replace("\\\"", "\"").replace("\\'", "'").replace("\\n", "\n"));
    parts.collect::<Vec<_>>().join("\\")
}

/// Outside a string: the fields of a state, the kinds of state, and their like.
fn keywords(context: &Context<'_>) -> Vec<Item> {
    let under = context.field().map_or("", |(_, field)| field);
    let words = match context.frames.last() {
        None => &["Workflow"],
        Some(_) if context.is_key() => &[][..],
        Some(frame) if frame.bracket == "(" && frame.key.is_none() => match index::fields_of(under, frame.kind) {
            [] if frame.kind.is_empty() && frame.commas > 0 => index::kinds_in(under),
            fields => fields,
        },
        Some(_) => index::kinds_in(under),
    };
    words.iter().map(|word| Item { label: (*word).into(), icon: Icon::Keyword, detail: String::new() }).collect()
}

fn declarations(index: &Index, kind: Kind) -> impl Iterator<Item = &Mention> {
    index.mentions.iter().filter(move |it| it.symbol.kind == kind && matches!(it.role, Role::Declares(_)))
}

fn item(index: &Index, mention: &Mention) -> Item {
    let icon = match mention.symbol.kind {
        Kind::Type => Icon::Type,
        Kind::Tool | Kind::Definition => Icon::Function,
        Kind::Slot | Kind::Value | Kind::Session | Kind::Parameter => Icon::Variable,
        _ => Icon::Reference,
    };
    let ty = written(index, mention).filter(|it| it.starts_with('"')).and_then(unquoted);
    Item { label: mention.symbol.name.to_string(), icon, detail: ty.unwrap_or(noun(mention.symbol.kind)).into() }
}

fn declared(index: &Index, kind: Kind, owner: &str) -> Vec<Item> {
    declarations(index, kind).filter(|it| *it.symbol.owner == *owner).map(|it| item(index, it)).collect()
}

fn catalogue_types(index: &Index) -> impl Iterator<Item = Item> {
    let is_item = |ty: &&Mention| declarations(index, Kind::Catalogue).any(|catalogue| contains(catalogue, ty));
    let names = declarations(index, Kind::Type).filter(is_item).flat_map(|it| index::catalogue_types(&it.symbol.name));
    names.map(|label| Item { label, icon: Icon::Type, detail: "type".into() })
}

fn offered(offer: &Offer) -> Item {
    let icon = match offer.kind {
        Kind::Field => Icon::Field,
        Kind::Variant => Icon::Variant,
        _ => Icon::Variable,
    };
    Item { label: offer.name.to_string(), icon, detail: offer.ty.to_string() }
}

fn function(name: &str) -> Item {
    let detail = functions::described(name).map_or("", |(form, _)| form);
    Item { label: name.into(), icon: Icon::Function, detail: detail.into() }
}

impl Completion<'_> {
    fn items(&self) -> Option<Vec<Item>> {
        let place = place::of(&self.context)?;
        Some(match place {
            Place::Expression => self.in_code(place, probe::expression(&self.typed)),
            Place::Template => self.in_code(place, probe::template(&self.typed)?),
            Place::Name(..) | Place::Filled | Place::Target => self.names(place),
        })
    }

    /// Each draft's index, compiled when it is wanted.
    fn compiled(&self, place: Place<'_>, code: &str) -> impl Iterator<Item = Arc<Index>> {
        let drafts = drafts::with(&self.file.text.content, &self.context, self.string_at, place, code);
        drafts.into_iter().map(|draft| {
            Project::load(&self.open.project.root, self.documents, &Drafts::from([(self.file.id.clone(), draft)])).index
        })
    }

    fn names(&self, place: Place<'_>) -> Vec<Item> {
        let own = [self.open.project.index.clone()].into_iter().chain(self.compiled(place, ""));
        let whole = own.filter(|index| index.is_whole).chain([self.open.last_whole.clone()]);
        let mut found = whole.map(|index| self.names_in(&index, place));
        let mut items = found.find(|items| !items.is_empty()).unwrap_or_default();
        if let Place::Name(Kind::Type, _) = place {
            let built_in = |name: &str| Item { label: name.into(), icon: Icon::Type, detail: "type".into() };
            items.extend(index::built_in_types().map(built_in));
        } else if let Place::Name(Kind::View, _) = place {
            items.push(Item { label: wf_lang::DONE_VIEW.into(), icon: Icon::Reference, detail: "view".into() });
        }
        items
    }

    fn names_in(&self, index: &Index, place: Place<'_>) -> Vec<Item> {
        match place {
            Place::Name(Kind::Slot, _) => self.slots(index),
            Place::Name(Kind::Type, _) => {
                declared(index, Kind::Type, "").into_iter().chain(catalogue_types(index)).collect()
            }
            Place::Name(kind, owner) => declared(index, kind, owner),
            Place::Target => match self.typed.split_once('.') {
                Some((flow, _)) => declared(index, Kind::State, flow),
                None => [Kind::Tool, Kind::Flow].into_iter().flat_map(|kind| declared(index, kind, "")).collect(),
            },
            Place::Filled | Place::Expression | Place::Template => {
                let is_own = |it: &&Mention| it.symbol.kind == Kind::Value && *it.symbol.owner == *self.context.flow();
                let values = index.mentions.iter().filter(is_own).filter(|it| it.role != Role::Uses);
                let values = values.map(|it| item(index, it));
                values.chain(self.slots(index)).chain(declared(index, Kind::Session, "")).collect()
            }
        }
    }

    /// Those of the flow at the cursor, or outside a flow those of all.
    fn slots(&self, index: &Index) -> Vec<Item> {
        let name = self.context.flow();
        let flow = declarations(index, Kind::Flow).find(|it| *it.symbol.name == *name);
        let is_wanted = |slot: &&Mention| name.is_empty() || flow.is_some_and(|flow| contains(flow, slot));
        declarations(index, Kind::Slot).filter(is_wanted).map(|it| item(index, it)).collect()
    }

    fn in_code(&self, place: Place<'_>, Probe { wanted, code }: Probe<'_>) -> Vec<Item> {
        let last_whole = &self.open.last_whole;
        let offers = || {
            let index = self.compiled(place, &code).find(|index| index.at_cursor.is_some())?;
            let named =
                index.at_cursor.iter().flatten().filter(|it| it.kind == Kind::Variant || wf_lang::is_name(&it.name));
            Some((named.map(offered).collect::<Vec<_>>(), index.clone()))
        };
        match wanted {
            Wanted::Tool => self.names(Place::Name(Kind::Tool, "")),
            Wanted::Slot => self.names(Place::Name(Kind::Slot, "")),
            Wanted::Variant => offers().map(|(items, _)| items).unwrap_or_default(),
            Wanted::Field(of) => offers().map_or_else(|| self.earlier_fields(of), |(items, _)| items),
            Wanted::Filter => {
                functions::FILTERS.map(function).into_iter().chain(self.functions(last_whole, place)).collect()
            }
            Wanted::Value => {
                let (mut items, index) =
                    offers().unwrap_or_else(|| (self.names_in(last_whole, place), last_whole.clone()));
                if items.iter().any(|it| it.label == "today") {
                    items.push(Item { label: "now".into(), icon: Icon::Variable, detail: "DateTime".into() });
                }
                items.extend(self.functions(&index, place));
                items
            }
        }
    }

    fn functions(&self, index: &Index, place: Place<'_>) -> Vec<Item> {
        let mut items = declared(index, Kind::Definition, "");
        if self.context.section() == "rules" {
            items.extend(functions::OF_RULES.map(function));
            if self.context.field().is_some_and(|(_, field)| field == "given") {
                items.extend(declared(index, Kind::Tool, ""));
            }
        }
        let fits = |name: &&str| !matches!(place, Place::Template) || functions::fits_a_template(name);
        items.extend(index::built_in_functions().filter(fits).map(function));
        items
    }

    /// For when a mistake elsewhere keeps every draft from compiling: what the name held in this flow before.
    fn earlier_fields(&self, name: &str) -> Vec<Item> {
        let index = &self.open.last_whole;
        let flow = declarations(index, Kind::Flow).find(|it| *it.symbol.name == *self.context.flow());
        let is_it = |it: &&Mention| *it.symbol.name == *name && flow.is_some_and(|flow| contains(flow, it));
        let held = index.mentions.iter().filter(is_it).find_map(|it| it.held.as_ref());
        let Some(Type::Record(record)) = held.map(|it| it.ty.required()) else { return vec![] };
        let fields = record.fields.iter();
        fields.map(|(name, it)| offered(&Offer { kind: Kind::Field, name: name.clone(), ty: it.ty.clone() })).collect()
    }
}
