//! The options that say what reads free text.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use wf_runtime::Model;

#[derive(Args)]
pub(crate) struct Reader {
    /// What reads free text
    #[arg(long, env = "WF_MODEL", default_value = "embedded", value_name = "SPEC")]
    pub model: ModelSpec,
    /// The folder that holds, or is to hold, the embedded model [default: in the user's cache]
    #[arg(long, env = "WF_MODEL_DIR", value_name = "DIR")]
    pub model_dir: Option<PathBuf>,
}

impl Reader {
    pub(crate) fn model(&self) -> Model {
        match self.model {
            ModelSpec::Embedded => Model::Embedded {
                folder: self.model_dir.clone(),
                endpoint: std::env::var("HF_ENDPOINT").ok().filter(|it| !it.is_empty()),
            },
            ModelSpec::Lexical => Model::Lexical,
        }
    }
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum ModelSpec {
    /// MiniLM, in process; downloaded once (23 MB)
    Embedded,
    /// Word matching; needs no download
    Lexical,
}
