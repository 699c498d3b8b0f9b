//! Choosing among facts: by position, by name or attribute, or by superlative. What fits several options is never guessed.

use std::cmp::Ordering;
use std::collections::HashSet;
use std::ops::Range;

use wf_engine::{Command, Doubt, MenuSlot, Offer, Offered};
use wf_lang::{Currency, Json, Value, Word};

use super::senses::Sense;
use super::{Message, fill};
use crate::parse::{Place, clean, ordinals};
use crate::words::{Kind, Token, joined, stem, tokens, words};

struct Candidate<'a> {
    offer: &'a Offer,
    stems: HashSet<String>,
    leaves: Vec<(String, &'a Value)>,
}

impl<'a> Candidate<'a> {
    fn new(offer: &'a Offer, currency: Currency) -> Self {
        let leaves = leaves("", &offer.element);
        Self { offer, stems: stems(&offer.label, &leaves, currency), leaves }
    }
}

/// What one part of a message picks.
enum Pick {
    /// All of these.
    These(Vec<usize>),
    /// One of these, and it does not say which.
    Between(Vec<usize>),
    /// It describes something that is not there.
    Absent,
}

/// The scalars in a value, each with the name of its field.
fn leaves<'a>(name: &str, value: &'a Value) -> Vec<(String, &'a Value)> {
    match value {
        Value::Record(fields) => fields.iter().flat_map(|(name, value)| leaves(name, value)).collect(),
        Value::List(elements) => elements.iter().flat_map(|value| leaves(name, value)).collect(),
        scalar => vec![(name.to_owned(), scalar)],
    }
}

fn stems(label: &str, leaves: &[(String, &Value)], currency: Currency) -> HashSet<String> {
    let spoken = leaves.iter().map(|(name, value)| match value {
        Value::Bool(true) => name.clone(),
        Value::Bool(false) => String::new(),
        Value::Money(amount) => format!("{amount} {}", amount.normalize()),
        other => other.display(currency),
    });
    spoken
        .chain([label.to_owned()])
        .flat_map(|text| words(&text))
        .filter(is_meaningful)
        .map(|token| stem(&token.word).to_owned())
        .collect()
}

fn is_meaningful(token: &Token) -> bool {
    token.kind == Kind::Word && token.word.starts_with(char::is_alphanumeric)
}

/// The ordinals among some tokens, each with the tokens that spell it.
fn places(tokens: &[Token]) -> Vec<(Place, Range<usize>)> {
    let text = joined(tokens);
    let index = |byte: usize| text[..byte].matches(' ').count();
    ordinals(&text).into_iter().map(|it| (it.value, index(it.range.start)..index(it.range.end) + 1)).collect()
}

/// The index that "the twelfth" or "second to last" names among `count` things. It may lie beyond them.
/// A plain "last" is left to the workflow's own words.
fn place(tokens: &[Token], count: usize) -> Option<usize> {
    let is_absolute = |place: &Place| !matches!(place, Place::FromEnd(0) | Place::FromCurrent(_));
    let mut named = places(tokens).into_iter().map(|it| it.0).filter(is_absolute);
    match named.next().filter(|_| named.next().is_none())? {
        Place::FromStart(place) => usize::try_from(place).ok()?.checked_sub(1),
        Place::FromEnd(back) => Some(count.checked_sub(usize::try_from(back).ok()? + 1).unwrap_or(count)),
        Place::FromCurrent(_) => None,
    }
}

