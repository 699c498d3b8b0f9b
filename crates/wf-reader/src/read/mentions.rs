//! The values in a message, and which slots each could be for.

use std::ops::Range;

use wf_engine::{Doubt, Question};
use wf_lang::{Json, Name, Slot, Type, Word};

use super::roles::are_akin;
use super::{Message, scalar};
use crate::context::Stance;
use wf_text::parse::Found;
use wf_text::words::{Kind, Token, tokens, words};

/// A message with more values than this is not read.
pub(super) const MAX_MENTIONS: usize = 64;
/// How many tokens may stand between what a slot is called and its value: "the amount should be 50".
const REACH: usize = 3;

pub(super) struct Mention {
    pub(super) range: Range<usize>,
    /// `None` for one that cannot be taken, such as an amount in another currency or an ambiguous date.
    pub(super) value: Option<Json>,
    /// The slots that it could fill.
    pub(super) slots: Vec<Name>,
    /// What stands for it when the sentence around it is classified.
    pub(super) stand_in: String,
    /// "Not W1000001", "instead of W1000001".
    pub(super) withdrawn: bool,
    /// Its slot is called by name beside it.
    pub(super) is_named: bool,
    pub(super) stance: Stance,
}

/// How sure it is that a value is meant for a slot.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Claim {
    /// The slot is filled, and the message corrects something or is only this value.
    Amends,
    /// Its form says so: an email, an id, an amount with its currency.
    Form,
    Asked,
    /// The slot is called by name just before it.
    Named,
    /// It counts what the slot is called: "3 children".
    Counted,
}

/// Where two parsers read the same text, the one listed first wins, unless the other's slot is asked for.
fn rank(ty: &Type) -> Option<u8> {
    match ty {
        Type::Email => Some(0),
        Type::Pattern(_) => Some(1),
        _ if ty.range_of().is_some() => Some(2),
        Type::DateTime(_) => Some(2),
        Type::Date(_) | Type::Time => Some(3),
        Type::Duration => Some(4),
        _ if ty.unit().is_some() => Some(5),
        Type::Money(..) => Some(6),
        Type::Int(_) | Type::Decimal(_) => Some(7),
        _ => None,
    }
}

