//! Test results as JUnit XML: a suite for each workflow. It has only the attributes that Jenkins's strict schema allows.

use std::fmt::Write;
use std::io;
use std::path::Path;
use std::time::Duration;

use wf_test::Report;

use crate::print;
use crate::replace::replace;

#[derive(Default)]
pub(crate) struct Junit(Vec<Suite>);

struct Suite {
    name: String,
    cases: Vec<Case>,
}

struct Case {
    file: String,
    name: String,
    took: Duration,
    outcome: Outcome,
    /// What it printed that is no failure.
    output: String,
}

enum Outcome {
    Passed,
    Failed(Cause),
    /// It could not be run.
    Error(Cause),
}

struct Cause {
    message: String,
    details: String,
}

impl Case {
    fn error(file: &str, name: &str, message: &str, details: &str) -> Self {
        let outcome = Outcome::Error(Cause { message: message.into(), details: details.into() });
        Self { file: file.into(), name: name.into(), took: Duration::ZERO, outcome, output: String::new() }
    }
}

impl Junit {
    pub(crate) fn add(&mut self, report: &Report, took: Duration) {
        let mut cases = Vec::new();
        for script in &report.scripts {
            if let Some(errors) = script.invalid.as_ref().map(ToString::to_string) {
                let first = errors.lines().next().unwrap_or_default();
                cases.push(Case::error(&script.file, "the script can be read", first, &errors));
            }
            for test in &script.tests {
                let outcome = test.failure.as_ref().map_or(Outcome::Passed, |failure| {
                    Outcome::Failed(Cause { message: failure.message.clone(), details: failure.to_string() })
                });
                let (file, name) = (script.file.clone(), test.name.clone());
                cases.push(Case { file, name, took: test.took, outcome, output: test.notes.join("\n") });
            }
        }
        if let Some((properties, verdict)) = report.properties.as_ref().zip(report.property_verdict()) {
            let (outcome, output) = match verdict {
                Ok(_) => (Outcome::Passed, properties.to_string()),
                Err(why) => {
                    (Outcome::Failed(Cause { message: why.into(), details: properties.to_string() }), String::new())
                }
            };
            let took = took.saturating_sub(cases.iter().map(|it| it.took).sum());
            cases.push(Case { file: report.file.clone(), name: "property tests".into(), took, outcome, output });
        }
        self.0.push(Suite { name: report.file.clone(), cases });
    }

    /// So that a run which tested nothing does not look like one that passed.
    pub(crate) fn add_error(&mut self, suite: &str, case: &str, message: &str, details: &str) {
        self.0.push(Suite { name: suite.into(), cases: vec![Case::error(suite, case, message, details)] });
    }

    pub(crate) fn save(&self, path: &Path) -> io::Result<()> {
        path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
        replace(path, self.xml().as_bytes())
    }

    fn xml(&self) -> String {
        let mut xml = String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
        let _ = writeln!(xml, "<testsuites name=\"wf test\" {}>", counts(self.0.iter().flat_map(|it| &it.cases)));
        for Suite { name, cases } in &self.0 {
            let _ = writeln!(xml, "  <testsuite name=\"{}\" {} skipped=\"0\">", attribute(name), counts(cases.iter()));
            cases.iter().for_each(|case| write_case(case, &mut xml));
            xml += "  </testsuite>\n";
        }
        xml + "</testsuites>\n"
    }
}

fn counts<'a>(cases: impl Iterator<Item = &'a Case> + Clone) -> String {
    let failures = cases.clone().filter(|it| matches!(it.outcome, Outcome::Failed(_))).count();
    let errors = cases.clone().filter(|it| matches!(it.outcome, Outcome::Error(_))).count();
    let seconds = cases.clone().map(|it| it.took).sum::<Duration>().as_secs_f64();
    format!("tests=\"{}\" failures=\"{failures}\" errors=\"{errors}\" time=\"{seconds:.3}\"", cases.count())
}

fn write_case(case: &Case, xml: &mut String) {
    let (file, name, seconds) = (attribute(&case.file), attribute(&case.name), case.took.as_secs_f64());
    let _ = writeln!(xml, "    <testcase classname=\"{file}\" name=\"{name}\" time=\"{seconds:.3}\">");
    let cause = match &case.outcome {
        Outcome::Passed => None,
        Outcome::Failed(cause) => Some(("failure", cause)),
        Outcome::Error(cause) => Some(("error", cause)),
    };
    if let Some((tag, Cause { message, details })) = cause {
        let _ =
            writeln!(xml, "      <{tag} type=\"{tag}\" message=\"{}\">{}</{tag}>", attribute(message), text(details));
    }
    if !case.output.is_empty() {
        let _ = writeln!(xml, "      <system-out>{}</system-out>", text(&case.output));
    }
    *xml += "    </testcase>\n";
}

/// XML cannot hold most control characters even as references, so they are spelt out as on a terminal.
fn text(raw: &str) -> String {
    let shown = print::plain(raw).replace('\u{fffe}', "\\u{fffe}").replace('\u{ffff}', "\\u{ffff}");
    shown.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

fn attribute(raw: &str) -> String {
    text(raw).replace('"', "&quot;").replace('\n', "&#10;")
}
