//! Replaying many sessions, on every core.

use std::collections::VecDeque;
use std::sync::Arc;

use wf_history::{Survey, Unreadable};
use wf_lang::{Name, Workflow};

use crate::data::Cursor;
use crate::parts::Parts;
use crate::{Code, Error, Selection, Worker};

/// The sessions of one task. Few, since a turn may have to wait for it to end.
const SHARE: usize = 16;

async fn survey(parts: Arc<Parts>, sessions: Vec<Name>, against: Option<Arc<Workflow>>) -> Result<Survey, Error> {
    let (against, mut survey) = (against.as_deref(), Survey::new(against.as_deref()));
    for session in sessions {
        match parts.versions.marked(&session).await {
            Ok(recording) => survey.add(Ok(recording), against),
            Err(Error { code: Code::SessionDamaged, message, .. }) => {
                survey.add(Err(Unreadable { session: Some(session), cause: message }), against)
            }
            // It was erased meanwhile.
            Err(error) if error.code == Code::NotFound => {}
            Err(error) => return Err(error),
        }
    }
    Ok(survey)
}

impl Worker {
    /// Replays sessions, each on its own versions or all `against` one workflow. They are reported in a fixed order.
    pub async fn survey(&self, selection: Selection, against: Option<Arc<Workflow>>) -> Result<Survey, Error> {
        let (mut cursor, mut whole) = (Cursor::over(&self.parts, selection).await?, Survey::new(against.as_deref()));
        let (at_once, mut tasks) = (4 * self.parts.runtime.metrics().num_workers(), VecDeque::new());
        loop {
            let sessions = cursor.next_few(&self.parts, SHARE).await?;
            let is_listed = sessions.is_empty();
            tasks.push_back(self.parts.runtime.spawn(survey(self.parts.clone(), sessions, against.clone())));
            for task in tasks.drain(..if is_listed { tasks.len() } else { tasks.len().saturating_sub(at_once) }) {
                whole.append(task.await.map_err(Error::internal)??);
            }
            if is_listed {
                return Ok(whole);
            }
        }
    }
}
