//! What a past costs: a session that has grown long, and replaying many.

use std::path::Path;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use wf_history::{ExportReader, Survey};
use wf_runtime::{Selection, Worker};

use crate::Failure;
use crate::durable::{Door, drive};
use crate::measure::percentile;
use crate::workload::{self, TURNS};

/// A whole number of refunds and of the stretches between checkpoints, around turn 10 and around turn 10,000.
const WINDOW: usize = 18;
const LONG: usize = 10_008;
/// Each window is taken in this many sessions, since one has too few turns to time.
const SESSIONS: usize = 16;

async fn export(worker: &Worker, sessions: Option<Vec<String>>) -> Result<Vec<u8>, Failure> {
    let mut selection = Selection::default();
    selection.sessions = sessions.map(|all| all.into_iter().map(Into::into).collect());
    let (mut export, mut bytes) = (worker.export(selection).await?, Vec::new());
    while let Some(piece) = export.next().await? {
        bytes.extend(piece);
    }
    Ok(bytes)
}

fn sessions(prefix: &str) -> Vec<String> {
    (0..SESSIONS).map(|index| format!("{prefix}{index}")).collect()
}

/// The session's next turns, one at a time. Gives their times.
async fn window(worker: &Worker, session: &str) -> Result<Vec<Duration>, Failure> {
    let mut latencies = Vec::new();
    for turn in TURNS.into_iter().cycle().take(WINDOW) {
        let began = Instant::now();
        workload::take(worker, session, turn).await?;
        latencies.push(began.elapsed());
    }
    Ok(latencies)
}

pub(crate) async fn long(data: &Path) -> Result<Value, Failure> {
    let worker = workload::builder(data)?.start().await?;
    let grow = async |index| {
        for turn in TURNS.into_iter().cycle().take(LONG - WINDOW) {
            workload::take(&worker, &format!("old{index}"), turn).await?;
        }
        Ok::<_, Failure>(())
    };
    futures_util::future::try_join_all((0..SESSIONS).map(grow)).await?;
    let grown = export(&worker, Some(sessions("old"))).await?.len();
    worker.stop().await;
    // A new worker, so that loading a session counts too. The two kinds take turns, since the disk's speed drifts.
    let (worker, mut early, mut late) = (workload::builder(data)?.start().await?, Vec::new(), Vec::new());
    for (new, old) in sessions("new").iter().zip(&sessions("old")) {
        early.extend(window(&worker, new).await?);
        late.extend(window(&worker, old).await?);
    }
    let mut result = json!({"benchmark": "long-session"});
    for (name, prefix, before, mut times) in [("turn_10", "new", 0, early), ("turn_10000", "old", grown, late)] {
        let bytes = (export(&worker, Some(sessions(prefix))).await?.len() - before) / times.len();
        result[name] =
            json!({"p50_ms": percentile(&mut times, 50), "p99_ms": percentile(&mut times, 99), "bytes": bytes});
    }
    worker.stop().await;
    Ok(result)
}

pub(crate) async fn replay(data: &Path) -> Result<Value, Failure> {
    let worker = workload::builder(data)?.start().await?;
    let turns = drive([Door::Direct(worker.clone())].into(), 64, Duration::from_secs(4)).await?.len();
    let rate = |survey: Survey, began: Instant| match survey.matches && survey.same as usize * TURNS.len() == turns {
        true => Ok((turns as f64 / began.elapsed().as_secs_f64()).round() as u64),
        false => Err("a session did not replay"),
    };
    let began = Instant::now();
    let from_journal = rate(worker.survey(Selection::default(), None).await?, began)?;
    let recordings =
        ExportReader::default().feed(&export(&worker, None).await?).into_iter().collect::<Result<Vec<_>, _>>()?;
    worker.stop().await;
    let (mut survey, began) = (Survey::new(None), Instant::now());
    recordings.into_iter().for_each(|it| survey.add(Ok(it), None));
    Ok(
        json!({"benchmark": "replay", "turns": turns, "turns_per_s": from_journal, "in_memory_turns_per_s": rate(survey, began)?}),
    )
}
