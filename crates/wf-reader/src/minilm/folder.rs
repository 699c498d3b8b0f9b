//! The folder that holds the model's files: finds them, checks them, and fills in what is missing.

use std::fs::{self, File, TryLockError};
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::download::Hub;
use super::pin::Pin;
use super::{ModelError, blocking};

const LOCK_POLL: Duration = Duration::from_millis(50);

#[derive(Clone, Debug)]
pub(super) struct Folder {
    pub path: PathBuf,
    /// In our own cache a wrong file is replaced. In a folder that the user named it may be one they want.
    pub ours: bool,
}

impl Folder {
    /// The verified content of each pinned file. Callers load these bytes, so what was checked is what runs.
    pub(super) async fn obtain(&self, pins: &[Pin], hub: &Hub) -> Result<Vec<Vec<u8>>, ModelError> {
        // All are checked first, so that nothing is downloaded into a folder that holds some other model.
        let mut present = Vec::new();
        for &pin in pins {
            present.push(self.read(pin).await?);
        }
        let mut files = Vec::new();
        for (&pin, bytes) in pins.iter().zip(present) {
            files.push(match bytes {
                Some(bytes) => bytes,
                None => self.fetch(pin, hub).await?,
            });
        }
        Ok(files)
    }

    async fn read(&self, pin: Pin) -> Result<Option<Vec<u8>>, ModelError> {
        let folder = self.clone();
        blocking(move || {
            for path in [pin.name, pin.path].map(|name| folder.path.join(name)) {
                match read_at_most(&path, pin.size + 1) {
                    Ok(bytes) if pin.matches(&bytes) => return Ok(Some(bytes)),
                    Err(error) if error.kind() == ErrorKind::NotFound => {}
                    _ if folder.ours => {}
                    Ok(_) => return Err(ModelError::Mismatch { path, sha256: pin.sha256 }),
                    Err(error) => return Err(ModelError::file("read", &path)(error)),
                }
            }
            Ok(None)
        })
        .await
    }

    async fn fetch(&self, pin: Pin, hub: &Hub) -> Result<Vec<u8>, ModelError> {
        fs::create_dir_all(&self.path).map_err(ModelError::file("create", &self.path))?;
        // One name, used under the lock: whatever a killed process left is overwritten instead of piling up.
        let partial = self.path.join(format!("{}.part", pin.name));
        let _lock = self.lock(&partial, hub.stall * 2).await?;
        if let Some(bytes) = self.read(pin).await? {
            return Ok(bytes);
        }
        let partial = RemoveOnDrop(partial);
        let bytes = hub.download(pin, &partial.0).await?;
        let path = self.path.join(pin.name);
        fs::rename(&partial.0, &path).map_err(ModelError::file("write", &path))?;
        Ok(bytes)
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

pub(super) fn read_at_most(path: &Path, limit: u64) -> std::io::Result<Vec<u8>> {
    let file = File::open(path)?;
    let mut bytes = Vec::with_capacity(file.metadata()?.len().min(limit) as usize);
    file.take(limit).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Clears up after a failed or cancelled write.
pub(super) struct RemoveOnDrop(pub PathBuf);

impl Drop for RemoveOnDrop {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.0);
    }
}
