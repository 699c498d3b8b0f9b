//! A recorded test has the effects that it was recorded from.

use std::cell::{Cell, RefCell};

use proptest::prelude::*;
use wf_engine::{Effect, Event, Outcome, Step};
use wf_test::script::{counterexample, record};

use crate::chaos;
use crate::support::{LARGE_REFUND, OUTFITTER, REFUND, RETURNS, load, passes, play, runner};

fn completed_writes(steps: &[Step]) -> usize {
    let steps: Vec<_> = steps.iter().filter(|it| !matches!(it.0, Event::Clock(..))).collect();
    let is_write = |step: &Step| matches!(step.1.last(), Some(Effect::Call(call)) if call.key.is_some());
    steps.windows(2).filter(|it| is_write(it[0]) && matches!(it[1].0, Event::Outcome(Outcome::Ok(_)))).count()
}

/// `rare` are lines that the campaign has to have written.
fn campaign(path: &str, rare: &[&str]) {
    let (workflow, writes, unseen) = (load(path), Cell::new(0), RefCell::new(rare.to_vec()));
    let result = runner(250).run(&(any::<u64>(), 0..40usize), |(seed, turns)| {
        let steps = chaos::session(&workflow, seed, turns);
        writes.set(writes.get() + completed_writes(&steps));
        for recording in [record, counterexample] {
            let text = recording(&workflow, " an\nodd # name", &steps).to_string();
            let played = play(&workflow, &text);
            prop_assert!(!text.contains(|c: char| c.is_control() && c != '\n'), "{}", text);
            prop_assert!(
                played.failure.is_none() && played.notes.is_empty(),
                "{:#?} {:?}\n{}",
                played.failure,
                played.notes,
                text
            );
            let (now, then) = (chaos::effects(&played.steps), chaos::effects(&steps));
            let first = now.iter().zip(&then).find(|it| it.0 != it.1);
            prop_assert!(now == then, "the effects differ at {:?}:\n{}", first, text);
            unseen.borrow_mut().retain(|line| !text.contains(line));
        }
        Ok(())
    });
    result.unwrap_or_else(|failure| panic!("{failure}"));
    // A campaign that never gets far would pass whatever the recorder did.
    assert!(writes.get() >= 100, "only {writes:?} writes");
    assert_eq!(*unseen.borrow(), [""; 0]);
}

#[test]
fn any_refund_session_comes_back() {
    let rare = [
        "supervisor approves",
        "supervisor rejects",
        "and request: ",
        "event: \"deadline\"",
        "meanwhile: ",
        "finds it done: ",
        "interrupted after: ",
        "then returns ill-typed: ",
        "and after turn: ",
        "fault: a command was dropped",
        "command {",
    ];
    campaign(REFUND, &rare);
}

#[test]
fn a_recorder_that_drops_a_line_is_caught() {
    let workflow = load(REFUND);
    let is_caught = |seed: u64| {
        let steps = chaos::session(&workflow, seed, 40);
        let text = counterexample(&workflow, "planted", &steps).to_string();
        let lossy: Vec<_> = text.lines().filter(|line| !line.trim_start().starts_with("and after turn:")).collect();
        chaos::effects(&play(&workflow, lossy.join("\n")).steps) != chaos::effects(&steps)
    };
    assert!((0..250).any(is_caught));
}

#[test]
fn any_outfitter_session_comes_back() {
    campaign(
        OUTFITTER,
        &["and facts: ", "finds it not done", "wf shows: ", "result: ", "label: ", "event: \"adopt\"", "called: swap"],
    );
}

#[test]
fn any_session_with_signals_and_operators_comes_back() {
    let rare = [
        "signal: arrived with id = ",
        "signal: ping\n",
        "person says: ",
        "person hands back\n",
        "person hands back with new tries",
        "stays unknown: ",
        "as stopped",
        "as restarted",
        "as idle",
        "as expired",
    ];
    campaign(RETURNS, &rare);
}

#[test]
fn the_common_lines_are_the_friendly_ones() {
    let workflow = load(REFUND);
    let script = format!("{LARGE_REFUND}user: yes, I'm sure\nread as: confirm yes\nwait: 4 days\nat: nowhere");
    assert_eq!(
        record(&workflow, "It expires", &passes(&workflow, &script).steps).to_string(),
        "test: It expires
date: 2026-01-15
tool: find_order with order_id = W1000005
  returns: id = W1000005, email = ben@example.com, item = monitor, total = 649, status = delivered, delivered_on = 2026-01-12
start: refund with order_id = W1000005, email = ben@example.com, reason = damaged
called: find_order with order_id = W1000005
wf: Refund $649.00 for order W1000005 (monitor, damaged)?
at: refund.confirm
user: yes, I'm sure
  read as: confirm yes
wf: A supervisor has to approve this one. I'll tell you as soon as they do, within 3 days.
at: refund.approve
wait: 3d
wf: I'm sorry, nobody approved that in time, so I haven't done it.
ended: refund as expired"
    );
}
