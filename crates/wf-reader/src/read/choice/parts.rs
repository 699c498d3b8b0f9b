//! A description as the things that it wants and does not want, and from those the choice.

use std::ops::Range;

use wf_engine::{Command, Doubt};
use wf_lang::{Json, Word};

use super::pick::{Pick, places};
use super::traits::Sort;
use super::{Chooser, Mode};
use crate::read::fill;
use wf_text::parse::Ordinal;
use wf_text::words::{Kind, Token};

struct Part {
    is_wanted: bool,
    tokens: Vec<Token>,
    /// An "or" stands before it.
    is_alternative: bool,
}

impl Chooser<'_> {
    fn split(&self) -> Vec<Part> {
        let (tokens, words) = (&self.tokens[..], self.message.words);
        let (mut parts, mut start, mut at) = (Vec::new(), 0, 0);
        // "Not the lamp" ends with its part, and "except the lamp and the tent" with its sentence.
        let (mut is_wanted, mut lasts, mut is_alternative) = (true, false, false);
        // The "but" of "the last but one" divides nothing.
        let places: Vec<Range<usize>> = places(tokens).into_iter().map(|it| it.1).collect();
        while at <= tokens.len() {
            let (rest, is_break) = (&tokens[at..], tokens.get(at).is_none_or(|token| token.kind == Kind::Break));
            let [exception, negation, removal, joiner, or] =
                [Word::Except, Word::Negation, Word::Removal, Word::Joiner, Word::Or].map(|it| words[it].leading(rest));
            let negation = negation.max(if self.offered.many { removal } else { 0 });
            let is_in_place = places.iter().any(|place| place.contains(&at));
            let divider =
                if is_in_place { 0 } else { exception.max(negation).max(joiner).max(or).max(is_break.into()) };
            if divider > 0 {
                // "All but the lamp" wants all.
                parts.push(Part {
                    is_wanted,
                    tokens: tokens[start..at + words[Word::All].leading(rest)].to_vec(),
                    is_alternative,
                });
                lasts =
                    exception > negation || lasts && tokens.get(at).is_some_and(|token| !is_break || token.word == ",");
                // "I don't need the lamp" gives a reason for a request that is being made.
                let is_reason = self.mode == Mode::Held
                    && exception == 0
                    && (words[Word::Instead].leading(rest) < 2 || self.compares_parts(&rest[divider..]))
                    && removal == 0
                    && self.like.is_none()
                    && self.has_names;
                (is_wanted, start, is_alternative) = (!lasts && (negation == 0 || is_reason), at + divider, or > 0);
            }
            at += divider.max(1);
        }
        parts
    }

    /// "Rather than the green one in W1" turns down something within an order, and not the order.
    fn compares_parts(&self, after: &[Token]) -> bool {
        let first = after.iter().find(|it| self.marks_at(it).is_some());
        self.has_parts && first.is_some_and(|it| !self.is_head(it))
    }

    /// One part for each thing: "the bottle, blue and made of glass" is one, and "the bottle and the lamp" two.
    fn parts(&self) -> Vec<Part> {
        let words = self.message.words;
        let has_mark = |part: &[Token]| {
            part.iter().any(|it| self.marks_at(it).is_some_and(|it| !it.is_bare_number || self.like.is_some()))
        };
        let has_own_head =
            |part: &[Token]| part.iter().any(|it| self.traits_at(it).any(|it| it.sort != Sort::Other && it.group == 0));
        let is_superlative =
            |part: &[Token]| [Word::Cheapest, Word::Dearest].iter().any(|it| words[*it].occurs_in(part));
        let mut parts: Vec<Part> = Vec::new();
        for part in self.split() {
            let says = |it: &[Token]| has_mark(it) || is_superlative(it);
            let earlier = parts.iter_mut().rfind(|it| it.is_wanted && says(&it.tokens));
            let joined =
                earlier.filter(|_| part.is_wanted && !part.is_alternative && says(&part.tokens)).and_then(|earlier| {
                    let comma = Token { word: ",".into(), range: 0..0, kind: Kind::Break };
                    let both = [&earlier.tokens[..], &[comma], &part.tokens].concat();
                    // "The tent order and the one with the lamp".
                    let is_own = |it: &[Token]| {
                        words[Word::Pronoun].find(it).any(|found| {
                            words[Word::Containing].leading(&it[found.end..]) > 0 && it[..found.start].len() == 1
                        })
                    };
                    let are_two = self.offered.many
                        && (has_own_head(&earlier.tokens) && has_own_head(&part.tokens)
                            || self.has_parts && is_own(&part.tokens));
                    let are_one =
                        self.like.is_some() || !self.has_names && !self.offered.many && self.mode != Mode::Direct;
                    (are_one || !are_two && !self.having(&both).is_empty()).then(|| earlier.tokens = both)
                });
            parts.extend(joined.is_none().then_some(part));
        }
        // In a message that was not an answer, "brown" by itself may be somebody's name.
        let is_about_list = |part: &Part| {
            let is_everything = words.alls(&part.tokens).next().is_some();
            part.tokens.iter().any(|it| self.is_head(it)) || self.is_called(&part.tokens) || is_everything
        };
        parts.retain(|it| self.mode != Mode::Held || !self.has_names || self.like.is_some() || is_about_list(it));
        parts
    }

    /// How far along the list "the next one" moves a choice. "The next size up" says more, and is no such move.
    fn step(&self) -> Option<isize> {
        let [(Ordinal::FromCurrent(step), named)] = &places(&self.tokens)[..] else { return None };
        let (rest, words) = ([&self.tokens[..named.start], &self.tokens[named.end..]].concat(), self.message.words);
        let is_all = words.content(&rest).is_empty()
            && !words[Word::Negation].occurs_in(&rest)
            && rest.iter().all(|it| self.marks_at(it).is_none());
        isize::try_from(*step).ok().filter(|_| is_all)
    }

    fn key(&self, option: usize) -> &Json {
        &self.offered.options[option].value
    }

    /// The options that the slot has now.
    pub(super) fn held(&self) -> Vec<usize> {
        let (options, mut held) = (&self.offered.options, Vec::new());
        let mut take =
            |is_it: &dyn Fn(usize) -> bool| held.extend((0..options.len()).find(|it| is_it(*it) && !held.contains(it)));
        match (self.slot.value, self.slot.held) {
            (Some(Json::Array(all)), _) if self.offered.many => {
                all.iter().for_each(|value| take(&|it| self.key(it) == value))
            }
            (Some(value), _) => take(&|it| self.key(it) == value),
            (None, Some(all)) if self.offered.many => {
                all.elements().iter().for_each(|value| take(&|it| options[it].element == *value))
            }
            (None, held) => take(&|it| Some(&options[it].element) == held),
        }
        held
    }

    /// With the options that it is about, and how many tokens told which.
    pub(super) fn choice(&self) -> Option<(Command, Vec<usize>, usize)> {
        let (words, name, many) = (self.message.words, &self.slot.name, self.offered.many);
        let absent = Some((Command::Doubt { slot: name.clone(), why: Doubt::NoSuchOption }, vec![], 0));
        let held = self.held();
        let at = self.shown.iter().position(|it| held.contains(it) && self.slot.value.is_some() && !many);
        if let Some((at, step)) = at.zip(self.step()).filter(|_| self.takes_positions) {
            let moved = at.checked_add_signed(step).and_then(|at| self.shown.get(at));
            return moved.map(|it| (fill(name, self.key(*it).clone()), vec![*it], 1)).or(absent);
        }
        let (mut picked, mut unsure, mut excluded) = (Vec::<usize>::new(), Vec::new(), Vec::new());
        let (mut lacks_id, mut has_alternatives, mut weight) = (false, false, 0);
        for Part { is_wanted, tokens, is_alternative } in self.parts() {
            let marks = || tokens.iter().filter_map(|it| self.marks_at(it));
            // The "or" of "a white mouse, wired or wireless" offers no other thing.
            has_alternatives |= is_alternative
                && (!self.has_names || self.mode == Mode::Direct || tokens.iter().any(|it| self.is_head(it)));
            match self.pick(&tokens, is_wanted) {
                Some(Pick::These(these) | Pick::Between(these)) if !is_wanted => excluded.extend(these),
                Some(Pick::These(these)) => picked.extend(these),
                Some(Pick::Between(these)) => unsure.push(these),
                Some(Pick::Absent) if is_wanted && self.mode == Mode::Direct => return absent,
                Some(Pick::Absent) => {
                    lacks_id |= is_wanted
                        && (marks().any(|it| it.holders.is_empty()) || !self.has_names || self.like.is_some());
                    continue;
                }
                None => continue,
            }
            // "The black jacket for the cheapest" says more of the new jacket than of which items are meant.
            let head = tokens.iter().position(|it| self.is_head(it)).filter(|_| self.like.is_some());
            let is_swap = head.is_some_and(|at| words[Word::Toward].occurs_in(&tokens[at..]));
            weight += if is_swap { self.message.tokens.len() } else { marks().map(|it| it.length).sum() };
        }
        let is_only_exclusion = picked.is_empty() && unsure.is_empty() && !excluded.is_empty();
        if self.mode == Mode::Correction && many && (is_only_exclusion || self.is_added()) {
            // An order that is chosen already is the one meant by "the lamp as well".
            unsure.retain(|these| !self.has_parts || !these.iter().any(|it| held.contains(it)));
            unsure.iter_mut().for_each(|these| these.retain(|it| !held.contains(it)));
            excluded.retain(|_| !self.has_parts);
            picked.extend(&held);
        } else if is_only_exclusion && (self.mode != Mode::Held || self.like.is_some()) {
            let mut rest: Vec<usize> = self.shown.iter().copied().filter(|it| !excluded.contains(it)).collect();
            self.keep_closest(&mut rest, self.like);
            unsure.push(rest);
        }
        unsure.iter_mut().for_each(|these| these.retain(|it| !excluded.contains(it)));
        unsure.sort_by_key(Vec::len);
        let (mut open, is_listing) =
            (Vec::new(), many && !self.has_parts && words[Word::Joiner].occurs_in(&self.tokens));
        for mut these in unsure {
            // "A bottle, the blue one" describes one thing twice, and "the blue bottle and the bottle" two.
            if these.iter().any(|it| picked.contains(it)) && !is_listing {
                continue;
            }
            these.retain(|it| !picked.contains(it));
            match these.first() {
                Some(first) if these.iter().all(|it| self.key(*it) == self.key(*first)) => picked.push(*first),
                _ => open.extend(these),
            }
        }
        let is_chosen = |it: &usize| !excluded.contains(it) && (picked.contains(it) || open.contains(it));
        let chosen: Vec<usize> = (0..self.offered.options.len()).filter(is_chosen).collect();
        let values: Vec<Json> = chosen.iter().map(|it| self.key(*it).clone()).collect();
        // "The lamp or the tent" leaves the choice open, and "I don't need the lamp or the tent" does not.
        let is_either = has_alternatives && !words[Word::Both].occurs_in(&self.tokens) && !self.denies_alternatives();
        let command = match values.as_slice() {
            [] => return absent.filter(|_| lacks_id),
            _ if many && open.is_empty() && !is_either => fill(name, Json::Array(values)),
            [only] => fill(name, only.clone()),
            _ if many && !open.is_empty() && !picked.is_empty() && !is_either => {
                let keys = |is_sure| {
                    chosen.iter().filter(|it| picked.contains(it) == is_sure).map(|it| self.key(*it).clone()).collect()
                };
                Command::Doubt { slot: name.clone(), why: Doubt::Partly { sure: keys(true), between: keys(false) } }
            }
            _ => Command::Doubt { slot: name.clone(), why: Doubt::Between(values) },
        };
        Some((command, chosen, weight))
    }

    fn denies_alternatives(&self) -> bool {
        let words = self.message.words;
        let mut clauses = self.tokens.split(|it| it.kind == Kind::Break);
        clauses.any(|it| words[Word::Or].find(it).any(|or| words[Word::Negation].occurs_in(&it[..or.start])))
    }

    fn is_added(&self) -> bool {
        let words = self.message.words;
        words[Word::Addition].occurs_in(&self.tokens) || self.tokens.first().is_some_and(|it| it.word == "and")
    }
}
