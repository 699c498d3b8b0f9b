//! The numbers in a request, and which fields each could be a value of.

use rust_decimal::Decimal;
use wf_engine::Doubt;
use wf_lang::catalogue::{Catalogue, Facet};
use wf_lang::{Bounds, Type};

use super::sentence::Item;
use wf_text::parse::{Setting, values};

/// "One thousand two hundred and fifty dollars".
const MAX_TOKENS: usize = 7;

#[derive(Clone, Debug, Default)]
pub(super) struct Figure {
    /// By its unit or currency: each field that it fits, with its value there.
    pub(super) measured: Vec<(usize, Decimal)>,
    /// Its value, if it has neither.
    pub(super) bare: Option<Decimal>,
    /// It may be money in another currency.
    pub(super) is_foreign: bool,
}

/// The value, and whether a unit or currency was named, if the whole text is one.
fn whole(text: &str, ty: &Type, setting: Setting) -> Option<(Result<Decimal, Doubt>, bool)> {
    let find = values(text, ty, setting).into_iter().find(|it| it.range == (0..text.len()))?;
    let number = |json: wf_lang::Json| json.to_string().trim_matches('"').parse().map_err(|_| Doubt::Invalid);
    Some((find.value.and_then(number), find.is_distinctive))
}

/// Nobody asks for a weight of 1.36077711 kg.
pub(super) fn rounded(value: Decimal, field: &Facet) -> Decimal {
    value.round_dp(if let Type::Money(currency, _) = field.ty { currency.digits() } else { 2 })
}

impl Figure {
    pub(super) fn read(text: &str, catalogue: &Catalogue, setting: Setting) -> Option<Self> {
        let mut figure = Self::default();
        for (index, field) in catalogue.fields.values().enumerate() {
            let ty = match field.ty {
                Type::Money(currency, _) => Type::Money(currency, Bounds::default()),
                _ if let Some(unit) = field.ty.unit() => {
                    Type::Decimal(Bounds { unit: Some(unit), ..Bounds::default() })
                }
                _ => continue,
            };
            match whole(text, &ty, setting) {
                Some((Ok(value), true)) => figure.measured.push((index, rounded(value, field))),
                Some((Ok(value), false)) => figure.bare = Some(value),
                Some((Err(Doubt::Currency), _)) => figure.is_foreign = true,
                _ => {}
            }
        }
        if figure.measured.is_empty() && !figure.is_foreign {
            // "One" is more often a pronoun.
            let plain = || whole(text, &Type::Decimal(Bounds::default()), setting)?.0.ok();
            let bare = figure.bare.or_else(plain).filter(|_| !text.eq_ignore_ascii_case("one"))?;
            return Some(Self { bare: Some(bare), ..figure });
        }
        Some(Self { bare: None, ..figure })
    }

    /// The longest figure that these tokens begin with, and how many it takes.
    pub(super) fn leading(
        text: &str,
        tokens: &[Item],
        catalogue: &Catalogue,
        setting: Setting,
    ) -> Option<(Self, usize)> {
        let first = tokens.first()?;
        let is_number = || !values(&first.word, &Type::Decimal(Bounds::default()), setting).is_empty();
        let may_begin = match first.word.chars().next()? {
            '0'..='9' => true,
            mark if !mark.is_alphanumeric() => !mark.is_ascii() || mark == '$',
            _ => {
                matches!(&*first.word, "a" | "an" | "half")
                    || first.word.len() == 3 && tokens.get(1).is_some_and(Item::is_digits)
                    || is_number()
            }
        };
        let read = |count: usize| Self::read(&text[first.bytes.start..tokens[count - 1].bytes.end], catalogue, setting);
        // "16/512" and "4/5" are no fractions here.
        let reach = tokens.iter().take(MAX_TOKENS).take_while(|it| it.word != "/").count();
        (1..=reach).rev().filter(|_| may_begin).find_map(|count| Some((read(count)?, count)))
    }
}
