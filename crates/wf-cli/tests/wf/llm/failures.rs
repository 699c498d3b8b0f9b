//! Each way in which a provider fails: what is recorded, how often it is tried, and that the next reader answers.

use std::time::Duration;

use serde_json::{Value, json};

use super::*;
use crate::service::{ADMIN, Service};
use crate::support::{Exit, eventually, reached, refund};

/// One turn against a server that answers as `script` says. The reply is right, whoever read the message.
fn turn(spec: &str, script: impl Fn(&Request) -> Answer + Send + Sync + 'static) -> (Value, Exit, Mock) {
    let (deployment, server) = (Deployment::new(), Mock::new(script));
    let exit = Exit::of(deployment.with_llm(refund(), spec, &server).args([
        "--log",
        "debug",
        "--session",
        "s",
        "--json",
        "--say",
        MESSAGE,
    ]));
    let turn: Value = serde_json::from_str(&exit.out).unwrap_or_else(|_| panic!("{exit:?}"));
    assert_eq!(reached(&turn), "ask_order", "{turn}");
    let shown = deployment.wf(&["replay", "s"]).ok();
    let journal = deployment.wf(&["export"]).ok();
    assert!(
        [&exit.out, &exit.err, &shown, &journal].iter().all(|it| !it.contains(&KEY[8..]) && !it.contains(&KEY[..12]))
    );
    assert_eq!(attempts(&deployment.show("s")["turns"][0]), attempts(&turn));
    (turn, exit, server)
}

#[track_caller]
fn fails(spec: &str, given: Answer, wanted: &[&str]) -> Exit {
    let (turn, exit, server) = turn(spec, move |_| given.clone());
    assert_eq!(attempts(&turn), wanted, "{turn}");
    let calls = wanted.iter().filter(|it| !it.starts_with('(')).count();
    assert_eq!((server.count(), &turn["readers"]), (calls, &json!(["lexical"])));
    exit
}

fn error(status: u16, body: Value) -> Answer {
    Answer::Http(status, body.to_string())
}

fn openai(status: u16, kind: &str, code: &str) -> Answer {
    error(status, json!({"error": {"type": kind, "message": "no", "param": null, "code": code}}))
}

fn anthropic(status: u16, kind: &str, message: &str) -> Answer {
    error(status, json!({"type": "error", "error": {"type": kind, "message": message}, "request_id": "r"}))
}

#[test]
fn what_may_pass_is_tried_three_times() {
    let page = Answer::Http(502, "<html><body>Bad gateway</body></html>".into());
    for (spec, given, kind) in [
        ("openai:m", Answer::status(408), "unavailable"),
        ("openai:m", Answer::status(409), "unavailable"),
        ("openai:m", openai(429, "requests", "rate_limit_exceeded"), "rate_limited"),
        ("openai:m", openai(429, "rate_limit_error", "slow_down"), "rate_limited"),
        ("openai:m", page, "unavailable"),
        ("openai:m", Answer::Close, "unavailable"),
        ("openai:m", Answer::CutShort, "unavailable"),
        ("anthropic:m", anthropic(500, "api_error", "oops"), "unavailable"),
        ("anthropic:m", anthropic(529, "overloaded_error", "Overloaded"), "unavailable"),
        ("ollama:m", error(503, json!({"error": "server busy"})), "unavailable"),
        (
            "gemini:m",
            error(429, json!([{"error": {"code": 429, "message": "slow", "status": "RESOURCE_EXHAUSTED"}}])),
            "rate_limited",
        ),
    ] {
        fails(spec, given, &[kind; 3]).ok();
    }
    fails("openai:m", Answer::Headed(500, "x-should-retry: false", String::new()), &["unavailable"]);
}

