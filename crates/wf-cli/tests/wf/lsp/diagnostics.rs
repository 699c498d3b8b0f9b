//! Errors as one types, and verdicts after a save.

use serde_json::{Value, json};

use super::editor::{Editor, FLOWS, ROOT, SPANISH, bytes};
use crate::support::eventually;

const NONE: [&str; 0] = [];

#[test]
fn errors_are_underlined_inside_expressions_and_templates() {
    let mut editor = Editor::at_desk();
    editor.open(FLOWS);
    assert_eq!(editor.errors(FLOWS), NONE);
    for (old, new, error) in [
        ("order.status ==", "order.statos ==", "statos: Order has no field `statos`"),
        ("Go(\"again\")", "Go(\"agin\")", "\"agin\": unknown state `agin`"),
        // After an escape and a character of two UTF-16 units, on a string's second line, and in a raw string.
        ("😀 of", "😀 {{ nobody }} of", "nobody: unknown name `nobody`"),
        ("{{ order.id }}?", "{{ order.id }}{{ order.di }}?", "di: Order has no field `di`"),
        ("row.caption", "row.captain", "captain: Row has no field `captain`"),
    ] {
        editor.edit(FLOWS, old, new);
        assert_eq!(editor.errors(FLOWS), [error]);
    }
    editor.open(FLOWS);
    assert_eq!(editor.errors(FLOWS), NONE);
}

#[test]
fn line_ends_and_a_byte_order_mark_move_nothing() {
    let mut editor = Editor::at_desk();
    let text = editor.on_disk(FLOWS).replace("{{ order.id }}?", "{{ order.id }}{{ order.di }}?");
    editor.set(FLOWS, &format!("\u{feff}{}", text.replace('\n', "\r\n")));
    assert_eq!(editor.errors(FLOWS), ["di: Order has no field `di`"]);
    editor.set(FLOWS, &format!("\u{feff}{}", text.replace('\n', " ")));
    assert_eq!(editor.errors(FLOWS), ["di: Order has no field `di`"]);
}

#[test]
fn an_unsaved_edit_shows_its_errors_in_files_that_are_not_open() {
    let mut editor = Editor::at_desk();
    editor.edit(ROOT, "\"find_order\": Read", "\"find\": Read");
    assert_eq!(editor.errors(FLOWS), ["\"find_order\": unknown tool `find_order`"]);
    editor.close(ROOT);
    assert_eq!(editor.errors(FLOWS), NONE);
}

#[test]
fn a_translation_is_checked_against_its_workflow() {
    let mut editor = Editor::at_desk();
    editor.edit(SPANISH, "de {{ number }}", "de {{ numero }}");
    assert_eq!(editor.errors(SPANISH), ["numero: unknown name `numero`"]);
}

#[test]
fn a_root_is_found_in_another_folder_and_as_soon_as_it_includes_the_file() {
    let mut editor = Editor::at_desk();
    std::fs::create_dir(editor.path("apps")).unwrap();
    let root = r#"Workflow(format: 1, name: "a", include: ["../desk/part.ron"], session: {"n": "Int = 0"})"#;
    std::fs::write(editor.path("apps/a.ron"), root).unwrap();
    let part = r#"Workflow(flows: {"f": Flow(states: {"s": Say(say: "{{ n }} {{ m }}")})})"#;
    editor.set("desk/part.ron", part);
    assert_eq!(editor.errors("desk/part.ron"), ["m: unknown name `m`"]);

    editor.set("new.ron", &part.replace("{{ n }} {{ m }}", "{{ visits }}"));
    assert!(editor.errors("new.ron").iter().any(|it| it.contains("does not say its format")));
    editor.edit(ROOT, "include: [", "include: [\"new.ron\", ");
    assert_eq!(editor.errors("new.ron"), NONE);
}

#[test]
fn a_change_on_disk_counts() {
    let mut editor = Editor::at_desk();
    editor.open(FLOWS);
    assert_eq!(editor.errors(FLOWS), NONE);
    std::fs::write(editor.path(ROOT), editor.on_disk(ROOT).replace("\"notify\"", "\"inform\"")).unwrap();
    editor.tell("workspace/didChangeWatchedFiles", json!({"changes": [{"uri": editor.uri(ROOT), "type": 2}]}));
    assert_eq!(editor.errors(FLOWS), ["\"notify\": unknown tool `notify`"]);
}

#[test]
fn the_ron_files_of_other_programs_are_left_alone() {
    let mut editor = Editor::at_desk();
    editor.set("game.ron", "Scene(format: 3, entities: [(name: \"hero\")])");
    assert_eq!(editor.errors("game.ron"), NONE);
}

/// Each after the text before it.
fn verdicts(editor: &mut Editor) -> Vec<String> {
    let (hints, text) = (editor.about("inlayHint", ROOT, json!({})).unwrap(), editor.text(ROOT));
    let shown = |hint: &Value| {
        let end = bytes(&text, &json!({"start": hint["position"], "end": hint["position"]})).end;
        format!("{} {}", text[..end].rsplit('"').nth(1).unwrap(), hint["label"].as_str().unwrap())
    };
    hints.as_array().unwrap().iter().map(shown).collect()
}

#[test]
fn each_rule_has_its_verdict_after_a_save_and_none_after_an_edit() {
    let mut editor = Editor::at_desk();
    editor.open(ROOT);
    let proved = |editor: &mut Editor| eventually(|| Some(verdicts(editor)).filter(|it| !it.is_empty()));
    assert_eq!(proved(&mut editor), ["at most the limit proved", "a number was given proved", "refund.pay proved"]);

    editor.edit(ROOT, "args.amount <= limit", "args.amount > limit");
    assert_eq!(verdicts(&mut editor), NONE);
    editor.save(ROOT);
    assert_eq!(proved(&mut editor)[0], "at most the limit refuted");
    let errors = editor.errors(ROOT);
    assert!(errors[0].starts_with("\"at most the limit\": rule refuted: `refund.pay"), "{errors:?}");
}

#[test]
fn what_wf_check_warns_of_is_shown() {
    let mut editor = Editor::at_desk();
    editor.edit(FLOWS, "slots: {", "slots: {\"spare\": \"Int\", ");
    let warnings = eventually(|| Some(editor.diagnostics(FLOWS, 2)).filter(|it| !it.is_empty()));
    assert!(warnings.iter().any(|it| it.starts_with("\"spare\": ")), "{warnings:?}");
}
