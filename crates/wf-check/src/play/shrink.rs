//! Making a failing conversation short: first its moves, by proptest, and then its turns.

use proptest::strategy::ValueTree;
use wf_engine::{Effect, Event};

use super::player::Player;
use super::table::{Case, Table};
use crate::values::Values;

/// How many conversations each stage may try.
const MAX_TRIES: usize = 2_000;
/// How many states they may run in all.
const MAX_VISITS: usize = 1_000_000;

type Test<'a> = &'a dyn Fn(&Player<'_, '_>) -> bool;

impl Table<'_> {
    /// Gives `report` the shortest conversation found that `fails`, as the tree's own does.
    pub(super) fn shrink<T>(
        &self,
        tree: &mut impl ValueTree<Value = Case>,
        is_watched: bool,
        fails: Test<'_>,
        report: impl FnOnce(Player<'_, '_>) -> T,
    ) -> T {
        let (mut values, mut simplest, mut has_more) = (Values::default(), tree.current(), tree.simplify());
        let tries = MAX_TRIES.min(MAX_VISITS / (1 + self.play(&simplest, &mut values, is_watched).played.visits.len()));
        for _ in 0..tries {
            if !has_more {
                break;
            }
            let case = tree.current();
            let still_fails = fails(&self.play(&case, &mut values, is_watched));
            has_more = if still_fails { tree.simplify() } else { tree.complicate() };
            if still_fails {
                simplest = case;
            }
        }
        let steps = self.play(&simplest, &mut values, is_watched).played.steps;
        let is_over = |step: &wf_engine::Step| matches!(step.1.last(), None | Some(Effect::Reply(_)));
        let mut turns: Vec<Vec<Event>> =
            steps.split_inclusive(is_over).map(|turn| turn.iter().map(|it| it.0.clone()).collect()).collect();
        // A rejected input is no step, so a failure that needs one cannot be shown by steps alone.
        if !fails(&self.repeat(&turns, &mut values, is_watched)) {
            return report(self.play(&simplest, &mut values, is_watched));
        }
        // The session is opened and its clock set before anything else.
        let cuts = (1..=4).rev().flat_map(|length| (2..turns.len()).rev().map(move |at| at..at + length));
        let cuts: Vec<_> = (3..turns.len()).rev().map(|end| 2..end).chain(cuts).collect();
        for cut in cuts.iter().cycle().take(tries.min(3 * cuts.len())) {
            if let Some((before, after)) = turns.get(..cut.start).zip(turns.get(cut.end..)) {
                let shorter = [before, after].concat();
                if fails(&self.repeat(&shorter, &mut values, is_watched)) {
                    turns = shorter;
                }
            }
        }
        report(self.repeat(&turns, &mut values, is_watched))
    }

    /// Events that no longer fit are rejected, and so left out.
    fn repeat<'v>(&'v self, turns: &[Vec<Event>], values: &'v mut Values, is_watched: bool) -> Player<'v, 'v> {
        let mut player = self.player(values, is_watched);
        for event in turns.iter().flatten() {
            if !player.is_broken() {
                player.apply(event.clone());
            }
        }
        player
    }
}
