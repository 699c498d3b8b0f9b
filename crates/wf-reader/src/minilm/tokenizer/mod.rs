//! Text to token ids.

mod unigram;
mod word_piece;

use std::ops::Range;

use unigram::Unigram;
use wf_text::parse::clean;
use word_piece::WordPiece;

use super::{Kind, ModelError};

/// Far more than ordinary text needs to fill a model.
const MAX_CHARS: usize = 4096;

pub(super) struct Tokenizer {
    pieces: Pieces,
    first: i32,
    last: i32,
    /// The length that the model was trained for, including the two markers.
    max_tokens: usize,
}

enum Pieces {
    WordPiece(WordPiece),
    Unigram(Unigram),
}

impl Tokenizer {
    pub(super) fn load(kind: Kind, json: &[u8]) -> Result<Tokenizer, ModelError> {
        Ok(match kind {
            Kind::English => {
                let pieces = WordPiece::load(json)?;
                Tokenizer { first: pieces.first, last: pieces.last, pieces: Pieces::WordPiece(pieces), max_tokens: 256 }
            }
            Kind::Multilingual => {
                let pieces = Pieces::Unigram(Unigram::load(json)?);
                Tokenizer { first: unigram::FIRST, last: unigram::LAST, pieces, max_tokens: 128 }
            }
        })
    }

    pub(super) fn encode(&self, text: &str) -> Result<Vec<i32>, ModelError> {
        let head = clean(&text.trim_start().chars().take(MAX_CHARS).collect::<String>());
        let room = self.max_tokens - 2;
        let ids = match &self.pieces {
            Pieces::WordPiece(pieces) => pieces.ids(&head, room)?,
            Pieces::Unigram(pieces) => pieces.ids(&head, room),
        };
        Ok([self.first].into_iter().chain(ids.into_iter().take(room)).chain([self.last]).collect())
    }

    /// Also gives each word's place among the ids, for as many words as fit.
    pub(super) fn encode_words(&self, words: &[&str]) -> Result<(Vec<i32>, Vec<Range<usize>>), ModelError> {
        let (mut ids, mut spans) = (vec![self.first], Vec::new());
        for word in words {
            let marked = self.encode(word)?;
            let pieces = &marked[1..marked.len() - 1];
            if ids.len() + pieces.len() >= self.max_tokens {
                break;
            }
            spans.push(ids.len()..ids.len() + pieces.len());
            ids.extend(pieces);
        }
        ids.push(self.last);
        Ok((ids, spans))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tokenizer() -> Tokenizer {
        let json = r###"{"model":{"vocab":{"[UNK]":0,"[CLS]":1,"[SEP]":2,"cafe":3,"##s":4,"!":5,"中":6}}}"###;
        Tokenizer::load(Kind::English, json.as_bytes()).unwrap()
    }

    #[test]
    fn text_is_cleaned_folded_and_split() {
        assert_eq!(tokenizer().encode(" Ca\u{200b}fés! zzz 中中").unwrap(), [1, 3, 4, 5, 0, 6, 6, 2]);
        assert_eq!(tokenizer().encode("").unwrap(), [1, 2]);
    }

    #[test]
    fn long_text_is_cut_and_still_closed() {
        let ids = tokenizer().encode(&"cafes ".repeat(10_000)).unwrap();
        assert_eq!((ids.len(), ids.last()), (256, Some(&2)));
    }
}
