//! A recorded session as a scripted test.

use std::sync::Arc;

use wf_engine::Step;
use wf_lang::{Name, Workflow};

use crate::{Recording, Sight};

/// What a scripted test is written from.
pub struct TestDraft {
    /// A test runs on one version, and the latest is the likeliest to be the file that it will be run on.
    pub workflow: Arc<Workflow>,
    pub title: String,
    pub comment: String,
    pub steps: Vec<Step>,
}

impl Recording {
    /// `None` if it has no record.
    pub fn as_test(self, sight: Sight) -> Option<TestDraft> {
        let secrets = self.secrets(sight, None);
        let shown = self.masked_by(&secrets);
        let mut versions: Vec<Name> = shown.records.iter().map(|(_, record)| record.version.clone()).collect();
        versions.dedup();
        let workflow = shown.records.last()?.0.clone();
        let mut comment =
            format!("Recorded from the workflow {}, version {}.", workflow.name, versions.join(", then "));
        if versions.len() > 1 {
            comment += "\nA test runs on one version: the turns above the last `event: \"adopt\"` may need editing.";
        }
        if !secrets.is_empty() {
            comment += "\nSensitive values are masked: put made-up ones in their place.";
        }
        Some(TestDraft {
            workflow,
            title: format!("Session {}", shown.session),
            comment,
            steps: shown.steps().cloned().collect(),
        })
    }
}
