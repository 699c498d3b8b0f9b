//! Playing each script's tests with a real reader.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::script::Script;
use wf_catalogue::Catalogues;
use wf_engine::{Call, Menu, Outcome, Visit};
use wf_lang::{Via, Workflow};
use wf_llm::{Cascade, Tally};
use wf_reader::Reader;

use crate::{Error, Report, ScriptReport, Suite, TestReport, files};

/// Gives the states that the tests ran, and the edges that they took.
pub(crate) fn run(suite: &Suite, workflow: &Arc<Workflow>, report: &mut Report) -> Result<BTreeSet<Visit>, Error> {
    let mut visited = BTreeSet::new();
    let paths = if suite.scripts.is_empty() { files::find(&suite.workflow)? } else { suite.scripts.clone() };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(Error::Start)?;
    let mut llms = suite.llms.clone();
    llms.cascade.get_or_insert_default();
    // It gets its local model when a message first needs one.
    let samples = Arc::new(Catalogues::samples());
    let readers = Cascade::new(Reader::new(suite.model.clone()).with_stock(samples.clone()), llms);
    let mut tally = Tally::new(&workflow.models.budgets);
    readers.check(workflow).map_err(Error::Model)?;
    let mut read = |menu: &Menu<'_>| {
        let Ok(reading) = runtime.block_on(readers.read(menu, &workflow.models, &mut tally));
        tally.end_turn();
        reading
    };
    let from_sample = |call: &Call| {
        let tool = workflow.tools.get(&call.tool)?;
        let Some(Via::Search { catalogue, .. } | Via::Inquire { catalogue }) = &tool.via else { return None };
        workflow.catalogues.get(catalogue)?.products.as_ref()?;
        let result = runtime.block_on(samples.call(workflow, tool, &call.args, readers.local()));
        Some(result.map_or_else(|cause| Outcome::Failed(cause.to_string()), Outcome::Ok))
    };
    for path in paths {
        let file = path.display().to_string();
        let parsed = Script::parse(&file, &files::read(&path)?);
        let mut tests = Vec::new();
        for test in parsed.iter().flat_map(Script::tests) {
            if !test.name().to_lowercase().contains(&suite.filter) {
                report.filtered_out += 1;
                continue;
            }
            let (mut visits, began) = (Vec::new(), std::time::Instant::now());
            let played = test.play_with(workflow, &mut read, &from_sample, wf_text::tidy, &mut visits);
            visited.extend(visits);
            tests.push(TestReport {
                name: test.name().to_owned(),
                line: test.line(),
                failure: played.failure,
                notes: played.notes,
                took: began.elapsed(),
            });
        }
        report.scripts.push(ScriptReport { file, invalid: parsed.err(), tests });
    }
    readers.misconfiguration().map_or(Ok(visited), |cause| Err(Error::Model(cause.into())))
}