#[test]
fn exhausted_quota_is_not_tried_again_and_is_an_error_in_the_log() {
    let cap = json!({"type": "error", "error": {"type": "rate_limit_error", "message": "cap", "details": {"error_code": "enforced_spend_limit_reached"}}});
    for (spec, given) in [
        ("openai:m", openai(429, "insufficient_quota", "insufficient_quota")),
        ("openai:m", openai(429, "insufficient_quota", "credit_balance_exhausted")),
        ("openai:m", openai(429, "insufficient_quota", "project_spend_limit_exceeded")),
        ("anthropic:m", anthropic(402, "billing_error", "pay")),
        ("anthropic:m", anthropic(400, "invalid_request_error", "You have reached your specified API usage limits.")),
        ("anthropic:m", error(429, cap)),
    ] {
        assert!(fails(spec, given, &["quota"]).err.contains("ERROR"));
    }
}

#[test]
fn a_wrong_key_model_or_setting_is_loud() {
    let echo = format!("Incorrect API key provided: {KEY}, or {}****{}", &KEY[..12], &KEY[14..]);
    let gemini =
        |message: &str| error(400, json!([{"error": {"code": 400, "message": message, "status": "INVALID_ARGUMENT"}}]));
    for (spec, given, told) in [
        ("openai:m", error(401, json!({"error": {"message": echo}})), "check OPENAI_API_KEY"),
        ("openai:m", error(403, json!({"error": {"message": echo}})), "may not use this model"),
        ("openai:m", openai(404, "invalid_request_error", "model_not_found"), "check the model's name"),
        (
            "openai:m",
            error(400, json!({"error": {"message": "Unsupported parameter: 'temperature'"}})),
            "Unsupported parameter",
        ),
        ("openai:m", Answer::Redirect(307, "/elsewhere"), "check the URL"),
        ("anthropic:m", anthropic(401, "authentication_error", "invalid x-api-key"), "check ANTHROPIC_API_KEY"),
        ("anthropic:m", anthropic(404, "not_found_error", "model: m"), "model: m"),
        ("gemini:m", gemini("API key not valid. Please pass a valid API key."), "check GEMINI_API_KEY"),
        ("gemini:m", gemini("Unknown name \"seed\""), "Unknown name"),
        ("ollama:m", error(404, json!({"error": {"message": "model 'm' not found"}})), "model 'm' not found"),
    ] {
        // A field that is not taken may be the default effort, so the request is sent once more without that.
        let is_about_a_field = told.starts_with("Unsupported") || told.starts_with("Unknown");
        let exit =
            fails(spec, given, if is_about_a_field { &["refused", "misconfigured"] } else { &["misconfigured"] });
        assert!(exit.code == Some(2) && exit.err.contains("ERROR") && exit.err.contains(told), "{exit:?}");
    }
}

#[test]
fn a_wrong_key_shows_in_every_turn_in_the_health_check_and_in_the_exit_status() {
    let (deployment, server) = (Deployment::new(), Mock::answering(&[Answer::status(401)]));
    let mut service =
        Service::spawn(deployment.with_llm(refund(), "openai:m", &server).env("WF_ADMIN_TOKEN", "admin-token"));
    let health = || service.request("GET /healthz", &[], "");
    assert_eq!(health(), (200, json!({"status": "ok"})));
    let told = ["a", "b"].map(|session| attempts(&service.message(&[ADMIN], text(session, MESSAGE)).1));
    assert_eq!(told, [["misconfigured"], ["(misconfigured)"]]);
    assert_eq!(health(), (200, json!({"status": "model_misconfigured"})));
    let to_client = service.send(text("c", MESSAGE));
    assert!(to_client.get("models").is_none() && to_client.get("readers").is_none());
    assert_eq!(eventually(|| service.terminate()), 2);
}

