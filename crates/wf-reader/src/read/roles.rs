//! Whether a message gives each of its values, and to which of several slots that could take it.

use std::ops::Range;

use wf_engine::{MenuSlot, Question};
use wf_lang::{Json, Name, Slot, Type, Word};
use wf_text::parse::names_a_moving_feast;
use wf_text::words::{Kind, Token, stem, words};

use super::{Message, scalar};
use crate::classify::Meaning;
use crate::context::{self, Piece, Role, Sort, Stance};

/// A name, or one of an enum's labels in so many words. Unlike a mention, it stays a part of its clause.
pub(super) struct Span {
    pub(super) tokens: Range<usize>,
    /// The enum and its value.
    pub(super) label: Option<(Name, Name)>,
    pub(super) stance: Stance,
    pub(super) role: Role,
}

/// `None` for an id, which a message is about whatever it says of it, and for a range, which has read its own words.
fn sort_of(ty: &Type) -> Option<Sort> {
    match scalar(ty) {
        Type::Int(_) | Type::Decimal(_) => Some(Sort::Number),
        Type::Money(..) => Some(Sort::Amount),
        Type::Date(_) | Type::Time | Type::DateTime(_) => Some(Sort::Date),
        Type::Duration => Some(Sort::Duration),
        Type::Email => Some(Sort::Email),
        _ => None,
    }
}

pub(super) fn takes_enum(slot: &Slot, of: &Name) -> bool {
    !slot.chosen && matches!(scalar(&slot.ty), Type::Enum(values) if values.name == *of)
}

/// "Beds" is of a kind with "bedroom".
pub(super) fn are_akin(one: &str, other: &str) -> bool {
    let (one, other) = (stem(one), stem(other));
    one == other || one.len().min(other.len()) >= 3 && (one.starts_with(&other) || other.starts_with(&one))
}

impl Role {
    /// Whether a value in this role can be for a slot that asks for that one.
    pub(super) fn suits(self, asked: Role) -> bool {
        !matches!((self, asked), (Role::Start, Role::End) | (Role::End, Role::Start))
    }
}

