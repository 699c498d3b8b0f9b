//! History, reasons, replay, transcript and a test, of a session with nothing to mask.

use serde_json::json;
use wf_history::Sight::Masked;
use wf_history::{Recording, Status};

use crate::support::{REFUND, desk, recorded, steps, survey};

/// Its second turn no longer replays.
fn diverging() -> Recording {
    let (mut recording, changed) = (recorded(REFUND), desk(&[("Refund order", "Repay order")]));
    recording.records.iter_mut().for_each(|it| it.0 = changed.clone());
    recording
}

#[test]
fn why_gives_the_reading_the_guards_with_their_values_and_the_edges() {
    let reasons = json!(recorded(REFUND).why(None, Masked).unwrap());
    assert_eq!(reasons["turns"][0]["steps"][1]["event"]["reading"]["commands"], json!([{"start": {"flow": "refund"}}]));
    let size = json!({"guard": "total <= 500", "holds": true, "values": {"total": "300.00"}});
    let rule =
        json!({"rule": "positive", "guard": "args.amount > 0", "holds": true, "values": {"args.amount": "300.00"}});
    assert_eq!(
        reasons["turns"][2]["steps"][0]["states"],
        json!([
            {
                "flow": "refund", "state": "confirm", "index": 2, "guards": [], "edge": "next", "to": "size",
                "title": "confirm", "edge_label": "next", "to_title": "size",
            },
            {
                "flow": "refund", "state": "size", "index": 3, "guards": [size], "edge": "case1", "to": "pay",
                "title": "size", "edge_label": "total <= 500", "to_title": "pay",
            },
            {
                "flow": "refund", "state": "pay", "index": 5, "guards": [rule], "edge": null, "to": null,
                "title": "pay", "edge_label": null, "to_title": null,
            },
        ])
    );
}

#[test]
fn why_shows_each_kept_signal_that_a_wait_tested() {
    let lines = "tool: log\n  returns: nothing\nsignal: packed with 8\nstart: ship with id = 7, note = x
        signal: packed with 7\ncalled: log";
    let reasons = json!(recorded(lines).why(Some(3), Masked).unwrap());
    let guard = |it, holds| json!({"guard": "it == id", "holds": holds, "values": {"id": 7, "it": it}});
    assert_eq!(reasons["turns"][0]["steps"][0]["states"][0]["guards"], json!([guard(8, false), guard(7, true)]));
}

#[test]
fn a_turn_that_there_is_not_is_named() {
    for turn in [0, 4, u64::MAX] {
        let wanted = format!("session `s` has turns 1 to 3, and no turn {turn}");
        assert_eq!(recorded(REFUND).why(Some(turn), Masked).unwrap_err().to_string(), wanted);
        assert_eq!(recorded(REFUND).replay(Some(turn), Masked).unwrap_err().to_string(), wanted);
        assert_eq!(recorded(REFUND).cut_after(Some(turn)).unwrap_err().to_string(), wanted);
    }
}

#[test]
fn replay_starts_at_a_checkpoint_and_stops_at_a_divergence() {
    let replay = recorded(REFUND).replay(Some(3), Masked).unwrap();
    assert_eq!((replay.matches, replay.checkpoint, replay.turns.len()), (true, Some(2), 1));
    let replay = diverging().replay(None, Masked).unwrap();
    assert_eq!((replay.matches, replay.turns.len(), replay.divergence.unwrap().turn), (false, 1, 2));
    let reasons = diverging().why(None, Masked).unwrap();
    assert_eq!((reasons.turns.len(), reasons.diverges_at), (1, Some(2)));
    let survey = survey(&diverging(), None);
    assert_eq!((&survey["matches"], &survey["unreadable"][0]["session"]), (&json!(false), &json!("s")));
}

#[test]
fn a_cut_falls_at_the_end_of_a_turn() {
    let mut recording = recorded(REFUND);
    recording.records.pop();
    assert_eq!(recording.clone().history(Masked).summary.status, Status::Writing);
    recording.cut_after(None).unwrap();
    assert_eq!(recording.clone().history(Masked).summary.state.as_deref(), Some("confirm"));
    recording.cut_after(Some(1)).unwrap();
    assert_eq!(recording.history(Masked).summary.state.as_deref(), Some("id"));
}

#[test]
fn history_tells_what_a_session_waits_for() {
    let history = |lines: &str| recorded(&format!("{lines}\nnever called: log")).history(Masked);
    assert_eq!(history(REFUND).summary.status, Status::Idle);
    assert_eq!(history("start: ship with id = 1, note = x").summary.status, Status::Signal);
    let handed = "start: ship with id = 1\nrepair: person\nperson says: Hi";
    assert_eq!(history(handed).handoff.as_deref(), Some("The user asked for a person. ship (at note): id = 1"));
    assert_eq!(history(&format!("{handed}\nperson hands back")).handoff, None);
}

#[test]
fn a_transcript_has_each_speaker() {
    let recording = recorded(
        "start: ship with id = 1\nsignal: packed with 2\nrepair: person\nperson says: Hi\nuser: hello\nwf says nothing",
    );
    let mut transcript = wf_history::Transcript::new("s".into(), Default::default());
    let records: Vec<_> = recording.records.into_iter().map(|it| it.1).collect();
    (1..).zip(records.split_inclusive(|it| it.standing().is_some())).for_each(|(turn, its)| transcript.add(turn, its));
    let said =
        transcript.messages.iter().map(|it| json!([it.turn, it.from, it.typed.clone().unwrap_or(json!(it.text))]));
    let (early, late): (Vec<_>, Vec<_>) = said.filter(|it| it[0] != 3).partition(|it| it[0].as_u64() < Some(3));
    assert_eq!(json!(early), json!([[1, "user", {"start": "ship", "fill": {"id": 1}}], [1, "wf", "Note?"]]));
    assert_eq!(json!(late), json!([[4, "person", "Hi"], [5, "user", "hello"]]));
}

#[test]
fn a_session_as_a_test_plays_as_it_went() {
    let (workflow, script) = (desk(&[]), crate::support::script_of(recorded(REFUND), Masked));
    assert!(!script.contains("masked"), "{script}");
    let original = steps(&workflow, &format!("test: t\n{REFUND}"));
    assert_eq!(crate::chaos::effects(&steps(&workflow, &script)), crate::chaos::effects(&original));
}
