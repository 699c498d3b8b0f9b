//! Holding a model's values against the message. A value comes from the parsers; the model only says which one.

use std::ops::Range;

use wf_engine::Question;
use wf_lang::{Json, Name, Slot, Type};

use super::{Message, scalar};
use wf_text::parse::{Found, clean};
use wf_text::words::{Phrases, Token, stem, words};

const NOT_FOUND: &str = "the parsers find no such value in the message";

pub enum Claim<'a> {
    /// A value, or the words for it.
    Written(&'a str),
    /// A label or an option, and the words that are said to show it.
    Label(&'a Json, &'a str),
}

/// A value of `None` cannot be taken: it is an ambiguous date, say, or in another currency.
pub enum Verified {
    Stands(Option<Json>),
    /// The parsers read it otherwise.
    Corrected(Option<Json>),
    Unfounded(&'static str),
}

fn overlap(left: &Range<usize>, right: &Range<usize>) -> bool {
    left.start < right.end && right.start < left.end
}

/// Where some words stand in a text, whatever their case, other than inside a longer word.
fn locate(text: &str, words: &str) -> Option<Range<usize>> {
    let (lower, words) = (text.to_ascii_lowercase(), words.to_ascii_lowercase());
    // Scripts without spaces have no word boundaries to go by.
    let joins = |left: Option<char>, right: Option<char>| {
        [left, right].iter().all(|c| c.is_some_and(|c| c.is_alphanumeric() && c < '\u{800}'))
    };
    let is_boundary = |at: usize| !joins(text[..at].chars().next_back(), text[at..].chars().next());
    let found = lower.match_indices(&words).map(|(at, _)| at..at + words.len());
    found.filter(|_| words.contains(char::is_alphanumeric)).find(|it| is_boundary(it.start) && is_boundary(it.end))
}

impl Message<'_> {
    pub fn verify(&self, name: &Name, slot: &Slot, claim: Claim<'_>) -> Verified {
        match (claim, scalar(&slot.ty)) {
            (Claim::Label(value, quote), _) => {
                let quote = clean(quote);
                match locate(&self.text, quote.trim_matches(|c: char| !c.is_alphanumeric())) {
                    Some(at) if self.could_show(name, slot, value, &at) => Verified::Stands(Some(value.clone())),
                    Some(_) => Verified::Unfounded("its quote is about something else"),
                    None => Verified::Unfounded("its quote is not in the message"),
                }
            }
            (Claim::Written(words), Type::Text(_)) => {
                let as_typed = locate(self.original, words).map(|at| Json::from(&self.original[at]));
                let text = as_typed.or_else(|| self.verbatim(&self.text[locate(&self.text, &clean(words))?]));
                text.map_or(Verified::Unfounded("it is not in the message"), |it| Verified::Stands(Some(it)))
            }
            (Claim::Written(words), ty) => self.verify_parsed(name, ty, &clean(words)),
        }
    }

    /// Models that feel bound to give a label quote whatever is there. So for a slot that nobody asked about, a quote
    /// does not count if it is another value, or only names a task or a slot, unless it has the label's own words.
    fn could_show(&self, name: &Name, slot: &Slot, value: &Json, quote: &Range<usize>) -> bool {
        let is_asked = self.asked().iter().any(|it| it.name == *name);
        if is_asked || matches!(self.menu.question, Question::Extraction(_)) {
            return true;
        }
        let quoted: Vec<Token> = self.tokens.iter().filter(|it| overlap(&it.range, quote)).cloned().collect();
        let labels = if let Type::Enum(all) = scalar(&slot.ty) { all.variants.as_slice() } else { &[] };
        let own = labels.iter().filter(|it| *value == *it.name);
        let own = own.flat_map(|it| it.examples.iter().cloned().chain([it.name.replace('_', " ")]));
        let flows = self.menu.flows.iter().copied().chain(self.menu.flow);
        let names = flows.flat_map(|flow| {
            let others = flow.slots.iter().filter(|it| it.0 != name).flat_map(|it| &it.1.called);
            others.chain([&flow.about]).flat_map(|it| words(it))
        });
        let names: Vec<Token> = names.collect();
        let says_more = |token: &Token| names.iter().all(|it| stem(&it.word) != stem(&token.word));
        Phrases::new(own).occurs_in(&quoted)
            || !self.mentions.iter().any(|it| overlap(&it.range, quote))
                && self.words.content(&quoted).iter().any(says_more)
    }

