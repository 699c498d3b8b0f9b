//! Sessions as JSON Lines, with all that it takes to replay them. `docs/guides/data.md` has the format.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use wf_engine::Record;
use wf_lang::{Name, Sources, Workflow};

use crate::Recording;

const FORMAT: u32 = 1;
/// A line holds a whole session.
pub const MAX_LINE_BYTES: usize = 256 << 20;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Line<'a> {
    Export {
        format: u32,
    },
    Version {
        hash: Name,
        workflow: Name,
        sources: Cow<'a, Sources>,
    },
    Session {
        id: Name,
        records: Vec<Cow<'a, Record>>,
    },
    /// Stands in for a session that could not be read.
    Damaged {
        id: Name,
        cause: String,
    },
    End {
        sessions: u64,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        left_out: Option<LeftOut>,
    },
}

/// The sessions that an export of a customer's does not hold, though they may be theirs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct LeftOut {
    pub doubtful: Vec<Name>,
    /// Too damaged to tell.
    pub unreadable: Vec<Name>,
}

impl Line<'_> {
    fn write(&self, out: &mut Vec<u8>) {
        // No key is other than text, and a vector takes every byte.
        let _ = serde_json::to_writer(&mut *out, self);
        out.push(b'\n');
    }
}

#[derive(Default)]
pub struct ExportWriter {
    versions: HashSet<Name>,
    sessions: u64,
}

impl ExportWriter {
    pub fn begin(out: &mut Vec<u8>) -> Self {
        Line::Export { format: FORMAT }.write(out);
        Self::default()
    }

    pub fn session(&mut self, recording: &Recording, out: &mut Vec<u8>) {
        for (workflow, _) in recording.records.iter().filter(|it| self.versions.insert(it.0.hash.clone())) {
            let sources = Cow::Borrowed(&workflow.sources);
            Line::Version { hash: workflow.hash.clone(), workflow: workflow.name.clone(), sources }.write(out);
        }
        let records = recording.records.iter().map(|it| Cow::Borrowed(&it.1)).collect();
        Line::Session { id: recording.session.clone(), records }.write(out);
        self.sessions += 1;
    }

    pub fn damaged(&mut self, id: Name, cause: String, out: &mut Vec<u8>) {
        Line::Damaged { id, cause }.write(out);
    }

    pub fn end(&self, left_out: LeftOut, out: &mut Vec<u8>) {
        let left_out = Some(left_out).filter(|it| *it != LeftOut::default());
        Line::End { sessions: self.sessions, left_out }.write(out);
    }
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct BadLine {
    pub line: u64,
    pub session: Option<Name>,
    pub cause: String,
    /// The lines after it cannot be read either.
    pub is_fatal: bool,
}

/// Takes an export in pieces of any size.
#[derive(Default)]
pub struct ExportReader {
    partial: Vec<u8>,
    line: u64,
    versions: HashMap<Name, Arc<Workflow>>,
    /// The sessions since the first line; `None` before it, and after the last.
    sessions: Option<u64>,
    has_begun: bool,
    has_failed: bool,
}

impl ExportReader {
    /// The sessions and the bad lines that these bytes complete. Nothing more can be read after a fatal line.
    pub fn feed(&mut self, bytes: &[u8]) -> Vec<Result<Recording, BadLine>> {
        let mut found = Vec::new();
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            if self.has_failed {
                break;
            }
            self.partial.extend(piece);
            // What is no export is refused before much of it is held.
            let limit = if self.sessions.is_some() { MAX_LINE_BYTES } else { 4096 };
            if piece.ends_with(b"\n") || self.partial.len() > limit {
                found.extend(self.take_line().transpose());
            }
            self.has_failed = matches!(found.last(), Some(Err(BadLine { is_fatal: true, .. })));
        }
        found
    }

