//! How near a piece of text is to each of a workflow's examples.

mod examples;
mod lexical;

use std::sync::Arc;

pub(crate) use examples::{Class, Examples, Meaning};
use lexical::Lexical;

use crate::minilm::MiniLm;

pub(crate) struct Classifier {
    encoder: Encoder,
    /// For each class, the vectors of its examples, and their mean.
    classes: Vec<(Vec<Vec<f32>>, Vec<f32>)>,
}

enum Encoder {
    Embedded(Arc<MiniLm>),
    Lexical(Lexical),
}

/// One text against every class, in the order of [`Examples::classes`].
pub(crate) struct Similarities(pub(crate) Vec<Nearness>);

pub(crate) struct Nearness {
    pub(crate) examples: Vec<f32>,
    pub(crate) centroid: f32,
}

impl Classifier {
    /// Blocks while it embeds the examples that are not in the cache.
    pub(crate) fn embedded(examples: Arc<Examples>, minilm: Arc<MiniLm>) -> Result<Self, String> {
        let vectors = minilm.embed_cached(&examples.texts()).map_err(|error| error.to_string())?;
        Ok(Self::new(&examples, vectors, Encoder::Embedded(minilm)))
    }

    pub(crate) fn lexical(examples: Arc<Examples>) -> Self {
        let lexical = Lexical::new(&examples.texts(), examples.filler.clone());
        Self::new(
            &examples,
            examples.texts().into_iter().map(|text| lexical.encode(text)).collect(),
            Encoder::Lexical(lexical),
        )
    }

    fn new(examples: &Examples, vectors: Vec<Vec<f32>>, encoder: Encoder) -> Self {
        let mut vectors = vectors.into_iter();
        let class = |class: &Class| {
            let own: Vec<Vec<f32>> = vectors.by_ref().take(class.examples.len()).collect();
            let sum = own.iter().cloned().reduce(|sum, it| sum.iter().zip(it).map(|(sum, it)| sum + it).collect());
            (own, unit(sum.unwrap_or_default()))
        };
        Self { classes: examples.classes.iter().map(class).collect(), encoder }
    }

    pub(crate) fn name(&self) -> &'static str {
        match self.encoder {
            Encoder::Embedded(_) => "embedded",
            Encoder::Lexical(_) => "lexical",
        }
    }

    /// Blocks for some milliseconds a text.
    pub(crate) fn compare(&self, texts: &[String]) -> Result<Vec<Similarities>, String> {
        let texts: Vec<&str> = texts.iter().map(String::as_str).collect();
        let (vectors, rescale): (_, fn(f32) -> f32) = match &self.encoder {
            Encoder::Embedded(minilm) => (minilm.embed(&texts).map_err(|error| error.to_string())?, |cosine| cosine),
            Encoder::Lexical(lexical) => (texts.iter().map(|text| lexical.encode(text)).collect(), lexical::rescale),
        };
        let against_all = |vector: &Vec<f32>| {
            let near = |other: &Vec<f32>| rescale(dot(vector, other));
            Similarities(
                self.classes
                    .iter()
                    .map(|(own, centroid)| Nearness {
                        examples: own.iter().map(near).collect(),
                        centroid: near(centroid),
                    })
                    .collect(),
            )
        };
        Ok(vectors.iter().map(against_all).collect())
    }
}

/// In eight sums, so that the compiler may use vector instructions.
fn dot(left: &[f32], right: &[f32]) -> f32 {
    let mut sums = [0.0; 8];
    for (left, right) in left.as_chunks::<8>().0.iter().zip(right.as_chunks::<8>().0) {
        (0..8).for_each(|lane| sums[lane] += left[lane] * right[lane]);
    }
    sums.iter().sum()
}

fn unit(mut vector: Vec<f32>) -> Vec<f32> {
    let length = dot(&vector, &vector).sqrt().max(f32::MIN_POSITIVE);
    vector.iter_mut().for_each(|it| *it /= length);
    vector
}
