//! Each provider's protocol: the request, the effort, the cache's price, and the failures that only it has.

use std::time::Duration;

use serde_json::{Value, json};

use super::*;
use crate::support::{Exit, reached, refund};

const MESSAGES: &str = "v1/messages";
const OLLAMA_CHAT: &str = "api/chat";
/// Each provider, and where its requests hold the effort.
const EFFORTS: [(&str, &str); 4] = [
    ("openai:m", "/reasoning_effort"),
    ("gemini:m", "/reasoning_effort"),
    ("anthropic:m", "/output_config/effort"),
    ("ollama:m", "/think"),
];

fn fields(body: &Value) -> Vec<&str> {
    body.as_object().unwrap().keys().map(String::as_str).collect()
}

/// Checks that every provider takes it, and gives how many of its fields may be null.
pub(super) fn portable(schema: &Value) -> usize {
    match (fields(schema).as_slice(), schema["type"].as_str()) {
        (["anyOf"], None) => 1 + schema["anyOf"].as_array().unwrap().iter().map(portable).sum::<usize>(),
        (["type"], Some("null")) => 0,
        (["type"], Some("string")) => 0,
        (["enum", "type"], Some("string")) => {
            assert_eq!(schema["enum"].to_string(), schema["enum"].to_string().to_lowercase());
            0
        }
        (["items", "type"], Some("array")) => portable(&schema["items"]),
        (["additionalProperties", "properties", "required", "type"], Some("object")) => {
            let mut required: Vec<_> =
                schema["required"].as_array().unwrap().iter().map(|it| it.as_str().unwrap()).collect();
            required.sort_unstable();
            assert_eq!((required, &schema["additionalProperties"]), (fields(&schema["properties"]), &json!(false)));
            schema["properties"].as_object().unwrap().values().map(portable).sum()
        }
        _ => panic!("not portable: {schema}"),
    }
}

pub(super) fn sent(file: impl Fn(&Deployment) -> &'static str, spec: &str, path: &str) -> (Request, Value) {
    let (deployment, server) = (Deployment::new(), refund_model());
    let turn =
        Exit::of(deployment.with_llm(file(&deployment), spec, &server).args(["--json", "--say", MESSAGE])).json();
    assert_eq!((server.count(), &turn["readers"], reached(&turn)), (1, &json!([spec]), "ask_order"), "{turn}");
    assert_eq!(turn["models"][0]["usage"], json!({"calls": 1, "input_tokens": 100, "output_tokens": 20, "cost": "0"}));
    (server.requests(path).remove(0), turn)
}

