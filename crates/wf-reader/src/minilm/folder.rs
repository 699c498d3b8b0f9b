//! The folder that holds the model's files: finds them, checks them, and fills in what is missing.

use std::fs::{self, File, TryLockError};
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Seek};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use sha2::{Digest, Sha256};

use super::download::Hub;
use super::pin::Pin;
use super::{ModelError, blocking};

const LOCK_POLL: Duration = Duration::from_millis(50);
const BUFFER: usize = 1 << 18;

#[derive(Clone, Debug)]
pub(super) struct Folder {
    pub path: PathBuf,
    /// In our own cache a wrong file is replaced. In a folder that the user named it may be one they want.
    pub ours: bool,
}

impl Folder {
    /// Each pinned file, verified and still open, so that one put in its place meanwhile is not what runs.
    pub(super) async fn obtain(&self, pins: &[Pin], hub: &Hub) -> Result<Vec<File>, ModelError> {
        // All are checked first, so that nothing is downloaded into a folder that holds some other model.
        let mut present = Vec::new();
        for &pin in pins {
            present.push(self.open(pin).await?);
        }
        let mut files = Vec::new();
        for (&pin, file) in pins.iter().zip(present) {
            files.push(match file {
                Some(file) => file,
                None => self.fetch(pin, hub).await?,
            });
        }
        Ok(files)
    }

    async fn open(&self, pin: Pin) -> Result<Option<File>, ModelError> {
        let folder = self.clone();
        blocking(move || {
            for path in [pin.name, pin.path].map(|name| folder.path.join(name)) {
                match open_if_pinned(&path, pin) {
                    Ok(Some(file)) => return Ok(Some(file)),
                    Err(error) if error.kind() == ErrorKind::NotFound => {}
                    _ if folder.ours => {}
                    Ok(None) => return Err(ModelError::Mismatch { path, sha256: pin.sha256 }),
                    Err(error) => return Err(ModelError::file("read", &path)(error)),
                }
            }
            Ok(None)
        })
        .await
    }

    async fn fetch(&self, pin: Pin, hub: &Hub) -> Result<File, ModelError> {
        fs::create_dir_all(&self.path).map_err(ModelError::file("create", &self.path))?;
        // One name, used under the lock: whatever a killed process left is overwritten instead of piling up.
        let partial = self.path.join(format!("{}.part", pin.name));
        let _lock = self.lock(&partial, hub.stall * 2).await?;
        if let Some(file) = self.open(pin).await? {
            return Ok(file);
        }
        let partial = RemoveOnDrop(partial);
        hub.download(pin, &partial.0).await?;
        let path = self.path.join(pin.name);
        fs::rename(&partial.0, &path).map_err(ModelError::file("write", &path))?;
        File::open(&path).map_err(ModelError::file("read", &path))
    }

    /// Waits for as long as the holder's download grows. Polling keeps the wait cancellable.
    async fn lock(&self, partial: &Path, patience: Duration) -> Result<File, ModelError> {
        let path = self.path.join(".download.lock");
        let file = File::options().create(true).append(true).open(&path).map_err(ModelError::file("create", &path))?;
        let (mut size, mut changed, mut announced) = (None, Instant::now(), false);
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(file),
                Err(TryLockError::Error(error)) => return Err(ModelError::file("lock", &path)(error)),
                Err(TryLockError::WouldBlock) => {}
            }
            if !std::mem::replace(&mut announced, true) {
                tracing::info!("waiting for another process to download the model");
            }
            let now = fs::metadata(partial).ok().map(|metadata| metadata.len());
            if now != size {
                (size, changed) = (now, Instant::now());
            } else if changed.elapsed() > patience {
                return Err(ModelError::Busy { folder: self.path.clone() });
            }
            tokio::time::sleep(LOCK_POLL).await;
        }
    }
}

/// `None` if it is some other file.
fn open_if_pinned(path: &Path, pin: Pin) -> io::Result<Option<File>> {
    let mut file = File::open(path)?;
    let (mut reader, mut content) = (BufReader::with_capacity(BUFFER, (&file).take(pin.size + 1)), Sha256::new());
    while !reader.fill_buf()?.is_empty() {
        content.update(reader.buffer());
        reader.consume(reader.buffer().len());
    }
    file.rewind()?;
    Ok(pin.matches(content).then_some(file))
}

/// Clears up after a failed or cancelled write.
pub(super) struct RemoveOnDrop(pub PathBuf);

impl Drop for RemoveOnDrop {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.0);
    }
}
