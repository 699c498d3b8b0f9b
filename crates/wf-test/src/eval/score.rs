//! From answers to figures.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Duration;

use crate::eval::{
    Answer, Case, Choice, Confusion, InScope, Latency, Mistake, OutOfScope, Recall, Report, Share, Usage,
};

pub(crate) struct Trial<'a> {
    pub(crate) case: &'a Case,
    pub(crate) answer: Answer,
    pub(crate) took: Duration,
}

impl Trial<'_> {
    fn is_right(&self) -> bool {
        match &self.case.label {
            Some(label) => self.answer.choice.label() == Some(label),
            None => self.abstains(),
        }
    }

    fn abstains(&self) -> bool {
        self.answer.choice.abstains()
    }

    fn offer(&self) -> Option<&[String]> {
        if let Choice::Clarify(labels) = &self.answer.choice { Some(labels) } else { None }
    }

    fn mistake(&self) -> Mistake {
        let Case { line, text, label } = self.case.clone();
        Mistake { line, text, label, answer: self.answer.choice.clone() }
    }
}

pub(crate) fn report(trials: &[Trial<'_>]) -> Report {
    let (labelled, unlabelled): (Vec<_>, Vec<_>) = trials.iter().partition(|it| it.case.label.is_some());
    let mut readers = BTreeMap::new();
    for trial in trials {
        *readers.entry(trial.answer.reader.clone()).or_default() += 1;
    }
    let rejected = unlabelled.iter().filter(|it| it.abstains());
    Report {
        accuracy: share(trials, Trial::is_right),
        in_scope: in_scope(&labelled),
        out_of_scope: OutOfScope {
            rejected: share(&unlabelled, |it| it.abstains()),
            clarified: share(rejected, |it| it.offer().is_some()),
        },
        labels: recalls(&labelled),
        confusions: confusions(trials),
        latency_ms: latency(trials.iter().map(|it| it.took).collect()),
        readers,
        usage: trials.iter().map(|it| it.answer.usage).fold(Usage::FREE, Usage::plus),
        mistakes: trials.iter().filter(|it| !it.is_right()).map(Trial::mistake).collect(),
    }
}

fn share<T>(all: impl IntoIterator<Item = T>, counts: impl Fn(T) -> bool) -> Share {
    let (count, of) = all.into_iter().fold((0, 0), |(count, of), it| (count + usize::from(counts(it)), of + 1));
    Share::new(count, of)
}

fn in_scope(trials: &[&Trial<'_>]) -> InScope {
    let offers = trials.iter().filter_map(|it| it.offer().zip(it.case.label.as_ref()));
    let forced =
        share(trials, |it| it.answer.choice.label().or(it.answer.best_guess.as_ref()) == it.case.label.as_ref());
    InScope {
        right: share(trials, |it| it.is_right()),
        abstained: share(trials, |it| it.abstains()),
        wrong: share(trials, |it| !it.is_right() && !it.abstains()),
        offered: share(offers, |(offer, label)| offer.contains(label)),
        forced: trials.iter().any(|it| it.answer.best_guess.is_some()).then_some(forced),
    }
}

fn recalls(trials: &[&Trial<'_>]) -> Vec<Recall> {
    let mut by_label: BTreeMap<&String, Vec<bool>> = BTreeMap::new();
    for (label, trial) in trials.iter().filter_map(|it| Some((it.case.label.as_ref()?, it))) {
        by_label.entry(label).or_default().push(trial.is_right());
    }
    let mut recalls: Vec<Recall> = by_label
        .into_iter()
        .map(|(label, rights)| Recall { label: label.clone(), recall: share(rights, |it| it) })
        .collect();
    let rate = |it: &Recall| it.recall.rate.unwrap_or_default();
    recalls.sort_by(|left, right| rate(left).total_cmp(&rate(right)).then(right.recall.of.cmp(&left.recall.of)));
    recalls
}

fn confusions(trials: &[Trial<'_>]) -> Vec<Confusion> {
    let mut by_pair = BTreeMap::new();
    for trial in trials.iter().filter(|it| !it.is_right() && !it.abstains()) {
        let first = || Confusion { count: 0, example: trial.mistake() };
        by_pair.entry((&trial.case.label, &trial.answer.choice)).or_insert_with(first).count += 1;
    }
    let mut confusions: Vec<Confusion> = by_pair.into_values().collect();
    confusions.sort_by_key(|it| (Reverse(it.count), it.example.line));
    confusions
}

/// By nearest rank, so that each figure is a time that some text took.
fn latency(mut times: Vec<Duration>) -> Latency {
    times.sort_unstable();
    let at = |percent: usize| {
        let rank = (times.len() * percent).div_ceil(100);
        times.get(rank.saturating_sub(1)).map_or(0.0, |time| time.as_micros() as f64 / 1000.0)
    };
    Latency { p50: at(50), p95: at(95), p99: at(99) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_are_by_nearest_rank() {
        let Latency { p50, p95, p99 } = latency((1..=10).rev().map(Duration::from_millis).collect());
        assert_eq!((p50, p95, p99), (5.0, 10.0, 10.0));
    }
}
