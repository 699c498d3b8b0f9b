//! Reading, writing and listing files. Every path is resolved by the system beneath one open folder.

use std::io::{self, ErrorKind, Read, Write};
use std::path::{Component, Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use cap_std::ambient_authority;
use cap_std::fs::{Dir, OpenOptions, OpenOptionsExt};
use wf_engine::Outcome;
use wf_lang::{FileAct, Json, Workflow};

use crate::environment::expand;

const MAX_FILE_BYTES: usize = 1 << 20;
const MAX_PATH_BYTES: usize = 1_024;
const MAX_LISTED: usize = 10_000;
const MAX_DEPTH: usize = 32;

pub(crate) struct Folder {
    path: PathBuf,
    /// What it must not hold, each with the reason.
    guarded: Vec<(PathBuf, &'static str)>,
}

fn refusal(cause: impl Into<String>) -> io::Error {
    io::Error::new(ErrorKind::InvalidInput, cause.into())
}

fn within(path: &str) -> io::Result<PathBuf> {
    let part = |part| match part {
        Component::Normal(name) => Some(Ok(name)),
        Component::CurDir => None,
        _ => Some(Err(refusal("a path is relative to the folder, and has no `..`"))),
    };
    if path.len() > MAX_PATH_BYTES || path.contains(char::is_control) || path.matches('/').count() >= MAX_DEPTH {
        return Err(refusal(format!(
            "a path has at most {MAX_PATH_BYTES} bytes and {MAX_DEPTH} parts, and no control character"
        )));
    }
    Path::new(path).components().filter_map(part).collect()
}

fn read(root: &Dir, path: &Path) -> io::Result<Json> {
    // Opening a pipe would otherwise wait for its writer.
    let file = root.open_with(path, OpenOptions::new().read(true).custom_flags(nix::libc::O_NONBLOCK))?;
    if !file.metadata()?.is_file() {
        return Err(refusal("it is not a file"));
    }
    let mut bytes = Vec::new();
    if file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)? > MAX_FILE_BYTES {
        return Err(refusal("the file is larger than 1 MiB"));
    }
    let text = std::str::from_utf8(wf_lang::without_bom(&bytes)).map_err(|_| refusal("the file is not UTF-8 text"))?;
    Ok(text.into())
}

/// A new file takes the old one's name, so nothing is written through a link. Gives the folder that it is in.
fn write(root: &Dir, path: &Path, content: &str) -> io::Result<Dir> {
    static DRAFTS: AtomicU64 = AtomicU64::new(0);
    let (name, parent) = path.file_name().zip(path.parent()).ok_or(ErrorKind::InvalidFilename)?;
    if content.len() > MAX_FILE_BYTES {
        return Err(refusal("the content is larger than 1 MiB"));
    }
    let mut folder = root.try_clone()?;
    for part in parent {
        match folder.create_dir(part) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            created => created.and_then(|()| folder.open(".")?.sync_all())?,
        }
        folder = folder.open_dir(part)?;
    }
    let old = folder.symlink_metadata(name).ok();
    if old.as_ref().is_some_and(|it| !it.is_file()) {
        return Err(refusal("a folder, a link or a device has that name"));
    }
    let draft = format!(".wf-{}-{}", std::process::id(), DRAFTS.fetch_add(1, Ordering::Relaxed));
    let mut file = folder.open_with(&draft, OpenOptions::new().write(true).create_new(true))?;
    let written = (|| {
        file.write_all(content.as_bytes())?;
        old.map_or(Ok(()), |old| file.set_permissions(old.permissions()))?;
        file.sync_all()?;
        folder.rename(&draft, &folder, name)
    })();
    written.inspect_err(|_| drop(folder.remove_file(&draft))).map(|()| folder)
}

/// Links are left out.
fn list(root: &Dir, path: PathBuf) -> io::Result<Json> {
    let (mut files, mut folders, mut seen) = (Vec::new(), vec![path], 0);
    while let Some(folder) = folders.pop() {
        for entry in root.read_dir(Path::new(".").join(&folder))? {
            let entry = entry?;
            let (kind, path) = (entry.file_type()?, folder.join(entry.file_name()));
            files.extend(path.to_str().filter(|_| kind.is_file()).map(str::to_owned));
            folders.extend(kind.is_dir().then_some(path));
            seen += 1;
            if seen > MAX_LISTED {
                return Err(refusal(format!("the folder holds more than {MAX_LISTED} files and folders")));
            }
        }
    }
    files.sort();
    Ok(files.into())
}

impl Folder {
    pub(crate) fn of(workflow: &Workflow, name: &str, act: FileAct, data: &Path) -> Result<Self, String> {
        let declared = workflow.folders.get(name).and_then(|it| it.path.as_ref());
        let path = data.join(declared.map_or_else(|| Ok(format!("{}.{name}", workflow.name)), expand)?);
        let home = workflow.home.clone().filter(|_| act == FileAct::Write);
        let guarded = home.map(|it| (it, "the workflow, whose agents could then rewrite their rights"));
        Ok(Self { path, guarded: guarded.into_iter().chain([(data.to_owned(), "the data folder")]).collect() })
    }

    pub(crate) fn check(&self) -> Result<(), String> {
        let Ok(own) = self.path.canonicalize() else { return Ok(()) };
        match self.guarded.iter().find(|it| it.0.canonicalize().is_ok_and(|guarded| guarded.starts_with(&own))) {
            Some((_, what)) => Err(format!("its folder, {}, holds {what}", own.display())),
            None if own.is_dir() => Ok(()),
            None => Err(format!("{} is not a folder", own.display())),
        }
    }

    fn attempt(&self, act: FileAct, args: &Json) -> io::Result<Outcome> {
        let path = within(args["path"].as_str().unwrap_or_default())?;
        if act != FileAct::List && path.as_os_str().is_empty() {
            return Err(refusal("the path is empty"));
        } else if act == FileAct::Write {
            std::fs::create_dir_all(&self.path).map_err(io::Error::other)?;
        }
        self.check().map_err(io::Error::other)?;
        let root = Dir::open_ambient_dir(&self.path, ambient_authority())?;
        Ok(match act {
            FileAct::Read => Outcome::Ok(read(&root, &path)?),
            FileAct::List => Outcome::Ok(list(&root, path)?),
            FileAct::Write => {
                let folder = write(&root, &path, args["content"].as_str().unwrap_or_default())?;
                let synced = folder.open(".").and_then(|it| it.sync_all());
                synced.map_or_else(|error| Outcome::Lost(error.to_string()), |()| Outcome::Ok(Json::Null))
            }
        })
    }

    /// It blocks. `may_be_none` is whether a missing file is a result.
    pub(crate) fn call(&self, act: FileAct, args: &Json, may_be_none: bool) -> Outcome {
        use ErrorKind::{InvalidFilename, InvalidInput, IsADirectory, NotADirectory, NotFound, PermissionDenied};
        self.attempt(act, args).unwrap_or_else(|error| match error.kind() {
            NotFound if act == FileAct::List => Outcome::Ok(Json::Array(vec![])),
            NotFound if may_be_none => Outcome::Ok(Json::Null),
            NotFound | InvalidInput | InvalidFilename | PermissionDenied | IsADirectory | NotADirectory => {
                Outcome::Refused(error.to_string())
            }
            _ => Outcome::Failed(error.to_string()),
        })
    }
}
