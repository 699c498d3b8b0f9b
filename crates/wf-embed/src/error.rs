use std::fmt;

/// Why a workflow did not load, a worker did not start, or an input was not carried out.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Error {
    /// One of the HTTP API's error codes, or `invalid_workflow` or `cannot_start`.
    pub code: String,
    pub message: String,
}

impl Error {
    pub(crate) fn new(code: &str, cause: impl ToString) -> Self {
        Self { code: code.into(), message: cause.to_string() }
    }

    pub(crate) fn of(error: wf_runtime::Error) -> Self {
        Self::new(serde_json::json!(error.code).as_str().unwrap_or_default(), error.message)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
