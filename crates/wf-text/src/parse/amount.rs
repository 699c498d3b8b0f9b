//! Amounts of money, and whether they are in the workflow's currency.

use std::ops::Range;

use rust_decimal::Decimal;
use wf_lang::Locale;

use super::currency::{self, Kind, Mark};
use super::currency_names::code;
use super::number::{Figure, Form, figures};
use super::tokens::{Tokens, back, is_common};
use super::{Found, date, digits, duration, numeral, unit_names};

/// What the text says about an amount's currency.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Denomination {
    /// Nothing: it is a bare number.
    Unmarked,
    Own,
    /// It is, or may well be, in another currency.
    Foreign,
}

/// Finds every number that could be money, with its currency mark. `currency` is the workflow's ISO 4217 code.
///
/// In a text that names another currency anywhere, bare numbers are foreign too: "50 or 60 euros". What measures
/// or counts something else is left out, and so is "1.500", which may be a thousand times what it seems.
pub(super) fn amounts(text: &str, currency: &str, locale: Option<Locale>) -> Vec<Found<(Decimal, Denomination)>> {
    let t = Tokens::in_locale(text, locale);
    let figures = figures(text, &t);
    let loose = loose_foreign_marks(&t, &figures, currency);
    let any_foreign =
        !loose.is_empty() || figures.iter().any(|figure| figure.is_money() && is_foreign(figure, currency));
    // "$20, and that is in CAD".
    let narrowed = |figure: &Figure| {
        loose.iter().flat_map(Mark::codes).any(|code| figure.marks.iter().all(|mark| mark.allows(code)))
    };

    let any_marked = figures.iter().any(Figure::is_money);
    let mut found = Vec::new();
    let mut figures = figures.iter().peekable();
    while let Some(figure) = figures.next() {
        let cents = figures.next_if(|next| is_cents_of(&t, figure, next));
        let denomination = match figure.is_money() {
            _ if is_foreign(figure, currency) => Denomination::Foreign,
            true if narrowed(figure) || cents.is_some_and(|cents| is_foreign(cents, currency)) => Denomination::Foreign,
            true => Denomination::Own,
            false if any_foreign => Denomination::Foreign,
            false => Denomination::Unmarked,
        };
        let unclear = digits::may_be_thousands(&t, figure.number.end.saturating_sub(3), figure.number.end)
            && denomination != Denomination::Foreign
            && !["BHD", "IQD", "JOD", "KWD", "LYD", "OMR", "TND"]
                .iter()
                .any(|code| code.eq_ignore_ascii_case(currency));
        let is_amount = figure.form == Form::Plain
            && !figure.is_multiplied(&t)
            && (figure.is_money() || !is_something_else(&t, figure, any_marked));
        if let Some(value) = value(&t, figure, cents).filter(|_| is_amount && !unclear) {
            let range = t.bytes(figure.whole.start..cents.unwrap_or(figure).whole.end);
            found.push(Found { value: (value, denomination), range });
        }
    }
    found
}

/// Whether a bare number is a year, or counts something. Beside an amount with its currency, less is needed to show it.
///
/// It still takes evidence: the 50 of "I paid $80, send back 50" must stay, or the 80 would be taken.
fn is_something_else(t: &Tokens, figure: &Figure, any_marked: bool) -> bool {
    let Range { start, end } = figure.whole;
    let name = if any_marked { t.skip(end, &["-"]) } else { t.skip_hyphen(end) };
    let (before, next) = (t.get(back(start, 1)), t.get(name));
    let year = date::year(t, start).filter(|year| end == start + 1 && *year >= 1900 && *year < 2100);
    let is_wanted = (1..=3).any(|count| leads_to_money(t.get(back(start, count))));
    let is_year = year.is_some_and(|year| {
        matches!(before, "in" | "since" | "during" | "fiscal" | "year") || (any_marked && year % 50 != 0 && !is_wanted)
    });
    let is_measure = (!t.is_word(name) || t.is_content(name)) && unit_names::read(t, name).is_some();
    let is_one = t.get(start) == "one" && end == start + 1 && (t.is_content(end) || (any_marked && !is_wanted));
    let is_plural = next.ends_with('s') && !next.ends_with("ss");
    let is_when = matches!(next, "last" | "next" | "every") || date::weekday(next).is_some();
    let is_noun = is_plural || t.joins(end) || t.is_capitals(name) || (any_marked && !is_wanted);
    let counts =
        t.is_counted(name) && !is_when && !currency::is_mark(t, name) && is_noun && (is_plural || !names_money(next));
    // The 2 of "2 $50 cards".
    let counts_amounts =
        figure.value < Decimal::TEN && currency::is_sign(t, end) && (t.glued(end + 1) || t.is_word(start));
    // "KEUR 40" is thousands of euros.
    let is_scaled = before.strip_prefix(['k', 'm', 'b']).is_some_and(|rest| code(rest).is_some());
    is_year || (is_scaled && t.is_capitals(start - 1)) || is_measure || is_one || counts || counts_amounts
}