/// The refund workflow, with these settings for one model.
fn with_settings(deployment: &Deployment, spec: &str, settings: &str) -> &'static str {
    deployment.edited_refund(&[("currency: \"USD\",", &format!(r#"models: (settings: {{"{spec}": ({settings})}}),"#))])
}

/// A job whose result is the `Form` that a model writes about `notes`.
fn writer(deployment: &Deployment, form: &str, top: &str) -> &'static str {
    let workflow = format!(
        r#"Workflow(format: 1, name: "writer", types: {{"Form": Record({{{form}}})}}, {top}
            flows: {{"write": Flow(params: {{"notes": "Text"}}, returns: "Form?", states: {{
                "write": Compose(
                    instructions: "Fill in the form.", context: {{"notes": "notes"}},
                    type: "Form", into: "form", grounded: false, max: 4000,
                ),
                "done": End(result: "form"),
            }})}},
        )"#
    );
    deployment.write("writer.ron", &workflow)
}

fn write(session: &str, notes: &str) -> Value {
    json!({"session": session, "start": "write", "fill": {"notes": notes}})
}

const TITLE: &str = r#""title": "Text""#;

fn titled(request: &Request) -> Answer {
    reply(request, r#"{"value": {"title": "Hello"}}"#, None)
}

fn worker(deployment: &Deployment, file: &str, spec: &str, server: &Mock) -> Lines {
    Lines::spawn(deployment.with_llm(file, spec, server).arg("--json").stderr(std::process::Stdio::null()))
}

fn complaint(status: u16, message: &str) -> Answer {
    Answer::Http(status, json!({"error": {"message": message}}).to_string())
}

/// For each request, whether it has an effort.
fn efforts(server: &Mock, place: &str) -> Vec<bool> {
    server.all().iter().map(|it| it.args.pointer(place).is_some()).collect()
}

#[test]
fn openai() {
    let (request, _) = sent(|_| refund(), "openai:gpt-6-luna", CHAT);
    let (body, format) = (&request.args, &request.args["response_format"]);
    assert_eq!(request.headers["authorization"], format!("Bearer {KEY}"));
    assert_eq!(fields(body), ["max_completion_tokens", "messages", "model", "reasoning_effort", "response_format"]);
    assert_eq!(
        json!([body["model"], body["reasoning_effort"], body["max_completion_tokens"]]),
        json!(["gpt-6-luna", "low", 4_096])
    );
    assert_eq!(
        json!([format["type"], format["json_schema"]["name"], format["json_schema"]["strict"]]),
        json!(["json_schema", "answer", true])
    );
    assert!(portable(schema(&request)) <= 16);
}

#[test]
fn anthropic() {
    let (request, _) = sent(|_| refund(), "anthropic:claude-haiku-5-5", MESSAGES);
    let (body, output) = (&request.args, &request.args["output_config"]);
    assert_eq!((&*request.headers["x-api-key"], &*request.headers["anthropic-version"]), (KEY, "2023-06-01"));
    assert!(!request.headers.contains_key("authorization"));
    assert_eq!(fields(body), ["max_tokens", "messages", "model", "output_config", "system"]);
    assert_eq!(body["messages"].as_array().unwrap().iter().map(|it| &it["role"]).collect::<Vec<_>>(), ["user"]);
    let system = body["system"][0]["text"].as_str().unwrap();
    assert_eq!(body["system"], json!([{"type": "text", "text": system, "cache_control": {"type": "ephemeral"}}]));
    assert_eq!(*output, json!({"effort": "low", "format": {"type": "json_schema", "schema": schema(&request)}}));
    assert!(portable(schema(&request)) <= 16);
}

#[test]
fn gemini() {
    let (request, _) = sent(|_| refund(), "gemini:m", CHAT);
    assert_eq!(request.headers["authorization"], format!("Bearer {KEY}"));
    assert_eq!(fields(&request.args), ["max_tokens", "messages", "model", "reasoning_effort", "response_format"]);
    assert_eq!(request.args["reasoning_effort"], "low");
    assert!(portable(schema(&request)) <= 16);
}

#[test]
fn ollama() {
    // The base URL ends in `/v1`.
    let (request, _) = sent(|_| refund(), "ollama:qwen3:8b", OLLAMA_CHAT);
    let (body, options) = (&request.args, &request.args["options"]);
    assert!(!request.headers.contains_key("authorization"));
    assert_eq!(fields(body), ["format", "messages", "model", "options", "shift", "stream", "think", "truncate"]);
    assert_eq!(body["model"], "qwen3:8b");
    assert_eq!(["shift", "stream", "think", "truncate"].map(|name| &body[name]), [false; 4]);
    assert_eq!(*options, json!({"num_ctx": options["num_ctx"], "num_predict": 4_096, "temperature": 0}));
    assert!(schema(&request).to_string().contains("maxItems"));
}

#[test]
fn settings_are_sent_only_if_the_workflow_has_them() {
    let body = |spec, path, settings: &str| sent(|it| with_settings(it, spec, settings), spec, path).0.args;
    let all = r#"temperature: 0.5, seed: 7, reasoning_effort: "none", max_tokens: 99"#;
    let openai = body("openai:m", CHAT, all);
    let names = ["temperature", "seed", "reasoning_effort", "max_completion_tokens"];
    assert_eq!(json!(names.map(|name| &openai[name])), json!([0.5, 7, "none", 99]));
    let ollama = body("ollama:m", OLLAMA_CHAT, all);
    assert_eq!(json!(["temperature", "seed", "num_predict"].map(|name| &ollama["options"][name])), json!([0.5, 7, 99]));
    let high = r#"reasoning_effort: "high""#;
    assert_eq!(json!([ollama["think"], body("ollama:m", OLLAMA_CHAT, high)["think"]]), json!([false, "high"]));
    assert_eq!(body("anthropic:m", MESSAGES, high)["output_config"]["effort"], "high");
    assert_eq!(body("openai:m", CHAT, "temperature: 0").get("reasoning_effort"), None);
    assert_eq!(body("gemini:m", CHAT, "temperature: 0")["reasoning_effort"], "low");
}

#[test]
fn a_model_that_rejects_the_default_effort_is_asked_without_it_from_then_on() {
    for ((spec, place), status) in EFFORTS.into_iter().zip([400, 422, 400, 400]) {
        let server = Mock::new(move |request| match request.args.pointer(place) {
            Some(_) => complaint(status, "Extra inputs are not permitted"),
            None => titled(request),
        });
        let deployment = Deployment::new();
        let mut wf = worker(&deployment, writer(&deployment, TITLE, ""), spec, &server);
        let [first, second] = ["a", "b"].map(|session| wf.send(write(session, "")));
        assert_eq!(first["ended"][0]["result"], json!({"title": "Hello"}), "{first}");
        assert_eq!(json!([attempts(&first), attempts(&second)]), json!([["refused", "ok"], ["ok"]]));
        assert_eq!(efforts(&server, place), [true, false, false]);
        // A misconfiguration would be exit 2.
        wf.finish();
    }
}

#[test]
fn an_effort_that_the_author_set_is_never_dropped() {
    for (spec, place) in EFFORTS {
        let (deployment, server) = (Deployment::new(), Mock::answering(&[complaint(400, "Unsupported effort")]));
        let file = with_settings(&deployment, spec, r#"reasoning_effort: "low""#);
        let exit = Exit::of(deployment.with_llm(file, spec, &server).args(["--say", MESSAGE]));
        assert!(exit.code == Some(2) && exit.err.contains("Unsupported effort"), "{exit:?}");
        assert_eq!(efforts(&server, place), [true]);
    }
}

#[test]
fn a_complaint_about_something_else_does_not_take_the_default_effort_away() {
    let server = Mock::new(|request| match data(request)["context"]["notes"] == "bad" {
        true => complaint(400, "Cannot process this"),
        false => titled(request),
    });
    let deployment = Deployment::new();
    let mut wf = worker(&deployment, writer(&deployment, TITLE, ""), "openai:m", &server);
    let told = [("a", "bad"), ("b", "good"), ("c", "bad"), ("d", "good")]
        .map(|(session, notes)| attempts(&wf.send(write(session, notes))));
    assert_eq!(json!(told), json!([["refused", "misconfigured"], ["ok"], ["refused"], ["ok"]]));
    assert_eq!(efforts(&server, "/reasoning_effort"), [true, false, true, true, true]);
}

#[test]
fn a_schema_that_anthropic_could_not_enforce_is_sent_again_and_turns_nothing_off() {
    // More failures in a row than any other kind is allowed.
    let server = Mock::new(|request| match request.earlier {
        ..31 => reply(request, "{", Some("schema_enforcement_failed")),
        _ => titled(request),
    });
    let deployment = Deployment::new();
    let mut wf = worker(&deployment, writer(&deployment, TITLE, ""), "anthropic:m", &server);
    (0..10).for_each(|session| wf.write(write(&session.to_string(), "").to_string()));
    (0..10).for_each(|_| assert_eq!(attempts(&wf.read()), ["invalid"; 3]));
    let turn = wf.send(write("last", ""));
    assert_eq!(attempts(&turn), ["invalid", "ok"]);
    assert_eq!(turn["models"][0]["usage"]["input_tokens"], 100);
    assert!(server.all().windows(2).all(|pair| pair[0].body == pair[1].body));
}

#[test]
fn a_typed_compose_has_at_most_sixteen_unions() {
    let early: String = (0..16).map(|at| format!(r#""a{at:02}": "Int?", "#)).collect();
    let form =
        early + r#""count": "Int?", "flag": "Bool?", "note": "Text?", "tags": "List<Int>?", "void": "List<Int>?""#;
    let server = Mock::new(|request| {
        let count = if request.earlier == 0 { json!(["7", "8"]) } else { json!(["7"]) };
        let value = json!({"a00": "1", "count": count, "flag": ["false"], "note": [], "tags": [["2"]], "void": [[]]});
        answer(request, json!({"value": value}))
    });
    let deployment = Deployment::new();
    let turn = worker(&deployment, writer(&deployment, &form, ""), "anthropic:m", &server).send(write("s", ""));
    assert_eq!(portable(schema(&server.all()[0])), 16);
    assert_eq!(attempts(&turn), ["invalid", "ok"], "two values for one field are no answer");
    assert_eq!(
        json!(["a00", "a15", "count", "flag", "note", "tags", "void"].map(|it| &turn["ended"][0]["result"][it])),
        json!([1, null, 7, false, null, [2], []])
    );
}

#[test]
fn a_cache_write_costs_a_quarter_more_and_is_reserved() {
    let usage = |spec, server: &Mock| {
        let deployment = Deployment::new();
        let price = format!(r#"models: (settings: {{"{spec}": (price: (input: 4, output: 0))}}),"#);
        let turn = worker(&deployment, writer(&deployment, TITLE, &price), spec, server).send(write("s", ""));
        turn["models"][0]["usage"].clone()
    };
    let openai = Answer::ok(json!({
        "choices": [{"finish_reason": "stop", "message": {"content": r#"{"value": {"title": "Hello"}}"#}}],
        "usage": {"prompt_tokens": 100, "completion_tokens": 20, "prompt_tokens_details": {"cache_write_tokens": 80}},
    }));
    assert_eq!(usage("openai:m", &Mock::answering(&[openai]))["cost"], "0.00048");
    assert_eq!(usage("anthropic:m", &Mock::new(titled))["cost"], "0.00043");
    for spec in ["openai:m", "anthropic:m"] {
        // A call that reports nothing keeps its reservation.
        let reserved = usage(spec, &Mock::answering(&[Answer::ok(json!({}))]));
        let millionths = reserved["cost"].as_str().unwrap().parse::<f64>().unwrap() * 1e6;
        assert_eq!(millionths.round(), reserved["input_tokens"].as_f64().unwrap() * 5.0);
    }
}

#[test]
fn the_wait_in_the_body_of_geminis_429_is_kept() {
    let run = |delay: &'static str| {
        let details = json!([
            {"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [{"quotaId": "RequestsPerMinute"}]},
            {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": delay},
        ]);
        let body =
            json!([{"error": {"code": 429, "message": "slow", "status": "RESOURCE_EXHAUSTED", "details": details}}]);
        let server =
            Mock::new(move |it| if it.earlier == 0 { Answer::Http(429, body.to_string()) } else { titled(it) });
        let deployment = Deployment::new();
        let mut wf = worker(&deployment, writer(&deployment, TITLE, ""), "gemini:m", &server);
        (json!(["a", "b"].map(|session| attempts(&wf.send(write(session, ""))))), server.all())
    };
    let (told, requests) = run("0.9s");
    assert_eq!(told, json!([["rate_limited", "ok"], ["ok"]]));
    assert!(requests[1].at - requests[0].at >= Duration::from_millis(900));
    for long in ["900s", "1e400s"] {
        assert_eq!(run(long).0, json!([["rate_limited", "(timeout)"], ["(rate_limited)"]]));
    }
    for senseless in ["-1s", "NaNs"] {
        assert_eq!(run(senseless).0, told);
    }
}

#[test]
fn ollamas_context_grows_with_the_prompt_and_never_shrinks() {
    let (deployment, server) = (Deployment::new(), Mock::new(titled));
    let mut wf = worker(&deployment, writer(&deployment, TITLE, ""), "ollama:m", &server);
    for (session, length) in [("a", 10), ("b", 1_000), ("c", 3_900), ("d", 10)] {
        assert_eq!(attempts(&wf.send(write(session, &"x".repeat(length)))), ["ok"]);
    }
    let sizes: Vec<_> = server.all().iter().map(|it| it.args["options"]["num_ctx"].clone()).collect();
    assert_eq!(sizes, [8_192, 8_192, 16_384, 16_384]);
}

#[test]
fn a_prompt_that_does_not_fit_ollamas_context_is_too_large() {
    let full = Answer::Http(400, json!({"error": "the input length exceeds the context length"}).to_string());
    let deployment = Deployment::new();
    let mut wf = worker(&deployment, writer(&deployment, TITLE, ""), "ollama:m", &Mock::answering(&[full]));
    assert_eq!(attempts(&wf.send(write("s", ""))), ["too_large"]);
    wf.finish();
}
