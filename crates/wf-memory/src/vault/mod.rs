//! Memory as notes in an Obsidian vault. The notes are the truth: each call looks at which of them have changed.

mod note;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use crate::{Error, Files, Query, Rank, Record, failed};

/// No file outside this folder of the vault is read or written.
const FOLDER: &str = "wf memory";
const MAX_NOTE_BYTES: u64 = 1 << 20;
const MAX_DEPTH: usize = 8;
/// A file's times are coarse, so one that changed this recently may change again unseen.
const SETTLING_MILLIS: i64 = 50;

enum Content {
    Foreign,
    Broken(String),
    Ours(Box<Record>, BTreeSet<String>),
}

struct Note {
    /// `None` if it has to be read again.
    stamp: Option<[i64; 4]>,
    content: Content,
    /// The last scan that saw it.
    scan: u64,
}

pub(crate) struct Vault {
    root: PathBuf,
    notes: HashMap<PathBuf, Note>,
    scans: u64,
}

fn at(path: &Path) -> impl Fn(io::Error) -> Error {
    move |error| failed(format_args!("{}: {error}", path.display()))
}

fn read(path: &Path) -> Content {
    let mut bytes = Vec::new();
    if let Err(error) = File::open(path).and_then(|file| file.take(MAX_NOTE_BYTES + 1).read_to_end(&mut bytes)) {
        return Content::Broken(error.to_string());
    }
    let parsed = match std::str::from_utf8(&bytes) {
        Ok(text) if bytes.len() as u64 <= MAX_NOTE_BYTES => note::parse(text),
        _ => note::has_mark(&String::from_utf8_lossy(&bytes).replace(['\0', '\u{fffd}'], ""))
            .then(|| Err("it is larger than 1 MiB, or not UTF-8".into())),
    };
    match parsed {
        None => Content::Foreign,
        Some(Err(cause)) => Content::Broken(cause),
        Some(Ok(record)) => {
            let words = record.words();
            Content::Ours(record.into(), words)
        }
    }
}

/// Obsidian does not show the draft, whose name begins with a dot.
fn draft(folder: &Path, text: &str) -> io::Result<tempfile::NamedTempFile> {
    let mut draft = tempfile::Builder::new().prefix(".wf-").tempfile_in(folder)?;
    draft.write_all(text.as_bytes())?;
    draft.as_file().sync_all().map(|()| draft)
}

fn rewrite(path: &Path, record: &Record) -> io::Result<()> {
    let draft = draft(path.parent().unwrap_or(path), &note::rewritten(&fs::read_to_string(path)?, record))?;
    draft.as_file().set_permissions(path.metadata()?.permissions())?;
    Ok(draft.persist(path).map(drop)?)
}

fn first_text(value: &wf_lang::Json) -> Option<&str> {
    value.as_str().or_else(|| value.as_object()?.values().find_map(first_text))
}

impl Vault {
    pub(crate) fn new(root: PathBuf) -> Self {
        Self { root, notes: HashMap::new(), scans: 0 }
    }

    fn scan(&mut self) -> Result<(), Error> {
        // A vault on a drive that is not mounted is not an empty one.
        fs::read_dir(&self.root).map_err(at(&self.root))?;
        self.scans += 1;
        self.scan_folder(&self.root.join(FOLDER), 0, Timestamp::now().as_millisecond() - SETTLING_MILLIS)?;
        self.notes.retain(|_, it| it.scan == self.scans);
        Ok(())
    }

    /// Links are not followed.
    fn scan_folder(&mut self, folder: &Path, depth: usize, settled: i64) -> Result<(), Error> {
        let entries = match fs::read_dir(folder) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
            entries => entries.map_err(at(folder))?,
        };
        for entry in entries {
            let entry = entry.map_err(at(folder))?;
            // It may be gone already.
            let (path, Ok(file)) = (entry.path(), entry.metadata()) else { continue };
            if file.is_dir() && depth < MAX_DEPTH && !entry.file_name().as_encoded_bytes().starts_with(b".") {
                self.scan_folder(&path, depth + 1, settled)?;
            } else if file.is_file() && path.as_os_str().as_encoded_bytes().ends_with(b".md") {
                let stamp = [file.ino().cast_signed(), file.len().cast_signed(), file.ctime(), file.ctime_nsec()];
                if let Some(known) = self.notes.get_mut(&path).filter(|it| it.stamp == Some(stamp)) {
                    known.scan = self.scans;
                    continue;
                }
                let content = read(&path);
                if let Content::Broken(cause) = &content {
                    // Its name could tell what it is about.
                    tracing::warn!("a note in the vault is left out: {cause}; `wf memory list` names it");
                }
                let is_settled =
                    file.ctime().saturating_mul(1_000).saturating_add(file.ctime_nsec() / 1_000_000) < settled;
                self.notes.insert(path, Note { stamp: is_settled.then_some(stamp), content, scan: self.scans });
            }
        }
        Ok(())
    }

    fn ours(&self) -> impl Iterator<Item = (&PathBuf, &Record, &BTreeSet<String>)> {
        self.notes.iter().filter_map(|(path, note)| match &note.content {
            Content::Ours(record, words) => Some((path, &**record, words)),
            _ => None,
        })
    }

    /// By id. Of a note and its copies, the latest validated counts, and of equals the one with the shortest path.
    fn originals(&self, wanted: &HashSet<&str>) -> HashMap<&str, (&PathBuf, &Record)> {
        let order =
            |path: &PathBuf, it: &Record| (std::cmp::Reverse(it.validated), path.as_os_str().len(), path.clone());
        let mut originals = HashMap::new();
        for (path, record, _) in self.ours().filter(|it| wanted.contains(&*it.1.id)) {
            let first: &mut (&PathBuf, _) = originals.entry(&*record.id).or_insert((path, record));
            if first.0 != path && order(path, record) < order(first.0, first.1) {
                *first = (path, record);
            }
        }
        originals
    }

    /// Gives its folder. It takes the place of no file.
    fn create(&self, record: &Record) -> io::Result<PathBuf> {
        let folder = self.root.join(FOLDER).join(note::title(&record.subject));
        fs::create_dir_all(&folder)?;
        let title = note::title(record.key.as_deref().or(first_text(&record.value)).unwrap_or(&record.memory));
        let mut draft = draft(&folder, &note::new(record))?;
        for copy in std::iter::once(String::new()).chain((2..100).map(|number| format!(" {number}"))) {
            match draft.persist_noclobber(folder.join(format!("{title} {:.8}{copy}.md", record.id))) {
                Ok(_) => return Ok(folder),
                Err(taken) if taken.error.kind() == ErrorKind::AlreadyExists => draft = taken.file,
                Err(failure) => return Err(failure.error),
            }
        }
        Err(ErrorKind::AlreadyExists.into())
    }
}

