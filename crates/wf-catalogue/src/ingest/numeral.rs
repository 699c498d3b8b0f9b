//! The digits in a cell, however they are grouped.

use rust_decimal::Decimal;

const SPACERS: [char; 5] = [' ', '\'', '’', '\u{a0}', '\u{202f}'];

pub(super) struct Numeral<'a> {
    pub(super) before: &'a str,
    pub(super) after: &'a str,
    pub(super) digits: Digits,
}

#[derive(Clone, Copy)]
pub(super) enum Digits {
    /// With the decimal mark that it shows its writer to use.
    Plain(Decimal, Option<char>),
    /// "1,234": its mark may be a decimal one, or may group thousands.
    Either { mark: char, fraction: Decimal, thousands: Decimal },
}

fn other(mark: char) -> char {
    if mark == '.' { ',' } else { '.' }
}

/// With this decimal mark. Groups are of three digits, or of two before the last as in India.
fn with_mark(digits: &str, mark: char) -> Option<Decimal> {
    let (whole, fraction) = digits.split_once(mark).unwrap_or((digits, ""));
    let is_spacer = |c: char| c == other(mark) || SPACERS.contains(&c);
    if let Some((first, rest)) = whole.split_once(is_spacer) {
        let mut groups = rest.rsplit(is_spacer).map(str::len);
        let is_grouped = (1..=3).contains(&first.len()) && !first.starts_with('0') && groups.next() == Some(3);
        (is_grouped && groups.all(|it| it == 2 || it == 3)).then_some(())?;
    }
    fraction.bytes().all(|it| it.is_ascii_digit()).then_some(())?;
    let fraction = &fraction[..fraction.len().min(12)];
    let mut all = whole.bytes().filter(u8::is_ascii_digit).chain(fraction.bytes());
    let mantissa = all.try_fold(0_i128, |sum, digit| sum.checked_mul(10)?.checked_add((digit - b'0').into()))?;
    Decimal::try_from_i128_with_scale(mantissa, fraction.len() as u32).ok()
}

impl<'a> Numeral<'a> {
    pub(super) fn of(cell: &'a str) -> Option<Self> {
        if let Some(number) =
            cell.contains(['e', 'E']).then(|| Decimal::from_scientific(&cell.replace(',', ".")).ok()).flatten()
        {
            return Some(Self { before: "", after: "", digits: Digits::Plain(number, None) });
        }
        let first = cell.find(|c: char| c.is_ascii_digit())?;
        let is_fraction = cell[..first].strip_suffix(['.', ',']).is_some_and(|it| !it.ends_with(char::is_alphabetic));
        let (before, rest) = cell.split_at(first - usize::from(is_fraction));
        let run = rest.split(|c: char| !c.is_ascii_digit() && !".,".contains(c) && !SPACERS.contains(&c)).next()?;
        let (run, after) = rest.split_at(run.trim_end_matches(|c: char| !c.is_ascii_digit()).len());
        let is_negative = before.contains(['-', '−']);
        let read = |mark| with_mark(run, mark).map(|it| if is_negative { -it } else { it });
        let digits = match (read('.'), read(',')) {
            (Some(point), Some(comma)) if point == comma => Digits::Plain(point, None),
            (Some(fraction), Some(thousands)) if run.contains('.') => Digits::Either { mark: '.', fraction, thousands },
            (Some(thousands), Some(fraction)) => Digits::Either { mark: ',', fraction, thousands },
            (Some(number), None) => Digits::Plain(number, Some('.')),
            (None, number) => Digits::Plain(number?, Some(',')),
        };
        let before = before.trim_matches(['-', '−', '+', ' ']);
        Some(Self { before, after: after.trim_start_matches(",-").trim_start_matches(".-"), digits })
    }
}
