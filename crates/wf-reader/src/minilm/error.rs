use std::io;
use std::path::{Path, PathBuf};

/// Why the embedded model could not be had or run. Each message is complete: it names the cause and the fix.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub(crate) enum ModelError {
    #[error("there is no cache folder to keep the model in; set HOME, or name a model folder")]
    NoCacheFolder,
    #[error("HF_ENDPOINT is not an http or https URL; correct it, or unset it to use huggingface.co")]
    Endpoint,
    #[error(
        "cannot download {url}: {cause}; check the network and try again, set HF_ENDPOINT to a mirror, \
         or save that file in {}",
        folder.display()
    )]
    Download { url: String, cause: String, folder: PathBuf },
    #[error(
        "{} is not the expected file (SHA-256 {sha256}) and was left as it is; move it away to have the right one \
         downloaded, or name another model folder",
        path.display()
    )]
    Mismatch { path: PathBuf, sha256: &'static str },
    #[error(
        "another process is downloading the model into {} and has stalled; let it finish or end it, then try again",
        folder.display()
    )]
    Busy { folder: PathBuf },
    #[error(
        "cannot {action} {}: {cause}; check the path, its permissions and the free space, or name another model folder",
        path.display()
    )]
    File { action: &'static str, path: PathBuf, cause: io::Error },
    /// The files are pinned, so this is no fault of the user's.
    #[error("the embedded model failed: {0}; please report this as a bug")]
    Internal(String),
}

impl ModelError {
    pub(super) fn file(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> ModelError {
        move |cause| ModelError::File { action, path: path.to_owned(), cause }
    }

    pub(super) fn internal(cause: impl std::fmt::Display) -> ModelError {
        ModelError::Internal(cause.to_string())
    }
}
