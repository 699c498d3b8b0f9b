//! Where a catalogue's files are, and connections that follow them when they are replaced.

use std::collections::HashMap;
use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use rusqlite::{Connection, OpenFlags};
use wf_lang::catalogue::Catalogue;
use wf_lang::{Name, Workflow};

use crate::table::{Spans, Table};
use crate::{Error, ingest};

/// In each file's `user_version`.
pub(crate) const FORMAT: i64 = 1;
const MAX_IDLE_CONNECTIONS: usize = 16;

/// A catalogue is two files, so that each is replaced by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    Products,
    Reviews,
}

impl Part {
    pub fn name(self) -> &'static str {
        if self == Self::Products { "products" } else { "reviews" }
    }

    pub(crate) fn path(self, data: &Path, workflow: &Workflow, catalogue: &Catalogue) -> PathBuf {
        data.join(format!("{}.{}.{}.sqlite", workflow.name, catalogue.name, self.name()))
    }
}

/// Locked during an ingest, and not empty once one has succeeded: a file that is lost must not bring back the sample.
pub(crate) fn marker(path: &Path) -> PathBuf {
    path.with_extension("lock")
}

#[derive(PartialEq)]
enum Origin {
    Sample,
    /// The sample's reviews are not about products that were ingested.
    Nothing,
    File {
        path: PathBuf,
        stamp: [i64; 4],
    },
}

pub(crate) struct Shelf {
    pub(crate) connection: Connection,
    origin: Origin,
    spans: Spans,
}

pub(crate) struct Shelves {
    data: Option<PathBuf>,
    /// By the workflow's version and the catalogue.
    idle: Mutex<HashMap<(Name, Name, Part), Vec<Shelf>>>,
}

impl Shelves {
    pub(crate) fn new(data: Option<PathBuf>) -> Self {
        Self { data, idle: Mutex::default() }
    }

    pub(crate) fn items<T>(
        &self,
        workflow: &Workflow,
        catalogue: &Catalogue,
        work: impl FnOnce(&Table<'_>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.with(workflow, catalogue, Part::Products, |it| {
            work(&Table { connection: &it.connection, catalogue, spans: &it.spans })
        })
    }

    /// All that `work` reads is of one ingest, since a file is never changed once it is in place.
    pub(crate) fn with<T>(
        &self,
        workflow: &Workflow,
        catalogue: &Catalogue,
        part: Part,
        work: impl FnOnce(&Shelf) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let (origin, key) =
            (self.origin(workflow, catalogue, part)?, (workflow.hash.clone(), catalogue.name.clone(), part));
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let kept = idle().get_mut(&key).and_then(|shelves| {
            shelves.retain(|it| it.origin == origin);
            shelves.pop()
        });
        let shelf = kept.map_or_else(|| open(origin, workflow, catalogue, part), Ok)?;
        let result = work(&shelf)?;
        let mut idle = idle();
        let shelves = idle.entry(key).or_default();
        shelves.extend((shelves.len() < MAX_IDLE_CONNECTIONS).then_some(shelf));
        Ok(result)
    }

    fn origin(&self, workflow: &Workflow, catalogue: &Catalogue, part: Part) -> Result<Origin, Error> {
        let Some(data) = &self.data else { return Ok(Origin::Sample) };
        let path = part.path(data, workflow, catalogue);
        match path.metadata() {
            Ok(it) => Ok(Origin::File {
                path,
                stamp: [it.ino().cast_signed(), it.len().cast_signed(), it.ctime(), it.ctime_nsec()],
            }),
            Err(error) if error.kind() != ErrorKind::NotFound => Err(error.into()),
            Err(error) if marker(&path).metadata().is_ok_and(|it| it.len() > 0) => {
                Err(std::io::Error::new(error.kind(), format!("{} is gone; ingest it again", path.display())).into())
            }
            Err(_) if part == Part::Reviews && Part::Products.path(data, workflow, catalogue).exists() => {
                Ok(Origin::Nothing)
            }
            Err(_) => Ok(Origin::Sample),
        }
    }
}

fn open(origin: Origin, workflow: &Workflow, catalogue: &Catalogue, part: Part) -> Result<Shelf, Error> {
    let seed = if part == Part::Products { &catalogue.products } else { &catalogue.reviews };
    let connection = match (&origin, seed) {
        (Origin::File { path, .. }, _) => {
            let connection =
                Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
            match connection.pragma_query_value(None, "user_version", |row| row.get(0))? {
                FORMAT => connection,
                other => {
                    return Err(std::io::Error::other(format!(
                        "{} is in format {other}, and this wf reads {FORMAT}",
                        path.display()
                    ))
                    .into());
                }
            }
        }
        (Origin::Sample, None) if part == Part::Products => {
            return Err(std::io::Error::other("it is empty; fill it with `wf ingest`").into());
        }
        (Origin::Sample, seed) => ingest::in_memory(workflow, catalogue, part, seed.as_ref())?,
        (Origin::Nothing, _) => ingest::in_memory(workflow, catalogue, part, None)?,
    };
    let spans = if part == Part::Products { Spans::read(&connection, catalogue)? } else { Spans::default() };
    Ok(Shelf { connection, origin, spans })
}
