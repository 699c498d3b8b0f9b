//! A head, trained to tell apart a workflow's flows and topics, or the labels of one slot.

use std::collections::HashSet;

use super::embedding::Embedding;
use super::head::{Head, kernel};
use super::lexical::Lexical;
use super::{Examples, Meaning};

/// Training takes time by the cube of this, and memory by its square.
const MAX_EXAMPLES: usize = 3_000;
/// What shared words count beside the embedded model, which blurs the one word in which two requests may differ.
const WORDS_WEIGHT: f32 = 0.15;

pub(super) struct Router {
    learned: Vec<Learned>,
    /// Over the examples of all classes, or the word that names the only flow would seem common. Filler counts in
    /// full: the head finds out for itself which words say little.
    words: Lexical,
    head: Head,
    classes: usize,
}

struct Learned {
    class: usize,
    /// Its index among the examples of all classes.
    example: usize,
}

impl Router {
    pub(super) fn train(
        examples: &Examples,
        embedding: Option<&Embedding>,
        is_among: impl Fn(&Meaning) -> bool,
    ) -> Self {
        let (learned, texts) = (select(examples, is_among), examples.texts());
        let words = Lexical::new(&texts, HashSet::new());
        let row = |(at, own): (usize, &Learned)| {
            let meaning = |other: &Learned| embedding.map(|it| it.kernel(own.example, other.example));
            let words = words.cosines(texts[own.example]);
            learned[..=at].iter().map(|other| blend(meaning(other), words[other.example])).collect()
        };
        let head = Head::train(learned.iter().enumerate().map(row));
        Self { learned, words, head, classes: examples.classes.len() }
    }

    /// One for each class. `embedded` are the embedded model's kernels, with the examples of all classes.
    pub(super) fn shares(&self, text: &str, embedded: Option<&[f32]>) -> Vec<f32> {
        let words = self.words.cosines(text);
        let kernel = |it: &Learned| blend(embedded.map(|kernels| kernels[it.example]), words[it.example]);
        let kernels = self.learned.iter().map(kernel).collect();
        let mut shares = vec![0.0; self.classes];
        for (it, weight) in self.learned.iter().zip(self.head.weights(kernels)) {
            shares[it.class] += weight;
        }
        shares
    }
}

fn blend(meaning: Option<f32>, words: f32) -> f32 {
    meaning.map_or_else(|| kernel(words), |meaning| (1.0 - WORDS_WEIGHT) * meaning + WORDS_WEIGHT * words)
}

/// Every class gives its first example, then every class its second, and so on up to the limit.
fn select(examples: &Examples, is_among: impl Fn(&Meaning) -> bool) -> Vec<Learned> {
    let routes = examples.ranges().enumerate().filter(|(_, (class, _))| is_among(&class.meaning));
    let mut ranked: Vec<(usize, Learned)> = routes
        .flat_map(|(class, (_, range))| range.map(move |example| Learned { class, example }).enumerate())
        .collect();
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().take(MAX_EXAMPLES).map(|(_, it)| it).collect()
}
