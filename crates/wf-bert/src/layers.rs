//! The parts that have weights.

use std::ops::Range;

use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions, PackedBMatrix, QuantParams};
use rten_simd::SimdOp;
use rten_tensor::NdTensorView;
use rten_vecmath::{MinMax, Normalize, NormalizeOptions, Quantize, Sum, SumSquareSub};

use crate::{Error, WIDTH, failed};

const EPSILON: f32 = 1e-12;

pub(crate) type Multiplier = GemmExecutor<u8, i8, i32>;

/// A vector for each word, or each position.
pub(crate) struct Table {
    pub quantised: Vec<u8>,
    pub zero: i32,
    /// For each row.
    pub scales: Vec<f32>,
}

impl Table {
    pub(crate) fn row(&self, index: usize) -> Result<impl Iterator<Item = f32>, Error> {
        let row = self.quantised.chunks_exact(WIDTH).nth(index);
        let (row, &scale) = row.zip(self.scales.get(index)).ok_or_else(|| failed("a token is out of range"))?;
        Ok(row.iter().map(move |it| (i32::from(*it) - self.zero) as f32 * scale))
    }
}

pub(crate) struct Norm {
    pub scales: Vec<f32>,
    pub biases: Vec<f32>,
}

impl Norm {
    pub(crate) fn apply(&self, rows: &mut [f32]) {
        for row in rows.chunks_exact_mut(WIDTH) {
            let mean = Sum::new(row).dispatch() / WIDTH as f32;
            let variance = SumSquareSub::new(row, mean).dispatch() / WIDTH as f32;
            let options = NormalizeOptions {
                pre_scale_bias: mean,
                scale: 1.0 / (variance + EPSILON).sqrt(),
                bias: 0.0,
                element_scale: Some(&self.scales),
                element_bias: Some(&self.biases),
            };
            Normalize::new_mut(row, options).dispatch();
        }
    }
}

pub(crate) struct Dense {
    pub weights: PackedBMatrix<i8>,
    /// For each column.
    pub scales: Vec<f32>,
    pub biases: Vec<f32>,
}

/// Adds the values as bytes, as ONNX's `DynamicQuantizeLinear` does. Gives their scale, and the byte that is zero.
fn quantise(values: &[f32], bytes: &mut Vec<u8>) -> (f32, u8) {
    let (least, most) = MinMax::new(values).dispatch();
    let scale = (most.max(0.0) - least.min(0.0)) / 255.0;
    let zero = (-least.min(0.0) / scale).round_ties_even() as u8;
    let mut room = Box::new_uninit_slice(values.len());
    bytes.extend_from_slice(Quantize::new(values, &mut room, 1.0 / scale, zero).dispatch());
    (scale, zero)
}

impl Dense {
    /// `texts` are the rows of each.
    pub(crate) fn apply(&self, input: &[f32], texts: &[Range<usize>]) -> Result<Vec<f32>, Error> {
        let (depth, columns) = (self.weights.rows(), self.scales.len());
        let (mut bytes, mut scales, mut zeros) = (Vec::with_capacity(input.len()), Vec::new(), Vec::new());
        for rows in texts {
            let (scale, zero) = quantise(&input[rows.start * depth..rows.end * depth], &mut bytes);
            scales.resize(rows.end, scale);
            zeros.resize(rows.end, zero);
        }
        let left = NdTensorView::try_from_data([zeros.len(), depth], &bytes[..]).map_err(failed)?;
        let mut products = vec![0; zeros.len() * columns];
        let options = GemmOptions { a_quant: Some(QuantParams { zero_point: &zeros }), ..GemmOptions::default() };
        let (left, right) = (GemmInputA::Unpacked(left), GemmInputB::Packed(&self.weights));
        Multiplier::default().gemm(&mut products, left, right, options).map_err(failed)?;
        let mut output = Vec::with_capacity(products.len());
        for (row, scale) in products.chunks_exact(columns).zip(scales) {
            let parts = row.iter().zip(&self.scales).zip(&self.biases);
            output.extend(parts.map(|((product, own), bias)| *product as f32 * (scale * own) + bias));
        }
        Ok(output)
    }
}
