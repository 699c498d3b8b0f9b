//! `wf audit`.

use serde_json::{Value, json};

use crate::harness::{Deployment, Lines};
use crate::jobs::job;
use crate::llm::reply;
use crate::mock::{Answer, Mock, shop};
use crate::service::{ADMIN, failure};
use crate::support::{each, large_refund, payment, refund, small_refund, yes};

fn entries(deployment: &Deployment, filter: &[&str]) -> Value {
    deployment.wf(&[&["audit", "--json"], filter].concat()).json()["entries"].take()
}

/// A small refund in `small`, and then a large one in `large` that Dee approves.
fn two_refunds() -> Deployment {
    let deployment = Deployment::new();
    let mut wf = deployment.lines(refund(), &[]);
    for input in [small_refund("small"), yes("small"), large_refund("large"), yes("large")] {
        wf.send(input);
        crate::support::outlive(jiff::Timestamp::now().as_millisecond());
    }
    wf.finish();
    deployment.wf(&["approve", "large", "--by", "dee", "--note", "seen the photo"]).ok();
    deployment
}

#[test]
fn each_write_has_its_arguments_and_whose_consent() {
    let deployment = two_refunds();
    let all = entries(&deployment, &["--tool", "issue_refund"]);
    assert_eq!(each(&all, "kind"), ["write", "approval", "write"]);
    assert_eq!(each(&all, "outcome"), ["ok", "approved", "ok"]);
    assert_eq!(each(&all, "consent"), [json!(["user"]), json!([]), json!(["user", "supervisor (local:dee)"])]);
    assert_eq!(all[2]["args"], json!({"order_id": "W1000005", "amount": "649.00", "reason": "damaged"}));
    assert_eq!((&all[1]["by"], &all[1]["detail"]), (&json!("local:dee"), &json!("seen the photo")));
    let table = deployment.wf(&["audit"]).ok();
    assert!(table.contains("user, supervisor (local:dee)") && table.contains("2 writes, 0 denials"), "{table}");
}

#[test]
fn it_is_filtered_by_session_and_time_and_paged() {
    let deployment = two_refunds();
    let (all, large) = (entries(&deployment, &[]), entries(&deployment, &["--session", "large"]));
    let began = large[0]["at"].as_str().unwrap();
    assert_eq!(entries(&deployment, &["--since", began]), large);
    assert_eq!(entries(&deployment, &["--until", began]), entries(&deployment, &["--session", "small"]));
    assert_eq!(
        (entries(&deployment, &["--since", "1d"]), entries(&deployment, &["--until", "2020-01-01"])),
        (all.clone(), json!([]))
    );
    deployment.wf(&["audit", "--since", "yesterday-ish"]).refused("a time is like");
    deployment.wf(&["audit", "--since", "1d", "--until", "2d"]).refused("later than");
    deployment.wf(&["audit", "--session", "nobody"]).refused("nobody");

    let (service, mut paged, mut after) = (deployment.serve(refund(), &[]), Vec::new(), String::new());
    assert_eq!(failure(service.request("GET /v1/audit", &[], "")).split(' ').next(), Some("401"));
    loop {
        let page = service.request(&format!("GET /v1/audit?limit=2{after}"), &[ADMIN], "").1;
        paged.extend(page["entries"].as_array().unwrap().clone());
        let Some(next) = page["next"].as_str() else { break };
        after = next.bytes().fold("&after=".into(), |text, byte| format!("{text}%{byte:02X}"));
    }
    assert_eq!(json!(paged), all);
}

