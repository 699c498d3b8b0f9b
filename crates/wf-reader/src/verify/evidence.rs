//! The user's own words, in which a value has to stand.

use std::ops::Range;

use wf_engine::{Doubt, Menu, Question};
use wf_lang::{Json, Type, Value, Word};
use wf_text::own_words;
use wf_text::parse::{Find, clean};
use wf_text::words::{Kind, Token, tokens, words};

use crate::lexicon::Lexicon;
use crate::read::as_read;

/// Of a number that no parser reads, such as "dos docenas". A whole remark is no number.
const MAX_NUMBER_WORDS: usize = 3;
const NOT_FOUND: &str = "the parsers find no such value in the user's words";

pub(super) struct Evidence<'a> {
    menu: &'a Menu<'a>,
    lexicon: &'a Lexicon,
    /// The user's messages as they were typed, the latest first.
    typed: Vec<&'a str>,
}

pub(super) enum Finding {
    Stands(Json),
    /// The parsers read those words otherwise.
    Corrected(Json),
    /// No parser reads these words, so the value is the model's.
    WorkedOut(Value, String),
    Doubtful(Doubt),
    Unfounded(&'static str),
}

fn overlap(left: &Range<usize>, right: &Range<usize>) -> bool {
    left.start < right.end && right.start < left.end
}

/// In lower case, with plain punctuation and single spaces, and for each byte the place in `text` that it came from.
fn folded(text: &str) -> (String, Vec<usize>) {
    let (mut plain, mut places) = (String::new(), Vec::new());
    for (at, letter) in text.char_indices() {
        match letter {
            _ if letter.is_whitespace() => plain.push_str(if plain.ends_with(' ') { "" } else { " " }),
            _ if letter.is_ascii() => plain.push(letter.to_ascii_lowercase()),
            _ => plain.push_str(&clean(letter.encode_utf8(&mut [0; 4])).to_lowercase()),
        }
        places.resize(plain.len(), at);
    }
    places.push(text.len());
    (plain, places)
}

/// Where some words stand in a text, whatever their case, other than inside a longer word.
fn locate(text: &str, words: &str) -> Option<Range<usize>> {
    let ((plain, places), (words, _)) = (folded(text), folded(words.trim()));
    // Scripts without spaces have no word boundaries to go by.
    let is_letter = |it: Option<char>| it.is_some_and(|c| c.is_alphanumeric() && c < '\u{800}');
    let is_boundary = |at: usize| !is_letter(plain[..at].chars().next_back()) || !is_letter(plain[at..].chars().next());
    let mut found = plain.match_indices(&words).map(|(at, _)| at..at + words.len());
    let found = found.find(|it| is_boundary(it.start) && is_boundary(it.end))?;
    words.contains(char::is_alphanumeric).then(|| places[found.start]..places[found.end])
}

fn without_edges(quote: &str) -> &str {
    quote.trim_matches(|c: char| c.is_whitespace() || ".,;:!?\"'…".contains(c))
}

impl<'a> Evidence<'a> {
    pub(super) fn new(lexicon: &'a Lexicon, menu: &'a Menu<'a>) -> Self {
        // The transcript ends with the message, of which it may hold only a part.
        let repeated = usize::from(!matches!(menu.question, Question::Description));
        let earlier = menu.transcript.lines().filter(|it| it.is_users).rev().skip(repeated).map(|it| &*it.text);
        let given = menu.messages.iter().rev().map(String::as_str);
        let typed = match menu.question {
            Question::Extraction(_) => given.collect(),
            Question::Description => earlier.chain(given).collect(),
            _ => given.chain(earlier).collect(),
        };
        Self { menu, lexicon, typed }
    }

    /// Each as the parsers read it.
    fn cleaned(&self) -> impl Iterator<Item = String> {
        let is_message = !matches!(self.menu.question, Question::Description);
        let earlier = self.typed.iter().skip(usize::from(is_message)).map(|it| clean(&own_words(it)));
        is_message.then(|| as_read(self.menu)).into_iter().chain(earlier)
    }

