//! From figures to limits: which field a number is for, and which side of it is wanted.

use std::ops::Bound::{Excluded, Included};
use std::ops::Range;

use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;
use wf_lang::Dimension;
use wf_lang::catalogue::{Criterion, Facet, Interval, Lean};

use super::edit::Edit;
use super::english::{AFTER, BEFORE, Degree, EDITS, EXACTLY, LINKS, MEASURES, NEGATIONS, PAST, ROUGHLY, is_in};
use super::figures::{Figure, rounded};
use super::glossary::Sense;
use super::sentence::{Kind, Sentence};

/// A number that nothing else explains is a price from here up.
const LEAST_PRICE: Decimal = Decimal::from_parts(50, 0, 0, false, 0);
/// How far from a number its field or comparison may stand, in items.
const REACH: usize = 7;

#[derive(Clone, Copy, PartialEq)]
enum Comparison {
    /// The side that is allowed, and whether the number itself is.
    Side(Lean, bool),
    Exactly,
    Roughly,
    /// "$100 more".
    Shift(Lean),
    /// "8 GB is not enough". It loosens no limit.
    Beyond(Lean),
}

/// A figure, or the two ends of a range, with what stands around it.
struct Mention {
    first: Figure,
    last: Option<Figure>,
    items: Range<usize>,
    comparison: Option<Comparison>,
    /// The fields that are named beside it, the likeliest first, with where.
    named: Vec<(usize, usize)>,
}

fn value_in(figure: &Figure, field: usize) -> Option<Decimal> {
    figure.measured.iter().find(|it| it.0 == field).map(|it| it.1).or(figure.bare)
}

fn is_plausible(field: &Facet, value: Decimal) -> bool {
    field.bounds().is_some_and(|it| it.min.is_none_or(|min| value >= min) && it.max.is_none_or(|max| value <= max))
}

/// How many times one number is the other, as a logarithm.
fn distance(one: Decimal, other: Decimal) -> f64 {
    let log = |it: Decimal| it.to_f64().unwrap_or(1.0).max(0.1).ln();
    (log(one) - log(other)).abs()
}

