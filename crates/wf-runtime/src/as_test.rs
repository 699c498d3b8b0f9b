//! A recorded session as a scripted test.

use serde::{Deserialize, Serialize};
use wf_engine::Step;
use wf_lang::Name;

use crate::{Error, Worker};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SessionTest {
    pub session: Name,
    /// One test, in the format of `wf test`.
    pub script: String,
}

impl Worker {
    /// A test that has a session's inputs, readings and tool results, and expects its replies and calls.
    pub async fn as_test(&self, session: &str) -> Result<SessionTest, Error> {
        let records = self.records(session).await?;
        let mut versions: Vec<Name> = records.iter().map(|(_, record)| record.version.clone()).collect();
        versions.dedup();
        // A test runs on one version, and the latest is the likeliest to be the file that it will be run on.
        let latest = versions.last().ok_or_else(|| Error::no_session(session))?;
        let workflow = self.shared.journal.version(session, latest).await?;
        let mut comment =
            format!("Recorded from the workflow {}, version {}.", workflow.name, versions.join(", then "));
        if versions.len() > 1 {
            comment += "\nA test runs on one version: the turns above the last `event: \"adopt\"` may need editing.";
        }
        let steps: Vec<Step> = records.into_iter().flat_map(|(_, record)| record.steps).collect();
        let recording = wf_script::record(&workflow, &format!("Session {session}"), &steps).commented(&comment);
        Ok(SessionTest { session: session.into(), script: recording.to_string() })
    }
}
