//! What a message may say of the conversation itself, by the names that readers know it by.

use wf_engine::Repair;

/// A name, its repair, and its meaning to an LLM and to a program's own reader. Neither is offered what has no meaning
/// to it. Programs rely on the names that they are offered.
const REPAIRS: [(&str, Repair, Option<&str>, Option<&str>); 16] = [
    ("skip", Repair::Skip, Some("cannot or will not answer `question`"), None),
    (
        "other_question",
        Repair::Question,
        Some("asks what no faq, view or flow answers"),
        Some("asks a question that nothing above covers"),
    ),
    ("beyond", Repair::Beyond, Some("asks for something that no flow does"), None),
    ("remark", Repair::Remark, Some("says something that asks for nothing"), None),
    ("unclear", Repair::PartMissed, Some("asks for something more, and you cannot tell what"), None),
    ("greeting", Repair::Greeting, Some("says hello"), Some("only says hello")),
    ("thanks", Repair::Thanks, Some("says thank you"), Some("only says thank you")),
    ("goodbye", Repair::Goodbye, Some("is leaving, or needs nothing more"), Some("is leaving")),
    ("help", Repair::Help, Some("asks what the assistant can do"), Some("asks what the assistant can do")),
    ("why", Repair::Why, Some("asks why `question` is needed"), Some("asks why the assistant needs what it asked for")),
    ("repeat", Repair::Repeat, Some("asks to hear the last reply again"), Some("asks to hear the last reply again")),
    ("wait", Repair::Wait, Some("asks for a moment"), Some("asks for a moment")),
    (
        "progress",
        Repair::Status,
        Some("asks how their tasks stand"),
        Some("asks what has been done in this conversation"),
    ),
    ("stop", Repair::Cancel, None, Some("no longer wants the current task")),
    ("stop_all", Repair::CancelAll, Some("wants to drop every task"), Some("wants to drop every task and start over")),
    ("person", Repair::Person, Some("asks for a human"), Some("asks for a human")),
];

pub(crate) fn for_llms() -> impl Iterator<Item = (&'static str, Repair, &'static str)> {
    REPAIRS.into_iter().filter_map(|(name, repair, meaning, _)| Some((name, repair, meaning?)))
}

pub(crate) fn for_own_readers() -> impl Iterator<Item = (&'static str, Repair, &'static str)> {
    REPAIRS.into_iter().filter_map(|(name, repair, _, meaning)| Some((name, repair, meaning?)))
}
