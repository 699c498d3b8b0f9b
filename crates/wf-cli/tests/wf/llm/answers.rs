//! What is made of an answer that fits the schema: the parsers and the message have the last word.

use serde_json::json;

use super::chat::{Chat, choose, said};
use super::*;
use crate::support::{reached, refund, small_refund};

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
            json!({"guests": ["three", "3"], "deposit": "eighty bucks"}),
            json!({"guests": 3, "deposit": "80.00"}),
            0,
        ),
        (
            "can put down two hundred and fifty dollars",
            json!({"deposit": "two hundred"}),
            json!({"deposit": "250.00"}),
            1,
        ),
        (
            "can put down $1,299.50 upfront",
            json!({"deposit": ["$1,299.50", "1.299"]}),
            json!({"deposit": "1299.50"}),
            1,
        ),
        (
            "somewhere nice to sleep",
            json!({"deposit": "500", "guests": "2", "day": "2031-01-01", "refs": "B1234"}),
            json!({}),
            4,
        ),
        (
            "same as stay B1234 and b-5678",
            json!({"guests": "1234", "refs": "B1234", "refs+": "b-5678", "refs++": "B0001"}),
            json!({"refs": ["B1234", "B5678"]}),
            2,
        ),
        (
            "arriving 3 March 2031 late",
            json!({"day": ["3 March 2031", "2031-03-03"], "guests": "3"}),
            json!({"day": "2031-03-03"}),
            1,
        ),
        (
            "anything under $500 nightly",
            json!({"rate": ["under $500", "at least 500"]}),
            json!({"rate": {"min": null, "max": "499.99"}}),
            1,
        ),
        ("hauling 2000 g of gear", json!({"luggage": "2000"}), json!({"luggage": 2}), 1),
        ("arriving 03/04/2031 late", json!({"day": ["03/04/2031", "2031-03-04"]}), json!({}), 1),
        ("can put down 50, not 500, upfront", json!({"deposit": "500"}), json!({}), 1),
        ("bringing 3 cousins, no sorry, 4", json!({"guests": "3"}), json!({}), 1),
        ("can put down $80 upfront", json!({"deposit": ["$80", "45"]}), json!({"deposit": "80.00"}), 1),
        ("can put down 90 euros upfront", json!({"deposit": "90"}), json!({}), 1),
        (
            "Ana O’Neil here, bringing Rex",
            json!({"name": "ana o'neil", "pets": ["bringing Rex", "yes"]}),
            json!({"name": "Ana O’Neil", "pets": true}),
            0,
        ),
        (
            "no pets and no guests",
            json!({"pets": ["no pets", "no"], "guests": ["no guests", "0"]}),
            json!({"guests": 0, "pets": false}),
            0,
        ),
        ("no pets, just guests", json!({"guests": ["no pets", "0"]}), json!({}), 1),
        ("not 2 guests", json!({"guests": ["not 2 guests", "0"]}), json!({}), 1),
        ("Anabel here, need a bed", json!({"name": "Ana", "pets": ["my dog", "yes"]}), json!({}), 2),
    ];
    for (at, (message, given, slots, dropped)) in rows.into_iter().enumerate() {
        let turn = chat.say(&at.to_string(), message, json!([start("book", given)]));
        let found = turn["models"][0]["dropped"].as_array().map_or(0, Vec::len);
        assert_eq!((&turn["slots"], found), (&slots, dropped), "{message}: {turn}");
    }
}

#[test]
fn a_value_that_the_model_works_out_is_said_back() {
    let mut chat = Chat::new(|it| it.write("booking.ron", BOOKING));
    let turn = chat.say("s", "una cama para tres", json!([start("book", json!({"guests": ["tres", "3"]}))]));
    assert!(turn["slots"]["guests"] == 3 && said(&turn).contains("\"tres\""), "{turn}");
}

