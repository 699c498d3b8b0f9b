//! Sessions from an export into the journal. Each is replayed first, and stored whole or not at all.

use futures_util::future::join_all;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wf_engine::Record;
use wf_history::{BadLine, ExportReader, Recording};
use wf_lang::Name;
use wf_store::StoreError;

use crate::input::check_id;
use crate::live::Live;
use crate::parts::Parts;
use crate::restores::mark_import;
use crate::{Code, Error, Worker};

const MAX_PROBLEMS: usize = 1_000;

/// What has become of the journal that an export is from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Original {
    /// It may have made writes since.
    WentOn,
    /// No worker has run on it since the export began, and none will.
    Stopped,
}

pub struct Import {
    worker: Worker,
    original: Original,
    reader: ExportReader,
    report: Imported,
    has_stopped: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Imported {
    pub imported: u64,
    /// How many were in the journal already.
    pub present: u64,
    /// The sessions that had a write in flight. Its outcome is now unknown.
    pub unknown: Vec<Name>,
    /// What was left out. Reading stops after 1000.
    pub problems: Vec<Problem>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Problem {
    pub line: Option<u64>,
    pub session: Option<Name>,
    pub cause: String,
}

enum Arrival {
    Imported,
    WithUnknownWrite,
    Present,
}

impl Parts {
    async fn import(&self, recording: Recording, original: Original) -> Result<Arrival, Error> {
        let id = recording.session.clone();
        check_id("a session id", &id)?;
        match self.journal.recording(&id).await {
            Err(error) if error.code == Code::NotFound => {}
            present => return compare(&present?, &recording),
        }
        let (mut live, mut appends) = Live::rebuilt(&id, self.as_copy(recording.clone(), original))?;
        let is_writing = live.session.in_flight().is_some_and(|call| call.key.is_some());
        let arrival = if is_writing { Arrival::WithUnknownWrite } else { Arrival::Imported };
        appends.extend(live.disown(&id, self.journal.now())?);
        match self.journal.store.append_all(appends).await {
            // An export may have a session twice.
            Err(StoreError::Conflict { .. }) => compare(&self.journal.recording(&id).await?, &recording),
            appended => Ok(appended.map(|()| arrival)?),
        }
    }

    fn as_copy(&self, mut recording: Recording, original: Original) -> Recording {
        if let Some((_, last)) = recording.records.last_mut() {
            last.restores = self.restores.count();
        }
        if original == Original::WentOn {
            mark_import(&mut recording, self.journal.now().as_millisecond());
        }
        recording
    }
}

/// The session may have gone on since it was exported or imported.
fn compare(present: &Recording, imported: &Recording) -> Result<Arrival, Error> {
    let unmarked = |(_, record): &(_, Record)| Record { copy: None, restores: 0, ..record.clone() };
    if imported.records.iter().map(unmarked).eq(present.records.iter().map(unmarked).take(imported.records.len())) {
        return Ok(Arrival::Present);
    }
    Err(Error::new(Code::IdConflict, "the journal has a session of that name with other turns; erase that one first"))
}

impl Worker {
    pub fn import(&self, original: Original) -> Import {
        Import {
            original,
            worker: self.clone(),
            reader: ExportReader::default(),
            report: Imported::default(),
            has_stopped: false,
        }
    }
}

impl Import {
    /// Takes the next bytes of the export. False once there is no point in giving it more.
    pub async fn feed(&mut self, bytes: &[u8]) -> Result<bool, Error> {
        if !self.has_stopped {
            let lines = self.reader.feed(bytes);
            self.take(lines).await?;
        }
        Ok(!self.has_stopped)
    }

    pub async fn finish(mut self) -> Result<Imported, Error> {
        if !self.has_stopped {
            let lines = std::mem::take(&mut self.reader).finish();
            self.take(lines).await?;
        }
        Ok(self.report)
    }

    async fn take(&mut self, lines: Vec<Result<Recording, BadLine>>) -> Result<(), Error> {
        let (parts, report, original) = (&self.worker.parts, &mut self.report, self.original);
        let _alone = parts.journal.alone().await?;
        let mut imports = Vec::new();
        for line in lines {
            match line {
                Ok(recording) => {
                    for (workflow, _) in recording.records.iter().filter(|it| !parts.journal.has(&it.0)) {
                        parts.journal.keep(workflow).await?;
                    }
                    imports.push(async { (recording.session.clone(), parts.import(recording, original).await) });
                }
                Err(bad @ BadLine { line: 1, is_fatal: true, .. }) => {
                    return Err(Error::invalid(bad.to_string()));
                }
                Err(BadLine { line, session, cause, is_fatal }) => {
                    report.problems.push(Problem { line: Some(line), session, cause });
                    self.has_stopped |= is_fatal;
                }
            }
        }
        // Side by side, so that they share a commit.
        for (session, arrival) in join_all(imports).await {
            match arrival {
                Ok(Arrival::Present) => report.present += 1,
                Ok(Arrival::Imported) => report.imported += 1,
                Ok(Arrival::WithUnknownWrite) => {
                    report.imported += 1;
                    report.unknown.push(session);
                }
                Err(error) if error.code == Code::Unavailable => return Err(error),
                Err(error) => {
                    report.problems.push(Problem { line: None, session: Some(session), cause: error.message })
                }
            }
        }
        report.problems.truncate(MAX_PROBLEMS);
        self.has_stopped |= report.problems.len() == MAX_PROBLEMS;
        Ok(())
    }
}
