//! The local reader's work on one message: its values, its agreement, and what each of its clauses asks for.

mod agreement;
mod assign;
pub(crate) mod captured;
mod choice;
mod clauses;
mod commands;
mod extraction;
mod free_text;
mod mentions;
mod names;
mod negation;
mod roles;
mod scores;
mod senses;
mod spelling;
mod spelt_out;
mod thresholds;
mod vocabulary;
mod whole;

use std::collections::HashSet;

use wf_engine::{Command, Menu, MenuSlot, Question, Reading, Repair};
use wf_lang::{Name, Slot, Word};
use wf_text::own_words;
use wf_text::parse::clean;
use wf_text::words::Token;

use crate::classify::Similarities;
use crate::context::Tag;
use crate::length::as_prose;
use crate::lexicon::Lexicon;
pub(crate) use crate::lexicon::scalar;
use clauses::Clause;
use mentions::Mention;
pub use names::text_kind;
pub(crate) use names::{asks_for_names, may_hide_names};
use roles::Span;
pub(crate) use spelling::misspellings;
pub(crate) use vocabulary::Vocabulary;

/// A message as far as the parsers can take it.
pub(crate) struct Message<'a> {
    lexicon: &'a Lexicon,
    words: &'a Vocabulary,
    menu: &'a Menu<'a>,
    /// As it was typed.
    original: &'a str,
    text: String,
    mentions: Vec<Mention>,
    spans: Vec<Span>,
    /// What the name tagger made of its words, if it was asked.
    tags: Vec<Tag>,
    tokens: Vec<Token>,
    /// The words of the name that the writer gives as their own.
    own_name: Vec<String>,
    clauses: Vec<Clause>,
    has_unread_values: bool,
    /// Some of its words were not classified.
    is_skimmed: bool,
    /// The reading, where no classifier could add to it.
    settled: Option<Reading>,
}

impl<'a> Message<'a> {
    /// `original` is the user's own words, or the part of them that is still to be read.
    pub(crate) fn new(lexicon: &'a Lexicon, menu: &'a Menu<'a>, original: &'a str, tags: Vec<Tag>) -> Self {
        let mut message = Self {
            lexicon,
            words: &lexicon.vocabulary,
            menu,
            original,
            text: clean(original),
            mentions: vec![],
            spans: vec![],
            tags,
            tokens: vec![],
            own_name: vec![],
            clauses: vec![],
            has_unread_values: false,
            is_skimmed: false,
            settled: None,
        };
        if let Question::Composition { .. } = menu.question {
            message.settled = Some(Reading::default());
            return message;
        }
        if let Question::Description = menu.question {
            message.settled =
                Some(Reading { commands: message.described().into_iter().collect(), ..Reading::default() });
            return message;
        }
        message.find_mentions();
        message.settled = message.plain_answer().filter(|_| !message.routes_agreement());
        message.settled = message.settled.take().or_else(|| captured::reading(menu, original));
        // A value that was not read could replace one that was.
        if message.settled.is_none() && message.has_unread_values && menu.is_about_a_message() {
            let commands = as_prose(menu, original).unwrap_or_else(|| vec![Command::Repair(Repair::TooLong)]);
            message.settled = Some(Reading { commands, ..Reading::default() });
        }
        if message.settled.is_none() {
            // Only now, so that no guess at spelling can ever make a consent.
            for token in &mut message.tokens {
                lexicon.misspellings.get(&token.word).into_iter().for_each(|word| token.word.clone_from(word));
            }
            message.weigh_values();
            message.split();
        }
        message
    }

    pub(crate) fn texts_to_classify(&self) -> Vec<String> {
        self.clauses.iter().filter_map(|clause| clause.to_classify.clone()).collect()
    }

    /// `similarities` follow [`Self::texts_to_classify`]. Without them, only what needs no model is understood.
    pub(crate) fn interpret(mut self, reader: &str, similarities: &[Similarities]) -> Reading {
        let reading = self.settled.take().unwrap_or_else(|| {
            let commands = match self.menu.question {
                Question::Extraction(_) => self.extraction(similarities),
                _ => self.commands(&self.senses(similarities)),
            };
            match commands.iter().all(|it| matches!(it, Command::Clarify { .. })) && self.opens_with_no() {
                true => Reading { agreement: Some(false), ..Reading::default() },
                false => Reading { commands, ..Reading::default() },
            }
        });
        let reader = if let Question::Composition { .. } = self.menu.question { "template" } else { reader };
        Reading { reader: reader.to_owned(), ..reading }
    }

    /// How a request in it stands to the running task.
    pub(crate) fn when(&self) -> crate::When {
        if self.has(Word::Also) || self.has(Word::Delay) { crate::When::Aside } else { crate::When::Now }
    }

    /// Whether it speaks of "it" or "them", which may be what the pending question is about.
    pub(crate) fn refers_back(&self) -> bool {
        self.has(Word::Same)
    }

    /// The slots being asked for, the main one first.
    fn asked(&self) -> Vec<&'a MenuSlot<'a>> {
        let mut asked: Vec<_> = self.menu.slots.iter().filter(|slot| slot.asked.is_some()).collect();
        asked.sort_by_key(|slot| slot.asked);
        asked
    }

    /// Those of the running task, and then those of every flow. Each name comes once.
    fn all_slots(&self) -> Vec<(&'a Name, &'a Slot)> {
        let others = self.menu.flows.iter().flat_map(|flow| self.menu.workflow.slots_of(flow));
        let mut seen = HashSet::new();
        self.menu.slots.iter().map(|it| (&it.name, it.slot)).chain(others).filter(|it| seen.insert(it.0)).collect()
    }

    fn has(&self, list: Word) -> bool {
        self.words[list].occurs_in(&self.tokens)
    }

    fn is_in_task(&self) -> bool {
        self.menu.running
    }
}

fn fill(slot: &Name, value: wf_lang::Json) -> Command {
    Command::Fill { slot: slot.clone(), value }
}

/// The message as the user wrote it, without the mail that it quotes.
pub(crate) fn written<'a>(menu: &Menu<'a>) -> std::borrow::Cow<'a, str> {
    let message = menu.messages.last().map_or("", String::as_str);
    if let Question::Extraction(_) = menu.question { message.into() } else { own_words(message) }
}

/// The message as a reader gets it: the user's own words, cleaned.
pub fn as_read(menu: &Menu<'_>) -> String {
    clean(&written(menu))
}
