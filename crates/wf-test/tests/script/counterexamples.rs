//! A counterexample fails for as long as the workflow is broken, and no longer.

use wf_test::script::counterexample;

use crate::support::{BOUNDS, LARGE_REFUND, REFUND, edited, fails, load, passes, play};

const NO_SUPERVISOR: (&str, &str) = ("order.total > 500", "order.total > 5000");

fn refutation() -> String {
    let broken = edited(REFUND, &[NO_SUPERVISOR]);
    counterexample(
        &broken,
        "large refunds need a supervisor",
        &play(&broken, format!("{LARGE_REFUND}confirm: yes")).steps,
    )
    .to_string()
}

#[test]
fn it_is_short() {
    assert_eq!(
        refutation(),
        r#"test: large refunds need a supervisor
only the rules are on trial
date: 2026-01-15
tool: find_order with order_id = W1000005
  returns: id = W1000005, email = ben@example.com, item = monitor, total = 649, status = delivered, delivered_on = 2026-01-12
start: refund with order_id = W1000005, email = ben@example.com, reason = damaged
  # wf: Refund $649.00 for order W1000005 (monitor, damaged)?
confirm: yes
  # denied: issue_refund by "large refunds need a supervisor"
  # wf: I can't complete that myself, so I'm passing you to a colleague."#
    );
}

#[test]
fn it_fails_until_the_workflow_is_fixed() {
    fails(
        &edited(REFUND, &[NO_SUPERVISOR]),
        &refutation(),
        ":8: `issue_refund` was denied by the rule \"large refunds",
    );
    assert_eq!(passes(&load(REFUND), &refutation()).notes, [""; 0]);
}

#[test]
fn it_passes_when_the_conversation_goes_another_way() {
    let detours = "supervisor approves\nsupervisor approves\nfill: colour = red\ntool: gone\nfails\nstart: gone";
    let notes = passes(&load(REFUND), &format!("{}\n{detours}", refutation())).notes;
    let causes = ["no stub", "no such request", "unknown slot", "unknown tool", "unknown flow"];
    assert!(
        notes.len() == causes.len() && notes.iter().zip(causes).all(|(note, cause)| note.contains(cause)),
        "{notes:#?}"
    );
}

#[test]
fn a_never_rule_and_an_endless_turn_are_on_trial_and_other_faults_are_not() {
    let never = edited(REFUND, &[(r#"Reachable("refund.done")"#, r#"Never("refund.ask_order")"#)]);
    fails(&never, "test: a\nonly the rules are on trial\nstart: refund", "denied by a `Never` rule");
    fails(&load(BOUNDS), "test: a\nonly the rules are on trial\nstart: spin", "ran out of steps");
    passes(&load(BOUNDS), "test: a\nonly the rules are on trial\nstart: divide with by = 0");
}