#[test]
fn one_users_messages_do_not_take_a_working_model_away() {
    let filtered = json!({"error": {"code": "content_filter", "message": "Blocked: your credit balance, api key"}});
    for bad in [
        Answer::Http(403, "<html>Blocked</html>".into()),
        error(400, json!({"error": {"message": "Cannot process: quite a troublesome message"}})),
        error(400, json!({"error": {"message": "This model's maximum context length is 4096 tokens"}})),
        error(400, filtered),
        Answer::ok(json!({"choices": [{"finish_reason": "length", "message": {"content": "{"}}]})),
    ] {
        let script = move |request: &Request| match data(request)["message"] == MESSAGE {
            true => wants(request, start("refund", json!({}))),
            false => bad.clone(),
        };
        let deployment = Deployment::new();
        let mut wf = deployment.llm_lines(refund(), &Mock::new(script));
        wf.send(text("first", MESSAGE));
        (0..8).for_each(|at| drop(wf.send(text(&at.to_string(), "quite a troublesome message"))));
        assert_eq!(attempts(&wf.send(text("other", MESSAGE))), ["ok"]);
        wf.finish();
    }
}

#[test]
fn a_complaint_that_quotes_the_user_is_not_logged() {
    let (deployment, server) =
        (Deployment::new(), Mock::new(|it| error(400, json!({"error": {"message": data(it)["message"]}}))));
    let mut service = Service::spawn(&mut deployment.with_llm(refund(), "openai:m", &server));
    service.send(text("s", MESSAGE));
    eventually(|| service.terminate());
    assert!(service.log().contains("ERROR") && !service.log().contains("kaput"), "{}", service.log());
}

#[test]
fn a_request_that_is_too_large_or_filtered_is_not_tried_again() {
    let llama = error(400, json!({"error": {"code": 400, "type": "exceed_context_size_error", "message": "too much"}}));
    for (given, kind) in [
        (llama, "too_large"),
        (openai(400, "invalid_request_error", "context_length_exceeded"), "too_large"),
        (Answer::status(413), "too_large"),
        (openai(400, "invalid_request_error", "content_filter"), "refused"),
    ] {
        fails("openai:m", given, &[kind]).ok();
    }
}

#[test]
fn a_body_that_is_no_completion_takes_the_fallback() {
    let refusal = json!({"choices": [{"finish_reason": "stop", "message": {"content": null, "refusal": "I can't"}}]});
    for (given, kind) in [
        (Answer::Http(200, format!("<!DOCTYPE html><title>Sign in {KEY}</title>")), "garbled"),
        (Answer::Http(200, format!("proxy error for Bearer {KEY}")), "garbled"),
        (Answer::Http(200, String::new()), "garbled"),
        (Answer::Http(200, format!("\"{}\"", "x".repeat(3 << 20))), "garbled"),
        (Answer::Http(200, "[".repeat(500_000)), "garbled"),
        (Answer::Endless, "garbled"),
        (Answer::ok(json!({"choices": []})), "garbled"),
        (Answer::ok(json!({"error": {"message": "upstream failed"}})), "garbled"),
        (Answer::ok(refusal), "refused"),
    ] {
        fails("openai:m", given, &[kind]).ok();
    }
}

#[test]
fn an_answer_counts_only_after_a_normal_stop() {
    for (spec, stop, kind) in [
        ("openai:m", "length", "truncated"),
        ("openai:m", "content_filter", "refused"),
        ("openai:m", "tool_calls", "garbled"),
        ("gemini:m", "something_new", "garbled"),
        ("anthropic:m", "max_tokens", "truncated"),
        ("anthropic:m", "refusal", "refused"),
        ("anthropic:m", "pause_turn", "garbled"),
        ("ollama:m", "length", "truncated"),
        ("anthropic:m", "model_context_window_exceeded", "too_large"),
    ] {
        let (turn, ..) = turn(spec, move |request| {
            let whole = completed(schema(request), &json!({"acts": [act("person")]}));
            reply(request, &whole.to_string(), Some(stop))
        });
        assert_eq!(
            (attempts(&turn), &turn["models"][0]["usage"]["input_tokens"]),
            (vec![kind.to_owned()], &json!(100))
        );
    }
}

