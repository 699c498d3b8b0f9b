use std::collections::HashMap;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use wf_engine::{Call, Outcome, Turn};
use wf_lang::Workflow;
use wf_llm::own::OwnReader;
use wf_llm::{Cascade, Llms};
use wf_reader::{Model, Reader};
use wf_store::{MasterKeys, PostgresStore, RedbStore, Store, StoreError};
use wf_tools::{Handler, Toolbox};

use crate::StartError;
use crate::deploy::{Versions, vet};
use crate::error::failed;
use crate::guesses::Guesses;
use crate::hosts::Host;
use crate::journal::{Clock, Journal};
use crate::load::Lanes;
use crate::metrics::Metrics;
use crate::outbox::Outbox;
use crate::parts::{Announce, Parts};
use crate::rates::Rates;
use crate::restores::Restores;
use crate::{DEFAULT_MAX_MESSAGE_BYTES, DEFAULT_MAX_SESSION_BYTES, Webhook, Worker};

pub const DEFAULT_MAX_QUEUE: usize = 1024;
/// The journal's name in the data folder.
pub const JOURNAL_FILE: &str = "journal.redb";
const TOOLS_AT: &str = "tools_at";
const SQL_IN_STORE: &str = "sql_in_store";

#[derive(Clone)]
pub struct Builder {
    data: PathBuf,
    workflows: Vec<Arc<Workflow>>,
    model: Model,
    llms: Llms,
    reader: Option<OwnReader>,
    tools_at: Option<String>,
    sql_in_store: bool,
    handlers: HashMap<String, Handler>,
    store: Option<Arc<dyn Store>>,
    postgres: Option<String>,
    masters: MasterKeys,
    may_create: bool,
    clock: Clock,
    announce: Announce,
    webhook: Option<Webhook>,
    retention: Option<Duration>,
    max_message_bytes: usize,
    max_session_bytes: usize,
    max_queue: usize,
    timers: bool,
    host: Host,
}

impl Worker {
    /// `data` is the folder for everything that the worker writes.
    pub fn builder(data: impl Into<PathBuf>) -> Builder {
        Builder {
            data: data.into(),
            workflows: Vec::new(),
            model: Model::default(),
            llms: Llms::default(),
            reader: None,
            tools_at: None,
            sql_in_store: false,
            handlers: HashMap::new(),
            store: None,
            postgres: None,
            masters: MasterKeys::default(),
            may_create: true,
            clock: Arc::new(Timestamp::now),
            announce: Arc::new(|_| {}),
            webhook: None,
            retention: None,
            max_queue: DEFAULT_MAX_QUEUE,
            max_message_bytes: DEFAULT_MAX_MESSAGE_BYTES,
            max_session_bytes: DEFAULT_MAX_SESSION_BYTES,
            timers: true,
            host: Host::Command,
        }
    }
}

