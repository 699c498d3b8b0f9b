//! Which spans there are, and what they say.

use super::*;
use crate::llm::{answer, reply};
use crate::mock::shop;
use crate::returns::{PARCEL, remind, send_back, warehouse};
use crate::service::{ADMIN, ASYNC};
use crate::support::{Exit, payment, reached, refund, small_refund, with, yes};

#[test]
fn a_turn_holds_its_reading_and_each_attempt_at_a_tool() {
    let (deployment, collector) = (Deployment::new(), Collector::new());
    let tools = Mock::new(|request| if request.earlier == 0 { Answer::status(503) } else { shop(request) });
    let mut wf = collector.lines(&deployment, refund(), &tools.flag());
    wf.send(json!({"session": "s", "start": "refund", "fill": {"email": "ana@example.com", "reason": "damaged"}}));
    assert_eq!(reached(&wf.send(json!({"session": "s", "text": "W1000001"}))), "confirm");
    wf.finish();

    let (spans, shown) = (collector.spans(), deployment.show("s"));
    let names: Vec<_> = spans.iter().map(|it| it.name.as_str()).collect();
    let tool = "execute_tool find_order";
    assert_eq!(names, ["turn refund", "read", "POST", tool, "POST", tool, "turn refund"]);
    let [first, read, refused, failed, answered, found, turn] = &spans[..] else { panic!() };
    assert_ne!(first.trace, turn.trace);
    for (child, parent) in [(read, turn), (failed, turn), (found, turn), (refused, failed), (answered, found)] {
        assert_eq!((&child.trace, &child.parent), (&turn.trace, &parent.id));
    }
    let expected = json!({
        "wf.cause": "message", "wf.workflow": "refund", "wf.version": shown["version"], "wf.turn": 2,
        "gen_ai.conversation.id": shown["alias"], "wf.flow": "refund", "wf.state": "confirm", "wf.expects": "confirm",
    });
    assert_eq!((&turn.attributes, turn.kind, &*turn.parent), (&expected, "SERVER", ""));
    assert_eq!(read.attributes, json!({"wf.purpose": "understand", "wf.reader": "parsers"}));
    let expected = json!({
        "gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "find_order",
        "wf.write": false, "wf.via": "http", "wf.attempt": 2, "wf.outcome": "ok",
    });
    assert_eq!(found.attributes, expected);
    assert_eq!(failed.attributes["error.type"], failed.attributes["wf.outcome"]);
    let expected = json!({"http.request.method": "POST", "http.response.status_code": 503, "error.type": "503"});
    assert_eq!((&refused.attributes, refused.kind), (&expected, "CLIENT"));
    let errors: Vec<_> = spans.iter().filter(|it| it.is_error).map(|it| &it.id).collect();
    assert_eq!(errors, [&refused.id, &failed.id]);
}

#[test]
fn each_request_to_a_model_follows_the_conventions() {
    for (spec, provider) in
        [("openai:m", "openai"), ("anthropic:m", "anthropic"), ("gemini:m", "gcp.gemini"), ("ollama:m", "ollama")]
    {
        let (deployment, collector) = (Deployment::new(), Collector::new());
        let model = Mock::new(|request| match request.earlier {
            0 => Answer::status(503),
            1 => reply(request, "no JSON", None),
            _ => answer(request, json!({"acts": [{"act": "start", "flow": "refund"}]})),
        });
        let mut wf = collector.command(&deployment);
        wf.args(["run", refund(), "--model", &format!("{spec},lexical"), "--model-url", &format!("{}/v1", model.url)]);
        Exit::of(wf.env("WF_MODEL_WITHIN", "60s").args(["--say", "the gadget is kaput, my good man"])).ok();

        let (calls, read) = (collector.named("chat m"), collector.only("read"));
        assert_eq!(attribute(&calls, "error.type"), json!(["unavailable", "invalid", null]), "{spec}");
        assert_eq!(attribute(&calls, "gen_ai.usage.input_tokens"), json!([null, 100, 100]));
        assert_eq!(attribute(&calls, "gen_ai.usage.output_tokens"), json!([null, 20, 20]));
        assert_eq!(read.attributes["wf.reader"], spec);
        for Span { attributes, kind, parent, is_error, .. } in &calls {
            let keys = ["gen_ai.operation.name", "gen_ai.provider.name", "gen_ai.request.model", "server.address"];
            assert_eq!(keys.map(|key| &attributes[key]), ["chat", provider, "m", "127.0.0.1"]);
            assert_eq!((*kind, parent, *is_error), ("CLIENT", &read.id, attributes["error.type"].is_string()));
        }
    }
}

