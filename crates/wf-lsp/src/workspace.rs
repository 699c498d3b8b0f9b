//! The open files, and the workflows that they are parts of.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use wf_lang::index::Index;

use crate::documents::{Documents, FileId};
use crate::project::{Drafts, Project};
use crate::proof::Proof;
use crate::roots;

pub(crate) struct Open {
    pub project: Project,
    /// The latest in which every file parsed. Completion falls back on it.
    pub last_whole: Arc<Index>,
    /// Always of the project's present text.
    pub proof: Proof,
    is_stale: bool,
}

#[derive(Default)]
pub(crate) struct Workspace {
    pub folders: Vec<PathBuf>,
    pub documents: Documents,
    /// By root file.
    pub workflows: BTreeMap<FileId, Open>,
    /// What the search for each open file's root gave. It is too slow to repeat for every key.
    searched: BTreeMap<FileId, Option<PathBuf>>,
}

impl Workspace {
    pub(crate) fn edited(&mut self, file: &FileId) {
        for open in self.workflows.values_mut() {
            open.is_stale |= open.project.looked_for.contains(file);
        }
    }

    /// Any file may have changed.
    pub(crate) fn forget_disk(&mut self) {
        self.searched.clear();
        self.workflows.values_mut().for_each(|open| open.is_stale = true);
    }

    /// Compiles what has changed.
    pub(crate) fn refresh(&mut self) {
        let mut files: Vec<_> =
            self.documents.all().map(|(id, it)| (id.clone(), it.path.clone(), it.head.clone())).collect();
        files.sort_by_key(|(.., head)| !head.is_root);
        let mut earlier = std::mem::take(&mut self.workflows);
        for (id, path, head) in files {
            let root = if head.is_root {
                Some(path)
            } else if self.workflow_of(&id).is_some() {
                continue;
            } else {
                self.search(&id, &path).or(head.is_workflow.then_some(path))
            };
            let Some(root) = root else { continue };
            let id = FileId::of(&root);
            if !self.workflows.contains_key(&id) {
                let open = self.load(&root, earlier.remove(&id));
                self.workflows.insert(id, open);
            }
        }
    }

    fn search(&mut self, id: &FileId, path: &Path) -> Option<PathBuf> {
        let search = || roots::including(&BTreeSet::from([id.clone()]), path, &self.folders, &self.documents).next();
        self.searched.entry(id.clone()).or_insert_with(search).clone()
    }

    fn load(&self, root: &Path, earlier: Option<Open>) -> Open {
        let earlier = match earlier {
            Some(fresh) if !fresh.is_stale => return fresh,
            stale => stale,
        };
        let mut project = Project::load(root, &self.documents, &Drafts::new());
        let (mut last_whole, mut proof) = (project.index.clone(), Proof::NotAsked);
        if let Some(earlier) = earlier {
            if !project.index.is_whole {
                last_whole = earlier.last_whole;
            }
            if earlier.project.index.files == project.index.files && project.loaded.is_ok() {
                (project.loaded, proof) = (earlier.project.loaded, earlier.proof);
            }
        }
        Open { project, last_whole, proof, is_stale: false }
    }

    pub(crate) fn workflow_of(&self, file: &FileId) -> Option<&Open> {
        self.workflows.get(file).or_else(|| self.workflows.values().find(|open| open.project.file(file).is_some()))
    }
}
