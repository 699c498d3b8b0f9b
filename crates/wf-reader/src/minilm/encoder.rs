//! Token ids to a sentence vector.

use std::collections::{HashMap, HashSet};
use std::num::NonZero;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use rayon::{ThreadPool, ThreadPoolBuilder};
use wf_bert::{Bert, Output};

use super::{ModelError, WIDTH};

/// A pass takes no further text once it has this many tokens. More would be no quicker.
const PASS_TOKENS: usize = 96;
/// Beyond this, the reader would leave a large machine no core for anything else.
const MAX_THREADS: usize = 8;

/// How many messages are read at once. Each has one thread, since sharing a sentence among two takes half as much CPU again.
pub fn threads() -> usize {
    std::thread::available_parallelism().map_or(1, NonZero::get).min(MAX_THREADS)
}

/// One thread, which gives way to those of the turns that need no model.
fn polite_pool() -> Result<ThreadPool, ModelError> {
    let maker = std::thread::Builder::new().spawn(|| {
        // Only on Linux is a priority a thread's own, which new threads inherit. Without it the pool works as well.
        #[cfg(target_os = "linux")]
        let _ = rustix::process::nice(10);
        ThreadPoolBuilder::new().num_threads(1).thread_name(|_| "wf-model".into()).build().map_err(ModelError::internal)
    });
    maker.map_err(ModelError::internal)?.join().map_err(|_| ModelError::internal("its threads cannot be started"))?
}

pub(super) struct Encoder {
    model: Bert,
    idle_pools: Mutex<Vec<ThreadPool>>,
}

impl Encoder {
    pub(super) fn new(model: Bert) -> Encoder {
        Encoder { model, idle_pools: Mutex::default() }
    }

    pub(super) fn encode_all(&self, texts: &[Vec<i32>]) -> Result<Vec<Vec<f32>>, ModelError> {
        let mut seen = HashSet::new();
        let mut distinct = texts.iter().map(Vec::as_slice).filter(|it| seen.insert(*it)).peekable();
        let mut vectors = HashMap::new();
        while distinct.peek().is_some() {
            let (mut together, mut tokens) = (Vec::new(), 0);
            while let Some(text) = distinct.next_if(|_| tokens < PASS_TOKENS) {
                together.push((text, tokens..tokens + text.len()));
                tokens += text.len();
            }
            let output = self.pass(&Vec::from_iter(together.iter().map(|it| it.0)))?;
            for (text, rows) in together {
                let [last, middle] = means(&output, &rows);
                vectors.insert(text, [direction(last)?, direction(middle)?].concat());
            }
        }
        Ok(texts.iter().filter_map(|it| vectors.get(it.as_slice()).cloned()).collect())
    }

    /// The same on all threads, for a workflow's examples.
    pub(super) fn encode_many(&self, texts: &[Vec<i32>]) -> Result<Vec<Vec<f32>>, ModelError> {
        std::thread::scope(|scope| {
            let start = |part| std::thread::Builder::new().spawn_scoped(scope, move || self.encode_all(part));
            let parts = texts.chunks(texts.len().div_ceil(threads()).max(1)).map(start);
            let mut vectors = Vec::with_capacity(texts.len());
            for part in parts.collect::<Result<Vec<_>, _>>().map_err(ModelError::internal)? {
                vectors.extend(part.join().map_err(|_| ModelError::internal("one of its threads stopped"))??);
            }
            Ok(vectors)
        })
    }

    /// A vector for each span of the tokens.
    pub(super) fn encode_spans(&self, tokens: &[i32], spans: &[Range<usize>]) -> Result<Vec<Vec<f32>>, ModelError> {
        let output = self.pass(&[tokens])?;
        Ok(spans.iter().map(|span| means(&output, span).concat()).collect())
    }

    fn pass(&self, texts: &[&[i32]]) -> Result<Output, ModelError> {
        texts.iter().for_each(|text| tracing::trace!(tokens = text.len(), "embedding a text"));
        let idle_pools = || self.idle_pools.lock().unwrap_or_else(PoisonError::into_inner);
        let idle = idle_pools().pop();
        let pool = idle.map_or_else(polite_pool, Ok)?;
        let output = pool.install(|| self.model.run(texts));
        idle_pools().push(pool);
        output.map_err(ModelError::internal)
    }
}

/// Of these tokens, in the last layer and in the middle one.
fn means(output: &Output, tokens: &Range<usize>) -> [Vec<f32>; 2] {
    [&output.last, &output.middle].map(|layer| mean(&layer[tokens.start * WIDTH..tokens.end * WIDTH]))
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
