//! What the pending question is about, to tell a restatement of it from a change to it.

use std::collections::HashSet;
use std::ops::Range;

use wf_engine::{Menu, MenuSlot, Offer, Offered, Question};
use wf_lang::{Bounds, Json, Type, Value, Word};
use wf_text::words::{Kind, Phrases, Token, tokens, words};

use super::stem_of;
use crate::lexicon::{Lexicon, scalar};
use crate::read::Vocabulary;

/// Every set holds stems.
#[derive(Default)]
pub(super) struct Subject {
    pub(super) agree: Phrases,
    /// The examples of the labels that the task holds.
    pub(super) reasons: Phrases,
    /// The question has a negation of its own.
    pub(super) warns: bool,
    question: Vec<Token>,
    /// The words of the question, of the task's name and of its answers.
    known: HashSet<String>,
    /// The words of its answers alone.
    values: HashSet<String>,
    /// The verbs for what would be done.
    actions: HashSet<String>,
    /// The words that tell an option or a label that was not chosen.
    alternatives: HashSet<String>,
    other_labels: Phrases,
    other_tasks: HashSet<String>,
    /// The words with which people ask for this task.
    examples: HashSet<String>,
    /// For each choice of several, the words that tell each of the chosen from the others.
    chosen: Vec<Vec<HashSet<String>>>,
    /// Where the message has emails, dates and numbers, and whether the task has each of them already.
    found: Vec<(Range<usize>, bool)>,
}

fn stems(text: &str) -> HashSet<String> {
    words(text).iter().map(stem_of).collect()
}

fn printed(json: &Json) -> String {
    match json {
        Json::String(text) => text.clone(),
        Json::Array(all) => all.iter().map(printed).collect::<Vec<_>>().join(" "),
        Json::Object(fields) => fields.values().map(printed).collect::<Vec<_>>().join(" "),
        other => other.to_string(),
    }
}

impl Subject {
    pub(super) fn of(lexicon: &Lexicon, menu: &Menu<'_>, message: &str) -> Self {
        let vocabulary = &lexicon.vocabulary;
        let mut subject = Self { question: words(&menu.wording), known: stems(&menu.wording), ..Self::default() };
        if let Question::Confirm { agree, .. } = menu.question {
            subject.agree = Phrases::new(agree);
        }
        subject.warns = vocabulary[Word::Negation].occurs_in(&subject.question);
        subject.note_tasks(menu, vocabulary);
        subject.note_labels(menu, vocabulary);
        let asked = stems(&menu.wording);
        for slot in &menu.slots {
            subject.known.extend(slot.slot.called.iter().flat_map(|it| stems(it)));
            match slot.offered.filter(|_| !slot.is_spent) {
                Some(offered) => subject.note_choice(slot, offered, &asked, vocabulary),
                None => subject.values.extend(slot.value.iter().flat_map(|it| stems(&printed(it)))),
            }
        }
        subject.known.extend(subject.values.clone());
        subject.find_values(lexicon, menu, message);
        subject
    }

    fn note_tasks(&mut self, menu: &Menu<'_>, vocabulary: &Vocabulary) {
        let says_something = |it: &&Token| {
            it.word.starts_with(char::is_alphabetic)
                && [Word::Filler, Word::Agreeing, Word::Polite].iter().all(|list| !vocabulary[*list].has(it))
        };
        self.examples = menu.flow.iter().flat_map(|it| &it.examples).flat_map(|it| stems(it)).collect();
        let about = words(menu.flow.map_or("", |it| &it.about));
        // After a summary, the verb is in the clause that asks.
        let line = menu.wording.lines().rfind(|it| it.contains('?')).unwrap_or_default();
        let all = tokens(line, 0..line.len());
        let mut clauses = all.split_inclusive(|it| it.kind == Kind::Break);
        let asking = clauses.rfind(|it| it.last().is_some_and(|it| it.word == "?")).unwrap_or_default();
        let verbs = [&about[..], &self.question, asking].map(|all| all.iter().find(says_something).map(stem_of));
        self.actions.extend(verbs.into_iter().flatten());
        let changing: HashSet<String> =
            menu.workflow.wording.words(Word::Changing).iter().flat_map(|it| stems(it)).collect();
        if !self.actions.is_disjoint(&changing) {
            self.actions.extend(changing.clone());
        }
        self.known.extend(about.iter().map(stem_of).chain(self.actions.iter().cloned()));
        let others = menu.flows.iter().filter_map(|flow| words(&flow.about).iter().find(says_something).map(stem_of));
        self.other_tasks = others.filter(|it| !self.actions.contains(it)).collect();
        if !self.other_tasks.is_disjoint(&changing) {
            self.other_tasks.extend(changing);
        }
    }