impl Sentence<'_> {
    pub(super) fn read_limits(&mut self, edit: &mut Edit) {
        for at in self.all() {
            let Some(mention) = self.mention(at) else { continue };
            let Some((field, named)) = self.field_of(&mention, edit) else {
                // "1080p" is no amount of pence.
                let is_measure = self.is_measure(at);
                edit.is_foreign |=
                    mention.first.is_foreign && !is_measure || mention.last.is_some_and(|it| it.is_foreign);
                continue;
            };
            // "700 instead of 500", "900, not 700".
            let is_replaced = self.phrase_before(at, "instead of|rather than").is_some()
                || self.is(at.wrapping_sub(1), "not") && (0..at).any(|at| matches!(self.kind(at), Kind::Figure(_)));
            if !is_replaced {
                self.apply(&mention, field, edit);
            }
            self.take(mention.items);
            named.into_iter().for_each(|at| self.take(at..at + 1));
        }
    }

    fn is_measure(&self, at: usize) -> bool {
        is_in(MEASURES, self.word(at).trim_start_matches(|c: char| !c.is_alphabetic()))
    }

    fn figure_at(&self, at: usize) -> Option<&Figure> {
        if let Kind::Figure(figure) = self.kind(at) { Some(figure).filter(|_| self.is_free(at)) } else { None }
    }

    fn mention(&self, at: usize) -> Option<Mention> {
        let first = self.figure_at(at)?.clone();
        // The 2 of "#2" and the 6 of "wifi-6" measure nothing.
        let is_code = self.is(at.wrapping_sub(1), "#|number|option")
            || self.word(at.wrapping_sub(1)) == "-"
                && self.is_content(at.wrapping_sub(2))
                && self.word(at.wrapping_sub(2)) != "sub";
        let mut mention = Mention { first, last: None, items: at..at + 1, comparison: None, named: vec![] };
        self.find_other_end(&mut mention);
        self.look_back(&mut mention);
        self.look_ahead(&mut mention);
        // Nor does the 2 of "2-in-1".
        let is_compound = mention.last.is_none()
            && self.word(at).contains('-')
            && self.word(at + 1) == "-"
            && self
                .items
                .get(at + 2)
                .is_some_and(|it| it.is_digits() && it.bytes.start == self.items[at].bytes.end + 1);
        // "My friend paid 1400" and "I need it in 2 days" say nothing of what is wanted.
        let is_past = mention.comparison.is_none() && self.find(self.clause(at).start..at, PAST).is_some();
        let is_time =
            |it: &(usize, Decimal)| self.facet(it.0).ty.unit().is_some_and(|it| it.dimension() == Dimension::Time);
        let is_deadline = self.is(at.wrapping_sub(1), "in|within")
            && mention.named.is_empty()
            && mention.first.measured.iter().any(is_time);
        (!is_compound && !is_past && !is_deadline && (!is_code || mention.first.bare.is_none())).then_some(mention)
    }

    /// "500-800", "between 1 and 2 grand", "3 to 4 lbs". A unit or a scale after the second end goes for both.
    fn find_other_end(&self, mention: &mut Mention) {
        let at = mention.items.start;
        let is_between = self.find(at.saturating_sub(3)..at, "between|btwn").is_some();
        let is_change = self.is(at.wrapping_sub(1), "from") && self.find(self.clause(at).start..at, EDITS).is_some();
        let is_linked = self.is(at + 1, "-|to|or|thru|through") && !is_change || is_between && self.is(at + 1, "and|&");
        let Some(last) = self.figure_at(at + 2).filter(|_| is_linked) else { return };
        let ending = match self.typed(at + 2..at + 3) {
            spelt if spelt.starts_with(char::is_alphabetic) => spelt.split_once(' ').map_or("", |it| it.1),
            digits => digits.trim_start_matches(|c: char| !c.is_alphabetic() && c != '"'),
        };
        let with_ending = Figure::read(&format!("{}{}", self.typed(at..at + 1), ending), self.catalogue, self.setting);
        let spaced = Figure::read(&format!("{} {}", self.typed(at..at + 1), ending), self.catalogue, self.setting);
        let precedes = |first: &Figure| {
            let pairs =
                (0..self.catalogue.fields.len()).filter_map(|field| value_in(first, field).zip(value_in(last, field)));
            pairs.into_iter().any(|(first, last)| first < last)
        };
        let firsts = [with_ending, spaced, Some(mention.first.clone())];
        if let Some(first) = firsts.into_iter().flatten().find(precedes) {
            (mention.first, mention.last) = (first, Some(last.clone()));
            mention.items = self.phrase_before(at, "between|btwn").unwrap_or(at)..at + 3;
        }
    }

    /// The field that the item names, by a noun or an adjective.
    fn field_named(&self, at: usize) -> Option<usize> {
        match self.kind(at) {
            Kind::Known(Sense::Field(field) | Sense::Adjective(field, ..)) if self.is_free(at) => Some(*field),
            _ => None,
        }
    }

    fn comparison_before(&self, end: usize) -> Option<(usize, Comparison)> {
        let side = |(list, lean, is_inclusive): &(&str, Lean, bool)| {
            Some((self.phrase_before(end, list)?, Comparison::Side(*lean, *is_inclusive)))
        };
        let adjective =
            end.checked_sub(2).filter(|_| self.is(end - 1, "than|then")).and_then(|at| match self.kind(at) {
                Kind::Known(Sense::Adjective(_, lean, Degree::Comparative)) => Some((at, *lean)),
                Kind::Known(Sense::Adjective(_, lean, _)) if self.is(at.wrapping_sub(1), "more") => {
                    Some((at - 1, *lean))
                }
                Kind::Known(Sense::Adjective(_, lean, _)) if self.is(at.wrapping_sub(1), "less") => {
                    Some((at - 1, lean.opposite()))
                }
                // "More RAM than 8".
                Kind::Known(Sense::Field(_)) => {
                    super::english::grade(self.word(at.wrapping_sub(1))).and_then(|it| Some((at - 1, it.0?)))
                }
                _ => None,
            });
        let found =
            BEFORE.iter().filter_map(side).chain(adjective.map(|(at, lean)| (at, Comparison::Side(lean, false))));
        let found =
            found.min_by_key(|it| it.0).or_else(|| Some((self.phrase_before(end, EXACTLY)?, Comparison::Exactly)));
        found.filter(|it| self.is_free(end - 1) && self.is_free(it.0))
    }

    fn look_back(&self, mention: &mut Mention) {
        let (figure, mut at) = (mention.items.start, mention.items.start);
        while at > figure.saturating_sub(REACH) && self.is_free(at - 1) {
            let is_open = matches!(mention.comparison, None | Some(Comparison::Roughly));
            if let Some((start, comparison)) = self.comparison_before(at).filter(|_| is_open) {
                mention.named.extend((start..at).filter_map(|at| Some((self.field_named(at)?, at))));
                let (comparison, from) = self.negated(comparison, start);
                (mention.comparison, mention.items.start, at) = (Some(comparison), from, from);
                continue;
            }
            at -= 1;
            if let Some(field) = self.field_named(at) {
                mention.named.push((field, at));
            } else if self.is(at, ROUGHLY) && !self.is(at.wrapping_sub(1), "how|what") {
                (mention.comparison, mention.items.start) = (mention.comparison.or(Some(Comparison::Roughly)), at);
            } else if self.is(at, "by|another|extra") && at + 1 == figure {
                let lean = if self.find(self.clause(at), "down|lower|reduce|cut|drop").is_some() {
                    Lean::Low
                } else {
                    Lean::High
                };
                mention.comparison = Some(Comparison::Shift(lean));
            } else if !self.is(at, LINKS)
                && !self.is(
                    at,
                    "go|goes|stay|keep|spend|pay|want|need|can|just|really|something|anywhere|somewhere|between",
                )
            {
                break;
            }
        }
    }

    /// "Nothing over $500" allows the other side. Also gives where the comparison begins.
    fn negated(&self, comparison: Comparison, start: usize) -> (Comparison, usize) {
        let is_passed = |at: &usize| {
            self.is_free(*at)
                && !self.ends_clause(*at)
                && !self.is(*at, "and|with")
                && !matches!(self.kind(*at), Kind::Term(_))
                && (!self.is_content(*at)
                    || self.is(*at, NEGATIONS)
                    || self.is(*at, "penny|cent|dime|spending|paying|want"))
                && !matches!(self.kind(*at), Kind::Known(Sense::Vague(_) | Sense::Adjective(..)))
        };
        let before = (start.saturating_sub(REACH)..start).rev().take_while(is_passed);
        let own = before.into_iter().find(|at| self.is(*at, NEGATIONS) && !self.is(at + 1, "sure|know|care|mind"));
        // In "nothing over 2 kg or over $800", one negation goes for both.
        let joint = (start.saturating_sub(3)..start).rev().take_while(is_passed).find(|at| self.is(*at, "or|nor"));
        let shared = joint
            .filter(|joint| (self.clause(*joint).start..*joint).any(|at| self.is(at, NEGATIONS) && !self.is_free(at)));
        match (comparison, own.or(shared)) {
            (Comparison::Side(lean, false), Some(at)) => (Comparison::Side(lean.opposite(), true), at),
            _ => (comparison, start),
        }
    }

    fn comparison_after(&self, at: usize) -> Option<(usize, Comparison)> {
        let side = |(list, lean, is_inclusive): &(&str, Lean, bool)| {
            Some((self.phrase_at(at, list)?, Comparison::Side(*lean, *is_inclusive)))
        };
        let is_last = |end: usize| self.ends_clause(end) || self.is(end, "please|pls");
        let (end, comparison) = match (self.word(at), self.kind(at + 1)) {
            ("or" | "and", Kind::Known(Sense::Adjective(_, lean, Degree::Comparative))) => {
                (at + 2, Comparison::Side(*lean, true))
            }
            ("ish", _) => (at + 1, Comparison::Roughly),
            ("or" | "give", _) if let Some(end) = self.phrase_at(at, "or so|or thereabouts|give or take") => {
                (end, Comparison::Roughly)
            }
            ("exactly" | "precisely", _) => (at + 1, Comparison::Exactly),
            ("more" | "higher", _) if is_last(at + 1) => (at + 1, Comparison::Shift(Lean::High)),
            ("less" | "lower", _) if is_last(at + 1) => (at + 1, Comparison::Shift(Lean::Low)),
            _ if let Some(end) = self.phrase_at(at, "is too much|is too high|is too big") => {
                (end, Comparison::Beyond(Lean::Low))
            }
            _ if let Some(end) =
                self.phrase_at(at, "is not enough|isnt enough|wont be enough|is too little|is too low") =>
            {
                (end, Comparison::Beyond(Lean::High))
            }
            _ if self.phrase_at(at, "is too").is_some()
                && let Some(lean) = self.quality(at + 2).and_then(|it| it.lean) =>
            {
                (at + 3, Comparison::Beyond(lean))
            }
            _ => AFTER.iter().filter_map(side).max_by_key(|it| it.0)?,
        };
        // In "16GB max 900" and "16GB + 1TB" it belongs to what follows.
        let is_glued = self.items[at].bytes.start == self.items[at - 1].bytes.end;
        let leads_on = self.is(end, "than|to") && self.figure_at(end + 1).is_some()
            || !is_glued
                && !self.is(at, "or|and")
                && self.figure_at(end).is_some()
                && (self.word(at) != "max" || self.comparison_after(end + 1).is_none() && !self.is_money(at - 1))
            || !is_glued
                && self.is(at, "+|plus")
                && matches!(self.kind(end), Kind::Term(_) | Kind::Known(Sense::Vague(_)));
        (!leads_on).then_some((end, comparison))
    }

    fn is_money(&self, at: usize) -> bool {
        self.figure_at(at)
            .is_some_and(|it| it.bare.is_some() || it.measured.iter().any(|it| self.facet(it.0).is_money()))
    }

    fn look_ahead(&self, mention: &mut Mention) {
        let (mut at, mut has_field) = (mention.items.end, false);
        // "4.5 out of 5" is of the field that goes up to 5.
        if let Some(scale) = self.phrase_at(at, "out of|/") {
            let top = self.figure_at(scale).and_then(|it| it.bare);
            let field = self
                .catalogue
                .fields
                .values()
                .position(|it| top.is_some() && it.bounds().is_some_and(|it| it.max == top && it.unit.is_none()));
            field.into_iter().for_each(|field| {
                (mention.named, mention.items.end, at) = (vec![(field, scale)], scale + 1, scale + 1)
            });
        }
        for _ in 0..REACH {
            let is_open = matches!(mention.comparison, None | Some(Comparison::Roughly));
            if let Some((end, comparison)) = self.comparison_after(at).filter(|_| is_open && at < self.items.len()) {
                (mention.comparison, mention.items.end, at) = (Some(comparison), end, end);
            } else if let Some(field) = self.field_at(at).filter(|_| self.is_free(at) && !has_field) {
                // Directly before the figure, a name is its own: "RAM 16GB storage 512GB".
                let place = if mention.named.iter().any(|it| it.1 + 3 >= mention.items.start) {
                    mention.named.len()
                } else {
                    0
                };
                mention.named.insert(place, (field, at));
                (has_field, at) = (true, at + 1);
            } else if self.is(at, "of|-|in|on|for|the|worth|total") {
                at += 1;
            } else {
                break;
            }
        }
    }

    /// Also gives where the field is named.
    fn field_of(&self, mention: &Mention, edit: &Edit) -> Option<(usize, Vec<usize>)> {
        let figure = mention.last.as_ref().filter(|it| it.bare.is_none()).unwrap_or(&mention.first);
        let fits = |field: &usize| self.facet(*field).bounds().is_some() && value_in(figure, *field).is_some();
        let value = |field: usize| value_in(figure, field).unwrap_or_default();
        let plausible = |field: &usize| is_plausible(self.facet(*field), value(*field));
        let fitting: Vec<usize> = (0..self.catalogue.fields.len()).filter(fits).collect();
        let named = || mention.named.iter().map(|it| it.0).filter(fits);
        let nearest = |field: &usize| {
            let old = edit.interval(self.facet(*field)).filter(|_| !edit.has_touched(self.facet(*field)))?;
            // "Make that over 11" is likelier to move another "over" than a range.
            let is_unlike = matches!(mention.comparison, Some(Comparison::Side(lean, _)) if old.lean() != Some(lean));
            let far = old.ends().into_iter().flatten().map(|end| distance(end, value(*field))).reduce(f64::min)?;
            Some(if is_unlike { far + 0.4 } else { far })
        };
        let field = match figure.bare {
            _ if let Some(field) = named().find(plausible) => field,
            // "A 4k screen" is no size, though "900 GB of RAM" is an amount of it.
            Some(_) if named().next().is_some() && mention.comparison.is_none() && !self.is_money_named(mention) => {
                return None;
            }
            _ if let Some(field) = named().find(|it| {
                figure.bare.is_none()
                    || self.facet(*it).is_money()
                    || mention.named.iter().any(|it| it.1 >= mention.items.start)
            }) =>
            {
                field
            }
            Some(bare) => self.field_of_bare(mention, bare, &fitting, &nearest)?,
            None => {
                let typical = |field: &usize| {
                    let ends = self.facet(*field).bounds().and_then(|it| it.min.zip(it.max));
                    ends.map_or(0.0, |(min, max)| {
                        (distance(min, value(*field)) - distance(max, value(*field))).abs() / 2.0
                    })
                };
                let odds = |field: &usize| {
                    (
                        !plausible(field),
                        edit.has_touched(self.facet(*field)),
                        typical(field).min(nearest(field).unwrap_or(f64::MAX) * 2.0),
                    )
                };
                let likeliest = fitting
                    .iter()
                    .copied()
                    .min_by(|one, other| odds(one).partial_cmp(&odds(other)).unwrap_or(std::cmp::Ordering::Equal));
                // "500 pounds" is money, and "2 days" no battery's life.
                likeliest.filter(|it| {
                    plausible(it)
                        || !figure.is_foreign
                            && self.facet(*it).ty.unit().is_none_or(|it| it.dimension() != Dimension::Time)
                })?
            }
        };
        Some((field, mention.named.iter().filter(|it| it.0 == field).map(|it| it.1).collect()))
    }

    fn is_money_named(&self, mention: &Mention) -> bool {
        mention.named.iter().any(|it| self.facet(it.0).is_money())
    }

    /// `nearest` is how far the number is from a field's present limit.
    fn field_of_bare(
        &self,
        mention: &Mention,
        bare: Decimal,
        fitting: &[usize],
        nearest: &dyn Fn(&usize) -> Option<f64>,
    ) -> Option<usize> {
        let next = mention.items.end;
        let is_capped = matches!(mention.comparison, Some(Comparison::Side(Lean::Low, _) | Comparison::Roughly));
        let is_count = self.is(next, MEASURES) || self.is_content(next) && !is_capped;
        let money = fitting
            .iter()
            .copied()
            .find(|it| self.facet(*it).is_money())
            .filter(|_| bare >= LEAST_PRICE || is_capped && bare > Decimal::from(20));
        let limited =
            fitting.iter().filter(|it| is_plausible(self.facet(**it), bare)).filter_map(|it| Some((*it, nearest(it)?)));
        // Of two that are as near, a price is the likelier.
        let limited =
            limited.map(|(it, far)| (it, if Some(it) == money { far / 3.0 } else { far })).filter(|it| it.1 < 1.5);
        let limited = limited.min_by(|one, other| one.1.total_cmp(&other.1)).map(|it| it.0);
        match mention.comparison {
            _ if is_count => None,
            // "Windows 11".
            None if money.is_none() && self.is_content(mention.items.start.wrapping_sub(1)) && !self.has(EDITS) => None,
            Some(Comparison::Shift(_)) => {
                fitting.iter().copied().find(|it| self.facet(*it).is_money() && nearest(it).is_some())
            }
            _ if self.has(EDITS) => limited.or(money),
            _ if matches!(self.kind(next), Kind::Known(Sense::Noun)) => money,
            _ => money.or(limited),
        }
    }

    fn apply(&self, mention: &Mention, index: usize, edit: &mut Edit) {
        let field = self.facet(index);
        let value = |figure: &Figure| value_in(figure, index).map(|it| rounded(it, field));
        let Some(number) = value(&mention.first) else { return };
        let (old, tenth) = (edit.interval(field), number / Decimal::TEN);
        let moved =
            |old: Interval, to: &dyn Fn(Decimal) -> Decimal| Interval { low: old.low.map(to), high: old.high.map(to) };
        let side = |lean, is_inclusive| {
            Interval::towards(lean, if is_inclusive { Included(number) } else { Excluded(number) })
        };
        let interval = match (mention.last.as_ref().and_then(value), mention.comparison, field.prefer) {
            (Some(last), Some(Comparison::Side(Lean::Low, _)), _) => Interval::towards(Lean::Low, Included(last)),
            (Some(_), Some(Comparison::Side(Lean::High, _)), _) if !self.is(mention.items.start, "from") => {
                side(Lean::High, true)
            }
            (Some(last), ..) => Interval::between(number.min(last), number.max(last)),
            (_, Some(Comparison::Side(lean, is_inclusive)), _) => side(lean, is_inclusive),
            (_, Some(Comparison::Beyond(lean)), _) => {
                let both = side(lean, false).intersection(old.unwrap_or(Interval::ALL));
                if both.is_empty() { side(lean, false) } else { both }
            }
            (_, Some(Comparison::Exactly), _) => Interval::between(number, number),
            (_, Some(Comparison::Shift(lean)), _) if let Some(old) = old => moved(old, &|end| {
                if lean == Lean::High { end.saturating_add(number) } else { end.saturating_sub(number) }
            }),
            (_, Some(Comparison::Roughly), Some(Lean::Low)) => {
                Interval::between(rounded(number - tenth, field), rounded(number.saturating_add(tenth), field))
            }
            // "Make it 700" keeps the comparison.
            _ if let Some(old) = old.filter(|it| {
                it.lean().is_some()
                    && !edit.has_touched(field)
                    && (field.prefer.is_none_or(|lean| it.lean() == Some(lean)) && field.prefer.is_some()
                        || self.has("make it|make that"))
            }) =>
            {
                moved(old, &|_| number)
            }
            (.., Some(lean)) => side(lean, true),
            // A 15-inch screen may have 15.6.
            _ if number.is_integer() && !matches!(field.ty, wf_lang::Type::Int(_)) => {
                Interval { low: Included(number), high: Excluded(number.saturating_add(Decimal::ONE)) }
            }
            _ => Interval::between(number, number),
        };
        match interval.lean() {
            Some(_) => edit.limit(field, interval),
            None => edit.set(field, Some(Criterion::Within(interval))),
        }
    }
}
