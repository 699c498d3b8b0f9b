//! What the user has answered. It is kept apart from the position, so that a rerun finds it again.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use wf_lang::{Json, Name};

use super::{Key, Path, slot_of};
use crate::{Fills, is_default};

/// `null` is an optional slot that was declined.
pub(crate) type ByKey = BTreeMap<Key, Json>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Answers {
    pub(crate) latest: ByKey,
    /// For sub-flows that have not begun, by slot or field.
    pub(crate) early: Fills,
    /// The user wants to be asked for these, although a base or a default would fill them.
    pub(crate) reopened: BTreeSet<Key>,
    /// These decided a `fixed` session value, or spent a `Retry`, and cannot be corrected.
    pub(crate) locked: BTreeSet<Key>,
    /// As they were when format 1 last ran the task. While they stand, its writes get the keys that format 1 gave.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) in_format_1: Option<ByKey>,
}

impl Answers {
    /// Forgets a slot's answer, and those of its fields.
    pub(crate) fn forget(&mut self, key: &Key) {
        self.latest.retain(|other, _| !key.covers(other));
    }

    /// With `None`, the user is asked again.
    pub(crate) fn set(&mut self, key: Key, value: Option<Json>) {
        self.forget(&key);
        self.latest.remove(&key.whole());
        match value {
            Some(value) => {
                self.reopened.remove(&key);
                self.latest.insert(key, value);
            }
            None => _ = self.reopened.insert(key),
        }
    }

    /// Gives the flow at `path` the early answers for one of its slots.
    pub(crate) fn claim_early(&mut self, path: &Path, slot: &Name) {
        for (name, value) in self.early.extract_if(.., |name, _| slot_of(name) == &**slot) {
            self.latest.insert(path.key(&name), value);
        }
    }

    /// By slot or field, without their paths: the latest, and then the early ones.
    pub(crate) fn by_name(&self) -> impl Iterator<Item = (&str, &Json)> {
        let latest = self.latest.iter().map(|(key, value)| (key.name(), value));
        latest.chain(self.early.iter().map(|(name, value)| (&**name, value)))
    }
}
