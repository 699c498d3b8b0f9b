//! Slots as the fields of an answer. A model copies a value's words, or picks a label and quotes the words for it.

use wf_engine::Offered;
use wf_lang::{Json, Name, Slot, Type};

use super::own::Choice;
use super::{examples, key};
use crate::llm::{Shape, clip};
use wf_reader::read::{Claim, Message, Verified, scalar};

const MAX_FIELDS: usize = 48;
/// Anthropic's limit on fields that may be null. Each further field is a list of at most one.
const MAX_NULLABLE: usize = 16;
const MAX_OPTIONS: usize = 50;
const MAX_ELEMENTS: usize = 64;

pub(super) struct Field<'a> {
    pub(super) key: String,
    pub(super) name: &'a Name,
    pub(super) slot: &'a Slot,
    /// `None` for a value that is copied from the message.
    labels: Option<Vec<Label>>,
    is_list: bool,
}

struct Label {
    key: String,
    value: Json,
    meaning: String,
}

#[derive(Default)]
pub(super) struct Fields<'a>(pub(super) Vec<Field<'a>>);

fn labels(slot: &Slot, offered: Option<&Offered>, examples_each: usize) -> Option<Vec<Label>> {
    let mut labels: Vec<Label> = Vec::new();
    let mut add = |name: &str, value: Json, meaning: String| {
        labels.push(Label { key: key(name, labels.iter().map(|it| &it.key)), value, meaning });
    };
    match (offered, scalar(&slot.ty)) {
        // The options' own words come from tools, so they go with the data.
        (Some(offered), _) => (1..)
            .zip(offered.shown().into_iter().take(MAX_OPTIONS))
            .for_each(|(number, it)| add(&format!("option_{number}"), it.value.clone(), String::new())),
        (None, Type::Bool) => {
            [("yes", true), ("no", false)].into_iter().for_each(|it| add(it.0, it.1.into(), String::new()))
        }
        (None, Type::Enum(values)) => {
            values
                .variants
                .iter()
                .for_each(|it| add(&it.name, (*it.name).into(), examples(&it.examples, examples_each)));
        }
        _ => return None,
    }
    Some(labels)
}

fn kind(ty: &Type) -> String {
    match ty {
        Type::Pattern(pattern) => format!("a code that matches {}", clip(&pattern.source, 200)),
        Type::Email => "an email address".into(),
        Type::Money(..) => "an amount of money".into(),
        _ if let Some(unit) = ty.unit() => format!("a quantity, such as 2 {}, in any unit", unit.symbol()),
        Type::Int(_) | Type::Decimal(_) => "a number".into(),
        Type::Date => "a date".into(),
        Type::Duration => "a length of time".into(),
        Type::Record(_) => "a limit or a range, with its words such as \"under\"".into(),
        _ => "text".into(),
    }
}

impl<'a> Fields<'a> {
    /// Slots that share a name and a type share a field.
    pub(super) fn add(&mut self, name: &'a Name, slot: &'a Slot, offered: Option<&Offered>, examples_each: usize) {
        let has_options = offered.is_some_and(|it| !it.options.is_empty());
        let ty = scalar(&slot.ty);
        let is_single = ty.range_of().is_some() || !matches!(ty, Type::Record(_) | Type::Map(_) | Type::List(_));
        let is_readable = has_options || !slot.chosen && is_single;
        if !is_readable || self.0.len() == MAX_FIELDS || self.0.iter().any(|it| it.is(name, slot)) {
            return;
        }
        let reserved = ["intent".to_owned()];
        self.0.push(Field {
            key: key(name, self.0.iter().map(|it| &it.key).chain(&reserved)),
            name,
            slot,
            labels: labels(slot, offered, examples_each),
            is_list: matches!(slot.ty.required(), Type::List(_)),
        });
    }

