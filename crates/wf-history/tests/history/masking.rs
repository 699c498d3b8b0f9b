use serde_json::json;
use wf_engine::{Attempt, Effect, Event, Step};
use wf_history::{Ownership, Recording, Sight};

use crate::support::{desk, recorded, recorded_on, survey};

const VERIFIED: &str = r#"tool: owner
  returns: Ana Quill
tool: cards
  returns: {"Ana Quill": "of 918273"}
user: my code is 91-82 73, if you need it
read as: start verify
user: nine one eight two seven three
read as: fill pin = 918273
user: the third of March
read as: nothing
user: 3/3/1981, and I am forty-seven
read as: fill day = 1981-03-03, age = 47
fill: illness = hay_fever
handed off
person says: Is 918 273 right, ana quill?
"#;
const SECRETS: [&str; 13] = [
    "918273",
    "91-82",
    "918 273",
    "nine one",
    "third of",
    "1981",
    "forty",
    "quill",
    "fever",
    "gout",
    "age = 47",
    r#"age":47"#,
    r#"age\":47"#,
];

/// All that an operator can be shown of it.
fn views(recording: &Recording, sight: Sight) -> String {
    let (history, test) = (recording.clone().history(sight), crate::support::script_of(recording.clone(), sight));
    let (why, replay) = (recording.why(None, sight).unwrap(), recording.clone().replay(None, sight).unwrap());
    json!([history, why, replay, test]).to_string()
}

#[track_caller]
fn assert_hides(shown: &str, secrets: &[&str]) {
    let shown = shown.to_lowercase();
    let leaks: Vec<_> = secrets.iter().filter_map(|it| shown.find(it)).collect();
    let around = |at: &usize| &shown[at.saturating_sub(60)..shown.len().min(at + 40)];
    assert!(leaks.is_empty(), "{:#?}", leaks.iter().map(around).collect::<Vec<_>>());
}

#[test]
fn a_sensitive_value_is_in_no_view_however_it_was_typed() {
    let recording = recorded(VERIFIED);
    let (masked, revealed) = (views(&recording, Sight::Masked), views(&recording, Sight::Revealed).to_lowercase());
    assert_hides(&masked, &SECRETS);
    SECRETS[..12].iter().for_each(|it| assert!(revealed.contains(it), "`{it}` was never there"));
    for kept in ["my code is ***, if you need it", "Hello ***.", "age = ***", "Pin?", "Sensitive values are masked"] {
        assert!(masked.contains(kept), "no `{kept}` in {masked}");
    }
}

#[test]
fn what_if_masks_by_the_marks_of_either_version() {
    let edits = [
        (r#"{"code": "pin", "born": "day"}"#, r#"{"code": "pin", "born": "day + days(0 * age)"}"#),
        ("Thanks,", "Bye,"),
    ];
    let unmarked = desk(&[("sensitive ", "")]);
    for (recording, against) in
        [(recorded(VERIFIED), desk(&[edits[1], ("sensitive ", "")])), (recorded_on(&unmarked, VERIFIED), desk(&edits))]
    {
        let survey = survey(&recording, Some(&against)).to_string();
        assert!(survey.contains("says: Bye, ***."), "{survey}");
        assert_hides(&survey, &SECRETS);
    }
}

#[test]
fn a_divergence_quotes_nothing_sensitive() {
    let whole = recorded(VERIFIED);
    let (mut refused, mut other_effect) = (whole.clone(), whole);
    // A second message in the middle of a turn.
    let steps = &mut refused.records[1].1.steps;
    steps.insert(2, steps[1].clone());
    let Some(Effect::Reply(standing)) = other_effect.records[3].1.steps[2].1.last_mut() else { panic!() };
    standing.turn = 99;
    for recording in [refused, other_effect] {
        let shown = format!("{} {}", views(&recording, Sight::Masked), survey(&recording, None));
        assert!(shown.contains("does not match"), "{shown}");
        assert_hides(&shown, &[&SECRETS[..], &[r#"int\":47"#]].concat());
    }
}

#[test]
fn a_value_that_was_not_taken_is_masked_too() {
    let long = "7".repeat(30) + &"x".repeat(60);
    let dropped = format!("start: verify\nuser: it is {long}\nread as: fill pin = {long}\nfault: dropped");
    assert_hides(&views(&recorded(&dropped), Sight::Masked), &["7777"]);
    let unread = recorded("user: verify me, born on the third of March\ninterrupted after: 0");
    assert_hides(&views(&unread, Sight::Masked), &["third of"]);
    let mut doubted = recorded("user: verify me, born on the third of March\nread as: start verify\nwf: Pin?");
    let (answer, dropped) = (Some("1981-03-03".into()), vec!["`day`: it is not in the message".into()]);
    let record = &mut doubted.records[0].1;
    record.steps.insert(3, Step(Event::Attempt(Attempt { answer, dropped, ..Attempt::default() }), vec![]));
    record.checkpoint = None;
    assert_hides(&views(&doubted, Sight::Masked), &["third of", "1981"]);
}

#[test]
fn a_customer_is_found_by_a_value_that_only_a_tool_gave() {
    let is_about = |it: &Recording, value| it.customers().map(|it| it.ownership(value) == Ownership::Theirs);
    let recording = recorded(VERIFIED);
    assert_eq!([" ana QUILL", "Ana", "918273"].map(|it| is_about(&recording, it)), [true, false, false].map(Some));
    let unmarked = recorded_on(&desk(&[("customer ", "")]), VERIFIED);
    assert_eq!(is_about(&unmarked, "Ana Quill"), None);
    assert_eq!(is_about(&Recording { current: Some(desk(&[])), ..unmarked }, "Ana Quill"), Some(true));
}
