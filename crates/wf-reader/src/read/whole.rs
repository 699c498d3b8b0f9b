//! A clause by itself can mislead. "I got a new card, and it was declined" is one request, which only the whole shows.

use wf_lang::Word;

use super::Message;
use super::scores::{Compared, nearest_part};
use super::senses::Sense;
use crate::classify::Meaning;
use wf_text::words::Kind;

/// A clause is a request of its own if the head gives its route this share of the clause, and this share of the whole.
const OWN_SHARE: f32 = 0.45;
const SHARE_OF_WHOLE: f32 = 0.25;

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
        let is_among_near =
            |sense: &Sense| sense.intent.as_ref().and_then(|it| it.0.route()).is_some_and(|it| near.contains(it));
        if !self.is_in_task() && parts.iter().any(is_among_near) {
            // The whole is in doubt, which a clause settles.
            let is_far =
                |sense: &&mut Sense| matches!(sense.intent, Some((Meaning::Flow(_), _))) && !is_among_near(sense);
            return parts.iter_mut().filter(is_far).for_each(|it| it.intent = None);
        }
        let is_request = intent.as_ref().map_or(!near.is_empty(), |it| it.0.route().is_some());
        let prevails = is_request && !self.is_in_task() && parts.iter().all(|it| it.refused.is_empty());
        let likeliest = last.similarities.filter(|_| prevails).and_then(|it| self.likeliest_route(it));
        let Some(main) = likeliest.filter(|main| !self.is_turned_down(*main, all)) else { return };
        let rival = |sense: &Sense| {
            let (meaning, _) = sense.intent.as_ref().filter(|it| it.0.route().is_some())?;
            self.lexicon.examples.classes.iter().position(|it| it.meaning == *meaning).filter(|class| *class != main)
        };
        let mut has_others = false;
        for (own, sense) in all.iter().zip(&mut *parts) {
            match rival(sense) {
                Some(class) if self.stands_apart(own, class, last) => has_others = true,
                Some(_) => sense.intent = None,
                None => {}
            }
        }
        let meaning = &self.lexicon.examples.classes[main].meaning;
        if parts.iter().any(|it| it.intent.as_ref().is_some_and(|it| it.0 == *meaning)) {
            return;
        }
        // Beside other requests, the main one takes the place of the clause that says most of it.
        let free = all.iter().zip(parts).filter(|it| it.1.intent.is_none());
        match free.max_by(|left, right| left.0.share(main).total_cmp(&right.0.share(main))) {
            _ if !has_others => *whole = Sense { intent, near, ..Sense::default() },
            Some((own, sense)) if own.share(main) >= OWN_SHARE => sense.intent = intent,
            _ => {}
        }
    }

    /// "I'm not asking for a refund, just checking" is as a whole much like a request for one.
    fn is_turned_down(&self, class: usize, all: &[Compared<'_>]) -> bool {
        nearest_part(all, class).is_some_and(|part| {
            self.words.refuses(&self.tokens[part.tokens.clone()])
                && !self.is_vouched_for(&self.lexicon.examples.classes[class], part)
        })
    }

    /// Whether a clause asks for the class `rival`, and is not only the background of what the whole asks for.
    fn stands_apart(&self, own: &Compared<'_>, rival: usize, whole: &Compared<'_>) -> bool {
        let has_value = self.tokens[own.clause.tokens.clone()].iter().any(|it| matches!(it.kind, Kind::Value(_)));
        let class = &self.lexicon.examples.classes[rival];
        let is_example = class.has_example(&own.clause.gist);
        let has_verb = self.has_verb_of(class, &self.tokens[own.clause.tokens.clone()]);
        // An "also" or a question mark may belong to the main request: "also return the lamp, to PayPal?"
        let before = self.clauses.iter().map(|it| it.tokens.end).filter(|end| *end <= own.clause.tokens.start).max();
        let is_added = self.words[Word::Also].occurs_in(&self.tokens[before.unwrap_or(0)..own.clause.tokens.end])
            || before.is_none() && self.has(Word::Also);
        let asks = self.words[Word::Question].leading(&self.tokens[own.clause.tokens.clone()]) > 0;
        let is_put_apart = is_added || own.clause.is_question && asks || has_value || has_verb;
        is_example && (is_put_apart || whole.share(rival) >= SHARE_OF_WHOLE)
            || own.share(rival) >= OWN_SHARE && (is_put_apart || whole.share(rival) >= OWN_SHARE)
    }
}
