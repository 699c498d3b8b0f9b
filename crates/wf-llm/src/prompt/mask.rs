//! Keeps `sensitive` values from a model. It sees a placeholder for each, and can give that as a slot's value.

use std::ops::Range;

use wf_engine::Menu;
use wf_lang::{Json, Name, Value, Workflow};
use wf_text::Spotter;
use wf_text::parse::clean;

pub(super) struct Mask<'a> {
    menu: &'a Menu<'a>,
    spotter: Spotter,
    /// The values that `sensitive` names have had, by their letters and digits alone.
    secrets: Vec<String>,
    /// What each placeholder stands for.
    hidden: Vec<String>,
}

/// `key` may have a sub-flow's scope before the name, and a field after it.
pub(crate) fn is_sensitive(workflow: &Workflow, key: &str) -> bool {
    let name = key.rsplit('/').next().and_then(|it| it.split('.').next());
    name.is_some_and(|it| workflow.secrecy().names().contains(it))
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
    pub(super) fn new(menu: &'a Menu<'a>) -> Self {
        let spotter = Spotter::new(menu.workflow, menu.locale, menu.workflow.secrecy().names());
        let secrets = menu.secrets.iter().map(|it| squeezed(it).0).filter(|it| !it.is_empty());
        Self { menu, spotter, secrets: secrets.collect(), hidden: Vec::new() }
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
        places.extend(self.spotter.find(text, self.menu.today).into_iter().map(|it| it.range));
        self.replace(text, places)
    }

    /// Its texts may be a user's words.
    pub(super) fn hide_value(&mut self, value: &Value) -> Value {
        match value {
            Value::None | Value::Bool(_) => value.clone(),
            Value::List(all) => Value::List(all.iter().map(|it| self.hide_value(it)).collect()),
            Value::Record(fields) => {
                let field = |(name, it): (&Name, &Value)| {
                    let is_secret = is_sensitive(self.menu.workflow, name) && *it != Value::None;
                    let whole = is_secret.then(|| self.hide_whole(&it.display(self.menu.workflow.currency)));
                    (self.hide(name).into(), whole.map_or_else(|| self.hide_value(it), Value::text))
                };
                Value::record(fields.iter().map(field).collect::<Vec<_>>())
            }
            Value::Text(text) if !self.spotter.find(&clean(text), self.menu.today).is_empty() => {
                Value::text(self.hide_typed(&clean(text)))
            }
            single => {
                let printed = single.display(self.menu.workflow.currency);
                Some(self.hide(&printed)).filter(|it| *it != printed).map_or_else(|| single.clone(), Value::text)
            }
        }
    }

    pub(super) fn has_hidden(&self) -> bool {
        !self.hidden.is_empty()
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

    pub(super) fn reveal_json(&self, json: &Json) -> Json {
        match json {
            Json::String(text) => self.reveal(text).into(),
            Json::Array(all) => all.iter().map(|it| self.reveal_json(it)).collect(),
            Json::Object(fields) => fields.iter().map(|(name, it)| (self.reveal(name), self.reveal_json(it))).collect(),
            other => other.clone(),
        }
    }

    pub(super) fn reveal(&self, text: &str) -> String {
        let hidden = self.hidden.iter().enumerate();
        hidden.fold(text.to_owned(), |text, (index, secret)| text.replace(&placeholder(index), secret))
    }
}