impl Message<'_> {
    /// What the user said earlier about the list that has just been loaded. The latest message that says anything counts.
    pub(super) fn described(&self) -> Option<Command> {
        let slot = *self.asked().first()?;
        self.menu.messages.iter().rev().find_map(|message| self.choose(slot, slot.offered?, &clean(message), false))
    }

    /// A correction of an earlier choice: "actually the red one". It comes with its [coverage](Self::coverage).
    pub(super) fn chosen_again(&self, senses: &[Sense]) -> Option<(usize, Command)> {
        let is_unasked = self.asked().is_empty() && senses.iter().all(|it| it.intent.is_none());
        let is_correction = self.has(Word::Correction) || self.has(Word::Different) || is_unasked;
        let is_open = |slot: &&MenuSlot<'_>| {
            is_correction && slot.slot.chosen && slot.asked.is_none() && !self.text.trim_end().ends_with('?')
        };
        let by_position = self.menu.slots.iter().filter(is_open).filter(|it| it.offered.is_some()).count() == 1;
        let changes = self.menu.slots.iter().filter(is_open).filter_map(|slot| {
            let command = self.choose(slot, slot.offered?, &self.text, by_position && self.has(Word::Correction))?;
            let is_unchanged = match &command {
                Command::Fill { value, .. } => Some(value) == slot.value,
                Command::Doubt { why: Doubt::Between(values), .. } => {
                    slot.value.is_none_or(|held| values.contains(held))
                }
                _ => true,
            };
            (!is_unchanged).then_some((slot, command))
        });
        let mut changes: Vec<_> = changes.map(|(slot, command)| (self.coverage(slot), slot, command)).collect();
        changes.sort_by_key(|it| it.0);
        let (best, slot, command) = changes.pop()?;
        let is_clear = changes.last().is_none_or(|it| it.0 < best);
        Some((best, if is_clear { command } else { Command::Doubt { slot: slot.name.clone(), why: Doubt::Ambiguous } }))
    }

    /// How many of the message's words a slot's options have. "The black lamp" is about the list that has both.
    pub(super) fn coverage(&self, slot: &MenuSlot<'_>) -> usize {
        let options = slot.offered.iter().flat_map(|it| &it.options);
        let known: HashSet<String> =
            options.flat_map(|it| Candidate::new(it, self.menu.workflow.currency).stems).collect();
        self.words.content(&self.tokens).iter().filter(|token| known.contains(stem(&token.word))).count()
    }

    /// Splits a description into what it wants and what it does not, one thing to a part.
    fn parts<'t>(&self, tokens: &'t [Token], many: bool) -> Vec<(bool, &'t [Token])> {
        let (mut parts, mut start, mut at) = (Vec::new(), 0, 0);
        // "Not the lamp" ends with its part, and "except the lamp and the tent" with its sentence.
        let (mut is_wanted, mut lasts) = (true, false);
        // The "but" of "the last but one" divides nothing.
        let places: Vec<Range<usize>> = places(tokens).into_iter().map(|it| it.1).collect();
        while at <= tokens.len() {
            let (rest, is_break) = (&tokens[at..], tokens.get(at).is_none_or(|token| token.kind == Kind::Break));
            let (exception, negation) =
                (self.words[Word::Except].leading(rest), self.words[Word::Negation].leading(rest));
            let joiner = if many || !is_wanted || self.words[Word::Or].leading(rest) > 0 {
                self.words[Word::Joiner].leading(rest).max(self.words[Word::Or].leading(rest))
            } else {
                0
            };
            let is_in_place = places.iter().any(|place| place.contains(&at));
            let divider = if is_in_place { 0 } else { exception.max(negation).max(joiner).max(usize::from(is_break)) };
            if divider > 0 {
                // "All but the lamp" wants all.
                parts.push((is_wanted, &tokens[start..at + self.words[Word::All].leading(rest)]));
                lasts =
                    exception > negation || lasts && tokens.get(at).is_some_and(|token| !is_break || token.word == ",");
                (is_wanted, start) = (!lasts && negation == 0, at + divider);
            }
            at += divider.max(1);
        }
        parts
    }

    /// `is_direct` says that the user is looking at this list, so that positions mean something.
    pub(super) fn choose(
        &self,
        slot: &MenuSlot<'_>,
        offered: &Offered,
        text: &str,
        is_direct: bool,
    ) -> Option<Command> {
        let among = |offers: Vec<&Offer>| self.choose_among(slot, offered, &offers, text, is_direct);
        let first = among(offered.shown());
        let is_settled = offered.narrowed.is_empty()
            || matches!(first, Some(Command::Fill { .. } | Command::Doubt { why: Doubt::Between(_), .. }));
        if is_settled {
            first
        } else {
            self.choose_among(slot, offered, &offered.options.iter().collect::<Vec<_>>(), text, false).or(first)
        }
    }

    fn choose_among(
        &self,
        slot: &MenuSlot<'_>,
        offered: &Offered,
        offers: &[&Offer],
        text: &str,
        is_direct: bool,
    ) -> Option<Command> {
        let candidates: Vec<Candidate<'_>> =
            offers.iter().map(|offer| Candidate::new(offer, self.menu.workflow.currency)).collect();
        let all: Vec<Token> = tokens(text, 0..text.len()).into_iter().take(512).collect();
        let held = offers.iter().position(|offer| Some(&offer.value) == slot.value).filter(|_| is_direct);
        if let Some((held, step)) = held.zip(self.step(&all)) {
            return Some(match held.checked_add_signed(step).and_then(|at| offers.get(at)) {
                Some(offer) => fill(&slot.name, offer.value.clone()),
                None => Command::Doubt { slot: slot.name.clone(), why: Doubt::NoSuchOption },
            });
        }
        let (mut picked, mut unsure, mut excluded) = (Vec::new(), Vec::new(), Vec::new());
        for (is_wanted, part) in self.parts(&all, offered.many) {
            match self.pick(part, &candidates, offered.like.as_ref().filter(|_| is_wanted), offered.many, is_direct) {
                Some(Pick::These(these) | Pick::Between(these)) if !is_wanted => excluded.extend(these),
                Some(Pick::These(these)) => picked.extend(these),
                Some(Pick::Between(these)) => unsure.push(these),
                Some(Pick::Absent) if is_wanted => {
                    return is_direct.then(|| Command::Doubt { slot: slot.name.clone(), why: Doubt::NoSuchOption });
                }
                _ => {}
            }
        }
        if picked.is_empty() && unsure.is_empty() && !excluded.is_empty() && is_direct {
            unsure.push((0..candidates.len()).collect());
        }
        // "A bottle, the blue one" describes one thing twice.
        unsure.retain(|these| {
            offered.many && !is_direct
                || !picked.iter().any(|it| these.contains(it))
                || offered.many && self.words[Word::Joiner].occurs_in(&all)
        });
        unsure.iter_mut().for_each(|these| these.retain(|it| !excluded.contains(it)));
        let is_one_thing =
            |these: &Vec<usize>| these.iter().all(|it| candidates[*it].offer.value == candidates[these[0]].offer.value);
        picked.extend(unsure.extract_if(.., |these| is_one_thing(these)).filter_map(|these| these.first().copied()));
        let chosen: Vec<usize> = (0..candidates.len())
            .filter(|it| {
                !excluded.contains(it) && (picked.contains(it) || unsure.iter().any(|these| these.contains(it)))
            })
            .collect();
        let values: Vec<Json> = chosen.iter().map(|it| candidates[*it].offer.value.clone()).collect();
        match values.as_slice() {
            [] => None,
            _ if offered.many && unsure.is_empty() && !self.words[Word::Or].occurs_in(&all) => {
                Some(fill(&slot.name, Json::Array(values)))
            }
            [only] => Some(fill(&slot.name, only.clone())),
            _ => Some(Command::Doubt { slot: slot.name.clone(), why: Doubt::Between(values) }),
        }
    }

    /// How far along the list "the next one" moves a choice. "The next size up" says more, and is no such move.
    fn step(&self, tokens: &[Token]) -> Option<isize> {
        let [(Place::FromCurrent(step), named)] = &places(tokens)[..] else { return None };
        let rest = [&tokens[..named.start], &tokens[named.end..]].concat();
        let is_all = self.words.content(&rest).is_empty() && !self.words[Word::Negation].occurs_in(&rest);
        isize::try_from(*step).ok().filter(|_| is_all)
    }

    fn pick(
        &self,
        part: &[Token],
        candidates: &[Candidate<'_>],
        like: Option<&Value>,
        many: bool,
        is_direct: bool,
    ) -> Option<Pick> {
        let mut said: Vec<Token> = self.words[Word::Polite].removed_from(&self.words[Word::Filler].removed_from(part));
        said.retain(is_meaningful);
        let is_known = |token: &Token| candidates.iter().any(|it| it.stems.contains(stem(&token.word)));
        let having = |named: &[&Token]| {
            (0..candidates.len())
                .filter(|it| named.iter().all(|token| candidates[*it].stems.contains(stem(&token.word))))
                .collect::<Vec<_>>()
        };
        let mut named: Vec<&Token> = said.iter().filter(|token| is_known(token)).collect();
        let position_among = |count| place(part, count).or_else(|| self.position(&said, count));
        let position = position_among(candidates.len()).filter(|_| is_direct);
        if let ([only], Some(position)) = (said.as_slice(), position) {
            // A bare "2" is the second line, unless it is also another option's size or price.
            let mut fitting = if is_known(only) { having(&[only]) } else { vec![] };
            fitting.push(position);
            return Some(if position < candidates.len() { Pick::Between(fitting) } else { Pick::Absent });
        }
        let like = like.map(|like| leaves("", like));
        if let Some(like) = &like {
            // "Swap the blue one for a red one" names the old one too.
            let old = stems("", like, self.menu.workflow.currency);
            let is_new = |token: &&Token| !old.contains(stem(&token.word));
            if !is_direct || named.iter().any(is_new) {
                named.retain(is_new);
            }
        }
        // "My Visa ending 1234" is not the Visa that ends otherwise. Away from the list, only a number close behind
        // one of its words is about it.
        let is_about_list = |at: usize| is_direct || said[at.saturating_sub(3)..at].iter().any(is_known);
        let is_strange = |(at, token): (usize, &Token)| {
            token.word.starts_with(char::is_numeric) && !is_known(token) && is_about_list(at)
        };
        if position.is_none() && said.iter().enumerate().any(is_strange) {
            return Some(Pick::Absent);
        }
        let mut fitting = having(&named);
        if fitting.is_empty() {
            return Some(Pick::Absent);
        }
        let (all, both) = (self.words[Word::All].occurs_in(part), self.words[Word::Both].occurs_in(part));
        if (all && (is_direct || !named.is_empty()) || both && fitting.len() == 2) && many {
            return Some(Pick::These(fitting));
        }
        if let Some(extreme) = self.extreme(part, candidates, &fitting, is_direct) {
            return Some(Pick::Between(extreme));
        }
        if let Some(position) = position_among(fitting.len())
            .filter(|_| is_direct && !said.iter().any(|it| it.word.starts_with(char::is_numeric) && is_known(it)))
        {
            return Some(fitting.get(position).map_or(Pick::Absent, |it| Pick::These(vec![*it])));
        }
        if let Some(like) = like.filter(|_| !named.is_empty()) {
            let kept = |index: &usize| {
                candidates[*index]
                    .leaves
                    .iter()
                    .filter(|leaf| matches!(leaf.1, Value::Text(_)) && like.contains(leaf))
                    .count()
            };
            let most = fitting.iter().map(kept).max();
            fitting.retain(|it| Some(kept(it)) == most);
        }
        // A word that every option has, said before the list was shown, describes none of them.
        let says_something =
            !named.is_empty() && (is_direct || fitting.len() < candidates.len()) || is_direct && (all || both);
        says_something.then_some(Pick::Between(fitting))
    }

    /// The index that "the second", "2" or "the last" names among `count` things. It may lie beyond them.
    pub(super) fn position(&self, tokens: &[Token], count: usize) -> Option<usize> {
        let mut ordinals = self.words.ordinals.iter().enumerate().filter(|it| it.1.occurs_in(tokens)).map(|it| it.0);
        let numbered = || {
            tokens
                .iter()
                .filter(|_| tokens.len() <= 2)
                .find_map(|it| it.word.parse::<usize>().ok())
                .filter(|it| (1..=count).contains(it))
                .map(|it| it - 1)
        };
        let last = || count.checked_sub(1).filter(|_| self.words[Word::Last].occurs_in(tokens));
        match (ordinals.next(), ordinals.next()) {
            (Some(only), None) => Some(only),
            (None, _) => numbered().or_else(last),
            _ => None,
        }
    }

    /// The options at the end of some scale: "the cheapest", "my latest order", "the lowest weight".
    fn extreme(
        &self,
        part: &[Token],
        candidates: &[Candidate<'_>],
        fitting: &[usize],
        is_direct: bool,
    ) -> Option<Vec<usize>> {
        let has = |list| self.words[list].occurs_in(part);
        let is_named =
            |name: &str| words(name).iter().any(|word| part.iter().any(|token| stem(&token.word) == stem(&word.word)));
        let is_scale = |name: &str, value: &Value| match value {
            Value::Money(_) if has(Word::Cheapest) || has(Word::Dearest) => true,
            Value::Date(_) if has(Word::Newest) || has(Word::Oldest) || has(Word::Last) && !is_direct => true,
            _ => (has(Word::Least) || has(Word::Most)) && value.compare(value).is_some() && is_named(name),
        };
        let wants_least = has(Word::Cheapest) || has(Word::Oldest) || has(Word::Least) && !has(Word::Dearest);
        let measure =
            |index: &usize| candidates[*index].leaves.iter().find(|(name, value)| is_scale(name, value)).map(|it| it.1);
        let better = if wants_least { Ordering::Less } else { Ordering::Greater };
        let best = fitting
            .iter()
            .filter_map(measure)
            .reduce(|best, it| if it.compare(best) == Some(better) { it } else { best })?;
        Some(fitting.iter().copied().filter(|it| measure(it) == Some(best)).collect())
    }
}