    /// These words as the user typed them.
    pub(super) fn verbatim(&self, words: &str) -> Option<&'a str> {
        let find = |words: &str| self.typed.iter().find_map(|text| Some(&text[locate(text, words)?]));
        let exact = self.typed.iter().find_map(|text| {
            text.find(words).filter(|_| **text == *words || text.trim() == words).map(|at| &text[at..at + words.len()])
        });
        exact.or_else(|| find(words)).or_else(|| find(without_edges(words)))
    }

    pub(super) fn is_in_message(&self, quote: &str) -> bool {
        self.typed.first().is_some_and(|text| locate(text, without_edges(quote)).is_some())
    }

    /// Whether the user has said most of these words. A model may shorten a quote, or join two.
    pub(super) fn echoes(&self, quote: &str) -> bool {
        let (quoted, said) = (words(quote), self.typed.iter().flat_map(|it| words(it)).collect::<Vec<_>>());
        let found = quoted.iter().filter(|word| said.iter().any(|it| it.word == word.word)).count();
        found > 0 && 2 * found >= quoted.len()
    }

    /// Whether the user has given this value to the task at hand, or has chosen it.
    pub(super) fn is_held(&self, ty: &Type, value: &Value) -> bool {
        let own = self.menu.slots.iter().filter_map(|it| it.value);
        let open = self.menu.tasks.iter().flat_map(|task| task.answers.iter().map(|it| it.1));
        let mut all = own.chain(open).flat_map(|it| it.as_array().map_or(std::slice::from_ref(it), Vec::as_slice));
        all.any(|it| ty.decode(it).as_ref() == Ok(value))
    }

    /// Whether a value that the local reader has parsed stands in the conversation.
    pub(super) fn has(&self, ty: &Type, json: &Json) -> bool {
        let Ok(value) = ty.decode(json) else { return false };
        let is_it = |find: &Find<Json>| find.value.as_ref().is_ok_and(|it| ty.decode(it).as_ref() == Ok(&value));
        let printed = json.as_str().map_or_else(|| json.to_string(), str::to_owned);
        self.typed.iter().any(|it| it.contains(&printed))
            || self.cleaned().any(|text| self.lexicon.find(self.menu, &text, ty, true).iter().any(is_it))
            || self.is_held(ty, &value)
    }

    /// What becomes of a model's value of a type that the parsers read.
    pub(super) fn parsed(&self, ty: &Type, written: &str, quote: &str, is_asked: bool) -> Finding {
        let (meant, quote) = (self.meant(ty, written), clean(without_edges(quote)));
        let is_meant =
            |find: &Find<Json>| meant.is_some() && find.value.as_ref().ok().and_then(|it| ty.decode(it).ok()) == meant;
        for text in self.cleaned() {
            let finds = self.lexicon.find(self.menu, &text, ty, is_asked);
            let (usable, others): (Vec<_>, Vec<_>) = finds.iter().partition(|it| self.is_usable(&text, ty, it, &finds));
            let Some(at) = locate(&text, &quote) else {
                match (usable.iter().find(|it| is_meant(it)), others.iter().any(|it| is_meant(it))) {
                    (Some(Find { value: Ok(value), .. }), _) => return Finding::Stands(value.clone()),
                    (_, true) => return Finding::Unfounded(NOT_FOUND),
                    _ => continue,
                }
            };
            let quoted: Vec<_> = usable.iter().filter(|it| overlap(&it.range, &at)).collect();
            if let Some(Find { value: Ok(value), .. }) =
                usable.iter().find(|it| is_meant(it) && (quoted.is_empty() || overlap(&it.range, &at)))
            {
                return Finding::Stands(value.clone());
            }
            let is_spoilt = others.iter().any(|it| overlap(&it.range, &at)) || self.is_within_another(&text, ty, &at);
            let reads_all = |find: &Find<Json>| {
                let around = [at.start..find.range.start.max(at.start), find.range.end.min(at.end)..at.end];
                around.into_iter().all(|it| self.lexicon.vocabulary.content(&tokens(&text, it)).is_empty())
            };
            let is_time = matches!(ty, Type::Date(_) | Type::Time | Type::DateTime(_) | Type::Duration);
            let may_be_worked_out = is_time || matches!(ty, Type::Int(_) | Type::Decimal(_) | Type::Money(..));
            // A figure that the user did write is not set aside for one that they did not.
            let own_words = self.lexicon.vocabulary.content(&tokens(&text, at.clone())).len();
            let is_negative = written.starts_with('-');
            let has_own_words =
                own_words > 0 && (is_time || usable.is_empty() && own_words <= MAX_NUMBER_WORDS && !is_negative);
            return match (&quoted[..], &meant) {
                ([Find { value: Err(doubt), .. }], _) => Finding::Doubtful(doubt.clone()),
                ([only @ Find { value: Ok(value), .. }], _)
                    if reads_all(only) || !may_be_worked_out || written == quote =>
                {
                    let is_copied = locate(&text, written)
                        .is_some_and(|it| it.start <= only.range.start && only.range.end <= it.end);
                    if is_copied { Finding::Stands(value.clone()) } else { Finding::Corrected(value.clone()) }
                }
                // "The day after March 3".
                ([_], Some(meant)) if is_time => Finding::WorkedOut(meant.clone(), text[at].to_owned()),
                ([], Some(meant)) if may_be_worked_out && !is_spoilt && has_own_words => {
                    Finding::WorkedOut(meant.clone(), text[at].to_owned())
                }
                ([], _) => Finding::Unfounded(NOT_FOUND),
                _ => Finding::Doubtful(Doubt::Ambiguous),
            };
        }
        match meant.filter(|it| self.is_held(ty, it)) {
            Some(held) => Finding::Stands(held.to_json()),
            None => Finding::Unfounded(NOT_FOUND),
        }
    }

