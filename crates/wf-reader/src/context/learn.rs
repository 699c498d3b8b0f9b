//! Logistic regression over named features, small enough to train whenever a process starts.

use std::collections::HashMap;

const ROUNDS: usize = 12;
const RATE: f32 = 0.3;
/// Keeps a feature that a few lines share from deciding alone.
const DECAY: f32 = 0.002;

pub(super) struct Learned<const CLASSES: usize>(HashMap<String, [f32; CLASSES]>);

fn softmax<const CLASSES: usize>(weights: impl Iterator<Item = [f32; CLASSES]>) -> [f32; CLASSES] {
    let sums = weights.fold([0.0; CLASSES], |sums, it| std::array::from_fn(|class| sums[class] + it[class]));
    let highest = sums.into_iter().fold(f32::MIN, f32::max);
    let odds = sums.map(|sum| (sum - highest).exp());
    let total: f32 = odds.iter().sum();
    odds.map(|it| it / total)
}

impl<const CLASSES: usize> Learned<CLASSES> {
    /// From features, each with its class. The same examples always give the same weights.
    pub(super) fn train(examples: Vec<(Vec<String>, usize)>) -> Self {
        let mut places = HashMap::<String, usize>::new();
        let mut place = |feature| {
            let next = places.len();
            *places.entry(feature).or_insert(next)
        };
        let numbered =
            |(features, class): (Vec<String>, usize)| (features.into_iter().map(&mut place).collect(), class);
        let examples: Vec<(Vec<usize>, usize)> = super::lines::shuffled(examples.into_iter().map(numbered).collect());
        let mut weights = vec![[0.0; CLASSES]; places.len()];
        for round in 0..ROUNDS {
            // Small last steps, so that the lines that happen to come last decide nothing.
            let rate = RATE / (1.0 + round as f32).powf(1.5);
            for (features, class) in &examples {
                let shares = softmax(features.iter().map(|it| weights[*it]));
                for feature in features {
                    for (at, weight) in weights[*feature].iter_mut().enumerate() {
                        *weight += rate * (f32::from(at == *class) - shares[at] - DECAY * *weight);
                    }
                }
            }
        }
        Self(places.into_iter().map(|(feature, place)| (feature, weights[place])).collect())
    }

    /// How likely each class is.
    pub(super) fn shares(&self, features: &[String]) -> [f32; CLASSES] {
        softmax(features.iter().filter_map(|it| self.0.get(it)).copied())
    }
}
