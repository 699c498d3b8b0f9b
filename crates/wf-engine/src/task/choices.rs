//! The lists that a task has offered, and what may choose from them.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use wf_lang::{Json, Value};

use super::{ByKey, Key};
use crate::is_default;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Choices {
    pub(crate) offered: BTreeMap<Key, Offered>,
    /// Recent messages, which may describe an option of a list that is not loaded yet.
    pub(crate) heard: Vec<Heard>,
    /// The keys for which `heard` has been read.
    pub(crate) consulted: BTreeSet<Key>,
    /// The options that were taken because there was no other.
    pub(crate) lone: ByKey,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Heard {
    pub(crate) text: String,
    /// The type of what it chose, if it answered a choice. It says nothing about the next choice of that type.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) chose: Option<String>,
}

/// The options of a slot that is filled by choosing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Offered {
    pub options: Vec<Offer>,
    /// Several may be chosen.
    pub many: bool,
    /// Supplies the attributes that the user does not mention.
    pub like: Option<Value>,
    /// The list that was shown before this one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub earlier: Option<Value>,
    /// After an ambiguous answer, the values of the options that it fitted.
    pub narrowed: Vec<Json>,
    /// Those of its options that were beyond doubt. They go along with the next answer among `narrowed`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) sure: Vec<Json>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Offer {
    /// What `fill` takes to choose it.
    pub value: Json,
    pub label: String,
    pub element: Value,
    /// What users can describe it by, if not by the element and the label.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub known_by: Option<Value>,
    /// It is not put to the user, who can still name it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_unlisted: bool,
}

impl Offered {
    /// The options that were last put to the user, in that order.
    pub fn shown(&self) -> Vec<&Offer> {
        let is_shown =
            |it: &&Offer| if self.narrowed.is_empty() { !it.is_unlisted } else { self.narrowed.contains(&it.value) };
        self.options.iter().filter(is_shown).collect()
    }

    pub(crate) fn with_sure(&self, answer: &Json) -> Json {
        let given = answer.as_array().map_or(std::slice::from_ref(answer), Vec::as_slice);
        if self.sure.is_empty() || !given.iter().all(|it| self.narrowed.contains(it)) {
            return answer.clone();
        }
        self.sure.iter().chain(given).cloned().collect()
    }

    /// The element, or list of elements, that an answer names. No element is taken twice.
    pub(crate) fn resolve(&self, answer: &Json) -> Option<Value> {
        let mut left: Vec<&Offer> = self.options.iter().collect();
        let mut take = |value: &Json| Some(left.remove(left.iter().position(|it| it.value == *value)?).element.clone());
        match answer {
            Json::Array(values) if self.many && !values.is_empty() => {
                values.iter().map(take).collect::<Option<_>>().map(Value::List)
            }
            one if self.many => Some(Value::List([take(one)?].into())),
            one => take(one),
        }
    }
}
