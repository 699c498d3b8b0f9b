//! How well a clause fits each meaning, from 0 to 1.
//!
//! A score begins as the clause's similarity to the meaning's examples. The trained classifier (the *head*) is better at
//! telling *routes*, which are flows and `faq` entries, from each other. So it decides their order, and moves a score a little.

use wf_engine::{Question, Repair};
use wf_lang::Name;

use super::Message;
use super::clauses::Clause;
use super::thresholds::{CERTAIN, CLARIFY, CONTAINED, DIGRESS, MARGIN, ROUTE};
use crate::classify::{Class, Meaning, Nearness, Similarities};
use wf_text::words::stem;

/// What a word that belongs to one flow adds to a score that is too low to route by itself.
const KEYWORD: f32 = 0.08;
/// Below this similarity the head is not believed, however sure it is.
const FAINT: f32 = 0.22;
/// What an example loses for being negated where the clause is not, or the other way round.
const OTHER_POLARITY: f32 = 0.2;
/// How much the head's confidence, above or below its usual level, moves a score.
const SURPLUS_WEIGHT: f32 = 0.5;
/// The most that the head adds.
const MAX_LIFT: f32 = 0.2;
/// How far a route's score is held below that of the head's favourite. Among few routes the head has seen little, so the
/// scores stay close, and the user is asked.
const LEAD_WEIGHT_PER_ROUTE: f32 = 1.0 / 30.0;
const MAX_LEAD_WEIGHT: f32 = 5.0;
/// How much similarity counts beside the head's opinion, when routes are put in order.
const SIMILARITY_WEIGHT: f32 = 0.1;

/// A clause, and what the classifier made of it, if it was asked.
#[derive(Clone, Copy)]
pub(super) struct Compared<'a> {
    pub(super) clause: &'a Clause,
    pub(super) similarities: Option<&'a Similarities>,
}

impl<'a> Compared<'a> {
    pub(super) fn nearness(&self, class: usize) -> Option<&'a Nearness> {
        self.similarities?.0.get(class)
    }

    fn is_telling(&self) -> bool {
        self.similarities.is_some_and(|it| it.0.iter().any(Nearness::is_telling))
    }

    pub(super) fn share(&self, class: usize) -> f32 {
        self.nearness(class).map_or(0.0, |it| it.share)
    }

    pub(super) fn similarity(&self, class: usize) -> f32 {
        self.nearness(class).map_or(0.0, |it| it.similarity(|_| 0.0))
    }
}

struct Candidate<'a> {
    meaning: &'a Meaning,
    score: f32,
    /// For a flow or a topic that the head has judged: the higher, the likelier.
    rank: Option<f32>,
    /// The most that it may score: less if the clause is negated.
    ceiling: f32,
}

