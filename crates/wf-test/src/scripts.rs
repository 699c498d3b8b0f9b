//! Playing each script's tests with a real reader.

use std::collections::BTreeSet;

use wf_engine::{Menu, Visit};
use wf_lang::Workflow;
use wf_model::Reader;
use wf_script::Script;

use crate::{Error, Report, ScriptReport, Suite, TestReport, files};

/// Gives the states that the tests ran, and the edges that they took.
pub(crate) fn run(suite: &Suite, workflow: &Workflow, report: &mut Report) -> Result<BTreeSet<Visit>, Error> {
    let mut visited = BTreeSet::new();
    let paths = if suite.scripts.is_empty() { files::find(&suite.workflow)? } else { suite.scripts.clone() };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(Error::Start)?;
    // It gets its model when a message first needs one.
    let reader = Reader::new(suite.model.clone());
    let mut read = |menu: &Menu<'_>| runtime.block_on(reader.read(menu));
    for path in paths {
        let file = path.display().to_string();
        let parsed = Script::parse(&file, &files::read(&path)?);
        let mut tests = Vec::new();
        for test in parsed.iter().flat_map(Script::tests) {
            if !test.name().to_lowercase().contains(&suite.filter) {
                report.filtered_out += 1;
                continue;
            }
            let mut visits = Vec::new();
            let played = test.play(workflow, &mut read, wf_model::tidy, &mut visits);
            visited.extend(visits);
            tests.push(TestReport {
                name: test.name().to_owned(),
                line: test.line(),
                failure: played.failure,
                notes: played.notes,
            });
        }
        report.scripts.push(ScriptReport { file, invalid: parsed.err(), tests });
    }
    Ok(visited)
}
