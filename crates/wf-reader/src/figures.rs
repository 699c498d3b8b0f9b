//! Which of the parsers' finds count in a language other than English.
//!
//! The parsers know only English words. They take "once", which is 11 in Spanish, for 1, and see no more than the
//! figure in "la mitad de 100". So a find counts only if it is in digits, and nothing else in its clause could change it.

use std::collections::HashSet;
use std::ops::Range;

use wf_lang::{Type, Word, Workflow};
use wf_text::words::{Kind, Phrases, Token, tokens, words};

pub(crate) struct Figures {
    /// Small words, and those in which the workflow's tasks and slots are spoken of.
    harmless: HashSet<String>,
    magnitudes: Phrases,
}

impl Figures {
    pub(crate) fn new(workflow: &Workflow) -> Self {
        let small =
            [Word::Filler, Word::Polite, Word::Correction].into_iter().flat_map(|it| workflow.wording.words(it));
        let own = workflow.flows.values().flat_map(|flow| {
            flow.examples.iter().chain([&flow.about]).chain(flow.slots.values().flat_map(|it| &it.called))
        });
        let harmless = small.chain(own).flat_map(|it| words(it)).map(|it| it.word);
        Self {
            harmless: harmless.filter(|it| !it.contains(char::is_numeric)).collect(),
            magnitudes: Phrases::new(workflow.wording.words(Word::Magnitude)),
        }
    }

    /// `all` are the tokens of the text, and `ids` where the workflow's ids stand in it.
    pub(crate) fn stands_alone(
        &self,
        (text, all): (&str, &[Token]),
        ty: &Type,
        found: &Range<usize>,
        ids: &[Range<usize>],
    ) -> bool {
        let own = &text[found.clone()];
        // The "am" of "3 am Nachmittag" is no morning. An `h` is in French times.
        let has_false_friend = matches!(ty, Type::Date(_) | Type::Time | Type::DateTime(_))
            && own.contains(|it: char| it.is_alphabetic() && !"hTZ".contains(it));
        let is_break = |it: &Token| it.kind == Kind::Break;
        let is_harmless =
            |it: &Token| self.harmless.contains(&it.word) || ids.iter().any(|id| id.contains(&it.range.start));
        // A find may end inside a token, so its surroundings are cut anew, but no further than the token that decides.
        let decides = |it: &&Token| is_break(it) || !is_harmless(it);
        let earlier = &all[..all.partition_point(|it| it.range.end < found.start)];
        let later = &all[all.partition_point(|it| it.range.start <= found.end)..];
        let from = earlier.iter().rfind(decides).map_or(0, |it| it.range.start);
        let to = later.iter().find(decides).map_or(text.len(), |it| it.range.end);
        let (before, after) = (tokens(text, from..found.start), tokens(text, found.end..to));
        let before = before.rsplit(is_break).next().unwrap_or_default();
        let after = after.split(is_break).next().unwrap_or_default();
        own.contains(|it: char| it.is_ascii_digit())
            && !has_false_friend
            && before.iter().chain(after).all(is_harmless)
            && ![before, &words(own), after].iter().any(|it| self.magnitudes.occurs_in(it))
    }
}
