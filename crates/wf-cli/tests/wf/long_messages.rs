//! All of a message is read, or the user is told that it was not.

use serde_json::{Value, json};

use crate::harness::{Deployment, Lines};
use crate::llm::{CHAT, answer, data};
use crate::mock::Mock;
use crate::support::{reached, refund, small_refund};

const REQUEST: &str = "I want a refund for order W1000001, ana@example.com, it arrived broken.";
const TOO_LONG: &str = "too long";

fn same_remarks(count: usize) -> String {
    "We had a long week at home and the weather was grey. ".repeat(count)
}

/// No two are alike.
fn remarks(count: usize) -> String {
    let who = ["My sister", "Our neighbour", "The gardener", "A cousin", "His teacher", "The vicar", "Her uncle"];
    let did = ["painted", "admired", "sketched", "visited", "photographed", "described", "remembered", "climbed"];
    let what = ["lighthouse", "meadow", "old bridge", "harbour", "orchard", "windmill", "castle", "hill", "tower"];
    (0..count).map(|at| format!("{} {} the {}. ", who[at % 7], did[at % 8], what[at % 9])).collect()
}

fn say(wf: &mut Lines, session: &str, text: &str) -> Value {
    wf.send(json!({"session": session, "text": text}))
}

fn is_told(turn: &Value) -> bool {
    turn["say"].to_string().contains(TOO_LONG)
}

#[test]
fn a_correction_or_a_request_in_the_middle_is_read() {
    let deployment = Deployment::new();
    let mut wf = deployment.lines(refund(), &[]);
    for (pad, is_skimmed) in
        [(remarks(6), false), (remarks(25), false), (same_remarks(140), false), (remarks(200), true)]
    {
        let session = |name: &str| format!("{name}{}", pad.len());
        let turn =
            say(&mut wf, &session("a"), &format!("{REQUEST} {pad} Sorry, it is W1000002 and not W1000001. {pad}"));
        assert_eq!((&turn["slots"]["order_id"], is_told(&turn)), (&json!("W1000002"), is_skimmed), "{turn}");
        let turn = say(&mut wf, &session("b"), &format!("{pad} I would like to get my money refunded. {pad}"));
        assert_eq!((&turn["flow"], is_told(&turn)), (&json!("refund"), is_skimmed), "{turn}");
    }
    wf.finish();
    deployment.wf(&["replay", "--all"]).ok();
}

#[test]
fn what_cannot_be_read_whole_is_not_acted_on_and_the_user_is_told() {
    let deployment = Deployment::new();
    let mut wf = deployment.lines(refund(), &[]);
    let many_values: String = (10..90).map(|it| format!("W20000{it} ")).collect();
    for (session, rest) in [("bytes", same_remarks(1_000)), ("values", many_values)] {
        let turn = say(&mut wf, session, &format!("{REQUEST} {rest}"));
        assert!(is_told(&turn) && turn["flow"].is_null(), "{turn}");
    }
    // It uses up no re-ask, and the question stands.
    let asked = wf.send(small_refund("s"));
    for _ in 0..5 {
        let turn = say(&mut wf, "s", &format!("Yes. {}", same_remarks(1_000)));
        assert!(is_told(&turn) && turn["state"] == asked["state"], "{turn}");
    }
    assert_eq!(reached(&say(&mut wf, "s", "yes")), "done");
}

const DESK: &str = r#"Workflow(
    format: 1, name: "desk",
    types: {"OrderId": Pattern("W[0-9]{7}")},
    tools: {"colours": Read(returns: "List<Text>", via: Command(run: ["echo", "[\"red\", \"blue\"]"]), timeout: "1m")},
    flows: {
        "note": Flow(about: "leave a note", slots: {"note": "Text"}, states: {
            "ask": Ask(slot: "note", say: "What would you like to tell us?"),
            "done": End(show: "note"),
        }),
        "paint": Flow(about: "pick a colour", slots: {"colour": "Text"}, states: {
            "load": Call(tool: "colours", into: "colours"),
            "ask": Ask(slot: "colour", from: "colours", say: "Which colour?"),
            "done": End(say: "It will be {{ colour }}."),
        }),
        "file": Flow(params: {"body": "Text"}, slots: {"order": "OrderId"}, states: {
            "read": Extract(from: "body", slots: ["order"], failed: End(outcome: "none")),
            "done": End(say: "{{ order }}"),
        }),
    },
)"#;

#[test]
fn a_long_answer_is_kept_whole_as_prose_and_chooses_nothing_by_its_beginning() {
    let deployment = Deployment::new();
    let mut wf = deployment.lines(deployment.write("desk.ron", DESK), &[]);
    for (session, note) in [("a", remarks(200)), ("b", same_remarks(1_000))] {
        wf.send(json!({"session": session, "start": "note"}));
        let turn = say(&mut wf, session, &note);
        assert!(turn["data"].to_string().contains(note.trim()) && !is_told(&turn), "{}", turn["say"]);
    }
    wf.send(json!({"session": "c", "start": "paint"}));
    let turn = say(&mut wf, "c", &format!("Red. {} No, actually blue.", same_remarks(60)));
    assert!(is_told(&turn) && turn["state"] == "ask", "{turn}");
}

#[test]
fn extract_reads_all_of_its_text_or_finds_nothing() {
    let deployment = Deployment::new();
    let mut wf = deployment.lines(deployment.write("desk.ron", DESK), &["--max-message", "1000000"]);
    let mut file =
        |session: &str, body: String| wf.send(json!({"session": session, "start": "file", "facts": {"body": body}}));
    let pad = same_remarks(600);
    assert_eq!(file("a", format!("{pad} It is about W1000001. {pad}"))["say"], json!(["W1000001"]));
    assert_eq!(reached(&file("b", format!("W1000001. {pad} No, not that. {pad}{pad}"))), "none");
}

#[test]
fn an_llm_is_sent_the_whole_message_or_none_of_it() {
    let (deployment, server) =
        (Deployment::new(), Mock::new(|request| answer(request, json!({"acts": [{"act": "remark"}]}))));
    let mut wf = deployment.llm_lines(refund(), &server);
    let letter = format!("{0}{REQUEST} {0}", remarks(200));
    assert!(!is_told(&say(&mut wf, "a", letter.trim())));
    assert_eq!(data(&server.requests(CHAT)[0])["message"], letter.trim());
    assert!(is_told(&say(&mut wf, "b", &same_remarks(1_000))));
    assert_eq!(server.count(), 1);
}
