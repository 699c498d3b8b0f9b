use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;
use wf_engine::{Cause, Rejection};
use wf_store::StoreError;

/// Why an input or a request was not carried out.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub code: Code,
    pub message: String,
    /// The message in its parts, if it quotes a value.
    #[serde(skip)]
    quoting: Option<Box<Cause>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Code {
    InvalidUtf8,
    InvalidJson,
    InvalidInput,
    UnknownWorkflow,
    UnknownFlow,
    UnknownSlot,
    UnknownSignal,
    InvalidValue,
    Unauthorized,
    Forbidden,
    NotFound,
    MethodNotAllowed,
    IdConflict,
    FixedValue,
    StaleRequest,
    WrongState,
    WriteInFlight,
    TooLarge,
    Busy,
    RateLimited,
    SessionDamaged,
    Internal,
    Unavailable,
    /// Other workers kept getting to the session first. Nothing was changed.
    Contended,
}

impl Code {
    pub fn http_status(self) -> u16 {
        match self {
            Code::InvalidUtf8 | Code::InvalidJson | Code::InvalidInput => 400,
            Code::UnknownWorkflow | Code::UnknownFlow | Code::UnknownSlot | Code::UnknownSignal => 400,
            Code::InvalidValue => 400,
            Code::Unauthorized => 401,
            Code::Forbidden => 403,
            Code::NotFound => 404,
            Code::MethodNotAllowed => 405,
            Code::IdConflict | Code::FixedValue | Code::StaleRequest | Code::WrongState | Code::WriteInFlight => 409,
            Code::TooLarge => 413,
            Code::Busy | Code::RateLimited => 429,
            Code::SessionDamaged | Code::Internal => 500,
            Code::Unavailable | Code::Contended => 503,
        }
    }
}

impl Error {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), quoting: None }
    }

    pub(crate) fn into_cause(self) -> Cause {
        self.quoting.map_or_else(|| self.message.into(), |it| *it)
    }

    /// The line or body that a client gets.
    pub fn to_json(&self, session: Option<&str>, id: Option<&str>) -> serde_json::Value {
        let known =
            [("session", session), ("id", id)].into_iter().filter_map(|(key, value)| Some((key, value?.into())));
        known.chain([("error", serde_json::json!(self))]).collect()
    }

    pub(crate) fn internal(cause: impl ToString) -> Self {
        Self::new(Code::Internal, cause.to_string())
    }

    pub(crate) fn contended() -> Self {
        Self::new(Code::Contended, "another worker got to the session first")
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new(Code::InvalidInput, message)
    }

    /// Refuses a count that is not from 1 to `most`.
    pub(crate) fn within(name: &str, count: usize, most: usize) -> Result<usize, Self> {
        let is_within = (1..=most).contains(&count);
        is_within.then_some(count).ok_or_else(|| Self::invalid(format!("`{name}` must be from 1 to {most}")))
    }

    pub(crate) fn no_session(session: &str) -> Self {
        Self::new(Code::NotFound, format!("there is no session `{session}`"))
    }
}

impl From<Rejection> for Error {
    fn from(rejection: Rejection) -> Self {
        let code = match rejection {
            Rejection::UnknownFlow(_) => Code::UnknownFlow,
            Rejection::UnknownSlot(_) => Code::UnknownSlot,
            Rejection::InvalidValue(_) => Code::InvalidValue,
            Rejection::Mismatch(cause) => {
                let error = Self::new(Code::InvalidValue, cause.to_string());
                return Self { quoting: Some(Box::new(cause)), ..error };
            }
            Rejection::Forbidden(_) => Code::Forbidden,
            Rejection::Fixed(_) => Code::FixedValue,
            Rejection::StaleRequest(_) => Code::StaleRequest,
            Rejection::UnknownSignal(_) => Code::UnknownSignal,
            Rejection::WrongState(_) => Code::WrongState,
            Rejection::OutOfTurn => Code::Internal,
        };
        Self::new(code, rejection.to_string())
    }
}

impl From<StoreError> for Error {
    fn from(error: StoreError) -> Self {
        // Whoever runs the worker knows where its journal is, and nobody else need learn that.
        let unavailable = |what: &str, cause: &str| Self::new(Code::Unavailable, format!("{what}: {cause}"));
        match &error {
            StoreError::Damaged { .. } => Self::new(Code::SessionDamaged, error.to_string()),
            StoreError::TooLarge { .. } => Self::new(Code::TooLarge, error.to_string()),
            StoreError::Database { cause, .. } => unavailable("the journal's database", cause),
            StoreError::DamagedFile { cause, .. } => unavailable("the journal's file is damaged", cause),
            StoreError::Io { cause, .. } | StoreError::Unwritable { cause, .. } => {
                unavailable("the journal could not be read or written", cause)
            }
            StoreError::InUse { .. } => unavailable("the journal cannot be opened", "another process has it"),
            StoreError::Locked { cause, .. } => unavailable("the journal cannot be opened", cause),
            StoreError::NewerFormat { .. } => unavailable("the journal cannot be opened", "its format is newer"),
            _ => Self::new(Code::Unavailable, error.to_string()),
        }
    }
}

impl From<wf_history::NoSuchTurn> for Error {
    fn from(error: wf_history::NoSuchTurn) -> Self {
        Self::new(Code::InvalidInput, error.to_string())
    }
}

/// Why a worker did not start, or a version was not deployed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StartError {
    #[error("the data folder {} is in use by another process", .0.display())]
    InUse(PathBuf),
    #[error("the workflow `{workflow}` breaks its own rules: {}", rules.join("; "))]
    Refuted { workflow: String, rules: Vec<String> },
    #[error("{0}")]
    Failed(String),
}

pub(crate) fn failed(cause: impl ToString) -> StartError {
    StartError::Failed(cause.to_string())
}
