//! The two models, and what differs between them.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use wf_bert::{Bert, Depth};

use super::ModelError;
use super::pin::{self, Pin};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// all-MiniLM-L6-v2.
    English,
    /// paraphrase-multilingual-MiniLM-L12-v2.
    Multilingual,
}

impl Kind {
    /// As in `--model`, and in a turn's `readers`.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::English => "embedded",
            Self::Multilingual => "multilingual",
        }
    }

    /// The tokenizer's, and the weights'.
    pub(super) fn pins(self) -> [Pin; 2] {
        match self {
            Self::English => [pin::ENGLISH_TOKENIZER, pin::ENGLISH_WEIGHTS],
            Self::Multilingual => [pin::MULTILINGUAL_TOKENIZER, pin::MULTILINGUAL_WEIGHTS],
        }
    }

    /// Where its files are in a folder that the user named. Both models have a `tokenizer.json`.
    pub(super) fn within(self, folder: &Path) -> PathBuf {
        match self {
            Self::English => folder.to_owned(),
            Self::Multilingual => folder.join(self.name()),
        }
    }

    pub(super) fn load(self, weights: File) -> Result<Bert, ModelError> {
        let model = match self {
            Self::English => Bert::from_onnx(&content(weights)?, Depth { layers: 6, middle: 4 }),
            Self::Multilingual => Bert::from_safetensors(weights, Depth { layers: 12, middle: 9 }),
        };
        model.map_err(ModelError::internal)
    }
}

pub(super) fn content(mut file: File) -> Result<Vec<u8>, ModelError> {
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes).map_err(ModelError::internal)?;
    Ok(bytes)
}
