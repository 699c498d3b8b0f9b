//! Scripted conversations, with each reader that needs no key.
//!
//! A file in `tests/conversations` names its workflow, and then has a conversation under each `#` heading, on a fresh
//! store. `>` is an input, as text or as JSON. The lines under it are the whole turn: `!` a call, `<` a reply,
//! `.` a flow's end, `?` where it waits. To write the turns that `wf` gives now into the files, set `UPDATE_CONVERSATIONS=1`.

use serde_json::{Value, json};

use crate::harness::{Deployment, Lines, repository};

fn input(session: &str, line: &str) -> Value {
    let mut input = if line.starts_with("{\"") { serde_json::from_str(line).unwrap() } else { json!({"text": line}) };
    input["session"] = session.into();
    input
}

fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string().replace('"', ""), str::to_owned)
}

/// The store's dates move with the day that it is made.
fn without_dates(line: &str) -> String {
    let masked = |word: &str| {
        if word.get(..10).is_some_and(|it| it.parse::<jiff::civil::Date>().is_ok()) {
            format!("DATE{}", &word[10..])
        } else {
            word.to_owned()
        }
    };
    line.split(' ').map(masked).collect::<Vec<_>>().join(" ")
}

fn transcript(turn: &Value) -> Vec<String> {
    if let Some(error) = turn.get("error") {
        return vec![format!("x {}: {}", text(&error["code"]), text(&error["message"]))];
    }
    let each = |field: &str| turn[field].as_array().cloned().unwrap_or_default().into_iter();
    let calls = each("calls")
        .map(|call| format!("! {} {} {}", text(&call["tool"]), text(&call["args"]), text(&call["outcome"])));
    let replies = each("say")
        .flat_map(|say| text(&say).lines().map(|line| format!("< {}", without_dates(line))).collect::<Vec<_>>());
    let ended = each("ended").map(|ended| format!(". {} {}", text(&ended["flow"]), text(&ended["outcome"])));
    let place = if turn["flow"].is_null() {
        String::new()
    } else {
        format!(" at {}.{}", text(&turn["flow"]), text(&turn["state"]))
    };
    let waits = Some(format!("? {}{place}", text(&turn["expects"]["kind"]))).filter(|line| line != "? request");
    calls
        .chain(each("faults").map(|fault| format!("x {}", text(&fault))))
        .chain(replies)
        .chain(ended)
        .chain(waits)
        .collect()
}

