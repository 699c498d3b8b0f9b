//! What a message can ask for, as the values of one field.

use wf_engine::{Command, Menu, Question, Repair};
use wf_lang::{Flow, Json};

use super::{examples, key};
use crate::llm::clip;

/// Examples in one prompt, shared among the flows, answers and labels. Each gets one at least.
const MAX_EXAMPLES: usize = 300;

pub(super) enum Intent<'a> {
    /// Values for the task at hand.
    Answer,
    Flow(&'a Flow),
    Command(Command),
    Decline,
    /// Also agreement, which counts only in plain words.
    Nothing,
}

pub(super) struct Entry<'a> {
    pub(super) key: String,
    pub(super) intent: Intent<'a>,
    pub(super) meaning: String,
}

const REPAIRS: [(&str, Repair, &str); 12] = [
    ("other_question", Repair::Question, "asks a question that nothing above covers"),
    ("greeting", Repair::Greeting, "only says hello"),
    ("thanks", Repair::Thanks, "only says thank you"),
    ("goodbye", Repair::Goodbye, "is leaving"),
    ("help", Repair::Help, "asks what the assistant can do"),
    ("why", Repair::Why, "asks why the assistant needs what it asked for"),
    ("repeat", Repair::Repeat, "asks to hear the last reply again"),
    ("wait", Repair::Wait, "asks for a moment"),
    ("progress", Repair::Status, "asks what has been done in this conversation"),
    ("stop", Repair::Cancel, "no longer wants the current task"),
    ("stop_all", Repair::CancelAll, "wants to drop every task and start over"),
    ("person", Repair::Person, "asks for a human"),
];

/// Those of every turn come first, so that a provider can cache the beginning of the prompt.
pub(super) fn entries<'a>(menu: &Menu<'a>) -> Vec<Entry<'a>> {
    let labels = if let Question::Listen(labels) = menu.question { labels } else { &[] };
    let most = (MAX_EXAMPLES / (menu.flows.len() + menu.workflow.topics.len()).max(1)).clamp(1, 4);
    let mut entries: Vec<Entry<'a>> = Vec::new();
    let mut add = |name: &str, intent, meaning: String| {
        entries.push(Entry { key: key(name, entries.iter().map(|it| &it.key)), intent, meaning });
    };
    for flow in &menu.flows {
        add(
            &flow.name,
            Intent::Flow(flow),
            format!("wants to {}{}", clip(&flow.about, 200), examples(&flow.examples, most)),
        );
    }
    for (name, topic) in &menu.workflow.topics {
        let meaning = format!("asks about this{}", examples(&topic.questions, most.min(2)));
        add(&format!("faq_{name}"), Intent::Command(Command::Topic(name.clone())), meaning);
    }
    for (name, repair, meaning) in REPAIRS {
        add(name, Intent::Command(Command::Repair(repair)), meaning.into());
    }
    add("none", Intent::Nothing, "anything else".into());
    if menu.flow.is_some() {
        add("answer", Intent::Answer, "gives or corrects a value for the task".into());
    }
    for it in menu.slots.iter().filter(|it| menu.running && it.value.is_some() && !it.name.contains('/')) {
        let meaning = format!("says that the {} is wrong, and gives no other", it.slot.called[0]);
        add(
            &format!("change_{}", it.name),
            Intent::Command(Command::Fill { slot: it.name.clone(), value: Json::Null }),
            meaning,
        );
    }
    match menu.question {
        Question::Slots => {
            add("skip", Intent::Command(Command::Repair(Repair::Skip)), "cannot or will not answer".into())
        }
        Question::Confirm { .. } | Question::Proposal(_) => {
            add("agree", Intent::Nothing, "says yes to the question".into());
            add("decline", Intent::Decline, "says no to the question".into());
        }
        _ => {}
    }
    for label in labels {
        let meaning = format!("wants this next{}", examples(&label.examples, most));
        add(&label.name, Intent::Command(Command::Label(label.name.clone())), meaning);
    }
    entries
}
