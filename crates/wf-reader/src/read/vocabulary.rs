//! A workflow's word lists, ready to match.

use std::collections::HashMap;
use std::ops::Index;

use wf_lang::{Word, Workflow};

use wf_text::words::{Kind, Phrases, Token, joined, stem, words};

pub(crate) struct Vocabulary {
    lists: Vec<Phrases>,
    /// The spellings of "first", "second" and so on.
    pub(super) ordinals: Vec<Phrases>,
    /// Every phrase that asks for nothing by itself, including what slots are called.
    idle: Phrases,
    /// The language's bare "no", which before a pronoun answers a question and negates nothing.
    no: Option<String>,
    /// Each stem, with the groups of words that describe the same that it is in.
    alike: HashMap<String, Vec<usize>>,
    /// By a slot's `called` list.
    called: HashMap<Vec<String>, Phrases>,
}

impl Index<Word> for Vocabulary {
    type Output = Phrases;

    fn index(&self, list: Word) -> &Phrases {
        &self.lists[list as usize]
    }
}

impl Vocabulary {
    pub(crate) fn new(workflow: &Workflow) -> Self {
        let list = |word| workflow.wording.words(word);
        let called = || workflow.flows.values().flat_map(|flow| flow.slots.values()).map(|slot| &slot.called);
        let idle = [
            Word::Filler,
            Word::Polite,
            Word::Correction,
            Word::Different,
            Word::Also,
            Word::Joiner,
            Word::Or,
            Word::Yes,
            Word::Acknowledgement,
        ];
        let mut alike = HashMap::<_, Vec<_>>::new();
        for (group, all) in list(Word::Alike).iter().enumerate() {
            all.split('|').for_each(|word| alike.entry(stem(word)).or_default().push(group));
        }
        Self {
            alike,
            lists: Word::ALL.iter().map(|word| Phrases::new(list(*word))).collect(),
            ordinals: list(Word::Ordinal).iter().map(|spellings| Phrases::new(spellings.split('|'))).collect(),
            idle: Phrases::new(idle.into_iter().flat_map(list).chain(called().flatten())),
            no: list(Word::No).first().map(|no| joined(&words(no))),
            called: called().map(|called| (called.clone(), Phrases::new(called))).collect(),
        }
    }

    /// Where a slot is called by one of its names.
    pub(super) fn naming(&self, slot: &wf_lang::Slot, tokens: &[Token]) -> Vec<std::ops::Range<usize>> {
        self.called.get(&slot.called).map(|called| called.find(tokens).collect()).unwrap_or_default()
    }

    pub(super) fn are_alike(&self, one: &str, other: &str) -> bool {
        let shares = |groups: &Vec<usize>| {
            self.alike.get(&stem(other)).is_some_and(|it| it.iter().any(|it| groups.contains(it)))
        };
        stem(one) == stem(other) || self.alike.get(&stem(one)).is_some_and(shares)
    }

    /// The words that say something.
    pub(crate) fn content(&self, tokens: &[Token]) -> Vec<Token> {
        let mut content = self.idle.removed_from(tokens);
        content.retain(|token| token.kind == Kind::Word && Some(&token.word) != self.no.as_ref());
        content
    }

    /// Where the words say "all" of some things, as "after all" does not.
    pub(crate) fn alls<'a>(&'a self, tokens: &'a [Token]) -> impl Iterator<Item = std::ops::Range<usize>> {
        let idioms: Vec<_> = self[Word::NotAll].find(tokens).collect();
        self[Word::All].find(tokens).filter(move |all| idioms.iter().all(|idiom| !idiom.contains(&all.start)))
    }

    /// The stem of the first word that says something. In a request it is the verb.
    pub(crate) fn opening(&self, tokens: &[Token]) -> Option<String> {
        self[Word::Question].removed_from(&self.content(tokens)).first().map(|token| stem(&token.word))
    }

    /// The words without courtesies and an opening "ok" or "actually", unless there is nothing else.
    pub(crate) fn gist(&self, tokens: &[Token]) -> String {
        let words: Vec<Token> = tokens.iter().filter(|token| token.kind != Kind::Break).cloned().collect();
        let words = Some(self[Word::Polite].removed_from(&words)).filter(|rest| !rest.is_empty()).unwrap_or(words);
        let is_opener = |token: &Token| {
            [Word::Yes, Word::Acknowledgement, Word::Correction].into_iter().any(|list| self[list].has(token))
        };
        joined(&words[usize::from(words.len() > 1 && is_opener(&words[0]))..])
    }

    /// The stem of the first word that a negation applies to; empty if it has none. `None` without a negation.
    pub(crate) fn denial(&self, tokens: &[Token]) -> Option<String> {
        Some(self.after_negation(tokens)?.first().map(|token| stem(&token.word)).unwrap_or_default())
    }

    /// The stems of all the words that a negation may apply to.
    pub(crate) fn negated(&self, tokens: &[Token]) -> Vec<String> {
        self.after_negation(tokens).iter().flatten().map(|token| stem(&token.word)).collect()
    }

    /// Whether they turn something down. "It didn't arrive" and "I don't know why" negate, and turn nothing down.
    pub(crate) fn refuses(&self, tokens: &[Token]) -> bool {
        let wonders = |range: std::ops::Range<usize>| self[Word::Question].leading(&tokens[range.end..]) > 0;
        self[Word::Refusal].occurs_in(tokens) && !self[Word::Unsure].find(tokens).any(wonders)
    }

    fn after_negation(&self, tokens: &[Token]) -> Option<Vec<Token>> {
        let is_answer = |at: usize| {
            Some(&tokens[at].word) == self.no.as_ref()
                && at == 0
                && (tokens.len() == 1 || self[Word::Filler].has(&tokens[1]) || self[Word::Negation].has(&tokens[1]))
        };
        // "I don't know how to get a refund" wants one.
        let asks_how = |at: usize| {
            tokens[at..]
                .iter()
                .take(5)
                .skip_while(|it| it.word != "how")
                .nth(1)
                .is_some_and(|it| it.word == "to" || self[Word::Filler].has(it))
        };
        let negates =
            |range: &std::ops::Range<usize>| (range.len() > 1 || !is_answer(range.start)) && !asks_how(range.end);
        let negation = self[Word::Negation].find(tokens).find(negates);
        let runs_on = |rest: &[Token]| self[Word::Wish].occurs_in(rest) || self[Word::Question].occurs_in(rest);
        let bygone = || {
            let first = self[Word::Bygone].find(tokens).next();
            first.filter(|it| self.content(&tokens[..it.start]).is_empty() && !runs_on(&tokens[it.end..]))
        };
        let negation = negation.or_else(bygone)?;
        Some(self.content(&tokens[negation.end..]))
    }
}