    pub fn finish(mut self) -> Vec<Result<Recording, BadLine>> {
        let mut found: Vec<_> = self.take_line().transpose().into_iter().collect();
        match (self.has_begun, self.sessions) {
            _ if self.has_failed => {}
            (false, _) if found.is_empty() => found.push(Err(self.bad(None, "it is empty, and no export", true))),
            (_, Some(_)) => found.push(Err(self.bad(None, "the export is cut short: it has no `end` line", false))),
            _ => {}
        }
        found
    }

    fn bad(&self, session: Option<Name>, cause: impl Into<String>, is_fatal: bool) -> BadLine {
        BadLine { line: self.line, session, cause: cause.into(), is_fatal }
    }

    fn take_line(&mut self) -> Result<Option<Recording>, BadLine> {
        let bytes = std::mem::take(&mut self.partial);
        self.line += u64::from(!bytes.is_empty() || self.line == 0);
        let bytes = wf_lang::without_bom(&bytes).trim_ascii();
        if bytes.is_empty() {
            return Ok(None);
        } else if bytes.len() > MAX_LINE_BYTES {
            return Err(self.bad(None, format!("it is longer than {} MiB", MAX_LINE_BYTES >> 20), true));
        }
        match (serde_json::from_slice(bytes), self.sessions) {
            (Ok(Line::Export { format }), _) if format != FORMAT => {
                return Err(self.bad(
                    None,
                    format!("the export has format {format}, and this wf reads format {FORMAT}: upgrade wf"),
                    true,
                ));
            }
            (Ok(Line::Export { .. }), before) => {
                (self.has_begun, self.sessions) = (true, Some(0));
                before.map_or(Ok(()), |_| Err(self.bad(None, "the export before this one is cut short", false)))?;
            }
            (_, None) if bytes.contains(&0) => {
                return Err(self.bad(None, "it is not UTF-8 text; save it as UTF-8", true));
            }
            (_, None) => {
                return Err(self.bad(None, "an export begins with the line {\"export\":{\"format\":1}}", true));
            }
            (Ok(Line::Version { hash, sources, .. }), _) => self.add_version(hash, &sources)?,
            (Ok(Line::Session { id, records }), Some(count)) => {
                self.sessions = Some(count + 1);
                return self.recording(id, records).map(Some);
            }
            (Ok(Line::Damaged { id, cause }), _) => {
                return Err(self.bad(Some(id), format!("it was left out of the export: {cause}"), false));
            }
            (Ok(Line::End { sessions, .. }), Some(count)) => {
                self.sessions = None;
                if sessions != count {
                    return Err(self.bad(
                        None,
                        format!("the export had {sessions} sessions, and {count} could be read"),
                        false,
                    ));
                }
            }
            // serde's own message quotes the data.
            (Err(error), _) => {
                return Err(self.bad(
                    None,
                    format!("it is not a line of an export, at byte {}", error.column()),
                    false,
                ));
            }
        }
        Ok(None)
    }

    fn add_version(&mut self, hash: Name, sources: &Sources) -> Result<(), BadLine> {
        let workflow = wf_lang::restore(sources);
        let workflow =
            workflow.map_err(|error| self.bad(None, format!("version {hash} does not load: {error}"), false))?;
        if workflow.hash != hash {
            return Err(self.bad(None, format!("the source of version {hash} has been changed"), false));
        }
        self.versions.insert(hash, Arc::new(workflow));
        Ok(())
    }

    fn recording(&self, session: Name, records: Vec<Cow<'_, Record>>) -> Result<Recording, BadLine> {
        let bad = |cause: String| self.bad(Some(session.clone()), cause, false);
        let with_version = |record: Cow<'_, Record>| match self.versions.get(&record.version) {
            Some(workflow) if workflow.name == record.workflow => Ok((workflow.clone(), record.into_owned())),
            _ => Err(bad(format!("no line above it has version {} of `{}`", record.version, record.workflow))),
        };
        let records = records.into_iter().map(with_version).collect::<Result<Vec<_>, _>>()?;
        if records.is_empty() {
            Err(bad("it has no records".into()))
        } else {
            Ok(Recording { session, records, current: None })
        }
    }
}
