//! Each token looks at the others of its own text.

use std::ops::Range;

use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions};
use rten_simd::SimdOp;
use rten_tensor::{Matrix, NdTensorView};
use rten_vecmath::Softmax;

use crate::{Error, WIDTH, failed};

const HEAD_WIDTH: usize = 32;
/// A token's query, key and value.
const ROW: usize = 3 * WIDTH;

/// `texts` are the rows of each.
pub(crate) fn attend(projected: &[f32], texts: &[Range<usize>]) -> Result<Vec<f32>, Error> {
    let (multiplier, mut context) = (GemmExecutor::<f32>::default(), vec![0.0; projected.len() / 3]);
    let multiply = |out: &mut [f32], left: Matrix<'_>, right: Matrix<'_>, alpha| {
        let options = GemmOptions { alpha, ..GemmOptions::default() };
        multiplier.gemm(out, GemmInputA::Unpacked(left), GemmInputB::Unpacked(right), options).map_err(failed)
    };
    for rows in texts.iter().filter(|it| !it.is_empty()) {
        let tokens = rows.len();
        let (mut shares, mut mixed) = (vec![0.0; tokens * tokens], vec![0.0; tokens * HEAD_WIDTH]);
        for head in (0..WIDTH).step_by(HEAD_WIDTH) {
            let part = |index: usize| {
                let data = &projected[rows.start * ROW + index * WIDTH + head..];
                NdTensorView::from_slice_with_strides([tokens, HEAD_WIDTH], data, [ROW, 1]).map_err(failed)
            };
            let (queries, keys, values) = (part(0)?, part(1)?, part(2)?);
            multiply(&mut shares, queries, keys.transposed(), 1.0 / (HEAD_WIDTH as f32).sqrt())?;
            shares.chunks_exact_mut(tokens).for_each(|row| _ = Softmax::new_mut(row).dispatch());
            multiply(&mut mixed, NdTensorView::from_data([tokens, tokens], &shares[..]), values, 1.0)?;
            for (row, mixed) in rows.clone().zip(mixed.chunks_exact(HEAD_WIDTH)) {
                context[row * WIDTH + head..][..HEAD_WIDTH].copy_from_slice(mixed);
            }
        }
    }
    Ok(context)
}
