//! Decides which numerals are meant as numbers: not those in codes, addresses, dates, times or ordinals.

use std::ops::Range;

use rust_decimal::Decimal;
use wf_lang::Locale;

use super::currency::{self, Kind, Mark};
use super::tokens::{Tokens, back, is_common};
use super::{Found, date, digits, duration, emails, fraction, numeral, ordinal, overlaps, power};

/// Finds numbers in digits or English words: "1,234.5", "12,50", "-3", "1.2k", "a hundred and five", "two fifths".
pub(super) fn numbers(text: &str, locale: Option<Locale>) -> Vec<Found<Number>> {
    let t = Tokens::in_locale(text, locale);
    let number = |figure: Figure| {
        let Range { start, end } = figure.number;
        // The 2 of "2 hours and a half" and the 80 of "half of 80" are not the number meant.
        let is_unfinished = t.is_content(end) && numeral::and_fraction(&t, end + 1).is_some();
        let value = Number {
            value: figure.value,
            may_count: figure.form != Form::Fraction && !digits::may_be_thousands(&t, end.saturating_sub(3), end),
        };
        (!is_unfinished && !figure.is_multiplied(&t)).then(|| Found { value, range: t.bytes(start..end) })
    };
    figures(text, &t).into_iter().filter_map(number).collect()
}

pub(super) struct Number {
    pub value: Decimal,
    /// Whether it is written as a whole number would be. "10/5" and "2.000" are not.
    pub may_count: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    Plain,
    /// With no whole number before it.
    Fraction,
    Power,
}

/// A number with the currency marks around it. Ranges are of tokens.
pub(super) struct Figure {
    pub value: Decimal,
    pub form: Form,
    pub marks: Vec<Mark>,
    /// The numeral and its sign.
    pub number: Range<usize>,
    /// The same with its marks.
    pub whole: Range<usize>,
}

impl Figure {
    pub(super) fn is_money(&self) -> bool {
        self.marks.iter().any(Mark::is_firm)
    }

    /// Whether a share or a multiple of it is meant: "half of $80", "10% of the 80", "twice $40".
    pub(super) fn is_multiplied(&self, t: &Tokens) -> bool {
        let mut at = back(self.whole.start, 1);
        for link in [&["the", "my", "that"][..], &["of"]] {
            at = back(at, usize::from(link.contains(&t.get(at))));
        }
        let is_linked = t.get(at.wrapping_add(1)) == "of";
        let is_times = matches!(t.get(at), "times" | "x" | "×") && t.is_numeral(back(at, 1)) && self.is_money();
        is_times
            || matches!(t.get(at), "half" | "twice" | "double" | "triple")
            || (is_linked && (fraction::is_name(t.get(at)) || matches!(t.get(at), "%" | "percent")))
    }
}

pub(super) fn figures(text: &str, t: &Tokens) -> Vec<Figure> {
    candidates(text, t).into_iter().filter(|figure| is_meant(t, figure)).collect()
}

/// The numerals that begin as a number does, whatever follows them.
pub(super) fn candidates(text: &str, t: &Tokens) -> Vec<Figure> {
    let addresses: Vec<_> = emails(text).into_iter().map(|email| email.range).collect();
    let mut figures = Vec::new();
    let (mut at, mut floor) = (0, 0);
    while at < t.len() {
        let reading = (fraction::read(t, at).map(|it| (Form::Fraction, it)))
            .or_else(|| power::read(t, at).map(|it| (Form::Power, it)))
            .or_else(|| numeral::read(t, at).or_else(|| one_coin(t, at)).map(|it| (Form::Plain, it)));
        let Some((form, (value, end))) = reading else {
            at += 1;
            continue;
        };
        let (figure, next) = surround(t, value.unwrap_or_default(), at..end, floor);
        floor = next;
        let readable = value.is_some() && !overlaps(&addresses, &t.bytes(at..end));
        let end = figure.whole.end + usize::from(numeral::scale(t.get(figure.whole.end)).is_some());
        if readable && is_free_on_the_left(t, &figure) {
            figures.push(Figure { form, ..figure });
        }
        at = end;
    }
    figures
}

pub(super) fn is_meant(t: &Tokens, figure: &Figure) -> bool {
    is_free_on_the_right(t, figure) && is_quantity(t, figure)
}

