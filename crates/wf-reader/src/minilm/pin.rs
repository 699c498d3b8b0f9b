//! The exact files that make up the model.

use sha2::{Digest, Sha256};

pub(super) const REPOSITORY: &str = "Xenova/all-MiniLM-L6-v2";
pub(super) const REVISION: &str = "751bff37182d3f1213fa05d7196b954e230abad9";

pub(super) const WEIGHTS: Pin = Pin {
    name: "model_quantized.onnx",
    path: "onnx/model_quantized.onnx",
    size: 22_972_370,
    sha256: "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
};

pub(super) const TOKENIZER: Pin = Pin {
    name: "tokenizer.json",
    path: "tokenizer.json",
    size: 711_661,
    sha256: "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
};

#[derive(Clone, Copy, Debug)]
pub(super) struct Pin {
    /// What the file is saved as.
    pub name: &'static str,
    /// Where it is in the repository, and so in a clone of it.
    pub path: &'static str,
    pub size: u64,
    pub sha256: &'static str,
}

impl Pin {
    pub(super) fn matches(&self, bytes: &[u8]) -> bool {
        Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect::<String>() == self.sha256
    }
}
