//! The embedded sentence model: int8 all-MiniLM-L6-v2, downloaded once and run in this process.

mod cache;
mod download;
mod encoder;
mod error;
mod folder;
mod memory;
mod pin;
#[cfg(test)]
mod real_tests;
#[cfg(test)]
mod tests;
mod tokenizer;

use std::path::PathBuf;

use cache::VectorCache;
use download::Hub;
use encoder::Encoder;
pub(crate) use encoder::threads;
pub(crate) use error::ModelError;
use folder::Folder;
use memory::Memory;
use tokenizer::Tokenizer;

/// The length of every vector.
pub(crate) const DIMENSIONS: usize = 384;

/// Where the model's files come from.
#[derive(Clone, Debug, Default)]
pub(crate) struct ModelSource {
    /// A folder to use instead of the user's cache. It holds `tokenizer.json` and `model_quantized.onnx` (or
    /// `onnx/model_quantized.onnx`). A missing file is downloaded into it; a different one is an error.
    pub(crate) folder: Option<PathBuf>,
    /// The value of `HF_ENDPOINT`. The default is `https://huggingface.co`.
    pub(crate) endpoint: Option<String>,
}

/// Turns sentences into vectors whose dot product is their similarity.
pub(crate) struct MiniLm {
    tokenizer: Tokenizer,
    encoder: Encoder,
    cache: Option<VectorCache>,
    memory: Option<Memory>,
}

impl MiniLm {
    /// Downloads what is missing, verifies the files and loads them. With the files in place it uses no network.
    pub(crate) async fn obtain(source: &ModelSource) -> Result<MiniLm, ModelError> {
        let home = dirs::cache_dir().map(|cache| cache.join("wf").join(format!("minilm-{}", &pin::REVISION[..8])));
        let folder = match &source.folder {
            Some(path) => Folder { path: path.clone(), ours: false },
            None => Folder { path: home.clone().ok_or(ModelError::NoCacheFolder)?, ours: true },
        };
        let files = folder.obtain(&[pin::TOKENIZER, pin::WEIGHTS], &Hub::new(source.endpoint.as_deref())).await?;
        let [json, onnx] = <[_; 2]>::try_from(files).map_err(|_| ModelError::internal("a file is missing"))?;
        let (tokenizer, encoder) =
            tokio::try_join!(blocking(move || Tokenizer::load(&json)), blocking(move || Encoder::load(onnx)))?;
        let cache = home.map(|home| VectorCache { path: home.join("examples.bin") });
        Ok(MiniLm { tokenizer, encoder, cache, memory: None })
    }

    /// Keeps every vector in memory, without bound, and none on disk.
    pub(crate) fn keeping_vectors(self) -> Self {
        Self { cache: None, memory: Some(Memory::default()), ..self }
    }

    /// A vector of unit length for the first 256 tokens of each text, which does not depend on the other texts.
    /// Blocks for some milliseconds a sentence.
    pub(crate) fn embed(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, ModelError> {
        let texts = self.tokenize(texts)?;
        match &self.memory {
            Some(memory) => texts.into_iter().map(|it| memory.get(it, |it| self.encoder.encode(it))).collect(),
            None => self.encoder.encode_all(&texts),
        }
    }

    /// Like [`embed`](Self::embed), through a cache on disk. This is for a workflow's examples: a vector gives away
    /// much of its text, so users' messages must not come here.
    pub(crate) fn embed_cached(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, ModelError> {
        match &self.cache {
            Some(cache) => cache.get(self.tokenize(texts)?, |missing| self.encoder.encode_all(missing)),
            None => self.embed(texts),
        }
    }

    fn tokenize(&self, texts: &[&str]) -> Result<Vec<Vec<i32>>, ModelError> {
        texts.iter().map(|text| self.tokenizer.encode(text)).collect()
    }
}

impl std::fmt::Debug for MiniLm {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("MiniLm").finish_non_exhaustive()
    }
}

async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, ModelError> + Send + 'static,
) -> Result<T, ModelError> {
    tokio::task::spawn_blocking(work).await.map_err(ModelError::internal)?
}
