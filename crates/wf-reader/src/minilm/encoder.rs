//! Token ids to a sentence vector.

use std::num::NonZero;
use std::ops::Range;
use std::sync::Arc;

use rten::{Model, ModelOptions, NodeId, RunOptions, ThreadPool};
use rten_tensor::NdTensor;

use super::{ModelError, WIDTH};

/// The fourth of the six layers.
const MIDDLE_LAYER: &str = "/encoder/layer.3/output/LayerNorm/Add_1_output_0";

/// A sentence is too little work to share among all the cores of a large machine.
const MAX_THREADS: usize = 4;

pub(crate) fn threads() -> usize {
    std::thread::available_parallelism().map_or(1, NonZero::get).min(MAX_THREADS)
}

/// Its threads give way to those of the turns that need no model.
fn polite_pool() -> Result<ThreadPool, ModelError> {
    let maker = std::thread::Builder::new().spawn(|| {
        // Only on Linux is a priority a thread's own, which new threads inherit. Without it the pool works as well.
        #[cfg(target_os = "linux")]
        let _ = rustix::process::nice(10);
        ThreadPool::with_num_threads(threads())
    });
    maker.map_err(ModelError::internal)?.join().map_err(|_| ModelError::internal("its threads cannot be started"))
}

pub(super) struct Encoder {
    model: Model,
    /// Token ids, attention mask and token types.
    inputs: [NodeId; 3],
    /// The last layer, and the middle one.
    outputs: [NodeId; 2],
    pool: Arc<ThreadPool>,
}

impl Encoder {
    pub(super) fn load(onnx: Vec<u8>) -> Result<Encoder, ModelError> {
        // Without prepacking, two thirds of a short sentence's time go to rearranging the weights.
        let model = ModelOptions::with_all_ops().prepack_weights(true).load(onnx).map_err(ModelError::internal)?;
        let node = |name| model.node_id(name).map_err(ModelError::internal);
        let inputs = [node("input_ids")?, node("attention_mask")?, node("token_type_ids")?];
        let outputs = [node("last_hidden_state")?, node(MIDDLE_LAYER)?];
        Ok(Encoder { model, inputs, outputs, pool: Arc::new(polite_pool()?) })
    }

    /// One run per text. A batch is about a third faster, but shares one quantisation scale, so a text's vector
    /// would shift with its neighbours (to a cosine of 0.993).
    pub(super) fn encode_all(&self, texts: &[Vec<i32>]) -> Result<Vec<Vec<f32>>, ModelError> {
        texts.iter().map(|tokens| self.encode(tokens)).collect()
    }

    pub(super) fn encode(&self, tokens: &[i32]) -> Result<Vec<f32>, ModelError> {
        let [last, middle] = self.layers(tokens)?;
        Ok([direction(mean(&last))?, direction(mean(&middle))?].concat())
    }

    /// A vector for each span of the tokens.
    pub(super) fn encode_spans(&self, tokens: &[i32], spans: &[Range<usize>]) -> Result<Vec<Vec<f32>>, ModelError> {
        let layers = self.layers(tokens)?;
        let of = |span: &Range<usize>| {
            layers.iter().flat_map(|it| mean(&it[span.start * WIDTH..span.end * WIDTH])).collect()
        };
        Ok(spans.iter().map(of).collect())
    }

    /// In each, the tokens' vectors follow one another.
    fn layers(&self, tokens: &[i32]) -> Result<[Vec<f32>; 2], ModelError> {
        let shape = [1, tokens.len()];
        let values = [NdTensor::from_data(shape, tokens.to_vec()), NdTensor::full(shape, 1), NdTensor::zeros(shape)];
        let inputs = self.inputs.into_iter().zip(values.map(Into::into)).collect();
        let options = RunOptions::default().with_thread_pool(Some(self.pool.clone()));
        let outputs = self.model.run_n(inputs, self.outputs, Some(options)).map_err(ModelError::internal)?;
        let [last, middle] = outputs.map(|it| NdTensor::<f32, 3>::try_from(it).map_err(ModelError::internal));
        Ok([last?.into_data(), middle?.into_data()])
    }
}

fn mean(tokens: &[f32]) -> Vec<f32> {
    let (mut mean, count) = (vec![0.0; WIDTH], (tokens.len() / WIDTH) as f32);
    for token in tokens.chunks_exact(WIDTH) {
        mean.iter_mut().zip(token).for_each(|(mean, part)| *mean += part / count);
    }
    mean
}

fn direction(vector: Vec<f32>) -> Result<Vec<f32>, ModelError> {
    let length = vector.iter().map(|part| part * part).sum::<f32>().sqrt();
    if !length.is_normal() {
        return Err(ModelError::internal("its output has no direction"));
    }
    Ok(vector.into_iter().map(|part| part / length).collect())
}
