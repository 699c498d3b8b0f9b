//! The trained part of the classifier: kernel ridge regression.
//!
//! Similarity alone cannot tell what sets a class apart from its neighbours. The head rebuilds a text from the examples,
//! and what neighbours have in common cancels out. Training is one Cholesky factorisation, with no seed and no steps to
//! converge.

use super::vectors::dot;

/// Keeps examples that are nearly the same from getting huge opposite weights.
const RIDGE: f32 = 0.02;
/// How much more a near example counts than a far one.
const SHARPNESS: f32 = 2.0;

pub(super) struct Head {
    /// The rows of the lower triangle.
    factor: Vec<Vec<f32>>,
}

/// From the cosine of two texts to how alike the head takes them to be. It keeps 0 and 1.
pub(super) fn kernel(cosine: f32) -> f32 {
    (SHARPNESS * cosine).exp_m1() / SHARPNESS.exp_m1()
}

impl Head {
    /// Each row has an example's kernel with each earlier example, and then with itself.
    pub(super) fn train(rows: impl Iterator<Item = Vec<f32>>) -> Self {
        let mut head = Self { factor: Vec::new() };
        for mut row in rows {
            let own = row.pop().unwrap_or_default();
            head.substitute_forward(&mut row);
            // Only rounding can take the difference below zero.
            row.push(((own - dot(&row, &row)).max(0.0) + RIDGE).sqrt());
            head.factor.push(row);
        }
        head
    }

    /// From a text's kernel with each example to that example's part in the text.
    pub(super) fn weights(&self, mut kernels: Vec<f32>) -> Vec<f32> {
        self.substitute_forward(&mut kernels);
        for (at, row) in self.factor.iter().enumerate().rev() {
            let weight = kernels[at] / row[at];
            kernels[..at].iter_mut().zip(row).for_each(|(kernel, factor)| *kernel -= weight * factor);
            kernels[at] = weight;
        }
        kernels
    }

    fn substitute_forward(&self, values: &mut [f32]) {
        for (at, row) in self.factor.iter().enumerate() {
            values[at] = (values[at] - dot(&values[..at], row)) / row[at];
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_weights_solve_the_system_even_with_twin_examples() {
        let angles: Vec<f32> = (0..40).map(|it| (it / 2) as f32 * 0.3).collect();
        let kernels = |angle: f32| angles.iter().map(|other| kernel((angle - other).cos())).collect::<Vec<_>>();
        let head = Head::train(angles.iter().enumerate().map(|(at, angle)| kernels(*angle)[..=at].to_vec()));
        let weights = head.weights(kernels(1.0));
        for ((angle, weight), expected) in angles.iter().zip(&weights).zip(kernels(1.0)) {
            assert!((dot(&kernels(*angle), &weights) + RIDGE * weight - expected).abs() < 1e-4);
        }
    }
}
