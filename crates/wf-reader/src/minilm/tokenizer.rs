//! Text to BERT token ids. Built from rten-text's parts, because its `Tokenizer` is not `Sync` and reads a long text
//! to the end before truncating.

use std::collections::HashMap;
use std::ops::Range;

use rten_text::models::{Model, WordPiece};
use rten_text::normalizers::{self, Normalizer};
use rten_text::pre_tokenizers::{self, PreTokenizer};
use serde::Deserialize;

use super::ModelError;
use wf_text::parse::clean;

/// The length that the model was trained for, including the two markers.
const MAX_TOKENS: usize = 256;
/// Far more than ordinary text needs to fill `MAX_TOKENS`.
const MAX_CHARS: usize = 4096;

pub(super) struct Tokenizer {
    pieces: WordPiece,
    first: u32,
    last: u32,
}

#[derive(Deserialize)]
struct File {
    model: Vocabulary,
}

#[derive(Deserialize)]
struct Vocabulary {
    vocab: HashMap<String, u32>,
}

impl Tokenizer {
    pub(super) fn load(json: &[u8]) -> Result<Tokenizer, ModelError> {
        let vocab = serde_json::from_slice::<File>(json).map_err(ModelError::internal)?.model.vocab;
        let id = |name| vocab.get(name).copied().ok_or_else(|| ModelError::internal(format!("no {name} token")));
        let (first, last) = (id("[CLS]")?, id("[SEP]")?);
        Ok(Tokenizer { pieces: WordPiece::from_vocab(vocab, Default::default()), first, last })
    }

    pub(super) fn encode(&self, text: &str) -> Result<Vec<i32>, ModelError> {
        let mut head = String::new();
        for c in text.trim_start().chars().take(MAX_CHARS) {
            // BERT takes each Chinese character for a word.
            match c {
                '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' => head.extend([' ', c, ' ']),
                _ => head.push(c),
            }
        }
        let normalizer = normalizers::Bert::new(normalizers::BertOptions { lowercase: true, strip_accents: true });
        let (text, _) = normalizer.normalize(&clean(&head)).map_err(ModelError::internal)?;
        let mut ids = vec![self.first as i32];
        for word in pre_tokenizers::Bert::new().pre_tokenize(&text).map_err(ModelError::internal)? {
            if ids.len() >= MAX_TOKENS {
                break;
            }
            self.pieces.encode_with_offsets(word, &mut |_, id| ids.push(id as i32)).map_err(ModelError::internal)?;
        }
        ids.truncate(MAX_TOKENS - 1);
        ids.push(self.last as i32);
        Ok(ids)
    }

    /// Also gives each word's place among the ids, for as many words as fit.
    pub(super) fn encode_words(&self, words: &[&str]) -> Result<(Vec<i32>, Vec<Range<usize>>), ModelError> {
        let (mut ids, mut spans) = (vec![self.first as i32], Vec::new());
        for word in words {
            let marked = self.encode(word)?;
            let pieces = &marked[1..marked.len() - 1];
            if ids.len() + pieces.len() >= MAX_TOKENS {
                break;
            }
            spans.push(ids.len()..ids.len() + pieces.len());
            ids.extend(pieces);
        }
        ids.push(self.last as i32);
        Ok((ids, spans))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tokenizer() -> Tokenizer {
        let json = r###"{"model":{"vocab":{"[UNK]":0,"[CLS]":1,"[SEP]":2,"cafe":3,"##s":4,"!":5,"中":6}}}"###;
        Tokenizer::load(json.as_bytes()).unwrap()
    }

    #[test]
    fn text_is_cleaned_folded_and_split() {
        assert_eq!(tokenizer().encode(" Ca\u{200b}fés! zzz 中中").unwrap(), [1, 3, 4, 5, 0, 6, 6, 2]);
        assert_eq!(tokenizer().encode("").unwrap(), [1, 2]);
    }

    #[test]
    fn long_text_is_cut_and_still_closed() {
        let ids = tokenizer().encode(&"cafes ".repeat(10_000)).unwrap();
        assert_eq!((ids.len(), ids.last()), (MAX_TOKENS, Some(&2)));
    }
}
