//! Numbers written in digits, with the separators of any country.

use rust_decimal::Decimal;

use super::fraction;
use super::tokens::{Tokens, back};

/// The digits at `at`, and the index after them. With no value, the whole run is unreadable and so is each part of it.
pub(super) fn read(t: &Tokens, at: usize) -> Option<(Option<Decimal>, usize)> {
    if starts_with_point(t, at) {
        let end = run_end(t, at + 1);
        return Some(((end == at + 2).then(|| exact("0", t.get(at + 1))).flatten(), end));
    }
    if !t.is_digits(at) {
        return None;
    }
    let end = run_end(t, at);
    let mut groups = vec![(' ', t.get(at))];
    groups.extend(joined_groups(t, at, end));
    if end == at + 1 && t.get(at).len() <= 3 && t.is_digits(end) && t.get(end).len() == 3 {
        return Some(spaced(t, at));
    }
    // A stray space, as in "1, 000", must not leave a 1.
    if matches!(t.get(end), "," | ".") && t.get(end + 1).len() == 3 && t.get(end + 1).starts_with("00") {
        return Some((None, run_end(t, end + 1)));
    }
    // Nor must "2 . 5" leave a 2 and a 5.
    if t.get(end) == "." && !t.glued(end) && !t.glued(end + 1) && t.is_digits(end + 1) {
        return Some((None, run_end(t, end + 1)));
    }
    let value = value(&groups, t.decimal_mark);
    Some(match part(t, end) {
        Some((part, after)) if groups.len() == 1 => (value.zip(part).and_then(|(a, b)| a.checked_add(b)), after),
        _ => (value, end),
    })
}

/// Whether these tokens were read as decimals, like "1.500", where much of the world reads fifteen hundred.
pub(super) fn may_be_thousands(t: &Tokens, at: usize, end: usize) -> bool {
    let mark = t.decimal_mark.unwrap_or('.');
    end == at + 3 && is_leading_group(t.get(at)) && t.get(at + 1).starts_with(mark) && t.get(at + 2).len() == 3
}

fn starts_with_point(t: &Tokens, at: usize) -> bool {
    let ends_something = t.glued(at) && (t.is_alphanumeric(at - 1) || ".)!?\"'".contains(t.get(at - 1)));
    t.get(at) == "." && t.glued(at + 1) && t.is_digits(at + 1) && !ends_something
}

fn run_end(t: &Tokens, at: usize) -> usize {
    let mut end = at + 1;
    // The apostrophe of "1'000" groups thousands, and that of "5'10" is feet.
    let is_separator = |at| matches!(t.get(at), "." | ",") || (t.get(at) == "'" && t.get(at + 1).len() > 2);
    while is_separator(end) && t.joins(end) && t.is_digits(end + 1) {
        end += 2;
    }
    end
}

/// Each group after the first, with the separator before it.
fn joined_groups<'a>(t: &'a Tokens, at: usize, end: usize) -> impl Iterator<Item = (char, &'a str)> {
    (at + 2..end).step_by(2).map(|group| (t.get(back(group, 1)).chars().next().unwrap_or(' '), t.get(group)))
}

/// "12 000", "1 234 567" and "1 234,56" are numbers. "2 100" may be two, and "555 123 4567" is none.
fn spaced(t: &Tokens, at: usize) -> (Option<Decimal>, usize) {
    let mut groups = vec![(' ', t.get(at))];
    let mut end = at + 1;
    while t.is_digits(end) {
        let start = end;
        end = run_end(t, start);
        groups.push((' ', t.get(start)));
        groups.extend(joined_groups(t, start, end));
    }
    let certain = groups.iter().skip(1).any(|&(separator, digits)| separator == ',' || digits.starts_with('0'));
    let is_long = groups.len() > 2 && t.get(at).len() < 3;
    (value(&groups, t.decimal_mark).filter(|_| certain || is_long), end)
}

fn value(groups: &[(char, &str)], decimal_mark: Option<char>) -> Option<Decimal> {
    let has_comma = decimal_mark == Some(',');
    match *groups {
        // Leading zeros make it a code.
        [(_, whole)] if whole.len() > 2 && whole.starts_with('0') => None,
        [(_, whole)] => exact(whole, ""),
        [(_, whole), ('.', part)] if has_comma && is_leading_group(whole) && part.len() == 3 => {
            exact(&thousands(groups)?, "")
        }
        // Nobody writes one as "1,000", whatever the locale.
        [_, (',', "000")] if has_comma => None,
        [(_, whole), (',', part)] if has_comma => exact(whole, part),
        [(_, whole), ('.', part)] | [(_, whole @ "0"), (',', part)] => exact(whole, part),
        // Where decimals follow a point, "1,2" is a list.
        [(_, whole), (',', part)] if decimal_mark.is_some() && whole.len() == 1 && part.len() == 1 => None,
        [(_, whole), (',', part)] if part.len() <= 2 => exact(whole, part),
        [ref whole @ .., (before, _), (point @ ('.' | ','), part)] if !whole.is_empty() && before != point => {
            exact(&thousands(&groups[..groups.len() - 1])?, part)
        }
        _ => exact(&thousands(groups)?, ""),
    }
}

fn thousands(groups: &[(char, &str)]) -> Option<String> {
    let [(_, first), middle @ .., (separator, last)] = groups else { return None };
    let all = |size| middle.iter().all(|(other, digits)| other == separator && digits.len() == size);
    let indian = *separator == ',' && first.len() <= 2 && all(2);
    let network_address = *separator == '.' && groups.len() == 4;
    (is_leading_group(first) && last.len() == 3 && (all(3) || indian) && !network_address)
        .then(|| groups.iter().map(|(_, digits)| *digits).collect())
}

fn is_leading_group(digits: &str) -> bool {
    digits.len() <= 3 && digits.starts_with(|c| matches!(c, '1'..='9'))
}

fn exact(whole: &str, part: &str) -> Option<Decimal> {
    let mantissa = format!("{whole}{part}").parse().ok()?;
    Decimal::try_from_i128_with_scale(mantissa, part.len().try_into().ok()?).ok()
}

/// The second part of "1½" or "1 1/2".
fn part(t: &Tokens, at: usize) -> Option<(Option<Decimal>, usize)> {
    let at = t.skip_hyphen(at);
    match fraction::written(t, at) {
        Some((part, end)) => Some((Some(part).filter(|part| *part < Decimal::ONE), end)),
        None => (t.is_word(at) && t.get(at).starts_with(char::is_numeric)).then_some((None, at + 1)),
    }
}
