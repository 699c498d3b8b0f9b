//! `traceparent`, on its way in and out.

use super::*;
use crate::harness::repository;
use crate::jobs::job;
use crate::mock::shop;
use crate::service::{ASYNC, bearer};
use crate::support::{Exit, refund, small_refund, with};

const UNSAMPLED: &str = "traceparent: 00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-00";

#[track_caller]
fn assert_continues(turn: &Span) {
    assert_eq!((&*turn.trace, &*turn.parent), (TRACE, CALLER), "{turn:?}");
}

#[test]
fn a_request_s_trace_reaches_its_tools_and_is_no_part_of_the_input_or_the_journal() {
    let (deployment, collector, tools) = (Deployment::new(), Collector::new(), Mock::shop());
    let service = collector.serve(&deployment, refund(), &tools.flag());
    let input = with(small_refund("s"), "id", "m1");
    let headers = [HEADER, "tracestate: a=first", "tracestate: b=second", "baggage: user=ana"];
    let first = service.message(&headers, input.clone());
    assert_eq!((first.0, &first), (200, &service.message(&[&HEADER.replace("4bf", "111")], input)));
    let log = service.stop();

    assert_continues(&collector.named("turn")[0]);
    let sent = &tools.requests("find_order")[0].headers;
    assert_eq!(sent["traceparent"], collector.only("POST").traceparent());
    assert_eq!((&*sent["tracestate"], sent.get("baggage")), ("a=first,b=second", None));
    assert!(log.contains(&format!(r#"turn{{session="s" turn=1 trace_id="{TRACE}"}}: replied"#)), "{log}");
    let journal = deployment.wf(&["export", "s"]).ok();
    assert!(journal.contains("W1000001") && !journal.contains(TRACE) && !journal.contains("a=first"));
}

#[test]
fn an_input_that_waits_in_the_backlog_stays_in_its_trace() {
    let (deployment, collector) = (Deployment::new(), Collector::new());
    let (tools, gate) = Mock::gated(|_| true, shop);
    let service = collector.serve(&deployment, refund(), &tools.flag());
    assert_eq!(service.message(&[ASYNC], small_refund("s")).0, 202);
    tools.wait_for("find_order", 1);
    assert_eq!(service.message(&[ASYNC, HEADER], json!({"session": "s", "text": "cancel"})).0, 202);
    drop(gate);
    service.stop();
    let [slow, queued] = collector.named("turn").try_into().unwrap();
    assert_continues(&queued);
    assert_eq!((&*slow.parent, queued.kind, &queued.attributes["wf.cause"]), ("", "CONSUMER", &json!("message")));
}

/// Sends `traceparent` with a session's token, from a page, and as a client. Gives the turns' spans and the tools.
fn from_strangers_and_a_client(sampler: &str, traceparent: &str) -> (Vec<Span>, Mock) {
    let (deployment, collector, tools) = (Deployment::new(), Collector::new(), Mock::shop());
    let mut wf = collector.command(&deployment);
    wf.env("OTEL_TRACES_SAMPLER", sampler).args(["run", refund(), "--allow-origin", "https://shop.example"]);
    let service = Service::spawn(wf.args(tools.flag()));
    let (created, origin) = (service.request("POST /v1/sessions", &[], "{}").1, "Origin: https://shop.example");
    let token = bearer(&created["token"]);
    for (session, who) in [(created["session"].as_str().unwrap(), &*token), ("page", origin), ("client", "A: b")] {
        assert_eq!(service.message(&[who, traceparent, "tracestate: a=b"], small_refund(session)).0, 200);
    }
    assert!(service.raw("OPTIONS /v1/sessions", &[origin]).contains("traceparent, tracestate"));
    service.stop();
    (collector.named("turn"), tools)
}

#[test]
fn a_browser_cannot_force_sampling() {
    let (turns, tools) = from_strangers_and_a_client("parentbased_always_off", HEADER);
    let [of_client] = turns.try_into().unwrap();
    assert_continues(&of_client);
    let sent = |it: &crate::mock::Request| {
        let traceparent = &it.headers["traceparent"];
        (traceparent.contains(TRACE), traceparent.ends_with("-01"), it.headers.contains_key("tracestate"))
    };
    assert_eq!(
        Vec::from_iter(tools.all().iter().map(sent)),
        [(false, false, false), (false, false, false), (true, true, true)]
    );
}

#[test]
fn a_browser_cannot_prevent_sampling_and_its_trace_is_linked() {
    let (turns, _) = from_strangers_and_a_client("parentbased_always_on", UNSAMPLED);
    let [_greeting, by_token, by_page] = turns.try_into().unwrap();
    for turn in [by_token, by_page] {
        assert!(turn.trace != TRACE && turn.parent.is_empty() && turn.links == [TRACE], "{turn:?}");
    }
}

#[test]
fn a_line_s_trace_reaches_a_program_and_a_bad_one_is_ignored() {
    let (deployment, collector) = (Deployment::new(), Collector::new());
    deployment.write("tool.sh", r#"echo "\"$TRACEPARENT|$TRACESTATE\"""#);
    let tool = r#"returns: "Text", timeout: "1m", via: Command(run: ["sh", "tool.sh"])"#;
    let mut wf = collector.lines(&deployment, deployment.jobs("", &[("look", "", tool)]), &[]);
    let long = format!("a={0},b={0},c={0}", "x".repeat(200));
    let given = [
        (json!(TRACEPARENT), "a=b"),
        (json!(TRACEPARENT), "a=b\0\nc"),
        (json!(TRACEPARENT), &*long),
        (json!(TRACEPARENT.replace(TRACE, &"0".repeat(32))), "a=b"),
        (json!("é-é-é-é"), "a=b"),
        (json!(7), "a=b"),
    ];
    let input = |index: usize| with(job(&format!("s{index}"), "look", json!({})), "id", "m1");
    let mut turns = Vec::new();
    for (index, (traceparent, tracestate)) in given.into_iter().enumerate() {
        turns.push(wf.send(with(with(input(index), "traceparent", traceparent), "tracestate", tracestate)));
    }
    assert_eq!(wf.send(input(0)), turns[0]);
    let mistyped = wf.send(json!({"session": "s", "traceparent": TRACEPARENT, "txt": "hello"}));
    assert!(mistyped["error"]["message"].as_str().unwrap().contains("unknown field `txt`"), "{mistyped}");
    wf.finish();

    let calls = collector.named("execute_tool look");
    assert_eq!(Vec::from_iter(calls.iter().map(|it| it.trace == TRACE)), [true, true, true, false, false, false]);
    for (index, (turn, call)) in turns.iter().zip(&calls).enumerate() {
        assert_eq!(
            turn["calls"][0]["result"],
            format!("{}|{}", call.traceparent(), if index == 0 { "a=b" } else { "" })
        );
    }
}

#[test]
fn a_command_continues_the_trace_in_its_environment_with_a_worker_or_without() {
    let (deployment, collector) = (Deployment::new(), Collector::new());
    let say =
        |mut wf: Command| Exit::of(wf.env("TRACEPARENT", TRACEPARENT).args(["run", refund(), "--say", "hi"])).ok();
    say(collector.command(&deployment));
    let service = collector.serve(&deployment, refund(), &[]);
    say(deployment.command());
    service.stop();
    let turns: [Span; 2] = collector.named("turn").try_into().unwrap();
    turns.iter().for_each(assert_continues);
}

#[test]
#[ignore = "needs the MCP SDK"]
fn real_mcp_is_told_the_trace_of_each_call() {
    let (deployment, collector) = (Deployment::new(), Collector::new());
    let program = [std::env::var("MCP_PYTHON").unwrap(), repository("tests/mcp/server.py").display().to_string()];
    let tool = ("trace", "", r#"returns: "Text", timeout: "1m", via: Mcp(server: "shop")"#);
    let file = deployment.jobs(&format!(r#"servers: {{"shop": Stdio(run: {program:?})}},"#), &[tool]);
    let mut wf = collector.lines(&deployment, file, &[]);
    let traced = wf.send(with(with(job("s", "trace", json!({})), "traceparent", TRACEPARENT), "tracestate", "a=b"));
    let plain = wf.result("trace", json!({}));
    wf.finish();
    let [first, second] = collector.named("execute_tool trace").try_into().unwrap();
    assert_eq!((&*first.trace, &traced["calls"][0]["result"]), (TRACE, &json!(first.traceparent() + " a=b")));
    assert_eq!(plain, second.traceparent() + " None");
}