#[test]
fn a_fork_repeats_nothing_and_an_erasure_leaves_a_line_without_names() {
    let deployment = two_refunds();
    deployment.wf(&["fork", "small", "--as", "copy"]).ok();
    assert_eq!(each(&entries(&deployment, &["--session", "copy"]), "kind"), ["fork"]);
    deployment.wf(&["erase", "--customer", "ana@example.com", "--dry-run"]).ok();
    deployment.wf(&["erase", "--customer", "ana@example.com", "--by", "eve"]).ok();
    let all = entries(&deployment, &[]);
    let lines: Vec<_> = all.as_array().unwrap().iter().filter(|it| it["session"] != "large").collect();
    assert_eq!((lines.len(), &lines[0]["kind"], &lines[0]["by"]), (1, &json!("erasure"), &json!("local:eve")));
    assert_eq!(lines[0]["args"], json!({"chosen_by": "customer", "sessions": 2, "memories": 0}));
    assert!(!["ana@", "small", "W1000001"].iter().any(|it| all.to_string().contains(it)), "{all}");
}

#[test]
fn a_write_that_was_tried_again_is_one_line_and_an_unknown_one_says_so() {
    let (deployment, mock) = (Deployment::new(), Mock::answering(&[Answer::status(500)]));
    let mut wf = deployment.lines(deployment.payment(r#"idempotent_for: "1h", attempts: 2"#), &mock.flag());
    wf.send(payment("s"));
    wf.send(yes("s"));
    deployment.wf(&["resolve", "s", "--not-done"]).ok();
    let all = entries(&deployment, &[]);
    assert_eq!((each(&all, "outcome"), mock.count()), (vec![json!("unknown"), json!("not_done")], 2));
    assert_eq!(all[0]["key"], all[1]["key"]);
}

#[test]
fn totals_are_what_the_models_used() {
    let mock =
        Mock::new(|it| if it.args["model"].is_null() { shop(it) } else { reply(it, r#"{"requests": []}"#, None) });
    let deployment = Deployment::new();
    let llm =
        ["--model", "openai:m,lexical", "--model-url", &mock.url, "--model-price", "1,10", "--model-within", "1m"];
    let mut wf = Lines::spawn(deployment.command().args(["run", refund(), "--json"]).args(llm));
    for session in ["a", "b", "b"] {
        wf.send(json!({"session": session, "text": "what a strange day it has been"}));
    }
    let totals =
        |filter: &[&str]| deployment.wf(&[&["audit", "--totals", "--json"], filter].concat()).json()["models"].take();
    assert_eq!(totals(&[])["input_tokens"], 100 * mock.count());
    assert_eq!(totals(&["--session", "b"]), deployment.show("b")["used"]);
    assert_ne!(totals(&[])["cost"], "0");
}

#[test]
fn csv_holds_no_formula_and_no_sensitive_value() {
    let (deployment, mock) = (Deployment::new(), Mock::answering(&[Answer::Http(400, "x;=1+1\t@a".into())]));
    let file = deployment.jobs("", &[("log_in", "pin: Text", "Write")]);
    let marked =
        crate::support::edited(deployment.path(file), &[(r#"params: {"pin": ""#, r#"params: {"pin": "sensitive "#)]);
    let mut wf = deployment.lines(deployment.write(file, &marked), &mock.flag());
    wf.send(job("-s", "log_in", json!({"pin": "918273"})));
    wf.send(json!({"session": "-s", "repair": "person"}));
    deployment.wf(&["reply", "--note", " =HYPERLINK(\"x\")\n+1", "--", "-s", "hello"]).ok();
    let text = deployment.wf(&["audit", "--csv"]).ok();
    let rows: Vec<_> = csv::Reader::from_reader(text.as_bytes()).into_records().map(Result::unwrap).collect();
    let cells = || rows.iter().flatten().flat_map(|cell| cell.split([';', '\t', '\n']));
    assert!(rows.len() == 2 && cells().all(|it| !it.trim_start().starts_with(['=', '+', '-', '@'])), "{text}");
    assert!(text.contains("HYPERLINK") && !text.contains("918273"), "{text}");
    assert!(deployment.wf(&["audit", "--csv", "--reveal"]).ok().contains("918273"));
}
