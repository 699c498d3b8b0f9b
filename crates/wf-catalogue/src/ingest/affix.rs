//! What the words around a number do to it. The parsers that read messages read these too.

use jiff::civil::Date;
use rust_decimal::Decimal;
use wf_engine::Doubt;
use wf_lang::{Bounds, Type};
use wf_text::parse::{Setting, clean, values};

/// Stands in for the number, so that the answer holds for every number.
const PROBE: &str = "7";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Refusal {
    Currency,
    Unknown,
}

pub(super) fn of_header(unit: &str, ty: &Type) -> Result<Decimal, Refusal> {
    if unit.is_empty() { Ok(Decimal::ONE) } else { probe("", &format!(" {unit}"), ty, true) }
}

/// The factor that turns the number into the field's unit.
pub(super) fn of_cell(before: &str, after: &str, ty: &Type) -> Result<Decimal, Refusal> {
    let words = after.trim().to_lowercase();
    if let Type::Int(Bounds { unit: None, max, .. }) | Type::Decimal(Bounds { unit: None, max, .. }) = ty {
        let scale = words.trim_end_matches("stars").trim_end_matches("star").trim();
        let top = scale.strip_prefix('/').or(scale.strip_prefix("out of")).and_then(|it| it.trim().parse().ok());
        if before.is_empty() && (scale.is_empty() || top.is_some() && top == *max) {
            return Ok(Decimal::ONE);
        }
    }
    // "DDR5" is a word, but "10-12 hours" has two numbers.
    if words.split(|c: char| !c.is_alphanumeric() && c != '.').any(|it| it.starts_with(|c: char| c.is_ascii_digit())) {
        return Err(Refusal::Unknown);
    }
    // "256GB SSD" is a size, but "$99/month" is no price.
    probe(before, after, ty, ty.unit().is_none())
}

fn probe(before: &str, after: &str, ty: &Type, is_whole: bool) -> Result<Decimal, Refusal> {
    let ty = match ty {
        Type::Money(currency, _) => Type::Money(*currency, Bounds::default()),
        Type::Int(bounds) | Type::Decimal(bounds) => Type::Decimal(Bounds { unit: bounds.unit, ..Bounds::default() }),
        _ => return Err(Refusal::Unknown),
    };
    let text =
        clean(&format!("{before}{}{PROBE}{after}", if before.ends_with(char::is_alphabetic) { " " } else { "" }));
    let finds = values(&text, &ty, Setting { today: Date::ZERO, locale: None });
    let find = finds.iter().find(|it| text[it.range.clone()].contains(PROBE)).ok_or(Refusal::Unknown)?;
    let is_all =
        text[..find.range.start].trim().is_empty() && text[find.range.end..].trim_matches([' ', '.']).is_empty();
    match &find.value {
        Err(Doubt::Currency) => Err(Refusal::Currency),
        Ok(value) if is_all || find.is_distinctive && !is_whole => {
            let number = value.as_str().map_or_else(|| value.to_string(), str::to_owned).parse::<Decimal>();
            number
                .ok()
                .zip(PROBE.parse::<Decimal>().ok())
                .map(|(number, probe)| (number / probe).normalize())
                .ok_or(Refusal::Unknown)
        }
        _ => Err(Refusal::Unknown),
    }
}
