//! A table of sessions.

use wf_runtime::{SessionList, Summary};

use super::{place, plain, table, time, word};

/// Enough of a hash to tell versions apart.
const VERSION_CHARS: usize = 8;

pub(crate) fn sessions(list: &SessionList) -> String {
    if list.sessions.is_empty() {
        return "No sessions.".into();
    }
    let row = |it: &Summary| {
        let (place, turn) = (place(it.flow.as_deref(), it.state.as_deref()), it.turn.map(|turn| turn.to_string()));
        let cells = [
            Some(plain(&it.session)),
            it.workflow.as_deref().map(str::to_owned),
            it.version.as_deref().map(|it| it.chars().take(VERSION_CHARS).collect()),
            Some(word(it.status) + if it.fork_of.is_some() { " (fork)" } else { "" }),
            place,
            turn,
            it.updated.map(time),
        ];
        cells.map(|cell| cell.unwrap_or("-".into()))
    };
    let heading = ["SESSION", "WORKFLOW", "VERSION", "STATUS", "AT", "TURNS", "UPDATED"];
    let more = list.next.map(|next| format!("\nFor more, add --before {next}"));
    table(heading, list.sessions.iter().map(row)) + &more.unwrap_or_default()
}
