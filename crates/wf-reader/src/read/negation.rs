//! Similarity misses negation, so these rules keep "don't cancel" from cancelling.
//!
//! A negated clause starts a flow only if one of the flow's examples negates the same word, or if it asks first and
//! negates only a detail. A flow with a complaint among its examples takes other complaints too, but no refusal. What
//! has happened already ("thanks for the refund") counts as negated. "I don't know how to get a refund" does not.

use wf_lang::{Name, Word};

use super::Message;
use super::clauses::Clause;
use crate::classify::{Class, Meaning};
use wf_text::words::{Token, stem};

impl Message<'_> {
    /// Whether the message negates a word that stands for the class, and this clause does not name it again, as the
    /// second does in "don't refund that one, refund the other".
    pub(super) fn is_ruled_out(&self, class: &Class, clause: &Clause) -> bool {
        let parts = || self.clauses.iter().filter(|it| !it.is_whole);
        let restates = |part: &Clause| {
            let tokens = &self.tokens[part.tokens.clone()];
            part.denies.is_none() && tokens.iter().any(|token| class.keywords.contains(&stem(&token.word)))
        };
        let negates = |part: &Clause| {
            part.denies.as_ref().is_some_and(|word| class.keywords.contains(word)) && !self.is_vouched_for(class, part)
        };
        let is_restated = || if clause.is_whole { parts().any(restates) } else { restates(clause) };
        !matches!(class.meaning, Meaning::Topic(_) | Meaning::Unrelated) && parts().any(negates) && !is_restated()
    }

    /// Whether the class's examples show that a clause with this one's negation, if it has one, still asks for it.
    pub(super) fn is_vouched_for(&self, class: &Class, clause: &Clause) -> bool {
        let Some(denied) = &clause.denies else { return true };
        let tokens = &self.tokens[clause.tokens.clone()];
        let negates_name =
            || self.words.negated(tokens).iter().any(|it| class.names.contains(it) && !class.negated.contains(it));
        let negates_verb = self.words.negated(tokens).iter().any(|it| class.keys.contains(it));
        let negates_request = if class.keys.is_empty() { negates_name() } else { negates_verb };
        self.asks_before_negating(class, tokens) && !negates_request
            || class.examples.iter().any(|example| example.denies.as_ref() == Some(denied))
            // What has gone wrong can be said with any verb: "it hasn't come", "it never showed up".
            || class.takes_complaints && !self.words.refuses(tokens) && !negates_name()
    }

    /// "Swap it for one with no backlight" and "the red one rather than the blue" ask first, and negate a detail.
    fn asks_before_negating(&self, class: &Class, tokens: &[Token]) -> bool {
        let negation = self.words[Word::Negation].find(tokens).next().unwrap_or_default();
        let (before, rest) = tokens.split_at(negation.start);
        let is_comparison = self.words[Word::Instead].leading(rest) > 1;
        self.has_verb_of(class, before) || is_comparison && !self.words.content(before).is_empty()
    }

    /// Whether the words open with one of the class's own verbs.
    pub(super) fn has_verb_of(&self, class: &Class, tokens: &[Token]) -> bool {
        self.words.opening(tokens).is_some_and(|it| class.keys.contains(&it))
    }

    /// "It isn't damaged" says what the value is not, and "I don't want a refund" is no reason for one.
    pub(super) fn only_denies(&self, clause: &Clause, class: &Class) -> bool {
        let (Some(word), Meaning::Variant(own, _)) = (&clause.denies, &class.meaning) else { return false };
        let rules_out = |other: &Class| match &other.meaning {
            Meaning::Variant(theirs, _) => theirs == own && other.keywords.contains(word),
            Meaning::Flow(_) => other.names.contains(word),
            _ => false,
        };
        self.words.content(&self.tokens[clause.tokens.clone()]).len() <= 2
            && self.lexicon.examples.classes.iter().any(rules_out)
    }

    /// The flows that a clause says the user does not want. "Why can't I get a refund?" turns none down.
    pub(super) fn refused(&self, clause: &Clause) -> Vec<Name> {
        let refuses = !clause.is_question && self.words.refuses(&self.tokens[clause.tokens.clone()]);
        let Some(word) = clause.denies.as_ref().filter(|_| refuses) else { return vec![] };
        let named = self.lexicon.examples.classes.iter().filter(|class| class.names.contains(word));
        named
            .filter_map(|class| if let Meaning::Flow(flow) = &class.meaning { Some(flow.clone()) } else { None })
            .collect()
    }
}
