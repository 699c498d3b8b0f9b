//! Renames, and those that are refused.

use serde_json::json;

use super::editor::{Editor, FLOWS, ROOT, SPANISH};

/// All three files afterwards, which have to load.
#[track_caller]
fn rename(editor: &mut Editor, name: &str, part: &str, new: &str) -> String {
    let edit = editor.at("rename", name, part, json!({"newName": new})).unwrap();
    let texts = editor.renamed(&edit);
    editor.load(ROOT, &texts);
    [ROOT, FLOWS, SPANISH].map(|name| texts.get(name).cloned().unwrap_or_else(|| editor.text(name))).concat()
}

#[test]
fn every_use_is_renamed_and_nothing_else() {
    let mut editor = Editor::at_desk();
    let before = [ROOT, FLOWS, SPANISH].map(|name| editor.text(name)).concat();
    for (name, part, old, count) in [
        (FLOWS, "\"pa‸y\": Do", "pay", 2),
        (FLOWS, "\"re‸fund\": Flow", "refund", 3),
        (FLOWS, "tool: \"re‸fund\"", "refund", 3),
        (FLOWS, "\"li‸ne\": \"Line\"", "line", 8),
        (FLOWS, "into: \"ord‸er\"", "order", 11),
        (FLOWS, "map(am‸ong", "among", 3),
        (FLOWS, "on‸e =>", "one", 3),
        (FLOWS, "for ro‸w", "row", 2),
        (FLOWS, "row.cap‸tion", "caption", 3),
        (FLOWS, "\"vis‸its + 1", "visits", 3),
        (ROOT, "\"Li‸ne\": Record", "Line", 5),
        (ROOT, "\"Sta‸tus\": OneOf", "Status", 3),
        (ROOT, "\"lim‸it\": Constant", "limit", 4),
        (ROOT, "\"wor‸th\"", "worth", 2),
        (ROOT, "map(par‸ts", "parts", 2),
        (ROOT, "\"as‸ked\"", "asked", 2),
    ] {
        let after = rename(&mut editor, name, part, "other_name");
        assert_eq!(after.matches("other_name").count(), count, "{part}");
        assert_eq!(after.replace("other_name", old), before, "{part}");
    }
}

#[test]
fn a_slot_is_renamed_in_patterns_rules_and_translations() {
    let mut editor = Editor::at_desk();
    let after = rename(&mut editor, FLOWS, "slot: \"num‸ber\"", "code");
    for part in [
        "(?<code>W",
        "answer('code')",
        "clear: [\"code\"]",
        "\"Which of {{ code }}?\": \"¿Cuál de {{ code }}?\"",
        "called: {\"code\"",
        "Call(tool: \"find_order\", args: {\"number\": \"code\"}, into",
        "id = :number",
        "a number was given",
    ] {
        assert!(after.contains(part), "{part} in {after}");
    }
    assert_eq!(editor.messages, ["Test scripts, clients and stored sessions may still have the old name, `number`."]);
}

