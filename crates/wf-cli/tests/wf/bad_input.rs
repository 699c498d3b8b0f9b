//! A bad input gets a clear error, changes nothing and stops nothing. An untidy one is understood.

use serde_json::{Value, json};

use crate::harness::Deployment;
use crate::mock::Mock;
use crate::service::{ADMIN, failure};
use crate::support::{reached, refund, small_refund, yes};

const LIMIT: usize = 64 << 10;

/// Inputs for a session, each with its status and code, and a word that its message must hold.
fn bad_inputs(session: &str) -> Vec<(Vec<u8>, &'static str, &'static str)> {
    let input = |rest: &[u8]| [format!(r#"{{"session": "{session}", "id": "bad", "#).as_bytes(), rest].concat();
    let fill = |fill: &str| input(format!(r#""start": "refund", "fill": {{{fill}}}}}"#).as_bytes());
    let nested = |depth| fill(&format!(r#""email": {}{}"#, "[".repeat(depth), "]".repeat(depth)));
    let text = |bytes| input(format!(r#""text": "{}"}}"#, "a".repeat(bytes)).as_bytes());
    vec![
        (input(br#""text": "yes"#), "400 invalid_json", "JSON"),
        (b"yes".to_vec(), "400 invalid_json", "object"),
        (b"[1]".to_vec(), "400 invalid_json", "object"),
        (input(br#""confirm": true} {}"#), "400 invalid_json", "one JSON object"),
        (input(br#""text": "\ud800"}"#), "400 invalid_json", "JSON"),
        (input(b"\"text\": \"\xff\"}"), "400 invalid_utf8", "UTF-8"),
        (input(br#""txet": "yes"}"#), "400 invalid_input", "txet"),
        (input(br#""confirm": "true"}"#), "400 invalid_input", "confirm"),
        (input(br#""confirm": false, "confirm": true}"#), "400 invalid_input", "confirm"),
        (input(br#""confirm": true, "after": -1}"#), "400 invalid_input", "after"),
        (input(br#""confirm": true, "text": "yes"}"#), "400 invalid_input", "either"),
        (input(br#""text": " "}"#), "400 invalid_input", "empty"),
        (input(br#""after": 1}"#), "400 invalid_input", "text"),
        (input(br#""start": "refnud"}"#), "400 unknown_flow", "refund"),
        (input(br#""workflow": "shop", "confirm": true}"#), "400 unknown_workflow", "shop"),
        (input(br#""fill": {"colour": "red"}, "confirm": true}"#), "400 unknown_slot", "colour"),
        (fill(r#""order_id": "W1000002", "emial": "a@b.co""#), "400 unknown_slot", "email"),
        (fill(r#""order_id": true"#), "400 invalid_value", "order_id"),
        (fill(r#""order_id": "W12""#), "400 invalid_value", "order_id"),
        (fill(r#""reason": "bored""#), "400 invalid_value", "damaged"),
        (fill(r#""email": 1e999999999"#), "400 invalid_value", "email"),
        (fill(r#""email": [{"a": 1, "$serde_json::private::Number": "x"}]"#), "400 invalid_input", "reserved"),
        (input(br#""facts": {"a": {"a": 1, "$serde_json::private::RawValue": 1}}}"#), "400 invalid_input", "reserved"),
        (nested(40), "413 too_large", "nested"),
        (nested(20_000), "413 too_large", "nested"),
        (text(LIMIT + 1), "413 too_large", "65536"),
        (text(8 * LIMIT), "413 too_large", "bytes"),
        (text(64 * LIMIT), "413 too_large", "bytes"),
    ]
}

#[track_caller]
fn check(answer: &Value, expected: &str, word: &str) {
    let (code, message) = (&answer["error"]["code"], answer["error"]["message"].as_str().unwrap_or_default());
    assert!(code == &expected[4..] && message.contains(word), "expected {expected} with `{word}`: {answer}");
}

#[test]
fn bad_lines_are_answered_in_order_and_change_nothing() {
    let deployment = Deployment::new();
    let mut wf = deployment.lines(refund(), &[]);
    for session in ["new", "s"] {
        let (inputs, is_open) = (bad_inputs(session), session == "s");
        if is_open {
            wf.write(small_refund("s").to_string());
        }
        inputs.iter().for_each(|(line, ..)| wf.write(line));
        if is_open {
            assert_eq!(reached(&wf.read()), "confirm");
        }
        for (line, expected, word) in &inputs {
            let answer = wf.read();
            check(&answer, expected, word);
            if line.starts_with(b"{") {
                assert_eq!((&answer["session"], &answer["id"]), (&json!(session), &json!("bad")), "{answer}");
            }
        }
    }
    for input in [json!({"text": "hello"}), yes(""), yes(".."), yes("a\nb"), yes(&"s".repeat(201))] {
        check(&wf.send(input), "400 invalid_input", "session");
    }
    let turn = wf.send(json!({"session": "s", "id": "bad", "confirm": true}));
    assert_eq!((reached(&turn), &turn["turn"]), ("done", &json!(2)));
    wf.finish();
    assert_eq!(deployment.wf(&["sessions", "--json"]).json()["sessions"].as_array().unwrap().len(), 1);
    assert_eq!(deployment.refunds(), ["W1000001 49.90"]);
}

#[test]
fn bad_bodies_get_their_status_and_change_nothing() {
    let deployment = Deployment::new();
    let service = deployment.serve(refund(), &[]);
    service.send(small_refund("s"));
    for session in ["new", "s"] {
        for (body, expected, word) in bad_inputs(session) {
            let answer = service.request(&format!("POST /v1/sessions/{session}/messages"), &[], body);
            check(&answer.1, expected, word);
            assert_eq!(failure(answer), expected);
        }
    }
    let elsewhere = service.request("POST /v1/sessions/new/messages", &[], yes("s").to_string());
    assert_eq!(failure(elsewhere), "400 invalid_input");
    assert_eq!(failure(service.request("GET /v1/sessions/new", &[ADMIN], "")), "404 not_found");
    let (_, turn) = service.request("POST /v1/sessions/s/messages", &[], "\u{feff}{\"confirm\": true}\r\n");
    assert_eq!((reached(&turn), &turn["turn"]), ("done", &json!(2)));
}

#[test]
fn a_bom_crlf_blank_lines_and_a_message_at_the_limit_are_fine() {
    let deployment = Deployment::new();
    let mut wf = deployment.lines(refund(), &[]);
    wf.write(format!("\u{feff}{}\r\n\r\n  \n{}\r", small_refund("s"), yes("s")));
    assert_eq!((reached(&wf.read()), reached(&wf.read())), ("confirm", "done"));
    assert_eq!(wf.send(json!({"session": "t", "text": "\u{1}".repeat(LIMIT)}))["turn"], 1);
    wf.finish();
    let mut wf = deployment.lines(refund(), &["--max-message", "5"]);
    assert_eq!(wf.send(json!({"session": "u", "text": "hello"}))["turn"], 1);
    check(&wf.send(json!({"session": "u", "text": "héllo"})), "413 too_large", "6 bytes");
}

#[test]
fn ids_and_emails_are_understood_as_people_type_them() {
    let deployment = Deployment::new();
    let mut wf = deployment.lines(refund(), &[]);
    for (id, email) in [("#w1000001", " Ana@Example.COM."), ("W 1000001", "<ANA@example.com>")] {
        let typed = wf.send(json!({"session": id, "start": "refund", "fill": {"order_id": id, "email": email}}));
        let texts = ["I want a refund", id, email].map(|text| wf.send(json!({"session": email, "text": text})));
        for turn in [&typed, &texts[2]] {
            assert_eq!(turn["slots"], json!({"order_id": "W1000001", "email": "ana@example.com"}), "{turn}");
            assert_eq!(reached(turn), "ask_reason");
        }
    }
}

#[test]
fn another_currency_is_never_taken_as_dollars() {
    let (deployment, mock) = (Deployment::new(), Mock::shop());
    let mut wf = deployment.lines(deployment.payment(""), &mock.flag());
    let foreign = ["€20", "20 euros", "£20", "20 GBP", "CAD 20", "C$20", "A$20", "20 Canadian dollars", "¥20", "20 zł"];
    let cases = foreign.map(|it| (it, Value::Null)).into_iter().chain(["$20", "20 USD"].map(|it| (it, json!("20.00"))));
    for (amount, expected) in cases {
        wf.send(json!({"session": amount, "start": "pay"}));
        for input in [
            json!({"session": amount, "text": amount}),
            json!({"session": format!("text {amount}"), "text": format!("pay my bill of {amount}")}),
            json!({"session": format!("fill {amount}"), "start": "pay", "fill": {"amount": amount}}),
        ] {
            let turn = wf.send(input);
            assert_eq!(turn["slots"]["amount"], expected, "{turn}");
        }
    }
}
