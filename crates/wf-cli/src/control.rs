//! What a worker leaves in its data folder for other commands: how to reach it, and where its tools are.

use std::fs::{self, DirBuilder, File, OpenOptions, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use nix::unistd::{AccessFlags, access};
use serde::{Deserialize, Serialize};
use tokio::net::UnixListener;
use wf_runtime::{Builder, MasterKeys, Worker, random_id};
use wf_store::PostgresStore;

use crate::Stop;
use crate::args::Data;

const NOTE_FILE: &str = "worker.json";
const SOCKET_FILE: &str = "worker.sock";
const LOCK_FILE: &str = "worker.lock";
pub(crate) const TOKEN_FILE: &str = "admin.token";
/// A socket's path has to fit in 104 bytes on some systems.
const MAX_SOCKET_PATH: usize = 100;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Note {
    /// Only if the data folder's own path is too long to hold the socket.
    socket: Option<PathBuf>,
    /// The device and inode of the folder that `socket` serves. A copy of the folder has the note, and not the worker.
    folder: Option<(u64, u64)>,
    /// Kept after the worker stops. An approval given then must reach the same tools, and not the workflow's own.
    pub(crate) tools_at: Option<String>,
}

fn failed(path: &Path, error: impl std::fmt::Display) -> Stop {
    Stop::Failed(format!("{}: {error}", path.display()))
}

/// Whole or not at all, and for its owner's eyes only.
fn write_private(path: &Path, content: &[u8]) -> Result<(), Stop> {
    let draft = path.with_extension("draft");
    let write = || -> io::Result<()> {
        let mut file = OpenOptions::new().write(true).create(true).truncate(true).mode(0o600).open(&draft)?;
        file.write_all(content)?;
        file.sync_all()?;
        fs::rename(&draft, path)
    };
    write().map_err(|error| failed(path, error))
}

impl Data {
    pub(crate) fn builder(&self) -> Result<Builder, Stop> {
        let masters = std::env::var_os("WF_JOURNAL_KEY").map(|it| MasterKeys::parse(&it.to_string_lossy())).transpose();
        let masters = masters.map_err(|cause| Stop::Failed(format!("WF_JOURNAL_KEY: {cause}")))?;
        Ok(Worker::builder(&self.folder).postgres(self.store.clone()).master_keys(masters.unwrap_or_default()))
    }

    /// Where the note and the socket are. Each journal has its own, so that a command never reaches another's worker.
    pub(crate) fn post(&self) -> Result<PathBuf, Stop> {
        let Some(url) = &self.store else { return Ok(self.folder.clone()) };
        let name = PostgresStore::name_of(url)?.replace(|it: char| !it.is_alphanumeric() && !"._".contains(it), "-");
        Ok(self.folder.join(format!("postgres-{name}")))
    }
}

impl Note {
    pub(crate) fn new(tools_at: Option<String>) -> Self {
        Self { tools_at, ..Self::default() }
    }

    pub(crate) fn read(data: &Path) -> Result<Self, Stop> {
        let path = data.join(NOTE_FILE);
        match fs::read(&path) {
            Ok(bytes) => serde_json::from_slice(&bytes).map_err(|error| failed(&path, error)),
            Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
                Ok(Self::default())
            }
            Err(error) => Err(failed(&path, error)),
        }
    }

    /// The caller holds the journal's lock, so a socket that the last note names belongs to a worker that died.
    pub(crate) fn write(&self, data: &Path) -> Result<(), Stop> {
        drop(distant_socket(data).map(|path| Socket { own_folder: path.parent().map(Path::to_owned), path }));
        let (path, content) = (data.join(NOTE_FILE), serde_json::to_vec(self)?);
        // So that a worker can start on a full disk.
        if fs::read(&path).is_ok_and(|present| present == content) { Ok(()) } else { write_private(&path, &content) }
    }
}

fn identity(folder: &Path) -> Option<(u64, u64)> {
    fs::metadata(folder).ok().map(|it| (it.dev(), it.ino()))
}

fn distant_socket(data: &Path) -> Option<PathBuf> {
    Note::read(data).ok().filter(|note| note.folder == identity(data))?.socket.filter(|it| it.ends_with(SOCKET_FILE))
}

/// By the folder's real path, so that its length does not depend on how the folder was named.
fn own_socket(data: &Path) -> PathBuf {
    fs::canonicalize(data).as_deref().unwrap_or(data).join(SOCKET_FILE)
}

