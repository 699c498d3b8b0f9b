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
use wf_runtime::Builder;

use crate::args::{Acting, Data, Report};
use crate::control::Note;
use crate::link::Link;
use crate::{Stop, print};

fn failed(path: &Path, cause: impl std::fmt::Display) -> Stop {
    Stop::Failed(format!("{}: {cause}", path.display()))
}

async fn linked<T>(data: &Data, builder: Builder, work: impl AsyncFnOnce(&Link) -> Result<T, Stop>) -> Result<T, Stop> {
    let link = Link::open(data, builder.without_timers()).await?;
    let result = work(&link).await;
    link.close().await;
    result
}

impl Report {
    async fn linked<T>(&self, work: impl AsyncFnOnce(&Link) -> Result<T, Stop>) -> Result<T, Stop> {
        linked(&self.data, self.data.builder()?.without_creating(), work).await
    }

    /// Makes the journal if there is none.
    async fn linked_anyway<T>(&self, work: impl AsyncFnOnce(&Link) -> Result<T, Stop>) -> Result<T, Stop> {
        linked(&self.data, self.data.builder()?, work).await
    }

    fn print<T: Serialize>(&self, result: &T, render: impl FnOnce(&T) -> String) -> Result<(), Stop> {
        print::out(&if self.json { print::json(result)? } else { render(result) });
        Ok(())
    }
}

impl Acting {
    /// With the tools that the folder's sessions have been calling.
    async fn linked<T>(&self, work: impl AsyncFnOnce(&Link) -> Result<T, Stop>) -> Result<T, Stop> {
        let data = &self.report.data;
        // A database keeps that itself.
        let is_known = self.tools_at.is_some() || data.store.is_some();
        let tools_at = if is_known { self.tools_at.clone() } else { Note::read(&data.folder)?.tools_at };
        let checked = async |link: &Link| {
            link.check_tools_at(data, self.tools_at.as_deref())?;
            work(link).await
        };
        linked(data, data.builder()?.without_creating().tools_at(tools_at), checked).await
    }
}

fn finding_unless(is_fine: bool) -> Result<(), Stop> {
    if is_fine { Ok(()) } else { Err(Stop::Finding) }
}

fn text(value: Option<impl ToString>) -> Option<String> {
    value.map(|it| it.to_string())
}