#[rustfmt::skip]
fn names_money(word: &str) -> bool {
    matches!(
        word,
        "advance" | "amount" | "balance" | "bill" | "budget" | "cash" | "charge" | "check" | "cheque" | "credit"
        | "debit" | "deposit" | "discount" | "fee" | "gift" | "limit" | "loan" | "overdraft" | "payment" | "refund"
        | "store" | "tip" | "transaction" | "transfer" | "voucher" | "withdrawal"
    )
}

#[rustfmt::skip]
fn leads_to_money(word: &str) -> bool {
    names_money(word) || matches!(
        word,
        "actually" | "back" | "be" | "give" | "is" | "it" | "just" | "mean" | "meant" | "need" | "no" | "not" | "only"
        | "or" | "paid" | "pay" | "send" | "sorry" | "want" | "was" | "withdraw"
    )
}

fn is_foreign(figure: &Figure, currency: &str) -> bool {
    figure.marks.iter().any(|mark| !mark.allows(currency))
}

fn is_minor(figure: &Figure) -> bool {
    figure.marks.iter().any(|mark| mark.kind == Kind::Minor)
}

/// Other currencies that are named away from any number, each once.
fn loose_foreign_marks(t: &Tokens, figures: &[Figure], currency: &str) -> Vec<Mark> {
    let mut attached = figures.iter().map(|figure| &figure.whole).peekable();
    let mut loose: Vec<Mark> = Vec::new();
    for at in 0..t.len() {
        while attached.next_if(|range| range.end <= at).is_some() {}
        let Some(mark) = currency::mark(t, at) else { continue };
        let names_money = match mark.kind {
            Kind::Country => currency::is_mark(t, at + 1) || (t.get(back(at, 1)) == "," && !t.is_word(at + 1)),
            // Two letters may be anything, and so may a piece of an address.
            _ => mark.is_firm() && !(t.is_word(at) && t.get(at).len() < 3) && t.get(at + 1) != "@",
        };
        let free = !attached.peek().is_some_and(|range| range.contains(&at));
        if names_money && free && !mark.allows(currency) && !loose.iter().any(|seen| seen.codes().eq(mark.codes())) {
            loose.push(mark);
        }
    }
    loose
}

/// "5 dollars and 20 cents", and "five dollars twenty" where nothing else is being counted.
fn is_cents_of(t: &Tokens, figure: &Figure, next: &Figure) -> bool {
    let (end, after) = (figure.whole.end, next.whole.end);
    let fits = figure.is_money() && !is_minor(figure) && figure.value.is_integer() && next.value.is_integer();
    let named = is_minor(next) && t.skip(t.skip(end, &[","]), &["and", "&", "plus"]) == next.whole.start;
    let bare = next.marks.is_empty()
        && next.whole.start == end
        && figure.marks.last().is_some_and(|mark| mark.kind == Kind::Name)
        && next.value >= Decimal::TEN
        && (!t.is_alphanumeric(after) || is_common(t.get(after)) && t.get(after) != "of")
        && t.get(after) != "%";
    fits && (named || bare) && next.value.is_sign_positive() && next.value < Decimal::ONE_HUNDRED
}

fn value(t: &Tokens, figure: &Figure, cents: Option<&Figure>) -> Option<Decimal> {
    let hundredths = |value: Decimal| value.checked_mul(Decimal::new(1, 2));
    let end = figure.whole.end;
    if let Some(cents) = cents {
        let part = hundredths(cents.value)?;
        return figure.value.checked_add(if figure.value.is_sign_negative() { -part } else { part });
    }
    if is_minor(figure) {
        // People who write "0.50 cents" or "$50 cents" seldom mean what it says.
        let clear = figure.value.abs() >= Decimal::ONE && figure.whole.start == figure.number.start;
        // "A hundred and fifty cents" is 1.50 or 100.50.
        let split = figure.number.clone().any(|at| t.get(at) == "and");
        return hundredths(figure.value).filter(|_| clear && !split);
    }
    let next = t.get(t.skip_hyphen(end));
    let other_unit = matches!(next, "%" | "percent" | "pct")
        || t.phrase(end, &["per", "cent"]).is_some()
        || duration::is_time_unit(next);
    let unfinished = numeral::and_fraction(t, end).is_some();
    (!unfinished && (figure.is_money() || !other_unit)).then_some(figure.value)
}
