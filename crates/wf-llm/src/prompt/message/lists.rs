//! The lists that the running task chooses from, as far as the user may know them.

use std::collections::HashSet;

use serde::Serialize;
use wf_engine::{Menu, MenuSlot, Offer, Offered, Question};
use wf_lang::{Currency, Json, Value};
use wf_reader::Reader;
use wf_text::words::{stem, words};

use crate::llm::clip;
use crate::prompt::Keyed;
use crate::prompt::mask::{Mask, is_sensitive};

const MAX_OPTIONS: usize = 100;
const MAX_LABEL_CHARS: usize = 300;
const MAX_DETAIL_CHARS: usize = 800;

pub(super) struct Lists<'a>(Keyed<List<'a>>);

pub(super) struct List<'a> {
    pub(super) slot: &'a MenuSlot<'a>,
    offered: &'a Offered,
    /// Numbered from 1. Those that the user was shown come first, so the numbers are theirs.
    options: Vec<&'a Offer>,
}

#[derive(Serialize)]
pub(super) struct Described {
    list: String,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    several: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    in_place_of: Option<String>,
    options: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    not_offered: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    chosen: Vec<String>,
}

/// Its values without the names of the fields, which would double the length of every option.
fn values_in(value: &Value, currency: Currency, is_wanted: &impl Fn(&str) -> bool) -> String {
    let joined = |all: &mut dyn Iterator<Item = &Value>, between: &str| {
        let parts = all.map(|it| values_in(it, currency, is_wanted)).filter(|it| !it.is_empty());
        parts.collect::<Vec<_>>().join(between)
    };
    match value {
        Value::None => String::new(),
        Value::List(all) => joined(&mut all.iter(), "; "),
        Value::Record(fields) => joined(&mut fields.values(), ", "),
        single => Some(single.display(currency)).filter(|it| is_wanted(it)).unwrap_or_default(),
    }
}

fn stems(text: &str) -> HashSet<String> {
    let telling = words(text).into_iter().filter(|it| it.word.len() > 2 || it.word.contains(char::is_numeric));
    telling.map(|it| stem(&it.word)).collect()
}

/// An option's label, and what else its author lets users know it by. Its other fields may not be theirs to see.
fn text_of(option: &Offer, currency: Currency, is_detailed: bool) -> String {
    let label = clip(&option.label, MAX_LABEL_CHARS);
    let key = option.value.as_str().filter(|it| !label.contains(it)).map(|it| clip(it, MAX_LABEL_CHARS));
    let details = option.known_by.iter().filter(|_| is_detailed).flat_map(|all| match all {
        Value::Record(fields) => fields.iter().map(|(name, it)| (format!("{name}: "), it)).collect(),
        other => vec![(String::new(), other)],
    });
    let details = details.filter_map(|(name, it)| {
        let text = values_in(it, currency, &|_| true);
        (!label.contains(&text) && key.as_ref() != Some(&text)).then(|| name + &text)
    });
    let details: Vec<String> = key.iter().cloned().chain(details).collect();
    if details.is_empty() { label } else { format!("{label} [{}]", clip(&details.join(" | "), MAX_DETAIL_CHARS)) }
}

impl<'a> Lists<'a> {
    pub(super) fn new(menu: &'a Menu<'a>) -> Self {
        let typed = menu.transcript.lines().filter(|it| it.is_users).map(|it| &*it.text);
        let said: HashSet<String> = typed.chain(menu.messages.iter().map(String::as_str)).flat_map(stems).collect();
        // Only a message can correct an earlier choice.
        let may_correct = menu.running && !matches!(menu.question, Question::Description);
        let open = menu.slots.iter().filter(|it| it.asked.is_some() || may_correct && !it.is_spent);
        let list = |slot: &'a MenuSlot<'a>| {
            let offered = slot.offered.filter(|it| !it.options.is_empty())?;
            let (mut options, currency) = (offered.shown(), menu.workflow.currency);
            let words_of = |option: &Offer| stems(&text_of(option, currency, true));
            let common = offered.options.iter().map(words_of).reduce(|all, one| &all & &one).unwrap_or_default();
            let common = if offered.options.len() > 1 { common } else { HashSet::new() };
            // One that is not listed is not the user's to see, until they have named something of it.
            let is_named = |it: &Offer| words_of(it).iter().any(|word| said.contains(word) && !common.contains(word));
            let is_shown = |option: &Offer| options.iter().any(|it| std::ptr::eq(*it, option));
            let others: Vec<_> =
                offered.options.iter().filter(|it| !is_shown(it) && (!it.is_unlisted || is_named(it))).collect();
            options.extend(others);
            if options.len() > MAX_OPTIONS {
                // The first keep the numbers that the user saw.
                options[MAX_OPTIONS / 2..].sort_by_key(|it| !is_named(it));
                options.truncate(MAX_OPTIONS);
            }
            Some((slot.name.rsplit('/').next()?, List { slot, offered, options }))
        };
        Self(Keyed::new(open.filter_map(list)))
    }

    pub(super) fn get(&self, key: &str) -> Option<&List<'a>> {
        self.0.get(key)
    }

    pub(super) fn key_of(&self, slot: &MenuSlot<'_>) -> Option<&str> {
        self.0.key_of(|it| it.slot.name == slot.name)
    }

    pub(super) fn describe(&self, menu: &Menu<'_>, mask: &mut Mask<'_>) -> Vec<Described> {
        self.0.0.iter().map(|(key, list)| list.describe(key, menu, mask)).collect()
    }
}

impl List<'_> {
    /// The keys of the options with these numbers. `None` if one of them is no option's.
    pub(super) fn keys(&self, numbers: &Json) -> Option<Vec<Json>> {
        let option = |number: &Json| self.options.get(number.as_str()?.trim().parse::<usize>().ok()?.checked_sub(1)?);
        numbers.as_array()?.iter().map(|it| Some(option(it)?.value.clone())).collect()
    }

    fn describe(&self, key: &str, menu: &Menu<'_>, mask: &mut Mask<'_>) -> Described {
        let currency = menu.workflow.currency;
        let is_sensitive = is_sensitive(menu.workflow, &self.slot.name);
        let (mut options, mut not_offered, mut chosen) = (Vec::new(), Vec::new(), Vec::new());
        let mut held = Reader::held_options(self.slot);
        for (number, option) in (1..).zip(&self.options) {
            let text = text_of(option, currency, self.slot.asked.is_some());
            let line = format!("{number}. {}", if is_sensitive { mask.hide_whole(&text) } else { mask.hide(&text) });
            if let Some(at) = held.iter().position(|it| *it == option.value) {
                held.remove(at);
                chosen.push(number.to_string());
            }
            match option.is_unlisted {
                true if self.slot.asked.is_none() && self.offered.like.is_none() => {}
                true => not_offered.push(line),
                false => options.push(line),
            }
        }
        let lists = menu.slots.iter().filter_map(|it| it.offered).flat_map(Offered::shown);
        let lines = menu.transcript.lines().map(|it| &*it.text);
        let seen: Vec<&str> = lists.map(|it| &*it.label).chain(lines).chain([&*menu.wording]).collect();
        let is_seen = |text: &str| seen.iter().any(|it| it.contains(text));
        let like = self.offered.like.as_ref().map(|it| clip(&values_in(it, currency, &is_seen), MAX_LABEL_CHARS));
        let in_place_of = like.filter(|it| !it.is_empty()).map(|it| mask.hide(&it));
        Described { list: key.into(), several: self.offered.many, in_place_of, options, not_offered, chosen }
    }
}
