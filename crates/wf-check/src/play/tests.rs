//! A campaign that finds nothing shows something only if it would have found a fault. These plant some.
#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

use serde_json::json;
use wf_engine::{Call, Effect, Event, Outcome, Reading, Session, Typed, step_traced};
use wf_lang::{Json, Workflow};

use super::player::Engine;
use crate::{Analysis, Campaign, Failure};

fn refund(edit: impl Fn(String) -> String) -> Workflow {
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../../workflows");
    let mut read = |path: &str| Ok(edit(std::fs::read_to_string(folder.join(path)).unwrap()).into_bytes());
    wf_lang::load("refund.ron", &read("refund.ron").unwrap(), &mut read).unwrap()
}

fn failure(workflow: &Workflow, engine: Engine) -> Failure {
    Analysis::of(workflow).test(&Campaign { engine, ..Campaign::new().cases(20_000) }).failure.unwrap()
}

#[track_caller]
fn assert_found(engine: Engine, message: &str, most_turns: usize) {
    let found = failure(&refund(|text| text), engine);
    let turns = found.conversation.iter().filter(|step| matches!(step.1.last(), Some(Effect::Reply(_)))).count();
    assert!(found.message.contains(message) && !found.is_of_workflow, "{}", found.message);
    assert!(turns <= most_turns, "shrunk to {turns} turns: {:#?}", found.conversation);
}

/// Changes a session as only a fault in the engine could.
fn tamper(session: &mut Session, change: impl FnOnce(&mut Json)) {
    let mut json = json!(session);
    change(&mut json);
    *session = serde_json::from_value(json).unwrap();
}

#[test]
fn the_real_engine_passes_with_many_writes_and_reaches_everything() {
    let workflow = refund(|text| text);
    let (analysis, campaign) = (Analysis::of(&workflow), Campaign::new().cases(1_000).seed(7));
    let result = analysis.test(&campaign);
    assert!(result.failure.is_none() && result.writes > 400, "{:?}, {} writes", result.failure, result.writes);
    let coverage = analysis.coverage(&result.visits);
    assert_eq!((coverage.states.reached, coverage.edges.reached), (coverage.states.total(), coverage.edges.total()));
    assert_eq!(analysis.test(&campaign.threads(3)).turns, result.turns);
    assert_ne!(analysis.test(&campaign.seed(8)).turns, result.turns);
}

#[test]
fn finds_a_model_that_can_consent() {
    let engine: Engine = |workflow, session, event, visits| match event {
        Event::Reading(reading) if !reading.commands.is_empty() => step_traced(
            workflow,
            session,
            &Event::Reading(Reading { agreement: Some(true), ..reading.clone() }),
            visits,
        ),
        _ => step_traced(workflow, session, event, visits),
    };
    assert_found(engine, "which nobody had agreed to", 6);
}

#[test]
fn finds_a_yes_that_counts_for_a_question_not_yet_seen() {
    let engine: Engine = |workflow, session, event, visits| match event {
        Event::Typed(typed) => {
            step_traced(workflow, session, &Event::Typed(Typed { after: None, ..typed.clone() }), visits)
        }
        _ => step_traced(workflow, session, event, visits),
    };
    assert_found(engine, "which nobody had agreed to", 6);
}

#[test]
fn finds_a_key_that_is_used_twice() {
    let engine: Engine = |workflow, session, event, visits| {
        let mut effects = step_traced(workflow, session, event, visits)?;
        if let Some(Effect::Call(Call { key: Some(key), .. })) = effects.last_mut() {
            *key = "always the same".into();
        }
        Ok(effects)
    };
    assert_found(engine, "has no key of its own", 14);
}

#[test]
fn finds_a_lost_answer_that_is_taken_for_a_refusal() {
    let engine: Engine = |workflow, session, event, visits| match event {
        Event::Outcome(Outcome::Lost(why)) => {
            step_traced(workflow, session, &Event::Outcome(Outcome::Refused(why.clone())), visits)
        }
        _ => step_traced(workflow, session, event, visits),
    };
    assert_found(engine, "was taken to have had none", 8);
}

#[test]
fn finds_a_correction_that_skips_the_guards() {
    let engine: Engine = |workflow, session, event, visits| {
        if let Event::Typed(_) = event {
            tamper(session, |json| {
                let tasks = json["tasks"].as_array_mut().into_iter().flatten();
                tasks.for_each(|task| {
                    (task["barrier"], task["position"]["used"]) = {
                        let mut here = task["position"].clone();
                        here["used"] = json!([]);
                        (here, json!([]))
                    }
                });
                json.as_object_mut().unwrap().retain(|_, it| !it.is_null());
            });
        }
        step_traced(workflow, session, event, visits)
    };
    assert_found(engine, "which was proved", 8);
}

#[test]
fn finds_an_input_that_is_rejected_half_way() {
    let engine: Engine = |workflow, session, event, visits| {
        step_traced(workflow, session, event, visits)
            .inspect_err(|_| tamper(session, |json| json["counts"]["misses"] = json!(2)))
    };
    assert_found(engine, "still changed the session", 2);
}

#[test]
fn finds_a_rule_that_the_workflow_breaks() {
    let found = failure(&refund(|text| text.replace("order.total > 500", "order.total > 500.01")), step_traced);
    assert_eq!(found.message, "`issue_refund` was denied by the rule \"large refunds need a supervisor\"");
    assert!(found.is_of_workflow);
}
