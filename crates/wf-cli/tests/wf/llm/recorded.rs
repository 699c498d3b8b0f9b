//! Conversations in which one LLM played a customer of `retail.ron`, and another read. Both are model-labelled.
//!
//! In `tests/recorded/retail.txt`, `>` is a message as a JSON string, `~` an answer of the reader, `!` a write and `<` the
//! reply. `UPDATE_CONVERSATIONS=1` rewrites the last two.

use serde_json::Value;

use super::chat::{Chat, retail, said};
use super::*;

fn play(conversation: &str) -> String {
    let mut chat = Chat::new(|_| retail());
    let mut turns = conversation.trim_end().split("\n> ");
    let mut played = vec![turns.next().unwrap().to_owned()];
    for turn in turns {
        let message = turn.lines().next().unwrap();
        let answers: Vec<&str> = turn.lines().filter_map(|it| it.strip_prefix("~ ")).collect();
        chat.will_answer(answers.iter().map(|it| serde_json::from_str(it).unwrap()));
        let turn = chat.wf.send(text("s", &serde_json::from_str::<String>(message).unwrap()));
        assert_eq!(attempts(&turn), vec!["ok"; answers.len()], "{message}: {turn}");
        let writes = turn["calls"].as_array().unwrap().iter().filter(|it| it.get("key").is_some());
        let write =
            |it: &Value| format!("! {} {}", it["tool"].as_str().unwrap(), it["args"].to_string().replace('"', ""));
        played.push(format!("> {message}"));
        played.extend(answers.iter().map(|it| format!("~ {it}")).chain(writes.map(write)));
        played.extend(said(&turn).lines().map(|it| format!("< {it}")));
    }
    chat.wf.finish();
    chat.deployment.wf(&["replay", "s"]).ok();
    played.join("\n") + "\n"
}

#[test]
fn free_customers_get_what_they_came_for() {
    let path = crate::harness::repository("tests/recorded/retail.txt");
    let recorded = std::fs::read_to_string(&path).unwrap();
    let conversations: Vec<&str> = recorded.split("\n# ").collect();
    assert!(conversations.len() >= 10);
    let played: Vec<String> = conversations.iter().map(|it| play(it)).collect();
    if std::env::var_os("UPDATE_CONVERSATIONS").is_some() {
        return std::fs::write(path, played.join("\n# ")).unwrap();
    }
    for (played, expected) in played.iter().zip(conversations) {
        assert!(played == expected, "expected\n{expected}\nand got\n{played}");
    }
}
