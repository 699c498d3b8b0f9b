//! `wf restart` and `wf cancel`.

use futures_util::{StreamExt, stream};
use serde::Serialize;
use serde_json::json;
use wf_lang::Name;
use wf_runtime::{Error, SessionList, Turn};

use super::{finding_unless, text};
use crate::link::Link;
use crate::{Stop, args, print};

/// So that one session's slow tool does not hold up an urgent fix.
const AT_ONCE: usize = 32;

#[derive(Default, Serialize)]
struct Outcome {
    done: Vec<Turn>,
    refused: Vec<Refusal>,
}

#[derive(Serialize)]
struct Refusal {
    session: Name,
    error: Error,
}

/// Each with the version that it has to be on still.
async fn targets(link: &Link, args: &args::Tasks) -> Result<Vec<(Name, Option<Name>)>, Error> {
    let mut targets: Vec<_> = args.sessions.iter().map(|it| (Name::from(&**it), None)).collect();
    let mut page = args.outdated.then_some(None);
    while let Some(before) = page {
        let query = [
            ("outdated", text(Some(true))),
            ("workflow", args.workflow.clone()),
            ("version", args.version.clone()),
            ("limit", text(Some(1000))),
            ("before", text(before)),
        ];
        let list: SessionList = link.get(&["sessions"], &query).await?;
        targets.extend(list.sessions.into_iter().map(|it| (it.session, it.version)));
        page = list.next.map(Some);
    }
    Ok(targets)
}

pub(crate) async fn order(args: args::Tasks, route: &str, verb: &str) -> Result<(), Stop> {
    let work = async |link: &Link| {
        let orders = stream::iter(targets(link, &args).await?).map(async |(session, version)| {
            let result = link.post(&["sessions", &session, route], args.signed.sign(json!({"version": version}))).await;
            result.map_err(|error| Refusal { session, error })
        });
        Ok(orders.buffered(AT_ONCE).collect::<Vec<_>>().await)
    };
    let mut outcome = Outcome::default();
    for result in args.signed.acting.linked(work).await? {
        match result {
            Ok(turn) => outcome.done.push(turn),
            Err(refusal) if args.sessions.len() == 1 => return Err(refusal.error.into()),
            Err(refusal) => outcome.refused.push(refusal),
        }
    }
    args.signed.acting.report.print(&outcome, |Outcome { done, refused }| {
        let done = done
            .iter()
            .flat_map(|it| [print::plain(&format!("{verb} {}", it.session))].into_iter().chain(print::turn(it)));
        let refused = refused.iter().map(|it| print::plain(&format!("Left {}: {}", it.session, it.error)));
        let total = format!(
            "{verb} the tasks of {}, and left {}.",
            print::count(outcome.done.len(), "session"),
            outcome.refused.len()
        );
        done.chain(refused).chain([total]).collect::<Vec<_>>().join("\n")
    })?;
    finding_unless(outcome.refused.is_empty())
}
