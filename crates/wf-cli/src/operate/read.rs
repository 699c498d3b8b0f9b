//! `wf inspector`, `sessions`, `show` and `why`.

use wf_runtime::{History, Reasons, SessionList};
use wf_server::SessionTest;

use super::{finding_unless, text};
use crate::{Stop, args, print};

pub(crate) async fn inspector(report: args::Report) -> Result<(), Stop> {
    let answer: wf_lang::Json = report.linked(async |link| Ok(link.get(&["inspector"], &[]).await?)).await?;
    report.print(&answer, |it| it["link"].as_str().unwrap_or_default().to_owned())
}

pub(crate) async fn sessions(args: args::Sessions) -> Result<(), Stop> {
    let query = [
        ("status", args.status),
        ("workflow", args.workflow),
        ("version", args.version),
        ("flow", args.flow),
        ("state", args.state),
        ("search", args.search),
        ("outdated", text(Some(args.outdated))),
        ("limit", text(Some(args.limit))),
        ("before", text(args.before)),
    ];
    let list: SessionList = args.report.linked(async |link| Ok(link.get(&["sessions"], &query).await?)).await?;
    args.report.print(&list, print::sessions)
}

pub(crate) async fn show(args: args::Show) -> Result<(), Stop> {
    let (report, session, query) = (&args.report, &*args.session, [("reveal", text(Some(args.reveal)))]);
    if args.as_test {
        let test: SessionTest =
            report.linked(async |link| Ok(link.get(&["sessions", session, "test"], &query).await?)).await?;
        return report.print(&test, |test| test.script.trim_end().to_owned());
    }
    let history: History = report.linked(async |link| Ok(link.get(&["sessions", session], &query).await?)).await?;
    report.print(&history, print::history)
}

pub(crate) async fn why(args: args::Why) -> Result<(), Stop> {
    let (path, query) =
        (["sessions", &args.session, "why"], [("turn", text(args.turn)), ("reveal", text(Some(args.reveal)))]);
    let reasons: Reasons = args.report.linked(async |link| Ok(link.get(&path, &query).await?)).await?;
    args.report.print(&reasons, print::reasons)?;
    finding_unless(reasons.diverges_at.is_none())
}
