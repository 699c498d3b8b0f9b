use serde::Deserialize;

use super::Text;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Limits {
    pub reasks: Option<u32>,
    pub steps: Option<u32>,
    pub tasks: Option<u32>,
    pub idle: Option<Text>,
}
