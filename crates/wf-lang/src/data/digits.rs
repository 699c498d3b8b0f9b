//! JSON numbers that lose no digit.
//!
//! serde_json keeps a number's digits only with `arbitrary_precision`, which changes how the whole program reads JSON.
//! So the `wf` command turns that on, and no library does. Without it, a number that a float cannot hold is carried as
//! text, which `Decimal` and `Money` take as well.

use std::borrow::Cow;
use std::sync::LazyLock;

use rust_decimal::Decimal;
use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Number;

use super::Json;

/// Whether something in this program has turned `arbitrary_precision` on.
pub(super) static NUMBERS_KEEP_DIGITS: LazyLock<bool> =
    LazyLock::new(|| "0.10".parse::<Number>().is_ok_and(|it| it.to_string() == "0.10"));

/// `None` if it is no number, or has more digits than a `Decimal`.
pub(super) fn decimal(text: &str) -> Option<Decimal> {
    if text.contains('_') {
        return None;
    }
    let Some((mantissa, exponent)) = text.split_once(['e', 'E']) else { return Decimal::from_str_exact(text).ok() };
    let (mut number, exponent) = (Decimal::from_str_exact(mantissa).ok()?, exponent.parse::<i8>().ok()?);
    let scale = i32::try_from(number.scale()).ok()? - i32::from(exponent);
    number.set_scale(scale.max(0).unsigned_abs()).ok()?;
    (scale..0).try_fold(number, |number, _| number.checked_mul(Decimal::TEN))
}

/// `None` if it is no JSON number, or would be rounded.
pub fn exact_number(digits: &str) -> Option<Number> {
    let number: Number = digits.parse().ok()?;
    let is_exact = *NUMBERS_KEEP_DIGITS
        || !number.is_f64()
        || decimal(digits).is_some_and(|written| decimal(&number.to_string()) == Some(written));
    is_exact.then_some(number)
}

/// As `serde_json::from_slice`, but a number that would be rounded is read as text.
pub fn read_json<T: DeserializeOwned>(json: impl AsRef<[u8]>) -> serde_json::Result<T> {
    let json = crate::without_bom(json.as_ref());
    if *NUMBERS_KEEP_DIGITS {
        return serde_json::from_slice(json);
    }
    serde_json::from_slice(&quote_numbers(json, |digits| exact_number(digits).is_none()))
}

fn quote_numbers(json: &[u8], needs_quotes: impl Fn(&str) -> bool) -> Cow<'_, [u8]> {
    let (mut quoted, mut copied, mut at, mut is_in_text) = (Vec::new(), 0, 0, false);
    while let Some(byte) = json.get(at) {
        let start = at;
        at += 1;
        match byte {
            b'"' => is_in_text = !is_in_text,
            b'\\' if is_in_text => at += 1,
            b'-' | b'0'..=b'9' if !is_in_text => {
                at += json[at..].iter().take_while(|it| b"0123456789+-.eE".contains(it)).count();
                let digits = String::from_utf8_lossy(&json[start..at]);
                // Quotes must not mend what is no number.
                if needs_quotes(&digits) && serde_json::from_str::<IgnoredAny>(&digits).is_ok() {
                    quoted.extend([&json[copied..start], b"\"", digits.as_bytes(), b"\""].concat());
                    copied = at;
                }
            }
            _ => {}
        }
    }
    if quoted.is_empty() { json.into() } else { [&quoted, &json[copied..]].concat().into() }
}

/// Whether two values are equal but for how their numbers are carried, as when a program that embeds wf has written one
/// and the `wf` command the other.
pub fn is_same_json<T: PartialEq + Serialize>(one: &T, other: &T) -> bool {
    one == other || matches!([one, other].map(serde_json::to_value), [Ok(one), Ok(other)] if is_same(&one, &other))
}

fn is_same(one: &Json, other: &Json) -> bool {
    let value = |number: &Number| decimal(&number.to_string());
    match (one, other) {
        (Json::Array(one), Json::Array(other)) => {
            one.len() == other.len() && one.iter().zip(other).all(|(one, other)| is_same(one, other))
        }
        (Json::Object(one), Json::Object(other)) => {
            one.len() == other.len() && one.iter().all(|(key, one)| other.get(key).is_some_and(|it| is_same(one, it)))
        }
        (Json::Number(one), Json::Number(other)) => {
            one == other || value(one).is_some_and(|it| value(other) == Some(it))
        }
        // A float holds any shorter number, so that is never carried as text.
        (Json::Number(number), Json::String(text)) | (Json::String(text), Json::Number(number)) => {
            text.len() > f64::DIGITS as usize && value(number).is_some_and(|it| decimal(text) == Some(it))
        }
        _ => one == other,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_numbers_are_quoted() {
        let quoted = |json: &str| String::from_utf8(quote_numbers(json.as_bytes(), |it| it.len() > 2).into()).unwrap();
        assert_eq!(quoted(r#"{"123": [1, -1.5e+3, true, 100]}"#), r#"{"123": [1, "-1.5e+3", true, "100"]}"#);
        assert_eq!(quoted(r#"["é\" 123", "\\", 1e999]"#), r#"["é\" 123", "\\", "1e999"]"#);
        for broken in ["[0123]", "1.2.3", "---", "12.", "\"123\\"] {
            assert_eq!(quoted(broken), broken);
        }
    }

    #[test]
    fn a_long_number_is_the_same_as_its_text() {
        let same = |one: &str, other: &str| is_same_json::<Json>(&one.parse().unwrap(), &other.parse().unwrap());
        assert!(same(r#"{"a": [9007199254740993, 1e-6]}"#, r#"{"a": ["9007199254740993", 0.000001]}"#));
        assert!(!same("9007199254740993", r#""9007199254740992""#));
        assert!(!is_same_json(&json!(5), &json!("5")));
        assert!(!same("[1]", "[1, 2]") && !same(r#"{"a": 1}"#, r#"{"a": 1, "b": 2}"#));
    }
}
