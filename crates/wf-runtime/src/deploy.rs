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

/// Of the versions that begin with a short hash, this many are looked at.
const MAX_ALIKE: usize = 8;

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

/// Why the latest change to a workflow was not deployed.
#[derive(Clone)]
#[non_exhaustive]
pub struct Refusal {
    pub cause: String,
    /// The version, if it loads and breaks a rule.
    pub refuted: Option<Arc<Workflow>>,
}

pub(crate) struct Versions {
    pub(crate) journal: Arc<Journal>,
    pub(crate) tools: Arc<Toolbox>,
    /// The current version of each workflow.
    workflows: Mutex<Vec<Arc<Workflow>>>,
    /// By workflow, until a version is deployed.
    refusals: Mutex<HashMap<Name, Refusal>>,
    /// The versions whose tools have been checked.
    prepared: Mutex<HashSet<Name>>,
}

impl Versions {
    pub(crate) fn new(journal: Arc<Journal>, tools: Arc<Toolbox>) -> Self {
        Self { journal, tools, workflows: Mutex::default(), refusals: Mutex::default(), prepared: Mutex::default() }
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
        lock(&self.refusals).remove(&workflow.name);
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

    /// As [`marked`](Self::marked), for one of many sessions: `None` if it is damaged, or was erased meanwhile.
    pub(crate) async fn marked_if_readable(&self, session: &str) -> Result<Option<Recording>, Error> {
        match self.marked(session).await {
            Err(error) if matches!(error.code, Code::SessionDamaged | Code::NotFound) => Ok(None),
            recording => recording.map(Some),
        }
    }

    pub(crate) fn has_refusal(&self) -> bool {
        !lock(&self.refusals).is_empty()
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
        let deployed = async {
            vet(&workflow, &parts.readers, &parts.data).await?;
            parts.versions.install(workflow.clone()).await.map_err(failed)
        };
        deployed.await.inspect_err(|error| {
            let refuted = matches!(error, StartError::Refuted { .. }).then(|| workflow.clone());
            lock(&parts.versions.refusals).insert(workflow.name.clone(), Refusal { cause: error.to_string(), refuted });
        })
    }

    /// For files that could not even be offered to [`deploy`](Self::deploy).
    pub fn refuse(&self, name: &Name, cause: String) {
        lock(&self.parts.versions.refusals).insert(name.clone(), Refusal { cause, refuted: None });
    }

    /// `None` if the latest change to the workflow was deployed.
    pub fn refusal(&self, name: &str) -> Option<Refusal> {
        lock(&self.parts.versions.refusals).get(name).cloned()
    }

    /// A workflow's current version, or the one whose hash begins like this and that has run here or was refuted.
    pub async fn version(&self, name: &str, hash: Option<&Name>) -> Result<Arc<Workflow>, Error> {
        let Some(prefix) = hash else {
            let missing = || Error::new(Code::NotFound, format!("the workflow `{name}` has never run here"));
            return self.parts.versions.current(name).await?.ok_or_else(missing);
        };
        let (journal, refuted) = (&self.parts.journal, self.refusal(name).and_then(|it| it.refuted));
        let mut found: Vec<_> = refuted.filter(|it| it.hash.starts_with(&**prefix)).into_iter().collect();
        for hash in journal.store.source_hashes(prefix, MAX_ALIKE).await? {
            found.push(journal.version(name, &hash).await?);
        }
        found.retain(|it| *it.name == *name);
        match found.as_slice() {
            [] => {
                Err(Error::new(Code::NotFound, format!("version {prefix} of the workflow `{name}` has never run here")))
            }
            [first, others @ ..] if others.iter().all(|it| it.hash == first.hash) => Ok(first.clone()),
            _ => Err(Error::invalid(format!("several versions begin with `{prefix}`; give more of the hash"))),
        }
    }
}
