//! Where a message speaks of the traits of a list's options. Each such stretch becomes one token.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ops::Range;

use wf_lang::{Value, Word};

use super::traits::{Sort, Trait};
use crate::read::Vocabulary;
use wf_text::words::{Kind, Token, joined, stem, words};

/// An option, and one of its traits.
type Holder = (usize, usize);

pub(super) struct Mark {
    /// None has an id that only looks like theirs.
    pub(super) holders: Vec<Holder>,
    /// It is all of a value, and not only some of its words.
    pub(super) is_whole: bool,
    /// How many tokens it took.
    pub(super) length: usize,
    /// It is a number with no field named beside it, and so may be a position.
    pub(super) is_bare_number: bool,
}

pub(super) struct Marker<'a> {
    pub(super) options: &'a [Vec<Trait<'a>>],
    pub(super) words: &'a Vocabulary,
    /// The stems with which users ask for things here. "Cancel" does not describe what is cancelled.
    pub(super) asking: &'a HashSet<String>,
    /// Otherwise only a long name's misspelling is guessed at.
    pub(super) is_direct: bool,
}

fn is_number(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_digit()) && word.chars().all(|c| c.is_ascii_digit() || c == '.')
}

/// "Backlit" names the field "backlight".
fn is_form_of(word: &str, field: &str) -> bool {
    let shared = word.bytes().zip(field.bytes()).take_while(|it| it.0 == it.1).count();
    shared >= 6 && shared + 2 >= word.len().min(field.len())
}

