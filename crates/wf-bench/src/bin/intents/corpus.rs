//! A public data set, and fixed draws from it.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::Failure;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Line {
    text: String,
    label: Option<String>,
}

pub(crate) struct Corpus {
    pub(crate) lines: Vec<Line>,
}

/// Examples by label.
pub(crate) type Draw<'a> = BTreeMap<&'a str, Vec<&'a str>>;

impl Corpus {
    pub(crate) fn read(path: &Path) -> Result<Self, Failure> {
        let failed = |cause: &dyn std::error::Error| format!("cannot read {}: {cause}", path.display());
        let text = std::fs::read_to_string(path).map_err(|error| failed(&error))?;
        let lines: Result<Vec<Line>, _> = serde_json::Deserializer::from_str(&text).into_iter().collect();
        let mut lines = lines.map_err(|error| failed(&error))?;
        for label in lines.iter_mut().filter_map(|line| line.label.as_mut()) {
            *label = flow_name(label);
        }
        Ok(Self { lines })
    }

    /// Lines that are out of scope are never examples.
    pub(crate) fn draw(&self, seed: u64, each: usize) -> Draw<'_> {
        let mut draw = Draw::new();
        for line in self.shuffled(&format!("draw {seed}")) {
            let Some(label) = &line.label else { continue };
            let examples = draw.entry(label).or_default();
            examples.extend((examples.len() < each).then_some(line.text.trim()));
        }
        draw
    }

    /// A sample of the lines whose words are no example's in any draw.
    pub(crate) fn unseen(&self, draws: &[Draw<'_>], count: usize) -> Vec<Line> {
        let letters = |text: &str| text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
        let seen: HashSet<String> = draws.iter().flat_map(Draw::values).flatten().map(|text| letters(text)).collect();
        self.shuffled("test")
            .into_iter()
            .filter(|line| !seen.contains(&letters(&line.text)))
            .take(count)
            .cloned()
            .collect()
    }

    /// By a hash, so that the order is the same on any machine and with any release of a library.
    fn shuffled(&self, salt: &str) -> Vec<&Line> {
        let mut lines: Vec<&Line> = self.lines.iter().collect();
        lines.sort_by_cached_key(|line| <[u8; 32]>::from(Sha256::digest(format!("{salt} {}", line.text))));
        lines
    }
}

/// A label may have capitals and punctuation, which a flow's name may not.
fn flow_name(label: &str) -> String {
    label.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric() && c != '_', "")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_test_line_is_an_example_even_in_another_spelling() {
        let line = |text: String, number: usize| Line { text, label: Some(format!("label{}", number % 2)) };
        let lines = (0..20).flat_map(|it| [line(format!("text {it}"), it), line(format!("Text {it}?"), it)]).collect();
        let corpus = Corpus { lines };
        let draws = [corpus.draw(1, 3), corpus.draw(2, 3)];
        assert!(draws[0] != draws[1] && draws.iter().flat_map(Draw::values).map(Vec::len).eq([3; 4]));
        let number = |text: &str| text.replace(|c: char| !c.is_numeric(), "");
        let drawn: HashSet<String> = draws.iter().flat_map(Draw::values).flatten().map(|it| number(it)).collect();
        let unseen = corpus.unseen(&draws, 100);
        assert_eq!(unseen.len(), 40 - 2 * drawn.len());
        assert!(unseen.iter().all(|line| !drawn.contains(&number(&line.text))));
    }
}
