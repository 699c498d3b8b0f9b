//! What no span may hold, and how a session's spans are found all the same.

use super::*;
use crate::jobs::job;
use crate::llm::reply;
use crate::service::ADMIN;
use crate::support::{Exit, large_refund, refund, with, yes};

/// It is in every text, value, id and error.
const MARK: &str = "zqxplant";

#[track_caller]
fn assert_clean(collector: &Collector, further: &[&str]) {
    for request in collector.0.all() {
        let sent = format!("{} {:?} {}", request.path, request.headers, String::from_utf8_lossy(&request.body));
        for planted in further.iter().chain([&MARK]) {
            assert!(!sent.to_lowercase().contains(&planted.to_lowercase()), "`{planted}` is in {sent}");
        }
    }
}

#[test]
fn no_argument_result_or_error_of_a_tool_is_exported() {
    let (deployment, collector) = (Deployment::new(), Collector::new());
    let api = Mock::new(|request| match request.path.split('/').next().unwrap() {
        "ok" => Answer::ok(json!(MARK)),
        "misfit" => Answer::ok(json!({MARK: MARK})),
        "refuses" => Answer::Http(422, MARK.into()),
        "closes" => Answer::Close,
        _ => Answer::Http(500, MARK.into()),
    });
    deployment.write("tool.sh", "cat >&2; exit 1");
    let http = format!(r#"returns: "Text", attempts: 1, via: Http(url: "{}/{{how}}/{{id}}?q={{id}}")"#, api.url);
    let program = r#"Write timeout: "1m", via: Command(run: ["sh", "tool.sh"])"#;
    let file = deployment.jobs("", &[("get", "how: Text, id: Text", &http), ("run", "id: Text", program)]);
    let mut wf = collector.command(&deployment);
    let mut wf = Lines::spawn(wf.args(["run", file, "--json", "--log", "trace"]).stderr(std::process::Stdio::null()));
    for how in ["ok", "misfit", "refuses", "closes", "breaks"] {
        wf.send(with(job(&format!("{MARK}-{how}@example.com"), "get", json!({"how": how, "id": MARK})), "id", MARK));
    }
    let write = wf.send(job(MARK, "run", json!({"id": MARK})))["calls"][0].clone();
    assert!(write["error"].as_str().unwrap().contains(MARK), "{write}");
    wf.finish();
    let outcomes = attribute(&collector.named("execute_tool"), "wf.outcome");
    assert_eq!(outcomes, json!(["ok", "lost", "refused", "lost", "lost", "lost"]));
    assert_clean(&collector, &[write["key"].as_str().unwrap(), &api.url[7..]]);
}

#[test]
fn nothing_of_a_user_a_model_or_an_operator_is_exported() {
    let (deployment, collector) = (Deployment::new(), Collector::new());
    let model = Mock::new(|request| match request.earlier {
        0 => Answer::Http(400, json!({"error": {"message": MARK, "type": MARK, "code": MARK}}).to_string()),
        1 => reply(request, MARK, Some(MARK)),
        _ => reply(request, &json!({MARK: MARK}).to_string(), None),
    });
    let url = format!("{}/{MARK}/v1?key={MARK}", model.url);
    let mut wf = collector.command(&deployment);
    wf.args(["run", refund(), "--log", "trace", "--model", "openai:m,lexical", "--model-url", &url]);
    let service = Service::spawn(wf.env("OPENAI_API_KEY", format!("sk-{MARK}-key")).env("WF_MODEL_WITHIN", "60s"));
    let headers = [ADMIN, HEADER, &format!("User-Agent: {MARK}"), &format!("baggage: a={MARK}")];
    for (index, (input, status)) in [
        (json!({"text": format!("my gadget {MARK} is kaput")}), 200),
        (json!({"text": format!("{MARK} is what I said")}), 200),
        (json!({"start": MARK}), 400),
        (json!({"workflow": MARK, "text": "hello"}), 400),
        (json!({"start": "refund", "fill": {MARK: MARK}}), 400),
        (json!({"start": "refund", "fill": {"order_id": MARK}}), 400),
        (json!({"signal": MARK, "payload": MARK}), 400),
    ]
    .into_iter()
    .enumerate()
    {
        let answer = service.message(&headers, with(with(input, "session", MARK), "id", format!("{MARK}{index}")));
        assert_eq!(answer.0, status, "{answer:?}");
    }
    let session = format!("{MARK}2");
    service.send(large_refund(&session));
    // A stranger's `tracestate` is not kept either.
    let page = [&format!("Origin: http://{}", service.address), HEADER, &format!("tracestate: a={MARK}")];
    assert_eq!(service.message(&page, yes(&session)).0, 200);
    deployment.wf(&["approve", &session, "--by", MARK, "--note", MARK]).ok();
    service.stop();
    assert_eq!(collector.named("turn").len(), 10);
    assert!(collector.named("chat").len() >= 2 && collector.named("execute_tool issue_refund").len() == 1);
    assert_clean(&collector, &["W1000005", "ben@example.com", "649.00", "damaged", "kaput", "admin-token"]);
}

#[test]
fn a_session_has_one_alias_until_it_is_erased() {
    let (deployment, collector) = (Deployment::new(), Collector::new());
    let say = || Exit::of(collector.command(&deployment).args(["run", refund(), "--session", "s", "--say", "hi"])).ok();
    // Enough turns for a checkpoint, from which the next worker loads it.
    let mut wf = collector.lines(&deployment, refund(), &[]);
    for _ in 0..10 {
        wf.send(json!({"session": "s", "repair": "greeting"}));
    }
    wf.finish();
    say();
    let alias = deployment.show("s")["alias"].clone();
    assert_eq!(alias.as_str().unwrap().len(), 32);
    assert_eq!(attribute(&collector.named("turn"), "gen_ai.conversation.id"), json!(vec![&alias; 11]));
    deployment.wf(&["erase", "s"]).ok();
    say();
    let anew = collector.named("turn").pop().unwrap().attributes["gen_ai.conversation.id"].clone();
    assert!(anew != alias && anew == deployment.show("s")["alias"]);
}
