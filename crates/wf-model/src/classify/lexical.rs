//! TF-IDF over stems, pairs of stems and runs of letters, hashed into a fixed number of dimensions.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use super::unit;
use crate::words::{Token, stem, words};

const DIMENSIONS: usize = 2048;
const MAX_WORDS: usize = 256;
const FILLER_WEIGHT: f32 = 0.4;

pub(super) struct Lexical {
    /// In how many examples each feature occurs.
    frequency: HashMap<u64, f32>,
    examples: f32,
    filler: HashSet<String>,
}

impl Lexical {
    pub(super) fn new(examples: &[&str], filler: HashSet<String>) -> Self {
        let mut frequency = HashMap::new();
        for feature in examples.iter().flat_map(|text| features(text, &filler).into_keys()) {
            *frequency.entry(feature).or_default() += 1.0;
        }
        Self { frequency, examples: examples.len() as f32, filler }
    }

    pub(super) fn encode(&self, text: &str) -> Vec<f32> {
        let mut vector = vec![0.0; DIMENSIONS];
        for (feature, weight) in features(text, &self.filler) {
            // A word that no example has, such as a product's name, counts against every class, but only a little.
            let rarity = self.frequency.get(&feature).map_or(2.0, |frequency| (self.examples / frequency).ln());
            // With a sign from the hash, collisions cancel out on average.
            vector[(feature >> 1) as usize % DIMENSIONS] +=
                if feature & 1 == 0 { weight * rarity } else { -weight * rarity };
        }
        unit(vector)
    }
}

/// Sentences share fewer words than meanings, so these cosines run lower than the embedded model's.
/// This lifts them to where one set of thresholds serves both.
pub(super) fn rescale(cosine: f32) -> f32 {
    cosine.max(0.0).powf(0.7)
}

fn features(text: &str, filler: &HashSet<String>) -> BTreeMap<u64, f32> {
    fn hash(feature: impl Hash) -> u64 {
        let mut hasher = DefaultHasher::new();
        feature.hash(&mut hasher);
        hasher.finish()
    }
    let words = words(text);
    let weighted = |token: &Token| if filler.contains(&token.word) { FILLER_WEIGHT } else { 1.0 };
    let stems: Vec<(&str, f32)> =
        words.iter().take(MAX_WORDS).map(|token| (stem(&token.word), weighted(token))).collect();
    let pairs = stems.windows(2).map(|pair| (hash([pair[0].0, pair[1].0]), (pair[0].1 + pair[1].1) / 4.0));
    let mut features: BTreeMap<u64, f32> = pairs.collect();
    for (stem, weight) in stems {
        let letters: Vec<char> = ['^'].into_iter().chain(stem.chars().take(24)).chain(['$']).collect();
        let share = 0.9 * weight / (letters.len() as f32 - 2.0).sqrt();
        features.extend(letters.windows(3).map(|run| (hash(run), share)).chain([(hash(stem), weight)]));
    }
    features
}