impl<'a> Message<'a> {
    pub(super) fn compared<'b>(&'b self, similarities: &'b [Similarities]) -> Vec<Compared<'b>> {
        let mut similarities = similarities.iter();
        let next = |clause: &'b Clause| Compared {
            clause,
            similarities: clause.to_classify.as_ref().and_then(|_| similarities.next()),
        };
        self.clauses.iter().map(next).collect()
    }

    /// The flow or topic that is likeliest for the last text classified, which is the whole message if there are several.
    pub(crate) fn best_guess(&self, similarities: &[Similarities]) -> Option<Name> {
        self.lexicon.examples.classes[self.likeliest_route(similarities.last()?)?].meaning.route().cloned()
    }

    /// The index of its class. It is by the classifier alone, whatever is negated.
    pub(super) fn likeliest_route(&self, similarities: &Similarities) -> Option<usize> {
        let classes = self.lexicon.examples.classes.iter().zip(&similarities.0).enumerate();
        let routes = classes.filter_map(|(index, (class, it))| class.meaning.route().map(|_| (index, rank(it))));
        routes.max_by(|left, right| left.1.total_cmp(&right.1)).map(|it| it.0)
    }

    /// In descending order, for one of `all` the clauses.
    pub(super) fn scores(&self, own: Compared<'_>, all: &[Compared<'_>]) -> Vec<(&'a Meaning, f32)> {
        let classes = self.lexicon.examples.classes.iter().enumerate().filter(|it| self.is_possible(&it.1.meaning));
        let mut candidates: Vec<Candidate<'a>> =
            classes.filter_map(|(index, class)| self.candidate(own, all, index, class)).collect();
        let lead = candidates
            .iter()
            .filter_map(|it| Some((it.rank?, it.score)))
            .max_by(|left, right| left.0.total_cmp(&right.0));
        let lead_weight = (LEAD_WEIGHT_PER_ROUTE * self.lexicon.examples.routes as f32).min(MAX_LEAD_WEIGHT);
        for it in &mut candidates {
            if let Some((rank, (best_rank, best_score))) = it.rank.zip(lead) {
                it.score = it.score.min(best_score - lead_weight * (best_rank - rank));
            }
        }
        let mut scores: Vec<_> = candidates.into_iter().map(|it| (it.meaning, it.score.min(it.ceiling))).collect();
        scores.sort_by(|left, right| right.1.total_cmp(&left.1));
        scores
    }

    fn candidate(
        &self,
        own: Compared<'_>,
        all: &[Compared<'_>],
        index: usize,
        class: &'a Class,
    ) -> Option<Candidate<'a>> {
        let (clause, meaning) = (own.clause, &class.meaning);
        let fixed = |score| Some(Candidate { meaning, score, rank: None, ceiling: CERTAIN });
        if own.nearness(index).is_some_and(|it| it.is_claimed) && self.yields_to_routes(meaning) {
            return None;
        } else if class.has_example(&clause.gist) {
            return fixed(CERTAIN);
        }
        let is_ruled_out = self.is_ruled_out(class, clause);
        // A route that is negated here keeps its rank, or its nearest neighbour would be taken for what was asked.
        if is_ruled_out && (clause.denies.is_none() || meaning.route().is_none()) {
            return None;
        } else if self.contains_example(clause, class) {
            return fixed(CONTAINED);
        }
        let Some(nearness) = own.nearness(index).filter(|_| !self.only_denies(clause, class)) else {
            return fixed(0.0);
        };
        let deciding = if clause.is_whole { nearest_part(all, index).unwrap_or(clause) } else { clause };
        let is_action = is_action(meaning, deciding);
        let is_vouched_for = !is_action || self.is_vouched_for(class, deciding);
        // A route's examples may put the same request either way round, and `is_vouched_for` has settled that.
        let minds_polarity =
            is_action && (meaning.route().is_none() || !is_vouched_for) || matches!(meaning, Meaning::Variant(..));
        let is_opposite =
            |at: usize| minds_polarity && class.examples[at].denies.is_some() != deciding.denies.is_some();
        let similarity = nearness.similarity(|at| if is_opposite(at) { OTHER_POLARITY } else { 0.0 });
        Some(Candidate {
            meaning,
            score: self.supported(similarity, clause, class, nearness),
            rank: meaning.route().filter(|_| self.is_all_there_is(clause) || own.is_telling()).map(|_| rank(nearness)),
            ceiling: if is_ruled_out {
                0.0
            } else if is_vouched_for {
                CERTAIN
            } else {
                ROUTE - MARGIN
            },
        })
    }

    /// Further evidence can carry a route just over the threshold, or make a question of it. Interrupting a task takes
    /// similarity itself, or a head that has no doubt.
    fn supported(&self, similarity: f32, clause: &Clause, class: &Class, nearness: &Nearness) -> f32 {
        // "Switch the patio umbrella to the green one with auto tilt" is mostly about things, and like no example.
        if class.meaning.route().is_some() && nearness.is_telling() && similarity >= FAINT {
            return similarity.max(DIGRESS + MARGIN);
        }
        // A clause with a word that is this flow's alone is about it, however little else it shares with the examples.
        let is_keyed = matches!(class.meaning, Meaning::Flow(_))
            && clause.denies.is_none()
            && self.tokens[clause.tokens.clone()].iter().any(|it| class.names.contains(&stem(&it.word)));
        let keyword = if is_keyed { KEYWORD } else { 0.0 };
        let is_judged = class.meaning.route().is_some() && !self.is_in_task() && self.is_all_there_is(clause);
        let head = if is_judged { (SURPLUS_WEIGHT * nearness.surplus).min(MAX_LIFT) } else { 0.0 };
        let support = if head < 0.0 { head } else { head.max(keyword) };
        (similarity + support).max(similarity.min(CLARIFY)).min(similarity.max(ROUTE + MARGIN))
    }

    /// The head learned from whole requests. Given one clause among several, it would make a request of any remark.
    fn is_all_there_is(&self, clause: &Clause) -> bool {
        clause.is_whole || self.clauses.len() == 1
    }

    /// Whether a built-in meaning gives way where the workflow has its own use for the same words. One that is about a
    /// task does not, while there is a task for it to be about.
    pub(super) fn yields_to_routes(&self, meaning: &Meaning) -> bool {
        match (meaning, self.menu.question) {
            (Meaning::Unrelated, _) => true,
            (Meaning::Repair(Repair::Cancel | Repair::CancelAll | Repair::Status), Question::Open { wrote }) => !wrote,
            (Meaning::Repair(_), Question::Open { .. }) => true,
            _ => false,
        }
    }

    fn contains_example(&self, clause: &Clause, class: &Class) -> bool {
        let tokens = &self.tokens[clause.tokens.clone()];
        let is_affirmed = |at: usize| self.words.denial(&tokens[..at]).is_none_or(|word| !word.is_empty());
        let shortest = match class.meaning {
            Meaning::Variant(..) => 1,
            Meaning::Repair(Repair::Person) => 2,
            // Between tasks nothing is to be waited for, and "not yet" or "let me check" is part of a request.
            Meaning::Repair(Repair::Wait) if !matches!(self.menu.question, Question::Open { .. }) => 2,
            _ => return false,
        };
        class.phrases.find(tokens).any(|range| range.len() >= shortest && is_affirmed(range.start))
    }
}

/// The whole message affirms or negates a class as does its clause that is nearest to that class.
pub(super) fn nearest_part<'a>(all: &[Compared<'a>], class: usize) -> Option<&'a Clause> {
    let parts = all.iter().filter(|it| !it.clause.is_whole);
    parts.max_by(|left, right| left.similarity(class).total_cmp(&right.similarity(class))).map(|it| it.clause)
}

fn rank(nearness: &Nearness) -> f32 {
    nearness.share + SIMILARITY_WEIGHT * nearness.similarity(|_| 0.0)
}

/// Whether negating it asks for the opposite.
fn is_action(meaning: &Meaning, clause: &Clause) -> bool {
    match meaning {
        Meaning::Flow(_) | Meaning::Label(..) | Meaning::Repair(Repair::Cancel | Repair::CancelAll | Repair::Skip) => {
            true
        }
        // "Don't cancel" is no question about cancelling.
        Meaning::Topic(_) => clause.denies.is_some() && !clause.is_question,
        _ => false,
    }
}