/// The "a" of "a dollar and ten cents", but not of "a dollar amount" or "half a dollar".
fn one_coin(t: &Tokens, at: usize) -> Option<numeral::Reading> {
    if t.get(at) != "a" || currency::mark(t, at + 1)?.kind != Kind::Name {
        return None;
    }
    let counted = !t.is_word(at + 2) || is_common(t.get(at + 2)) || numeral::small(t.get(at + 2)).is_some();
    (counted && !matches!(t.get(back(at, 1)), "half" | "of" | "not")).then_some((Some(Decimal::ONE), at + 1))
}

/// Adds the sign and the marks. Also returns the first token that the next number may take.
fn surround(t: &Tokens, mut value: Decimal, mut number: Range<usize>, floor: usize) -> (Figure, usize) {
    let inner_minus = t.get(back(number.start, 1)) == "-"
        && t.glued(number.start)
        && currency::is_sign(t, back(number.start, 2))
        && number.start - 2 >= floor;
    number.start -= usize::from(inner_minus);
    let (mut marks, mut start) = currency::before(t, number.start, floor);
    // A spaced dash is a bullet or a pause, unless the number is all that there is.
    let is_all = t.get(0) == "-" && start == 1 && number.end == t.len() && marks.is_empty();
    let outer_minus = start > floor && (is_all || is_minus(t, start - 1));
    if outer_minus {
        start -= 1;
        number.start = start;
    }
    if (inner_minus || outer_minus) && !value.is_zero() {
        value = -value;
    }

    let prefixed = marks.iter().any(Mark::is_firm);
    let (mut suffixes, mut end) = currency::after(t, number.end, prefixed);
    let mut next = end;
    // A sign between two numbers, as in "1234 USD 50", is given to neither unless something settles it.
    if end > number.end && currency::is_sign(t, end - 1) && !t.glued(end - 1) && t.is_digits(end) {
        let later = numeral::read(t, end).map_or(end, |(_, later)| later);
        if !currency::is_mark(t, later) && !duration::is_time_unit(t.get(later)) {
            end -= 1;
            suffixes.pop();
            let in_code = !prefixed && t.glued(start) && t.is_word(start - 1);
            let bracketed = t.get(end - 1) == "(";
            next -= usize::from(
                in_code || bracketed || t.is_word(number.start) || (prefixed && suffixes.is_empty() && !t.is_word(end)),
            );
            end -= usize::from(bracketed);
        }
    }
    if suffixes.iter().any(Mark::is_firm) && marks.iter().all(|mark| mark.kind == Kind::Doubtful) && !outer_minus {
        // "ALL 50 DOLLARS".
        (marks, start) = (Vec::new(), number.start);
    }
    marks.extend(suffixes);
    (Figure { value, form: Form::Plain, marks, number, whole: start..end }, next)
}

fn is_minus(t: &Tokens, at: usize) -> bool {
    match t.get(at) {
        "-" => t.glued(at + 1) && (!t.glued(at) || matches!(t.get(at - 1), "(" | "[" | ":" | "=" | "\"" | "\n")),
        "minus" | "negative" => !t.is_digits(back(at, 1)) && numeral::small(t.get(back(at, 1))).is_none(),
        _ => false,
    }
}

fn is_free_on_the_left(t: &Tokens, figure: &Figure) -> bool {
    let at = figure.whole.start;
    let before = back(at, 1);
    if t.get(before) == "#" {
        return figure.is_money();
    }
    if !t.glued(at) || !t.is_alphanumeric(at) {
        // The second half of "5€50".
        return !(t.glued(at) && t.is_digits(before));
    }
    match t.get(before) {
        "_" | "@" | "\\" | "^" | "⁄" => false,
        "+" | "-" if is_exponent(t, back(before, 1)) => false,
        "-" => {
            !t.joins(before) || (figure.is_money() && t.is_word(before - 1) && numeral::read(t, before - 1).is_none())
        }
        "/" => !t.joins(before),
        "." => !t.joins(before) || t.is_word(at),
        ":" => !(t.joins(before) && t.is_digits(before - 1)),
        _ => !t.is_alphanumeric(before) && !currency::is_mark(t, before),
    }
}

