//! A recorded session as a scripted test.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wf_engine::Step;
use wf_lang::Name;

use crate::{Recording, Sight};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct SessionTest {
    pub session: Name,
    /// One test, in the format of `wf test`.
    pub script: String,
}

impl Recording {
    /// A test that has the session's inputs, readings and tool results, and expects its replies and calls.
    pub fn as_test(self, sight: Sight) -> SessionTest {
        let secrets = self.secrets(sight, None);
        let shown = self.masked_by(&secrets);
        let mut versions: Vec<Name> = shown.records.iter().map(|(_, record)| record.version.clone()).collect();
        versions.dedup();
        // A test runs on one version, and the latest is the likeliest to be the file that it will be run on.
        let script = shown.records.last().map(|(workflow, _)| {
            let mut comment =
                format!("Recorded from the workflow {}, version {}.", workflow.name, versions.join(", then "));
            if versions.len() > 1 {
                comment +=
                    "\nA test runs on one version: the turns above the last `event: \"adopt\"` may need editing.";
            }
            if !secrets.is_empty() {
                comment += "\nSensitive values are masked: put made-up ones in their place.";
            }
            let steps: Vec<Step> = shown.steps().cloned().collect();
            wf_script::record(workflow, &format!("Session {}", shown.session), &steps).commented(&comment).to_string()
        });
        SessionTest { script: script.unwrap_or_default(), session: shown.session }
    }
}
