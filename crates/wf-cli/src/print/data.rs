//! What came of an import, an export or an erasure.

use wf_history::LeftOut;
use wf_lang::Name;
use wf_runtime::{Erased, Imported};

use super::{count, plain};

const MAX_NAMED: usize = 50;

fn names(sessions: &[Name]) -> String {
    let more = sessions.len().checked_sub(MAX_NAMED + 1).map(|more| format!(" and {} more", more + 1));
    plain(&sessions[..sessions.len().min(MAX_NAMED)].join(", ")) + &more.unwrap_or_default()
}

pub(super) fn listed(heading: &str, sessions: &[Name]) -> Option<String> {
    (!sessions.is_empty()).then(|| format!("{heading}: {}", names(sessions)))
}

pub(crate) fn imported(report: &Imported) -> String {
    let problems = report.problems.iter().map(|it| {
        let line = it.line.map(|line| format!("line {line}: ")).unwrap_or_default();
        let session = it.session.as_ref().map(|session| format!("session {session}: ")).unwrap_or_default();
        plain(&format!("{line}{session}{}", it.cause))
    });
    let present = Some(report.present).filter(|it| *it > 0).map(|present| format!("; {present} already there"));
    let total = format!("Imported {}{}.", count(report.imported as usize, "session"), present.unwrap_or_default());
    let unknown = listed("A write was in flight, and waits for `wf resolve`, in", &report.unknown);
    problems.chain([total]).chain(unknown).collect::<Vec<_>>().join("\n")
}

const DOUBTFUL: &str = "Left, since the value was not accepted there, or another customer's was too";
const UNREADABLE: &str = "Damaged, and so not searched";

pub(crate) fn left_out(left: &LeftOut) -> impl Iterator<Item = String> {
    [listed(DOUBTFUL, &left.doubtful), listed(UNREADABLE, &left.unreadable)].into_iter().flatten()
}

pub(crate) fn erased(report: &Erased) -> String {
    let mentioned: Vec<Name> = report.mentioned.iter().filter(|it| !report.doubtful.contains(it)).cloned().collect();
    let total =
        format!("{} {}", if report.dry_run { "Would erase" } else { "Erased" }, count(report.erased.len(), "session"));
    let lines = [
        listed(&total, &report.erased).or(Some(format!("{total}."))),
        (report.memories > 0).then(|| format!("With them, {} of memory.", count(report.memories, "record"))),
        (!report.broken_notes.is_empty())
            .then(|| plain(&format!("Notes that cannot be read, and so stay:\n{}", report.broken_notes.join("\n")))),
        listed("Among them, because they had recalled what is erased", &report.recalled),
        listed("Left with a copy from memory, as another customer's or with something pending", &report.copies_left),
        listed(DOUBTFUL, &report.doubtful),
        listed("Not this customer's, but they hold the same text", &mentioned),
        listed(UNREADABLE, &report.unreadable),
    ];
    lines.into_iter().flatten().collect::<Vec<_>>().join("\n")
}
