//! What the words around a value do with it. The sentences are model-labelled.

use serde_json::{Value, json};

use crate::harness::{Deployment, Lines};

const DESK: &str = r#"Workflow(
    format: 1, name: "desk", locale: "en-US",
    types: {
        "Finish": OneOf(["matt", "gloss"]),
        "Port": Labels({"DVR": ["Dover"], "CQF": ["Calais"], "RTM": ["Rotterdam"]}),
        "Crossing": Record({"id": "Text", "port": "Port"}),
        "Guest": Record({"first_name": "Text", "last_name": "Text", "born": "Date"}),
    },
    flows: {
        "visit": Flow(examples: ["plan a visit"], slots: {"day": "Date"},
            states: {"ask": Ask(slot: "day", say: "Which day?"), "end": End(say: "={{ day }}")}),
        "tins": Flow(examples: ["order tins"], slots: {"count": "Int"},
            states: {"ask": Ask(slot: "count", say: "How many tins?"), "end": End(say: "={{ count }}")}),
        "gift": Flow(examples: ["donate money"], slots: {"amount": "Money"},
            states: {"ask": Ask(slot: "amount", say: "How much?"), "end": End(say: "={{ amount }}")}),
        "paint": Flow(examples: ["pick a paint"], slots: {"finish": "Finish"},
            states: {"ask": Ask(slot: "finish", say: "Which finish?"), "end": End(say: "={{ finish }}")}),
        "coach": Flow(examples: ["take a coach"], slots: {"city": "Text"},
            states: {"ask": Ask(slot: "city", say: "Which city do you leave from?"), "end": End(say: "={{ city }}")}),
        "ferry": Flow(examples: ["book a ferry"], slots: {"origin": "Port", "destination": "Port"}, states: {
            "origin": Ask(slot: "origin", say: "From where?"), "destination": Ask(slot: "destination", say: "To where?"),
            "end": End(say: "={{ origin }} {{ destination }}")}),
        "hire": Flow(examples: ["hire a van"], slots: {"start_date": "Date", "end_date": "Date"}, states: {
            "start": Ask(slot: "start_date", say: "From when?"), "until": Ask(slot: "end_date", say: "Until when?"),
            "end": End(say: "={{ start_date }} {{ end_date }}")}),
        "pets": Flow(examples: ["bring pets"], slots: {"dogs": "Int", "cats": "Int"}, states: {
            "dogs": Ask(slot: "dogs", say: "How many dogs?"), "cats": Ask(slot: "cats", say: "How many cats?"),
            "end": End(say: "={{ dogs }} {{ cats }}")}),
        "guest": Flow(examples: ["add a guest"], slots: {"guest": "Guest"}, states: {
            "ask": Ask(slot: "guest", say: "Name and date of birth?"),
            "end": End(say: "={{ guest.last_name }} {{ guest.born }}")}),
        "move": Flow(examples: ["move a crossing"], slots: {"crossing": "Crossing"}, states: {
            "ask": Ask(slot: "crossing", from: "[{id: 'X1', port: 'DVR'}, {id: 'X2', port: 'RTM'}]", label: "it.id", say: "Which?"),
            "end": End(say: "={{ crossing.id }}")}),
    },
)"#;

struct Desk {
    wf: Lines,
    sessions: usize,
    _deployment: Deployment,
}

impl Desk {
    fn new() -> Self {
        Self::reading_with("lexical")
    }

    fn reading_with(model: &str) -> Self {
        let deployment = Deployment::new();
        let wf = deployment.lines(deployment.write("desk.ron", DESK), &["--model", model]);
        Self { wf, sessions: 0, _deployment: deployment }
    }

    /// The last turn of a fresh session.
    fn answer(&mut self, flow: &str, messages: &[&str]) -> Value {
        self.sessions += 1;
        let session = self.sessions.to_string();
        self.wf.send(json!({"session": session, "start": flow}));
        messages.iter().map(|text| self.wf.send(json!({"session": session, "text": text}))).last().unwrap()
    }
}

