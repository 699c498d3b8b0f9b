//! `wf replay`, of a data folder or of an export.

use std::path::Path;

use futures_util::TryStreamExt;
use serde_json::json;
use wf_history::{BadLine, ExportReader, Recording, Unreadable};
use wf_runtime::{Replay, Sight, Survey};

use super::data::read_pieces;
use super::{failed, finding_unless, text};
use crate::{Stop, args, load, print};

pub(crate) async fn replay(args: args::Replay) -> Result<(), Stop> {
    match (&args.session, &args.against) {
        (Some(session), None) => replay_one(&args, session).await,
        _ => survey(&args).await,
    }
}

async fn replay_one(args: &args::Replay, session: &str) -> Result<(), Stop> {
    let replay: Replay = match &args.export {
        Some(file) => {
            find(file, session).await?.replay(args.from, if args.reveal { Sight::Revealed } else { Sight::Masked })?
        }
        None => {
            let query = [("from", text(args.from)), ("reveal", text(Some(args.reveal)))];
            args.report.linked(async |link| Ok(link.get(&["sessions", session, "replay"], &query).await?)).await?
        }
    };
    args.report.print(&replay, print::replay)?;
    finding_unless(replay.matches)
}

async fn survey(args: &args::Replay) -> Result<(), Stop> {
    let against = args.against.as_deref().map(load).transpose()?;
    let (against, mut survey) = (against.as_ref(), Survey::new(against.as_ref()));
    match (&args.export, &args.session) {
        (Some(file), Some(session)) => survey.add(Ok(find(file, session).await?), against),
        (Some(file), None) => {
            let unreadable = |bad: BadLine| Unreadable { cause: bad.to_string(), session: bad.session };
            read_export(file, |line| survey.add(line.map_err(unreadable), against)).await?
        }
        (None, session) => {
            let body = json!({"sessions": session.as_ref().map(|it| [it]), "against": against.map(|it| &it.sources)});
            survey = args.report.linked(async |link| Ok(link.post(&["replay"], body).await?)).await?;
        }
    }
    // With nothing compared, silence would pass for agreement.
    if let Some(against) = against.filter(|_| survey.matches && survey.same == 0 && survey.skipped > 0) {
        return Err(Stop::Failed(format!("no session to replay is a run of `{}`; forks do not count", against.name)));
    }
    args.report.print(&survey, print::survey)?;
    finding_unless(survey.matches)
}

async fn read_export(file: &Path, mut take: impl FnMut(Result<Recording, BadLine>)) -> Result<(), Stop> {
    let (mut pieces, mut reader) = (read_pieces(file).await?, ExportReader::default());
    let mut take_all = |lines: Vec<Result<Recording, BadLine>>| {
        lines.into_iter().try_for_each(|line| match line {
            Err(bad) if bad.is_fatal => Err(failed(file, bad)),
            line => {
                take(line);
                Ok(())
            }
        })
    };
    while let Some(piece) = pieces.try_next().await.map_err(|error| failed(file, error))? {
        take_all(reader.feed(&piece))?;
    }
    take_all(reader.finish())
}

async fn find(file: &Path, session: &str) -> Result<Recording, Stop> {
    let (mut found, mut problem) = (None, None);
    read_export(file, |line| match line {
        Ok(recording) if *recording.session == *session => found = Some(recording),
        Err(bad) if bad.session.as_deref().is_none_or(|it| it == session) => _ = problem.get_or_insert(bad),
        _ => {}
    })
    .await?;
    let problem = problem.map(|bad| format!("; {bad}")).unwrap_or_default();
    found.ok_or_else(|| failed(file, format_args!("no session `{session}` can be read{problem}")))
}
