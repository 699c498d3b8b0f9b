//! Scientific notation and whole powers: "1.5e3", "6.2x10^-4", "2^10".

use rust_decimal::Decimal;

use super::digits;
use super::numeral::Reading;
use super::tokens::Tokens;

/// Below this a `Decimal` keeps too few digits of a result.
const SMALLEST: Decimal = Decimal::from_parts(1, 0, 0, false, 18);

pub(super) fn read(t: &Tokens, at: usize) -> Option<Reading> {
    let (number, end) = digits::read(t, at)?;
    let (factor, base, mark) = match t.get(end) {
        "e" if t.glued(end) && t.glued(end + 1) => (number, Some(Decimal::TEN), end),
        "x" | "×" | "*" if t.phrase(end + 1, &["10", "^"]).is_some() => (number, Some(Decimal::TEN), end + 2),
        "^" => (Some(Decimal::ONE), number, end),
        _ => return None,
    };
    let last = t.skip(t.skip(mark + 1, &["+", "-"]), &["+", "-"]);
    let (exponent, end) = digits::read(t, last)?;
    let value = || {
        let exponent = u8::try_from(exponent.filter(|it| it.is_integer() && last <= mark + 2)?).ok()?;
        let power = (0..exponent).try_fold(Decimal::ONE, |power, _| power.checked_mul(base?))?;
        let value = if t.get(mark + 1) == "-" { factor?.checked_div(power) } else { factor?.checked_mul(power) }?;
        (power >= SMALLEST && value >= SMALLEST).then(|| value.normalize())
    };
    Some((value(), end))
}
