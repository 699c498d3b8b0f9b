//! A message as a row of items: words, marks, figures, and the registry's phrases.

use std::ops::Range;

use wf_lang::catalogue::{Catalogue, Facet};

use super::english::is_in;
use super::figures::Figure;
use super::glossary::{Glossary, Sense};
use wf_text::parse::{Setting, clean};

/// The rest of a longer message is reported as not understood.
const MAX_TOKENS: usize = 300;
const MAX_FIGURES: usize = 24;

#[derive(Clone, Debug)]
pub(super) enum Kind {
    Word,
    Mark,
    Figure(Figure),
    Known(Sense),
    /// Words that the catalogue has in this text field.
    Term(usize),
}

#[derive(Clone, Debug)]
pub(super) struct Item {
    /// In lower case, and without apostrophes.
    pub(super) word: String,
    pub(super) bytes: Range<usize>,
    pub(super) kind: Kind,
    /// It has been understood.
    pub(super) is_used: bool,
}

impl Item {
    pub(super) fn is_digits(&self) -> bool {
        self.word.starts_with(|c: char| c.is_ascii_digit())
    }
}

pub(super) fn tokens(text: &str) -> Vec<Item> {
    let (mut items, mut chars) = (Vec::new(), text.char_indices().peekable());
    while let Some((start, first)) = chars.next() {
        let mut end = start + first.len_utf8();
        let joins =
            |at: usize, c: char| c.is_alphanumeric() || c == '\'' && text[at + 1..].starts_with(char::is_alphabetic);
        while let Some((at, c)) = chars.next_if(|(at, c)| first.is_alphanumeric() && joins(*at, *c)) {
            end = at + c.len_utf8();
        }
        let kind = if first.is_alphanumeric() { Kind::Word } else { Kind::Mark };
        let word = if first == '\'' { "'".into() } else { text[start..end].replace('\'', "").to_lowercase() };
        items.extend((first != ' ').then_some(Item { word, bytes: start..end, kind, is_used: false }));
    }
    items
}

#[derive(Clone)]
pub(super) struct Sentence<'a> {
    pub(super) catalogue: &'a Catalogue,
    pub(super) glossary: &'a Glossary,
    pub(super) setting: Setting,
    pub(super) text: String,
    pub(super) items: Vec<Item>,
    /// Where the part that was not read begins, if there is one.
    pub(super) unread: Option<usize>,
    /// It has a value of another field that is also a word in names, as a brand is.
    pub(super) bears_on_name: bool,
}

/// Whether the catalogue has these words in the field at this place.
pub(super) type Has<'a> = &'a dyn Fn(usize, &str) -> bool;

impl<'a> Sentence<'a> {
    pub(super) fn new(
        message: &str,
        catalogue: &'a Catalogue,
        glossary: &'a Glossary,
        setting: Setting,
        is_english: bool,
        has: Has<'_>,
    ) -> Self {
        let mut sentence = Self {
            catalogue,
            glossary,
            setting,
            text: clean(message),
            items: vec![],
            unread: None,
            bears_on_name: false,
        };
        sentence.respell(has);
        sentence.expand_shorthand(MAX_TOKENS);
        let mut tokens = tokens(&sentence.text);
        sentence.unread = tokens.drain(tokens.len().min(MAX_TOKENS)..).next().map(|it| it.bytes.start);
        // Only English words say which side of a figure is wanted: "más de $1500" would be a budget of $1,500.
        let most_figures = if is_english { MAX_FIGURES } else { 0 };
        let (mut at, mut figures) = (0, 0);
        while at < tokens.len() {
            let figure = || sentence.figure_from(&tokens[at..]).map(|(it, count)| (Kind::Figure(it), count));
            let found = [sentence.phrase(&tokens[at..]), (figures < most_figures).then(figure).flatten()];
            let (kind, count) =
                found.into_iter().flatten().max_by_key(|it| it.1).unwrap_or((tokens[at].kind.clone(), 1));
            // The "life" of "good battery life" is of the field's name.
            let count = match (&kind, sentence.phrase(&tokens[at + count - 1..])) {
                (Kind::Known(Sense::Vague(_)), Some((Kind::Known(Sense::Field(_)), more))) if count > 1 => {
                    count + more - 1
                }
                _ => count,
            };
            figures += usize::from(matches!(kind, Kind::Figure(_)));
            sentence.items.push(joined(&tokens[at..at + count], kind));
            at += count;
        }
        sentence.find_terms(has);
        sentence
    }

    fn respell(&mut self, has: Has<'_>) {
        for token in tokens(&self.text).iter().take(MAX_TOKENS).rev().filter(|it| !it.word.contains(char::is_numeric)) {
            let is_stocked = || self.text_fields().any(|field| has(field, &token.word));
            if let Some(known) = self.glossary.respelt(&token.word).filter(|_| !is_stocked()) {
                self.text.replace_range(token.bytes.clone(), known);
            }
        }
    }

