//! Which words are names, where no capitals say so: a logistic regression over the embedded model's vector of each word.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use wf_text::words::tokens;

use super::lines::{self, Dice};
use crate::classify::dot;
use crate::minilm::{MiniLm, ModelError};

const LINES: &str = include_str!("names.txt");
/// Each sentence takes the model some milliseconds, once on a machine.
const DRAWS: u64 = 24;
const ROUNDS: usize = 10;
const RATE: f32 = 0.01;
const DECAY: f32 = 0.01;

/// A word, by its bytes, and how likely it is a part of a name.
pub(crate) type Tag = (Range<usize>, f32);

type WordVector = (Range<usize>, Vec<f32>);

pub(crate) struct Tagger {
    minilm: Arc<MiniLm>,
    weights: Vec<f32>,
}

impl Tagger {
    /// Blocks for some seconds, unless the weights are in the cache.
    pub(crate) fn learn(minilm: Arc<MiniLm>) -> Result<Self, ModelError> {
        let recipe = format!("{DRAWS} {ROUNDS} {RATE} {DECAY} {LINES}");
        let weights = minilm.weights_cached(&recipe, || Ok(train(examples(&minilm)?)))?;
        Ok(Self { minilm, weights })
    }

    /// Of cleaned text. Blocks for some milliseconds.
    pub(crate) fn tags(&self, text: &str) -> Result<Vec<Tag>, ModelError> {
        let words = word_vectors(&self.minilm, text)?.into_iter();
        Ok(words.map(|(range, vector)| (range, chance(&self.weights, &vector))).collect())
    }
}

fn word_vectors(minilm: &MiniLm, text: &str) -> Result<Vec<WordVector>, ModelError> {
    let ranges: Vec<Range<usize>> = tokens(text, 0..text.len()).into_iter().map(|token| token.range).collect();
    let words: Vec<&str> = ranges.iter().map(|range| &text[range.clone()]).collect();
    Ok(ranges.into_iter().zip(minilm.embed_words(&words)?).collect())
}

fn chance(weights: &[f32], vector: &[f32]) -> f32 {
    1.0 / (1.0 + (-dot(weights, vector)).exp())
}

/// Each word's vector, and whether it is in a name.
fn examples(minilm: &MiniLm) -> Result<Vec<(Vec<f32>, bool)>, ModelError> {
    let lists = LINES.lines().filter_map(|line| line.strip_prefix("= ")?.split_once(' '));
    let lists = lists.map(|(kind, names)| (kind, names.split(", ").collect())).collect();
    let mut examples = Vec::new();
    for (template, mut dice) in lines::draws(LINES, DRAWS) {
        let (text, names) = sentence(template, &lists, &mut dice);
        for (word, vector) in word_vectors(minilm, &text)? {
            examples.push((vector, names.iter().any(|name| name.contains(&word.start))));
        }
    }
    Ok(examples)
}

/// Also gives where its names stand.
fn sentence(template: &str, lists: &HashMap<&str, Vec<&str>>, dice: &mut Dice) -> (String, Vec<Range<usize>>) {
    let (mut text, mut names) = (String::new(), Vec::new());
    for part in dice.line(template).split(['{', '}']) {
        let name = lists.get(part).and_then(|list| dice.pick(list));
        names.extend(name.map(|name| text.len()..text.len() + name.len()));
        text += name.unwrap_or(part);
    }
    (text, names)
}

fn train(examples: Vec<(Vec<f32>, bool)>) -> Vec<f32> {
    let examples = lines::shuffled(examples);
    let mut weights = vec![0.0; examples.first().map_or(0, |(vector, _)| vector.len())];
    for round in 0..ROUNDS {
        let rate = RATE / (1.0 + round as f32).powf(1.5);
        for (vector, is_name) in &examples {
            let error = f32::from(*is_name) - chance(&weights, vector);
            weights
                .iter_mut()
                .zip(vector)
                .for_each(|(weight, part)| *weight += rate * (error * part - DECAY * *weight));
        }
    }
    weights
}