#[test]
fn every_cause_of_a_turn_has_a_span() {
    let (deployment, collector, tools) = (Deployment::new(), Collector::new(), warehouse());
    let service = collector.serve(&deployment, deployment.returns(&[("\"1d\"", "\"1s\"")]), &tools.flag());
    assert_eq!(service.request("POST /v1/sessions", &[], "{}").0, 200);
    assert_eq!(service.message(&[ASYNC], send_back("s")).0, 202);
    assert_eq!(service.request("POST /v1/sessions/s/signals/arrived", &[ADMIN], PARCEL).0, 200);
    deployment.wf(&["approve", "s"]).ok();
    service.send(remind("t"));
    deployment.settled("t", "idle");
    service.send(send_back("u"));
    service.stop();
    // With no worker running, a command sends its own.
    Exit::of(collector.command(&deployment).args(["cancel", "u"])).ok();
    Exit::of(collector.command(&deployment).args(["fork", "t", "--at", "1", "--as", "f"])).ok();

    let turns = collector.named("turn returns");
    let causes = ["greeting", "command", "signal", "approval", "command", "deadline", "command", "cancel", "fork"];
    assert_eq!(attribute(&turns, "wf.cause"), json!(causes));
    assert_eq!((turns[1].kind, turns[5].kind), ("CONSUMER", "INTERNAL"));
    assert_eq!(turns[3].attributes["wf.ended"], json!(["return: done"]));
    let write = collector.only("execute_tool pay_out");
    assert_eq!((&write.parent, &write.attributes["wf.write"]), (&turns[3].id, &json!(true)));
    assert_eq!(turns[8].attributes["gen_ai.conversation.id"], deployment.show("f")["alias"]);
    assert_ne!(deployment.show("f")["alias"], deployment.show("t")["alias"]);
}

#[test]
fn a_turn_that_a_crash_cut_short_is_taken_up_in_a_span() {
    let (deployment, collector) = (Deployment::new(), Collector::new());
    let tools = Mock::answering(&[Answer::Hang, Answer::ok(json!({"id": "R1"}))]);
    let file = deployment.payment(r#"idempotent_for: "1h", timeout: "1m""#);
    let mut wf = deployment.lines(file, &tools.flag());
    wf.send(payment("s"));
    wf.write(yes("s").to_string());
    tools.wait_for("pay", 1);
    drop(wf);
    let service = collector.serve(&deployment, file, &tools.flag());
    deployment.settled("s", "idle");
    service.stop();
    let (turn, write) = (collector.only("turn"), collector.only("execute_tool"));
    assert_eq!((&turn.attributes["wf.cause"], &write.attributes["wf.attempt"]), (&json!("recovery"), &json!(2)));
    assert_eq!(write.parent, turn.id);
}

#[test]
fn a_refusal_and_a_resend_are_marked_and_are_no_errors() {
    let (deployment, collector) = (Deployment::new(), Collector::new());
    let mut wf = collector.lines(&deployment, refund(), &[]);
    let input = with(small_refund("s"), "id", "m1");
    assert_eq!(wf.send(input.clone()), wf.send(input));
    assert_eq!(wf.send(json!({"session": "s", "start": "absent"}))["error"]["code"], "unknown_flow");
    wf.finish();
    let turns = collector.named("turn refund");
    assert_eq!(attribute(&turns, "wf.resent"), json!([null, true, null]));
    assert_eq!(attribute(&turns, "wf.refused"), json!([null, null, "unknown_flow"]));
    assert!(turns.iter().all(|it| !it.is_error));
    assert_eq!(collector.only("execute_tool").attributes["wf.via"], "sql");
}
