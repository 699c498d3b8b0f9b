//! What a task has read and been told, as far as some rule asks about it. It is part of a position, so it goes back with that.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use wf_lang::{Name, Value};

use super::{Key, Read};

/// The most results that are kept of one read. A rule that needs an older one does not hold.
const MAX_READS: usize = 256;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Evidence {
    /// By the name that rules know them by, oldest first.
    reads: BTreeMap<Name, Vec<Read>>,
    /// By slot: the key that it had, and its value.
    answers: BTreeMap<Name, (Key, Value)>,
}

impl Evidence {
    pub(crate) fn note_read(&mut self, name: &Name, read: Read) {
        let reads = self.reads.entry(name.clone()).or_default();
        reads.retain(|before| before.args != read.args);
        reads.push(read);
        reads.drain(..reads.len().saturating_sub(MAX_READS));
    }

    pub(crate) fn read(&self, name: &str, args: &Value) -> Option<&Read> {
        self.reads.get(name)?.iter().find(|it| it.args == *args)
    }

    pub(crate) fn forget_reads(&mut self, is_stale: impl Fn(&Name) -> bool) {
        self.reads.retain(|tool, _| !is_stale(tool));
    }

    pub(crate) fn note_answer(&mut self, slot: &Name, key: Key, value: &Value) {
        self.answers.insert(slot.clone(), (key, value.clone()));
    }

    pub(crate) fn answer(&self, slot: &str) -> Option<&Value> {
        self.answers.get(slot).map(|(_, value)| value)
    }

    /// Follows a correction that needs no state to run again.
    pub(crate) fn amend(&mut self, key: &Key, replacement: &Value) {
        self.answers.values_mut().filter(|(own, _)| own == key).for_each(|(_, value)| *value = replacement.clone());
    }
}
