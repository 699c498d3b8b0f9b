//! The errors and warnings of all open workflows, by file.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use wf_lang::Severity;

use crate::proof::Proof;
use crate::protocol::Range;
use crate::workspace::Workspace;

pub(crate) type ByUri = BTreeMap<String, Vec<Value>>;

pub(crate) fn all(workspace: &Workspace) -> ByUri {
    let mut all = ByUri::new();
    for open in workspace.workflows.values() {
        let found = match (&open.project.loaded, &open.proof) {
            (Err(error), _) => &error.diagnostics,
            (Ok(_), Proof::Done(findings)) => &findings.diagnostics,
            (Ok(_), _) => continue,
        };
        for diagnostic in found {
            let (uri, range) = match open.project.files.get(&*diagnostic.file) {
                Some(file) => (file.uri.clone(), file.text.underlined(diagnostic)),
                // It is in the wording that comes with wf.
                None => (workspace.documents.uri(&open.project.root), Range::default()),
            };
            let message = match &diagnostic.help {
                Some(help) => format!("{}\nhelp: {help}", diagnostic.message),
                None => diagnostic.message.clone(),
            };
            let severity = if diagnostic.severity == Severity::Error { 1 } else { 2 };
            let shown = json!({"range": range, "severity": severity, "source": "wf", "message": message});
            // Two workflows may include one file.
            let of_file = all.entry(uri).or_default();
            if !of_file.contains(&shown) {
                of_file.push(shown);
            }
        }
    }
    all
}
