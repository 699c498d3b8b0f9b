//! Proving a workflow's rules before it runs. Looking for a way to break an unknown rule is slow, so the outcome is kept.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use wf_check::{Analysis, Verdict};
use wf_lang::{Name, Workflow};

use crate::StartError;
use crate::builder::create_folder;

const FOLDER: &str = "verdicts";

/// No rule was refuted.
#[derive(Serialize, Deserialize)]
struct Kept {
    version: Name,
    program: String,
    unknown: Vec<String>,
}

/// Tells this build from others, which may have the same version number and another checker.
fn program() -> Option<String> {
    let file = std::env::current_exe().ok()?.metadata().ok()?;
    Some(format!("{} {} {:?}", env!("CARGO_PKG_VERSION"), file.len(), file.modified().ok()?))
}

fn path(data: &Path, workflow: &Workflow) -> PathBuf {
    data.join(FOLDER).join(format!("{}.json", workflow.name))
}

fn recall(data: &Path, workflow: &Workflow) -> Option<Vec<String>> {
    let kept: Kept = serde_json::from_slice(&std::fs::read(path(data, workflow)).ok()?).ok()?;
    (kept.version == workflow.hash && kept.program == program()?).then_some(kept.unknown)
}

fn keep(data: &Path, workflow: &Workflow, unknown: &[String]) -> Option<()> {
    let kept = Kept { version: workflow.hash.clone(), program: program()?, unknown: unknown.to_vec() };
    create_folder(&data.join(FOLDER)).ok()?;
    std::fs::write(path(data, workflow), serde_json::to_vec(&kept).ok()?).ok()
}

fn unknown_rules(data: &Path, workflow: &Workflow) -> Result<Vec<String>, StartError> {
    let rules = Analysis::of(workflow).refutable_rules();
    let with = |verdict| rules.iter().filter(|it| it.verdict == verdict).map(ToString::to_string).collect::<Vec<_>>();
    let (refuted, unknown) = (with(Verdict::Refuted), with(Verdict::Unknown));
    if !refuted.is_empty() {
        return Err(StartError::Refuted { workflow: workflow.name.to_string(), rules: refuted });
    }
    if !unknown.is_empty() && keep(data, workflow, &unknown).is_none() {
        tracing::debug!("cannot keep the verdicts in {}", data.display());
    }
    Ok(unknown)
}

/// Refuses a workflow with a refuted rule, and warns of each that is unknown.
pub(crate) fn prove(data: &Path, workflow: &Workflow) -> Result<(), StartError> {
    for rule in recall(data, workflow).map_or_else(|| unknown_rules(data, workflow), Ok)? {
        tracing::warn!(workflow = &*workflow.name, rule, "a rule is not proved; see `wf check`");
    }
    Ok(())
}