    pub(super) fn shapes(&self) -> impl Iterator<Item = (String, Shape)> {
        self.0.iter().enumerate().map(|(index, field)| {
            let one = Box::new(match &field.labels {
                None => Shape::Text,
                Some(labels) => Shape::Object(vec![
                    ("quote".into(), Shape::Text),
                    ("value".into(), Shape::OneOf(labels.iter().map(|it| it.key.clone()).collect())),
                ]),
            });
            let shape = match field.is_list {
                true => Shape::List(one, MAX_ELEMENTS),
                false if index < MAX_NULLABLE => Shape::Nullable(one),
                false => Shape::List(one, 1),
            };
            (field.key.clone(), shape)
        })
    }

    pub(super) fn describe(&self) -> String {
        let line = |(index, field): (usize, &Field<'_>)| {
            let what = match &field.labels {
                None => format!("{}, copied exactly", kind(scalar(&field.slot.ty))),
                Some(labels) => {
                    let values: Vec<_> = labels.iter().map(|it| format!("{}{}", it.key, it.meaning)).collect();
                    format!(
                        "{{\"quote\": the few words that show it, copied exactly, \"value\": {}}}",
                        values.join(" | ")
                    )
                }
            };
            let list =
                if field.is_list || index >= MAX_NULLABLE { "a list, empty if none is given; each is " } else { "" };
            format!("- {} ({}): {list}{what}\n", field.key, field.slot.called[0])
        };
        self.0.iter().enumerate().map(line).collect()
    }
}

impl Field<'_> {
    pub(super) fn is(&self, name: &Name, slot: &Slot) -> bool {
        self.name == name && self.slot.ty == slot.ty && self.slot.chosen == slot.chosen
    }

    /// The values that an answer gives for it and that the message bears out. `None` is one that cannot be taken.
    pub(super) fn values(&self, answer: &Json, message: &Message<'_>, dropped: &mut Vec<String>) -> Vec<Option<Json>> {
        let given = &answer[&self.key];
        let mut values = Vec::new();
        for one in given.as_array().map_or(std::slice::from_ref(given), Vec::as_slice).iter().take(MAX_ELEMENTS) {
            let label = self.labels.iter().flatten().find(|it| one["value"] == it.key);
            let (claim, shown) = match (one.as_str().map(str::trim), label) {
                (Some(""), _) | (None, None) => continue,
                (Some(words), _) => (Claim::Written(words), words),
                (None, Some(label)) => {
                    (Claim::Label(&label.value, one["quote"].as_str().unwrap_or_default()), &*label.key)
                }
            };
            let shown = format!("{} = {:?}", self.name, clip(shown, 80));
            let value = match message.verify(self.name, self.slot, claim) {
                Verified::Stands(value) => value,
                Verified::Corrected(value) => {
                    dropped.push(format!("{shown}: the parsers read {}", value.clone().unwrap_or_default()));
                    value
                }
                Verified::Unfounded(why) => {
                    dropped.push(format!("{shown}: {why}"));
                    continue;
                }
            };
            values.extend(Some(value).filter(|it| !values.contains(it)));
        }
        values
    }

    /// The parsers' value in place of none: an id or an address that the model missed, or a number that it got wrong.
    pub(super) fn overlooked(&self, answer: &Json, message: &Message<'_>) -> Option<Option<Json>> {
        let is_identifier = matches!(scalar(&self.slot.ty), Type::Pattern(_) | Type::Email);
        let has_tried = answer[&self.key].as_str().is_some_and(|it| it.contains(|c: char| c.is_ascii_digit()));
        message.sole_value(self.name).filter(|_| self.labels.is_none() && (is_identifier || has_tried))
    }

    pub(super) fn choices(&self, offered: Option<&Offered>) -> Vec<Choice> {
        let mut shown = offered.iter().flat_map(|it| it.shown()).map(|it| it.label.clone());
        let choice = |it: &Label| Choice {
            name: it.key.clone(),
            meaning: shown.next().unwrap_or_else(|| format!("{}{}", it.key, it.meaning)),
        };
        self.labels.iter().flatten().map(choice).collect()
    }

    /// The labels of the options, by their keys, if it is chosen from a list.
    pub(super) fn options(&self, offered: &Offered) -> Json {
        let labels = self.labels.iter().flatten().zip(offered.shown());
        labels.map(|(label, option)| (label.key.clone(), Json::from(clip(&option.label, 200)))).collect()
    }
}
