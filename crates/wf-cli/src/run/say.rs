//! `wf run --say`: one turn.

use serde_json::json;
use wf_engine::Attempt;
use wf_runtime::{Builder, Code, History, Turn, random_id};

use crate::args::Run;
use crate::control::Note;
use crate::link::Link;
use crate::{Stop, print};

pub(super) async fn say(args: &Run, builder: Builder, workflow: &str, text: &str) -> Result<(), Stop> {
    let session = args.session.clone().map_or_else(|| random_id(4), Ok)?;
    let link = Link::open(&args.data, builder).await?;
    let exchange = async {
        link.check_tools_at(&args.data, args.tools_at.as_deref())?;
        if let (Link::Local(_), None) = (&link, &args.data.store) {
            Note::new(args.tools_at.clone()).write(&args.data.folder)?;
        }
        let read = async || link.get::<History>(&["sessions", &session], &[("reveal", Some("true".into()))]).await;
        let history = match read().await {
            Ok(history) => Some(history),
            Err(error) if error.code == Code::NotFound => None,
            Err(error) => return Err(error.into()),
        };
        // The user wrote this message before seeing whatever has been said since their last one.
        let is_theirs = |it: &&wf_runtime::Exchange| {
            matches!(it.input, Some(wf_engine::Event::Message { .. } | wf_engine::Event::Typed(_)))
                && it.turn.slots.is_some()
        };
        let after = history.iter().flat_map(|it| &it.turns).rfind(is_theirs).map_or(0, |it| it.turn.turn);
        let sent: Turn = link
            .post(
                &["sessions", &session, "messages"],
                json!({"workflow": workflow, "text": text, "after": after, "language": args.language}),
            )
            .await?;
        // A deadline or an interrupted write may have made a turn just before this one.
        let mut missed = Vec::new();
        if sent.turn > after + 1 {
            missed = read().await?.turns;
            missed.retain(|it| (after + 1..sent.turn).contains(&it.turn.turn));
        }
        Ok::<_, Stop>((missed, sent))
    };
    let result = exchange.await;
    link.close().await;
    let (missed, turn) = result?;
    if args.json {
        print::out(&print::json(&turn)?);
    } else {
        missed.iter().flat_map(|it| &it.turn.say).chain(&turn.say).for_each(|text| print::out(&print::plain(text)));
        args.session.is_none().then(|| print::err(&format!("(to continue, add --session {session})")));
    }
    turn.models.iter().find_map(Attempt::misconfiguration).map_or(Ok(()), |cause| Err(Stop::Failed(cause)))
}