fn is_exponent(t: &Tokens, at: usize) -> bool {
    t.get(at) == "^" || (t.get(at) == "e" && t.glued(at) && t.is_digits(at - 1))
}

fn is_free_on_the_right(t: &Tokens, figure: &Figure) -> bool {
    let at = figure.whole.end;
    if !t.glued(at) {
        // "75 USD million" is not 75.
        return !figure.is_money() || t.get(at) == "grand" || numeral::scale(t.get(at)).is_none();
    }
    match t.get(at) {
        "_" | "@" | "^" | "⁄" => !t.glued(at + 1),
        ":" | "/" => !(t.joins(at) && t.is_digits(at + 1)),
        // "3-inch" counts something; "3-AB" and "3-4" do not.
        "-" if t.joins(at) => {
            let word = t.get(at + 1);
            let plain = t.is_word(at + 1) && (word.len() > 2 || is_common(word)) && !t.is_capitals(at + 1);
            plain && !(t.glued(at + 2) && t.is_digits(at + 2))
        }
        _ => !t.is_alphanumeric(at),
    }
}

fn is_quantity(t: &Tokens, figure: &Figure) -> bool {
    let Range { start, end } = figure.number;
    let in_words = t.is_word(end - 1);
    let next = t.get(if in_words { t.skip(end, &["-"]) } else { t.skip_hyphen(end) });
    // "Twenty first", "a hundred and third", "two fifths".
    let ordinal = ordinal::word(next).is_some() && (in_words || t.get(end) == "-")
        || (next == "and" && numeral::scale(t.get(end - 1)).is_some() && ordinal::word(t.get(end + 1)).is_some())
        || matches!(next, "st" | "nd" | "rd" | "th")
        || fraction::is_name(next);
    figure.is_money()
        || !(ordinal || is_pronoun(t, start, end) || is_time(t, figure) || date::is_part(t, start, end, figure.value))
}

/// The "one" of "the blue one", "no one" and "one moment".
fn is_pronoun(t: &Tokens, start: usize, end: usize) -> bool {
    let determiner = |word| matches!(word, "the" | "this" | "that" | "which" | "a" | "an" | "my" | "another" | "any");
    let before = t.get(back(start, 1));
    let described = t.is_word(back(start, 1)) && !is_common(before) && determiner(t.get(back(start, 2)));
    end == start + 1
        && t.get(start) == "one"
        && (determiner(before)
            || described
            || matches!(before, "no" | "each" | "every" | "other" | "wrong" | "same" | "last" | "new" | "either")
            || matches!(t.get(end), "'" | "of" | "moment" | "sec" | "another"))
}

fn is_time(t: &Tokens, figure: &Figure) -> bool {
    let Range { start, end } = figure.number;
    let is_clock = |at| {
        matches!(t.get(at), "am" | "pm" | "oclock" | "morning" | "afternoon" | "evening")
            || [&["a", ".", "m"], &["p", ".", "m"], &["o", "'", "clock"]]
                .iter()
                .any(|words| t.phrase(at, *words).is_some())
            || (t.phrase(at, &["in", "the"]).is_some() && matches!(t.get(at + 2), "morning" | "afternoon" | "evening"))
    };
    let is_numeral = |at| t.is_numeral(at);
    let minutes_before = |word| t.get(back(start, 1)) == word && matches!(t.get(back(start, 2)), "half" | "quarter");
    figure.value < Decimal::from(60)
        && ((is_clock(end) && (t.get(end) != "am" || t.get(end + 1) != "i"))
            || (is_numeral(end) && is_clock(end + 1))
            || (t.get(end) == "to" && is_numeral(end + 1) && is_clock(end + 2))
            || (t.get(end) == "past" && is_numeral(end + 1))
            || (t.get(back(start, 1)) == "past" && is_numeral(back(start, 2)))
            || (is_numeral(end) && t.get(back(start, 1)) == "at")
            || (is_numeral(back(start, 1)) && t.get(back(start, 2)) == "at")
            || (t.get(back(start, 1)) == "at" && t.get(end) == "to" && is_numeral(end + 1))
            || (t.get(back(start, 3)) == "at" && t.get(start - 1) == "to" && is_numeral(start - 2))
            || minutes_before("past")
            || minutes_before("to"))
}