impl Builder {
    pub fn workflow(mut self, workflow: impl Into<Arc<Workflow>>) -> Self {
        self.workflows.push(workflow.into());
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

    /// It is asked before any model.
    pub fn reader(self, reader: OwnReader) -> Self {
        Self { reader: Some(reader), ..self }
    }

    /// Sends every tool's calls to `POST url/TOOL`.
    pub fn tools_at(self, url: Option<String>) -> Self {
        Self { tools_at: url, ..self }
    }

    /// Runs the tools of SQLite databases in the journal's PostgreSQL database. The journal remembers it.
    pub fn sql_in_store(self, sql_in_store: bool) -> Self {
        Self { sql_in_store, ..self }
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

    /// Is told, in each session's order, of the turns that no user waits for, such as those after an approval or a
    /// deadline. It misses a turn if the process dies just then; a [webhook](Self::webhook) does not.
    pub fn on_unprompted_turn(self, announce: impl Fn(&Turn) + Send + Sync + 'static) -> Self {
        Self { announce: Arc::new(announce), ..self }
    }

    /// Gets each turn that no user waits for, at least once and in the session's order.
    pub fn webhook(self, webhook: Option<Webhook>) -> Self {
        Self { webhook, ..self }
    }

    /// Erases the sessions that have been at rest for this long.
    pub fn retention(self, retention: Option<Duration>) -> Self {
        Self { retention, ..self }
    }

    /// Keeps the journal in the database at this `postgres://` URL, which other workers may share.
    pub fn postgres(self, postgres: Option<String>) -> Self {
        Self { postgres, ..self }
    }

    /// Encrypts the journal at rest.
    pub fn master_keys(self, masters: MasterKeys) -> Self {
        Self { masters, ..self }
    }

    /// Refuses to start where there is no journal yet.
    pub fn without_creating(self) -> Self {
        Self { may_create: false, ..self }
    }

    /// A journal other than the one in the data folder.
    pub fn store(self, store: Arc<dyn Store>) -> Self {
        Self { store: Some(store), ..self }
    }

    /// The time for deadlines, `today` and `now`. It has to keep pace with tokio's.
    pub fn clock(self, clock: impl Fn() -> Timestamp + Send + Sync + 'static) -> Self {
        Self { clock: Arc::new(clock), ..self }
    }

    /// How many inputs may wait in one session.
    pub fn max_queue(self, max_queue: usize) -> Self {
        Self { max_queue, ..self }
    }

    pub fn max_message_bytes(self, max_message_bytes: usize) -> Self {
        Self { max_message_bytes, ..self }
    }

    /// A session whose records have reached this takes no further input from its user.
    pub fn max_session_bytes(self, max_session_bytes: usize) -> Self {
        Self { max_session_bytes, ..self }
    }

    /// Touches only the sessions that it is asked about: for a command that does one thing and exits.
    pub fn without_timers(self) -> Self {
        Self { timers: false, ..self }
    }

    /// For a worker in somebody else's program, which shares no database with the `wf` command's workers.
    pub fn embedded(self) -> Self {
        Self { host: Host::Program, ..self }
    }

    /// Proves the rules, opens the journal, creates the databases, and takes up what was in progress.
    pub async fn start(self) -> Result<Worker, StartError> {
        let (data, workflows) = (&self.data, &self.workflows);
        let is_twice =
            |(index, it): &(usize, &Arc<Workflow>)| workflows[..*index].iter().any(|other| other.name == it.name);
        if let Some((_, twice)) = workflows.iter().enumerate().find(is_twice) {
            return Err(failed(format_args!("two workflows are named `{}`", twice.name)));
        }
        // Before the tools, because a command on any machine has to call those that the workers call.
        let early = match &self.postgres {
            Some(url) if workflows.is_empty() => Some(self.open_postgres(url).await?),
            _ => None,
        };
        let tools_at = match (&early, &self.tools_at) {
            (Some(store), None) => store.setting(TOOLS_AT).await.map_err(failed)?,
            (_, given) => given.clone(),
        };
        let tools = Toolbox::new(data.clone(), tools_at.as_deref(), self.handlers.clone()).map_err(failed)?;
        let readers = Cascade::new(Reader::new(self.model.clone()).with_stock(tools.stock()), self.llms.clone())
            .with_own(self.reader.clone());
        for workflow in workflows {
            vet(workflow, &readers, data).await?;
        }
        let store = match (self.store.clone().or(early), &self.postgres) {
            (Some(store), _) => store,
            (None, Some(url)) => self.open_postgres(url).await?,
            (None, None) => self.open_file().await?,
        };
        // Remembered, since a worker or a command that lacked the flag would write to a SQLite file of its own.
        let sql_in_store = self.postgres.is_some()
            && (self.sql_in_store || store.setting(SQL_IN_STORE).await.map_err(failed)?.is_some());
        let tools = tools.with_sql_at(self.postgres.clone().filter(|_| sql_in_store));
        if workflows.iter().any(|it| !it.databases.is_empty() || !it.folders.is_empty()) {
            create_folder(data)?;
        }
        let (journal, tools, metrics) =
            (Arc::new(Journal::new(store, self.clock)), Arc::new(tools), Arc::<Metrics>::default());
        let versions = Arc::new(Versions::new(journal.clone(), tools.clone()));
        let parts = Arc::new(Parts {
            rates: Rates { journal: journal.clone(), versions: versions.clone() },
            guesses: Guesses::new(journal.clone()),
            restores: Arc::new(Restores::new(journal.clone(), tools.clone())),
            outbox: Arc::new(Outbox::new(journal.clone(), metrics.clone())),
            data: data.clone(),
            journal,
            versions,
            metrics,
            readers,
            tools,
            announce: self.announce,
            max_message_bytes: self.max_message_bytes,
            max_queue: self.max_queue,
            inboxes: Default::default(),
            drained: Default::default(),
            max_session_bytes: self.max_session_bytes,
            masters: self.masters,
            lanes: Lanes::new(wf_reader::threads()),
            calls: Default::default(),
            overload: Default::default(),
            is_warming_up: Default::default(),
            alarm: Default::default(),
            waiting: Default::default(),
            counted: Default::default(),
            watchers: Default::default(),
            late: Default::default(),
            runtime: tokio::runtime::Handle::current(),
        });
        if parts.journal.sharing().is_some() && (self.host == Host::Program || !workflows.is_empty()) {
            parts.journal.claim_journal(self.host).await.map_err(failed)?;
        }
        parts.restores.read_count().await.map_err(failed)?;
        for workflow in workflows {
            parts.versions.install(workflow.clone()).await.map_err(failed)?;
        }
        if parts.journal.sharing().is_some() && !workflows.is_empty() && (self.timers || tools_at.is_some()) {
            parts.journal.set(TOOLS_AT, tools_at.as_deref()).await.map_err(failed)?;
        }
        if sql_in_store && self.sql_in_store {
            parts.journal.set(SQL_IN_STORE, Some("yes")).await.map_err(failed)?;
        }
        let mut chores = Vec::new();
        if self.timers {
            if parts.journal.sharing().is_some() {
                chores.push(tokio::spawn(parts.clone().follow_others()).abort_handle());
                chores.push(tokio::spawn(parts.journal.clone().give_up_stray_duty()).abort_handle());
                chores.push(tokio::spawn(parts.restores.clone().follow_failovers()).abort_handle());
            }
            chores.push(tokio::spawn(parts.journal.clone().forget_mended()).abort_handle());
            parts.journal.store.keep_spare_room();
            chores.push(tokio::spawn(parts.clone().keep_index()).abort_handle());
            parts.outbox.start(self.webhook).await.map_err(failed)?;
            chores.push(parts.start_timers().await.map_err(failed)?);
            chores.push(tokio::spawn(parts.clone().keep_schedules()).abort_handle());
            chores.extend(self.retention.map(|age| tokio::spawn(parts.clone().retain(age)).abort_handle()));
        } else {
            parts.outbox.follow().await.map_err(failed)?;
        }
        Ok(Worker { parts, chores: chores.into() })
    }

    async fn open_postgres(&self, url: &str) -> Result<Arc<dyn Store>, StartError> {
        Ok(Arc::new(
            PostgresStore::open(url, self.may_create, self.data.join(JOURNAL_FILE), &self.masters)
                .await
                .map_err(failed)?,
        ))
    }

    async fn open_file(&self) -> Result<Arc<dyn Store>, StartError> {
        let (data, path) = (&self.data, self.data.join(JOURNAL_FILE));
        if !self.may_create
            && !path.try_exists().map_err(|error| failed(format_args!("{}: {error}", data.display())))?
        {
            return Err(failed(format_args!(
                "there is no journal in {}: run a workflow first, or name its folder with --data or its database with --store",
                data.display()
            )));
        }
        create_folder(data)?;
        let masters = self.masters.clone();
        match tokio::task::spawn_blocking(move || RedbStore::open(&path, &masters)).await.map_err(failed)? {
            Err(StoreError::InUse { .. }) => Err(StartError::InUse(data.clone())),
            opened => Ok(Arc::new(opened.map_err(failed)?)),
        }
    }
}

/// Only its owner's, because it holds what customers said.
pub(crate) fn create_folder(data: &Path) -> Result<(), StartError> {
    std::fs::DirBuilder::new().recursive(true).mode(0o700).create(data).map_err(|error| {
        let cause = if data.is_file() { "it is a file".to_owned() } else { error.to_string() };
        failed(format_args!("cannot use {} as the data folder: {cause}", data.display()))
    })
}
