//! What the run since the barrier has read and said. A rerun that comes to the same again does not repeat it.

use serde::{Deserialize, Serialize};
use wf_lang::Json;

use super::Read;

/// The most entries that a list remembers. Beyond it, a read is made again, or a message said again.
const MAX_REMEMBERED: usize = 256;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Results {
    pub(crate) reads: Reusable<Read>,
    /// Fingerprints of what was said.
    pub(crate) spoken: Reusable<u32>,
    /// Fingerprints of what `Extract` and `Compose` asked, with the answers.
    pub(crate) modelled: Reusable<(u32, Json)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Reusable<T> {
    of_this_run: Vec<T>,
    /// Of runs that were undone, until the task next waits.
    spare: Vec<T>,
}

pub(crate) fn remember<T>(list: &mut Vec<T>, entry: T) {
    if list.len() >= MAX_REMEMBERED {
        list.remove(0);
    }
    list.push(entry);
}

impl Results {
    pub(super) fn begin_rerun(&mut self) {
        self.reads.spare.append(&mut self.reads.of_this_run);
        self.spoken.spare.append(&mut self.spoken.of_this_run);
        self.modelled.spare.append(&mut self.modelled.of_this_run);
    }

    pub(super) fn end_rerun(&mut self) {
        (self.reads.spare, self.spoken.spare, self.modelled.spare) = Default::default();
    }
}

impl<T> Default for Reusable<T> {
    fn default() -> Self {
        Self { of_this_run: Vec::new(), spare: Vec::new() }
    }
}

impl<T> Reusable<T> {
    pub(crate) fn note(&mut self, entry: T) {
        remember(&mut self.of_this_run, entry);
    }

    /// Leaves an entry for the running state to [`reuse`](Self::reuse).
    pub(crate) fn supply(&mut self, entry: T) {
        self.spare.push(entry);
    }

    pub(crate) fn has_spare(&self, is_wanted: impl Fn(&T) -> bool) -> bool {
        self.spare.iter().any(is_wanted)
    }

    pub(crate) fn reuse(&mut self, is_wanted: impl Fn(&T) -> bool) -> Option<T> {
        self.spare.iter().position(is_wanted).map(|at| self.spare.remove(at))
    }

    pub(crate) fn forget(&mut self, is_stale: impl Fn(&T) -> bool) {
        self.of_this_run.retain(|entry| !is_stale(entry));
        self.forget_spare(is_stale);
    }

    pub(crate) fn forget_spare(&mut self, is_stale: impl Fn(&T) -> bool) {
        self.spare.retain(|entry| !is_stale(entry));
    }
}