impl Message<'_> {
    pub(super) fn find_mentions(&mut self) {
        let plain = tokens(&self.text, 0..self.text.len());
        let own = self.menu.slots.iter().map(|it| (&it.name, it.slot, it.asked.is_some()));
        let others = self
            .menu
            .flows
            .iter()
            .flat_map(|flow| self.menu.workflow.slots_of(flow))
            .map(|(name, slot)| (name, slot, false));
        let corrects = self.words[Word::Correction].occurs_in(&plain);
        let (mut seen, mut claims) = (Vec::new(), Vec::new());
        for (name, slot, asked) in own.chain(others).filter(|(name, slot, _)| !slot.chosen && !name.contains('/')) {
            let Some(rank) = rank(scalar(&slot.ty)).filter(|_| !seen.contains(&(name, &slot.ty))) else { continue };
            seen.push((name, &slot.ty));
            let namings = self.words.naming(slot, &plain);
            let is_amendable = matches!(self.menu.question, Question::Confirm { .. })
                && self.menu.slots.iter().any(|it| it.name == *name && it.value.is_some());
            let is_expected = asked || !namings.is_empty() || corrects;
            let (finds, earlier) = (self.parse(scalar(&slot.ty), is_expected), claims.len());
            let may_be_alone = finds.len() <= MAX_MENTIONS;
            for (found, is_distinctive) in finds {
                if claims.len() - earlier > MAX_MENTIONS {
                    self.has_unread_values = true;
                    break;
                }
                let at = plain.partition_point(|token| token.range.end <= found.range.start);
                let is_named = namings.iter().any(|naming| {
                    (naming.end..=naming.end + REACH).contains(&at)
                        && !plain[naming.end..at].iter().any(|it| it.word == "," || it.word.contains(char::is_numeric))
                });
                let is_counted = rank >= 5
                    && self.counts(slot, &plain[plain.partition_point(|it| it.range.start < found.range.end)..]);
                let is_alone = || {
                    let rest: Vec<Token> =
                        plain.iter().filter(|it| !found.range.contains(&it.range.start)).cloned().collect();
                    self.words.content(&rest).is_empty() && !self.words[Word::Yes].occurs_in(&rest)
                };
                let amends = is_amendable && (corrects || may_be_alone && is_alone());
                let claim = [
                    (is_counted, Claim::Counted),
                    (is_named, Claim::Named),
                    (asked, Claim::Asked),
                    (is_distinctive, Claim::Form),
                    (amends, Claim::Amends),
                ]
                .into_iter()
                .find(|it| it.0);
                claims.extend(claim.map(|(_, claim)| (std::cmp::Reverse(claim), rank, found, name, slot)));
            }
        }
        // An email or an id is never also a number, whatever is being asked for.
        claims.sort_by_key(|(claim, rank, found, ..)| {
            (*rank > 0 && !self.text[found.range.clone()].starts_with(char::is_alphabetic) || *rank > 1, *claim, *rank)
        });
        let mut mentions: Vec<(std::cmp::Reverse<Claim>, Mention)> = Vec::new();
        for (claim, _, found, name, slot) in claims {
            match mentions
                .iter_mut()
                .find(|(_, it)| it.range.start < found.range.end && found.range.start < it.range.end)
            {
                Some((first, mention))
                    if mention.value == found.value
                        && (*first == claim || !self.is_on_menu(name) && first.0 != Claim::Counted) =>
                {
                    mention.slots.push(name.clone())
                }
                Some(_) => {}
                None => mentions.push((
                    claim,
                    Mention {
                        range: found.range,
                        value: found.value,
                        slots: vec![name.clone()],
                        stand_in: stand_in(slot),
                        withdrawn: false,
                        is_named: claim.0 >= Claim::Named,
                        stance: Stance::Gives,
                    },
                )),
            }
        }
        self.has_unread_values |= mentions.len() > MAX_MENTIONS;
        self.mentions = mentions.into_iter().map(|it| it.1).take(MAX_MENTIONS).collect();
        // Once the customer is known, a zip code is for an address.
        for mention in self.mentions.iter_mut().filter(|it| it.slots.iter().any(|it| !self.menu.settled.contains(&it)))
        {
            mention.slots.retain(|it| !self.menu.settled.contains(&it));
        }
        self.mentions.sort_by_key(|mention| mention.range.start);
        self.tokenise();
    }

    /// Whether the words after a number name the slot, with at most one other before: "2 bags", "2 checked bags".
    fn counts(&self, slot: &Slot, after: &[Token]) -> bool {
        let is_idle = |it: &Token| {
            [Word::Filler, Word::Joiner, Word::Or, Word::Polite].iter().any(|list| self.words[*list].has(it))
        };
        let noun = after.iter().take(2).take_while(|it| it.word.starts_with(char::is_alphabetic) && !is_idle(it));
        let called: Vec<Token> = slot.called.iter().flat_map(|it| words(it)).filter(|it| !is_idle(it)).collect();
        noun.into_iter().any(|said| called.iter().any(|it| are_akin(&it.word, &said.word)))
    }

    fn is_on_menu(&self, name: &Name) -> bool {
        self.menu.running && self.menu.slots.iter().any(|slot| slot.name == *name)
    }

    /// Each value of a type, and whether its form alone shows what it is. `None` is a value that cannot be taken.
    fn parse(&self, ty: &Type, is_expected: bool) -> Vec<(Found<Option<Json>>, bool)> {
        let finds = self.lexicon.find(self.menu, &self.text, ty, is_expected).into_iter();
        finds.map(|find| (Found { value: find.value.ok(), range: find.range }, find.is_distinctive)).collect()
    }

    /// Why a mention of this type has no value.
    pub(super) fn doubt_about(&self, ty: &Type) -> Doubt {
        let finds = self.lexicon.find(self.menu, &self.text, ty, false);
        finds.into_iter().find_map(|find| find.value.err()).unwrap_or(Doubt::Invalid)
    }

    /// Which of the values at these places, in order, the user takes back: the first of "not 5, 6" and of "5, no sorry, 6".
    /// `is_rival` says whether a value and the one after it can be for the same slot.
    fn withdrawn(&self, places: &[Range<usize>], is_rival: impl Fn(usize) -> bool) -> Vec<bool> {
        let starts = [0].into_iter().chain(places.iter().map(|it| it.end));
        let before: Vec<_> =
            starts.zip(places).map(|(from, it)| tokens(&self.text, from.min(it.start)..it.start)).collect();
        let is_negated = |before: &[Token]| {
            let clause = before.rsplit(|token| token.kind == Kind::Break).next().unwrap_or_default();
            self.words[Word::Instead]
                .find(clause)
                .last()
                .is_some_and(|cue| self.words.content(&clause[cue.end..]).is_empty())
        };
        let is_replaced = |at: usize| {
            before
                .get(at + 1)
                .is_some_and(|it| is_rival(at) && !is_negated(it) && self.words[Word::Correction].occurs_in(it))
        };
        (0..places.len()).map(|at| is_negated(&before[at]) || is_replaced(at)).collect()
    }

    fn tokenise(&mut self) {
        let places: Vec<_> = self.mentions.iter().map(|it| it.range.clone()).collect();
        let withdrawn = self.withdrawn(&places, |at| self.mentions[at].slots == self.mentions[at + 1].slots);
        // A value stands or falls by the last that is said of it.
        let last = |mention: &Mention| {
            self.mentions.iter().rposition(|it| it.value == mention.value && it.slots == mention.slots)
        };
        let withdrawn: Vec<bool> = self
            .mentions
            .iter()
            .zip(&withdrawn)
            .map(|(it, own)| *own || last(it).is_some_and(|at| withdrawn[at]))
            .collect();
        let mut at = 0;
        for (index, mention) in self.mentions.iter_mut().enumerate() {
            mention.withdrawn = withdrawn[index];
            self.tokens.extend(tokens(&self.text, at..mention.range.start));
            self.tokens.push(Token { word: String::new(), range: mention.range.clone(), kind: Kind::Value(index) });
            at = mention.range.end;
        }
        self.tokens.extend(tokens(&self.text, at..self.text.len()));
    }
}

/// An id stands for the thing that it names. Other values would only pull the sentence toward examples about them.
fn stand_in(slot: &Slot) -> String {
    let shortest = slot.called.iter().min_by_key(|name| name.len());
    shortest.filter(|_| matches!(scalar(&slot.ty), Type::Pattern(_))).cloned().unwrap_or_default()
}
