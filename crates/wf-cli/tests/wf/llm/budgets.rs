//! Budgets hold for one session, for many at once, and through crashes.

use serde_json::json;

use super::*;
use crate::support::{Exit, large_refund, reached, small_refund, yes};

fn budgeted(deployment: &Deployment, budgets: &str) -> &'static str {
    let price = r#"models: (settings: {"openai:m": (price: (input: 1, output: 10), max_tokens: 100)})"#;
    deployment.edited_refund(&[("currency: \"USD\",", &format!("{price}, budgets: ({budgets}),"))])
}

#[test]
fn a_session_pays_for_what_was_used_and_then_reads_locally() {
    let (deployment, server) = (Deployment::new(), refund_model());
    let file = budgeted(&deployment, "session: (calls: 2)");
    for wanted in ["ok", "ok", "(over_budget)"] {
        // A new worker each time.
        let turn = deployment.llm_lines(file, &server).send(text("s", MESSAGE));
        assert_eq!((attempts(&turn), reached(&turn)), (vec![wanted.to_owned()], "ask_order"));
    }
    assert_eq!(
        deployment.show("s")["used"],
        json!({"calls": 2, "input_tokens": 200, "output_tokens": 40, "cost": "0.0006"})
    );
    assert!(deployment.wf(&["show", "s"]).ok().contains("2 LLM calls: 200 + 40 tokens, cost 0.0006"));
    assert_eq!(attempts(&deployment.llm_lines(file, &server).send(text("other", MESSAGE))), ["ok"]);
    deployment.wf(&["replay", "s"]).ok();
}

#[test]
fn no_call_is_made_that_could_go_past_a_budget() {
    for period in ["turn", "session", "day"] {
        for limit in ["calls: 0", "tokens: 500", "money: 0.001"] {
            let (deployment, server) = (Deployment::new(), refund_model());
            let turn = deployment
                .llm_lines(budgeted(&deployment, &format!("{period}: ({limit})")), &server)
                .send(text("s", MESSAGE));
            let detail = turn["models"][0]["failure"]["detail"].as_str().unwrap();
            assert!(
                detail.starts_with(&format!("the {period}'s budget for {}", &limit[..5])) && server.count() == 0,
                "{turn}"
            );
        }
    }
}

#[test]
fn retries_count_toward_the_turn() {
    let (deployment, server) = (Deployment::new(), Mock::answering(&[Answer::status(500)]));
    let file = budgeted(&deployment, "turn: (calls: 2), spent: Handoff(say: \"ENOUGH\")");
    let turn = deployment.llm_lines(file, &server).send(text("s", MESSAGE));
    assert_eq!(
        (attempts(&turn), reached(&turn)),
        (["unavailable", "unavailable", "(over_budget)"].map(String::from).into(), "ask_order")
    );
    assert_eq!(deployment.show("s")["used"], json!({"calls": 2, "input_tokens": 0, "output_tokens": 0, "cost": "0"}));
}

#[test]
fn a_spent_budget_takes_its_declared_way_out() {
    for (way_out, outcome, kind) in [("Handoff", "handoff", "person"), ("End", "over_budget", "request")] {
        let (deployment, server) = (Deployment::new(), refund_model());
        let file = budgeted(&deployment, &format!("session: (calls: 0), spent: {way_out}(say: \"ENOUGH\")"));
        let mut wf = deployment.llm_lines(file, &server);
        wf.send(small_refund("s"));
        let turn = wf.send(text("s", "let me mull that over with my spouse"));
        assert_eq!(
            (&turn["say"], reached(&turn), &turn["expects"]["kind"]),
            (&json!(["ENOUGH"]), outcome, &json!(kind))
        );
        // A plain yes costs nothing, and a request that waits for a supervisor is not given up.
        wf.send(large_refund("t"));
        assert_eq!(reached(&wf.send(text("t", "yes"))), "approve");
        assert_eq!(reached(&wf.send(text("t", "lovely weather we are having"))), "approve");
        wf.send(small_refund("u"));
        assert_eq!((reached(&wf.send(yes("u"))), server.count()), ("done", 0));
        let script = deployment.wf(&["show", "s", "--as-test"]).ok();
        assert!(script.contains("spent session"), "{script}");
        deployment.wf(&["test", file, "--cases", "0", "--script", deployment.write("s.test.txt", &script)]).ok();
    }
}

#[test]
fn the_day_holds_for_many_sessions_at_once_and_across_restarts() {
    let (deployment, server) = (Deployment::new(), refund_model());
    let file = budgeted(&deployment, "day: (calls: 25)");
    let first_day = jiff::Timestamp::now().as_second() / 86_400;
    for round in 0..2 {
        let mut wf = deployment.llm_lines(file, &server);
        (0..200).for_each(|at| wf.write(text(&format!("{round}-{at}"), MESSAGE).to_string()));
        (0..200).for_each(|_| assert_eq!(reached(&wf.read()), "ask_order"));
    }
    let days = 1 + jiff::Timestamp::now().as_second() / 86_400 - first_day;
    assert!((25..=25 * days as usize).contains(&server.count()), "{}", server.count());
}

#[test]
fn what_a_call_did_not_use_goes_back_to_the_day() {
    let (deployment, server) = (Deployment::new(), refund_model());
    // Each call reserves about 0.01, and uses 0.0003.
    let mut wf = deployment.llm_lines(budgeted(&deployment, "day: (money: 0.03)"), &server);
    (0..120).for_each(|at| drop(wf.send(text(&at.to_string(), MESSAGE))));
    assert!((50..=100).contains(&server.count()), "{}", server.count());
}

#[test]
fn a_crash_loop_spends_no_more_than_the_turn_and_loses_no_message() {
    let (deployment, server) = (Deployment::new(), Mock::answering(&[Answer::Hang]));
    let file = budgeted(&deployment, "turn: (calls: 3)");
    let input = json!({"session": "s", "id": "m1", "text": MESSAGE});
    let mut wf = deployment.llm_lines(file, &server);
    wf.write(input.to_string());
    for calls in 1..=3 {
        server.wait_for(CHAT, calls);
        assert_eq!(deployment.show("s")["status"], "reading");
        drop(wf);
        wf = deployment.llm_lines(file, &server);
    }
    let turn = wf.send(input);
    assert_eq!(attempts(&turn), ["unavailable", "unavailable", "unavailable", "(over_budget)"]);
    assert_eq!((reached(&turn), &turn["turn"], server.count()), ("ask_order", &json!(1), 3));
    assert_eq!(deployment.show("s")["used"]["output_tokens"], 300);
    deployment.wf(&["replay", "s"]).ok();
}

#[test]
fn a_limit_on_money_needs_a_price() {
    let (deployment, server) = (Deployment::new(), refund_model());
    let run = || deployment.with_llm(budgeted(&deployment, "day: (money: 5)"), "openai:unpriced", &server);
    Exit::of(run().arg("--json")).refused("this model has no price");
    let turn = Exit::of(run().args(["--model-price", "0.25,2", "--json", "--say", MESSAGE])).json();
    assert_eq!(turn["models"][0]["usage"]["cost"], "0.000065");
}
