//! Many random conversations, each of which begins along a path that the search found.

use std::collections::BTreeSet;

use proptest::strategy::ValueTree;
use rustc_hash::FxHashSet;
use serde::Serialize;
use wf_engine::{Step, Visit};

use super::player::{Engine, Player};
use super::record::Witness;
use super::table::Table;
use crate::Analysis;
use crate::paths::Goal;
use crate::values::Values;

/// How many states may run in a search for goals, which is a part of every check and so has to be quick.
const MAX_HUNTED_VISITS: usize = 200_000;

#[derive(Clone, Copy, Debug)]
pub struct Campaign {
    pub(crate) cases: u32,
    pub(crate) seed: u64,
    pub(crate) engine: Engine,
    /// A turn that runs out of steps is no failure.
    pub(crate) allows_runaways: bool,
}

impl Default for Campaign {
    fn default() -> Self {
        Self::new()
    }
}

impl Campaign {
    pub const DEFAULT_CASES: u32 = 2_000;

    pub const fn new() -> Self {
        Self { cases: Self::DEFAULT_CASES, seed: 0, engine: wf_engine::step_traced, allows_runaways: false }
    }

    /// How many random conversations to have.
    pub const fn cases(self, cases: u32) -> Self {
        Self { cases, ..self }
    }

    /// The same workflow and seed give the same conversations.
    pub const fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }
}

#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct CampaignResult {
    pub seed: u64,
    /// Conversations that followed a path to some edge exactly. They come first.
    pub directed: u64,
    /// Random conversations. The turns and writes are theirs.
    pub conversations: u64,
    pub turns: u64,
    pub writes: u64,
    /// Each way in which an expression failed, so that a task took the fallback.
    pub faults: BTreeSet<String>,
    pub failure: Option<Failure>,
    #[serde(skip)]
    pub visits: BTreeSet<Visit>,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Failure {
    pub message: String,
    /// The workflow broke a rule that was not proved, or ran out of steps. Anything else is a fault in wf.
    pub is_of_workflow: bool,
    /// The random conversation that found it, counted from 1; `None` for a directed one.
    pub case: Option<u64>,
    /// Shrunk, from the start of a session.
    #[serde(skip)]
    pub conversation: Vec<Step>,
}

impl Analysis<'_> {
    /// Attacks the engine's promises and the workflow's rules, and stops at the first failure.
    pub fn test(&self, campaign: &Campaign) -> CampaignResult {
        let (table, mut values) = (Table::new(self, *campaign), Values::default());
        let (mut result, mut visits) =
            (CampaignResult { seed: campaign.seed, ..Default::default() }, FxHashSet::default());
        let failure = |player: Player<'_, '_>, case| {
            let promises = player.promises?;
            Some(Failure {
                message: promises.broken?,
                is_of_workflow: promises.is_workflow_at_fault,
                case,
                conversation: player.played.steps,
            })
        };
        for plan in &table.plans.all {
            let mut player = table.player(&mut values, true);
            player.follow(plan);
            result.directed += 1;
            visits.extend(player.played.visits.iter().cloned());
            result.faults.extend(player.promises.iter().flat_map(|it| it.faults.iter().cloned()));
            result.failure = failure(player, None);
            if result.failure.is_some() {
                break;
            }
        }
        for (number, mut tree) in (1..).zip(table.cases()).take(if result.failure.is_none() { usize::MAX } else { 0 }) {
            let mut player = table.play(&tree.current(), &mut values, true);
            result.conversations += 1;
            result.turns += player.session.turn();
            visits.extend(player.played.visits.drain(..));
            for promises in player.promises.iter_mut() {
                result.writes += promises.writes;
                result.faults.append(&mut promises.faults);
            }
            if player.is_broken() {
                result.failure =
                    table.shrink(&mut tree, true, &|player| player.is_broken(), |player| failure(player, Some(number)));
                break;
            }
        }
        CampaignResult { visits: visits.into_iter().collect(), ..result }
    }

    /// A short conversation for each of the goals that a random one meets.
    pub(crate) fn hunt(&self, campaign: &Campaign, goals: &FxHashSet<Goal>) -> Vec<(Goal, Witness)> {
        let (table, mut values) = (Table::new(self, *campaign), Values::default());
        let mut found: Vec<(Goal, Witness)> = Vec::new();
        let mut visits = 0;
        for mut tree in table.cases() {
            if visits > MAX_HUNTED_VISITS {
                break;
            }
            let played = table.play(&tree.current(), &mut values, false).played;
            visits += played.visits.len();
            let is_new = |goal: &Goal| goals.contains(goal) && found.iter().all(|it| it.0 != *goal);
            let Some(goal) = played.goals().find(is_new) else {
                continue;
            };
            let meets = |player: &Player<'_, '_>| player.played.goals().any(|it| it == goal);
            found.push((goal.clone(), table.shrink(&mut tree, false, &meets, |player| player.played.until(&goal))));
        }
        found
    }
}