/// Where the folder's worker listens, if one is running.
pub(crate) fn socket_of(data: &Path) -> PathBuf {
    distant_socket(data).unwrap_or_else(|| own_socket(data))
}

/// Before the journal is opened, which may succeed in a folder where nothing else does.
pub(crate) fn check_writable(data: &Path) -> Result<(), Stop> {
    match access(data, AccessFlags::W_OK | AccessFlags::X_OK) {
        Err(errno) if data.is_dir() => {
            Err(Stop::Failed(format!("cannot write to the data folder {}: {}", data.display(), errno.desc())))
        }
        _ => Ok(()),
    }
}

/// Removes the socket when dropped.
pub(crate) struct Socket {
    path: PathBuf,
    own_folder: Option<PathBuf>,
}

/// It lets one of the workers that share both a database and a folder have the socket.
pub(crate) struct Lock {
    _file: Option<File>,
}

impl Lock {
    /// `None` if another worker has it. A journal file is its own lock.
    pub(crate) fn take(data: &Data) -> Result<Option<Self>, Stop> {
        if data.store.is_none() {
            return Ok(Some(Self { _file: None }));
        }
        let post = data.post()?;
        let made = DirBuilder::new().recursive(true).mode(0o700).create(&post);
        let file = made.and_then(|()| File::create(post.join(LOCK_FILE))).map_err(|error| failed(&post, error))?;
        Ok(file.try_lock().ok().map(|()| Self { _file: Some(file) }))
    }
}

impl Socket {
    /// With the lock, any socket that is there belongs to a worker that died.
    pub(crate) fn open(data: &Path, _: &Lock, mut note: Note) -> Result<(Self, UnixListener), Stop> {
        let mut socket = Self { path: own_socket(data), own_folder: None };
        let _ = fs::remove_file(&socket.path);
        if socket.path.as_os_str().len() > MAX_SOCKET_PATH {
            let temporary = Some(std::env::temp_dir())
                .filter(|it| it.as_os_str().len() < MAX_SOCKET_PATH - 32)
                .unwrap_or("/tmp".into());
            let folder = temporary.join(format!("wf-{}", random_id(8)?));
            DirBuilder::new().mode(0o700).create(&folder).map_err(|error| failed(&folder, error))?;
            socket = Self { path: folder.join(SOCKET_FILE), own_folder: Some(folder) };
            (note.socket, note.folder) = (Some(socket.path.clone()), identity(data));
        }
        let listener = UnixListener::bind(&socket.path).map_err(|error| failed(&socket.path, error))?;
        fs::set_permissions(&socket.path, Permissions::from_mode(0o600))
            .map_err(|error| failed(&socket.path, error))?;
        note.write(data)?;
        Ok((socket, listener))
    }
}

impl Drop for Socket {
    fn drop(&mut self) {
        // A socket that stays behind is harmless: nobody answers on it.
        let _ = fs::remove_file(&self.path);
        let _ = self.own_folder.as_ref().map(fs::remove_dir);
    }
}

/// A token from the environment. An empty one is a mistake, not a wish for none.
pub(crate) fn token_from(variable: &str) -> Result<Option<String>, Stop> {
    match std::env::var_os(variable).map(|token| token.to_string_lossy().trim().to_owned()) {
        Some(token) if token.is_empty() || !token.is_ascii() => {
            Err(Stop::Failed(format!("{variable} is set, and is empty or not ASCII")))
        }
        token => Ok(token),
    }
}

/// The folder's admin tokens, one a line. The first is made on first use.
pub(crate) fn admin_tokens(data: &Path) -> Result<Vec<String>, Stop> {
    let path = data.join(TOKEN_FILE);
    // Workers that start together have to end up with the same one.
    let _alone = File::open(data).and_then(|it| it.lock().map(|()| it)).map_err(|error| failed(data, error))?;
    match fs::read_to_string(&path) {
        Ok(text) if text.trim().is_empty() => Err(failed(&path, "it is empty; delete it to have a new token made")),
        Ok(text) => Ok(text.lines().map(str::trim).filter(|it| !it.is_empty()).map(str::to_owned).collect()),
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            let token = random_id(24)?;
            write_private(&path, format!("{token}\n").as_bytes()).map(|()| vec![token])
        }
        Err(error) => Err(failed(&path, error)),
    }
}