    /// The value that a model has written, in JSON's way or in a person's.
    fn meant(&self, ty: &Type, written: &str) -> Option<Value> {
        let as_json = ty.decode(&written.into()).or_else(|_| ty.decode(&written.parse().unwrap_or_default()));
        as_json.ok().or_else(|| match &self.lexicon.find(self.menu, &clean(written), ty, false)[..] {
            [Find { value: Ok(only), .. }] => ty.decode(only).ok(),
            _ => None,
        })
    }

    /// Neither taken back, as in "not 5" and "5, no sorry, 6", nor a part of an id, an email or a date.
    fn is_usable(&self, text: &str, ty: &Type, find: &Find<Json>, all: &[Find<Json>]) -> bool {
        let vocabulary = &self.lexicon.vocabulary;
        let is_negated = |before: &[Token]| {
            let clause = before.rsplit(|it| it.kind == Kind::Break).next().unwrap_or_default();
            let cue = vocabulary[Word::Instead].find(clause).last();
            cue.is_some_and(|cue| vocabulary.content(&clause[cue.end..]).is_empty())
        };
        let from = all.iter().map(|it| it.range.end).filter(|end| *end <= find.range.start).max().unwrap_or(0);
        let next = all
            .iter()
            .find(|it| it.range.start >= find.range.end)
            .map(|it| tokens(text, find.range.end..it.range.start));
        // With words of its own between them, the second value may be for another slot.
        let is_replaced = next.is_some_and(|between| {
            !is_negated(&between)
                && vocabulary[Word::Correction].occurs_in(&between)
                && vocabulary.content(&between).len() < 2
        });
        !is_negated(&tokens(text, from..find.range.start))
            && !is_replaced
            && !self.is_within_another(text, ty, &find.range)
    }

    fn is_within_another(&self, text: &str, ty: &Type, at: &Range<usize>) -> bool {
        let of = |ty: &Type| self.lexicon.find(self.menu, text, ty, false).into_iter().map(|it| it.range);
        let mut wholes: Vec<Range<usize>> = if *ty == Type::Email { vec![] } else { of(&Type::Email).collect() };
        if !matches!(ty, Type::Email | Type::Pattern(_)) {
            // An id that is only digits is told from a number by the model.
            wholes
                .extend(self.lexicon.ids(text).into_iter().filter(|it| text[it.clone()].contains(char::is_alphabetic)));
        }
        if matches!(ty, Type::Int(_) | Type::Decimal(_) | Type::Money(..)) {
            wholes.extend(of(&Type::DATE).chain(of(&Type::Time)).filter(|it| it.len() > at.len()));
        }
        wholes.iter().any(|whole| whole.start <= at.start && at.end <= whole.end)
    }
}
