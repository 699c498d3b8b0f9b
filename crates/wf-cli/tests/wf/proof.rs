//! `wf check`, the property tests of `wf test`, and rules at run time.

use serde_json::{Value, json};

use crate::harness::{Deployment, repository};
use crate::support::{refund, small_refund, yes};

const LAX: (&str, &str) = ("order.total > 500", "order.total > 600");
const LARGE: &str = "large refunds need a supervisor";

fn shipped() -> Vec<String> {
    let entries =
        std::fs::read_dir(repository("workflows")).unwrap().map(|it| it.unwrap().path().display().to_string());
    entries.filter(|path| path.ends_with(".ron")).collect()
}

fn report(exit: &crate::support::Exit) -> Value {
    serde_json::from_str(&exit.out).unwrap()
}

#[test]
fn every_shipped_workflow_is_proved_and_reached_in_full() {
    let deployment = Deployment::new();
    assert!(!shipped().is_empty());
    // Random tools hardly ever give an account, an order and a card that fit together; `retail.rs` and `airline.rs` test those.
    for file in shipped().into_iter().filter(|it| !it.ends_with("retail.ron") && !it.ends_with("airline.ron")) {
        let checked = deployment.wf(&["check", &file, "--strict", "--json"]).json();
        let rules = checked["rules"].as_array().unwrap();
        assert!(!rules.is_empty() && rules.iter().all(|rule| rule["verdict"] == "proved"), "{checked}");
        let tested = &deployment.wf(&["test", &file, "--json"]).json()["properties"];
        for part in ["states", "edges"].map(|part| &tested["coverage"][part]) {
            // No random file is too large for the team's coder, and no random shopper starts over that often.
            let is_far = |it: &&Value| ["build.fits", "shop.start_over"].iter().any(|far| it.to_string().contains(far));
            let missed = part["not_reached"].as_array().unwrap().iter().filter(|it| !is_far(it));
            assert_eq!((missed.count(), &part["proved_unreachable"]), (0, &json!([])), "{file}: {part}");
        }
        let only_reads = file.ends_with("shop.ron");
        assert!((only_reads || tested["writes"].as_u64().unwrap() > 500) && tested["faults"] == json!([]), "{tested}");
    }
}

#[test]
fn the_worst_turn_is_reported() {
    let deployment = Deployment::new();
    let worst = &deployment.wf(&["check", refund(), "--json"]).json()["worst_case"];
    assert_eq!(worst["task"], json!({"model_calls": 1, "tool_calls": 2, "is_step_limit": false}));
    assert_eq!((&worst["turn"]["tool_calls"], &worst["flows"]["order_status"]["tool_calls"]), (&json!(16), &json!(1)));
    assert!(deployment.wf(&["check", refund()]).ok().contains("worst turn: 1 model call and 2 tool calls"));
}

#[test]
fn a_refutation_is_saved_as_a_test_that_fails_until_the_workflow_is_fixed() {
    let deployment = Deployment::new();
    let file = deployment.edited_refund(&[LAX]);
    let checked = deployment.wf(&["check", file, "--save", "refund/found.test.txt"]);
    assert_eq!(checked.code, Some(1));
    for expected in
        ["rule refuted: `refund.pay` can break", "total = 500.01", "confirm: yes", "10 rules proved, 1 rule refuted"]
    {
        assert!(checked.out.contains(expected), "no `{expected}` in {}", checked.out);
    }
    let tested = deployment.wf(&["test", file, "--cases", "0"]);
    assert!(tested.code == Some(1) && tested.out.contains(LARGE), "{tested:?}");

    let saved = std::fs::read(deployment.path("refund/found.test.txt")).unwrap();
    let again = deployment.wf(&["check", file, "--save", "refund/found.test.txt"]);
    assert!(again.code == Some(2) && again.err.contains("cannot save"), "{again:?}");
    assert_eq!(std::fs::read(deployment.path("refund/found.test.txt")).unwrap(), saved);

    deployment.edited_refund(&[]);
    assert!(deployment.wf(&["test", file, "--cases", "0"]).ok().contains("1 passed"));
}