#[test]
fn an_answer_that_breaks_the_schema_gets_one_repair() {
    let requests = [
        start("issue_refund", json!({})),
        act("issue_refund"),
        json!({"act": "start", "flow": "refund", "confirm": "yes"}),
        start("refund", json!({"order_id": 1000001})),
        start("refund", json!({"total": "49.90"})),
        start("refund", json!({"email": KEY})),
    ];
    let texts = ["", "Sure! I will refund it.", "{\"acts\": [", "{}"].map(Value::from);
    for bad in requests.into_iter().chain(texts) {
        let (turn, _, server) = turn("openai:m", move |request| match bad.as_str() {
            Some(text) => reply(request, text, None),
            None => wants(request, bad.clone()),
        });
        assert_eq!((attempts(&turn), &turn["readers"]), (vec!["invalid".to_owned(); 2], &json!(["lexical"])));
        assert!(server.requests(CHAT)[1].args["messages"][1]["content"].as_str().unwrap().contains("rejected"));
    }
    let (turn, ..) = turn("anthropic:m", |request| match request.earlier {
        0 => reply(request, "{'acts': []}", None),
        _ => {
            let json = completed(schema(request), &json!({"acts": [start("Refund", json!({}))]}));
            reply(request, &format!("<think>hm</think>\n```json\n{json}\n```"), None)
        }
    });
    assert_eq!((attempts(&turn), &turn["readers"]), (vec!["invalid".into(), "ok".into()], &json!(["anthropic:m"])));
}

#[test]
fn retry_after_is_kept_or_the_model_is_passed_over() {
    for (header, millis) in [("Retry-After: 1", 1_000), ("retry-after-ms: 700", 700)] {
        let (turn, _, server) = turn("openai:m", move |request| match request.earlier {
            0 => Answer::Headed(429, header, String::new()),
            _ => wants(request, start("refund", json!({}))),
        });
        let requests = server.requests(CHAT);
        assert_eq!(attempts(&turn), ["rate_limited", "ok"]);
        assert!(requests[1].at - requests[0].at >= Duration::from_millis(millis));
    }
    let (deployment, server) =
        (Deployment::new(), Mock::answering(&[Answer::Headed(429, "Retry-After: 900", String::new())]));
    let mut wf = deployment.llm_lines(refund(), &server);
    assert_eq!(attempts(&wf.send(text("a", MESSAGE))), ["rate_limited", "(timeout)"]);
    assert_eq!(attempts(&wf.send(text("b", MESSAGE))), ["(rate_limited)"]);
}

#[test]
fn a_model_that_hangs_is_given_up_and_its_reservation_stands() {
    let (deployment, server) = (Deployment::new(), Mock::answering(&[Answer::Hang]));
    let mut command = deployment.with_llm(refund(), "openai:m", &server);
    let turn = Exit::of(command.env("WF_MODEL_WITHIN", "3s").args(["--json", "--say", MESSAGE])).json();
    assert_eq!((attempts(&turn), reached(&turn)), (vec!["timeout".to_owned()], "ask_order"));
    assert_eq!(turn["models"][0]["usage"]["output_tokens"], 4_096);
}

#[test]
fn a_provider_that_fails_for_ever_costs_a_few_calls_and_the_refund_completes() {
    let junk = json!({"choices": [{"finish_reason": "stop", "message": {"content": "junk"}}]});
    for given in
        [Answer::status(500), Answer::Close, Answer::status(429), Answer::ok(junk), Answer::Http(200, "<html>".into())]
    {
        let (deployment, server) = (Deployment::new(), Mock::answering(&[given]));
        let mut wf = deployment.llm_lines(refund(), &server);
        (0..25).for_each(|session| assert_eq!(reached(&wf.send(text(&session.to_string(), MESSAGE))), "ask_order"));
        let inputs =
            [MESSAGE, "I believe it was W1000001", "try ana@example.com maybe", "the left speaker is cracked", "yes"];
        let [.., last] = inputs.map(|input| wf.send(text("s", input)));
        assert_eq!((reached(&last), deployment.refunds()), ("done", vec!["W1000001 49.90".to_owned()]));
        // Five trip the breaker. On a very slow machine, a probe or two follow.
        assert!((5..=7).contains(&server.count()), "{}", server.count());
    }
}
