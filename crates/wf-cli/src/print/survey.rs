//! What came of replaying many sessions.

use wf_history::{Change, Survey, WhatIf, WriteChange};

use super::{count, line, plain};

fn write(write: &WriteChange) -> String {
    let (tool, args) = (&write.tool, write.now.as_ref().or(write.recorded.as_ref()).cloned().unwrap_or_default());
    let text = match (write.change, &write.recorded) {
        (Change::Added, _) => format!("would be made: {tool} {args}"),
        (Change::Removed, _) => format!("would not be made: {tool} {args}"),
        (Change::Changed, Some(recorded)) => format!("would change: {tool} {recorded}\nto: {tool} {args}"),
        _ => format!("depends on that answer: {tool} {args}"),
    };
    line("write", &text)
}

fn what_if(it: &WhatIf) -> String {
    let how = if it.difference.wording_only { "is worded otherwise" } else { "differs" };
    let side =
        |label, lines: &[String]| line(label, &if lines.is_empty() { "nothing".into() } else { lines.join("\n") });
    let mut lines = vec![
        format!("session {} {how} from turn {}", plain(&it.session), it.difference.turn),
        side("recorded", &it.difference.recorded),
        side("now", &it.difference.now),
    ];
    lines.extend(it.needs.iter().map(|needs| line("needs", &format!("{needs}, which was never recorded"))));
    lines.extend(it.writes.iter().map(write));
    lines.join("\n")
}

pub(crate) fn survey(survey: &Survey) -> String {
    let unreadable = survey.unreadable.iter().map(|it| match &it.session {
        Some(session) => plain(&format!("session {session} does not replay: {}", it.cause)),
        None => plain(&it.cause),
    });
    let (different, same) = (&survey.different, survey.same as usize);
    let worded = different.iter().filter(|it| it.difference.wording_only).count();
    let broken = survey.unreadable.iter().filter(|it| it.session.is_some()).count();
    let counts = [
        (same, "went as recorded"),
        (different.len() - worded, "would take another course"),
        (worded, "would only be worded otherwise"),
        (broken, "could not be replayed"),
    ];
    let counts: Vec<_> = counts.iter().filter(|it| it.0 > 0).map(|(count, what)| format!("{count} {what}")).collect();
    let mut total = format!("Replayed {}", count(same + different.len() + broken, "session"));
    total.extend(survey.against.iter().map(|version| format!(" against version {version}")));
    total += &if counts.is_empty() { ".".into() } else { format!(": {}.", counts.join(", ")) };
    if survey.against.is_some() {
        let writes = || different.iter().flat_map(|it| &it.writes);
        let open = writes().filter(|it| it.change == Change::Undecided).count();
        total += &format!("\n{} would change", count(writes().count() - open, "write"));
        total += &if open > 0 { format!(", and {open} cannot be told.") } else { ".".into() };
    }
    if survey.skipped > 0 {
        total += &format!("\nLeft out, as forks or runs of another workflow: {}.", survey.skipped);
    }
    different.iter().map(what_if).chain(unreadable).chain([total]).collect::<Vec<_>>().join("\n\n")
}