/// The script with the turns that `wf` gives.
fn play(script: &str, model: &str) -> String {
    let mut parts = script.split("\n# ");
    let head = parts.next().unwrap();
    let workflow = repository(head.trim().strip_prefix("workflow ").unwrap());
    let mut played = vec![head.to_owned()];
    for conversation in parts {
        let deployment = Deployment::new();
        let (mut wf, mut lines) = (deployment.lines(&workflow, &["--model", model]), conversation.lines());
        played.push(format!("# {}", lines.next().unwrap()));
        for line in lines.filter_map(|line| line.strip_prefix("> ")) {
            played.push(format!("> {line}"));
            played.extend(transcript(&wf.send(input("s", line))));
        }
        wf.finish();
        let replay = deployment.command().args(["replay", "s", "--json"]).output().unwrap();
        assert!(replay.status.success(), "{conversation}\n{}", String::from_utf8_lossy(&replay.stdout));
        assert!(
            model == "lexical" || !String::from_utf8_lossy(&replay.stdout).contains(r#""reader":"lexical""#),
            "the embedded model could not be had"
        );
        played.push(String::new());
    }
    played.join("\n")
}

fn check_script(name: &str, model: &str) {
    let path = repository(&format!("tests/conversations/{name}.txt"));
    let script = std::fs::read_to_string(&path).unwrap();
    let played = play(&script, model);
    if std::env::var_os("UPDATE_CONVERSATIONS").is_some() && model == "lexical" {
        return std::fs::write(path, played).unwrap();
    }
    for (played, expected) in played.split("\n# ").zip(script.split("\n# ")) {
        assert!(played == expected, "in {name}.txt, expected\n{expected}\nand got\n{played}");
    }
}

/// The messages that lead to each waiting state of the refund workflow.
const WAITS: [(&str, &[&str]); 10] = [
    ("refund.ask_order", &["I want a refund"]),
    ("refund.ask_email", &["refund W1000001"]),
    ("refund.ask_reason", &["refund W1000001, ana@example.com"]),
    ("refund.confirm", &["refund W1000001, ana@example.com, it is broken"]),
    ("refund.approve", &["refund W1000005, ben@example.com, it is broken", "yes"]),
    ("order_status.ask_order", &["where is my order"]),
    ("order_status.ask_email", &["where is my order", "W1000004"]),
    ("cancel_order.ask_order", &["cancel my order"]),
    ("cancel_order.ask_email", &["cancel order W1000003"]),
    ("cancel_order.confirm", &["cancel order W1000003, ana@example.com"]),
];

fn lead_to(wf: &mut Lines, session: &str, (state, messages): (&str, &[&str])) -> Value {
    let turn = messages.iter().map(|message| wf.send(input(session, message))).last().unwrap();
    assert_eq!(format!("{}.{}", text(&turn["flow"]), text(&turn["state"])), state);
    turn
}

fn asides_lose_nothing_at_any_question(model: &str) {
    let deployment = Deployment::new();
    let mut wf = deployment.lines(repository("workflows/refund.ron"), &["--model", model]);
    for wait in WAITS {
        let before = lead_to(&mut wf, wait.0, wait);
        let question = before["say"].as_array().unwrap().last().unwrap();
        // Far more of them than the three re-asks that a question has.
        for aside in ["how long do refunds take?", "why do you need my email?", "hang on", "say that again"].repeat(3) {
            let turn = wf.send(input(wait.0, aside));
            let said = turn["say"].as_array().unwrap();
            assert!(
                ["flow", "state", "slots", "expects"].iter().all(|field| turn[field] == before[field]),
                "{aside} at {}: {turn}",
                wait.0
            );
            let is_answered = match aside {
                "how long do refunds take?" => text(&said[0]).contains("5 to 7 business days") && said.len() == 2,
                "why do you need my email?" => {
                    said[0] == "I use it to check that the order is yours." && said.len() == 2
                }
                "hang on" => *said == ["Take your time."],
                _ => *said == [question.clone()],
            };
            assert!(is_answered && turn["calls"] == json!([]), "{aside} at {}: {turn}", wait.0);
        }
    }
}

fn a_user_can_leave_any_waiting_state(model: &str) {
    let deployment = Deployment::new();
    let mut wf = deployment.lines(repository("workflows/refund.ron"), &["--model", model]);
    let ways = [
        ("forget it", "request"),
        (r#"{"cancel": true}"#, "request"),
        ("get me a person", "person"),
        (r#"{"repair": "person"}"#, "person"),
    ];
    for (index, (wait, (way, kind))) in WAITS.iter().flat_map(|wait| ways.map(|way| (wait, way))).enumerate() {
        let session = format!("s{index}");
        let before = lead_to(&mut wf, &session, *wait);
        let turn = wf.send(input(&session, way));
        assert_eq!(
            (&turn["expects"]["kind"], &turn["flow"], &turn["calls"]),
            (&json!(kind), &Value::Null, &json!([])),
            "{way} at {}",
            wait.0
        );
        assert_eq!(wf.send(input(&session, "yes"))["calls"], json!([]));
        if let Some(request) = before["expects"]["request"].as_str() {
            assert!(turn["say"].to_string().contains("withdrawn"), "{turn}");
            let approval = deployment.command().args(["approve", &session, "--request", request]).output().unwrap();
            assert_eq!(approval.status.code(), Some(2));
            assert!(String::from_utf8_lossy(&approval.stderr).contains("not pending"));
        }
    }
}

macro_rules! with_each_reader {
    ($($name:ident: $run:expr;)*) => {
        mod lexical {
            use super::*;
            $(#[test] fn $name() { $run("lexical") })*
        }

        mod embedded {
            use super::*;
            $(#[test] #[ignore = "downloads the embedded model"] fn $name() { $run("embedded") })*
        }
    };
}

with_each_reader! {
    policy: |model| check_script("policy", model);
    consent: |model| check_script("consent", model);
    repair: |model| check_script("repair", model);
    guesses: |model| check_script("guesses", model);
    typed: |model| check_script("typed", model);
    outfitter: |model| check_script("outfitter", model);
    retail: |model| check_script("retail", model);
    spanish: |model| check_script("spanish", model);
    names: |model| check_script("names", model);
    tangles: |model| check_script("tangles", model);
    bounds: |model| check_script("bounds", model);
    asides: asides_lose_nothing_at_any_question;
    leaving: a_user_can_leave_any_waiting_state;
}
