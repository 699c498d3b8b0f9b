//! The cause of a failure of the worker's own can name a file or a server. It is for admins and the log alone.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use wf_runtime::{Code, Error};

/// An outage gives every request the same cause.
const REPEAT_AFTER: Duration = Duration::from_secs(60);

/// What anybody may be told in place of this error, if that is less than it says.
pub(crate) fn concealed(error: &Error, session: Option<&str>) -> Option<Error> {
    let message = match (error.code, session) {
        (code, _) if code.http_status() < 500 || code == Code::Contended => return None,
        (Code::SessionDamaged, Some(session)) => format!("session `{session}` is damaged, and needs an admin"),
        (Code::SessionDamaged, None) => "the session is damaged, and needs an admin".into(),
        (Code::Unavailable, _) => "the worker cannot do this now: try again; its log has the cause".into(),
        _ => "the worker failed; its log has the cause".into(),
    };
    Some(Error::new(error.code, message))
}

/// The cause that was logged last, and when.
#[derive(Default)]
pub(crate) struct Causes(Mutex<Option<(Error, Instant)>>);

impl Causes {
    pub(crate) fn log(&self, operation: &str, error: &Error) {
        let mut latest = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let is_repeat = latest.as_ref().is_some_and(|(cause, at)| cause == error && at.elapsed() < REPEAT_AFTER);
        // The worker logs a damaged session when it finds it.
        if is_repeat || error.code == Code::SessionDamaged {
            return;
        }
        *latest = Some((error.clone(), Instant::now()));
        drop(latest);
        tracing::error!(operation, "a request failed: {error}");
    }
}
