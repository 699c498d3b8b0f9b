use std::collections::HashMap;
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;
use std::sync::Arc;

use wf_check::{Analysis, Verdict};
use wf_engine::{Call, Outcome, Turn};
use wf_lang::Workflow;
use wf_model::{Cascade, Llms, Model, Reader};
use wf_store::{RedbStore, StoreError};
use wf_tools::{Handler, Toolbox};

use crate::journal::Journal;
use crate::worker::Shared;
use crate::{DEFAULT_MAX_MESSAGE_BYTES, Worker};

/// The journal's name in the data folder.
pub const JOURNAL_FILE: &str = "journal.redb";

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StartError {
    #[error("the data folder {} is in use by another process", .0.display())]
    InUse(PathBuf),
    #[error("the workflow `{workflow}` breaks its own rules: {}", rules.join("; "))]
    Refuted { workflow: String, rules: Vec<String> },
    #[error("{0}")]
    Failed(String),
}

fn failed(cause: impl ToString) -> StartError {
    StartError::Failed(cause.to_string())
}

/// Refuses a workflow with a refuted rule, and warns of each that is unknown.
fn prove(workflow: &Workflow) -> Result<(), StartError> {
    let mut rules = Vec::new();
    for rule in Analysis::of(workflow).rules() {
        match rule.verdict {
            Verdict::Proved => {}
            Verdict::Refuted => rules.push(rule.to_string()),
            Verdict::Unknown => tracing::warn!(
                workflow = &*workflow.name,
                rule = rule.to_string(),
                "a rule is not proved; see `wf check`"
            ),
        }
    }
    if rules.is_empty() { Ok(()) } else { Err(StartError::Refuted { workflow: workflow.name.to_string(), rules }) }
}

#[derive(Clone)]
pub struct Builder {
    data: PathBuf,
    workflows: Vec<Arc<Workflow>>,
    model: Model,
    llms: Llms,
    tools_at: Option<String>,
    handlers: HashMap<String, Handler>,
    announce: Arc<dyn Fn(&Turn) + Send + Sync>,
    max_message_bytes: usize,
    timers: bool,
}

impl Worker {
    /// `data` is the folder for everything that the worker writes.
    pub fn builder(data: impl Into<PathBuf>) -> Builder {
        Builder {
            data: data.into(),
            workflows: Vec::new(),
            model: Model::default(),
            llms: Llms::default(),
            tools_at: None,
            handlers: HashMap::new(),
            announce: Arc::new(|_| {}),
            max_message_bytes: DEFAULT_MAX_MESSAGE_BYTES,
            timers: true,
        }
    }
}

impl Builder {
    pub fn workflow(mut self, workflow: Workflow) -> Self {
        self.workflows.push(Arc::new(workflow));
        self
    }

    /// The local model, which reads what no LLM does.
    pub fn model(self, model: Model) -> Self {
        Self { model, ..self }
    }

    /// Overrides what the workflows say in `models`.
    pub fn llms(self, llms: Llms) -> Self {
        Self { llms, ..self }
    }

    /// Sends every tool's calls to `POST url/TOOL`.
    pub fn tools_at(self, url: Option<String>) -> Self {
        Self { tools_at: url, ..self }
    }

    /// Supplies a tool, in place of its `via`.
    pub fn tool<F: Future<Output = Outcome> + Send + 'static>(
        mut self,
        name: &str,
        tool: impl Fn(Call) -> F + Send + Sync + 'static,
    ) -> Self {
        self.handlers.insert(name.to_owned(), Arc::new(move |call| Box::pin(tool(call))));
        self
    }

    /// Is told, in each session's order, of the turns that answer no input: after an approval, a deadline or a restart.
    pub fn on_unprompted_turn(self, announce: impl Fn(&Turn) + Send + Sync + 'static) -> Self {
        Self { announce: Arc::new(announce), ..self }
    }

    pub fn max_message_bytes(self, max_message_bytes: usize) -> Self {
        Self { max_message_bytes, ..self }
    }

    /// Touches only the sessions that it is asked about: for a command that does one thing and exits.
    pub fn without_timers(self) -> Self {
        Self { timers: false, ..self }
    }

    /// Proves the rules, opens the journal, creates the databases, and takes up what was in progress.
    pub async fn start(self) -> Result<Worker, StartError> {
        let Self { data, workflows, model, llms, tools_at, handlers, announce, max_message_bytes, timers } = self;
        if let Some((_, twice)) = workflows
            .iter()
            .enumerate()
            .find(|(index, it)| workflows[..*index].iter().any(|other| other.name == it.name))
        {
            return Err(failed(format_args!("two workflows are named `{}`", twice.name)));
        }
        for workflow in workflows.iter().filter(|it| !it.rules.is_empty()) {
            let workflow = workflow.clone();
            tokio::task::spawn_blocking(move || prove(&workflow)).await.map_err(failed)??;
        }
        let readers = Cascade::new(Reader::new(model), llms);
        workflows.iter().try_for_each(|workflow| readers.check(workflow)).map_err(failed)?;
        let tools = Toolbox::new(data.clone(), tools_at.as_deref(), handlers).map_err(failed)?;
        // Only its owner's, because it holds what customers said.
        let created = std::fs::DirBuilder::new().recursive(true).mode(0o700).create(&data);
        created.map_err(|error| {
            let cause = if data.is_file() { "it is a file".to_owned() } else { error.to_string() };
            failed(format_args!("cannot use {} as the data folder: {cause}", data.display()))
        })?;
        let path = data.join(JOURNAL_FILE);
        let store = tokio::task::spawn_blocking(move || RedbStore::open(&path)).await.map_err(failed)?;
        let store = store.map_err(|error| {
            if let StoreError::InUse { .. } = error { StartError::InUse(data) } else { failed(error) }
        })?;
        let shared = Arc::new(Shared {
            workflows,
            journal: Journal::new(Box::new(store)),
            readers,
            tools,
            prepared: Default::default(),
            announce: Box::new(move |turn| announce(turn)),
            max_message_bytes,
            inboxes: Default::default(),
            drained: Default::default(),
            deadlines_changed: Default::default(),
            runtime: tokio::runtime::Handle::current(),
        });
        for workflow in &shared.workflows {
            shared.prepare_tools(workflow).await.map_err(failed)?;
            shared.journal.keep(workflow).await.map_err(failed)?;
        }
        let timers = if timers { Some(shared.start_timers().await.map_err(failed)?) } else { None };
        Ok(Worker { shared, timers })
    }
}