#[test]
fn an_entry_of_pass_moves_to_args() {
    let mut editor = Editor::at_desk();
    let after = rename(&mut editor, ROOT, ":num‸ber", "key");
    assert!(after.contains("id = :key") && after.contains("args: {\"key\": \"number\"}, into"), "{after}");

    editor.edit(ROOT, "{\"number\": \"Text\"}", "{\"number\": \"Text\", \"visits\": \"Int?\", \"more\": \"Int?\"}");
    for (written, wanted) in [
        (r#"pass: ["number", "visits"]"#, r#"args: {"number": "code"}, pass: ["visits"]"#),
        (r#"pass: ["visits", "number"]"#, r#"args: {"number": "code"}, pass: ["visits"]"#),
        (r#"pass: ["number",], args: {"more": "len(number)"}"#, r#"args: {"number": "code", "more": "len(code)"}"#),
        (r#"args: {}, pass: [r"number", "visits"]"#, r#"args: {"number": "code"}, pass: ["visits"]"#),
    ] {
        editor.edit(FLOWS, r#"pass: ["number"]"#, written);
        let after = rename(&mut editor, FLOWS, "slot: \"num‸ber\"", "code");
        assert!(after.contains(&format!("\"find_order\", {wanted}, into")), "{written}: {after}");
    }
}

#[test]
fn a_file_with_other_line_ends_is_renamed_rightly() {
    let mut editor = Editor::at_desk();
    let clean = rename(&mut editor, FLOWS, "into: \"ord‸er\"", "found");
    std::fs::write(editor.path(SPANISH), editor.on_disk(SPANISH).replace('\n', "\r\n")).unwrap();
    editor.set(FLOWS, &format!("\u{feff}{}", editor.on_disk(FLOWS).replace('\n', "\r\n")));
    assert_eq!(rename(&mut editor, FLOWS, "into: \"ord‸er\"", "found").replace(['\r', '\u{feff}'], ""), clean);
}

#[track_caller]
fn refused(editor: &mut Editor, name: &str, part: &str, new: &str, reason: &str) {
    let refusal = editor.at("rename", name, part, json!({"newName": new})).expect_err(part);
    assert!(refusal.starts_with("-32803 ") && refusal.contains(reason), "{part} to {new}: {refusal}");
}

#[test]
fn a_rename_that_could_change_the_meaning_is_refused() {
    let mut editor = Editor::at_desk();
    for (name, part, new, reason) in [
        (FLOWS, "\"pa‸y\": Do", "2 pay", "is not a name"),
        (FLOWS, "\"pa‸y\": Do", "ask", "exists already"),
        (FLOWS, "into: \"ord‸er\"", "none", "would not load"),
        (FLOWS, "into: \"ord‸er\"", "limit", "would not load"),
        (FLOWS, "on‸e =>", "among", "already means something"),
        (FLOWS, "into: \"ro‸ws\"", "email", "go by name"),
        (FLOWS, "map(am‸ong", "email", "go by name"),
        (FLOWS, "{{ i‸t.title", "x", "not declared"),
        (FLOWS, "Which‸ order", "x", "no name here"),
        (FLOWS, "order.no‸te", "remark", "the tool `find_order`"),
        (FLOWS, "row.cap‸tion", "id", "tell these records apart"),
        (FLOWS, "== 'op‸en'", "new", "hold it as text"),
        (ROOT, "\"amo‸unt\": \"fact", "sum", "is sent it by that name"),
        (ROOT, "\"not‸ify\"", "inform", "first add `tool: \"notify\"`"),
        (ROOT, "\"re‸fund\": Write", "reject_order", "is an error"),
        (ROOT, "\"sto‸re\": Sqlite", "shop", "what is stored"),
    ] {
        refused(&mut editor, name, part, new, reason);
    }
    assert!(editor.at("prepareRename", FLOWS, "order.no‸te", json!({})).is_err());
    assert!(editor.at("prepareRename", FLOWS, "ord‸er.note", json!({})).is_ok());
}

#[test]
fn a_capture_is_refused_though_the_result_would_load() {
    let mut editor = Editor::at_desk();
    let states = r#""a": Set(name: "then_", to: "today"), "b": Say(say: "{{ then_ }} {{ now }}"), "c": Set(name: "n", to: "1"), "count": Set"#;
    editor.edit(FLOWS, "\"count\": Set", states);
    refused(&mut editor, FLOWS, "name: \"the‸n_\"", "now", "means something else");
    refused(&mut editor, FLOWS, "name: \"‸n\"", "visits", "means something else");
}

#[test]
fn an_error_stops_a_rename() {
    let mut editor = Editor::at_desk();
    editor.edit(FLOWS, "Go(\"ask\")", "Go(\"ask\") oops");
    refused(&mut editor, FLOWS, "\"as‸k\": Ask", "first", "mend it first");
}

#[test]
fn a_rename_that_would_break_another_workflow_is_refused() {
    let mut editor = Editor::at_desk();
    editor.open(ROOT);
    std::fs::write(editor.path("other.ron"), editor.on_disk(ROOT)).unwrap();
    refused(&mut editor, FLOWS, "\"pa‸y\": Do", "settle", "other.ron includes a file that would change");
    assert!(rename(&mut editor, FLOWS, "\"ag‸ain\": Retry", "retry").contains("Go(\"retry\")"));
}
