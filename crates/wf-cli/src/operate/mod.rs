//! The commands that read or act on a data folder.

pub(crate) mod act;
pub(crate) mod audit;
pub(crate) mod backup;
pub(crate) mod data;
pub(crate) mod memory;
pub(crate) mod read;
pub(crate) mod replay;
pub(crate) mod tasks;

use std::path::Path;

use serde::Serialize;
use wf_runtime::{JOURNAL_FILE, Worker};

use crate::args::{Acting, Report};
use crate::control::Note;
use crate::link::Link;
use crate::{Stop, print};

fn failed(path: &Path, cause: impl std::fmt::Display) -> Stop {
    Stop::Failed(format!("{}: {cause}", path.display()))
}

/// Makes the folder and its journal if there are none.
async fn in_any_folder<T>(
    data: &Path,
    tools_at: Option<String>,
    work: impl AsyncFnOnce(&Link) -> Result<T, Stop>,
) -> Result<T, Stop> {
    let link = Link::open(data, Worker::builder(data).without_timers().tools_at(tools_at)).await?;
    let result = work(&link).await;
    link.close().await;
    result
}

fn check_journal(data: &Path) -> Result<(), Stop> {
    if data.join(JOURNAL_FILE).try_exists().map_err(|error| failed(data, error))? {
        return Ok(());
    }
    let data = data.display();
    Err(Stop::Failed(format!("there is no journal in {data}: run a workflow first, or name its folder with --data")))
}

impl Report {
    async fn linked<T>(&self, work: impl AsyncFnOnce(&Link) -> Result<T, Stop>) -> Result<T, Stop> {
        check_journal(&self.data.folder)?;
        in_any_folder(&self.data.folder, None, work).await
    }

    fn print<T: Serialize>(&self, result: &T, render: impl FnOnce(&T) -> String) -> Result<(), Stop> {
        print::out(&if self.json { print::json(result)? } else { render(result) });
        Ok(())
    }
}

impl Acting {
    /// With the tools that the folder's sessions have been calling.
    async fn linked<T>(&self, work: impl AsyncFnOnce(&Link) -> Result<T, Stop>) -> Result<T, Stop> {
        let data = &self.report.data.folder;
        check_journal(data)?;
        let tools_at = if self.tools_at.is_some() { self.tools_at.clone() } else { Note::read(data)?.tools_at };
        let checked = async |link: &Link| {
            link.check_tools_at(data, self.tools_at.as_deref())?;
            work(link).await
        };
        in_any_folder(data, tools_at, checked).await
    }
}

fn finding_unless(is_fine: bool) -> Result<(), Stop> {
    if is_fine { Ok(()) } else { Err(Stop::Finding) }
}

fn text(value: Option<impl ToString>) -> Option<String> {
    value.map(|it| it.to_string())
}
