//! Choosing by the time of day: "the 9am one", "the evening flight", "anything before noon".

use wf_lang::{Currency, Value, seconds_since_midnight};
use wf_text::parse::{Setting, stretches_of_day};
use wf_text::words::{Kind, Token, joined};

use super::marks::Mark;
use super::traits::Trait;

/// How far before a time its field may be named: "arriving at about 6pm".
const NAMED_WITHIN: usize = 4;
/// How many letters a word shares with the field that it names: "arrives" and `arrival`.
const SHARED_LETTERS: usize = 5;

fn second_of(of: &Trait<'_>) -> Option<i64> {
    match of.value? {
        Value::Time(time) => Some(seconds_since_midnight(*time)),
        Value::DateTime(instant) => Some(seconds_since_midnight(instant.time())),
        _ => None,
    }
}

/// An option's own time is the one that its label shows first: when it leaves, and not when it arrives.
pub(super) fn lead_with_own_time(traits: &mut [Trait<'_>], label: &str, currency: Currency) {
    let places: Vec<usize> = (0..traits.len()).filter(|at| second_of(&traits[*at]).is_some()).collect();
    let shown_at =
        |at: &&usize| traits[**at].value.and_then(|it| label.find(&it.display(currency))).unwrap_or(usize::MAX);
    if let Some((first, own)) = places.first().zip(places.iter().min_by_key(shown_at)) {
        traits.swap(*first, *own);
    }
}

/// Makes one token of each phrase about the time of day, if the options have times.
pub(super) fn mark(text: &str, plain: &mut Vec<Token>, options: &[Vec<Trait<'_>>], setting: Setting) -> Vec<Mark> {
    let mut marks = Vec::new();
    if !options.iter().flatten().any(|it| second_of(it).is_some()) {
        return marks;
    }
    for found in stretches_of_day(text, setting) {
        let start = plain.partition_point(|token| token.range.end <= found.range.start);
        let end = plain.partition_point(|token| token.range.start < found.range.end);
        if start >= end {
            continue;
        }
        let lead = &plain[start.saturating_sub(NAMED_WITHIN)..start];
        let is_named = |of: &Trait<'_>| {
            let names = |word: &String| {
                word.get(..SHARED_LETTERS).is_some_and(|stem| lead.iter().any(|it| it.word.starts_with(stem)))
            };
            of.field.iter().any(names)
        };
        let holder = |(option, traits): (usize, &Vec<Trait<'_>>)| {
            let timed = || traits.iter().enumerate().filter(|(_, it)| second_of(it).is_some());
            let (index, time) = timed().find(|(_, it)| is_named(it)).or_else(|| timed().next())?;
            let second = second_of(time)?;
            found.value.iter().any(|stretch| stretch.contains(&second)).then_some((option, index))
        };
        let holders = options.iter().enumerate().filter_map(holder).collect();
        let token = Token { word: joined(&plain[start..end]), range: found.range, kind: Kind::Value(marks.len()) };
        marks.push(Mark { holders, is_whole: true, length: end - start, is_bare_number: false });
        plain.splice(start..end, [token]);
    }
    marks
}
