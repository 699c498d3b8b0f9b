//! `wf test`.

use std::time::Instant;

use serde::Serialize;
use wf_test::{Error, Report, Suite};

use crate::junit::Junit;
use crate::{Stop, args, print, use_colour};

#[derive(Serialize)]
struct Line<'a> {
    ok: bool,
    #[serde(flatten)]
    report: &'a Report,
}

pub(crate) fn test(args: &args::Test) -> Result<(), Stop> {
    let mut junit = Junit::default();
    let Some(path) = &args.junit else { return run(args, &mut junit) };
    // As in `wf test --junit a.ron b.ron`, where the path was forgotten.
    if path.extension().is_some_and(|it| it == "ron" || it == "txt") {
        return Err(Stop::Failed(format!("--junit would write over {}; name a .xml file", path.display())));
    }
    let result = run(args, &mut junit);
    if let Err(Stop::Failed(cause)) = &result {
        junit.add_error("wf test", "the tests run", cause, cause);
    }
    let saved = junit.save(path).map_err(|error| Stop::Failed(format!("cannot write {}: {error}", path.display())));
    saved.and(result)
}

fn run(args: &args::Test, junit: &mut Junit) -> Result<(), Stop> {
    let (mut all_fine, mut run, mut filtered_out, mut found) = (true, 0, 0, Vec::new());
    if args.strict && args.cases == 0 {
        return Err(Stop::Failed("--strict needs the property tests, which --cases 0 leaves out".into()));
    }
    if let Some(script) = args.files.iter().find(|it| it.extension().is_some_and(|it| it == "txt")) {
        let script = print::shell_word(&script.display().to_string());
        return Err(Stop::Failed(format!(
            "name the workflow that the script tests: wf test WORKFLOW.ron --script {script}"
        )));
    }
    for file in &args.files {
        let suite = Suite::of(file)
            .model(args.reader.model())
            .llms(args.reader.llms())
            .filter(args.filter.as_deref().unwrap_or_default());
        let suite = suite.cases(args.cases).seed(args.seed).strict(args.strict);
        let began = Instant::now();
        match args.scripts.iter().fold(suite, Suite::script).run() {
            Ok(report) => {
                junit.add(&report, began.elapsed());
                all_fine &= report.is_ok();
                run += report.tests().count();
                filtered_out += report.filtered_out;
                found.extend(report.properties.iter().flat_map(|it| it.counterexample.clone()));
                let line = Line { ok: report.is_ok(), report: &report };
                print::out(&if args.json { print::json(&line)? } else { report.to_string() });
            }
            Err(Error::InvalidWorkflow(error)) => {
                all_fine = false;
                let first = error.diagnostics.first().map(|it| format!("{}:{}: {}", it.file, it.line, it.message));
                let name = file.display().to_string();
                junit.add_error(&name, "the workflow loads", &first.unwrap_or_default(), &error.render(false));
                print::out(&if args.json {
                    print::invalid(file, &error)?
                } else {
                    error.render(use_colour(&std::io::stdout()))
                });
            }
            Err(error) => return Err(error.into()),
        }
    }
    if let Some(path) = args.save.as_ref().filter(|_| !found.is_empty()) {
        crate::save_tests(path, &found)?;
    }
    match all_fine {
        false => Err(Stop::Finding),
        // A misspelt filter must not look like success.
        true if run == 0 && filtered_out > 0 => Err(Stop::Failed("no test's name holds the text of --filter".into())),
        true => Ok(()),
    }
}
