//! BERT's WordPiece, for the English model. Built from rten-text's parts, because its `Tokenizer` is not `Sync` and
//! reads a long text to the end before truncating.

use std::collections::HashMap;

use rten_text::models::{self, Model};
use rten_text::normalizers::{self, Normalizer};
use rten_text::pre_tokenizers::{self, PreTokenizer};
use serde::Deserialize;

use crate::minilm::ModelError;

pub(super) struct WordPiece {
    pieces: models::WordPiece,
    pub first: i32,
    pub last: i32,
}

#[derive(Deserialize)]
struct File {
    model: Vocabulary,
}

#[derive(Deserialize)]
struct Vocabulary {
    vocab: HashMap<String, u32>,
}

impl WordPiece {
    pub(super) fn load(json: &[u8]) -> Result<Self, ModelError> {
        let vocab = serde_json::from_slice::<File>(json).map_err(ModelError::internal)?.model.vocab;
        let id = |name| vocab.get(name).copied().ok_or_else(|| ModelError::internal(format!("no {name} token")));
        let (first, last) = (id("[CLS]")? as i32, id("[SEP]")? as i32);
        Ok(Self { pieces: models::WordPiece::from_vocab(vocab, Default::default()), first, last })
    }

    /// Stops at the end of a word once it has `enough`.
    pub(super) fn ids(&self, text: &str, enough: usize) -> Result<Vec<i32>, ModelError> {
        let mut spaced = String::new();
        for c in text.chars() {
            // BERT takes each Chinese character for a word.
            match c {
                '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' => spaced.extend([' ', c, ' ']),
                _ => spaced.push(c),
            }
        }
        let normalizer = normalizers::Bert::new(normalizers::BertOptions { lowercase: true, strip_accents: true });
        let (text, _) = normalizer.normalize(&spaced).map_err(ModelError::internal)?;
        let mut ids = Vec::new();
        for word in pre_tokenizers::Bert::new().pre_tokenize(&text).map_err(ModelError::internal)? {
            if ids.len() >= enough {
                break;
            }
            self.pieces.encode_with_offsets(word, &mut |_, id| ids.push(id as i32)).map_err(ModelError::internal)?;
        }
        Ok(ids)
    }
}