#[test]
fn a_choice_is_an_option_on_the_menu_and_plain_answers_need_no_llm() {
    let mut chat = Chat::new(|it| it.write("booking.ron", BOOKING));
    let begin = |session: &str| json!({"session": session, "start": "book"});
    chat.wf.send(begin("s"));
    let turn = chat.say("s", "the seventh heaven", json!([choose("room", &["7"], "seventh")]));
    assert_eq!(turn["slots"], json!({}));
    let turn = chat.say("s", "somewhere under the roof sounds cosy", json!([choose("room", &["2"], "the attic")]));
    assert_eq!(turn["slots"]["room"], "a", "an answer to the question stands whatever its quote");
    for (session, choice) in [("a", "2"), ("b", "attic"), ("c", "Attic, please")] {
        chat.wf.send(begin(session));
        let turn = chat.wf.send(text(session, choice));
        assert_eq!((&turn["slots"]["room"], attempts(&turn).len()), (&json!("a"), 0), "{turn}");
    }
}

#[test]
fn the_model_is_asked_again_when_a_list_arrives() {
    let mut chat = Chat::new(|it| it.write("booking.ron", BOOKING));
    let (message, book) = ("a bed under the roof, please", || json!([start("book", json!({}))]));
    let turn = chat.say_and_choose("a", message, [book(), json!([choose("room", &["2"], "under the roof")])]);
    assert_eq!((&turn["slots"]["room"], said(&turn)), (&json!("a"), "Your name?".into()));
    let asked = data(&chat.last_request());
    assert_eq!((&asked["loaded"], &asked["conversation"]), (&json!("room"), &json!([{"customer": message}])));
    assert_eq!(asked["lists"][0]["options"], json!(["1. Garden room [r1]", "2. Attic [a]"]));

    let unfounded = chat.say_and_choose("b", "any bed", [book(), json!([choose("room", &["2"], "under the roof")])]);
    assert_eq!(unfounded["expects"]["slot"], "room");
    let unsure = json!([{"act": "choose", "list": "room", "or": ["1", "2"], "quote": "a bed"}]);
    assert_eq!(chat.say_and_choose("c", message, [book(), unsure])["expects"]["slot"], "room");
}

#[test]
fn a_text_slot_gets_the_name_and_not_the_sentence() {
    let mut chat = Chat::new(|it| it.write("booking.ron", BOOKING));
    chat.wf.send(json!({"session": "s", "start": "book", "fill": {"room": "a"}}));
    assert_eq!(chat.say("s", "I'm not sure yet", json!([act("wait")]))["expects"]["slot"], "name");
    let turn = chat.say("s", "It goes under Ana Lopez.", json!([give(json!({"name": "Ana Lopez"}))]));
    assert_eq!(turn["slots"]["name"], "Ana Lopez");
}

#[test]
fn requests_corrections_and_questions_go_as_with_the_local_reader() {
    let mut chat = Chat::new(|_| refund());
    let of = |id: &str| start("refund", json!({"order_id": id}));
    let turn = chat.say(
        "two",
        "hiya, both W1000001 and W1000002 must go back",
        json!([of("W1000001"), of("W1000002"), act("greeting")]),
    );
    assert!(turn["slots"] == json!({"order_id": "W1000001"}) && turn["say"].to_string().contains("W1000002"), "{turn}");

    let repeated = json!([start("refund", json!({})), start("refund", json!({}))]);
    assert_eq!(chat.say("s", MESSAGE, repeated)["say"], json!(["What is the order number?"]));
    chat.plain("s", "W1000003");
    let turn = chat.say("s", "silly me, not W1000002 but W1000001", json!([give(json!({"order_id": "W1000002"}))]));
    assert_eq!(turn["slots"], json!({"order_id": "W1000003"}), "a value that was taken back is no evidence");
    let turn = chat.say("s", "the latter, I said", json!([give(json!({"order_id": "W1000001"}))]));
    assert_eq!(turn["slots"], json!({"order_id": "W1000001"}), "an earlier message is");
    let turn = chat.say("s", "before that, any chance of a flesh and blood human", json!([act("person")]));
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
        let given = json!([start("refund", json!({"reason": [quote, "damaged"]}))]);
        assert_eq!(chat.say(&at.to_string(), message, given)["slots"]["reason"] == "damaged", is_taken, "{message}");
    }
}

