use serde_json::json;
use wf_lang::Json;

use crate::chaos;
use crate::support::{REFUND, desk, load_file, recorded, recording, survey};

const SHIPPING: &str = "tool: log\n  returns: nothing\nstart: ship with id = 7\nfill: note = fragile\n";

/// Null if the session would have gone the same.
#[track_caller]
fn what_if(lines: &str, edits: &[(&str, &str)]) -> Json {
    let survey = survey(&recorded(lines), Some(&desk(edits)));
    assert_eq!(survey["same"] == 1, survey["different"][0].is_null(), "{survey}");
    assert_eq!(survey["same"] == 1, survey["matches"] == true);
    survey["different"][0].clone()
}

fn write(change: &str, tool: &str, recorded: Json, now: Json) -> Json {
    json!([{"change": change, "tool": tool, "recorded": recorded, "now": now}])
}

fn payment(amount: &str) -> Json {
    json!({"id": 7, "amount": amount})
}

#[test]
fn any_session_goes_the_same_on_its_own_workflow() {
    for path in ["crates/wf-test/tests/script/returns.ron", "workflows/refund.ron", "tests/workflows/outfitter.ron"] {
        let (workflow, mut records) = (load_file(path), 0);
        for seed in 0..150 {
            let recording = recording(&workflow, chaos::session(&workflow, seed, 25));
            records += recording.records.len();
            let survey = survey(&recording, Some(&workflow));
            assert_eq!(survey["same"], 1, "{path}, seed {seed}: {survey}");
        }
        assert!(records > 1_500, "{path}: {records}");
    }
}

#[test]
fn a_renamed_state_or_a_threshold_that_is_not_crossed_changes_nothing() {
    assert_eq!(what_if(REFUND, &[(r#""confirm":"#, r#""sure":"#)]), Json::Null);
    assert_eq!(what_if(REFUND, &[("<= 500", "<= 300")]), Json::Null);
}

#[test]
fn other_words_are_told_from_another_course() {
    let found = what_if(REFUND, &[("Which order?", "Order?")]);
    let lines = |words| json!([words, "waits for an answer for `id`"]);
    let (recorded, now) = (lines("says: Which order?"), lines("says: Order?"));
    assert_eq!(found["difference"], json!({"turn": 1, "wording_only": true, "recorded": recorded, "now": now}));
    assert_eq!((&found["needs"], &found["writes"]), (&Json::Null, &json!([])));
}

#[test]
fn a_lower_threshold_needs_an_approval_that_was_never_recorded() {
    let found = what_if(REFUND, &[("<= 500", "<= 299")]);
    assert_eq!((&found["difference"]["turn"], &found["difference"]["wording_only"]), (&json!(3), &json!(false)));
    assert_eq!(found["needs"], format!("the approval of lead for pay {}", payment("300.00")));
    assert_eq!(found["writes"], write("undecided", "pay", payment("300.00"), payment("300.00")));
}

#[test]
fn a_higher_threshold_makes_the_write_that_was_rejected() {
    let rejected = REFUND.replace("$300", "$600").replace("called: pay", "lead rejects\nended: refund");
    let found = what_if(&rejected, &[("<= 500", "<= 600")]);
    assert_eq!(found["writes"], write("added", "pay", Json::Null, payment("600.00")));
    assert_eq!(found["needs"], format!("the result of pay {}", payment("600.00")));
}

#[test]
fn a_yes_is_not_carried_over_to_other_arguments() {
    let found = what_if(REFUND, &[(r#""amount": "total""#, r#""amount": "total - 5""#)]);
    assert_eq!(found["needs"], format!("the user's consent to pay {}", payment("295.00")));
    assert_eq!(found["writes"], write("undecided", "pay", payment("300.00"), payment("295.00")));
}

#[test]
fn a_write_is_changed_or_removed() {
    let shipped = format!("{SHIPPING} signal: packed with 7\ncalled: log");
    let found = what_if(&shipped, &[(r#""log", args: {"id": "id"}"#, r#""log", args: {"id": "id + 1"}"#)]);
    assert_eq!(found["writes"], write("changed", "log", json!({"id": 7}), json!({"id": 8})));
    let found = what_if(REFUND, &[(r#"("total <= 500", Go("pay"))"#, r#"("total > 100", End())"#)]);
    assert_eq!(
        (&found["needs"], &found["writes"]),
        (&Json::Null, &write("removed", "pay", payment("300.00"), Json::Null))
    );
}

#[test]
fn a_new_question_or_read_needs_an_answer_that_was_never_recorded() {
    let before_confirm = |state: &str| what_if(REFUND, &[(r#""confirm":"#, &format!(r#"{state}, "confirm":"#))]);
    let found = before_confirm(r#""why": Ask(slot: "reason", say: "Why?")"#);
    assert_eq!((&found["needs"], &found["difference"]["turn"]), (&json!("an answer for `reason`"), &json!(2)));
    assert_eq!(found["writes"], write("undecided", "pay", payment("300.00"), Json::Null));
    assert_eq!(before_confirm(r#""cards": Call(tool: "cards")"#)["needs"], "the result of cards {}");
}

#[test]
fn deadlines_are_those_of_the_new_workflow() {
    let late = format!("{SHIPPING} wait: 1d\nsignal: packed with 7\ncalled: log");
    let found = what_if(&late, &[(r#""2d""#, r#""1h""#)]);
    assert_eq!(found["writes"], write("removed", "log", json!({"id": 7}), Json::Null));
    let expired = format!("{SHIPPING} wait: 2d\nended: ship as expired");
    assert_eq!(what_if(&expired, &[(r#""2d""#, r#""3d""#)])["needs"], "the signal `packed`");
    // The answer to a question that is gone does not hold up the time.
    let found = what_if(&expired, &[(r#""note": Ask(slot: "note", say: "Note?"),"#, "")]);
    assert_eq!((&found["needs"], &found["difference"]["turn"]), (&Json::Null, &json!(1)));
}

#[test]
fn a_retry_that_a_crash_made_too_late_stays_too_late() {
    let crashed = REFUND.replace("returns: nothing", "loses the answer").replace(
        "called: pay",
        "meanwhile: {\"after\": 0, \"clock\": [1768500000000, \"2026-01-15\"]}\ncalled: pay\nexpects: operator",
    );
    assert_eq!(what_if(&crashed, &[]), Json::Null);
}

#[test]
fn a_person_who_is_no_longer_called_leaves_nothing_open() {
    let lines = "tool: total\n  fails\nstart: refund with id = 7\nhanded off\nperson says: Hello\nperson hands back";
    let found = what_if(lines, &[(r#"into: "total")"#, r#"into: "total", failed: End())"#)]);
    assert_eq!((&found["needs"], &found["difference"]["turn"]), (&Json::Null, &json!(1)));
}

#[test]
fn forks_and_other_workflows_are_skipped() {
    let mut recording = recorded(REFUND);
    assert_eq!(survey(&recording, Some(&desk(&[(r#""desk""#, r#""other""#)])))["skipped"], 1);
    recording.records.last_mut().unwrap().1.ancestors.push("original".into());
    assert_eq!(survey(&recording, Some(&desk(&[])))["skipped"], 1);
}
