//! Which words of a message are about one list. "Swap the blue bottle for a red one, on my Visa" speaks of three.
//!
//! A held message counts for named things where it has a name or an id, or points with what the slot is called. With
//! `like`, it counts where it names the thing that is replaced and then turns: "the bottle for …", "the bottle in …".
//! For other lists it counts where it has one of their values, and after "from … to …" the second.

use wf_lang::Word;

use super::traits::Sort;
use super::{Chooser, Mode};
use wf_text::words::{Kind, Token, stem};

impl Chooser<'_> {
    fn is_divider(&self, token: &Token) -> bool {
        token.kind == Kind::Break || self.message.words[Word::Joiner].has(token)
    }

    fn is_toward(&self, token: &Token) -> bool {
        self.message.words[Word::Toward].has(token)
    }

    /// Takes out the marks that are about something else.
    pub(super) fn scope(&mut self) {
        let mut tokens = std::mem::take(&mut self.tokens);
        if self.mode == Mode::Held {
            self.drop_other_slots(&mut tokens);
        }
        match (self.like, self.has_names) {
            (Some(like), _) => self.keep_wish(&mut tokens, like),
            (None, true) => self.drop_wishes(&mut tokens),
            (None, false) => {
                self.drop_present(&mut tokens);
                self.keep_last_wish(&mut tokens);
            }
        }
        self.tokens = tokens;
    }

    /// The lamp in "the order with the lamp" tells which order, and is not itself chosen.
    fn drop_other_slots(&self, tokens: &mut Vec<Token>) {
        let (words, slots) = (self.message.words, &self.message.menu.slots);
        let others = slots.iter().filter(|it| it.slot.chosen && it.slot.called != self.slot.slot.called);
        let namings = others.flat_map(|it| words.naming(it.slot, tokens)).chain(words[Word::Pronoun].find(tokens));
        let is_owned = |at: usize| words[Word::Containing].leading(&tokens[at..]) > 0 && !self.is_toward(&tokens[at]);
        let starts: Vec<usize> = namings.map(|it| it.end).filter(|at| is_owned(*at)).collect();
        let (mut at, mut is_inside) = (0, false);
        tokens.retain(|token| {
            is_inside = starts.contains(&at) || is_inside && token.kind != Kind::Break && !self.is_toward(token);
            at += 1;
            !(is_inside && self.traits_at(token).any(|it| it.sort == Sort::Name && it.group == 0))
        });
    }

    /// In a list of named things, what follows "for" is what they are to become.
    fn drop_wishes(&self, tokens: &mut Vec<Token>) {
        let (mut kept, mut has_thing, mut is_wish) = (Vec::new(), false, false);
        // "I need my order cancelled" is not about a cancelled order.
        let namings = self.message.words.naming(self.slot.slot, tokens);
        let is_asked_for = |at: &usize| {
            tokens.get(*at).is_some_and(|it| self.marks_at(it).is_some() && self.asking.contains(&stem(&it.word)))
        };
        if let Some(at) = namings.iter().map(|it| it.end).find(is_asked_for) {
            tokens.remove(at);
        }
        // The Dallas of "send my order to Dallas" does not tell which order.
        let called = self.message.words.naming(self.slot.slot, tokens).first().map(|it| it.end).unwrap_or(tokens.len());
        let goal = tokens[called..].iter().find(|it| self.is_toward(it)).map_or(usize::MAX, |it| it.range.start);
        tokens.retain(|it| it.range.start < goal || self.marks_at(it).is_none() || self.is_head(it) || !self.has_parts);
        for part in tokens.split_inclusive(|it| self.is_divider(it)) {
            let toward = part.iter().position(|it| self.is_toward(it)).unwrap_or(part.len());
            is_wish &= !part[..toward].iter().any(|it| self.is_head(it));
            for token in part {
                is_wish |= has_thing && self.is_toward(token);
                let is_mark = matches!(token.kind, Kind::Value(_));
                has_thing |= self.is_head(token) || is_mark && self.mode == Mode::Direct;
                let is_key = self.traits_at(token).any(|it| it.sort == Sort::Key && it.group == 0 && self.has_parts);
                let is_new_thing = self.is_head(token)
                    && self.marks_at(token).is_some_and(|it| it.holders.is_empty())
                    && self.has_parts;
                if !is_wish || is_key || is_new_thing || token.kind == Kind::Break || self.is_divider(token) {
                    kept.push(token.clone());
                }
            }
            if part.last().is_some_and(|it| matches!(&*it.word, "." | "!" | "?" | ";" | "\n")) {
                (has_thing, is_wish) = (false, false);
            }
        }
        *tokens = kept;
    }

    /// "Put it on PayPal, I'm saving the gift card" names what is chosen only to leave it.
    fn drop_present(&self, tokens: &mut Vec<Token>) {
        let held = self.held();
        let is_held = |it: &Token| self.marks_at(it).map(|it| it.holders.iter().any(|it| held.contains(&it.0)));
        if self.mode == Mode::Correction && !self.offered.many && tokens.iter().any(|it| is_held(it) == Some(false)) {
            let is_only_held = |it: &Token| {
                self.marks_at(it)
                    .is_some_and(|it| !it.holders.is_empty() && it.holders.iter().all(|it| held.contains(&it.0)))
            };
            tokens.retain(|it| !is_only_held(it));
        }
    }

    /// "From my Visa to PayPal" chooses PayPal. A record is taken only from behind such a word, unless it was asked for.
    fn keep_last_wish(&self, tokens: &mut Vec<Token>) {
        let (words, is_mark) = (self.message.words, |it: &Token| matches!(it.kind, Kind::Value(_)));
        let last_mark = tokens.iter().rposition(is_mark).unwrap_or(0);
        let leads_to_mark = |at: &usize| {
            let rest = &tokens[at + 1..=last_mark];
            // The "to" of "I need to change the address of …" leads to a verb.
            let between = rest.split(is_mark).next().unwrap_or_default();
            let is_near = words.content(between).len() < 2 && !words[Word::Different].occurs_in(between);
            self.is_toward(&tokens[*at]) && is_near && between.iter().all(|it| it.kind != Kind::Break)
        };
        match (0..last_mark).rfind(leads_to_mark) {
            Some(toward) if tokens[..toward].iter().any(is_mark) => _ = tokens.drain(..toward),
            None if self.mode == Mode::Held && !self.slot.slot.chosen => tokens.clear(),
            _ => {}
        }
    }

    /// Keeps what is said about the thing that is being replaced: from its name, up to where another thing begins.
    fn keep_wish(&self, tokens: &mut Vec<Token>, like: usize) {
        let words = self.message.words;
        let parts: Vec<&[Token]> = tokens.split_inclusive(|it| self.is_divider(it)).collect();
        let is_old = |it: &Token| self.marks_at(it).is_none_or(|mark| mark.holders.iter().any(|it| it.0 == like));
        // Of two bottles, "the green bottle for a red one" is about one.
        let names_it = |part: &[Token]| {
            let head = part.iter().position(|it| self.is_head(it) && is_old(it));
            let is_replaced = |head: usize| part[head..].iter().any(|it| self.is_toward(it));
            head.is_some_and(|head| part[..head].iter().all(is_old) || !is_replaced(head))
        };
        let stands_for_it = |part: &[Token]| {
            let toward = part.iter().rposition(|it| self.is_toward(it)).unwrap_or(0);
            words[Word::Pronoun].occurs_in(&part[..toward]) && part[toward..].iter().any(|it| !is_old(it))
                || words[Word::Same].leading(part) > 1
        };
        let has_head = tokens.iter().any(|it| self.is_head(it) && is_old(it));
        let start = match parts.iter().position(|it| names_it(it)) {
            _ if self.mode == Mode::Direct => return,
            Some(start) => start,
            None if self.mode == Mode::Correction && !has_head => return,
            None => parts.iter().position(|it| !has_head && stands_for_it(it)).unwrap_or(parts.len()),
        };
        // "The helmet", "a black helmet" and "helmet for a red one" have turned to another thing.
        let goes_on = |part: &&&[Token]| {
            let is_unknown = |it: &Token| {
                !words.content(std::slice::from_ref(it)).is_empty()
                    && !self.asking.contains(&stem(&it.word))
                    && !self.is_field(it)
                    && ![Word::Negation, Word::Cheapest, Word::Dearest, Word::Least, Word::Most]
                        .iter()
                        .any(|list| words[*list].has(it))
            };
            let toward = part.iter().position(|it| self.is_toward(it)).unwrap_or(0);
            let is_noun = |at: usize| {
                let is_led =
                    at > 0 && (words[Word::Article].has(&part[at - 1]) || self.marks_at(&part[at - 1]).is_some());
                let is_adjective = part.get(at + 1).is_some_and(|it| {
                    self.marks_at(it).is_some_and(|it| it.length > 1) || words[Word::Pronoun].has(it)
                });
                is_unknown(&part[at]) && (is_led && !is_adjective && (toward == 0 || at < toward) || at + 1 == toward)
            };
            let is_other_id = part[..toward].iter().any(|it| self.is_head(it));
            names_it(part) || !is_other_id && !(0..part.len()).any(is_noun)
        };
        let rest = parts.iter().skip(start + 1).take_while(goes_on);
        let first = parts.get(start).map(|part| {
            // "The cheapest bottle" says which is replaced, and not by what.
            let head = part.iter().position(|it| self.is_head(it)).filter(|_| part.iter().any(|it| self.is_toward(it)));
            &part[head.unwrap_or(0)..]
        });
        *tokens = first.into_iter().chain(rest.copied()).flatten().cloned().collect();
        // With no word that turns to the wish, it is whatever the thing does not have yet.
        let turns = |it: &Token| self.is_toward(it) || words[Word::Turn].has(it);
        match tokens.iter().position(turns) {
            Some(turn) if self.mode == Mode::Held => {
                let first_new = tokens.iter().position(|it| !is_old(it)).unwrap_or(turn);
                tokens.drain(..turn.min(first_new));
            }
            None if self.mode == Mode::Held && !words[Word::Switch].occurs_in(tokens) && tokens.iter().all(is_old) => {
                tokens.clear()
            }
            _ => {}
        }
    }
}
