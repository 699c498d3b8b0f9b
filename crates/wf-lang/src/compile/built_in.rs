//! The phrases and words that come with wf.

use std::collections::HashMap;

use icu_locale::subtags::language;

use super::files::{Files, parse};
use super::wording::Layer;
use crate::diagnostic::Report;
use crate::syntax::File;
use crate::{Language, Phrase, Word};

const ENGLISH: &str = include_str!("../english.ron");

macro_rules! other {
    ($tag:literal) => {
        (
            Language::of(language!($tag)),
            include_str!(concat!("../languages/", $tag, "/phrases.ron")),
            include_str!(concat!("../languages/", $tag, "/words.ron")),
        )
    };
}

/// Each with its phrases and its words.
const OTHERS: [(Language, &str, &str); 3] = [other!("es"), other!("fr"), other!("de")];

pub(crate) fn languages() -> impl Iterator<Item = Language> {
    [Language::ENGLISH].into_iter().chain(OTHERS.map(|it| it.0))
}

/// This release's text, and over it the one that is stored with the version, so that an old session replays in its own words.
fn layers(current: &str, stored: Option<&str>, report: &mut Report) -> Vec<Layer> {
    let texts = [current].into_iter().chain(stored.filter(|it| *it != current));
    texts.filter_map(|text| report.take(parse::<File>(text))).map(|file| (file.phrases, file.words)).collect()
}

/// A language's phrases and words as they are written, with the English ones for any that it lacks.
pub struct BuiltInWording {
    pub language: Language,
    pub phrases: HashMap<Phrase, String>,
    pub words: HashMap<Word, Vec<String>>,
}

/// That of each language which wf comes with, English first.
pub fn built_in_wording() -> Vec<BuiltInWording> {
    let of = |language: Language, texts: &[&str]| {
        let mut all = BuiltInWording { language, phrases: HashMap::new(), words: HashMap::new() };
        for (phrases, words) in texts.iter().flat_map(|text| layers(text, None, &mut Report::default())) {
            for (key, text) in phrases.0 {
                let phrase = Phrase::ALL.iter().copied().find(|it| *it.key() == *key);
                all.phrases.extend(phrase.zip(text.parsed.ok().map(|it| it.value)));
            }
            for (key, list) in words.0 {
                let word = Word::ALL.iter().copied().find(|it| *it.key() == *key);
                all.words.extend(word.zip(list.parsed.ok().map(super::strings)));
            }
        }
        all
    };
    let others = OTHERS.map(|(language, phrases, words)| of(language, &[ENGLISH, words, phrases]));
    [of(Language::ENGLISH, &[ENGLISH])].into_iter().chain(others).collect()
}

/// The English wording, and that of `language` if wf has it.
pub(super) fn wording(language: Language, files: &mut Files<'_>, report: &mut Report) -> (Vec<Layer>, Vec<Layer>) {
    let stored = files.built_in(">.ron", ENGLISH, report);
    let (english, mut own) = (layers(ENGLISH, stored.as_deref(), report), vec![]);
    for (other, phrases, words) in OTHERS {
        // Any session may ask for any of them. The words need no keeping, since readings are in the journal.
        let stored = files.built_in(&format!(" {other}>"), phrases, report);
        if other == language {
            own.extend(layers(words, None, report));
            own.extend(layers(phrases, stored.as_deref(), report));
        }
    }
    (english, own)
}
