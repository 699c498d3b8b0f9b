//! The exact files that make up each model.

use sha2::{Digest, Sha256};

/// A repository on Hugging Face, as it was at one commit.
#[derive(Clone, Copy, Debug)]
pub(super) struct Origin {
    pub repository: &'static str,
    pub revision: &'static str,
}

pub(super) const ENGLISH: Origin =
    Origin { repository: "Xenova/all-MiniLM-L6-v2", revision: "751bff37182d3f1213fa05d7196b954e230abad9" };

pub(super) const ENGLISH_WEIGHTS: Pin = Pin {
    origin: ENGLISH,
    name: "model_quantized.onnx",
    path: "onnx/model_quantized.onnx",
    size: 22_972_370,
    sha256: "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
};

pub(super) const ENGLISH_TOKENIZER: Pin = Pin {
    origin: ENGLISH,
    name: "tokenizer.json",
    path: "tokenizer.json",
    size: 711_661,
    sha256: "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
};

const MULTILINGUAL: Origin = Origin {
    repository: "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    revision: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
};

pub(super) const MULTILINGUAL_WEIGHTS: Pin = Pin {
    origin: MULTILINGUAL,
    name: "model.safetensors",
    path: "model.safetensors",
    size: 470_641_600,
    sha256: "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
};

pub(super) const MULTILINGUAL_TOKENIZER: Pin = Pin {
    origin: MULTILINGUAL,
    name: "tokenizer.json",
    path: "tokenizer.json",
    size: 9_081_518,
    sha256: "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8",
};

#[derive(Clone, Copy, Debug)]
pub(super) struct Pin {
    pub origin: Origin,
    /// What the file is saved as.
    pub name: &'static str,
    /// Where it is in the repository, and so in a clone of it.
    pub path: &'static str,
    pub size: u64,
    pub sha256: &'static str,
}

impl Pin {
    /// `content` has been given all of a file.
    pub(super) fn matches(&self, content: Sha256) -> bool {
        content.finalize().iter().map(|byte| format!("{byte:02x}")).collect::<String>() == self.sha256
    }
}
