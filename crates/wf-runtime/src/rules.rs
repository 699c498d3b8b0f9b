//! The verdicts on a version's rules, for operators.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use schemars::JsonSchema;
use serde::Serialize;
use tokio::sync::OnceCell;
use wf_check::{Analysis, RuleVerdict, Verdict};
use wf_lang::{Json, Name, Workflow};
use wf_replay::Way;

use crate::{Error, Worker, lock};

/// By version. The search for conversations can take seconds, and always ends alike.
#[derive(Default)]
pub(crate) struct Verdicts(Mutex<HashMap<Name, Arc<OnceCell<Arc<Rules>>>>>);

#[derive(Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Rules {
    pub version: Name,
    pub rules: Vec<Rule>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Rule {
    /// `kind`, `target`, `name`, `verdict` and perhaps `diagnostic`, as `wf check --json` gives them.
    #[serde(flatten)]
    #[schemars(with = "serde_json::Map<String, Json>")]
    verdict: RuleVerdict,
    /// A `Before`'s condition as it is written.
    pub condition: Option<String>,
    /// One that breaks the rule, or for `Reachable` gets there.
    pub conversation: Option<Conversation>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Conversation {
    /// In the format of `wf test`.
    pub script: String,
    pub way: Way,
}

fn judge(workflow: &Workflow) -> Rules {
    let rule = |verdict: RuleVerdict| {
        let condition = workflow.rules.on(&verdict.target).flat_map(|it| &it.holds).find(|it| *it.name == verdict.name);
        let conversation = verdict.conversation.as_ref().map(|steps| {
            let write = if verdict.verdict == Verdict::Refuted { wf_script::counterexample } else { wf_script::record };
            let script = write(workflow, &verdict.to_string(), steps).to_string();
            Conversation { script, way: Way::of(workflow, steps) }
        });
        Rule { condition: condition.map(|it| workflow.written(it.test.span)), conversation, verdict }
    };
    Rules { version: workflow.hash.clone(), rules: Analysis::of(workflow).rules().into_iter().map(rule).collect() }
}

impl Worker {
    pub async fn rules(&self, version: Arc<Workflow>) -> Result<Arc<Rules>, Error> {
        let cell = lock(&self.shared.verdicts.0).entry(version.hash.clone()).or_default().clone();
        // In a task of its own, so that a caller who leaves does not waste the work.
        let judged = tokio::spawn(async move {
            cell.get_or_try_init(|| tokio::task::spawn_blocking(move || Arc::new(judge(&version)))).await.cloned()
        });
        judged.await.flatten().map_err(Error::internal)
    }
}
