//! The sentence models, each downloaded once and run in this process.

mod cache;
mod download;
mod encoder;
mod error;
mod folder;
mod kind;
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
pub use encoder::threads;
pub(crate) use error::ModelError;
use folder::Folder;
pub(crate) use kind::Kind;
use memory::Memory;
use tokenizer::Tokenizer;

/// The length of each half of a vector.
const WIDTH: usize = wf_bert::WIDTH;
const DIMENSIONS: usize = 2 * WIDTH;

/// The half of a vector that says what its text is about. It is of unit length.
pub(crate) fn meaning(vector: &[f32]) -> &[f32] {
    &vector[..WIDTH]
}

/// The half that says how the text is put. It is from a middle layer, which still tells "my name" from "your name".
pub(crate) fn form(vector: &[f32]) -> &[f32] {
    &vector[WIDTH..]
}

/// Where the model's files come from.
#[derive(Clone, Debug, Default)]
pub(crate) struct ModelSource {
    /// A folder to use instead of the user's cache. A missing file is downloaded into it; a different one is an error.
    pub(crate) folder: Option<PathBuf>,
    /// The value of `HF_ENDPOINT`. The default is `https://huggingface.co`.
    pub(crate) endpoint: Option<String>,
}

/// Turns sentences into vectors, each a [`meaning`] and a [`form`].
pub(crate) struct MiniLm {
    pub(crate) kind: Kind,
    tokenizer: Tokenizer,
    encoder: Encoder,
    cache: Option<VectorCache>,
    memory: Option<Memory>,
}

impl MiniLm {
    /// Downloads what is missing, verifies the files and loads them. With the files in place it uses no network.
    pub(crate) async fn obtain(kind: Kind, source: &ModelSource) -> Result<MiniLm, ModelError> {
        let pins @ [_, weights] = kind.pins();
        let home = dirs::cache_dir().map(|it| it.join("wf").join(format!("minilm-{}", &weights.origin.revision[..8])));
        let cache = home.as_ref().map(|home| VectorCache { path: home.join("examples.bin"), weights: weights.sha256 });
        let folder = match &source.folder {
            Some(path) => Folder { path: kind.within(path), ours: false },
            None => Folder { path: home.ok_or(ModelError::NoCacheFolder)?, ours: true },
        };
        let files = folder.obtain(&pins, &Hub::new(source.endpoint.as_deref())).await?;
        let [json, weights] = <[_; 2]>::try_from(files).map_err(|_| ModelError::internal("a file is missing"))?;
        let (tokenizer, model) = tokio::try_join!(
            blocking(move || Tokenizer::load(kind, &kind::content(json)?)),
            blocking(move || kind.load(weights))
        )?;
        Ok(MiniLm { kind, tokenizer, encoder: Encoder::new(model), cache, memory: None })
    }

    /// Keeps every vector in memory, without bound, and none on disk.
    pub(crate) fn keeping_vectors(self) -> Self {
        Self { cache: None, memory: Some(Memory::default()), ..self }
    }

    /// A vector for each text as far as the model reads, which does not depend on the other texts.
    /// Blocks for some milliseconds a sentence.
    pub(crate) fn embed(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, ModelError> {
        let texts = self.tokenize(texts)?;
        match &self.memory {
            Some(memory) => texts
                .into_iter()
                .map(|it| memory.get(it, |it| Ok(self.encoder.encode_all(&[it.into()])?.concat())))
                .collect(),
            None => self.encoder.encode_all(&texts),
        }
    }

    /// Like [`embed`](Self::embed), through a cache on disk. This is for a workflow's examples: a vector gives away
    /// much of its text, so users' messages must not come here.
    pub(crate) fn embed_cached(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, ModelError> {
        match &self.cache {
            Some(cache) => cache.get(self.tokenize(texts)?, |missing| self.encoder.encode_many(missing)),
            None => self.embed(texts),
        }
    }

    /// A vector for each word of one sentence, as far as the model reads.
    pub(crate) fn embed_words(&self, words: &[&str]) -> Result<Vec<Vec<f32>>, ModelError> {
        let (tokens, spans) = self.tokenizer.encode_words(words)?;
        self.encoder.encode_spans(&tokens, &spans)
    }

    /// Weights for the parts of a vector, from the cache on disk if the same `recipe` has been learned before.
    pub(crate) fn weights_cached(
        &self,
        recipe: &str,
        learn: impl FnOnce() -> Result<Vec<f32>, ModelError>,
    ) -> Result<Vec<f32>, ModelError> {
        let Some(cache) = &self.cache else { return learn() };
        let key = recipe.bytes().map(i32::from).collect();
        let mut found =
            cache.get(vec![key], |missing| if missing.is_empty() { Ok(vec![]) } else { Ok(vec![learn()?]) })?;
        found.pop().ok_or_else(|| ModelError::internal("the cache lost an entry"))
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

pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, ModelError> + Send + 'static,
) -> Result<T, ModelError> {
    tokio::task::spawn_blocking(work).await.map_err(ModelError::internal)?
}
