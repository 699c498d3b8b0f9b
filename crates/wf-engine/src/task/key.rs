//! How a task tells its slots apart, when several of its flows have a slot of one name.

use std::fmt;

use serde::{Deserialize, Serialize};
use wf_lang::Name;

/// Which run of a flow within a task. The task's own flow has the empty path. A sub-flow has its caller's, and then
/// `state/`, or `state[element]/` under `Each`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Path(Name);

/// A path, and then a slot or a field of one: `order`, `ship/address.zip`. Commands may name a slot in this form.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Key(Name);

/// The `address` of `address.zip`, or the name itself.
pub(crate) fn slot_of(name: &str) -> &str {
    name.split_once('.').map_or(name, |(slot, _)| slot)
}

impl Path {
    /// `element` is a fingerprint, and how many equal elements came before it.
    pub(crate) fn child(&self, state: &str, element: Option<(u32, usize)>) -> Self {
        Self(match element {
            Some((fingerprint, repeats)) => format!("{}{state}[{fingerprint:08x}-{repeats}]/", self.0).into(),
            None => format!("{}{state}/", self.0).into(),
        })
    }

    pub(crate) fn key(&self, name: &Name) -> Key {
        Key(if self.is_root() { name.clone() } else { format!("{}{name}", self.0).into() })
    }

    pub(crate) fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether the key is of this very flow.
    pub(crate) fn owns(&self, key: &Key) -> bool {
        *self.0 == *key.path()
    }

    /// Whether the key is of this flow or of one that it runs.
    pub(crate) fn contains(&self, key: &Key) -> bool {
        key.0.starts_with(&*self.0)
    }
}

impl Key {
    /// As a command has it. A name with no path is one of the task's own flow, or of a sub-flow that has not begun.
    pub(crate) fn written(name: &Name) -> Self {
        Self(name.clone())
    }

    fn path(&self) -> &str {
        &self.0[..self.0.rfind('/').map_or(0, |at| at + 1)]
    }

    pub(crate) fn has_path(&self) -> bool {
        !self.path().is_empty()
    }

    /// Whether it is about one element of a list.
    pub(crate) fn is_under_each(&self) -> bool {
        self.path().contains('[')
    }

    /// Without the path: `address.zip`.
    pub(crate) fn name(&self) -> &str {
        &self.0[self.path().len()..]
    }

    /// Without the path and the field: `address`.
    pub(crate) fn slot(&self) -> &str {
        slot_of(self.name())
    }

    pub(crate) fn is_field(&self) -> bool {
        self.slot() != self.name()
    }

    pub(crate) fn field(&self, field: &str) -> Self {
        Self(format!("{self}.{field}").into())
    }

    /// The key of a field's record, or the key itself.
    pub(crate) fn whole(&self) -> Self {
        if self.is_field() { Self(self.0[..self.path().len() + self.slot().len()].into()) } else { self.clone() }
    }

    /// Whether the other key is this one, or one of its fields.
    pub(crate) fn covers(&self, other: &Self) -> bool {
        self == other || *self == other.whole()
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl From<Key> for Name {
    fn from(key: Key) -> Self {
        key.0
    }
}
