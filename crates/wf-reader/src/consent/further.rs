//! Where a yes ends and a further request begins.

use wf_lang::Word;

use super::pieces::Role;
use super::{Clause, Objection, Scan};

impl Scan<'_> {
    /// "And cancel my other order", "I also need…". `opening` is the clause without the courtesies that begin it.
    pub(super) fn is_further(&self, clause: &Clause<'_>, opening: &Clause<'_>) -> bool {
        let words = clause.words();
        let has_connective = opening.pieces.len() < clause.pieces.len();
        let is_set_apart = has_connective || self.words[Word::Requesting].leading(opening.words()) > 0;
        let is_about_this = words.iter().any(|it| self.subject.is_value(it))
            || words.last().is_some_and(|it| self.words[Word::Same].has(it))
            // "Just change the address" and "change the address instead" are in place of it.
            || words.last().is_some_and(|it| self.words[Word::Switch].has(it))
            || self.words[Word::Only].leading(words) > 0;
        if self.is_marked(clause)
            || is_set_apart && !is_about_this && words.iter().any(|it| self.subject.is_another_task(it))
        {
            return true;
        }
        let follows_a_sentence =
            words.first().is_some_and(|it| self.text[..it.range.start].trim_end().ends_with(['.', '!']));
        let goes_on = self.words[Word::Sequel].leading(words) > 0 && !clause.has(&[Role::Change, Role::Negation]);
        let is_new_matter =
            (goes_on || has_connective && self.asks_openly(opening)) && !self.words[Word::Same].occurs_in(words);
        let says_something = clause.loose_words().any(|it| !self.subject.has(it) && !self.words[Word::Filler].has(it));
        follows_a_sentence && (self.words[Word::Person].occurs_in(words) || is_new_matter && says_something)
    }

    fn is_marked(&self, clause: &Clause<'_>) -> bool {
        let mut things = clause.loose_words().filter(|it| !self.words[Word::Filler].has(it)).peekable();
        // "And the keyboard too" adds to what is being agreed to.
        if things.peek().is_some() && things.all(|it| self.subject.is_alternative(it)) && !clause.has(&[Role::Change]) {
            return false;
        }
        clause.pieces.iter().enumerate().any(|(at, it)| {
            // "Too much" adds nothing.
            let is_at_an_end = clause.from(at + 1).words().iter().all(|it| self.words[Word::Polite].has(it));
            it.role == Role::Further && (is_at_an_end || clause.tokens[it.tokens.start].word != "too")
        })
    }

    /// A further request has values and conditions of its own. Only what points back at the yes is an objection.
    pub(super) fn after_further(&mut self, clause: &Clause<'_>) -> Result<(), Objection> {
        let tokens = clause.words();
        let is_bare = clause.loose_words().all(|it| self.words[Word::Filler].has(it) || self.subject.is_action(it));
        let takes_back = is_bare && clause.has(&[Role::Negation, Role::Hedge, Role::Condition, Role::Change]);
        let opens_with_contrast = clause.pieces.first().is_some_and(|it| it.role == Role::Contrast);
        let refers = self.words[Word::Same].occurs_in(tokens);
        let is_instead = tokens.last().is_some_and(|it| self.words[Word::Switch].has(it))
            && self.words[Word::Same].occurs_in(&tokens[..tokens.len().min(4)]);
        let alters = refers && (opens_with_contrast || is_instead);
        if takes_back || alters || clause.has(&[Role::Delay]) { Err(Objection) } else { Ok(()) }
    }
}
