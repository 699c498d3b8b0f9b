//! What each clause means: by pattern, by being an example, or by similarity. Negation can rule a meaning out.

use wf_engine::{Question, Repair};
use wf_lang::{Name, Slot, Type, Word};

use super::clauses::Clause;
use super::scores::Compared;
use super::thresholds::{
    ASKED_VARIANT, CERTAIN, CLARIFY, CONTAINED, DIGRESS, DISTINCT_VARIANT, EXPECTED, GIVE_UP, MARGIN, ROUTE,
    VARIANT_MARGIN, VOLUNTEERED_VARIANT,
};
use super::{Message, scalar};
use crate::classify::{Meaning, Similarities};
use crate::context::Stance;

#[derive(Default)]
pub(super) struct Sense {
    pub(super) intent: Option<(Meaning, f32)>,
    /// The intent is a flow that it asks for by a pattern.
    pub(super) is_outright: bool,
    /// Flows that it may mean, if it means none for sure.
    pub(super) near: Vec<Name>,
    /// For each enum, the value that it gives, and its score.
    pub(super) variants: Vec<(Name, Name, f32)>,
    /// Flows that it says the user does not want.
    pub(super) refused: Vec<Name>,
}

impl Message<'_> {
    pub(super) fn is_possible(&self, meaning: &Meaning) -> bool {
        match (meaning, self.menu.question) {
            (_, Question::Extraction(_)) => matches!(meaning, Meaning::Variant(..) | Meaning::Unrelated),
            (Meaning::Label(name, examples), Question::Listen(labels)) => {
                labels.iter().any(|it| it.name == *name && it.examples == *examples)
            }
            (Meaning::Label(..), _) => false,
            (Meaning::Repair(Repair::Skip), question) => matches!(question, Question::Slots),
            (Meaning::Repair(Repair::Status), question) => !matches!(question, Question::Open { wrote: false }),
            _ => true,
        }
    }

    /// One for each clause.
    pub(super) fn senses(&self, similarities: &[Similarities]) -> Vec<Sense> {
        let all = self.compared(similarities);
        let sense = |own: &Compared<'_>| {
            let mut sense = self.sense(own.clause, &self.scores(*own, &all));
            if sense.intent.is_none() && sense.variants.is_empty() {
                sense.refused = self.refused(own.clause);
            }
            sense.near.retain(|_| sense.refused.is_empty());
            sense
        };
        let mut senses: Vec<Sense> = all.iter().map(sense).collect();
        self.weigh_whole(&all, &mut senses);
        senses
    }

    /// `scores` are in descending order.
    fn sense(&self, clause: &Clause, scores: &[(&Meaning, f32)]) -> Sense {
        let bonus = |meaning: &Meaning| match (meaning, self.menu.question) {
            (Meaning::Flow(flow), Question::Proposal(flows)) if flows.contains(flow) => EXPECTED,
            (Meaning::Label(..), _) => EXPECTED / 2.0,
            // In a task, a bare "cancel" is about the task.
            (Meaning::Repair(Repair::Cancel), _) => {
                if self.is_in_task() {
                    0.02
                } else {
                    -0.02
                }
            }
            _ => 0.0,
        };
        let mut intents: Vec<_> = scores
            .iter()
            .filter(|it| !matches!(it.0, Meaning::Variant(..)))
            .map(|(it, score)| (*it, score + bonus(it)))
            .collect();
        intents.sort_by(|left, right| right.1.total_cmp(&left.1));
        let outright = self.asked_outright(clause);
        let best = outright.as_ref().map(|flow| (flow, CERTAIN)).or(intents.first().copied());
        let mut sense = Sense {
            intent: best
                .filter(|(it, score)| *score >= self.threshold(it, clause))
                .map(|(it, score)| (it.clone(), score)),
            is_outright: outright.is_some(),
            ..Sense::default()
        };
        let best_score = best.map_or(0.0, |it| it.1);
        let flows = intents
            .iter()
            .filter_map(|(it, score)| if let Meaning::Flow(flow) = it { Some((flow, *score)) } else { None });
        let contenders = |within: f32| {
            flows
                .clone()
                .filter(move |it| it.1 >= CLARIFY && it.1 > best_score - within)
                .map(|it| it.0.clone())
                .take(3)
                .collect::<Vec<_>>()
        };
        match &sense.intent {
            Some((Meaning::Flow(_), score)) if *score < CERTAIN && contenders(MARGIN).len() > 1 => {
                (sense.intent, sense.near) = (None, contenders(MARGIN))
            }
            Some((Meaning::Unrelated, _)) => sense.intent = None,
            // To "Cancel the order?", "cancel it" may mean either answer.
            Some((Meaning::Repair(Repair::Cancel), _))
                if matches!(self.menu.question, Question::Confirm { .. })
                    && flows.clone().any(|(flow, score)| score >= CERTAIN && self.is_running(flow)) =>
            {
                sense.intent = None
            }
            None if !self.is_in_task() || best_score >= ROUTE => sense.near = contenders(2.0 * MARGIN),
            _ => {}
        }
        self.read_variants(clause, scores, &mut sense);
        sense
    }

    pub(super) fn is_running(&self, flow: &Name) -> bool {
        self.is_in_task() && self.menu.flow.is_some_and(|it| it.name == *flow)
    }

    fn threshold(&self, meaning: &Meaning, clause: &Clause) -> f32 {
        let has_answered = self.asked().iter().any(|slot| self.mentions.iter().any(|it| it.slots.contains(&slot.name)));
        match meaning {
            Meaning::Flow(flow) if self.is_in_task() && !self.is_running(flow) => {
                DIGRESS + if has_answered { 0.05 } else { 0.0 }
            }
            Meaning::Repair(Repair::Cancel | Repair::CancelAll | Repair::Skip) => {
                GIVE_UP + if self.clauses.len() > 1 { EXPECTED } else { 0.0 }
            }
            Meaning::Repair(_) => DIGRESS,
            // A remark beside something else is seldom a question in disguise.
            Meaning::Topic(_)
                if !clause.is_question && self.clauses.len() > 1 && (self.is_in_task() || !clause.is_whole) =>
            {
                GIVE_UP + MARGIN
            }
            _ => ROUTE,
        }
    }

    /// The flow whose pattern the clause matches. A negated clause matches none.
    fn asked_outright(&self, clause: &Clause) -> Option<Meaning> {
        let flow = self.patterned(self.typed(&self.tokens[clause.tokens.clone()]))?;
        clause.denies.is_none().then(|| Meaning::Flow(flow.name.clone()))
    }

    /// The flow with the highest priority among those whose pattern matches.
    pub(super) fn patterned(&self, text: &str) -> Option<&wf_lang::Flow> {
        let matching = self
            .menu
            .flows
            .iter()
            .rev()
            .flat_map(|flow| flow.patterns.iter().filter(|it| it.0.is_match(text)).map(move |it| (flow, it.1)));
        matching.max_by_key(|it| it.1).map(|it| *it.0)
    }

    /// "Can I get a large?" has the form of a question.
    fn is_label_given(&self, clause: &Clause, value: &Name) -> bool {
        let mut own = self.spans.iter().filter(|it| clause.tokens.contains(&it.tokens.start));
        own.any(|it| it.stance == Stance::Gives && it.label.as_ref().is_some_and(|it| it.1 == *value))
    }

    fn read_variants(&self, clause: &Clause, scores: &[(&Meaning, f32)], sense: &mut Sense) {
        let enum_of =
            |slot: &Slot| if let Type::Enum(values) = scalar(&slot.ty) { Some(values.name.clone()) } else { None };
        let asked: Vec<Name> = self.asked().iter().filter_map(|it| enum_of(it.slot)).collect();
        let variants = || {
            scores.iter().filter_map(|(it, score)| {
                if let Meaning::Variant(of, value) = it { Some((of, value, *score)) } else { None }
            })
        };
        let nearest_other = scores.iter().find(|it| !matches!(it.0, Meaning::Variant(..)));
        for (of, value, score) in
            variants().filter(|it| variants().find(|first| first.0 == it.0).is_some_and(|first| first.1 == it.1))
        {
            let runner_up = variants().find(|it| it.0 == of && it.1 != value).map_or(0.0, |it| it.2);
            let (is_asked, rival) = (asked.contains(of), nearest_other.map_or(0.0, |it| it.1));
            // "Would I get a refund if it were damaged?" is no answer.
            let is_hypothetical = is_asked && clause.tokens.len() > 5 && !self.is_label_given(clause, value);
            let is_about_something_else =
                clause.is_question && (is_hypothetical || matches!(sense.intent, Some((Meaning::Topic(_), _))));
            let is_taken = match sense.intent {
                _ if is_about_something_else
                    || score - runner_up < VARIANT_MARGIN
                    || self.has(Word::Or) && score == runner_up =>
                {
                    false
                }
                _ if is_asked => {
                    score >= ASKED_VARIANT && score + if clause.is_question { 0.0 } else { EXPECTED } >= rival
                }
                Some((Meaning::Repair(_), _)) => score > rival,
                None if score >= DISTINCT_VARIANT
                    && score >= rival
                    && score - runner_up >= 2.0 * VARIANT_MARGIN
                    && self.clauses.len() > 1 =>
                {
                    true
                }
                _ => score >= CONTAINED || score >= VOLUNTEERED_VARIANT && score >= rival - 0.05,
            };
            if !is_taken {
                continue;
            }
            sense.variants.push((of.clone(), value.clone(), score));
            sense.near.retain(|_| !self.is_in_task());
            // "I don't want it any more" answers the question. It does not also start a cancellation.
            let explains_it = self.is_in_task() && (is_asked || score >= rival);
            if !matches!(sense.intent, Some((Meaning::Flow(_), intent)) if !explains_it || intent > score + EXPECTED) {
                sense.intent = None;
            }
        }
    }
}
