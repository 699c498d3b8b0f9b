//! How many calls one tool or the LLMs may have under way, so that one that hangs does not take every connection.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use wf_lang::Name;

use crate::parts::Parts;
use crate::turn::Progress;
use crate::{Code, Error, lock};

const AT_ONCE: usize = 256;
/// After this, a turn that has changed nothing yet is refused.
const PATIENCE: Duration = Duration::from_secs(1);

/// By tool, and under `None` for the LLMs.
#[derive(Default)]
pub(crate) struct Calls(Mutex<HashMap<Option<Name>, Arc<Semaphore>>>);

impl Parts {
    pub(crate) async fn wait_to_call(
        &self,
        progress: &mut Progress<'_>,
        tool: Option<Name>,
    ) -> Result<Option<OwnedSemaphorePermit>, Error> {
        let places = lock(&self.calls.0).entry(tool).or_insert_with(|| Arc::new(Semaphore::new(AT_ONCE))).clone();
        if let Ok(place) = places.clone().try_acquire_owned() {
            return Ok(Some(place));
        }
        let mut waiting = Box::pin(places.acquire_owned());
        loop {
            match Box::pin(self.meanwhile(progress, tokio::time::timeout(PATIENCE, &mut waiting))).await? {
                Ok(place) => return Ok(place.ok()),
                Err(_) if progress.may_be_refused() => {
                    return Err(Error::new(
                        Code::Busy,
                        format!("a service that this needs has {AT_ONCE} calls under way"),
                    ));
                }
                Err(_) => {}
            }
        }
    }
}
