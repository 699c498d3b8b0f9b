//! Which version of each workflow new tasks run on.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::{Arc, Mutex};

use wf_history::Recording;
use wf_lang::{Name, Workflow};
use wf_llm::Cascade;
use wf_tools::Toolbox;

use crate::error::failed;
use crate::journal::Journal;
use crate::verdicts::prove;
use crate::{Code, Error, StartError, Worker, lock};

/// What can be checked before the journal is opened.
pub(crate) async fn vet(workflow: &Arc<Workflow>, readers: &Cascade, data: &Path) -> Result<(), StartError> {
    if !workflow.rules.is_empty() {
        let (workflow, data) = (workflow.clone(), data.to_owned());
        tokio::task::spawn_blocking(move || prove(&data, &workflow)).await.map_err(failed)??;
    }
    readers.check(workflow).map_err(failed)
}

fn setting(name: &str) -> String {
    format!("current/{name}")
}

pub(crate) struct Versions {
    pub(crate) journal: Arc<Journal>,
    pub(crate) tools: Arc<Toolbox>,
    /// The current version of each workflow.
    workflows: Mutex<Vec<Arc<Workflow>>>,
    /// By workflow, the version that was last refused for a refuted rule, until another is deployed.
    refuted: Mutex<HashMap<Name, Arc<Workflow>>>,
    /// The versions whose tools have been checked.
    prepared: Mutex<HashSet<Name>>,
}

impl Versions {
    pub(crate) fn new(journal: Arc<Journal>, tools: Arc<Toolbox>) -> Self {
        Self { journal, tools, workflows: Mutex::default(), refuted: Mutex::default(), prepared: Mutex::default() }
    }

    pub(crate) fn all(&self) -> Vec<Arc<Workflow>> {
        lock(&self.workflows).clone()
    }

    pub(crate) async fn prepare_tools(&self, workflow: &Arc<Workflow>) -> Result<(), Error> {
        if !lock(&self.prepared).contains(&workflow.hash) {
            Box::pin(self.check_supplied_tools(workflow)).await?;
            Box::pin(self.tools.prepare(workflow))
                .await
                .map_err(|error| Error::new(Code::Unavailable, error.to_string()))?;
            lock(&self.prepared).insert(workflow.hash.clone());
        }
        Ok(())
    }

    pub(crate) async fn install(&self, workflow: Arc<Workflow>) -> Result<(), Error> {
        if !lock(&self.prepared).contains(&workflow.hash) {
            self.tools.prepare(&workflow).await.map_err(|error| Error::new(Code::Unavailable, error.to_string()))?;
        }
        self.note_supplied_tools(&workflow).await?;
        lock(&self.prepared).insert(workflow.hash.clone());
        self.journal.keep(&workflow).await?;
        self.journal.set(&setting(&workflow.name), Some(&workflow.hash)).await?;
        lock(&self.refuted).remove(&workflow.name);
        let mut workflows = lock(&self.workflows);
        match workflows.iter_mut().find(|it| it.name == workflow.name) {
            Some(current) => *current = workflow,
            None => workflows.push(workflow),
        }
        Ok(())
    }

    pub(crate) fn deployed(&self, name: &str) -> Option<Arc<Workflow>> {
        lock(&self.workflows).iter().find(|it| *it.name == *name).cloned()
    }

    /// The version that is running, or else the one that ran last.
    pub(crate) async fn current(&self, name: &str) -> Result<Option<Arc<Workflow>>, Error> {
        if let Some(deployed) = self.deployed(name) {
            return Ok(Some(deployed));
        }
        match self.journal.store.setting(&setting(name)).await? {
            Some(hash) => self.journal.version(name, &hash.into()).await.map(Some),
            None => Ok(None),
        }
    }

    /// A session with the marks that say which of its values are personal.
    pub(crate) async fn marked(&self, session: &str) -> Result<Recording, Error> {
        let recording = self.journal.recording(session).await?;
        let Some((workflow, _)) = recording.records.last() else { return Ok(recording) };
        Ok(Recording { current: self.current(&workflow.name).await?, ..recording })
    }

    /// The only workflow needs no name.
    pub(crate) fn running(&self, named: Option<&Name>) -> Result<Arc<Workflow>, Error> {
        let workflows = lock(&self.workflows);
        let found = match (named, workflows.as_slice()) {
            (None, [only]) => Some(only),
            (named, all) => all.iter().find(|it| Some(&it.name) == named),
        };
        found.cloned().ok_or_else(|| {
            let running = workflows.iter().map(|it| format!("`{}`", it.name)).collect::<Vec<_>>().join(", ");
            let problem = named.map_or("the input has to name its `workflow`".into(), |named| {
                format!("the workflow `{named}` is not running")
            });
            Error::new(Code::UnknownWorkflow, format!("{problem}; this worker runs {running}"))
        })
    }
}

impl Worker {
    /// Checks a version as at the start, and makes it the one that new tasks run on. If it is refused, nothing changes.
    pub async fn deploy(&self, workflow: impl Into<Arc<Workflow>>) -> Result<(), StartError> {
        let (parts, workflow) = (&self.parts, workflow.into());
        vet(&workflow, &parts.readers, &parts.data).await.inspect_err(|error| {
            if let StartError::Refuted { .. } = error {
                lock(&parts.versions.refuted).insert(workflow.name.clone(), workflow.clone());
            }
        })?;
        parts.versions.install(workflow).await.map_err(failed)
    }

    /// The version of a workflow that was last refused for breaking a rule, unless another has been deployed since.
    pub fn refuted(&self, name: &str) -> Option<Arc<Workflow>> {
        lock(&self.parts.versions.refuted).get(name).cloned()
    }

    /// A workflow's current version, or the one with this hash that has run here or [was refuted](Self::refuted).
    pub async fn version(&self, name: &str, hash: Option<&Name>) -> Result<Arc<Workflow>, Error> {
        let (journal, refuted) = (&self.parts.journal, self.refuted(name));
        let found = match hash {
            None => self.parts.versions.current(name).await?,
            Some(hash) if refuted.as_ref().is_some_and(|it| it.hash == *hash) => refuted,
            Some(hash) if journal.store.source(hash).await?.is_some() => Some(journal.version(name, hash).await?),
            Some(_) => None,
        };
        found.filter(|it| *it.name == *name).ok_or_else(|| {
            let version = hash.map(|hash| format!("version {hash} of ")).unwrap_or_default();
            Error::new(Code::NotFound, format!("{version}the workflow `{name}` has never run here"))
        })
    }

    /// Tells the metrics whether the workflows' files are newer than what runs, because they were refused.
    pub fn note_refused_deploy(&self, is_refused: bool) {
        self.parts.metrics.deploy_refused.set(is_refused.into());
    }
}
