//! What waits for an operator, and what they are told of it.

use serde_json::{Value, json};

use crate::harness::Deployment;
use crate::inspector::{get, text};
use crate::mock::{Answer, Mock, shop};
use crate::service::{ADMIN, Service};
use crate::support::{each, eventually, large_refund, outlive, refund, small_refund, yes};

fn hand_over(service: &Service, session: &str) {
    service.send(text(session, "I want to talk to a human"));
}

fn queued(service: &Service) -> Vec<Value> {
    each(&get(service, "queue")["sessions"], "session")
}

#[test]
fn the_longest_wait_is_first_whoever_writes_meanwhile_and_however_many_wait() {
    let deployment = Deployment::new();
    let service = deployment.serve(refund(), &[]);
    service.send(small_refund("oldest"));
    hand_over(&service, "oldest");
    // Waits are told apart by the millisecond.
    outlive(jiff::Timestamp::now().as_millisecond());
    (0..101).for_each(|number| hand_over(&service, &format!("s{number}")));
    service.send(text("oldest", "still waiting"));
    let queue = get(&service, "queue");
    assert_eq!((&queue["sessions"][0]["session"], &queue["unlisted"]), (&json!("oldest"), &json!(2)));
    let brief = &queue["sessions"][0]["brief"];
    assert_eq!((&brief["customer"], &brief["customer_checked"]), (&json!(["ana@example.com"]), &json!(true)));
    assert_eq!(brief["last"], json!({"from": "user", "text": "still waiting"}));

    deployment.wf(&["reply", "oldest", "Dee here.", "--by", "dee"]).ok();
    let answered = get(&service, "queue?limit=1000")["sessions"][101]["brief"].take();
    assert_eq!((&answered["taken_by"], &answered["answered"]), (&json!("local:dee"), &json!(true)));
    service.send(text("oldest", "hello Dee"));
    let brief = get(&service, "sessions/oldest")["brief"].take();
    assert_eq!((&brief["taken_by"], &brief["answered"]), (&json!("local:dee"), &json!(false)));
}

#[test]
fn a_fork_is_nobody_s_work() {
    let deployment = Deployment::new();
    let service = deployment.serve(refund(), &[]);
    hand_over(&service, "handed");
    for input in [large_refund("large"), yes("large")] {
        service.send(input);
    }
    for session in ["handed", "large"] {
        deployment.wf(&["fork", session, "--as", &format!("{session}-fork")]).ok();
    }
    service.send(yes("large-fork"));
    assert_eq!(deployment.sessions(&["--status", "approval"]), ["large", "large-fork"]);
    assert_eq!(queued(&service), ["large", "handed"]);
    let operator = get(&service, "operator");
    assert_eq!((&operator["approval"], &operator["person"]), (&json!(1), &json!(1)));
    assert!(service.raw("GET /metrics", &[ADMIN]).contains("wf_sessions{status=\"approval\"} 1\n"));
}

#[test]
fn a_session_s_history_tells_how_each_request_ended() {
    let deployment = Deployment::new();
    let tools = Mock::new(|request| if request.path == "issue_refund" { Answer::Close } else { shop(request) });
    let service = deployment.serve(
        deployment.edited_refund(&[(r#"returns: "Receipt","#, r#"returns: "Receipt", timeout: "1s","#)]),
        &tools.flag(),
    );
    let closed =
        |session| each(&deployment.show(session)["turns"].as_array().unwrap().last().unwrap()["closed"], "how");
    for session in ["asking", "cancelling", "rejected", "lost"] {
        service.send(large_refund(session));
        service.send(yes(session));
    }
    hand_over(&service, "asking");
    service.send(json!({"session": "cancelling", "cancel": true}));
    deployment.wf(&["approve", "rejected", "--reject"]).ok();
    deployment.wf(&["approve", "lost"]).ok();
    assert_eq!(
        ["asking", "cancelling", "rejected", "lost"].map(closed),
        [["withdrawn"], ["withdrawn"], ["rejected"], ["approved"]]
    );
    let handoff = |session| deployment.show(session)["handoff"].as_str().unwrap().to_owned();
    assert!(handoff("asking").contains("The request to approve issue_refund was withdrawn"));

    let lost = deployment.show("lost");
    let result = &lost["results"][lost["requests"][0]["id"].as_str().unwrap()];
    assert_eq!((&result["schema"]["required"], &result["optional"]), (&json!(["refund_id"]), &json!(false)));
    // Until its timeout is over, the write may still take effect.
    eventually(|| deployment.wf(&["resolve", "lost", "--not-done"]).code.filter(|it| *it == 0));
    assert_eq!(closed("lost"), ["resolved"]);
    assert!(handoff("lost").starts_with("issue_refund failed: an operator found that it did not happen."));
    assert!(handoff("lost").contains("refund: email = ") && !handoff("lost").contains('<'), "{}", handoff("lost"));
}

#[test]
fn a_brief_has_the_customer_and_the_match_and_nothing_sensitive() {
    let brief = |mark: &str, email: &str| {
        let deployment = Deployment::new();
        let service = deployment.serve(deployment.edited_refund(&[("customer Email", mark)]), &[]);
        service.send(text("s", "hello there, one two three four five six seven: my kettle won’t boil"));
        service.send(json!({"session": "s", "start": "refund", "fill": {"order_id": "W1000001", "email": email}}));
        get(&service, "sessions?brief=true&search=won't+kettle")["sessions"][0]["brief"].take()
    };
    let claimed = brief("customer Email", "Eve@example.com");
    assert_eq!((&claimed["customer"], &claimed["customer_checked"]), (&json!(["eve@example.com"]), &json!(false)));
    assert_eq!(claimed["matched"], "…three four five six seven: my kettle won’t boil");
    for email in ["Ana@example.com", "Eve@example.com"] {
        assert_eq!(brief("sensitive customer Email", email)["customer"], json!([]));
    }
}

#[test]
fn a_handoff_after_part_of_a_list_says_what_went_through_and_a_stored_text_keeps_its_values() {
    let deployment = Deployment::new();
    let file = deployment.write(
        "list.ron",
        r#"Workflow(format: 1, name: "list", types: {"Extra": OneOf(["child_seat", "roof_box"])},
        define: {"extras": Constant(type: "List<Extra>", is: "['child_seat', 'roof_box']")},
        tools: {"pay": Write(args: {"n": "Int", "note": "Text"}, consent: [Nobody])},
        flows: {"pay": Flow(about: "pay", states: {
            "tell": Say(say: "{{ extras }}"),
            "note": Compose(instructions: "List them.", template: "{{ extras }}", into: "note"),
            "pay": Call(tool: "pay", each: "[1, 2, 3]", args: {"n": "it", "note": "note"}, refused: Handoff(summary: "Finish.")),
        })})"#,
    );
    let tools = Mock::new(|request| if request.args["n"] == 3 { Answer::status(422) } else { Answer::ok(json!(null)) });
    let turn = deployment.lines(file, &tools.flag()).send(json!({"session": "s", "start": "pay"}));
    assert_eq!(turn["say"][0], "child seat, roof box");
    assert_eq!(turn["calls"][0]["args"]["note"], "child_seat, roof_box");
    let handoff = deployment.show("s")["handoff"].to_string();
    assert!(handoff.contains("pay was refused") && handoff.contains("2 earlier calls of it"), "{handoff}");
}
