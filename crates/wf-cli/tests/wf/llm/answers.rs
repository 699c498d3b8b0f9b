//! What is made of an answer that fits the schema: the parsers and the message have the last word.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::*;
use crate::support::{reached, refund, small_refund};

/// A session, and a model that gives the requests that it was last told to.
struct Chat {
    wf: Lines,
    next: Arc<Mutex<Value>>,
    deployment: Deployment,
}

impl Chat {
    fn new(file: impl Fn(&Deployment) -> &'static str) -> Self {
        let (deployment, next) = (Deployment::new(), Arc::new(Mutex::new(Value::Null)));
        let told = next.clone();
        let server = Mock::new(move |request| answer(request, json!({"requests": *told.lock().unwrap()})));
        Self { wf: deployment.llm_lines(file(&deployment), &server), next, deployment }
    }

    #[track_caller]
    fn say(&mut self, session: &str, message: &str, requests: Value) -> Value {
        *self.next.lock().unwrap() = requests;
        let turn = self.wf.send(text(session, message));
        assert_eq!(attempts(&turn), ["ok"], "{turn}");
        turn
    }
}

const BOOKING: &str = r#"Workflow(
    format: 1, name: "booking",
    types: {"Room": Record({"id": "Text", "name": "Text"}), "Ref": Pattern("B[0-9]{4}"), "Rate": Range("Money"), "Kilos": Decimal(unit: "kg")},
    flows: {"book": Flow(
        about: "book a room", examples: ["book a room"],
        slots: {"room": "Room", "deposit": "Money", "guests": "Int", "day": "Date", "name": "Text", "pets": "Bool", "refs": "List<Ref>",
            "rate": "Rate", "luggage": "Kilos"},
        states: {
            "rooms": Set(name: "rooms", type: "List<Room>", to: "[{id: 'r1', name: 'Garden room'}, {id: 'a', name: 'Attic'}]"),
            "room": Ask(slot: "room", from: "rooms", label: "{{ it.name }}", say: "Which room?"),
            "name": Ask(slot: "name", say: "Your name?"),
            "day": Ask(slot: "day", say: "When?"),
        },
    )},
)"#;

#[test]
fn values_come_from_the_parsers_and_the_model_says_which_is_which() {
    let mut chat = Chat::new(|it| it.write("booking.ron", BOOKING));
    let rows = [
        (
            "three of us, can put down eighty bucks",
            json!({"guests": "3", "deposit": "eighty bucks"}),
            json!({"guests": 3, "deposit": "80.00"}),
            0,
        ),
        (
            "can put down two hundred and fifty dollars",
            json!({"deposit": "two hundred"}),
            json!({"deposit": "250.00"}),
            1,
        ),
        ("can put down $1,299.50 upfront", json!({"deposit": "1.299"}), json!({"deposit": "1299.50"}), 1),
        (
            "somewhere nice to sleep",
            json!({"deposit": "500", "guests": "2", "day": "2031-01-01", "refs": ["B1234"]}),
            json!({}),
            4,
        ),
        (
            "same as stay B1234 and b-5678",
            json!({"guests": "1234", "refs": ["B1234", "b-5678", "B0001"]}),
            json!({"refs": ["B1234", "B5678"]}),
            2,
        ),
        ("arriving 3 March 2031 late", json!({"day": "2031-03-03", "guests": "3"}), json!({"day": "2031-03-03"}), 1),
        (
            "anything under $500 nightly",
            json!({"rate": "at least 500"}),
            json!({"rate": {"min": null, "max": "499.99"}}),
            1,
        ),
        ("hauling 2000 g of gear", json!({"luggage": "2000"}), json!({"luggage": 2}), 1),
        ("arriving 03/04/2031 late", json!({"day": "2031-03-04"}), json!({}), 1),
        ("can put down 50, not 500, upfront", json!({"deposit": "500"}), json!({}), 1),
        ("bringing 3 cousins, no sorry, 4", json!({"guests": "3"}), json!({}), 1),
        ("can put down $80 upfront", json!({"deposit": "45"}), json!({"deposit": "80.00"}), 1),
        ("can put down 90 euros upfront", json!({"deposit": "90"}), json!({}), 1),
        (
            "Ana O’Neil here, bringing Rex",
            json!({"name": "ana o'neil", "pets": {"quote": "bringing Rex", "value": "yes"}}),
            json!({"name": "Ana O’Neil", "pets": true}),
            0,
        ),
        ("Anabel here, need a bed", json!({"name": "Ana", "pets": {"quote": "my dog", "value": "yes"}}), json!({}), 2),
    ];
    for (at, (message, mut given, slots, dropped)) in rows.into_iter().enumerate() {
        given["intent"] = "book".into();
        let turn = chat.say(&at.to_string(), message, json!([given]));
        let found = turn["models"][0]["dropped"].as_array().map_or(0, Vec::len);
        assert_eq!((&turn["slots"], found), (&slots, dropped), "{message}: {turn}");
    }
}