#[test]
fn an_answer_can_be_ruled_out_and_a_task_dropped() {
    let mut chat = Chat::new(|_| refund());
    let both = json!([start("refund", json!({"order_id": "W1000001", "email": "ana@example.com"}))]);
    assert_eq!(reached(&chat.say("a", "kindly undo W1000001, bought as ana@example.com", both)), "ask_reason");
    let turn = chat.say("a", "that email is an old one of mine", json!([{"act": "wrong", "slot": "email"}]));
    assert_eq!(reached(&turn), "ask_email");
    let turn =
        chat.say("a", "oh blow the lot, I shall write to help@example.com", json!([{"act": "drop", "task": "1"}]));
    assert_eq!((reached(&turn), &turn["calls"]), ("cancelled", &json!([])));

    chat.wf.send(small_refund("b"));
    let turn =
        chat.say("b", "they can stay, but whither W1000003", json!([act("no"), start("order_status", json!({}))]));
    assert_eq!((reached(&turn), &turn["flow"]), ("declined", &json!("order_status")));
}

#[test]
fn a_model_can_say_no_and_veto_a_yes_and_cannot_say_yes() {
    let mut chat = Chat::new(|_| refund());
    for message in
        ["I suppose that would be smashing", "Please correct.", "yes, if it is free", "Yes, for order W1000002"]
    {
        let session = message.replace(|c: char| !c.is_alphanumeric(), "");
        chat.wf.send(small_refund(&session));
        assert_eq!(reached(&chat.say(&session, message, json!([act("yes")]))), "confirm", "{message}");
    }
    chat.wf.send(small_refund("s"));
    assert_eq!(reached(&chat.say("s", "Yes, wonderful, I adore losing headphones", json!([act("remark")]))), "confirm");
    assert_eq!(reached(&chat.say("s", "on reflection they can stay", json!([act("no")]))), "declined");
    assert_eq!(chat.deployment.refunds(), [""; 0]);
    let script = chat.deployment.wf(&["show", "s", "--as-test"]).ok();
    chat.deployment
        .wf(&["test", refund(), "--cases", "0", "--script", chat.deployment.write("s.test.txt", &script)])
        .ok();
}

#[test]
fn a_yes_counts_beside_a_further_request_which_is_then_handled() {
    let mut chat = Chat::new(|_| refund());
    chat.wf.send(small_refund("s"));
    let acts = json!([act("yes"), start("order_status", json!({"order_id": "W1000003"}))]);
    let turn = chat.say("s", "Yes, that's perfect, go ahead! And where is W1000003?", acts);
    assert_eq!((chat.deployment.refunds().len(), &turn["flow"]), (1, &json!("order_status")), "{turn}");
}

#[test]
fn an_acknowledgement_is_made_of_the_users_words_and_promises_nothing() {
    let mut chat = Chat::new(|it| it.edited_refund(&[("currency: \"USD\",", "models: (acknowledge: true),")]));
    for (at, (sentence, is_said)) in [
        ("Sorry to hear that the gadget is kaput.", true),
        ("Sorry, your money is on its way.", false),
        ("Sorry that you will be paid twice.", false),
        ("I understand that your gadget is refunded.", false),
        ("Sorry about the 2 gadgets.", false),
        ("Your gadget is kaput.", false),
    ]
    .into_iter()
    .enumerate()
    {
        let turn = chat.say(&at.to_string(), MESSAGE, json!({"acts": [start("refund", json!({}))], "say": sentence}));
        assert_eq!(turn["say"][0], if is_said { sentence } else { "What is the order number?" });
    }
}

#[test]
fn in_spanish_the_model_reads_words_for_numbers_and_days_and_they_are_said_back() {
    let mut chat = Chat::new(|it| it.write("booking.ron", BOOKING));
    chat.wf.send(json!({"session": "s", "language": "es"}));
    let given = json!({"guests": ["dos", "2"], "day": ["mañana", "2031-03-04"], "deposit": ["5 mil", "5000"]});
    let turn = chat.say("s", "una habitación para dos, mañana, y dejo 5 mil", json!([start("book", given)]));
    assert_eq!(turn["slots"], json!({"guests": 2, "day": "2031-03-04", "deposit": "5000.00"}), "{turn}");
    assert!(["mañana", "4 de marzo de 2031", "5000,00"].iter().all(|it| said(&turn).contains(it)), "{turn}");
}
