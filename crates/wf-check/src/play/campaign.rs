//! Many random conversations, each of which begins along a path that the search found.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use proptest::strategy::ValueTree;
use rustc_hash::FxHashSet;
use serde::Serialize;
use wf_engine::{Step, Visit};

use super::player::{Engine, Player};
use super::record::Witness;
use super::table::{Table, cases};
use crate::Analysis;
use crate::paths::Goal;
use crate::values::Values;

/// Conversations that one thread plays in a row.
const BATCH: usize = 500;
const STACK_BYTES: usize = 8 << 20;
/// How many states may run in a search for goals, which is a part of every check and so has to be quick.
const MAX_HUNTED_VISITS: usize = 200_000;

#[derive(Clone, Copy, Debug)]
pub struct Campaign {
    pub(crate) cases: u32,
    pub(crate) seed: u64,
    pub(crate) threads: usize,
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
        Self { cases: Self::DEFAULT_CASES, seed: 0, threads: 1, engine: wf_engine::step_traced, allows_runaways: false }
    }

    /// How many random conversations to have.
    pub const fn cases(self, cases: u32) -> Self {
        Self { cases, ..self }
    }

    /// The same workflow and seed give the same conversations.
    pub const fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// The result does not depend on it.
    pub const fn threads(self, threads: usize) -> Self {
        Self { threads, ..self }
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

/// What some conversations came to.
#[derive(Default)]
struct Batch {
    conversations: u64,
    turns: u64,
    writes: u64,
    faults: BTreeSet<String>,
    visits: FxHashSet<Visit>,
    /// The number of the one that failed, which is the last.
    failed: Option<u64>,
}

impl Batch {
    fn note(&mut self, player: &mut Player<'_, '_>) {
        self.visits.extend(player.played.visits.drain(..));
        player.promises.iter_mut().for_each(|promises| self.faults.append(&mut promises.faults));
    }

    fn play(table: &Table<'_>, numbers: RangeInclusive<u64>) -> Self {
        let (mut batch, mut values, strategy) = (Self::default(), Values::default(), cases());
        for (number, tree) in numbers.filter_map(|number| Some((number, table.case(&strategy, number)?))) {
            let mut player = table.play(&tree.current(), &mut values, true);
            batch.note(&mut player);
            batch.conversations += 1;
            batch.turns += player.session.turn();
            batch.writes += player.promises.as_ref().map_or(0, |promises| promises.writes);
            if player.is_broken() {
                return Self { failed: Some(number), ..batch };
            }
        }
        batch
    }
}

impl CampaignResult {
    fn add(&mut self, mut batch: Batch) {
        self.conversations += batch.conversations;
        self.turns += batch.turns;
        self.writes += batch.writes;
        self.faults.append(&mut batch.faults);
        self.visits.extend(batch.visits);
    }
}

fn failure(player: Player<'_, '_>, case: Option<u64>) -> Option<Failure> {
    let promises = player.promises?;
    let is_of_workflow = promises.is_workflow_at_fault;
    Some(Failure { message: promises.broken?, is_of_workflow, case, conversation: player.played.steps })
}

impl Analysis<'_> {
    /// Attacks the engine's promises and the workflow's rules, and stops at the first failure.
    pub fn test(&self, campaign: &Campaign) -> CampaignResult {
        let (table, mut values, mut directed) = (Table::new(self, *campaign), Values::default(), Batch::default());
        let mut result = CampaignResult { seed: campaign.seed, ..Default::default() };
        for plan in &table.plans.all {
            let mut player = table.player(&mut values, true);
            player.follow(plan);
            directed.note(&mut player);
            result.directed += 1;
            result.failure = failure(player, None);
            if result.failure.is_some() {
                break;
            }
        }
        result.add(directed);
        let last = u64::from(campaign.cases);
        let mut batches = (1..=last).step_by(BATCH).map(|first| first..=last.min(first + BATCH as u64 - 1)).peekable();
        // Threads that shared one workflow would fight over the reference counts of its names.
        let helpers = campaign.threads.min((campaign.cases as usize).div_ceil(BATCH)).saturating_sub(1);
        let copies: Vec<_> = (0..helpers).filter_map(|_| wf_lang::restore(&self.workflow.sources).ok()).collect();
        let copies: Vec<_> = copies.iter().map(|workflow| Analysis { workflow, survey: self.survey.clone() }).collect();
        let tables: Vec<_> = [self].into_iter().chain(&copies).map(|analysis| table.on(analysis)).collect();
        while result.failure.is_none() && batches.peek().is_some() {
            for batch in side_by_side(tables.iter().zip(&mut batches)) {
                let tree = batch.failed.and_then(|number| Some((number, table.case(&cases(), number)?)));
                result.add(batch);
                if let Some((number, mut tree)) = tree {
                    result.failure =
                        table.shrink(&mut tree, true, &|it| it.is_broken(), |it| failure(it, Some(number)));
                    break;
                }
            }
        }
        result
    }

    /// A short conversation for each of the goals that a random one meets.
    pub(crate) fn hunt(&self, campaign: &Campaign, goals: &FxHashSet<Goal>) -> Vec<(Goal, Witness)> {
        let (table, mut values) = (Table::new(self, *campaign), Values::default());
        let mut found: Vec<(Goal, Witness)> = Vec::new();
        let mut visits = 0;
        let strategy = cases();
        for mut tree in (1..=campaign.cases.into()).filter_map(|number| table.case(&strategy, number)) {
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

/// Plays the first batch on this thread, and each other on one of its own, if one can be had.
fn side_by_side<'a>(batches: impl Iterator<Item = (&'a Table<'a>, RangeInclusive<u64>)>) -> Vec<Batch> {
    std::thread::scope(|scope| {
        let start = |(at, (table, numbers)): (usize, (&'a Table<'a>, RangeInclusive<u64>))| {
            let (builder, theirs) = (std::thread::Builder::new().stack_size(STACK_BYTES), numbers.clone());
            let thread = (at > 0).then(|| builder.spawn_scoped(scope, move || Batch::play(table, theirs)).ok());
            thread.flatten().ok_or((table, numbers))
        };
        let started: Vec<_> = batches.enumerate().map(start).collect();
        let finish = |started: Result<std::thread::ScopedJoinHandle<'_, Batch>, _>| match started {
            Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            Err((table, numbers)) => Batch::play(table, numbers),
        };
        started.into_iter().map(finish).collect()
    })
}
