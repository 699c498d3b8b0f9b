//! The checker, checked: nothing that it rules out on a generated workflow ever happens on the real engine.
//!
//! `WF_SOUNDNESS_SCALE=20 cargo test --release -p wf-check soundness` tries twenty times as many.
#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod exhaust;
mod guards;
mod program;

use std::sync::Mutex;

use rustc_hash::FxHashSet;
use wf_engine::{Command, Event, Session, Typed, Visit, step_traced};
use wf_lang::{Json, Name, Workflow};

use crate::paths::{survey, survey_at};
use crate::values::Dice;
use crate::{Analysis, Campaign, CampaignResult, Verdict};
use exhaust::Happened;
use program::Program;

fn seeds(count: u64) -> std::ops::Range<u64> {
    0..count * std::env::var("WF_SOUNDNESS_SCALE").map_or(1, |scale| scale.parse().unwrap())
}

fn on_every_core(seeds: std::ops::Range<u64>, test: impl Fn(u64) + Sync) {
    let seeds = Mutex::new(seeds);
    let next = || seeds.lock().unwrap().next();
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().unwrap().get() {
            scope.spawn(|| std::iter::from_fn(next).for_each(&test));
        }
    });
}

pub(crate) fn load(source: &str) -> Workflow {
    wf_lang::load("test.ron", source.as_bytes(), &mut |_| Err("no files".into()))
        .unwrap_or_else(|it| panic!("{source}\n{it}"))
}

/// At its usual width, and at those that make it join worlds wherever paths meet.
fn analyses(workflow: &Workflow) -> [Analysis<'_>; 3] {
    [survey(workflow), survey_at(workflow, 2), survey_at(workflow, 1)].map(|survey| Analysis { workflow, survey })
}

/// Something that happened though the analysis says that it cannot.
fn contradiction(analysis: &Analysis<'_>, happened: &Happened) -> Option<String> {
    let reached = happened.visits.iter().find(|it| analysis.is_unreachable(&it.flow, it.state, it.exit));
    let name = |visit: &Visit| &analysis.workflow.flows[&visit.flow].state(visit.state).unwrap().name;
    let is_proved =
        |rule: &&(Name, Name)| !analysis.survey.breaches.contains_key(rule) && analysis.survey.unfinished.is_empty();
    let broken = happened.broken.iter().find(is_proved).map(|rule| format!("{rule:?} is proved, and was broken"));
    reached.map(|it| format!("{}.{} {:?} is unreachable, and was reached", it.flow, name(it), it.exit)).or(broken)
}

#[derive(Debug, Default)]
struct Counts {
    exhausted: usize,
    dead_edges: usize,
    /// Of those that some call was tested against.
    proved: usize,
    broken: usize,
    refuted: usize,
    writes: u64,
}

/// Compares the checker with exhaustive execution on this many workflows.
fn compare(workflows: usize) {
    let counts = Mutex::new(Counts::default());
    on_every_core(seeds(workflows as u64), |seed| {
        let source = Program::new(seed).source(|_| true);
        let workflow = load(&source);
        let (happened, analyses) = (exhaust::run(&workflow), analyses(&workflow));
        for (index, analysis) in analyses.iter().enumerate() {
            assert_eq!(contradiction(analysis, &happened), None, "seed {seed}, width {index}\n{source}");
        }
        let edges = analyses[0].coverage(&happened.visits).edges;
        let rules = if seed % 10 == 0 { analyses[0].rules() } else { vec![] };
        let mut counts = counts.lock().unwrap();
        counts.exhausted += usize::from(happened.is_complete);
        counts.dead_edges += edges.proved_unreachable.len();
        counts.writes += happened.writes;
        counts.broken += happened.broken.len();
        let conditions = workflow.rules.before.iter().map(|it| it.holds.len()).sum::<usize>();
        counts.proved += if happened.writes > 0 { conditions - analyses[0].survey.breaches.len() } else { 0 };
        counts.refuted += rules.iter().filter(|it| it.verdict == Verdict::Refuted).count();
    });
    let counts = counts.into_inner().unwrap();
    println!("{counts:?}");
    // A checker that proves nothing, or an execution that does nothing, would pass all of the above.
    assert!(counts.exhausted > workflows * 3 / 4 && counts.writes > 10 * workflows as u64, "{counts:?}");
    assert!(counts.dead_edges > workflows && counts.proved > workflows / 6, "{counts:?}");
    assert!(counts.broken > workflows / 2 && counts.refuted > workflows / 20, "{counts:?}");
}

