//! The commands that make a turn in one session.

use serde_json::json;
use wf_engine::{Kind, Request};
use wf_lang::Json;
use wf_runtime::{History, Turn};

use crate::args::{self, Acting, Decision, Signed};
use crate::link::Link;
use crate::{Stop, print};

impl Signed {
    pub(super) fn sign(&self, mut body: Json) -> Json {
        (body["note"], body["by"]) = (json!(self.note), json!(self.by.clone().or(std::env::var("USER").ok())));
        body
    }
}

impl Acting {
    fn print(&self, turn: &Turn, heading: &str) -> Result<(), Stop> {
        self.report.print(turn, |turn| {
            [print::plain(heading)].into_iter().chain(print::turn(turn)).collect::<Vec<_>>().join("\n")
        })
    }

    async fn post(&self, session: &str, route: &str, body: Json) -> Result<Turn, Stop> {
        self.linked(async |link| Ok(link.post(&["sessions", session, route], body).await?)).await
    }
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
    let Decision { session, request, signed } = decision;
    let work = async |link: &Link| {
        let mut pending: Vec<Request> = link.get::<History>(&["sessions", &session], &[]).await?.summary.requests;
        pending.retain(|it| it.kind == kind);
        let request = match (request, pending.as_slice()) {
            (Some(request), _) => request,
            (None, [only]) => only.id.clone(),
            (None, []) => {
                let what = if kind == Kind::Operator { "write whose outcome is unknown" } else { "pending approval" };
                return Err(Stop::Failed(format!("session `{session}` has no {what}; see `wf show`")));
            }
            (None, several) => {
                let listed: Vec<String> = several.iter().map(print::request).collect();
                return Err(Stop::Failed(format!(
                    "name one of the session's requests with --request:\n{}",
                    listed.join("\n")
                )));
            }
        };
        let decided = pending.iter().find(|it| it.id == request).map_or(request.clone(), print::called);
        body["request"] = json!(request);
        Ok((link.post(&["sessions", &session, route], signed.sign(body)).await?, decided))
    };
    let (turn, decided) = signed.acting.linked(work).await?;
    signed.acting.print(&turn, &format!("{verdict}: {decided}"))
}

pub(crate) async fn signal(args: args::Signal) -> Result<(), Stop> {
    let payload = args.payload.as_deref().map(serde_json::from_str::<Json>).transpose();
    let payload =
        payload.map_err(|error| Stop::Failed(format!("the payload is not JSON, in which text has quotes: {error}")))?;
    let body = json!({"signal": args.name, "payload": payload, "id": args.id});
    let work = async |link: &Link| {
        let turn: Turn = link.post(&["sessions", &args.session, "messages"], body).await?;
        // As `wf show` has it, with sensitive values masked.
        let turns = link.get::<History>(&["sessions", &args.session], &[]).await?.turns;
        let mut turns = turns.into_iter().map(|it| it.turn).filter(|it| it.turn <= turn.turn).rev();
        Ok((turns.next().unwrap_or(turn.clone().for_client()), turns.next()))
    };
    let (turn, before) = args.acting.linked(work).await?;
    let is_kept = turn.say.is_empty() && turn.ended.is_empty() && before.is_some_and(|it| it.expects == turn.expects);
    let aside = if is_kept { ". Nothing was waiting for it, so it is kept for later." } else { "" };
    args.acting.print(&turn, &format!("Sent {}{aside}", args.name))
}

pub(crate) async fn reply(args: args::Reply) -> Result<(), Stop> {
    let acting = &args.signed.acting;
    acting.print(&acting.post(&args.session, "reply", args.signed.sign(json!({"text": args.text}))).await?, "Replied")
}

pub(crate) async fn hand_back(args: args::HandBack) -> Result<(), Stop> {
    let (acting, body) = (&args.signed.acting, args.signed.sign(json!({"reset_counters": args.reset_counters})));
    acting.print(&acting.post(&args.session, "hand-back", body).await?, "Handed back")
}

pub(crate) async fn fork(args: args::Fork) -> Result<(), Stop> {
    let turn = args.acting.post(&args.session, "fork", json!({"at": args.at, "session": args.copy})).await?;
    let (at, copy) = (turn.turn.saturating_sub(1), print::shell_word(&turn.session));
    let heading = format!("Forked {} after turn {at}. To continue it, add --session {copy} to `wf run`.", args.session);
    args.acting.print(&turn, &heading)
}
