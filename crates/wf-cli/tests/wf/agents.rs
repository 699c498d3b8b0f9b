//! An agent's tools, rates, models and budgets.

use serde_json::{Value, json};

use crate::harness::{Deployment, Lines};
use crate::jobs::job;
use crate::llm::reply;
use crate::mock::{Answer, Mock};
use crate::support::{each, reached};

const OFFICE: &str = r#"Workflow(
    format: 1, name: "office",
    models: (within: "1m", compose_within: "1m", settings: {"openai:large": (url: "LLM/v1"), "openai:small": (url: "LLM/v1")}),
    session: {"balance": "fact Int?"},
    tools: {
        "look": Read(returns: "Int"),
        "balance": Read(returns: "Int"),
        "stamp": Write(consent: [Nobody]),
    },
    agents: {
        "clerk": Agent(tools: ["look", "stamp"], rates: {"look": (calls: 2, per: "1d")}, models: ["openai:small"], BUDGETS),
        "boss": Agent(tools: ["look", "balance", "stamp"], models: ["openai:large"]),
    },
    flows: {
        "look": Flow(agent: "clerk", states: {"look": Call(tool: "look", refused: End(outcome: "refused"))}),
        "inspect": Flow(agent: "boss", states: {"look": Call(tool: "look", refused: End(outcome: "refused"))}),
        "delegate": Flow(agent: "clerk", states: {"run": Run(flow: "inspect")}),
        "open": Flow(agent: "boss", states: {"read": Call(tool: "balance", into: "balance")}),
        "stamp": Flow(agent: "clerk", states: {"stamp": Call(tool: "stamp")}),
        "tell": Flow(agent: "clerk", states: {"tell": End(say: "BALANCE {{ balance | default(0) }}")}),
        "note": Flow(agent: "clerk", states: {"write": Compose(instructions: "Greet.", template: "PLAIN")}),
        "memo": Flow(agent: "boss", states: {"write": Compose(instructions: "Greet.", template: "PLAIN")}),
    },
)"#;

fn servers() -> Mock {
    Mock::new(|request| match request.args["model"].as_str() {
        Some(model) => reply(request, &json!({"text": model}).to_string(), None),
        None => Answer::ok(json!(7)),
    })
}

fn office(deployment: &Deployment, mock: &Mock, budgets: &str) -> Lines {
    let file = deployment.write("office.ron", &OFFICE.replace("LLM", &mock.url).replace("BUDGETS", budgets));
    let mut command = deployment.command();
    command.env_remove("WF_MODEL").env("OPENAI_API_KEY", "none").env("HF_ENDPOINT", &mock.url);
    Lines::spawn(command.args(["run", file, "--json"]).args(mock.flag()))
}

fn start(wf: &mut Lines, session: &str, flow: &str) -> Value {
    wf.send(job(session, flow, json!({})))
}

fn denials(deployment: &Deployment) -> Vec<String> {
    let entries = deployment.wf(&["audit", "--json", "--agent", "clerk"]).json()["entries"].take();
    let denials = entries.as_array().unwrap().iter().filter(|it| it["kind"] == "denial");
    denials.map(|it| it["detail"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_flow_has_no_more_rights_than_its_agent_or_the_flows_that_run_it() {
    let deployment = Deployment::new();
    for (from, to, problem) in [
        (r#"Call(tool: "stamp")"#, r#"Call(tool: "balance")"#, "`clerk`"),
        (r#"Run(flow: "inspect")"#, r#"Run(flow: "open")"#, "`open` can call `balance`, and the agent `clerk` may not"),
        (r#"Run(flow: "inspect")"#, r#"Each(of: "[1]", flow: "open")"#, "`open` can call `balance`"),
        (r#"Call(tool: "stamp")"#, r#"Call(tool: "stamp", undo: (flow: "open"))"#, "`open` can call `balance`"),
        (
            r#""inspect": Flow(agent: "boss", states: {"#,
            r#""inspect": Flow(states: {"on": Run(flow: "open"),"#,
            "`inspect` can call `balance`",
        ),
        (r#"rates: {"look""#, r#"rates: {"balance""#, "not among this agent's `tools`"),
    ] {
        let text = OFFICE.replace("LLM", "http://127.0.0.1:1").replace("BUDGETS", "").replace(from, to);
        let report = deployment.wf(&["check", deployment.write("office.ron", &text)]).finding();
        assert!(report.contains(problem), "{to}: {report}");
    }
}

#[test]
fn a_read_that_is_made_again_needs_the_right_too() {
    let (deployment, mock) = (Deployment::new(), servers());
    let mut wf = office(&deployment, &mock, "");
    let turns = ["open", "tell", "stamp", "tell"].map(|flow| start(&mut wf, "s", flow));
    assert_eq!(turns[1]["say"][0], "BALANCE 7");
    assert!(!turns[3]["say"].to_string().contains("BALANCE 7"), "{}", turns[3]);
    assert_eq!(mock.requests("balance").len(), 1);
    assert_eq!(denials(&deployment), ["`balance` was denied: the agent `clerk` may not call it"]);
}

#[test]
fn a_rate_holds_across_sessions_restarts_and_delegation() {
    let (deployment, mock) = (Deployment::new(), servers());
    let flows =
        [("look", "done"), ("delegate", "done"), ("look", "refused"), ("delegate", "refused"), ("inspect", "done")];
    for (session, (flow, outcome)) in flows.into_iter().enumerate() {
        assert_eq!(
            reached(&start(&mut office(&deployment, &mock, ""), &format!("s{session}"), flow)),
            outcome,
            "{flow}"
        );
    }
    assert_eq!((mock.requests("look").len(), denials(&deployment).len()), (3, 2));
    deployment.wf(&["replay", "--all"]).ok();
}

#[test]
fn sessions_at_once_share_one_rate() {
    let (deployment, mock) = (Deployment::new(), servers());
    let mut wf = office(&deployment, &mock, "");
    (0..20).for_each(|session| wf.write(job(&format!("s{session}"), "look", json!({})).to_string()));
    let done = (0..20).filter(|_| reached(&wf.read()) == "done").count();
    assert_eq!((done, mock.requests("look").len()), (2, 2));
}

#[test]
fn each_agent_has_its_own_model_and_budget() {
    for (budgets, elsewhere) in [("budgets: (session: (calls: 1))", "small"), ("budgets: (day: (calls: 1))", "PLAIN")] {
        let (deployment, mock) = (Deployment::new(), servers());
        let mut wf = office(&deployment, &mock, budgets);
        let turns =
            [("s", "note"), ("s", "note"), ("s", "memo"), ("other", "note")].map(|it| start(&mut wf, it.0, it.1));
        assert_eq!(each(&json!(turns), "say"), ["small", "PLAIN", "large", elsewhere].map(|it| json!([it])));
        assert!(denials(&deployment)[0].contains("budget for calls of the agent `clerk`"));
        deployment.wf(&["replay", "--all"]).ok();
    }
}