#[test]
fn json_has_each_verdict_with_its_place_and_conversation() {
    let deployment = Deployment::new();
    let exit = deployment.wf(&["check", deployment.edited_refund(&[LAX]), "--json"]);
    let line = report(&exit);
    let refuted: Vec<_> = line["rules"].as_array().unwrap().iter().filter(|rule| rule["verdict"] != "proved").collect();
    let [rule] = refuted[..] else { panic!("{line}") };
    assert_eq!((exit.code, &line["ok"]), (Some(1), &json!(false)));
    assert_eq!(
        json!([rule["kind"], rule["target"], rule["name"], rule["verdict"]]),
        json!(["before", "issue_refund", LARGE, "refuted"])
    );
    assert_eq!(
        (&rule["diagnostic"]["file"], &rule["diagnostic"]["text"]),
        (&json!("refund.ron"), &json!(format!("\"{LARGE}\"")))
    );
    assert!(rule["counterexample"].as_str().unwrap().contains("start: refund"));
}

#[test]
fn an_unreachable_state_fails_the_check_and_a_warning_only_if_it_is_strict() {
    let deployment = Deployment::new();
    let file = deployment.edited_refund(&[(r#""order.total > 500", Go"#, r#""order.status == 'pending'", Go"#)]);
    let exit = deployment.wf(&["check", file, "--json"]);
    let found: Vec<_> =
        report(&exit)["diagnostics"].as_array().unwrap().iter().map(|it| json!([it["kind"], it["about"]])).collect();
    assert_eq!(json!(found), json!([["dead_case", ["refund.size"]], ["unreachable_state", ["refund.approve"]]]));
    assert_eq!(exit.code, Some(1));
    let svg = deployment.wf(&["graph", file, "--flow", "refund"]).ok();
    assert!(svg.lines().any(|line| line.contains("\"approve\"") && line.contains("unreachable")), "{svg}");

    let file = deployment.edited_refund(&[(
        r#""reason": "Reason"},
            called"#,
        r#""reason": "Reason", "spare": "Int"}, called"#,
    )]);
    assert!(deployment.wf(&["check", file]).ok().contains("warning: no state of `refund` reads the slot `spare`"));
    assert_eq!(deployment.wf(&["check", file, "--strict"]).code, Some(1));
}

#[test]
fn the_worker_refuses_a_refuted_rule_and_writes_nothing() {
    let deployment = Deployment::new();
    let file = deployment.edited_refund(&[LAX]);
    for mode in [&["--json"][..], &["--say", "hello"], &["--listen", "127.0.0.1:0"]] {
        let exit = deployment.wf(&[&["run", file], mode].concat());
        assert!(exit.code == Some(1) && exit.err.contains(LARGE) && exit.out.is_empty(), "{exit:?}");
    }
    assert!(!deployment.path(".wf/journal.redb").exists());
}

#[test]
fn an_unknown_rule_is_warned_of_and_enforced() {
    let deployment = Deployment::new();
    // No search finds the one item that breaks this.
    let file = deployment.edited_refund(&[(
        r#""only a delivered order":"#,
        r#""no headphones": "upper(order.item) + '!' != 'HEADPHONES!'", "only a delivered order":"#,
    )]);
    let checked = deployment.wf(&["check", file]);
    assert!(checked.code == Some(1) && checked.out.contains("unknown  issue_refund: no headphones"), "{checked:?}");
    let warned = deployment.wf(&["run", file, "--json"]);
    assert!(warned.code == Some(0) && warned.err.contains("a rule is not proved"), "{warned:?}");

    let mut worker = deployment.lines(file, &[]);
    worker.send(small_refund("s1"));
    let turn = worker.send(yes("s1"));
    assert_eq!(
        turn["denied"],
        json!([{"agent": "billing", "target": "issue_refund", "ground": {"rule": "no headphones"}}])
    );
    assert_eq!((&turn["calls"], &turn["expects"]["kind"]), (&json!([]), &json!("person")));
    worker.finish();
    assert_eq!(deployment.refunds(), [""; 0]);
    assert!(deployment.wf(&["show", "s1"]).ok().contains("was denied by the rule \"no headphones\""));
    assert_eq!(deployment.wf(&["replay", "s1", "--json"]).json()["matches"], true);
}

#[test]
fn a_tools_limit_counts_the_calls_of_a_session_across_tasks_and_restarts() {
    let deployment = Deployment::new();
    let file = deployment.edited_refund(&[(r#"did: "refunded"#, r#"per_session: 1, did: "refunded"#)]);
    let refund = |session: &str, order: &str| {
        let mut worker = deployment.lines(file, &[]);
        let fill = json!({"order_id": order, "email": "ana@example.com", "reason": "damaged"});
        worker.send(json!({"session": session, "start": "refund", "fill": fill}));
        let turn = worker.send(yes(session));
        worker.finish();
        (turn["ended"][0]["outcome"].clone(), turn["denied"].clone())
    };
    assert_eq!(refund("s1", "W1000001"), (json!("done"), Value::Null));
    assert_eq!(
        refund("s1", "W1000002"),
        (json!("refused"), json!([{"agent": "billing", "target": "issue_refund", "ground": {"limit": 1}}]))
    );
    assert_eq!(refund("s2", "W1000002"), (json!("done"), Value::Null));
    assert_eq!(deployment.refunds().len(), 2);
    deployment.wf(&["test", file, "--cases", "500"]).ok();
}

#[test]
fn a_property_test_fails_on_a_broken_rule_and_saves_its_conversation() {
    let deployment = Deployment::new();
    let file = deployment.edited_refund(&[LAX]);
    let exit = deployment.wf(&["test", file, "--save", "found.test.txt"]);
    assert!(
        exit.code == Some(1) && exit.out.contains(LARGE) && exit.out.contains("a property test failed"),
        "{exit:?}"
    );
    assert_eq!(deployment.wf(&["test", file, "--cases", "0", "--script", "found.test.txt"]).code, Some(1));
}

#[test]
fn coverage_tells_proved_unreachable_from_not_reached() {
    let deployment = Deployment::new();
    let file = deployment.write(
        "gaps.ron",
        r#"Workflow(format: 1, name: "gaps", flows: {"main": Flow(about: "go", slots: {"n": "Int"}, states: {
            "ask": Ask(slot: "n", say: "?"),
            "test": Branch(cases: [("n > 5 && n < 3", Go("never")), ("n * n == 2", Go("unlikely"))], otherwise: End()),
            "never": End(), "unlikely": End(),
        })})"#,
    );
    let run = |seed: &str| {
        deployment.wf(&["test", file, "--json", "--cases", "50", "--seed", seed]).json()["properties"].take()
    };
    let states = &run("1")["coverage"]["states"];
    assert_eq!(
        (&states["proved_unreachable"], &states["not_reached"]),
        (&json!(["main.never"]), &json!(["main.unlikely"]))
    );
    assert!(run("1") == run("1") && run("1")["turns"] != run("2")["turns"]);
    let strict = deployment.wf(&["test", file, "--cases", "50", "--strict"]);
    assert!(strict.code == Some(1) && strict.out.contains("not reached: main.unlikely"), "{strict:?}");
}

/// These have what the shipped ones lack: sub-flows, choices, session values and undoing.
#[test]
fn the_promises_hold_on_the_other_workflows() {
    for name in ["outfitter", "tangles", "tienda"] {
        let file = repository(&format!("tests/workflows/{name}.ron")).display().to_string();
        let tested = &Deployment::new().wf(&["test", &file, "--json"]).json()["properties"];
        assert!(tested["writes"].as_u64().unwrap() > 1_000, "{tested}");
        assert_eq!(tested["coverage"]["edges"]["not_reached"], json!([]));
    }
}

#[test]
fn a_refuted_rule_fails_the_tests_though_no_conversation_breaks_it() {
    let deployment = Deployment::new();
    let file = deployment.edited_refund(&[
        (r#"Reachable("refund.done")"#, r#"Reachable("refund.done"), Reachable("spare")"#),
        ("tools: {\n", "tools: {\"spare\": Read(returns: \"Int\"),\n"),
    ]);
    let exit = deployment.wf(&["test", file, "--cases", "10"]);
    assert!(exit.code == Some(1) && exit.out.contains("refuted: Reachable(\"spare\")"), "{exit:?}");
}

/// Each has a rule or a limit, and a script that goes where repair or a fault could get around it.
#[test]
fn what_is_proved_holds_in_the_corners() {
    let files = std::fs::read_dir(repository("tests/workflows/corners")).unwrap();
    let files: Vec<_> =
        files.map(|it| it.unwrap().path().display().to_string()).filter(|it| it.ends_with(".ron")).collect();
    assert_eq!(files.len(), 7);
    for file in files {
        Deployment::new().wf(&["check", &file]).ok();
        assert!(Deployment::new().wf(&["test", &file, "--cases", "300"]).ok().contains(": 1 passed"));
    }
}