#[test]
fn a_value_that_is_given_is_taken_in_its_role() {
    let mut desk = Desk::new();
    for (flow, message, wanted) in [
        ("visit", "2031-05-02 would be perfect", "2031-05-02"),
        ("visit", "2 May 2031 is no good, how about 5 May 2031?", "2031-05-05"),
        ("tins", "I don't need 8, just 3", "3"),
        ("gift", "it was about $35", "$35.00"),
        ("paint", "can I get a gloss?", "gloss"),
        ("coach", "I'll be setting off from St. Albans", "St. Albans"),
        ("coach", "Santiago de Compostela, please", "Santiago de Compostela"),
        ("ferry", "to Dover from Calais", "CQF DVR"),
        ("hire", "until 9 May 2031, starting 2 May 2031", "2031-05-02 2031-05-09"),
        ("pets", "1 cat and 2 dogs", "2 1"),
        ("guest", "Mei Ito, 1979-06-30", "Ito 1979-06-30"),
        ("move", "the Rotterdam one", "X2"),
    ] {
        assert_eq!(desk.answer(flow, &[message])["say"], json!([format!("={wanted}")]), "{message}");
    }
}

#[test]
fn a_value_that_is_ruled_out_bounded_or_asked_about_fills_nothing() {
    let mut desk = Desk::new();
    for (flow, message) in [
        ("visit", "I can't make 2 May 2031"),
        ("visit", "any day but 2 May 2031"),
        ("visit", "sometime after 2 May 2031"),
        ("visit", "are you open on 2 May 2031?"),
        ("tins", "8 is too many"),
        ("tins", "more than 8"),
        ("gift", "under $35"),
        ("gift", "I don't have $35"),
        ("paint", "anything but gloss"),
        ("paint", "I don't like matt"),
        ("coach", "anywhere but Leeds"),
        ("coach", "I'm going to Leeds"),
        ("pets", "a 4 year old"),
    ] {
        let turn = desk.answer(flow, &[message]);
        assert_eq!((&turn["flow"], &turn["slots"]), (&json!(flow), &json!({})), "{message}: {turn}");
        assert!(!turn["say"].to_string().contains("valid"), "{message}: {turn}");
    }
}

#[test]
fn a_value_among_unknown_words_is_said_back_and_taken_only_on_a_yes() {
    let mut desk = Desk::new();
    for (message, day) in [("2 May 2031 clashes", "2031-05-02"), ("Easter Monday 2031", "2031-04-14")] {
        let asked = desk.answer("visit", &[message]);
        assert_eq!(asked["say"], json!([format!("Do you mean {day} for the day?")]));
        assert_eq!(asked["slots"], json!({}));
        assert_eq!(desk.answer("visit", &[message, "yes"])["say"], json!([format!("={day}")]));
        assert_eq!(desk.answer("visit", &[message, "no"])["say"], json!(["Which day?"]));
        assert_eq!(desk.answer("visit", &[message, "no, 6 May 2031"])["say"], json!(["=2031-05-06"]));
        assert_eq!(desk.answer("visit", &[message, "no", "yes"])["slots"], json!({}));
    }
}

#[test]
fn counts_that_name_no_slot_are_said_back_together() {
    let (mut desk, message) = (Desk::new(), "2 poodles and 3 kittens");
    assert_eq!(desk.answer("pets", &[message])["say"], json!(["Do you mean 2 for the dogs and 3 for the cats?"]));
    assert_eq!(desk.answer("pets", &[message, "yes"])["say"], json!(["=2 3"]));
    assert_eq!(desk.answer("pets", &[message, "no"])["say"], json!(["How many dogs?"]));
}

#[test]
fn one_of_several_unknown_words_is_not_taken_for_a_name() {
    let turn = Desk::new().answer("coach", &["from bergen since my cousin lives nearby"]);
    assert_eq!(turn["slots"], json!({}));
}

#[test]
fn a_name_with_a_hedge_is_said_back() {
    assert_eq!(Desk::new().answer("coach", &["Probably Leeds"])["say"], json!(["Do you mean Leeds for the city?"]));
}

#[test]
#[ignore = "downloads the embedded model"]
fn the_embedded_model_finds_names_without_capitals() {
    let mut desk = Desk::reading_with("embedded");
    for (message, city) in [
        ("we set off from virginia beach after breakfast", "virginia beach"),
        ("i live in bergen so that would be easiest", "bergen"),
    ] {
        assert_eq!(desk.answer("coach", &[message])["say"], json!([format!("={city}")]));
    }
}