    /// The figure that follows the items so far. In "between eight hundred and a thousand", it ends at the "and".
    fn figure_from(&self, tokens: &[Item]) -> Option<(Figure, usize)> {
        let leading = |tokens| Figure::leading(&self.text, tokens, self.catalogue, self.setting);
        let (figure, count) = leading(tokens)?;
        // The "in" of "the second one in stock", "900 in total" and "2 in 1" is no inch.
        let goes_on =
            tokens.get(count).is_some_and(|it| it.is_digits() || is_in("the|your|my|a|stock|total|cash|all", &it.word));
        if tokens[count - 1].word == "in" && (goes_on || !tokens[0].is_digits()) {
            return leading(&tokens[..count - 1]);
        }
        let lacks_other_end = self.is(self.items.len().wrapping_sub(1), "between|btwn")
            && !tokens.get(count).is_some_and(|it| is_in("and|&|to|-", &it.word));
        match tokens[..count].iter().rposition(|it| it.word == "and").filter(|_| lacks_other_end) {
            Some(and) => leading(&tokens[..and]),
            None => Some((figure, count)),
        }
    }

    /// The longest of the registry's phrases that these tokens begin with. A hyphen may join its words.
    fn phrase(&self, tokens: &[Item]) -> Option<(Kind, usize)> {
        let is_word = |it: &Item| matches!(it.kind, Kind::Word);
        let reach = tokens
            .iter()
            .take(self.glossary.longest * 2)
            .take_while(|it| is_word(it) || is_in("-|_", &it.word))
            .count();
        let counts = (1..=reach).rev().filter(|count| is_word(&tokens[0]) && is_word(&tokens[count - 1]));
        counts.into_iter().find_map(|count| {
            Some((Kind::Known(self.glossary.sense(tokens[..count].iter().map(|it| &*it.word))?.clone()), count))
        })
    }

    pub(super) fn facet(&self, field: usize) -> &'a Facet {
        &self.catalogue.fields[field]
    }

    /// Any index may be asked for. Outside the sentence, there is an empty word.
    pub(super) fn word(&self, at: usize) -> &str {
        self.items.get(at).map_or("", |it| &it.word)
    }

    pub(super) fn is(&self, at: usize, list: &str) -> bool {
        is_in(list, self.word(at))
    }

    pub(super) fn kind(&self, at: usize) -> &Kind {
        self.items.get(at).map_or(&Kind::Mark, |it| &it.kind)
    }

    pub(super) fn typed(&self, items: Range<usize>) -> &str {
        let ends = self.items.get(items.start).zip(self.items.get(items.end.wrapping_sub(1)));
        ends.and_then(|(first, last)| self.text.get(first.bytes.start..last.bytes.end)).unwrap_or_default()
    }

    pub(super) fn field_at(&self, at: usize) -> Option<usize> {
        if let Kind::Known(Sense::Field(field)) = self.kind(at) { Some(*field) } else { None }
    }

    pub(super) fn is_free(&self, at: usize) -> bool {
        self.items.get(at).is_some_and(|it| !it.is_used)
    }

    pub(super) fn take(&mut self, items: Range<usize>) {
        self.items.iter_mut().take(items.end).skip(items.start).for_each(|it| it.is_used = true);
    }

    /// It means something, and the registry does not know what.
    pub(super) fn is_content(&self, at: usize) -> bool {
        matches!(self.kind(at), Kind::Word) && !self.glossary.is_empty_word(self.word(at))
    }

    /// The index after the longest phrase of `list` that begins at `at`.
    pub(super) fn phrase_at(&self, at: usize, list: &str) -> Option<usize> {
        let end = |phrase: &str| {
            phrase.split(' ').try_fold(at, |at, word| (self.word(at) == word).then_some(at.wrapping_add(1)))
        };
        list.split('|').filter_map(end).max()
    }

    /// Where the longest phrase of `list` that ends before `end` begins.
    pub(super) fn phrase_before(&self, end: usize, list: &str) -> Option<usize> {
        let start = |phrase: &str| {
            phrase.rsplit(' ').try_fold(end, |at, word| at.checked_sub(1).filter(|at| self.word(*at) == word))
        };
        list.split('|').filter_map(start).min()
    }

    /// The first phrase of `list` among these items.
    pub(super) fn find(&self, within: Range<usize>, list: &str) -> Option<Range<usize>> {
        within.into_iter().find_map(|at| Some(at..self.phrase_at(at, list)?))
    }

    pub(super) fn has(&self, list: &str) -> bool {
        self.find(self.all(), list).is_some()
    }

    pub(super) fn all(&self) -> Range<usize> {
        0..self.items.len()
    }

    pub(super) fn ends_clause(&self, at: usize) -> bool {
        at >= self.items.len() || self.is(at, ",|.|;|!|?|\n|but|so|because|since|though")
    }

    pub(super) fn clause(&self, at: usize) -> Range<usize> {
        let start = (0..at).rev().find(|at| self.ends_clause(*at)).map_or(0, |end| end + 1);
        start..(at..).find(|at| self.ends_clause(*at)).unwrap_or(at)
    }
}

pub(super) fn joined(items: &[Item], kind: Kind) -> Item {
    let word = items.iter().map(|it| &*it.word).collect::<Vec<_>>().join(" ");
    let (start, end) = (items.first().map_or(0, |it| it.bytes.start), items.last().map_or(0, |it| it.bytes.end));
    Item { word, bytes: start..end, kind, is_used: false }
}