    fn note_labels(&mut self, menu: &Menu<'_>, vocabulary: &Vocabulary) {
        let (mut held, mut others) = (Vec::new(), Vec::new());
        for slot in menu.slots.iter().filter(|it| !it.slot.chosen) {
            let (Type::Enum(labels), Some(value)) = (scalar(&slot.slot.ty), slot.value) else { continue };
            for label in &labels.variants {
                let is_held = *value == *label.name
                    || value.as_array().is_some_and(|all| all.iter().any(|it| *it == *label.name));
                let texts = label.examples.iter().cloned().chain([label.name.replace('_', " ")]);
                if is_held { &mut held } else { &mut others }.extend(texts);
            }
        }
        // "I changed my mind" may be the reason, and may be a no.
        let is_refusal = |text: &str| {
            let said = words(text);
            [Word::No, Word::Cancel].iter().any(|list| vocabulary[*list].leading(&said) == said.len())
        };
        held.retain(|it| !is_refusal(it));
        self.known.extend(held.iter().flat_map(|it| stems(it)));
        (self.reasons, self.other_labels) = (Phrases::new(held), Phrases::new(others));
    }

    fn note_choice(
        &mut self,
        slot: &MenuSlot<'_>,
        offered: &Offered,
        asked: &HashSet<String>,
        vocabulary: &Vocabulary,
    ) {
        let keys = slot.value.map(|it| it.as_array().map_or(std::slice::from_ref(it), Vec::as_slice));
        let is_lone = slot.slot.chosen && offered.shown().len() == 1;
        // A record is answered field by field, so the question is all that tells which option it is.
        let is_chosen = |it: &&Offer| keys.map_or(is_lone && !it.is_unlisted, |keys| keys.contains(&it.value));
        let (chosen, others): (Vec<&Offer>, Vec<&Offer>) = offered.options.iter().partition(is_chosen);
        let described = |it: &Offer| {
            format!("{} {}", it.label, printed(&it.known_by.as_ref().map(Value::to_json).unwrap_or_default()))
        };
        let own: HashSet<String> = chosen.iter().flat_map(|it| stems(&described(it))).collect();
        let telling = others.iter().flat_map(|it| vocabulary.content(&words(&it.label))).filter(|it| it.word.len() > 2);
        self.alternatives.extend(telling.map(|it| stem_of(&it)).filter(|it| !own.contains(it) && !asked.contains(it)));
        let each: Vec<HashSet<String>> = chosen.iter().map(|it| stems(&it.label)).collect();
        let distinct = |at: usize| {
            let is_shared = |word: &String| each.iter().enumerate().any(|(other, it)| other != at && it.contains(word));
            each[at].iter().filter(|it| !is_shared(it) && asked.contains(*it)).cloned().collect::<HashSet<_>>()
        };
        self.chosen.push((0..each.len()).map(distinct).filter(|it| !it.is_empty()).collect());
        self.values.extend(each.into_iter().flatten().filter(|it| asked.contains(it)));
        self.known.extend(own);
    }

    fn find_values(&mut self, lexicon: &Lexicon, menu: &Menu<'_>, message: &str) {
        let has_date = menu.slots.iter().any(|it| matches!(scalar(&it.slot.ty), Type::Date(_) | Type::DateTime(_)));
        let answers = menu.slots.iter().filter_map(|it| it.value).map(printed).collect::<Vec<_>>().join(" ; ");
        let held = wf_text::parse::clean(&format!("{} ; {answers}", menu.wording));
        let money = Type::Money(menu.workflow.currency, Bounds::default());
        for ty in
            [Type::Email, Type::DATE, Type::Time, money, Type::Decimal(Bounds::default()), Type::Int(Bounds::default())]
        {
            let decoded =
                |find: &wf_text::parse::Find<Json>| find.value.as_ref().ok().and_then(|it| ty.decode(it).ok());
            let finds = lexicon.find(menu, message, &ty, false);
            let mut own: Vec<Value> = match finds.is_empty() {
                true => continue,
                false => lexicon.find(menu, &held, &ty, false).iter().filter_map(decoded).collect(),
            };
            // "All three."
            let counts = menu.slots.iter().filter_map(|it| it.value?.as_array()).map(|all| all.len().into());
            own.extend(counts.filter_map(|it| ty.decode(&it).ok()).filter(|_| !matches!(ty, Type::Money(..))));
            own.extend((!has_date).then_some(Value::Date(menu.today)));
            for find in finds {
                let is_taken = self.found.iter().any(|(it, _)| it.start < find.range.end && find.range.start < it.end);
                // "One" is as often a pronoun.
                let is_pronoun = message[find.range.clone()].eq_ignore_ascii_case("one");
                let is_vague = matches!(ty, Type::Money(..) | Type::Time) && !find.is_distinctive;
                if !is_taken && !is_pronoun && !is_vague {
                    let is_spelt_alike =
                        stems(&message[find.range.clone()]).is_subset(&self.known) && ty != Type::Email;
                    let is_held = decoded(&find).is_some_and(|it| own.contains(&it)) || is_spelt_alike;
                    self.found.push((find.range, is_held));
                }
            }
        }
        self.found.sort_by_key(|(range, _)| range.start);
    }