impl<'a> Message<'a> {
    fn slot_named(&self, name: &Name) -> Option<&'a Slot> {
        self.all_slots().into_iter().find(|it| it.0 == name).map(|it| it.1)
    }

    /// By what it is called, or else by its question.
    pub(super) fn role_of(&self, name: &Name) -> Role {
        let by = |text: &str| context::role_of(words(text).iter().map(|it| &*it.word));
        let mut called = self.slot_named(name).into_iter().flat_map(|slot| &slot.called);
        let role = called.find_map(|it| Some(by(it)).filter(|role| *role != Role::None));
        let is_asked = self.asked().first().is_some_and(|it| it.name == *name);
        // A question may ask for several things at once.
        let is_single = !self.words[Word::Joiner].occurs_in(&words(&self.menu.wording))
            && self.menu.wording.matches('?').count() < 2;
        let asked = if is_asked && is_single { by(&self.menu.wording) } else { Role::None };
        match role {
            // "Which city do you leave from?" says more than "city".
            Some(Role::Place) if asked != Role::None => asked,
            role => role.unwrap_or(asked),
        }
    }

    /// Those of the slots that a value in this role is for. `None` if its role tells nothing.
    pub(super) fn by_role(&self, role: Role, slots: &[Name]) -> Option<Vec<Name>> {
        let own: Vec<Name> =
            slots.iter().filter(|it| role != Role::None && self.role_of(it) == role).cloned().collect();
        (!own.is_empty()).then_some(own)
    }

    fn find_labels(&self) -> Vec<Span> {
        let mut spans: Vec<Span> = Vec::new();
        for class in &self.lexicon.examples.classes {
            let Meaning::Variant(of, value) = &class.meaning else { continue };
            let label = Some((of.clone(), value.clone()));
            spans.extend(class.phrases.find(&self.tokens).map(|tokens| Span {
                tokens,
                label: label.clone(),
                stance: Stance::Gives,
                role: Role::None,
            }));
        }
        spans
    }

    /// Asks the context model about every value. It knows English alone.
    pub(super) fn weigh_values(&mut self) {
        let names = self.find_names().into_iter().map(|tokens| Span {
            tokens,
            label: None,
            stance: Stance::Gives,
            role: Role::None,
        });
        let mut spans = self.find_labels();
        spans.sort_by_key(|it| std::cmp::Reverse(it.tokens.len()));
        for span in spans.into_iter().chain(names) {
            let is_apart =
                |other: &Span| other.tokens.end <= span.tokens.start || span.tokens.end <= other.tokens.start;
            let is_twin = |other: &Span| other.tokens == span.tokens && span.label.is_some();
            if self.spans.iter().all(|it| {
                is_apart(it)
                    || is_twin(it)
                    || it.label.is_some() && span.label.is_none() && span.tokens.len() > it.tokens.len()
            }) {
                self.spans.push(span);
            }
        }
        if self.menu.workflow.wording.replaces(Word::Yes) || matches!(self.menu.question, Question::Extraction(_)) {
            return;
        }
        if self.spans.is_empty() && self.mentions.is_empty() {
            return;
        }
        let judged = self.judge_all();
        for span in &mut self.spans {
            (span.stance, span.role) = judged[span.tokens.start].unwrap_or((Stance::Gives, Role::None));
        }
        for (at, judgement) in judged.into_iter().enumerate() {
            if let (Kind::Value(index), Some((stance, role))) = (self.tokens[at].kind, judgement) {
                self.settle_mention(index, stance, role);
            }
        }
    }

    fn sort_of_mention(&self, index: usize) -> Option<Sort> {
        sort_of(&self.slot_named(self.mentions[index].slots.first()?)?.ty)
    }

    /// By token: what the message does with the value that it is a part of.
    fn judge_all(&self) -> Vec<Option<(Stance, Role)>> {
        let called = self.menu.slots.iter().flat_map(|it| &it.slot.called).chain(self.menu.flow.map(|it| &it.about));
        let elsewhere = self
            .menu
            .flows
            .iter()
            .filter(|_| !self.is_in_task())
            .flat_map(|it| it.slots.values().flat_map(|it| &it.called).chain([&it.about]));
        let own: Vec<Token> = called.chain(elsewhere).chain([&self.menu.wording]).flat_map(|it| words(it)).collect();
        let (mut pieces, mut places) = (Vec::new(), Vec::new());
        for (at, token) in self.tokens.iter().enumerate() {
            let is_in = |from: usize| self.spans.iter().any(|it| (it.tokens.start + from..it.tokens.end).contains(&at));
            match token.kind {
                _ if is_in(1) => {}
                _ if is_in(0) => pieces.push(Piece::Value(Sort::Name)),
                Kind::Value(index) => {
                    let sort = self.sort_of_mention(index).unwrap_or(Sort::Name);
                    // The article of "the 3rd" belongs to the value.
                    let is_article = |it: &mut Piece<'_>| matches!(it, Piece::Word { word: "the", .. });
                    pieces.pop_if(|it| matches!(sort, Sort::Date | Sort::Number) && is_article(it));
                    pieces.push(Piece::Value(sort));
                }
                Kind::Break => pieces.push(Piece::Break(&token.word)),
                // The lines have only a few of the ways to be polite.
                Kind::Word if self.words[Word::Polite].has(token) && !context::is_known(&token.word) => {
                    pieces.push(Piece::Word { word: "please", is_own: false })
                }
                Kind::Word => pieces.push(Piece::Word {
                    word: &token.word,
                    is_own: own.iter().any(|it| are_akin(&it.word, &token.word)) || self.asks_for_a_flow(token),
                }),
            }
            places.push(pieces.len() - 1);
        }
        let judge = |place: usize| matches!(pieces[place], Piece::Value(_)).then(|| context::judge(&pieces, place));
        places.into_iter().map(judge).collect()
    }

    /// Between tasks, the "reimburse" of "reimburse $40" is no unknown word if a flow's examples have it.
    fn asks_for_a_flow(&self, token: &Token) -> bool {
        let mut flows = self.lexicon.examples.classes.iter().filter(|it| matches!(it.meaning, Meaning::Flow(_)));
        !self.is_in_task() && flows.any(|it| it.keywords.contains(&stem(&token.word)))
    }

    fn settle_mention(&mut self, index: usize, stance: Stance, role: Role) {
        let Some(sort) = self.sort_of_mention(index) else { return };
        let mention = &self.mentions[index];
        let is_rival =
            |it: &&MenuSlot<'_>| !it.slot.chosen && !it.name.contains('/') && sort_of(&it.slot.ty) == Some(sort);
        let mut rivals = mention.slots.clone();
        // Roles choose among the running task's slots, and another flow's must not draw the value away.
        let is_own = |name: &Name| self.is_in_task() && self.menu.slots.iter().any(|it| it.name == *name);
        let elsewhere: Vec<Name> = match rivals.iter().any(is_own) {
            true => rivals.extract_if(.., |it| !is_own(it)).collect(),
            false => vec![],
        };
        if self.is_in_task() {
            rivals.extend(
                self.menu
                    .slots
                    .iter()
                    .filter(is_rival)
                    .map(|it| it.name.clone())
                    .filter(|it| !mention.slots.contains(it)),
            );
        }
        let slots = match self.by_role(role, &rivals).filter(|_| !mention.is_named) {
            Some(slots) => slots,
            None => {
                let own = mention.slots.iter().filter(|it| !elsewhere.contains(it));
                own.filter(|it| mention.is_named || role.suits(self.role_of(it))).cloned().collect()
            }
        };
        // A date that says no more is that of setting out, and not of coming back.
        let is_open = |name: &Name| self.menu.slots.iter().all(|it| it.name != *name || it.value.is_none());
        let first = self
            .by_role(Role::Start, &slots)
            .filter(|it| role == Role::None && sort == Sort::Date && slots.len() > 1 && it.iter().all(is_open));
        let is_only = self.mentions.iter().filter(|it| it.slots == mention.slots).count() == 1;
        let next = self.tokens.iter().find(|it| it.range.start >= mention.range.end);
        let is_house_number = sort == Sort::Number
            && !mention.is_named
            && next.is_some_and(|it| it.word.len() > 1 && self.is_capital(it) && !context::is_known(&it.word));
        let stance = if is_house_number && stance == Stance::Gives { Stance::Unclear } else { stance };
        // "ana. silva@example.com" may be one address.
        let is_cut = sort == Sort::Email
            && match &self.tokens[..self.tokens.partition_point(|it| it.range.start < mention.range.start)] {
                [.., word, point] => {
                    point.word == "."
                        && !self.is_capital(word)
                        && !self.words[Word::Filler].has(word)
                        && word.kind == Kind::Word
                        && !context::is_known(&word.word)
                        && self.words.content(&self.tokens).len() == 1
                }
                _ => false,
            };
        let is_regional = stance == Stance::Gives && names_a_moving_feast(&self.text[mention.range.clone()]);
        let mention = &mut self.mentions[index];
        mention.slots = first.filter(|_| is_only).unwrap_or(slots);
        mention.slots.extend(elsewhere);
        // An email's form says what it is for, and so does a slot's name beside a value.
        let is_plain = sort == Sort::Email || mention.is_named;
        mention.stance = match stance {
            _ if is_cut || is_regional => Stance::Unclear,
            Stance::Unclear if is_plain => Stance::Gives,
            Stance::Asks | Stance::Other if sort == Sort::Email => Stance::Gives,
            stance => stance,
        };
    }

    /// The slots, of the running task or else of any flow, that take this enum.
    pub(super) fn slots_of_enum(&self, of: &Name) -> Vec<Name> {
        let own = self.menu.slots.iter().map(|it| (&it.name, it.slot));
        let all = own.chain(self.menu.flows.iter().flat_map(|it| self.menu.workflow.slots_of(it)));
        let mut names: Vec<Name> = all.filter(|it| takes_enum(it.1, of)).map(|it| it.0.clone()).collect();
        names.sort();
        names.dedup();
        names
    }

    /// The labels that stand in a clause in so many words, each with the slots that its role gives it to.
    pub(super) fn labels_by_role<'s>(&'s self, clause: &Range<usize>) -> Vec<(&'s Span, Json, Vec<Name>)> {
        let placed = |span: &'s Span| {
            let (of, value) = span.label.as_ref()?;
            let slots = Some(self.slots_of_enum(of)).filter(|it| it.len() > 1)?;
            Some((span, Json::from(&**value), self.by_role(span.role, &slots)?))
        };
        self.spans.iter().filter(|it| clause.contains(&it.tokens.start)).filter_map(placed).collect()
    }
}
