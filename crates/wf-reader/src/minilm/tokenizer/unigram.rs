//! SentencePiece's Unigram, for the multilingual model: each word is cut into the pieces that are likeliest together.

use std::collections::HashMap;

use serde::Deserialize;

use crate::minilm::ModelError;

pub(super) const FIRST: i32 = 0;
pub(super) const LAST: i32 = 2;
const UNKNOWN: i32 = 3;
/// The logarithm of an unknown character's chance: 10 below that of the rarest piece.
const UNKNOWN_SCORE: f64 = -30.364_751_815_795_9;
/// Begins the first piece of a word.
const WORD_START: char = '▁';
/// In characters.
const LONGEST_PIECE: usize = 16;

/// Each piece's id, and the logarithm of its chance.
pub(super) struct Unigram(HashMap<Box<str>, (i32, f32)>);

#[derive(Deserialize)]
struct File {
    model: Vocabulary,
}

#[derive(Deserialize)]
struct Vocabulary {
    vocab: Vec<(Box<str>, f32)>,
}

/// The likeliest way to cut a word up to some character.
#[derive(Clone, Copy)]
struct Cut {
    score: f64,
    last_piece: i32,
    /// The character at which that piece begins.
    start: usize,
}

impl Unigram {
    pub(super) fn load(json: &[u8]) -> Result<Self, ModelError> {
        let vocab = serde_json::from_slice::<File>(json).map_err(ModelError::internal)?.model.vocab;
        let mut pieces = HashMap::with_capacity(vocab.len());
        // Markers such as `</s>` have a score of 0. In a message they are text like any other.
        pieces.extend(vocab.into_iter().zip(0..).filter(|(it, _)| it.1 < 0.0).map(|(it, id)| (it.0, (id, it.1))));
        Ok(Self(pieces))
    }

    /// Stops at the end of a word once it has `enough`. The text is clean, which stands in for the model's own NFKC.
    pub(super) fn ids(&self, text: &str, enough: usize) -> Vec<i32> {
        // The model knows capitals, but people who write to a shop use none, or nothing else.
        let (text, mut ids) = (text.to_lowercase(), Vec::new());
        let is_gap = |c: char| c.is_whitespace() || matches!(c, WORD_START | char::REPLACEMENT_CHARACTER);
        for word in text.split(is_gap).filter(|it| !it.is_empty()) {
            if ids.len() >= enough {
                break;
            }
            ids.extend(self.cut(&format!("{WORD_START}{word}")));
        }
        ids
    }

    /// By Viterbi's algorithm.
    fn cut(&self, word: &str) -> Vec<i32> {
        let bounds: Vec<usize> = word.char_indices().map(|(at, _)| at).chain([word.len()]).collect();
        let mut best = vec![Cut { score: f64::NEG_INFINITY, last_piece: UNKNOWN, start: 0 }; bounds.len()];
        best[0].score = 0.0;
        for end in 1..bounds.len() {
            for start in end.saturating_sub(LONGEST_PIECE)..end {
                let (last_piece, score) = match self.0.get(&word[bounds[start]..bounds[end]]) {
                    Some(&(id, score)) => (id, score.into()),
                    None if start + 1 == end => (UNKNOWN, UNKNOWN_SCORE),
                    None => continue,
                };
                let score = best[start].score + score;
                if score > best[end].score {
                    best[end] = Cut { score, last_piece, start };
                }
            }
        }
        let (mut ids, mut end) = (Vec::new(), bounds.len() - 1);
        while end > 0 {
            ids.push(best[end].last_piece);
            end = best[end].start;
        }
        ids.dedup_by(|one, other| *one == UNKNOWN && *other == UNKNOWN);
        ids.reverse();
        ids
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ids(text: &str) -> Vec<i32> {
        let json = r#"{"model":{"vocab":[["<s>",0.0],["<pad>",0.0],["</s>",0.0],["<unk>",0.0],
            ["▁",-2.0],["▁a",-3.0],["▁añ",-4.0],["ño",-3.0],["o",-5.0]]}}"#;
        Unigram::load(json.as_bytes()).unwrap().ids(text, 10)
    }

    #[test]
    fn the_likeliest_pieces_are_taken_and_not_the_longest() {
        assert_eq!(ids(" AÑO\n añ o "), [5, 7, 6, 4, 8]);
    }

    #[test]
    fn a_run_of_unknown_characters_is_one_token_even_if_it_spells_a_marker() {
        assert_eq!(ids("a</s>oo"), [5, UNKNOWN, 8, 8]);
    }
}
