//! What a run found.

use std::fmt;
use std::path::Path;
use std::time::Duration;

use crate::script::{Failure, SyntaxErrors, escaped};
use serde::Serialize;
use wf_lang::{Name, Workflow};

use crate::{PropertyReport, files};

#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Report {
    pub file: String,
    pub workflow: Name,
    pub hash: Name,
    pub scripts: Vec<ScriptReport>,
    /// How many tests the filter left out.
    pub filtered_out: usize,
    /// `None` if a filter chose among the scripted tests, or no cases were wanted.
    pub properties: Option<PropertyReport>,
    #[serde(skip)]
    needs_coverage: bool,
}

#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct ScriptReport {
    pub file: String,
    /// If it cannot be read, none of its tests is run.
    #[doc(hidden)]
    pub invalid: Option<SyntaxErrors>,
    pub tests: Vec<TestReport>,
}

#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct TestReport {
    pub name: String,
    pub line: usize,
    /// `None` if it passed.
    #[doc(hidden)]
    pub failure: Option<Failure>,
    /// Where only the rules are on trial: each place where the conversation went another way.
    pub notes: Vec<String>,
    #[doc(hidden)]
    #[serde(skip)]
    pub took: Duration,
}

impl Report {
    pub(crate) fn new(path: &Path, workflow: &Workflow, needs_coverage: bool) -> Self {
        Self {
            file: path.display().to_string(),
            workflow: workflow.name.clone(),
            hash: workflow.hash.clone(),
            scripts: vec![],
            filtered_out: 0,
            properties: None,
            needs_coverage,
        }
    }

    /// Every script could be read, no test failed, and if the suite is strict its coverage is complete.
    pub fn is_ok(&self) -> bool {
        self.scripts.iter().all(|it| it.invalid.is_none())
            && self.tests().all(|it| it.failure.is_none())
            && self.property_verdict().is_none_or(|verdict| verdict.is_ok())
    }

    #[doc(hidden)]
    pub fn property_verdict(&self) -> Option<Result<&'static str, &'static str>> {
        self.properties.as_ref().map(|it| match it.result.failure {
            Some(_) => Err("a property test failed"),
            None if !it.refuted.is_empty() => Err("a rule is refuted, as `wf check` shows"),
            None if !it.coverage.writes_not_reached.is_empty() => {
                Err("a write was never made; add a script that makes it")
            }
            None if self.needs_coverage && !it.coverage.is_complete() => Err("some states or edges were not reached"),
            None => Ok("property tests passed"),
        })
    }

    /// The scripted tests that ran.
    pub fn tests(&self) -> impl Iterator<Item = &TestReport> {
        self.scripts.iter().flat_map(|it| &it.tests)
    }

    fn summary(&self) -> String {
        if self.scripts.is_empty() {
            let (beside, folder) = files::places(self.file.as_ref());
            return format!("no scripts in {} or {}/", beside.display(), folder.display());
        }
        let failed = self.tests().filter(|it| it.failure.is_some()).count();
        let invalid = self.scripts.iter().filter(|it| it.invalid.is_some()).count();
        let others = [
            (failed, "failed"),
            (invalid, if invalid == 1 { "invalid script" } else { "invalid scripts" }),
            (self.filtered_out, "filtered out"),
        ];
        let counts =
            [(self.tests().count() - failed, "passed")].into_iter().chain(others.into_iter().filter(|it| it.0 > 0));
        counts.map(|(count, what)| format!("{count} {what}")).collect::<Vec<_>>().join(", ")
    }
}

/// A line for each test, then each failure in full, then the counts.
impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for script in self.scripts.iter().filter(|it| !it.tests.is_empty()) {
            writeln!(f, "{}", escaped(&script.file))?;
            for test in &script.tests {
                writeln!(f, "  {:<7}{}", if test.failure.is_some() { "FAILED" } else { "ok" }, escaped(&test.name))?;
                test.notes.iter().try_for_each(|note| writeln!(f, "           {}", escaped(note)))?;
            }
        }
        for test in self.tests() {
            test.failure.iter().try_for_each(|failure| writeln!(f, "\ntest: {}\n{failure}\n", escaped(&test.name)))?;
        }
        self.scripts.iter().flat_map(|it| &it.invalid).try_for_each(|errors| writeln!(f, "{errors}"))?;
        self.properties.iter().try_for_each(|properties| properties.fmt(f))?;
        f.write_str(&escaped(&format!("{}: {}", self.file, self.summary())))?;
        self.property_verdict().into_iter().try_for_each(|(Ok(verdict) | Err(verdict))| write!(f, "; {verdict}"))
    }
}
