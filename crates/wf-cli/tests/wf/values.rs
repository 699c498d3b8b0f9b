//! Dates, units, ranges and ordinals, from a message to a slot.

use serde_json::{Value, json};

use crate::harness::{Deployment, Lines};

const SHOP: &str = r#"Workflow(
    format: 1, name: "shop", LOCALE
    types: {
        "Budget": Range("Money"), "Stay": Range("Date"),
        "Gigs": Int(unit: "GB"), "Memory": Range("Gigs"), "Kilos": Decimal(unit: "kg", max: 30),
    },
    flows: {
        "search": Flow(
            examples: ["find a laptop", "find me a laptop with memory"],
            slots: {"budget": "Budget", "memory": "Memory"},
            states: {
                "budget": Ask(slot: "budget", say: "What budget?"),
                "memory": Ask(slot: "memory", say: "How much memory?"),
                "confirm": Listen(
                    say: "{{ budget.min | default(0) }} to {{ budget.max | default(9999) }}, {{ memory }}",
                    changed: {"budget": Go("confirm")}, labels: {"done": (["that will do"], End())},
                ),
            },
        ),
        "ship": Flow(
            examples: ["ship a parcel"], slots: {"weight": "Kilos", "day": "Date", "floor": "Int"},
            states: {
                "weight": Ask(slot: "weight", say: "How heavy?"),
                "day": Ask(slot: "day", say: "When?"),
                "floor": Ask(slot: "floor", say: "Which floor?"),
                "done": End(say: "{{ weight }} kg on {{ day }} to floor {{ floor }}"),
            },
        ),
        "browse": Flow(
            examples: ["show me the woods"], slots: {"wood": "Text"},
            states: {
                "ask": Ask(slot: "wood", from: "['oak', 'elm', 'ash']", say: "Which wood?"),
                "show": Listen(
                    say: "This is {{ wood }}.", pick: (slot: "wood", from: "['oak', 'elm', 'ash']", next: Go("show")),
                    labels: {"done": (["that will do"], End())},
                ),
            },
        ),
        "stay": Flow(
            examples: ["book a room"], slots: {"stay": "Stay", "room": "Text"},
            states: {
                "stay": Ask(slot: "stay", say: "Which days?"),
                "room": Ask(slot: "room", from: "['oak', 'elm', 'ash', 'yew']", say: "Which room?"),
                "done": End(say: "{{ room }}, {{ stay }}"),
            },
        ),
    },
)"#;

fn shop(deployment: &Deployment, locale: &str) -> Lines {
    let setting = if locale.is_empty() { String::new() } else { format!("locale: {locale:?},") };
    deployment.lines(deployment.write("shop.ron", &SHOP.replace("LOCALE", &setting)), &["--model", "lexical"])
}

/// Sends each message, as text or as JSON, and checks how its reply begins.
#[track_caller]
fn talk(wf: &mut Lines, session: &str, turns: &[(&str, &str)]) {
    for (message, expected) in turns {
        let mut input: Value =
            if message.starts_with('{') { message.parse().unwrap() } else { json!({"text": message}) };
        input["session"] = session.into();
        let turn = wf.send(input);
        let reply = turn["error"]["message"].as_str().or(turn["say"][0].as_str()).unwrap_or_default();
        assert!(reply.starts_with(expected), "{message}: expected `{expected}` in {turn}");
    }
}

#[test]
fn a_range_is_asked_for_and_replaced_as_a_whole() {
    let deployment = Deployment::new();
    let mut wf = shop(&deployment, "");
    talk(
        &mut wf,
        "asked",
        &[
            ("find a laptop", "What budget?"),
            ("500", "I need the budget as a limit or a range"),
            ("under 500 euros", "I can only"),
            ("$300-500", "How much memory?"),
            ("no less than 1 TB", "$300.00 to $500.00, min: 1000"),
            ("not over $450", "$0.00 to $450.00, min: 1000"),
        ],
    );
    talk(&mut wf, "volunteered", &[("find a laptop under $500 with at least 16 GB", "$0.00 to $499.99, min: 16")]);
    talk(
        &mut wf,
        "typed",
        &[
            (r#"{"start": "search", "fill": {"budget": {"maximum": "500"}}}"#, "unknown field `maximum`"),
            (r#"{"start": "search", "fill": {"budget": {"max": "500"}}}"#, "How much memory?"),
            (r#"{"fill": {"memory": {"min": 8, "max": 16}}}"#, "$0.00 to $500.00, max: 16, min: 8"),
        ],
    );
    wf.finish();
    deployment.wf(&["replay", "asked"]).ok();
}

#[test]
fn a_quantity_is_converted_and_another_dimension_is_refused() {
    let deployment = Deployment::new();
    let mut wf = shop(&deployment, "");
    talk(
        &mut wf,
        "said",
        &[
            ("ship a parcel", "How heavy?"),
            ("three litres", "That doesn't look like a valid weight"),
            ("70 lb", "That doesn't look like a valid weight"),
            ("3 lb", "When?"),
            ("the 3rd of March 2031", "Which floor?"),
            ("the twenty-first", "1.36077711 kg on 2031-03-03 to floor 21"),
        ],
    );
    let typed = r#"{"start": "ship", "fill": {"weight": "500 g", "day": "2031-03-03", "floor": 1}}"#;
    talk(&mut wf, "typed", &[(typed, "0.5 kg on")]);
}

#[test]
fn a_date_in_digits_follows_the_locale_or_is_called_ambiguous() {
    for (locale, reply) in [
        ("en-US", "2 kg on 2031-03-04"),
        ("en-GB", "2 kg on 2031-04-03"),
        ("en-CA", "That could mean more than one thing for the day"),
        ("", "That could mean more than one thing for the day"),
    ] {
        let deployment = Deployment::new();
        let start = r#"{"start": "ship", "fill": {"weight": 2, "floor": 1}}"#;
        talk(&mut shop(&deployment, locale), "s", &[(start, "When?"), ("03/04/2031", reply)]);
    }
}

#[test]
fn an_option_is_chosen_by_its_place_from_the_end() {
    let deployment = Deployment::new();
    let mut wf = shop(&deployment, "");
    for (place, reply) in [
        ("second to last", "ash, max: 2031-03-07, min: 2031-03-03"),
        ("the penultimate one", "ash,"),
        ("the last but two", "elm,"),
        ("the last one", "yew,"),
        ("the fifth from last", "I don't have one like that"),
    ] {
        let session = place.replace(' ', "-");
        talk(
            &mut wf,
            &session,
            &[("book a room", "Which days?"), ("3 to 7 March 2031", "Which room?"), (place, reply)],
        );
    }
}

#[test]
fn a_choice_moves_to_the_next_or_the_previous_option() {
    let deployment = Deployment::new();
    talk(
        &mut shop(&deployment, ""),
        "s",
        &[
            ("show me the woods", "Which wood?"),
            ("elm", "This is elm."),
            ("the next one", "This is ash."),
            ("next one please", "I don't have one like that"),
            ("the previous one", "This is elm."),
        ],
    );
}

#[test]
fn the_checker_and_the_property_tests_take_ranges_and_units() {
    let deployment = Deployment::new();
    let file = deployment.write("shop.ron", &SHOP.replace("LOCALE", ""));
    deployment.wf(&["check", file]).ok();
    deployment.wf(&["test", file]).ok();
}
