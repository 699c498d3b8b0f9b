//! `wf memory list`, `search`, `validate` and `forget`.

mod moving;

use serde_json::json;
use wf_runtime::{MemoryChange, MemoryList};

use super::{failed, text};
use crate::args::Report;
use crate::args::memory::{Choice, List, Memory};
use crate::link::Link;
use crate::{Stop, print};

pub(crate) async fn memory(command: Memory) -> Result<(), Stop> {
    match command {
        Memory::List(args) => list(args, None).await,
        Memory::Search { words, list: args } => list(args, Some(words.join(" "))).await,
        Memory::Validate(choice) => change(choice, "validate", "Validated").await,
        Memory::Forget(choice) => change(choice, "forget", "Forgot").await,
        Memory::Export { scope, output, report } => moving::export(scope, output, report).await,
        Memory::Import { file, report } => moving::import(&file, report).await,
        Memory::Connect { home } => moving::connect(home).await,
    }
}

fn check_folder(report: &Report) -> Result<(), Stop> {
    match report.data.folder.is_dir() {
        true => Ok(()),
        false => Err(failed(
            &report.data.folder,
            "there is no such data folder: run a workflow first, or name it with --data",
        )),
    }
}

/// Memory can be connected or imported before any workflow has run, so there may be no journal yet.
async fn linked<T>(report: &Report, work: impl AsyncFnOnce(&Link) -> Result<T, Stop>) -> Result<T, Stop> {
    check_folder(report)?;
    report.linked_anyway(work).await
}

pub(super) fn warn_of(broken: &[String]) {
    broken.iter().for_each(|note| print::err(&print::plain(&format!("warning: left alone: {note}"))));
}

async fn list(List { scope, min_trust, limit, reveal, report }: List, words: Option<String>) -> Result<(), Stop> {
    let query = [
        ("workflow", scope.workflow),
        ("memory", scope.memory),
        ("subject", scope.subject),
        ("query", words),
        ("min_trust", min_trust),
        ("limit", text(Some(limit))),
        ("reveal", text(reveal.then_some(true))),
    ];
    let list: MemoryList = linked(&report, async |link| Ok(link.get(&["memories"], &query).await?)).await?;
    warn_of(&list.broken);
    report.print(&list, print::memories)
}

async fn change(Choice { ids, subject, by, report }: Choice, act: &str, done: &str) -> Result<(), Stop> {
    let body = json!({"ids": ids, "subject": subject, "by": by.filter(|it| !it.is_empty())});
    let change: MemoryChange = linked(&report, async |link| Ok(link.post(&["memories", act], body).await?)).await?;
    warn_of(&change.broken);
    report.print(&change, |it| print::memory_change(done, it))
}
