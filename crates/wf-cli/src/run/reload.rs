//! Deploys a workflow when its files change.

use std::path::PathBuf;
use std::time::Duration;

use wf_lang::Files;
use wf_lang::Name;
use wf_runtime::Worker;

/// Files are read once they have stayed the same for this long, so that a deploy of several is taken whole.
const QUIET: Duration = Duration::from_millis(300);

pub(super) struct Watched {
    path: PathBuf,
    name: Name,
    /// As they were when they were last loaded, and when they were last looked at.
    loaded: Files,
    seen: Files,
    is_refused: bool,
}

impl Watched {
    pub(super) fn new(path: PathBuf, name: Name, loaded: Files) -> Self {
        Self { path, name, seen: loaded.clone(), loaded, is_refused: false }
    }

    pub(super) fn name(&self) -> &str {
        &self.name
    }

    fn has_changed(&mut self) -> bool {
        let before = std::mem::replace(&mut self.seen, self.loaded.now());
        self.seen == before && self.seen != self.loaded
    }

    async fn deploy(&mut self, worker: &Worker) -> Result<(), String> {
        let (path, mut files) = (self.path.clone(), Files::default());
        let loading = tokio::task::spawn_blocking(move || (files.load(&path), files));
        let (workflow, files) = loading.await.map_err(|error| error.to_string())?;
        self.loaded = files;
        let workflow = workflow.map_err(|error| error.to_string())?;
        if workflow.name != self.name {
            return Err(format!("it names the workflow `{}`, and a new name takes a restart", workflow.name));
        }
        let (version, was_refused) = (workflow.hash.clone(), self.is_refused);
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
            if watched.has_changed() {
                let refusal = watched.deploy(&worker).await.err();
                watched.is_refused = refusal.is_some();
                let path = watched.path.display();
                refusal
                    .into_iter()
                    .for_each(|cause| tracing::error!("{path} was refused, and the old version runs on:\n{cause}"));
            }
        }
        worker.note_refused_deploy(workflows.iter().any(|it| it.is_refused));
    }
}
