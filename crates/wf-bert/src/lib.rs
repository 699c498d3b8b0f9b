//! A pass of a MiniLM, with its weights as bytes.
//!
//! A runtime for ONNX would take a message's clauses one by one, since in a batch they share a quantisation scale and so
//! change each other's vectors. Most of a short clause's time then goes to fetching the weights. Here each text has
//! scales of its own, and they share the products of whole numbers, which are exact. The arithmetic is rten's.
//!
//! It runs on the current rayon pool.

mod attention;
mod layers;
mod weights;

use std::io::{Read, Seek};
use std::ops::Range;

use rten_simd::SimdUnaryOp;
use rten_vecmath::Gelu;

use layers::{Dense, Norm, Table};
use weights::{Onnx, Safetensors, Weights};

/// The length of a token's vector.
pub const WIDTH: usize = 384;

/// How many layers a model has, and after how many of them [`Output::middle`] is taken.
#[derive(Clone, Copy)]
pub struct Depth {
    pub layers: usize,
    pub middle: usize,
}

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

fn failed(cause: impl ToString) -> Error {
    Error(cause.to_string())
}

pub struct Bert {
    words: Table,
    kinds: Table,
    positions: Table,
    norm: Norm,
    layers: Vec<Layer>,
    middle: usize,
}

struct Layer {
    /// Queries, keys and values, side by side.
    projection: Dense,
    attended: Dense,
    attended_norm: Norm,
    widening: Dense,
    narrowing: Dense,
    norm: Norm,
}

/// In each, the vectors of the texts' tokens follow one another.
pub struct Output {
    pub last: Vec<f32>,
    pub middle: Vec<f32>,
}

impl Bert {
    /// The file's weights are quantised already.
    pub fn from_onnx(file: &[u8], depth: Depth) -> Result<Self, Error> {
        Self::load(Onnx::parse(file)?, depth)
    }

    /// The file's weights are 32-bit floats.
    pub fn from_safetensors(file: impl Read + Seek, depth: Depth) -> Result<Self, Error> {
        Self::load(Safetensors::open(file)?, depth)
    }

    fn load(mut weights: impl Weights, depth: Depth) -> Result<Self, Error> {
        let layer = |number| {
            let name = |part| format!("encoder.layer.{number}.{part}");
            Ok(Layer {
                projection: weights
                    .dense(&["attention.self.query", "attention.self.key", "attention.self.value"].map(name))?,
                attended: weights.dense(&[name("attention.output.dense")])?,
                attended_norm: weights.norm(&name("attention.output.LayerNorm"))?,
                widening: weights.dense(&[name("intermediate.dense")])?,
                narrowing: weights.dense(&[name("output.dense")])?,
                norm: weights.norm(&name("output.LayerNorm"))?,
            })
        };
        let layers = (0..depth.layers).map(layer).collect::<Result<_, _>>()?;
        Ok(Self {
            words: weights.table("embeddings.word_embeddings")?,
            kinds: weights.table("embeddings.token_type_embeddings")?,
            positions: weights.table("embeddings.position_embeddings")?,
            norm: weights.norm("embeddings.LayerNorm")?,
            layers,
            middle: depth.middle,
        })
    }

    /// Each text is the ids of its tokens. Its vectors are the same, bit for bit, whatever the other texts are.
    pub fn run(&self, texts: &[&[i32]]) -> Result<Output, Error> {
        let (mut hidden, mut rows) = (Vec::new(), Vec::<Range<usize>>::new());
        for text in texts {
            let start = hidden.len() / WIDTH;
            rows.push(start..start + text.len());
            for (position, token) in text.iter().enumerate() {
                let word = self.words.row(usize::try_from(*token).map_err(failed)?)?;
                let parts = word.zip(self.kinds.row(0)?).zip(self.positions.row(position)?);
                hidden.extend(parts.map(|((word, kind), position)| word + kind + position));
            }
        }
        self.norm.apply(&mut hidden);
        let mut middle = Vec::new();
        for (number, layer) in self.layers.iter().enumerate() {
            layer.apply(&mut hidden, &rows)?;
            if number + 1 == self.middle {
                middle.clone_from(&hidden);
            }
        }
        Ok(Output { last: hidden, middle })
    }
}

impl Layer {
    /// `texts` are the rows of each.
    fn apply(&self, hidden: &mut [f32], texts: &[Range<usize>]) -> Result<(), Error> {
        let add = |hidden: &mut [f32], change: Vec<f32>| hidden.iter_mut().zip(change).for_each(|(sum, it)| *sum += it);
        let context = attention::attend(&self.projection.apply(hidden, texts)?, texts)?;
        add(hidden, self.attended.apply(&context, texts)?);
        self.attended_norm.apply(hidden);
        let mut wide = self.widening.apply(hidden, texts)?;
        Gelu {}.map_mut(&mut wide);
        add(hidden, self.narrowing.apply(&wide, texts)?);
        self.norm.apply(hidden);
        Ok(())
    }
}
