//! The built-in phrases and words, with a workflow's own in their place.

use super::{entries, strings, template};
use crate::diagnostic::{Problem, Report};
use crate::expr::{Checker, Globals, Known, Origin};
use crate::syntax::{Table, Text};
use crate::{Currency, Name, Phrase, Template, Type, Word, Wording};

/// Phrases and words from one source.
pub(super) type Layer = (Table<Text>, Table<Vec<Text>>);

/// Each layer lies over those before it.
pub(super) fn compile(english: Vec<Layer>, own: Vec<Layer>, currency: Currency, report: &mut Report) -> Wording {
    let is_replaced = |list: &Word| own.iter().flat_map(|(_, words)| &words.0).any(|(key, _)| **key == *list.key());
    let mut wording = Wording {
        phrases: vec![Template::default(); Phrase::ALL.len()],
        words: vec![Vec::new(); Word::ALL.len()],
        replaced: Word::ALL.iter().copied().filter(is_replaced).collect(),
        currency,
    };
    for (phrases, words) in english.into_iter().chain(own) {
        for (name, (key, text)) in entries(phrases, "phrase", report) {
            match (Phrase::ALL.iter().find(|it| *it.key() == *name), text) {
                (Some(phrase), Some(text)) => {
                    wording.phrases[*phrase as usize] = checked(*phrase, &text, currency, report)
                }
                (Some(_), None) => {}
                (None, _) => {
                    report.add(Problem::unknown(key.span, "phrase", &name, Phrase::ALL.iter().map(|it| it.key())))
                }
            }
        }
        for (name, (key, list)) in entries(words, "word list", report) {
            match Word::ALL.iter().find(|it| *it.key() == *name) {
                Some(word) => wording.words[*word as usize] = strings(list.unwrap_or_default()),
                None => report.add(Problem::unknown(key.span, "word list", &name, Word::ALL.iter().map(|it| it.key()))),
            }
        }
    }
    wording
}

fn checked(phrase: Phrase, text: &Text, currency: Currency, report: &mut Report) -> Template {
    let names = phrase.params().iter().map(|name| Name::from(*name));
    let type_of = |name: &str| if Phrase::is_list(name) { Type::TEXT.list() } else { Type::TEXT };
    let declared = names.clone().map(|name| (name.clone(), type_of(&name))).collect();
    let known = Known { filled: names.map(|name| (name, Origin::Said)).collect(), ..Known::default() };
    let mut phrase = template(text, report).untranslated();
    phrase.check(&mut Checker::new(&declared, &known, &Globals::new(currency, Default::default()), report));
    phrase
}
