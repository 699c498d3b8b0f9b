//! One workflow file. Whatever loads is checked, and attacked with a few conversations.

use crate::files;
use wf_check::{Analysis, Campaign};

pub fn run(bytes: &[u8]) {
    let Ok(workflow) = files::load(bytes, &[]) else { return };
    let analysis = Analysis::of(&workflow);
    for finding in analysis.findings() {
        finding.diagnostic.render(false);
    }
    analysis.rules();
    if let Some(failure) = analysis.test(&Campaign::new().cases(5)).failure {
        assert!(failure.is_of_workflow, "{}", failure.message);
    }
}