impl Marker<'_> {
    fn of(&self, (option, index): Holder) -> &Trait<'_> {
        &self.options[option][index]
    }

    fn holders(&self) -> impl Iterator<Item = Holder> {
        self.options.iter().enumerate().flat_map(|(option, traits)| (0..traits.len()).map(move |index| (option, index)))
    }

    /// Whether it says that its field is there, or is not. `None` for a value like any other.
    fn presence(&self, of: &Trait<'_>) -> Option<bool> {
        let said = words(&of.words.join(" "));
        match (of.value, &said[..]) {
            (Some(Value::Bool(is_so)), _) => Some(*is_so),
            (_, [only]) if only.word.len() > 1 && self.words[Word::Yes].has(only) && !of.field.is_empty() => Some(true),
            (_, [first, ..]) if self.words[Word::Lacking].has(first) && !of.field.is_empty() => Some(false),
            _ => None,
        }
    }

    /// How many of the tokens go along with the words, and how many words that is. "Wifi" goes with "Wi-Fi".
    fn run(&self, tokens: &[Token], words: &[String]) -> (usize, usize) {
        let (mut said, mut known) = (0, 0);
        loop {
            let token = |at: usize| tokens.get(said + at).filter(|it| it.kind == Kind::Word).map(|it| &*it.word);
            let is_joined = |whole: &str, parts: [Option<&str>; 2]| {
                let rest = parts[0].and_then(|first| whole.strip_prefix(first)).zip(parts[1]);
                !is_number(whole) && rest.is_some_and(|(rest, second)| stem(rest) == stem(second))
            };
            let (Some(first), Some(word)) = (token(0), words.get(known)) else { return (said, known) };
            (said, known) = match () {
                () if self.words.are_alike(first, word) => (said + 1, known + 1),
                () if is_joined(first, [Some(word), words.get(known + 1).map(|it| &**it)]) => (said + 1, known + 2),
                () if is_joined(word, [Some(first), token(1)]) => (said + 2, known + 1),
                () => return (said, known),
            };
        }
    }

    /// The longest stretch at the start of the tokens that is a value, or failing that part of one.
    fn value_at(
        &self,
        tokens: &[Token],
        values: &BTreeMap<&[String], Vec<Holder>>,
        fields: &BTreeSet<&[String]>,
    ) -> Option<Mark> {
        let mut found: Vec<((usize, bool), &Vec<Holder>)> = Vec::new();
        for (words, holders) in values {
            // "Resistant" is no part of "not resistant".
            let may_be_part = self.presence(self.of(holders[0])).is_none();
            for start in 0..if may_be_part { words.len() } else { 1 } {
                let (length, known) = self.run(tokens, &words[start..]);
                let (said, is_whole) = (&tokens[..length], known == words.len());
                let is_exact = said.iter().map(|it| &it.word).eq(words.iter());
                // An author may let an option go by "me". The "ME" of an address is another matter.
                let is_own_word = matches!(self.of(holders[0]).value, Some(Value::Text(text)) if text.len() > 1 && **text == words[0]);
                let is_idle = |it: &Token| {
                    self.words[Word::Filler].has(it) && !(is_own_word && self.is_direct)
                        || self.words[Word::Joiner].has(it)
                        || !it.word.starts_with(char::is_alphanumeric)
                        || !is_exact && self.asking.contains(&stem(&it.word))
                        || !is_whole
                            && !is_number(&it.word)
                            && (it.word.len() == 1 || is_number(&words[start]) && known == 1)
                        || !is_whole && fields.iter().any(|field| field.iter().any(|word| stem(word) == stem(&it.word)))
                };
                let ends_well = is_whole || said.last().is_none_or(|it| !self.words[Word::Joiner].has(it));
                let starts_well = is_whole || said.first().is_none_or(|it| !self.words[Word::Joiner].has(it));
                if !said.iter().all(is_idle) && ends_well && starts_well && (is_whole || may_be_part) {
                    found.push(((length, is_whole), holders));
                }
            }
        }
        let (length, is_whole) = found.iter().map(|it| it.0).max()?;
        let holders = found.iter().filter(|it| it.0 == (length, is_whole)).flat_map(|it| it.1).copied().collect();
        Some(Mark { holders, is_whole, length, is_bare_number: length == 1 && is_number(&tokens[0].word) })
    }

    /// The end of an id or of a name, as "watch" is of "wristwatch", or a misspelling.
    fn guess_at(&self, tokens: &[Token], at: usize) -> Option<Mark> {
        let word = &*tokens[at].word;
        let is_ending = self.words[Word::Ending].occurs_in(&tokens[at.saturating_sub(3)..at]);
        let is_plain = !self.words.content(&tokens[at..=at]).is_empty()
            && !self.asking.contains(&stem(word))
            && !self.words[Word::Ending].has(&tokens[at]);
        let fits = |holder: &Holder| {
            let Trait { words, sort, group, .. } = self.of(*holder);
            let Some(last) = words.last() else { return false };
            match sort {
                Sort::Key | Sort::Id if is_number(word) => {
                    let digits = last.trim_start_matches(char::is_alphabetic);
                    digits == word && word.len() >= 4 || is_ending && *group == 0 && last.ends_with(word)
                }
                Sort::Name
                    if word.len() >= 5
                        && [word, word.trim_end_matches("es"), word.trim_end_matches('s')]
                            .iter()
                            .any(|it| it.len() >= 5 && last.ends_with(it)) =>
                {
                    is_plain
                }
                Sort::Name | Sort::Other
                    if (self.is_direct || *sort == Sort::Name && word.len() >= 8)
                        && word.len() >= 6
                        && word.chars().all(char::is_alphabetic) =>
                {
                    is_plain
                        && words.iter().any(|it| {
                            [word, word.trim_end_matches('s')].iter().any(|word| strsim::osa_distance(it, word) == 1)
                        })
                }
                _ => false,
            }
        };
        let holders: Vec<Holder> = self.holders().filter(fits).collect();
        // An id of the keys' own form that no option has.
        let shape = |word: &str| word.chars().map(|c| if c.is_ascii_digit() { '0' } else { c }).collect::<String>();
        let is_like_a_key = |holder: Holder| {
            let key = self.of(holder).words.last().filter(|_| self.of(holder).sort == Sort::Key).map(|it| shape(it));
            key.is_some_and(|key| key.matches('0').count() >= 5 && shape(word) == key)
        };
        (!holders.is_empty() || self.holders().any(is_like_a_key)).then_some(Mark {
            holders,
            is_whole: false,
            length: 1,
            is_bare_number: false,
        })
    }

    /// The fields that the tokens start by naming, how many tokens that takes, and whether it is a field's whole name.
    fn naming<'f>(
        &self,
        tokens: &[Token],
        fields: &BTreeSet<&'f [String]>,
    ) -> Option<(Vec<&'f [String]>, usize, bool)> {
        let length = |words: &[String]| {
            let fits = |(token, word): &(&Token, &String)| {
                self.words.are_alike(&token.word, word) || is_form_of(&token.word, word)
            };
            tokens.iter().zip(words).take_while(|it| it.0.kind == Kind::Word && fits(it)).count()
        };
        let named = |field: &[String]| (0..field.len()).map(|start| length(&field[start..])).max().unwrap_or(0);
        let longest = fields.iter().map(|it| named(it)).max().filter(|it| *it > 0)?;
        let all: Vec<&[String]> = fields.iter().copied().filter(|it| named(it) == longest).collect();
        let is_whole = all.iter().any(|it| it.len() == longest);
        (!tokens[..longest].iter().all(|it| self.words[Word::Filler].has(it))).then_some((all, longest, is_whole))
    }

    /// Gives the tokens with a [`Kind::Value`] for each mark. Some may have been made already.
    pub(super) fn mark(&self, plain: &[Token], mut marks: Vec<Mark>) -> (Vec<Token>, Vec<Mark>) {
        let mut values = BTreeMap::<&[String], Vec<Holder>>::new();
        for holder in self.holders().filter(|it| self.of(*it).words.len() > 1 || self.presence(self.of(*it)).is_none())
        {
            values.entry(&self.of(holder).words).or_default().push(holder);
        }
        let fields: BTreeSet<&[String]> =
            self.holders().map(|it| &*self.of(it).field).filter(|it| !it.is_empty()).collect();
        let (mut tokens, mut at) = (Vec::<Token>::new(), 0);
        while let Some(first) = plain.get(at) {
            let value = self.value_at(&plain[at..], &values, &fields);
            let mark = match self.naming(&plain[at..], &fields) {
                // "Water" begins the field "water resistance".
                Some((_, length, _)) => value.filter(|it| it.length >= length),
                None => match (value, self.guess_at(plain, at).filter(|_| first.kind == Kind::Word)) {
                    // "The watch" is the smart watch no more than the wristwatch.
                    (Some(part), Some(guess)) if !part.is_whole && part.length == 1 && !part.is_bare_number => {
                        Some(Mark { holders: [part.holders, guess.holders].concat(), ..part })
                    }
                    (value, guess) => value.or(guess),
                },
            };
            let length = mark.as_ref().map_or(1, |it| it.length);
            let kind = if mark.is_some() { Kind::Value(marks.len()) } else { first.kind };
            let range = first.range.start..plain[at + length - 1].range.end;
            tokens.push(Token { word: joined(&plain[at..at + length]), range, kind });
            marks.extend(mark);
            at += length;
        }
        let mut at = 0;
        while at < tokens.len() {
            if let Some((named, length, is_whole)) = self.naming(&tokens[at..], &fields)
                && !self.qualify(&mut tokens, &mut marks, &mut at, length, &named)
                && is_whole
            {
                self.flag(&mut tokens, &mut marks, &mut at, length, &named);
            }
            at += 1;
        }
        // "The laptop" is a laptop, and "the laptop backpack" is not.
        for (at, token) in tokens.iter().enumerate() {
            let is_last = tokens.get(at + 1).is_none_or(|it| !matches!(it.kind, Kind::Value(_)));
            if let Kind::Value(index) = token.kind
                && marks[index].is_whole
                && marks[index].holders.iter().any(|it| self.of(*it).sort == Sort::Name)
            {
                marks[index].holders.retain(|it| !is_last || self.of(*it).sort == Sort::Name);
            }
        }
        (tokens, marks)
    }

    /// "A black frame" and "frame: black" are about that field alone. The naming joins the value's token.
    fn qualify(
        &self,
        tokens: &mut Vec<Token>,
        marks: &mut [Mark],
        at: &mut usize,
        length: usize,
        named: &[&[String]],
    ) -> bool {
        let is_link =
            |it: &&Token| it.word == ":" || self.words[Word::Filler].has(it) || self.words[Word::Becomes].has(it);
        let before = tokens[..*at].iter().rev().take(1).take_while(|it| it.word == "of").count();
        let after = tokens[*at + length..].iter().take(3).take_while(is_link).count();
        // A value that has its field already is not taken by the next: "frame black lens blue".
        let is_free = |place: &usize| matches!(tokens[*place].kind, Kind::Value(mark) if !tokens[*place].word.ends_with(':') && !marks[mark].holders.is_empty());
        let is_introducing = tokens.get(*at + length).is_some_and(|it| it.word == ":");
        let places = [
            at.checked_sub(before + 1).filter(|_| !is_introducing),
            Some(*at + length + after).filter(|it| *it < tokens.len()),
        ];
        for place in places.into_iter().flatten().filter(is_free).collect::<Vec<_>>() {
            let Kind::Value(index) = tokens[place].kind else { continue };
            let mark = &mut marks[index];
            let own: Vec<Holder> =
                mark.holders.iter().copied().filter(|it| named.contains(&&*self.of(*it).field)).collect();
            if !own.is_empty() {
                let span = if place < *at { place..*at + length } else { *at..place + 1 };
                (mark.holders, mark.length, mark.is_bare_number) = (own, mark.length + length, false);
                *at = merge(tokens, span, index);
                return true;
            }
        }
        false
    }

    /// "Waterproof", "no backlight", "armrest: none".
    fn flag(&self, tokens: &mut Vec<Token>, marks: &mut Vec<Mark>, at: &mut usize, length: usize, named: &[&[String]]) {
        let mut holders: Vec<Holder> = self.holders().filter(|it| named.contains(&&*self.of(*it).field)).collect();
        if holders.iter().all(|it| self.presence(self.of(*it)).is_none()) {
            return;
        }
        let is_lacking = |it: &Token| self.words[Word::Lacking].has(it);
        let fillers = tokens[..*at].iter().rev().take(2).take_while(|it| self.words[Word::Filler].has(it)).count();
        let before = at.checked_sub(fillers + 1).filter(|it| is_lacking(&tokens[*it]));
        let links = tokens[*at + length..]
            .iter()
            .take(1)
            .filter(|it| it.word == ":" || self.words[Word::Becomes].has(it))
            .count();
        let ends = |place: &usize| {
            tokens.get(place + 1).is_none_or(|it| {
                it.kind == Kind::Break || self.words[Word::Joiner].has(it) || self.words[Word::Polite].has(it)
            })
        };
        let after =
            Some(*at + length + links).filter(|it| tokens.get(*it).is_some_and(is_lacking) && (links > 0 || ends(it)));
        let is_wanted = before.or(after).is_none();
        holders.retain(|it| self.presence(self.of(*it)).unwrap_or(true) == is_wanted);
        let span = before.unwrap_or(*at)..after.filter(|_| before.is_none()).map_or(*at + length, |it| it + 1);
        marks.push(Mark { holders, is_whole: true, length: span.len(), is_bare_number: false });
        *at = merge(tokens, span, marks.len() - 1);
    }
}

/// Gives the place of the one token that is left. Its word ends with a colon, to show that it has its field.
fn merge(tokens: &mut Vec<Token>, span: Range<usize>, mark: usize) -> usize {
    let range = tokens[span.start].range.start..tokens[span.end - 1].range.end;
    let token = Token { word: joined(&tokens[span.clone()]) + ":", range, kind: Kind::Value(mark) };
    tokens.splice(span.clone(), [token]);
    span.start
}
