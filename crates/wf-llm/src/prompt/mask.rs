//! Keeps `sensitive` values from a model. It sees a placeholder for each, and can give that as a slot's value.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use wf_engine::Menu;
use wf_lang::{Json, Type, Workflow};
use wf_reader::{Reader, scalar};

/// A card's or an account's number as people type it: in groups, and perhaps with a digit too few.
static LONG_NUMBER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\d(?:[ .-]?\d){8,}").expect("the pattern is a constant"));

pub(super) struct Mask<'a> {
    menu: &'a Menu<'a>,
    reader: &'a Reader,
    /// Of the `sensitive` slots.
    types: Vec<&'a Type>,
    /// The values that they have had, by their letters and digits alone.
    secrets: Vec<String>,
    /// What each placeholder stands for.
    hidden: Vec<String>,
}

/// `key` may have a sub-flow's scope before the name, and a field after it.
pub(crate) fn is_sensitive(workflow: &Workflow, key: &str) -> bool {
    let name = key.rsplit('/').next().and_then(|it| it.split('.').next());
    name.is_some_and(|it| workflow.personal.sensitive.contains(it))
}

fn placeholder(index: usize) -> String {
    format!("[hidden {}]", index + 1)
}

/// The letters and digits in lower case, and for each byte of them the place of its letter in `text`.
fn squeezed(text: &str) -> (String, Vec<Range<usize>>) {
    let (mut plain, mut places) = (String::new(), Vec::new());
    for (at, letter) in text.char_indices().filter(|it| it.1.is_alphanumeric()) {
        plain.extend(letter.to_lowercase());
        places.resize(plain.len(), at..at + letter.len_utf8());
    }
    (plain, places)
}

impl<'a> Mask<'a> {
    pub(super) fn new(menu: &'a Menu<'a>, reader: &'a Reader) -> Self {
        let slots = menu.workflow.flows.values().flat_map(|flow| &flow.slots);
        let types = slots.filter(|it| is_sensitive(menu.workflow, it.0)).map(|it| &it.1.ty).collect();
        let secrets = menu.transcript.secrets().iter().map(|it| squeezed(it).0).filter(|it| !it.is_empty());
        Self { menu, reader, types, secrets: secrets.collect(), hidden: Vec::new() }
    }

    /// However a secret is spaced or written, as long as it is not the middle of a longer word.
    fn known_places(&self, text: &str) -> Vec<Range<usize>> {
        if self.secrets.is_empty() {
            return vec![];
        }
        let (plain, places) = squeezed(text);
        let found = self.secrets.iter().flat_map(|secret| plain.match_indices(secret));
        let stands_apart = |at: &Range<usize>| {
            let sides = [text[..at.start].chars().next_back(), text[at.end..].chars().next()];
            at.len() > 6 || sides.into_iter().flatten().all(|it| !it.is_ascii_alphanumeric())
        };
        found.map(|(at, secret)| places[at].start..places[at + secret.len() - 1].end).filter(stands_apart).collect()
    }

    fn replace(&mut self, text: &str, mut places: Vec<Range<usize>>) -> String {
        places.sort_by_key(|it| (it.start, std::cmp::Reverse(it.end)));
        let (mut shown, mut from) = (String::new(), 0);
        for at in places {
            if at.start >= from {
                shown += &text[from..at.start];
                shown += &self.hide_whole(&text[at.clone()]);
            }
            from = from.max(at.end);
        }
        shown + &text[from..]
    }

    pub(super) fn hide_whole(&mut self, secret: &str) -> String {
        placeholder(self.hidden.iter().position(|it| it == secret).unwrap_or_else(|| {
            self.hidden.push(secret.to_owned());
            self.hidden.len() - 1
        }))
    }

    pub(super) fn hide(&mut self, text: &str) -> String {
        self.replace(text, self.known_places(text))
    }

    /// A user's cleaned words may also hold values that no slot has taken yet.
    pub(super) fn hide_typed(&mut self, text: &str) -> String {
        let mut places = self.known_places(text);
        places.extend(self.types.iter().flat_map(|ty| self.reader.places_of(self.menu, ty, text)));
        if self.types.iter().any(|ty| matches!(scalar(ty), Type::Pattern(_) | Type::Int(_))) {
            places.extend(LONG_NUMBER.find_iter(text).map(|it| it.range()));
        }
        self.replace(text, places)
    }

    fn hide_json(&mut self, json: &Json) -> Json {
        match json {
            Json::String(text) => self.hide(text).into(),
            Json::Number(number) => self.hide(&number.to_string()).into(),
            Json::Array(all) => all.iter().map(|it| self.hide_json(it)).collect(),
            Json::Object(fields) => fields.iter().map(|(name, it)| (name, self.hide_field(name, it))).collect(),
            Json::Null | Json::Bool(_) => json.clone(),
        }
    }

    pub(super) fn hide_field(&mut self, name: &str, value: &Json) -> Json {
        if is_sensitive(self.menu.workflow, name) {
            return self.hide_whole(&value.as_str().map_or_else(|| value.to_string(), str::to_owned)).into();
        }
        self.hide_json(value)
    }

    pub(super) fn reveal(&self, text: &str) -> String {
        let hidden = self.hidden.iter().enumerate();
        hidden.fold(text.to_owned(), |text, (index, secret)| text.replace(&placeholder(index), secret))
    }
}
