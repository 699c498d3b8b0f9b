//! The API as a program uses it.
#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

use std::process::Command;
use std::sync::{Arc, Mutex};

use wf_embed::{Builder, Finding, Input, Need, Outcome, Proposal, Value, Worker, Workflow, json};

const TIP: &str = include_str!("../examples/tip.ron");

fn builder(data: &tempfile::TempDir) -> Builder {
    let builder = Worker::builder(data.path()).workflow(Workflow::parse(TIP).unwrap()).lexical();
    builder.tool("pay", async |_| Outcome::Done(json!("T1")))
}

fn typed(input: Value) -> Input {
    Input::from_json(&input).unwrap()
}

#[tokio::test]
async fn a_session_survives_a_restart_and_is_approved_and_resolved() {
    let (data, told) = (tempfile::tempdir().unwrap(), Arc::new(Mutex::new(Vec::new())));
    let worker = builder(&data).start().await.unwrap();
    let asked = worker.send("s", typed(json!({"start": "tip", "fill": {"amount": 80}}))).await.unwrap();
    assert_eq!(
        (&asked.for_user()["slots"], &asked.for_operator()["slots"]),
        (&Value::Null, &json!({"amount": "80.00"}))
    );
    assert_eq!(builder(&data).start().await.err().unwrap().code, "cannot_start");
    worker.stop().await;

    let listener = told.clone();
    let worker = builder(&data).tool("pay", async |_| panic!("the bank's library has a bug"));
    let worker = worker.on_unprompted_turn(move |turn| {
        listener.lock().unwrap().push(turn.number);
        panic!("so has the listener");
    });
    let worker = worker.start().await.unwrap();
    let need = async || worker.requests("s").await.unwrap().remove(0).need;
    let yes = || worker.send("s", Input::text("yes").id("m2").after(asked.number));
    let request = yes().await.unwrap().request.unwrap();
    assert_eq!(yes().await.unwrap().number, 2);
    assert_eq!(need().await, Need::Approval("manager".into()));
    assert_eq!(worker.approve("s", "other", true, "dee").await.unwrap_err().code, "stale_request");
    let unknown = worker.approve("s", &request, true, "dee").await.unwrap();
    assert_eq!(unknown.for_user()["expects"]["kind"], "operator");
    assert!(matches!(need().await, Need::Finding(key) if key.ends_with("-1")));
    let done = worker.resolve("s", &unknown.request.unwrap(), Finding::Done(json!("T9")), "dee").await.unwrap();
    assert_eq!(
        (done.say.last().unwrap().as_str(), &*told.lock().unwrap()),
        ("Thank you. Your receipt is T9.", &vec![3, 4])
    );
}

#[tokio::test]
async fn a_reader_routes_but_invents_no_value_and_gives_no_consent() {
    let data = tempfile::tempdir().unwrap();
    let reader = builder(&data).reader(async |question| match &*question.message {
        "Bitte $5 Trinkgeld geben" => Some(vec![Proposal::new("tip").words("amount", "$5")]),
        "viel Trinkgeld" => Some(vec![Proposal::new("tip").words("amount", "$500"), Proposal::new("no_such_flow")]),
        "na klar" => Some(vec![Proposal::new(&question.intents.iter().find(|it| it.name == "agree").unwrap().name)]),
        "I would like to tip the courier" => panic!("the reader has a bug"),
        _ => None,
    });
    let worker = reader.start().await.unwrap();
    let say = async |session, text| worker.send(session, Input::text(text)).await.unwrap().for_operator();
    let turn = say("a", "Bitte $5 Trinkgeld geben").await;
    assert_eq!((&turn["say"], &turn["readers"]), (&json!(["Tip $5.00?"]), &json!(["own"])));
    let turn = say("a", "na klar").await;
    assert_eq!((&turn["state"], &turn["readers"]), (&json!("confirm"), &json!(["own"])));
    assert_eq!(say("a", "yes").await["calls"][0]["args"], json!({"amount": "5.00"}));
    let turn = say("b", "viel Trinkgeld").await;
    assert!(turn["state"] == "ask" && turn["models"][0]["dropped"][0].as_str().unwrap().contains("$500"), "{turn}");
    assert_eq!(say("c", "I would like to tip the courier").await["state"], "ask");
}

#[tokio::test]
async fn mistakes_are_errors_that_name_their_cause() {
    let mistyped = builder(&tempfile::tempdir().unwrap()).tool("pya", async |_| Outcome::Done(Value::Null));
    assert!(mistyped.start().await.err().unwrap().message.contains("`pya`"));
    let error = Workflow::parse(&TIP.replace("Go(\"approve\")", "Go(\"aprove\")")).unwrap_err();
    assert!(error.code == "invalid_workflow" && error.message.contains("aprove"), "{error}");
    assert!(Workflow::load("absent.ron").unwrap_err().message.contains("absent.ron"));
    assert_eq!(Input::from_json(&json!({"txet": "hello"})).unwrap_err().code, "invalid_input");
}

/// Cargo gives a library's features to the whole program, and this one breaks `untagged` and `flatten` on numbers.
#[test]
fn no_library_turns_on_arbitrary_precision() {
    let tree = "tree --frozen -p wf-embed -p wf-test -e normal --prefix none --format".split(' ').chain(["{p} {f}"]);
    let output = Command::new(env!("CARGO")).args(tree).output().unwrap();
    let crates = String::from_utf8(output.stdout).unwrap();
    let serde_json = crates.lines().find(|it| it.starts_with("serde_json "));
    let features = serde_json.unwrap_or_else(|| panic!("{}", String::from_utf8_lossy(&output.stderr)));
    assert!(features.contains("raw_value") && !features.contains("arbitrary_precision"), "{features}");
}

/// Run for this crate alone, it has no `arbitrary_precision`. In the workspace it has, as a program may.
#[tokio::test]
async fn no_digit_is_lost_between_tools_or_in_the_journal() {
    let text = r#"Workflow(
        format: 1, name: "digits",
        types: {"Bill": Record({"total": "Money", "rate": "Decimal"})},
        tools: {
            "bill": Read(returns: "Bill", via: Command(run: ["echo", "{\"total\": 90071992547409.93, \"rate\": 0.1000000000000000000000000001}"])),
            "quote": Read(args: {"total": "Money", "rate": "Decimal"}, returns: "Text", via: Command(run: ["sed", "s/\"//g; s/.*/\"&\"/"])),
        },
        flows: {"pay": Flow(about: "pay", slots: {"count": "Int"}, states: {
            "bill": Call(tool: "bill", into: "bill"),
            "ask": Ask(slot: "count", say: "How many?"),
            "quote": Call(tool: "quote", args: {"total": "bill.total * count", "rate": "bill.rate * count"}, into: "sent"),
            "done": End(say: "{{ sent }}"),
        })},
    )"#;
    let data = tempfile::tempdir().unwrap();
    let start = || Worker::builder(data.path()).workflow(Workflow::parse(text).unwrap()).lexical().start();
    let worker = start().await.unwrap();
    worker.send("s", typed(json!({"start": "pay"}))).await.unwrap();
    worker.stop().await;
    let turn = start().await.unwrap().send("s", Input::text("2")).await.unwrap();
    assert_eq!(turn.say, ["{rate:0.2000000000000000000000000002,total:180143985094819.86}"]);
}
