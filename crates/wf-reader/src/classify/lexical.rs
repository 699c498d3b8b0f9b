//! TF-IDF over stems, pairs of stems and runs of letters.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use wf_text::words::{Token, stem, words};

const MAX_WORDS: usize = 256;
const FILLER_WEIGHT: f32 = 0.4;
/// A word that no example has, such as a product's name, counts against every class, but only a little.
const UNKNOWN_RARITY: f32 = 2.0;

pub(super) struct Lexical {
    features: HashMap<u64, Feature>,
    examples: usize,
    filler: HashSet<String>,
}

#[derive(Default)]
struct Feature {
    rarity: f32,
    /// The examples that have it, each with its weight there.
    examples: Vec<(usize, f32)>,
}

impl Lexical {
    pub(super) fn new(examples: &[&str], filler: HashSet<String>) -> Self {
        let mut frequency: HashMap<u64, f32> = HashMap::new();
        for feature in examples.iter().flat_map(|text| features(text, &filler).into_keys()) {
            *frequency.entry(feature).or_default() += 1.0;
        }
        let feature = |(key, frequency): (u64, f32)| {
            (key, Feature { rarity: ((examples.len() + 1) as f32 / frequency).ln(), examples: vec![] })
        };
        let mut lexical =
            Self { features: frequency.into_iter().map(feature).collect(), examples: examples.len(), filler };
        for (example, text) in examples.iter().enumerate() {
            for (key, weight) in lexical.encode(text) {
                lexical.features.entry(key).or_default().examples.push((example, weight));
            }
        }
        lexical
    }

    /// With each example.
    pub(super) fn cosines(&self, text: &str) -> Vec<f32> {
        let mut cosines = vec![0.0; self.examples];
        for (key, weight) in self.encode(text) {
            for (example, theirs) in self.features.get(&key).into_iter().flat_map(|it| &it.examples) {
                cosines[*example] += weight * theirs;
            }
        }
        cosines
    }

    pub(super) fn length_of_sum(&self, texts: &[&str]) -> f32 {
        let mut sum = BTreeMap::new();
        for (key, weight) in texts.iter().flat_map(|text| self.encode(text)) {
            *sum.entry(key).or_default() += weight;
        }
        length(&sum)
    }

    /// Of unit length.
    fn encode(&self, text: &str) -> BTreeMap<u64, f32> {
        let mut vector = features(text, &self.filler);
        for (key, weight) in &mut vector {
            *weight *= self.features.get(key).map_or(UNKNOWN_RARITY, |it| it.rarity);
        }
        let length = length(&vector).max(f32::MIN_POSITIVE);
        vector.values_mut().for_each(|weight| *weight /= length);
        vector
    }
}

fn length(vector: &BTreeMap<u64, f32>) -> f32 {
    vector.values().map(|weight| weight * weight).sum::<f32>().sqrt()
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
    let stems: Vec<(String, f32)> =
        words.iter().take(MAX_WORDS).map(|token| (stem(&token.word), weighted(token))).collect();
    let pairs = stems.windows(2).map(|pair| (hash([&pair[0].0, &pair[1].0]), (pair[0].1 + pair[1].1) / 4.0));
    let mut features: BTreeMap<u64, f32> = pairs.collect();
    for (stem, weight) in stems {
        let letters: Vec<char> = ['^'].into_iter().chain(stem.chars().take(24)).chain(['$']).collect();
        let share = 0.9 * weight / (letters.len() as f32 - 2.0).sqrt();
        features.extend(letters.windows(3).map(|run| (hash(run), share)).chain([(hash(stem), weight)]));
    }
    features
}
