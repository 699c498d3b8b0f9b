use serde::Deserialize;

use super::Text;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Limits {
    pub reasks: Option<u32>,
    pub steps: Option<u32>,
    pub tasks: Option<u32>,
    pub idle: Option<Text>,
    pub guesses: Option<Guesses>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Guesses {
    pub wrong: u32,
    pub per: Text,
}
