//! The verdicts on a version's rules, for operators.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use schemars::JsonSchema;
use serde::Serialize;
use tokio::sync::OnceCell;
use wf_check::{Analysis, RuleVerdict, Verdict};
use wf_history::Way;
use wf_lang::{Json, Name, Sources, Workflow};

use wf_runtime::{Code, Error};

/// By version. The search for conversations can take seconds, and always ends alike.
#[derive(Default)]
pub(crate) struct Verdicts(Mutex<HashMap<Name, Kept>>);

/// With the text that its line numbers are of.
type Kept = (Sources, Arc<OnceCell<Arc<Rules>>>);

#[derive(Debug, Serialize, JsonSchema)]
pub(crate) struct Rules {
    version: Name,
    rules: Vec<Rule>,
}

#[derive(Debug, Serialize, JsonSchema)]
struct Rule {
    /// `kind`, `target`, `name`, `verdict` and perhaps `diagnostic`, as `wf check --json` gives them.
    #[serde(flatten)]
    #[schemars(with = "serde_json::Map<String, Json>")]
    verdict: RuleVerdict,
    /// A `Before`'s condition as it is written.
    condition: Option<String>,
    /// One that breaks the rule, or for `Reachable` gets there.
    conversation: Option<Conversation>,
}

#[derive(Debug, Serialize, JsonSchema)]
struct Conversation {
    /// In the format of `wf test`.
    script: String,
    way: Way,
}

fn judge(workflow: &Workflow) -> Rules {
    let rule = |verdict: RuleVerdict| {
        let condition = workflow.rules.on(&verdict.target).flat_map(|it| &it.holds).find(|it| *it.name == verdict.name);
        let conversation = verdict.conversation.as_ref().map(|steps| {
            let write = if verdict.verdict == Verdict::Refuted {
                wf_test::script::counterexample
            } else {
                wf_test::script::record
            };
            let script = write(workflow, &verdict.to_string(), steps).to_string();
            Conversation { script, way: Way::of(workflow, steps) }
        });
        Rule { condition: condition.map(|it| workflow.written(it.test.span)), conversation, verdict }
    };
    Rules { version: workflow.hash.clone(), rules: Analysis::of(workflow).rules().into_iter().map(rule).collect() }
}

impl Verdicts {
    fn cell(&self, version: &Workflow) -> Arc<OnceCell<Arc<Rules>>> {
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let kept = all.entry(version.hash.clone()).or_default();
        if !kept.0.has_text_of(&version.sources) {
            *kept = (version.sources.clone(), Arc::default());
        }
        kept.1.clone()
    }

    pub(crate) async fn of(&self, version: Arc<Workflow>) -> Result<Arc<Rules>, Error> {
        let cell = self.cell(&version);
        // In a task of its own, so that a caller who leaves does not waste the work.
        let judged = tokio::spawn(async move {
            cell.get_or_try_init(|| tokio::task::spawn_blocking(move || Arc::new(judge(&version)))).await.cloned()
        });
        judged.await.flatten().map_err(|cause| Error::new(Code::Internal, cause.to_string()))
    }
}
