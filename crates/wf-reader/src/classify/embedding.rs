//! A workflow's examples as the embedded model sees them.

use std::ops::Range;

use super::head::kernel;
use super::vectors::{dot, length_of_sum};
use crate::minilm::{Kind, form, meaning};

/// What a text's form counts beside its meaning, when routes are told apart.
const FORM_WEIGHT: f32 = 0.45;
/// The multilingual model finds all texts more alike: 0.59 where the English one gives 0.51. With this power the two
/// agree on CLINC150 and Banking77, in scope and out of it.
const MULTILINGUAL_POWER: f32 = 1.3;

pub(super) struct Embedding {
    meanings: Vec<Vec<f32>>,
    /// Less `usual_form`, since all forms are much alike.
    forms: Vec<Vec<f32>>,
    usual_form: Vec<f32>,
}

impl Embedding {
    pub(super) fn new(vectors: &[Vec<f32>]) -> Self {
        let mut usual_form = vec![0.0; vectors.first().map_or(0, |it| form(it).len())];
        for vector in vectors {
            usual_form.iter_mut().zip(form(vector)).for_each(|(mean, part)| *mean += part / vectors.len() as f32);
        }
        Self {
            meanings: vectors.iter().map(|it| meaning(it).to_vec()).collect(),
            forms: vectors.iter().map(|it| direction(&usual_form, form(it))).collect(),
            usual_form,
        }
    }

    pub(super) fn length_of_sum(&self, examples: Range<usize>) -> f32 {
        length_of_sum(&self.meanings[examples])
    }

    /// A text's likeness in meaning to each example.
    pub(super) fn cosines(&self, vector: &[f32]) -> Vec<f32> {
        self.meanings.iter().map(|example| dot(meaning(vector), example)).collect()
    }

    /// How alike a head takes a text and each example to be. `cosines` are the text's.
    pub(super) fn kernels(&self, vector: &[f32], cosines: &[f32]) -> Vec<f32> {
        let own = direction(&self.usual_form, form(vector));
        cosines.iter().zip(&self.forms).map(|(cosine, example)| blend(*cosine, dot(&own, example))).collect()
    }

    /// The same of two examples.
    pub(super) fn kernel(&self, one: usize, other: usize) -> f32 {
        blend(dot(&self.meanings[one], &self.meanings[other]), dot(&self.forms[one], &self.forms[other]))
    }
}

/// Brings a model's cosines to where one set of thresholds serves all.
pub(super) fn rescale(kind: Kind) -> fn(f32) -> f32 {
    match kind {
        Kind::English => |cosine| cosine,
        Kind::Multilingual => |cosine| cosine.max(0.0).powf(MULTILINGUAL_POWER),
    }
}

fn blend(meaning: f32, form: f32) -> f32 {
    (1.0 - FORM_WEIGHT) * kernel(meaning) + FORM_WEIGHT * kernel(form)
}

/// Of unit length.
fn direction(from: &[f32], to: &[f32]) -> Vec<f32> {
    let step: Vec<f32> = to.iter().zip(from).map(|(to, from)| to - from).collect();
    let length = dot(&step, &step).sqrt().max(f32::MIN_POSITIVE);
    step.into_iter().map(|part| part / length).collect()
}