    fn verify_parsed(&self, name: &Name, ty: &Type, words: &str) -> Verified {
        let finds = self.candidates(name, ty);
        let meant = ty.decode(&words.into()).or_else(|_| ty.decode(&words.parse().unwrap_or_default())).ok();
        let is_meant = |it: &&Found<Option<Json>>| {
            meant.is_some() && it.value.as_ref().and_then(|value| ty.decode(value).ok()) == meant
        };
        if let Some(found) = finds.iter().find(is_meant) {
            return Verified::Stands(found.value.clone());
        }
        let quoted = locate(&self.text, words);
        let within: Vec<_> =
            finds.iter().filter(|it| quoted.as_ref().is_some_and(|at| overlap(at, &it.range))).collect();
        match (within.as_slice(), quoted) {
            ([only], Some(at)) if at.start <= only.range.start && only.range.end <= at.end => {
                Verified::Stands(only.value.clone())
            }
            ([only], _) => Verified::Corrected(only.value.clone()),
            // "500" for "under $1,500" is a misreading. "450" for "half of $900" is the model's own.
            ([], None) => {
                let runs = || words.split(|c: char| !c.is_ascii_digit()).filter(|run| run.len() > 1);
                let is_copied = |it: &&Found<_>| runs().any(|run| self.text[it.range.clone()].contains(run));
                match finds.iter().filter(is_copied).collect::<Vec<_>>()[..] {
                    [only] => Verified::Corrected(only.value.clone()),
                    _ => Verified::Unfounded(NOT_FOUND),
                }
            }
            _ => Verified::Unfounded(NOT_FOUND),
        }
    }

    /// The one value in the message that can only be this slot's, if there is one.
    pub fn sole_value(&self, name: &Name) -> Option<Option<Json>> {
        let mut own = self.mentions.iter().filter(|it| !it.withdrawn && it.slots.contains(name));
        let only = own.next().filter(|_| own.next().is_none())?;
        only.slots.iter().all(|slot| slot == name).then(|| only.value.clone())
    }

    /// The values of a type in the message, but for those taken back, and the parts of an id, a date or the like.
    fn candidates(&self, name: &Name, ty: &Type) -> Vec<Found<Option<Json>>> {
        let claimed = self.mentions.iter().filter(|it| it.slots.contains(name));
        let mut finds: Vec<_> = claimed.map(|it| Found { value: it.value.clone(), range: it.range.clone() }).collect();
        // The model may say what a bare number is for, but not that it is an id without its prefix.
        let further = self.parse(ty, !matches!(ty, Type::Pattern(_))).into_iter().map(|it| it.0);
        let further: Vec<_> =
            further.filter(|it| finds.iter().all(|known| !overlap(&known.range, &it.range))).collect();
        finds.extend(further);
        finds.sort_by_key(|it| it.range.start);
        let ranges: Vec<_> = finds.iter().map(|it| it.range.clone()).collect();
        let mut withdrawn = self.withdrawn(&ranges, |_| true).into_iter();
        finds.retain(|found| {
            let mut around = self.mentions.iter().filter(|it| overlap(&it.range, &found.range));
            withdrawn.next() == Some(false)
                && around
                    .all(|it| !it.withdrawn && found.range.start <= it.range.start && it.range.end <= found.range.end)
        });
        finds
    }
}
