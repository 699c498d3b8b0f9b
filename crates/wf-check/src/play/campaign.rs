//! Many random conversations, each of which begins along a path that the search found.

use std::cell::RefCell;
use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngAlgorithm, RngSeed, TestRunner};
use rustc_hash::FxHashSet;
use serde::Serialize;
use wf_engine::{Effect, Session, Step, Visit};
use wf_lang::{Expr, ExprKind, Value};

use super::moves::{Move, moves};
use super::player::{Engine, Player, follow};
use super::promises::Promises;
use super::record::Witness;
use crate::paths::{self, Goal, Plan, Spot};
use crate::values::{Pool, Values};
use crate::{Analysis, Cost};

/// One conversation in this many is also replayed.
const REPLAY_EVERY: usize = 16;
const MAX_SHRINKS: usize = 4_000;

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

/// The plan to begin with, and what happens then.
type Case = (usize, Vec<(Move, u32)>);

struct Table<'a> {
    analysis: &'a Analysis<'a>,
    campaign: Campaign,
    /// Shortest first.
    plans: Vec<Plan>,
    pool: Pool,
    worst_case: Cost,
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
        for plan in &table.plans {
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
                let case = shrunk(&mut tree, |case| table.play(case, &mut values, true).is_broken());
                result.failure = failure(table.play(&case, &mut values, true), Some(number));
                break;
            }
        }
        CampaignResult { visits: visits.into_iter().collect(), ..result }
    }

    /// A short conversation for each of the goals that a random one meets.
    pub(crate) fn hunt(&self, campaign: &Campaign, goals: &FxHashSet<Goal>) -> Vec<(Goal, Witness)> {
        let (table, values) = (Table::new(self, *campaign), RefCell::new(Values::default()));
        let mut found: Vec<(Goal, Witness)> = Vec::new();
        let met = |case: &Case| -> Vec<Goal> {
            table.play(case, &mut values.borrow_mut(), false).played.goals().filter(|it| goals.contains(it)).collect()
        };
        for mut tree in table.cases() {
            let Some(goal) = met(&tree.current()).into_iter().find(|goal| found.iter().all(|it| it.0 != *goal)) else {
                continue;
            };
            let case = shrunk(&mut tree, |case| met(case).contains(&goal));
            let witness = table.play(&case, &mut values.borrow_mut(), false).played.until(&goal);
            found.push((goal, witness));
        }
        found
    }
}

/// The simplest case that proptest finds to fail as the tree's own does.
fn shrunk(tree: &mut impl ValueTree<Value = Case>, mut fails: impl FnMut(&Case) -> bool) -> Case {
    let (mut simplest, mut has_more) = (tree.current(), tree.simplify());
    for _ in 0..MAX_SHRINKS {
        if !has_more {
            break;
        }
        let case = tree.current();
        has_more = if fails(&case) {
            simplest = case;
            tree.simplify()
        } else {
            tree.complicate()
        };
    }
    // Making one move simpler often makes another needless, and proptest does not come back to remove it.
    for at in (0..simplest.1.len()).rev() {
        let mut shorter = simplest.clone();
        shorter.1.remove(at);
        if fails(&shorter) {
            simplest = shorter;
        }
    }
    simplest
}

fn constants(expr: &Expr, found: &mut Vec<Value>) {
    match &expr.kind {
        ExprKind::Literal(Value::None | Value::Bool(_)) => {}
        ExprKind::Literal(value) => found.push(value.clone()),
        _ => expr.children().into_iter().for_each(|part| constants(part, found)),
    }
}

