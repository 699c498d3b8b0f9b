//! Arithmetic on dense vectors.

const LANES: usize = 16;

/// In several sums, so that the compiler may use vector instructions. Their order is fixed, and so is the result.
pub(crate) fn dot(left: &[f32], right: &[f32]) -> f32 {
    let length = left.len().min(right.len());
    let ((left, left_rest), (right, right_rest)) = (left[..length].as_chunks::<LANES>(), right[..length].as_chunks());
    let mut sums = [0.0; LANES];
    for (left, right) in left.iter().zip::<&[[f32; LANES]]>(right) {
        sums = std::array::from_fn(|lane| sums[lane] + left[lane] * right[lane]);
    }
    sums.iter().sum::<f32>() + left_rest.iter().zip(right_rest).map(|(left, right)| left * right).sum::<f32>()
}

pub(super) fn length_of_sum(vectors: &[Vec<f32>]) -> f32 {
    let mut sum = vec![0.0; vectors.first().map_or(0, Vec::len)];
    for vector in vectors {
        sum.iter_mut().zip(vector).for_each(|(sum, it)| *sum += it);
    }
    dot(&sum, &sum).sqrt()
}
