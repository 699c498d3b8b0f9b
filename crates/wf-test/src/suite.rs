//! The options, and running what they select.

use std::io;
use std::path::PathBuf;

use wf_check::Campaign;
use wf_lang::LoadError;
use wf_lang::{LoadFailure, load_workflow};
use wf_llm::Llms;
use wf_reader::Model;

use crate::{Report, properties, scripts};

/// As much as a program's main thread has.
const STACK_BYTES: usize = 8 << 20;

/// Why there is no report.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("cannot read {}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: io::Error },
    #[doc(hidden)]
    #[error(transparent)]
    InvalidWorkflow(LoadError),
    #[error("cannot start the tests: {0}")]
    Start(io::Error),
    /// A wrong key, model name or URL.
    #[error("{0}")]
    Model(String),
}

/// The tests of one workflow.
#[derive(Clone, Debug)]
#[must_use = "nothing is tested before `run` or `assert_passes`"]
pub struct Suite {
    pub(crate) workflow: PathBuf,
    pub(crate) scripts: Vec<PathBuf>,
    pub(crate) filter: String,
    pub(crate) model: Model,
    pub(crate) llms: Llms,
    cases: u32,
    seed: u64,
    is_strict: bool,
}

impl Suite {
    /// For `refund.ron`, the scripts are `refund.test.txt` and every `refund/*.test.txt`.
    pub fn of(workflow: impl Into<PathBuf>) -> Self {
        Self {
            workflow: workflow.into(),
            scripts: vec![],
            filter: String::new(),
            model: Model::Lexical,
            llms: Llms::default(),
            cases: Campaign::DEFAULT_CASES,
            seed: 0,
            is_strict: false,
        }
    }

    /// Runs this script, and any others that are named, in place of those beside the workflow.
    pub fn script(mut self, path: impl Into<PathBuf>) -> Self {
        self.scripts.push(path.into());
        self
    }

    /// Runs only the scripted tests whose names hold this text, in upper or lower case, and no property tests.
    pub fn filter(self, text: &str) -> Self {
        Self { filter: text.to_lowercase(), ..self }
    }

    /// What reads free text. The default is [`Model::Lexical`], which needs no download.
    pub fn model(self, model: Model) -> Self {
        Self { model, ..self }
    }

    /// LLMs to ask first. Only those in `llms.cascade` are called, never those that the workflow names.
    #[doc(hidden)]
    pub fn llms(self, llms: Llms) -> Self {
        Self { llms, ..self }
    }

    /// How many random conversations to have. With 0 there are no property tests.
    pub fn cases(self, cases: u32) -> Self {
        Self { cases, ..self }
    }

    /// The same workflow and seed give the same conversations. The default is 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Fails if a state or an edge is neither reached nor proved unreachable.
    pub fn strict(self, is_strict: bool) -> Self {
        Self { is_strict, ..self }
    }

    /// Blocks until the tests have run. A test that fails is in the report, and is no error.
    pub fn run(&self) -> Result<Report, Error> {
        // The reader needs a runtime, and the caller's thread may be in one already.
        std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, || self.run_here());
            thread.map_err(Error::Start)?.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }

    /// [`run`](Self::run) for a `#[test]`.
    ///
    /// # Panics
    ///
    /// With the report if a test fails or a script is invalid, and with the cause if nothing could run.
    #[track_caller]
    pub fn assert_passes(&self) -> Report {
        match self.run() {
            Ok(report) if report.is_ok() => report,
            Ok(report) => panic!("\n{report}\n"),
            Err(error) => panic!("\n{error}\n"),
        }
    }

    fn run_here(&self) -> Result<Report, Error> {
        let workflow = load_workflow(&self.workflow).map_err(|failure| match failure {
            LoadFailure::Unreadable { path, cause } => Error::Unreadable { path, cause },
            LoadFailure::Invalid(error) => Error::InvalidWorkflow(error),
        })?;
        let workflow = std::sync::Arc::new(workflow);
        let mut report = Report::new(&self.workflow, &workflow, self.is_strict);
        let visited = scripts::run(self, &workflow, &mut report)?;
        if self.cases > 0 && self.filter.is_empty() {
            let threads = std::thread::available_parallelism().map_or(1, usize::from);
            let campaign = Campaign::new().cases(self.cases).seed(self.seed).threads(threads);
            report.properties = Some(properties::run(&workflow, &campaign, &visited));
        }
        Ok(report)
    }
}
