use std::path::Path;
use std::sync::Arc;

use crate::Error;

/// A workflow that has been loaded and checked. Its rules are proved when a worker starts.
#[derive(Clone, Debug)]
pub struct Workflow(pub(crate) Arc<wf_lang::Workflow>);

impl Workflow {
    /// From a file, and those that it names.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::of(wf_lang::load_workflow(path.as_ref()))
    }

    /// From RON text that names no other file.
    pub fn parse(text: &str) -> Result<Self, Error> {
        Self::of(wf_lang::load("workflow.ron", text.as_bytes(), &mut |_| {
            Err("a workflow given as text has no files".into())
        }))
    }

    fn of(loaded: Result<wf_lang::Workflow, impl ToString>) -> Result<Self, Error> {
        loaded.map(|it| Self(it.into())).map_err(|cause| Error::new("invalid_workflow", cause))
    }

    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The hash of its files.
    pub fn version(&self) -> &str {
        &self.0.hash
    }
}
