//! A clause by itself can mislead. "I got a new card, and it was declined" is one request, which only the whole shows.

use wf_lang::Word;

use super::Message;
use super::scores::{Compared, nearest_part};
use super::senses::Sense;
use super::thresholds::CERTAIN;
use wf_text::words::Kind;

/// Two clauses are two requests if each is this much nearer to its own route than to the other's, on a crowded menu.
const DISTINCT: f32 = 0.5;
/// In a message that says "also" or the like.
const DISTINCT_IF_ADDED: f32 = 0.15;

impl Message<'_> {
    /// Leaves each request with either its clause or the whole message, which is the last of `all` if it is there.
    pub(super) fn weigh_whole(&self, all: &[Compared<'_>], senses: &mut [Sense]) {
        let Some(last) = all.last().filter(|it| it.clause.is_whole) else { return };
        let Some((whole, parts)) = senses.split_last_mut() else { return };
        if parts.iter().all(|it| it.intent.is_none() && it.variants.is_empty() && it.refused.is_empty()) {
            return;
        }
        let Sense { intent, near, .. } = std::mem::take(whole);
        if parts.iter().any(|it| it.is_outright) {
            return;
        }
        let is_request = intent.as_ref().map_or(!near.is_empty(), |it| it.0.route().is_some());
        let prevails = is_request && !self.is_in_task() && parts.iter().all(|it| it.refused.is_empty());
        let likeliest = last.similarities.filter(|_| prevails).and_then(|it| self.likeliest_route(it));
        let Some(main) = likeliest.filter(|main| !self.is_turned_down(*main, all)) else { return };
        let rival = |sense: &Sense| {
            let (meaning, _) = sense.intent.as_ref().filter(|it| it.0.route().is_some())?;
            self.lexicon.examples.classes.iter().position(|it| it.meaning == *meaning).filter(|class| *class != main)
        };
        // The whole of two requests is a blend that says little about either.
        if all.iter().zip(&*parts).any(|(own, it)| rival(it).is_some_and(|it| self.stands_apart(own, it, main, all))) {
            return;
        }
        parts.iter_mut().filter(|it| rival(it).is_some()).for_each(|it| it.intent = None);
        if parts.iter().filter_map(|it| it.intent.as_ref()).all(|it| it.0.route().is_none()) {
            *whole = Sense { intent, near, ..Sense::default() };
        }
    }

    /// "I'm not asking for a refund, just checking" is as a whole much like a request for one.
    fn is_turned_down(&self, class: usize, all: &[Compared<'_>]) -> bool {
        nearest_part(all, class).is_some_and(|part| {
            self.words.refuses(&self.tokens[part.tokens.clone()])
                && !self.is_vouched_for(&self.lexicon.examples.classes[class], part)
        })
    }

    /// Whether a clause's request for the class `rival` is one of its own, beside the whole message's for `main`.
    fn stands_apart(&self, own: &Compared<'_>, rival: usize, main: usize, all: &[Compared<'_>]) -> bool {
        let fit = |part: &Compared<'_>, class: usize| {
            if self.lexicon.examples.classes[class].has_example(&part.clause.gist) {
                CERTAIN
            } else {
                part.similarity(class)
            }
        };
        let distinct =
            self.lexicon.examples.crowding() * if self.has(Word::Also) { DISTINCT_IF_ADDED } else { DISTINCT };
        let prefers = |part: &Compared<'_>, one, other| fit(part, one) - fit(part, other) >= distinct;
        let has_value = self.tokens[own.clause.tokens.clone()].iter().any(|it| matches!(it.kind, Kind::Value(_)));
        has_value
            || fit(own, rival) >= CERTAIN
            || prefers(own, rival, main) && all.iter().any(|it| !it.clause.is_whole && prefers(it, main, rival))
    }
}
