//! An editor's format command.

use serde_json::{Value, json};

use super::editor::{Editor, FLOWS, applied};

#[test]
fn a_buffer_is_laid_out_and_keeps_its_line_ends() {
    let mut editor = Editor::at_desk();
    for (mark, line_end) in [("", "\n"), ("\u{feff}", "\r\n")] {
        let saved_as = |text: &str| format!("{mark}{}", text.replace('\n', line_end));
        editor.set(FLOWS, &saved_as("// 😀\nWorkflow(  flows :{ }, )  "));
        let edits = editor.about("formatting", FLOWS, json!({"options": {"tabSize": 2}})).unwrap();
        let formatted = applied(&editor.text(FLOWS), &edits);
        assert_eq!(formatted, saved_as("// 😀\nWorkflow(\n    flows: {},\n)\n"));
        editor.set(FLOWS, &formatted);
        assert_eq!(editor.about("formatting", FLOWS, json!({})), Ok(json!([])));
    }
}

#[test]
fn a_buffer_that_does_not_parse_is_left_alone() {
    let mut editor = Editor::at_desk();
    editor.edit(FLOWS, "Go(\"ask\")", "Go(\"ask)");
    assert_eq!(editor.about("formatting", FLOWS, json!({})), Ok(Value::Null));
}
