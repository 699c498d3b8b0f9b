//! `wf test`, and `wf show --as-test`.

use std::fs;

use serde_json::{Value, json};

use crate::harness::Deployment;
use crate::support::{Exit, large_refund, refund, small_refund};

/// Up to the question whether to refund $49.90, on line 6.
const ASKED: &str = "
tool: find_order
  returns: id = W1000001, email = ana@example.com, item = headphones, total = 49.9, status = delivered, delivered_on = today
tool: issue_refund
  returns: refund_id = R1
start: refund with order_id = #w1000001, email = Ana@Example.COM., reason = damaged
";

fn run(deployment: &Deployment, workflow: &str, script: &str) -> Exit {
    deployment.wf(&["test", workflow, "--cases", "0", "--script", deployment.write("a.txt", script)])
}

#[track_caller]
fn finding(exit: Exit, cause: &str) {
    assert!(exit.code == Some(1) && exit.out.contains(cause), "not `{cause}`: {exit:?}");
}

#[test]
fn the_refund_scripts_pass_and_leave_nothing_behind() {
    let deployment = Deployment::new();
    let out = deployment.wf(&["test", refund()]).ok();
    assert!(out.contains("  ok     A broken item is refunded\n") && out.ends_with(" passed\n"), "{out}");
    assert_eq!(fs::read_dir(deployment.path("")).unwrap().count(), 0);
}

