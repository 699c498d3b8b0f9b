//! Whatever is typed, the server answers.

use serde_json::{Value, json};

use super::editor::{Editor, FLOWS, ROOT, SPANISH, position};
use crate::dice::Dice;

const REQUESTS: [&str; 7] =
    ["completion", "hover", "definition", "references", "documentSymbol", "prepareRename", "rename"];

#[track_caller]
fn ask_all(editor: &mut Editor, name: &str, position: &Value) {
    for method in REQUESTS {
        if let Err(error) = editor.about(method, name, json!({"position": position, "newName": "other"})) {
            assert!(error.starts_with("-32803 "), "{method} at {position}: {error}\n{}", editor.text(name));
        }
    }
}

#[test]
fn damaged_texts_get_answers() {
    let (mut dice, mut editor) = (Dice::new(28), Editor::at_desk());
    let pieces = [
        "\"",
        "'",
        "\\",
        "r#\"",
        "(",
        ")",
        "{",
        "}",
        "[",
        "{{",
        "{% for x in ",
        "/*",
        "//",
        ".",
        "=>",
        "😀",
        "é",
        "\n",
        ":",
        ",",
        " ",
        "",
    ];
    editor.open(ROOT);
    for _ in 0..std::env::var("WF_EDITS").map_or(60, |it| it.parse().unwrap()) {
        let name = dice.pick(&[ROOT, FLOWS, FLOWS, SPANISH]);
        let (mut text, mut at) = (editor.on_disk(name), 0);
        for _ in 0..=dice.below(2) {
            at = text.floor_char_boundary(dice.below(text.len()));
            let (end, piece) = (text.floor_char_boundary(at + dice.pick(&[0, 0, 1, 5, 80])), dice.pick(&pieces));
            text.replace_range(at..end, piece);
            at += piece.len();
        }
        editor.set(name, &text);
        ask_all(&mut editor, name, &position(&text, at));
        // A fault while compiling would have dropped the workflow.
        assert!(editor.about("documentSymbol", ROOT, json!({})).unwrap().is_array() || name == ROOT, "{text}");
        editor.open(name);
    }
}

#[test]
fn extreme_texts_and_positions_get_answers() {
    let mut editor = Editor::at_desk();
    let in_guard = |code: String| editor.on_disk(FLOWS).replace("visits + 1", &code);
    let texts = [String::new(), "\0\r\u{feff}".into(), "(".repeat(20_000), in_guard("(a.".repeat(10_000))];
    for text in texts {
        editor.set(FLOWS, &text);
        for (line, character) in [(0, 0), (0, 2), (29, 30_000), (u32::MAX, u32::MAX)] {
            ask_all(&mut editor, FLOWS, &json!({"line": line, "character": character}));
        }
    }
}

#[test]
fn an_include_that_is_a_pipe_is_an_error_and_no_wait() {
    let mut editor = Editor::at_desk();
    nix::unistd::mkfifo(&editor.path("pipe.ron"), nix::sys::stat::Mode::S_IRWXU).unwrap();
    editor.edit(ROOT, "desk/flows.ron", "pipe.ron");
    assert_eq!(editor.errors(ROOT), ["\"pipe.ron\": cannot read `pipe.ron`: it is not a file"]);
}

#[test]
fn bad_messages_are_refused_or_skipped_and_a_shutdown_is_clean() {
    let mut editor = Editor::at_desk();
    editor.send_raw(r#"{"method": "textDocument/didOpen", "params": {"textDocument": {"text": "\ud83d"}}}"#);
    editor.tell("textDocument/didChange", json!({"textDocument": 7}));
    assert!(editor.ask("textDocument/hover", json!({})).unwrap_err().starts_with("-32602 "));
    assert!(editor.ask("workspace/symbol", json!({})).unwrap_err().starts_with("-32601 "));
    assert_eq!(editor.about("hover", "unopened.ron", json!({})), Ok(Value::Null));
    assert_eq!(editor.ask("shutdown", Value::Null), Ok(Value::Null));
    editor.tell("exit", Value::Null);
    assert_eq!(editor.server.wait().unwrap().code(), Some(0));
}

#[test]
fn it_ends_when_its_editor_is_gone() {
    assert_eq!(crate::harness::Deployment::new().wf(&["lsp"]).code, Some(1));
}