fn sync(folders: HashSet<PathBuf>) -> Result<(), Error> {
    folders.iter().try_for_each(|it| File::open(it).and_then(|folder| folder.sync_all()).map_err(at(it)))
}

impl Files for Vault {
    fn page(&mut self, query: &Query, after: Option<&Rank>, limit: usize) -> Result<Vec<Record>, Error> {
        self.scan()?;
        let (words, after) = (query.words(), after.map(|it| (it.0, &*it.1)));
        let place = |it: &(&PathBuf, &'_ Record, _)| it.1.validated.as_millisecond();
        let fitting = self.ours().filter(|it| query.admits(it.1) && words.is_subset(it.2));
        let mut found: Vec<_> = fitting.filter(|it| after.is_none_or(|after| (place(it), &*it.1.id) < after)).collect();
        let originals = self.originals(&found.iter().map(|it| &*it.1.id).collect());
        found.retain(|it| originals.get(&*it.1.id).is_some_and(|original| std::ptr::eq(original.1, it.1)));
        found.sort_unstable_by_key(|it| std::cmp::Reverse((it.1.validated, &it.1.id)));
        Ok(found.into_iter().take(limit).map(|it| it.1.clone()).collect())
    }

    fn get(&mut self, ids: &[String]) -> Result<Vec<Record>, Error> {
        self.scan()?;
        Ok(self.originals(&ids.iter().map(String::as_str).collect()).into_values().map(|it| it.1.clone()).collect())
    }

    fn put(&mut self, records: &[Record]) -> Result<(), Error> {
        self.scan()?;
        let present = self.originals(&records.iter().map(|it| &*it.id).collect());
        let (own, mut folders) = (self.root.join(FOLDER), HashSet::new());
        for record in records {
            match present.get(&*record.id) {
                Some((path, _)) => {
                    rewrite(path, record).map_err(at(&own))?;
                    folders.extend(path.parent().map(Path::to_owned));
                }
                None => folders.extend([self.create(record).map_err(at(&own))?, own.clone(), self.root.clone()]),
            }
        }
        sync(folders)
    }

    fn validate(&mut self, id: &str, validated: Timestamp) -> Result<bool, Error> {
        let Some(record) = self.get(&[id.into()])?.pop() else { return Ok(false) };
        self.put(&[Record { validated, ..record }]).map(|()| true)
    }

    /// Copies go too, and so does a subject's folder once it is empty.
    fn forget(&mut self, ids: &[String]) -> Result<(), Error> {
        self.scan()?;
        let (ids, own, mut folders): (HashSet<_>, _, _) =
            (ids.iter().collect(), self.root.join(FOLDER), HashSet::new());
        for (path, record, _) in self.ours().filter(|it| ids.contains(&it.1.id)) {
            fs::remove_file(path).map_err(at(&own))?;
            let folder = path.parent().unwrap_or(&own);
            if folder == own.join(note::title(&record.subject)) && fs::remove_dir(folder).is_ok() {
                folders.remove(folder);
                folders.insert(own.clone());
            } else {
                folders.insert(folder.to_owned());
            }
        }
        sync(folders)?;
        self.scan()
    }

    fn broken(&mut self) -> Vec<String> {
        let originals = self.originals(&self.ours().map(|it| &*it.1.id).collect());
        let cause = |(path, note): (&PathBuf, &Note)| match &note.content {
            Content::Broken(cause) => Some(format!("{}: {cause}", path.display())),
            Content::Ours(record, _) => (originals.get(&*record.id).filter(|it| it.0 != path))
                .map(|it| format!("{}: it has the same wf_id as {}", path.display(), it.0.display())),
            Content::Foreign => None,
        };
        self.notes.iter().filter_map(cause).collect::<BTreeSet<_>>().into_iter().collect()
    }
}