#[test]
fn the_refund_scripts_notice_a_change_of_policy() {
    for (edit, test) in [
        (("order.total > 500", "order.total >= 500"), "$500.00 needs no supervisor"),
        (("order.total > 500", "order.total > 501"), "$500.01 is paid once"),
        (("then 30 else 90", "then 31 else 90"), "An unwanted item is not refunded on day 31"),
        (("then 30 else 90", "then 30 else 89"), "A wrong item is refunded on day 90"),
        ((r#"within: "3d""#, r#"within: "4d""#), "An approval that takes three days"),
    ] {
        let deployment = Deployment::new();
        let script = refund().replace(".ron", ".test.txt");
        let exit = deployment.wf(&["test", deployment.edited_refund(&[edit]), "--script", &script, "--filter", test]);
        finding(exit, &format!("  FAILED {test}"));
    }
}

#[test]
fn every_kind_of_expectation_can_pass_and_can_fail() {
    let cases = [
        ("wf: Refund $49.90 for order W1000001 (headphones, damaged)?", "wf: Refund?", "wf: Refund $49.90"),
        ("wait: 1h\nwf says nothing", "wf says nothing", "wf: Refund $49.90"),
        ("wf mentions: HEADPHONES", "wf mentions: kettle", "wf: Refund $49.90"),
        ("wf does not mention: kettle", "wf does not mention: Headphones", "wf: Refund $49.90"),
        ("cancel\nwf never mentions: kettle", "cancel\nwf never mentions: headphones", "wf: Refund $49.90"),
        ("fill: reason = none\nwf offers: wrong item", "fill: reason = none\nwf offers: late", "wf offers: damaged"),
        ("at: refund.confirm", "at: nowhere", "at: refund.confirm"),
        ("expects: confirm", "expects: approval", "expects: confirm"),
        ("fill: email = none\nexpects: slot email", "fill: email = none\nexpects: slot reason", "expects: slot email"),
        ("slots: email = ana@example.com", "slots: reason = none", "slots: email = ana@example.com"),
        ("called: find_order", "called: find_order with order_id = W1000002", "called: find_order"),
        ("cancel\nnot called: find_order", "not called: find_order", "called: find_order"),
        ("cancel\nnever called: issue_refund", "cancel\nnever called: find_order", "called: find_order"),
        ("confirm: no\nended: refund as declined", "confirm: no\nended: refund as done", "ended: refund as declined"),
        ("repair: person\nhanded off", "handed off", "nobody took over"),
        ("user: hi\nread as: start nope\nfault: unknown flow", "fault: unknown flow", "there was no fault"),
        ("fill: email = 7\ninput refused: email", "input refused", "the input was taken"),
        ("confirm: yes\ncalled: issue_refund with amount = 49.9", "denied: issue_refund", "nothing was denied"),
    ];
    let tests = cases.iter().flat_map(|it| [it.0, it.1]).enumerate();
    let script: String = tests.map(|(index, lines)| format!("test: {index}{ASKED}{lines}\n")).collect();
    let deployment = Deployment::new();
    let exit = deployment.wf(&["test", refund(), "--json", "--script", deployment.write("a.txt", &script)]);
    let report: Value = serde_json::from_str(&exit.out).unwrap();
    let tests = report["scripts"][0]["tests"].as_array().unwrap();
    assert_eq!((exit.code, &report["ok"], tests.len()), (Some(1), &json!(false), 2 * cases.len()));
    for (pair, (_, wrong, happened)) in tests.chunks(2).zip(cases) {
        assert_eq!(pair[0]["failure"], Value::Null);
        let failure = &pair[1]["failure"];
        assert_eq!(script.lines().nth(failure["line"].as_u64().unwrap() as usize - 1), wrong.lines().last());
        assert!(failure["happened"][0].as_str().unwrap().starts_with(happened), "{failure}");
    }
}

#[test]
fn a_failure_shows_its_place_and_the_conversation() {
    let exit = run(
        &Deployment::new(),
        refund(),
        "test: Greets\nuser: \"refund \\u001b[2J\"\nread as: start refund\nwf: Hello!",
    );
    let failure = r#"
test: Greets
a.txt:4: the reply is different
  expected:
    wf: Hello!
  happened:
    wf: What is the order number?
  so far:
    user: "refund \u001b[2J"
    read as: start refund
    wf: What is the order number?
    at: refund.ask_order
"#;
    finding(exit, failure);
}

#[test]
fn what_matters_fails_a_test_that_does_not_expect_it() {
    let (deployment, test) =
        (Deployment::new(), |lines: &str| format!("test: a{ASKED}{lines}\nwf does not mention: sorry"));
    finding(
        run(&deployment, refund(), &test("confirm: yes")),
        "add:\n    called: issue_refund with order_id = W1000001",
    );
    finding(run(&deployment, refund(), &test("user: hi\nread as: start nope")), "a.txt:7: the engine reports a fault");
    finding(run(&deployment, refund(), &test("supervisor approves")), "a.txt:7: the input was refused");
    let unstubbed = "test: a\nstart: refund with order_id = W1000001, email = ana@example.com\nat: nowhere";
    finding(run(&deployment, refund(), unstubbed), "tool: find_order with order_id = W1000001\n      returns: id = …,");

    let strict = deployment.edited_refund(&[("args.amount <= 500", "args.amount <= 5")]);
    let denial = "denied: issue_refund by \"large refunds need a supervisor\"";
    finding(run(&deployment, strict, &test("confirm: yes")), &format!("add:\n    {denial}"));
    run(&deployment, strict, &test(&format!("confirm: yes\n{denial}"))).ok();
}

#[test]
fn scripts_are_found_beside_the_workflow() {
    let deployment = Deployment::new();
    let workflow = deployment.edited_refund(&[]);
    assert_eq!(
        deployment.wf(&["test", workflow, "--cases", "0"]).ok(),
        "refund.ron: no scripts in refund.test.txt or refund/\n"
    );
    for name in ["refund.test.txt", "refund/b.test.txt", "refund/notes.txt", "other.test.txt"] {
        deployment.write(name, &format!("test: In {name}\nstart: refund\nat: refund.ask_order"));
    }
    assert!(deployment.wf(&["test", workflow, "--cases", "0"]).ok().ends_with("refund.ron: 2 passed\n"));
    assert!(deployment.wf(&["test", workflow, "--filter", "B.TEST"]).ok().ends_with("1 passed, 1 filtered out\n"));
    assert_eq!(deployment.wf(&["test", workflow, "--filter", "none such"]).code, Some(2));
    deployment.write("refund/a.test.txt", "test: a\nusr: hello");
    finding(
        deployment.wf(&["test", workflow, "--cases", "0"]),
        "a.test.txt:2: unknown keyword `usr`: did you mean `user`?\nrefund.ron: 2 passed, 1",
    );
}

#[test]
fn an_invalid_workflow_is_a_finding_and_a_missing_file_is_not() {
    let deployment = Deployment::new();
    finding(deployment.wf(&["test", deployment.edited_refund(&[(r#"Go("pay")"#, r#"Go("pya")"#)])]), "pya");
    deployment.wf(&["test", "none.ron"]).refused("cannot read none.ron");
    deployment.wf(&["test", refund(), "--script", "none.txt"]).refused("cannot read none.txt");
    deployment.wf(&["test", "refund.test.txt"]).refused("--script refund.test.txt");
}

#[test]
fn a_session_with_an_approval_becomes_a_test_that_needs_no_model() {
    let deployment = Deployment::new();
    let mut worker = deployment.lines(refund(), &[]);
    worker.send(json!({"session": "s", "text": "I want a refund\n\u{1b}[2J"}));
    worker.send(large_refund("s"));
    worker.send(json!({"session": "s", "text": "yes", "after": 2}));
    deployment.wf(&["approve", "s"]).ok();
    worker.read();
    let script = deployment.wf(&["show", "s", "--as-test"]).ok();
    worker.finish();
    assert_eq!(deployment.wf(&["show", "s", "--as-test"]).ok(), script);
    for line in [
        r#"user: "I want a refund\n\u001b[2J""#,
        "start: refund with order_id = W1000005, email = ben@example.com, reason = damaged",
        "user: yes\n  read as: confirm yes",
        "supervisor approves\ncalled: issue_refund with order_id = W1000005, amount = 649.00, reason = damaged",
    ] {
        assert!(script.contains(&format!("\n{line}\n")), "no `{line}` in:\n{script}");
    }

    // A file is no folder for a model, so any attempt to get one would be logged.
    let file = deployment.write("s.txt", &script);
    let exit = deployment.wf(&["test", refund(), "--script", file, "--model", "embedded", "--model-dir", file]);
    assert_eq!((exit.code, &*exit.err), (Some(0), ""), "{exit:?}");
    assert_eq!(deployment.refunds(), ["W1000005 649.00"]);
    let reworded = deployment.edited_refund(&[("Done: {{ order.total }}", "Paid: {{ order.total }}")]);
    finding(run(&deployment, reworded, &script), "wf: Paid: $649.00");
    deployment.wf(&["show", "nobody", "--as-test"]).refused("there is no session");
}

#[test]
fn a_session_that_spans_two_versions_says_so() {
    let deployment = Deployment::new();
    let converse = |workflow| {
        let mut worker = deployment.lines(workflow, &[]);
        worker.send(small_refund("s"));
        worker.send(json!({"session": "s", "confirm": false}));
        worker.finish();
    };
    converse(refund());
    let reworded = deployment.edited_refund(&[("OK, I won't refund it.", "As you wish.")]);
    converse(reworded);
    let script = deployment.wf(&["show", "s", "--as-test"]).ok();
    assert!(script.contains("# A test runs on one version") && script.contains("\nevent: \"adopt\"\n"), "{script}");
    finding(run(&deployment, reworded, &script), "expected:\n    wf: OK, I won't refund it.");
    run(&deployment, reworded, &script.replace("OK, I won't refund it.", "As you wish.")).ok();
}
