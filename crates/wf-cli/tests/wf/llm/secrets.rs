//! What an LLM is not sent: `sensitive` values, and what the user has no right to see.

use serde_json::json;

use super::chat::{Chat, said};
use super::*;

const BANK: &str = r#"Workflow(
    format: 1, name: "bank",
    types: {"Card": Pattern("[0-9]{16}"), "Plan": Record({"id": "Text", "name": "Text", "margin": "Text"})},
    flows: {"switch": Flow(
        about: "switch plans", examples: ["switch plans"],
        slots: {"card": "sensitive Card", "word": "sensitive Text", "plan": "Plan"},
        states: {
            "card": Ask(slot: "card", say: "Your card number?"),
            "word": Ask(slot: "word", say: "The password for {{ card }}?"),
            "plans": Set(name: "plans", type: "List<Plan>", to: "[{id: 'a', name: 'Basic', margin: 'thin'}, {id: 'b', name: 'Plus', margin: 'fat'}]"),
            "staff": Set(name: "staff", type: "List<Plan>", to: "[{id: 's', name: 'Insider', margin: 'nil'}]"),
            "plan": Ask(slot: "plan", from: "plans", unlisted: "staff", label: "{{ it.name }}", say: "Which plan?"),
        },
    )},
)"#;

#[track_caller]
fn never_sent(chat: &Chat, secrets: &[&str]) {
    for request in chat.model.requests(CHAT) {
        let sent = data(&request).to_string();
        assert!(secrets.iter().all(|it| !sent.contains(it)), "{sent}");
    }
}

#[test]
fn a_secret_is_a_placeholder_that_the_model_can_give() {
    let mut chat = Chat::new(|it| it.write("bank.ron", BANK));
    let acts = json!([start("switch", json!({"card": "[hidden 1]"}))]);
    let turn = chat.say("s", "move 4111111111111234 to another tariff", acts);
    assert_eq!(data(&chat.last_request())["message"], "move [hidden 1] to another tariff");
    assert_eq!(said(&turn), "The password for 4111111111111234?");
    chat.plain("s", "swordfish");
    chat.say("s", "SWORDFISH was right for 4111-1111-1111-1234, wasn't it", json!([act("other_question")]));
    chat.say("t", "my other one is 5500 0000 0000 004 or so", json!([act("remark")]));
    never_sent(&chat, &["4111", "1234", "5500", "swordfish", "SWORDFISH"]);
}

#[test]
fn the_answer_to_a_question_for_a_secret_is_never_sent_even_if_it_is_mistyped() {
    let mut chat = Chat::new(|it| it.write("bank.ron", BANK));
    chat.wf.send(json!({"session": "s", "start": "switch"}));
    for message in ["I believe 411111111111123 is on the front", "4111111111111234", "swordfish"] {
        chat.plain("s", message);
    }
    chat.say("s", "whichever is roomier", json!([]));
    never_sent(&chat, &["4111", "swordfish"]);
}

#[test]
fn of_an_option_the_model_sees_what_the_user_may() {
    let mut chat = Chat::new(|it| it.write("bank.ron", BANK));
    chat.wf.send(json!({"session": "s", "start": "switch", "fill": {"card": "4111111111111234", "word": "swordfish"}}));
    chat.say("s", "whichever is roomier", json!([]));
    never_sent(&chat, &["thin", "fat", "Insider", "swordfish"]);
    chat.say("s", "a friend told me of an insider deal", json!([]));
    assert_eq!(data(&chat.last_request())["lists"][0]["not_offered"], json!(["3. Insider"]));
}

const WALLET: &str = r#"Workflow(
    format: 1, name: "wallet",
    types: {"Kept": Record({"value": "said Text"})},
    memories: {"words": Memory(holds: "Text")},
    tools: {
        "remember": Write(
            args: {"subject": "fact Text", "value": "Text"}, consent: [Nobody], idempotent_for: "1h",
            via: Remember(memory: "words"),
        ),
        "recall": Read(args: {"subject": "fact Text"}, returns: "List<Kept>", via: Recall(memory: "words")),
    },
    flows: {
        "save": Flow(about: "save a password", slots: {"password": "sensitive Text"}, states: {
            "ask": Ask(slot: "password", say: "Which?"),
            "keep": Call(tool: "remember", args: {"subject": "'ana'", "value": "password"}),
        }),
        "remind": Flow(about: "get a reminder", states: {
            "recall": Call(tool: "recall", args: {"subject": "'ana'"}, into: "kept"),
            "tell": Compose(
                instructions: "Remind them.", facts: {"desk": "'Lisbon'"}, context: {"words": "map(kept, one => upper(one.value))"},
                template: "No model.", grounded: false,
            ),
        }),
    },
)"#;

#[test]
fn a_volunteered_or_recalled_text_is_a_placeholder_for_a_reader_and_a_compose() {
    let mut chat = Chat::new(|it| it.write("wallet.ron", WALLET));
    let acts = json!([start("save", json!({"password": "[hidden 1]"}))]);
    let turn = chat.say("s", "my password is swordfish and I want to save it", acts);
    assert_eq!(data(&chat.last_request())["message"], "my password is [hidden 1] and I want to save it");
    assert_eq!(turn["calls"][0]["args"]["value"], "swordfish");

    chat.will_answer([json!({"text": "It is [hidden 1]."})]);
    assert_eq!(said(&chat.wf.send(json!({"session": "t", "start": "remind"}))), "It is SWORDFISH.");
    let sent = data(&chat.last_request());
    assert_eq!([&sent["facts"], &sent["context"]], [&json!({"desk": "Lisbon"}), &json!({"words": ["[hidden 1]"]})]);
    chat.say("t", "how very odd, was that really mine", json!([act("remark")]));
    never_sent(&chat, &["swordfish", "SWORDFISH"]);
}
