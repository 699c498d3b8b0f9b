//! What the options of a list can be described by.

use std::ops::Range;

use wf_engine::Offer;
use wf_lang::{Currency, Type, Value, Variant};

use wf_text::parse::clean;
use wf_text::words::{Kind, Token, tokens};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sort {
    /// The field `name` or `title`, which says what a thing is.
    Name,
    /// What a typed answer gives.
    Key,
    Id,
    Other,
}

pub(super) struct Trait<'a> {
    pub(super) field: Vec<String>,
    /// `None` for a word of the label.
    pub(super) value: Option<&'a Value>,
    pub(super) words: Vec<String>,
    pub(super) sort: Sort,
    /// Which record of a list within the option it belongs to; 0 if to the option itself.
    pub(super) group: usize,
}

/// As [`tokens`], but with a number apart from its unit, so that "16GB" is "16 GB".
pub(super) fn pieces(text: &str, range: Range<usize>) -> Vec<Token> {
    let split = |token: Token| {
        let digits = token.word.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(0);
        let (number, unit) = token.word.split_at(digits);
        if digits == 0 || !unit.chars().all(char::is_alphabetic) || ["st", "nd", "rd", "th"].contains(&unit) {
            return vec![token];
        }
        let piece = |word: &str, range| Token { word: word.into(), range, kind: Kind::Word };
        let middle = token.range.start + digits;
        vec![piece(number, token.range.start..middle), piece(unit, middle..token.range.end)]
    };
    tokens(text, range).into_iter().flat_map(split).collect()
}

fn words_of(text: &str) -> Vec<String> {
    let text = clean(text);
    pieces(&text, 0..text.len()).into_iter().filter(|it| it.kind == Kind::Word).map(|it| it.word).collect()
}

struct Gatherer<'a, 'o> {
    traits: Vec<Trait<'a>>,
    groups: usize,
    key: Option<&'o wf_lang::Json>,
    currency: Currency,
}

impl<'a> Gatherer<'a, '_> {
    fn gather(&mut self, name: &str, value: &'a Value, group: usize) {
        let texts = match value {
            Value::Record(fields) => return fields.iter().for_each(|(name, it)| self.gather(name, it, group)),
            Value::List(elements) => {
                for element in elements.iter() {
                    let is_own = group == 0 && matches!(element, Value::Record(_));
                    self.groups += usize::from(is_own);
                    self.gather(name, element, if is_own { self.groups } else { group });
                }
                return;
            }
            Value::None => return,
            Value::Bool(_) => vec![String::new()],
            Value::DateTime(instant) => vec![instant.date().to_string()],
            Value::Money(amount) => vec![amount.to_string(), amount.normalize().to_string()],
            other => vec![other.display(self.currency)],
        };
        let sort = match name {
            "name" | "title" => Sort::Name,
            _ if group == 0 && self.key == Some(&value.to_json()) => Sort::Key,
            _ if name == "id" || name.ends_with("_id") => Sort::Id,
            _ => Sort::Other,
        };
        let of =
            |text: &String| Trait { field: words_of(name), value: Some(value), words: words_of(text), sort, group };
        self.traits.extend(texts.iter().map(of));
    }
}

pub(super) fn of_value<'a>(value: &'a Value, key: Option<&wf_lang::Json>, currency: Currency) -> Vec<Trait<'a>> {
    let mut gatherer = Gatherer { traits: vec![], groups: 0, key, currency };
    gatherer.gather("", value, 0);
    gatherer.traits
}

pub(super) fn of_offer(offer: &Offer, currency: Currency) -> Vec<Trait<'_>> {
    let mut traits = of_value(offer.known_by.as_ref().unwrap_or(&offer.element), Some(&offer.value), currency);
    super::times::lead_with_own_time(&mut traits, &offer.label, currency);
    let plain = |words, sort| Trait { field: vec![], value: None, words, sort, group: 0 };
    if let Some(key) = offer.value.as_str().filter(|_| traits.iter().all(|it| it.sort != Sort::Key)) {
        traits.push(plain(words_of(key), Sort::Key));
    }
    for word in words_of(&offer.label).into_iter().filter(|_| offer.known_by.is_none()) {
        if word.starts_with(char::is_alphanumeric)
            && traits.iter().all(|it| !it.words.contains(&word) && !it.field.contains(&word))
        {
            traits.push(plain(vec![word], Sort::Other));
        }
    }
    traits
}

/// The values of every enum in a type.
pub(super) fn variants_in(ty: &Type) -> Vec<&Variant> {
    match ty.required() {
        Type::Enum(values) => values.variants.iter().collect(),
        Type::List(element) => variants_in(element),
        Type::Record(record) => record.fields.values().flat_map(|it| variants_in(&it.ty)).collect(),
        _ => vec![],
    }
}

/// What has the label `MIA` also goes by that label's examples, such as "Miami".
pub(super) fn add_synonyms(traits: &mut Vec<Trait<'_>>, variants: &[&Variant]) {
    for at in 0..traits.len() {
        let Some(Value::Text(label)) = traits[at].value else { continue };
        for example in variants.iter().filter(|it| *it.name == **label).flat_map(|it| &it.examples) {
            let Trait { field, value, group, .. } = &traits[at];
            traits.push(Trait {
                field: field.clone(),
                value: *value,
                words: words_of(example),
                sort: Sort::Other,
                group: *group,
            });
        }
    }
}
