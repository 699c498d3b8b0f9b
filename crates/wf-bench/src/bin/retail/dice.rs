//! Seeded choices.

use sha2::{Digest, Sha256};

pub(crate) struct Dice(u64);

impl Dice {
    pub(crate) fn new(seed: &str) -> Self {
        Self(Sha256::digest(seed).iter().take(8).fold(0, |state, byte| state << 8 | u64::from(*byte)))
    }

    /// Below 1 if `count` is 0.
    pub(crate) fn below(&mut self, count: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % count.max(1)
    }

    pub(crate) fn chance(&mut self, percent: usize) -> bool {
        self.below(100) < percent
    }

    pub(crate) fn pick<'a, T>(&mut self, among: &'a [T]) -> Option<&'a T> {
        among.get(self.below(among.len()))
    }

    /// One of the wordings between `|`, with each `{0}`, `{1}` and so on filled in.
    pub(crate) fn say(&mut self, wordings: &str, values: &[&str]) -> String {
        let wording = self.pick(&wordings.split('|').collect::<Vec<_>>()).copied().unwrap_or_default().to_owned();
        values.iter().enumerate().fold(wording, |text, (at, value)| text.replace(&format!("{{{at}}}"), value))
    }
}
