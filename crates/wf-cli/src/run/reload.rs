//! Deploys a workflow when its files change.

use std::path::PathBuf;
use std::time::Duration;

use wf_lang::{Files, Name, Workflow};
use wf_runtime::Worker;

/// Files are read once they have stayed the same for this long, so that a deploy of several is taken whole.
const QUIET: Duration = Duration::from_millis(300);

pub(super) struct Watched {
    path: PathBuf,
    name: Name,
    /// As they were when they were last loaded, and when they were last looked at.
    loaded: Files,
    seen: Files,
}

impl Watched {
    pub(super) fn new(path: PathBuf, name: Name, loaded: Files) -> Self {
        Self { path, name, seen: loaded.clone(), loaded }
    }

    pub(super) fn name(&self) -> &str {
        &self.name
    }

    fn has_changed(&mut self) -> bool {
        let before = std::mem::replace(&mut self.seen, self.loaded.now());
        self.seen == before && self.seen != self.loaded
    }

    async fn load(&mut self) -> Result<Workflow, String> {
        let (path, mut files) = (self.path.clone(), Files::default());
        let loading = tokio::task::spawn_blocking(move || (files.load(&path), files));
        let (workflow, files) = loading.await.map_err(|error| error.to_string())?;
        self.loaded = files;
        let workflow = workflow.map_err(|error| error.to_string())?;
        if workflow.name != self.name {
            return Err(format!("it names the workflow `{}`, and a new name takes a restart", workflow.name));
        }
        Ok(workflow)
    }

    async fn deploy(&mut self, worker: &Worker) -> Result<(), String> {
        let workflow = self.load().await.inspect_err(|cause| worker.refuse(&self.name, cause.clone()))?;
        let (version, was_refused) = (workflow.hash.clone(), worker.refusal(&self.name).is_some());
        if was_refused || !worker.workflows().iter().any(|it| it.hash == version) {
            worker.deploy(workflow).await.map_err(|error| error.to_string())?;
            tracing::info!(workflow = &*self.name, version = &*version, "deployed");
            worker.warm_up().await;
        } else if !worker.workflows().iter().any(|it| it.sources.has_text_of(&workflow.sources)) {
            // The version stays, but the lines that operators are pointed to have moved.
            worker.deploy(workflow).await.map_err(|error| error.to_string())?;
        }
        Ok(())
    }
}

pub(super) async fn watch(worker: Worker, mut workflows: Vec<Watched>) {
    loop {
        tokio::time::sleep(QUIET).await;
        // With the journal down, a sound version would be refused until it changed again.
        for watched in workflows.iter_mut().filter(|_| worker.health().is_ok()) {
            if watched.has_changed()
                && let Err(cause) = watched.deploy(&worker).await
            {
                tracing::error!(
                    "{} was refused, and the old version runs on:
{cause}",
                    watched.path.display()
                );
            }
        }
    }
}