#[test]
fn a_choice_is_an_option_on_the_menu_and_plain_answers_need_no_llm() {
    let mut chat = Chat::new(|it| it.write("booking.ron", BOOKING));
    let start = |session: &str| json!({"session": session, "start": "book"});
    chat.wf.send(start("s"));
    let given = json!([{"intent": "answer", "room": {"quote": "under the roof", "value": "option_2"}}]);
    assert_eq!(chat.say("s", "somewhere under the roof sounds cosy", given)["slots"]["room"], "a");
    assert_eq!(attempts(&chat.wf.send(text("s", "Ana Lopez"))), [""; 0]);
    for (session, choice) in [("a", "2"), ("b", "the second one"), ("c", "the attic please")] {
        chat.wf.send(start(session));
        let turn = chat.wf.send(text(session, choice));
        assert_eq!((&turn["slots"]["room"], attempts(&turn).len()), (&json!("a"), 0), "{turn}");
    }
}

#[test]
fn requests_corrections_and_questions_go_as_with_the_local_reader() {
    let mut chat = Chat::new(|_| refund());
    let two = json!([{"intent": "refund", "order_id": "W1000001"}, {"intent": "refund", "order_id": "W1000002"}, {"intent": "greeting"}]);
    let turn = chat.say("two", "hiya, both W1000001 and W1000002 must go back", two);
    assert!(turn["slots"] == json!({"order_id": "W1000001"}) && turn["say"].to_string().contains("W1000002"), "{turn}");

    let repeated = json!([{"intent": "refund"}, {"intent": "refund"}]);
    assert_eq!(chat.say("s", MESSAGE, repeated)["say"], json!(["What is the order number?"]));
    let turn = chat.say("s", "pretty sure it reads W1000003", json!([{"intent": "none"}]));
    assert_eq!(turn["slots"], json!({"order_id": "W1000003"}), "the parsers' answer stands");
    let turn =
        chat.say("s", "silly me, not W1000003 but W1000001", json!([{"intent": "answer", "order_id": "W1000003"}]));
    assert_eq!(turn["slots"], json!({"order_id": "W1000001"}), "a value that was taken back is no evidence");
    let turn = chat.say("s", "before that, any chance of a flesh and blood human", json!([{"intent": "person"}]));
    assert_eq!(turn["expects"]["kind"], "person");
}

#[test]
fn a_label_that_nobody_asked_for_needs_words_of_its_own() {
    let mut chat = Chat::new(|_| refund());
    for (at, (message, quote, is_taken)) in [
        ("the gadget is kaput, so refund W1000001", "gadget is kaput", true),
        ("sadly W1000001 is cracked, refund it", "W1000001 is cracked", true),
        ("kindly see to a refund, the slip shows W1000001", "the slip shows W1000001", false),
        ("kindly see to a refund for my order today", "a refund for my order", false),
        ("kindly see to a refund today", "it is broken", false),
    ]
    .into_iter()
    .enumerate()
    {
        let given = json!([{"intent": "refund", "reason": {"quote": quote, "value": "damaged"}}]);
        assert_eq!(chat.say(&at.to_string(), message, given)["slots"]["reason"] == "damaged", is_taken, "{message}");
    }
}

#[test]
fn the_parsers_add_what_the_model_missed_and_do_not_overrule_a_stop() {
    let mut chat = Chat::new(|_| refund());
    let turn = chat.say("a", "kindly undo W1000001, bought as ana@example.com", json!([{"intent": "refund"}]));
    assert_eq!(reached(&turn), "ask_reason");
    let turn = chat.say("a", "that email is an old one of mine", json!([{"intent": "change_email"}]));
    assert_eq!(reached(&turn), "ask_email");
    let turn = chat.say("a", "oh blow the lot, I shall write to help@example.com", json!([{"intent": "stop"}]));
    assert_eq!((reached(&turn), &turn["calls"]), ("cancelled", &json!([])));

    chat.wf.send(small_refund("b"));
    let turn = chat.say(
        "b",
        "they can stay, but whither W1000003",
        json!([{"intent": "decline"}, {"intent": "order_status"}]),
    );
    assert_eq!((reached(&turn), &turn["flow"]), ("cancelled", &json!("order_status")));
    let many = json!(["thanks", "thanks", "thanks", "refund", "person"].map(|intent| json!({"intent": intent})));
    assert_eq!(reached(&chat.say("c", MESSAGE, many)), "ask_order");
}

#[test]
fn a_model_can_say_no_and_cannot_say_yes() {
    let mut chat = Chat::new(|_| refund());
    chat.wf.send(small_refund("s"));
    for intent in ["agree", "refund"] {
        assert_eq!(reached(&chat.say("s", "I suppose that would be smashing", json!([{"intent": intent}]))), "confirm");
    }
    assert_eq!(reached(&chat.say("s", "on reflection they can stay", json!([{"intent": "decline"}]))), "declined");
    assert_eq!(chat.deployment.refunds(), [""; 0]);
    let script = chat.deployment.wf(&["show", "s", "--as-test"]).ok();
    chat.deployment
        .wf(&["test", refund(), "--cases", "0", "--script", chat.deployment.write("s.test.txt", &script)])
        .ok();
}
