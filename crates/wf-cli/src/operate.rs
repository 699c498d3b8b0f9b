//! The commands that read or act on a data folder.

use serde::Serialize;
use serde_json::json;
use wf_engine::{Kind, Request};
use wf_lang::Json;
use wf_runtime::{Builder, History, JOURNAL_FILE, Replay, SessionList, SessionTest, Turn, Worker};

use crate::args::{self, Decision, Report};
use crate::control::Note;
use crate::link::Link;
use crate::{Stop, print};

/// Runs `work` against the folder, and prints its result as JSON or by `render`.
async fn report<T: Serialize>(
    report: &Report,
    configure: impl FnOnce(Builder) -> Builder,
    work: impl AsyncFnOnce(&Link) -> Result<T, Stop>,
    render: impl FnOnce(&T) -> String,
) -> Result<T, Stop> {
    let data = &report.data.folder;
    if !data.join(JOURNAL_FILE).try_exists().map_err(|error| Stop::Failed(format!("{}: {error}", data.display())))? {
        return Err(Stop::Failed(format!(
            "there is no journal in {}: run a workflow first, or name its folder with --data",
            data.display()
        )));
    }
    let link = Link::open(data, configure(Worker::builder(data).without_timers())).await?;
    let result = work(&link).await;
    link.close().await;
    let result = result?;
    print::out(&if report.json { print::json(&result)? } else { render(&result) });
    Ok(result)
}

pub(crate) async fn sessions(args: args::Sessions) -> Result<(), Stop> {
    let query = [
        ("status", args.status),
        ("limit", Some(args.limit.to_string())),
        ("before", args.before.map(|it| it.to_string())),
    ];
    report(&args.report, |it| it, async |link| Ok(link.get::<SessionList>(&[], &query).await?), print::sessions)
        .await
        .map(drop)
}

pub(crate) async fn show(args: args::Show) -> Result<(), Stop> {
    if args.as_test {
        let get = async |link: &Link| Ok(link.get::<SessionTest>(&[&args.session, "test"], &[]).await?);
        return report(&args.report, |it| it, get, |test| test.script.clone()).await.map(drop);
    }
    report(&args.report, |it| it, async |link| Ok(link.get::<History>(&[&args.session], &[]).await?), print::history)
        .await
        .map(drop)
}

pub(crate) async fn replay(args: args::Replay) -> Result<(), Stop> {
    let query = [("from", args.from.map(|turn| turn.to_string()))];
    let replay = report(
        &args.report,
        |it| it,
        async |link| Ok(link.get::<Replay>(&[&args.session, "replay"], &query).await?),
        print::replay,
    )
    .await?;
    if replay.matches { Ok(()) } else { Err(Stop::Finding) }
}

pub(crate) async fn approve(args: args::Approve) -> Result<(), Stop> {
    let verdict = if args.reject { "Rejected" } else { "Approved" };
    decide(args.decision, Kind::Approval, "approval", json!({"approve": !args.reject}), verdict).await
}

pub(crate) async fn resolve(args: args::Resolve) -> Result<(), Stop> {
    let result = args.done.as_deref().map(serde_json::from_str::<Json>).transpose();
    let result = result.map_err(|error| Stop::Failed(format!("--done takes the tool's result as JSON: {error}")))?;
    let verdict = if args.not_done { "Recorded as not done" } else { "Recorded as done" };
    decide(args.decision, Kind::Operator, "resolution", json!({"happened": !args.not_done, "result": result}), verdict)
        .await
}

async fn decide(decision: Decision, kind: Kind, route: &str, mut body: Json, verdict: &str) -> Result<(), Stop> {
    let Decision { session, request, note, by, tools_at, report: output } = decision;
    let (data, given) = (&output.data.folder, tools_at);
    let tools_at = if given.is_some() { given.clone() } else { Note::read(data)?.tools_at };
    let decided = std::cell::RefCell::new(String::new());
    let work = async |link: &Link| {
        link.check_tools_at(data, given.as_deref())?;
        let mut pending: Vec<Request> = link.get::<History>(&[&session], &[]).await?.summary.requests;
        pending.retain(|it| it.kind == kind);
        let request = match (request, pending.as_slice()) {
            (Some(request), _) => request,
            (None, [only]) => only.id.clone(),
            (None, []) => {
                return Err(Stop::Failed(format!("session `{session}` is not waiting for this; see `wf show`")));
            }
            (None, several) => {
                let listed: Vec<String> = several.iter().map(print::request).collect();
                return Err(Stop::Failed(format!(
                    "name one of the session's requests with --request:\n{}",
                    listed.join("\n")
                )));
            }
        };
        decided.replace(pending.iter().find(|it| it.id == request).map_or(request.clone(), print::called));
        (body["request"], body["note"], body["by"]) =
            (json!(request), json!(note), json!(by.or(std::env::var("USER").ok())));
        Ok(link.post::<Turn>(&[&session, route], body).await?)
    };
    let render = |turn: &Turn| format!("{verdict}: {}\n{}", decided.borrow(), print::turn(turn).join("\n"));
    report(&output, |builder| builder.tools_at(tools_at), work, render).await.map(drop)
}
