//! Starts the flows that have a schedule. Each run is a session named after its time, and its input has a fixed id, so
//! however many workers send it, and however often they restart, it is taken once.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use wf_lang::Name;

use crate::parts::Parts;
use crate::{Input, Origin, Worker};

const LOOK_EVERY: Duration = Duration::from_secs(1);

impl Parts {
    pub(crate) async fn keep_schedules(self: Arc<Self>) {
        // By workflow and schedule, the latest time that has been seen to.
        let mut started = HashMap::<(Name, Name), i64>::new();
        let worker = Worker { parts: self.clone(), chores: Arc::new([]) };
        loop {
            for workflow in self.versions.all() {
                for (name, schedule) in &workflow.schedules {
                    let key = (workflow.name.clone(), name.clone());
                    let due = schedule.due_at(self.journal.now().as_second());
                    let Some(due) = due.filter(|due| started.get(&key).is_none_or(|last| last < due)) else { continue };
                    let session = format!("schedule-{}-{name}-{due}", workflow.name);
                    let (workflow, start) = (Some(workflow.name.clone()), Some(schedule.flow.clone()));
                    let input = Input { id: Some("start".into()), workflow, start, ..Input::default() };
                    match worker.submit(&session, input, Origin::LOCAL).await {
                        Ok(()) => drop(started.insert(key, due)),
                        Err(error) => tracing::error!(session, "cannot start the schedule `{name}`: {error}"),
                    }
                }
            }
            tokio::time::sleep(LOOK_EVERY).await;
        }
    }
}
