//! A filter as a message changes it.

use std::collections::BTreeSet;
use std::ops::Bound::{Excluded, Unbounded};

use rust_decimal::Decimal;
use wf_lang::catalogue::{Criterion, Facet, Filter, Interval, Lean, NAME};
use wf_lang::{Name, Value};

use super::english::{FRESH_STARTS, REFINEMENTS, REQUESTS};
use super::glossary::Sense;
use super::references::Shown;
use super::sentence::{Kind, Sentence};

/// What a criterion's term can hold.
const MAX_NAME_CHARS: usize = 200;

#[derive(Default)]
pub(super) struct Edit {
    pub(super) filter: Filter,
    /// The fields that the message has set or cleared.
    pub(super) touched: BTreeSet<Name>,
    /// Whether anything in it was understood.
    pub(super) is_understood: bool,
    /// It names an amount in another currency.
    pub(super) is_foreign: bool,
}

impl Edit {
    pub(super) fn interval(&self, field: &Facet) -> Option<Interval> {
        if let Some(Criterion::Within(interval)) = self.filter.criteria.get(&field.name) {
            Some(*interval)
        } else {
            None
        }
    }

    pub(super) fn has_touched(&self, field: &Facet) -> bool {
        self.touched.contains(&field.name)
    }

    pub(super) fn set(&mut self, field: &Facet, criterion: Option<Criterion>) {
        match criterion.filter(|it| !it.is_void()) {
            Some(criterion) => self.filter.criteria.insert(field.name.clone(), criterion),
            None => self.filter.criteria.shift_remove(&field.name),
        };
        self.touched.insert(field.name.clone());
        self.is_understood = true;
    }

    /// A new limit keeps the one on the other side, unless they conflict.
    pub(super) fn limit(&mut self, field: &Facet, new: Interval) {
        let old = self.interval(field).unwrap_or(Interval::ALL);
        let either = |new, old| if new == Unbounded { old } else { new };
        let both = Interval { low: either(new.low, old.low), high: either(new.high, old.high) };
        let is_point = matches!(both.ends(), [low, high] if low == high);
        self.set(field, Some(Criterion::Within(if both.is_empty() || is_point { new } else { both })));
    }

    /// "Cheaper", "bigger". A hard limit on the field's better side stays, even if a dearer item was last talked about.
    pub(super) fn go_beyond(&mut self, field: &Facet, lean: Lean, value: Decimal) {
        let (new, old) = (Interval::towards(lean, Excluded(value)), self.interval(field).unwrap_or(Interval::ALL));
        let side = field.prefer.filter(|_| field.relax.is_none()).unwrap_or(lean);
        let both = new.intersection(Interval::towards(side, if side == Lean::Low { old.high } else { old.low }));
        self.set(field, Some(Criterion::Within(if both.is_empty() { new } else { both })));
    }

    /// A vague word gives way to a number in the same message, and loosens no limit from an earlier one.
    pub(super) fn mean(&mut self, field: &Facet, meaning: &Criterion) {
        let tightened = match (meaning, self.interval(field), self.filter.criteria.get(&field.name)) {
            _ if self.has_touched(field) => return,
            (Criterion::Within(new), Some(old), _) => {
                Some(old.intersection(*new)).filter(|it| !it.is_empty()).map(Criterion::Within)
            }
            (Criterion::Text { any, none }, _, Some(Criterion::Text { none: excluded, .. })) => {
                Some(Criterion::Text { any: any.clone(), none: [&excluded[..], none].concat() })
            }
            _ => None,
        };
        self.set(field, tightened.or(Some(meaning.clone())));
    }

    pub(super) fn rank(&mut self, ranking: Name) {
        (self.filter.rank, self.is_understood) = (Some(ranking), true);
    }
}

impl Sentence<'_> {
    pub(super) fn edit(&mut self, held: &Filter, shown: &Shown<'_>) -> Edit {
        let mut edit = Edit::default();
        match self.find(self.all(), FRESH_STARTS) {
            Some(words) => self.take(words),
            None => edit.filter = Filter { unknown: vec![], ..held.clone() },
        }
        self.read_dismissals(&mut edit, shown);
        self.read_limits(&mut edit);
        self.read_terms(&mut edit);
        self.read_qualities(&mut edit, shown);
        if self.is_whole_request() && edit.touched.len() > 1 {
            // A hard limit stays until the user lifts it.
            let is_hard = |name: &Name| self.catalogue.fields.get(name).is_some_and(|it| it.relax.is_none());
            edit.filter.criteria.retain(|name, _| edit.touched.contains(name) || is_hard(name));
            edit.filter.rank.take_if(|rank| Some(&*rank) == held.rank.as_ref());
        }
        edit
    }

    fn read_dismissals(&mut self, edit: &mut Edit, shown: &Shown<'_>) {
        for item in self.dismissed(shown) {
            let (Some(field), Some(Value::Text(name))) = (self.catalogue.fields.get(NAME), item.field(NAME)) else {
                continue;
            };
            let (any, mut none) = match edit.filter.criteria.get(NAME).cloned() {
                Some(Criterion::Text { any, none }) => (any, none),
                _ => Default::default(),
            };
            none.push(name.chars().take(MAX_NAME_CHARS).collect());
            edit.set(field, Some(Criterion::Text { any, none }));
        }
    }

    /// "I need a light laptop under $900" describes all that is wanted, and "only light ones" does not.
    fn is_whole_request(&self) -> bool {
        self.has_noun() && self.has(REQUESTS) && !self.has(REFINEMENTS)
    }

    pub(super) fn has_noun(&self) -> bool {
        self.items.iter().any(|it| matches!(it.kind, Kind::Known(Sense::Noun)))
    }
}