impl<'a> Table<'a> {
    fn new(analysis: &'a Analysis<'a>, campaign: Campaign) -> Self {
        let (workflow, survey) = (analysis.workflow, &analysis.survey);
        let edges =
            Spot::all(workflow).flat_map(|spot| spot.action(workflow).exits().into_iter().map(move |it| (spot, it.0)));
        let states = Spot::all(workflow).filter(|spot| survey.may_reach(*spot)).map(Goal::State);
        let breaches = survey.breaches.keys().map(|(tool, name)| Goal::Breach(tool.clone(), name.clone()));
        let mut goals =
            edges.filter(|edge| survey.may_take(*edge)).map(Goal::Edge).chain(states).chain(breaches).collect();
        let mut plans: Vec<Plan> = Vec::new();
        paths::search(workflow, &mut goals, &mut |plan| {
            // A plan that is the start of the next adds nothing to it.
            let is_start = |old: &mut Plan| {
                old.flow == plan.flow
                    && old.steps.iter().map(|it| it.edge).eq(plan.steps.iter().take(old.steps.len()).map(|it| it.edge))
            };
            let met: Vec<Goal> = follow(workflow, plan).goals().collect();
            plans.pop_if(|old| old.steps.len() < plan.steps.len() && is_start(old) && survey.breaches.is_empty());
            plans.push(plan.clone());
            met
        });
        plans.sort_by_key(|plan| plan.steps.len());
        let (mut all, mut seen) = (Vec::new(), FxHashSet::default());
        crate::expressions(workflow).for_each(|expr| constants(expr, &mut all));
        all.retain(|value| seen.insert(value.clone()));
        Self { analysis, campaign, plans, pool: Pool::around(all), worst_case: analysis.worst_case().task }
    }

    fn cases(&self) -> impl Iterator<Item = impl ValueTree<Value = Case> + use<>> + use<> {
        let rng_seed = RngSeed::Fixed(self.campaign.seed);
        let config =
            Config { rng_seed, rng_algorithm: RngAlgorithm::XorShift, failure_persistence: None, ..Config::default() };
        // The greater of two, so that the plans that go deepest are taken most.
        let plan = 0..self.plans.len().max(1);
        let (mut runner, strategy) =
            (TestRunner::new(config), ((plan.clone(), plan).prop_map(|(a, b)| a.max(b)), moves()));
        (0..self.campaign.cases).filter_map(move |_| strategy.new_tree(&mut runner).ok())
    }

    fn player<'v>(&'v self, values: &'v mut Values, is_watched: bool) -> Player<'v, 'v> {
        values.start_over();
        let promises = is_watched.then(|| Promises::new(self.analysis, self.worst_case, self.campaign.allows_runaways));
        Player::new(self.analysis.workflow, self.campaign.engine, values, self.pool.clone(), promises)
    }

    fn play<'v>(&'v self, (plan, moves): &Case, values: &'v mut Values, is_watched: bool) -> Player<'v, 'v> {
        let mut player = self.player(values, is_watched);
        self.plans.get(*plan).into_iter().for_each(|plan| player.start(plan, false));
        for chosen in moves {
            if !player.is_broken() {
                player.make(*chosen, &self.plans);
            }
        }
        let is_replayed = moves.last().is_some_and(|it| (it.1 as usize).is_multiple_of(REPLAY_EVERY));
        if let Some(promises) = player.promises.as_mut().filter(|it| is_replayed && it.broken.is_none())
            && !self.replays(&player.played.steps)
        {
            promises.broken = Some("the same events gave other effects after a checkpoint".into());
        }
        player
    }

    /// Whether the steps come out the same from a session that went through JSON half way.
    fn replays(&self, steps: &[Step]) -> bool {
        let (mut session, mut visits) = (Session::default(), Vec::new());
        let mut is_checkpoint_due = true;
        steps.iter().enumerate().all(|(at, Step(event, effects))| {
            let is_same = (self.campaign.engine)(self.analysis.workflow, &mut session, event, &mut visits).as_ref()
                == Ok(effects);
            if 2 * at >= steps.len()
                && matches!(effects.last(), Some(Effect::Reply(_)))
                && std::mem::take(&mut is_checkpoint_due)
            {
                let copy = serde_json::to_vec(&session).and_then(|bytes| serde_json::from_slice(&bytes));
                return is_same && copy.map(|copy| session = copy).is_ok();
            }
            is_same
        })
    }
}
