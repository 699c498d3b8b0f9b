//! Token ids to a sentence vector.

use std::num::NonZero;
use std::sync::Arc;

use rten::{Model, ModelOptions, NodeId, RunOptions, ThreadPool};
use rten_tensor::NdTensor;

use super::{DIMENSIONS, ModelError};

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
    output: NodeId,
    pool: Arc<ThreadPool>,
}

impl Encoder {
    pub(super) fn load(onnx: Vec<u8>) -> Result<Encoder, ModelError> {
        // Without prepacking, two thirds of a short sentence's time go to rearranging the weights.
        let model = ModelOptions::with_all_ops().prepack_weights(true).load(onnx).map_err(ModelError::internal)?;
        let node = |name| model.node_id(name).map_err(ModelError::internal);
        let inputs = [node("input_ids")?, node("attention_mask")?, node("token_type_ids")?];
        let output = node("last_hidden_state")?;
        Ok(Encoder { model, inputs, output, pool: Arc::new(polite_pool()?) })
    }

    /// One run per text. A batch is about a third faster, but shares one quantisation scale, so a text's vector
    /// would shift with its neighbours (to a cosine of 0.993).
    pub(super) fn encode_all(&self, texts: &[Vec<i32>]) -> Result<Vec<Vec<f32>>, ModelError> {
        texts.iter().map(|tokens| self.encode(tokens)).collect()
    }

    pub(super) fn encode(&self, tokens: &[i32]) -> Result<Vec<f32>, ModelError> {
        let shape = [1, tokens.len()];
        let values = [NdTensor::from_data(shape, tokens.to_vec()), NdTensor::full(shape, 1), NdTensor::zeros(shape)];
        let inputs = self.inputs.into_iter().zip(values.map(Into::into)).collect();
        let options = RunOptions::default().with_thread_pool(Some(self.pool.clone()));
        let [states] = self.model.run_n(inputs, [self.output], Some(options)).map_err(ModelError::internal)?;
        let states: NdTensor<f32, 3> = states.try_into().map_err(ModelError::internal)?;

        // The sum has the direction of the mean, and only the direction is kept.
        let mut sum = vec![0.0f32; DIMENSIONS];
        for token in states.into_data().chunks_exact(DIMENSIONS) {
            sum.iter_mut().zip(token).for_each(|(sum, x)| *sum += x);
        }
        let length = sum.iter().map(|x| x * x).sum::<f32>().sqrt();
        if !length.is_normal() {
            return Err(ModelError::internal("its output has no direction"));
        }
        Ok(sum.into_iter().map(|x| x / length).collect())
    }
}