#[test]
fn exhaustive_execution_never_does_what_was_proved_impossible() {
    compare(200);
}

#[test]
#[ignore = "takes minutes; CI runs it"]
fn nor_does_it_on_more_workflows() {
    compare(3_000);
}

#[test]
fn exhaustive_execution_catches_a_checker_that_is_wrong() {
    // The checker is shown the workflow with one comparison changed.
    let is_caught = |seed: &u64| {
        let source = Program::new(*seed).source(|_| true);
        let (real, seen) = (load(&source), load(&source.replacen(" < ", " <= ", 1)));
        contradiction(&Analysis::of(&seen), &exhaust::run(&real)).is_some()
    };
    assert!((0..400).any(|seed| is_caught(&seed)));
}

/// Random conversations with a generated workflow, of whose conditions only the proved ones are kept.
fn converse(seed: u64, campaign: Campaign) -> (String, CampaignResult) {
    let program = Program::new(seed);
    let open: FxHashSet<Name> = survey(&load(&program.source(|_| true))).breaches.into_keys().map(|it| it.1).collect();
    let source = program.source(|condition| !open.contains(condition));
    let result =
        Analysis::of(&load(&source)).test(&Campaign { allows_runaways: true, ..campaign.cases(60).seed(seed) });
    (source, result)
}

/// Corrections, digressions and faults add no path, so what is proved of the graph holds of them too.
#[test]
fn repair_never_does_what_was_proved_impossible() {
    let mut writes = 0;
    for seed in seeds(400) {
        let (source, result) = converse(seed, Campaign::new());
        if let Some(failure) = result.failure {
            let steps: Vec<String> = failure.conversation.iter().map(|it| serde_json::to_string(it).unwrap()).collect();
            panic!("seed {seed}: {}\n{source}\n{}", failure.message, steps.join("\n"));
        }
        writes += result.writes;
    }
    assert!(writes > 10_000, "{writes} writes");
}

#[test]
fn repair_is_caught_if_a_task_forgets_which_session_values_it_has_read() {
    let engine = |workflow: &Workflow, session: &mut Session, event: &Event, visits: &mut Vec<Visit>| {
        let effects = step_traced(workflow, session, event, visits)?;
        let mut json = serde_json::json!(session);
        for task in json.get_mut("tasks").and_then(Json::as_array_mut).into_iter().flatten() {
            task["position"]["touched"]["values_read"] = Json::Array(vec![]);
        }
        *session = serde_json::from_value(json).unwrap();
        Ok(effects)
    };
    let failure = (0..150).find_map(|seed| converse(seed, Campaign { engine, ..Campaign::new() }).1.failure).unwrap();
    assert!(failure.message.contains("proved"), "{}", failure.message);
}

/// The edges that random values take through a tree of guards.
fn try_values(workflow: &Workflow, dice: &mut Dice) -> Happened {
    let mut visits = Vec::new();
    for _ in 0..150 {
        let start = Command::start("main".into(), [].into(), false);
        let input = Typed { commands: vec![start], facts: guards::facts(dice), backend: true, ..Typed::default() };
        let mut session = Session::default();
        for event in [Event::Open { nonce: "n".into() }, Event::Typed(input)] {
            step_traced(workflow, &mut session, &event, &mut visits).unwrap();
        }
    }
    Happened { visits: visits.into_iter().collect(), ..Happened::default() }
}

#[test]
fn no_values_take_an_edge_that_guards_were_proved_to_close() {
    let (mut dead, mut taken) = (0, 0);
    for seed in seeds(1_500) {
        let mut dice = Dice::new(seed);
        let source = guards::source(&mut dice);
        let workflow = load(&source);
        let (happened, analysis) = (try_values(&workflow, &mut dice), Analysis::of(&workflow));
        assert_eq!(contradiction(&analysis, &happened), None, "seed {seed}\n{source}");
        let edges = analysis.coverage(&happened.visits).edges;
        (dead, taken) = (dead + edges.proved_unreachable.len(), taken + edges.reached);
    }
    assert!(dead > 1_500 && taken > 5_000, "{dead} edges are dead, and {taken} were taken");
}

#[test]
fn values_catch_a_checker_that_misreads_a_guard() {
    let is_caught = |seed: u64| {
        let mut dice = Dice::new(seed);
        let source = guards::source(&mut dice);
        let happened = try_values(&load(&source), &mut dice);
        contradiction(&Analysis::of(&load(&source.replacen(" <= ", " < ", 1))), &happened).is_some()
    };
    assert!((0..400).any(is_caught));
}
