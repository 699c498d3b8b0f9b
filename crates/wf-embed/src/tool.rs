use serde_json::Value;

/// One attempt at a call.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Call {
    /// An object, with the types that the tool declares.
    pub args: Value,
    /// A write's idempotency key, the same in each attempt. `None` for a read.
    pub key: Option<String>,
}

/// How an attempt went. A tool that panics, is late, or gives a result of the wrong type counts as [`Outcome::Lost`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Outcome {
    /// With its result. One that reports an error, such as `{"ok": false}`, leaves a write's outcome unknown.
    Done(Value),
    /// It said no, and did nothing. The state's `refused` edge is taken.
    Refused(String),
    /// It certainly had no effect, and may be tried again.
    Failed(String),
    /// It may have had its effect. A write is then tried again only if it is idempotent.
    Lost(String),
}

impl Outcome {
    pub(crate) fn into_engine(self) -> wf_engine::Outcome {
        match self {
            Self::Done(result) => wf_engine::Outcome::Ok(result),
            Self::Refused(cause) => wf_engine::Outcome::Refused(cause),
            Self::Failed(cause) => wf_engine::Outcome::Failed(cause),
            Self::Lost(cause) => wf_engine::Outcome::Lost(cause),
        }
    }
}
