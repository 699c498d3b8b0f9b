//! What a campaign's conversations are made from, and playing one.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use rustc_hash::FxHashSet;
use wf_engine::{Effect, Session, Step};
use wf_lang::{Exit, Expr, ExprKind, Value};

use super::moves::{Move, Plans, moves};
use super::player::{Player, follow};
use super::promises::Promises;
use crate::paths::{self, Goal, Plan, Spot};
use crate::values::{Dice, Pool, Values};
use crate::{Analysis, Campaign, Cost};

/// One conversation in this many is also replayed.
const REPLAY_EVERY: usize = 16;

/// The seed of the plan to begin with, and what happens then.
pub(super) type Case = (u32, Vec<(Move, u32)>);

pub(super) fn cases() -> impl Strategy<Value = Case> {
    (any::<u32>().no_shrink(), moves())
}

pub(super) struct Table<'a> {
    analysis: &'a Analysis<'a>,
    campaign: Campaign,
    pub(super) plans: Plans,
    pool: Pool,
    worst_case: Cost,
}

fn constants(expr: &Expr, found: &mut Vec<Value>) {
    match &expr.kind {
        ExprKind::Literal(Value::None | Value::Bool(_)) => {}
        ExprKind::Literal(value) => found.push(value.clone()),
        _ => expr.children().into_iter().for_each(|part| constants(part, found)),
    }
}

impl<'a> Table<'a> {
    pub(super) fn new(analysis: &'a Analysis<'a>, campaign: Campaign) -> Self {
        let (workflow, survey) = (analysis.workflow, &analysis.survey);
        let edges =
            Spot::all(workflow).flat_map(|spot| spot.action(workflow).exits().into_iter().map(move |it| (spot, it.0)));
        let states = Spot::all(workflow).filter(|spot| survey.may_reach(*spot)).map(Goal::State);
        let breaches = survey.breaches.keys().map(|(tool, name)| Goal::Breach(tool.clone(), name.clone()));
        let mut goals =
            edges.filter(|edge| survey.may_take(*edge)).map(Goal::Edge).chain(states).chain(breaches).collect();
        let mut found: Vec<(Plan, FxHashSet<Goal>)> = Vec::new();
        paths::search(workflow, &mut goals, &mut |plan| {
            let met: FxHashSet<Goal> = follow(workflow, plan).goals().collect();
            found.pop_if(|(_, earlier)| earlier.is_subset(&met));
            found.push((plan.clone(), met.clone()));
            met.into_iter().collect()
        });
        let is_write =
            |goal: &Goal| matches!(goal, Goal::Edge((spot, Exit::Next)) if workflow.writes(spot.action(workflow)));
        found.sort_by_key(|(plan, _)| plan.steps.len());
        let writing = (0..found.len()).filter(|at| found[*at].1.iter().any(is_write)).collect();
        let plans = Plans { all: found.into_iter().map(|it| it.0).collect(), writing };
        let (mut all, mut seen) = (Vec::new(), FxHashSet::default());
        crate::expressions(workflow).for_each(|expr| constants(expr, &mut all));
        all.retain(|value| seen.insert(value.clone()));
        Self { analysis, campaign, plans, pool: Pool::around(all), worst_case: analysis.worst_case().task }
    }

    /// The same table for a copy of its workflow.
    pub(super) fn on<'b>(&self, analysis: &'b Analysis<'b>) -> Table<'b> {
        let Self { campaign, plans, pool, worst_case, .. } = self;
        Table { analysis, campaign: *campaign, plans: plans.clone(), pool: pool.clone(), worst_case: *worst_case }
    }

    /// A case depends on the seed and its number alone, so any thread can play it.
    pub(super) fn case<S: Strategy<Value = Case>>(&self, strategy: &S, number: u64) -> Option<S::Tree> {
        let seed = [self.campaign.seed, number].map(|part| Dice::new(part).below(usize::MAX) as u64);
        let bytes = [seed[0] ^ seed[1], seed[0].wrapping_add(seed[1]).rotate_left(32)].map(u64::to_le_bytes).concat();
        let config = Config { failure_persistence: None, ..Config::default() };
        let mut runner = TestRunner::new_with_rng(config, TestRng::from_seed(RngAlgorithm::XorShift, &bytes));
        strategy.new_tree(&mut runner).ok()
    }

    pub(super) fn player<'v>(&'v self, values: &'v mut Values, is_watched: bool) -> Player<'v, 'v> {
        values.start_over();
        let promises = is_watched.then(|| Promises::new(self.analysis, self.worst_case, self.campaign.allows_runaways));
        Player::new(self.analysis.workflow, self.campaign.engine, values, self.pool.clone(), promises)
    }

    pub(super) fn play<'v>(&'v self, (plan, moves): &Case, values: &'v mut Values, is_watched: bool) -> Player<'v, 'v> {
        let mut player = self.player(values, is_watched);
        self.plans.pick(&mut Dice::new((*plan).into())).into_iter().for_each(|plan| player.start(plan, false));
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
