//! Models and budgets as they are declared.

use serde::Deserialize;

use super::{Digits, Edge, Item, Table, Text};

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Models {
    pub understand: Vec<Text>,
    pub extract: Option<Vec<Text>>,
    pub compose: Option<Vec<Text>>,
    pub within: Option<Text>,
    pub compose_within: Option<Text>,
    pub instructions: Option<Text>,
    pub acknowledge: bool,
    pub settings: Table<LlmSettings>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct LlmSettings {
    pub url: Option<Text>,
    pub key_env: Option<Text>,
    pub price: Option<Price>,
    pub max_tokens: Option<Item<u32>>,
    pub temperature: Option<Digits>,
    pub seed: Option<i64>,
    pub reasoning_effort: Option<Text>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Price {
    pub input: Digits,
    pub output: Digits,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Budgets {
    pub turn: Budget,
    pub session: Budget,
    pub day: Budget,
    pub spent: Option<Item<Edge>>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Budget {
    pub calls: Option<u64>,
    pub tokens: Option<u64>,
    pub money: Option<Digits>,
}