    /// The message's tokens, with one for each value. Those that are a phrase of their own stay words: "one moment".
    pub(super) fn tokens(&self, message: &str) -> Vec<Token> {
        let (mut all, mut at) = (Vec::new(), 0);
        for (index, (range, _)) in self.found.iter().enumerate() {
            all.extend(tokens(message, at..range.start));
            all.push(Token {
                word: message[range.clone()].to_lowercase(),
                range: range.clone(),
                kind: Kind::Value(index),
            });
            at = range.end;
        }
        all.extend(tokens(message, at..message.len()));
        all
    }

    pub(super) fn has(&self, token: &Token) -> bool {
        match token.kind {
            Kind::Value(index) => self.found[index].1,
            _ => {
                self.known.contains(&stem_of(token))
                    || !token.word.starts_with(char::is_alphanumeric) && token.word.is_ascii()
            }
        }
    }

    /// Whether it may be the user's word for something in the question: "watch" for a wristwatch, "refund" for a return.
    pub(super) fn may_have(&self, token: &Token) -> bool {
        let stem = stem_of(token);
        self.has(token)
            || self.examples.contains(&stem)
            || stem.len() > 3 && self.known.iter().any(|it| it.contains(&stem))
    }

    pub(super) fn is_new_value(&self, token: &Token) -> bool {
        (token.kind != Kind::Word || token.word.contains(char::is_numeric)) && !self.has(token)
    }

    pub(super) fn is_value(&self, token: &Token) -> bool {
        token.word.len() > 3 && self.values.contains(&stem_of(token))
    }

    pub(super) fn is_action(&self, token: &Token) -> bool {
        self.actions.contains(&stem_of(token))
    }

    pub(super) fn is_alternative(&self, token: &Token) -> bool {
        self.alternatives.contains(&stem_of(token))
    }

    pub(super) fn is_another_task(&self, token: &Token) -> bool {
        self.other_tasks.contains(&stem_of(token))
    }

    /// Whether a clause makes something else of the task's own words: another label, some of what was chosen,
    /// or "3 bags" of "3 people, 2 bags".
    pub(super) fn is_rearranged(&self, clause: &[Token], vocabulary: &Vocabulary) -> bool {
        let said: HashSet<String> = clause.iter().flat_map(|it| stems(&it.word)).collect();
        let is_partial = |chosen: &Vec<HashSet<String>>| {
            let named = chosen.iter().filter(|words| !words.is_disjoint(&said)).count();
            (1..chosen.len()).contains(&named)
        };
        let singles_out = [Word::Only, Word::Article].iter().any(|list| vocabulary[*list].occurs_in(clause));
        let is_narrowed = singles_out && self.chosen.iter().any(is_partial);
        let is_moved =
            |pair: &[Token]| self.is_moved(&pair[0], &pair[1], false) || self.is_moved(&pair[1], &pair[0], true);
        is_narrowed
            || self.other_labels.occurs_in(&self.reasons.removed_from(clause))
            || clause.windows(2).any(is_moved)
    }

    /// Whether the question has that neighbour beside another value, and never beside this one.
    fn is_moved(&self, value: &Token, neighbour: &Token, is_neighbour_first: bool) -> bool {
        let is_value = |it: &Token| self.values.contains(&stem_of(it));
        let pairs =
            self.question.windows(2).map(|it| if is_neighbour_first { (&it[1], &it[0]) } else { (&it[0], &it[1]) });
        let beside: Vec<&Token> = pairs.filter(|(_, it)| stem_of(it) == stem_of(neighbour)).map(|it| it.0).collect();
        let is_same_kind =
            |other: &Token| other.word.starts_with(char::is_numeric) == value.word.starts_with(char::is_numeric);
        // Only where the question pairs one word with one value does their order say which is which.
        let is_slot = |it: &Token| is_value(it) && self.chosen.is_empty();
        is_slot(value)
            && !is_value(neighbour)
            && beside.iter().any(|it| is_slot(it) && is_same_kind(it))
            && beside.iter().all(|it| stem_of(it) != stem_of(value))
    }
}
