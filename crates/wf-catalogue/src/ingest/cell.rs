//! A row's cells as values of their fields.

use std::collections::HashMap;

use rusqlite::types::Value as Sql;
use rust_decimal::Decimal;
use wf_lang::{Bounds, Dimension, Type};
use wf_text::searchable;

use super::Part;
use super::affix::{self, Refusal};
use super::numeral::{Digits, Numeral};
use super::rows::Content;
use super::scheme::{Column, Scheme};
use crate::column;

const BLANKS: [&str; 12] = ["", "-", "–", "—", "?", "n/a", "na", "#n/a", "null", "nan", "unknown", "tbd"];
/// As a row's id or name, with nothing in the other.
const TOTALS: [&str; 5] = ["total", "totals", "subtotal", "grand total", "sum"];
const MAX_CHARS: [(Part, usize); 2] = [(Part::Products, 1_000), (Part::Reviews, 20_000)];
/// An inquiry refers to an item by it.
const MAX_ID_CHARS: usize = 200;
const MAX_AFFIXES: usize = 1_024;

enum Fault {
    /// The row is rejected.
    Invalid(String),
    /// The file is refused, since other rows may be misread as well.
    Ambiguous(String),
}

/// For a message.
pub(super) fn quoted(text: &str) -> String {
    let text = text.trim();
    format!(
        "\"{}\"",
        text.char_indices().nth(60).map_or_else(|| text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
    )
}

/// On one line, and without what could steer a terminal or turn the text around.
fn tidy(text: &str) -> String {
    let is_hidden = |c: char| matches!(c, '\u{200b}' | '\u{feff}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let mut tidy = String::with_capacity(text.len());
    for word in text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|it| !it.chars().all(is_hidden)) {
        tidy.extend((!tidy.is_empty()).then_some(' ').into_iter().chain(word.chars().filter(|c| !is_hidden(*c))));
    }
    tidy
}

/// Whether points, and whether commas, have been seen as decimal marks.
#[derive(Clone, Copy, Default)]
struct Marks([bool; 2]);

impl Marks {
    fn only(self) -> Option<char> {
        (self.0[0] != self.0[1]).then_some(if self.0[0] { '.' } else { ',' })
    }
}

pub(super) struct Cells<'a> {
    scheme: &'a Scheme,
    told: Option<char>,
    usual: Option<char>,
    /// By column.
    marks: Vec<Marks>,
    factors: Vec<HashMap<String, Result<Decimal, Refusal>>>,
}

fn bounds(ty: &Type) -> Option<Bounds> {
    if let Type::Int(bounds) | Type::Decimal(bounds) | Type::Money(_, bounds) = ty { Some(*bounds) } else { None }
}

/// The number as the type has it, or why it has none such.
fn admitted(number: Decimal, factor: Decimal, ty: &Type) -> Result<Decimal, String> {
    let number = number.checked_mul(factor).ok_or("is too large")?;
    let (exact, is_converted) = (number.round_dp(column::DECIMALS + 2), factor != Decimal::ONE);
    // 16384 MB are 16 GB.
    let binary = exact / Decimal::new(1024, 3);
    let number = match ty {
        Type::Money(currency, _) if exact.round_dp(currency.digits()) != exact => {
            return Err("has too many decimals".into());
        }
        Type::Int(_) if exact.is_integer() => exact,
        Type::Int(_) if is_converted && binary.is_integer() => binary,
        Type::Int(_) if is_converted && exact >= Decimal::ONE_HUNDRED => exact.round(),
        Type::Int(_) => return Err("is not a whole number".into()),
        _ => number.round_dp(if is_converted && exact >= Decimal::ONE { 2 } else { column::DECIMALS }),
    };
    match bounds(ty).unwrap_or_default() {
        Bounds { min: Some(min), .. } if number < min => {
            Err(format!("is below the field's range, which begins at {min}"))
        }
        Bounds { max: Some(max), .. } if number > max => {
            Err(format!("is above the field's range, which ends at {max}"))
        }
        _ => Ok(number),
    }
}

impl<'a> Cells<'a> {
    /// `usual` is the decimal mark of such files, for when their numbers show none.
    pub(super) fn new(scheme: &'a Scheme, told: Option<char>, usual: Option<char>) -> Self {
        let (count, usual) = (scheme.columns.len(), scheme.locale.and_then(|it| it.decimal_mark()).or(usual));
        Self { scheme, told, usual, marks: vec![Marks::default(); count], factors: vec![HashMap::new(); count] }
    }

    pub(super) fn observe(&mut self, content: &Content<'_>) {
        for (at, _) in self.scheme.columns.iter().enumerate().filter(|it| bounds(&it.1.ty).is_some()) {
            if let Some(Numeral { digits: Digits::Plain(_, Some(mark)), .. }) = Numeral::of(content.text(at)) {
                self.marks[at].0[usize::from(mark == ',')] = true;
            }
        }
    }

    /// The inner error rejects the row, and the outer one the file.
    pub(super) fn values(&mut self, content: &Content<'_>) -> Result<Result<Vec<Sql>, String>, String> {
        let scheme = self.scheme;
        let (currency, money) = (content.currency(), Type::Money(scheme.currency, Bounds::default()));
        if !currency.eq_ignore_ascii_case(scheme.currency.code()) && affix::of_header(currency, &money).is_err() {
            return Ok(Err(format!(
                "its currency is {}, and the workflow's is {}",
                quoted(currency),
                scheme.currency.code()
            )));
        }
        let is_total =
            |at: usize| TOTALS.iter().any(|it| it.eq_ignore_ascii_case(content.text(at).trim_end_matches(':')));
        if scheme.part == Part::Products && (0..2).any(is_total) && (0..2).any(|at| content.text(at).is_empty()) {
            return Ok(Err("it is a row of totals".into()));
        }
        let mut values = Vec::with_capacity(scheme.columns.len() + 1);
        for (at, column) in scheme.columns.iter().enumerate() {
            let named = |cause| format!("{} {} {cause}", column.name, quoted(content.text(at)));
            match self.value(at, column, content) {
                Ok(Sql::Null) if column.is_required => return Ok(Err(format!("it has no {}", column.name))),
                Ok(value) => values.push(value),
                Err(Fault::Invalid(cause)) => return Ok(Err(named(cause))),
                Err(Fault::Ambiguous(cause)) => return Err(named(cause)),
            }
        }
        Ok(Ok(values))
    }

    fn value(&mut self, at: usize, column: &Column, content: &Content<'_>) -> Result<Sql, Fault> {
        let (text, invalid) = (content.text(at), |cause: &str| Fault::Invalid(cause.into()));
        // A product may be called "NA".
        let may_be_blank = !(matches!(column.ty, Type::Text(_)) && (column.is_required || at == 0));
        match &column.ty {
            _ if may_be_blank && BLANKS.iter().any(|it| it.eq_ignore_ascii_case(text)) => Ok(Sql::Null),
            Type::Text(most) => {
                let usual = MAX_CHARS.iter().find(|it| it.0 == self.scheme.part).map_or(0, |it| it.1);
                let (text, most) =
                    (tidy(text), most.unwrap_or(if at == 0 && !column.is_required { MAX_ID_CHARS } else { usual }));
                match text.chars().count() {
                    0 => Ok(Sql::Null),
                    count if count > most => Err(Fault::Invalid(format!("is longer than {most} characters"))),
                    _ => Ok(text.into()),
                }
            }
            Type::Bool => match &*text.to_lowercase() {
                "true" | "yes" | "y" | "1" | "x" | "✓" => Ok(true.into()),
                "false" | "no" | "n" | "0" => Ok(false.into()),
                _ => Err(invalid("is neither yes nor no")),
            },
            Type::Enum(all) => {
                let (words, names) = (searchable(text), || all.variants.iter().map(|it| &*it.name));
                let found = names().find(|it| searchable(it) == words).map(|it| it.to_owned().into());
                found.ok_or_else(|| Fault::Invalid(format!("is not one of {}", names().collect::<Vec<_>>().join(", "))))
            }
            _ if text.eq_ignore_ascii_case("none") => Ok(Sql::Null),
            ty => {
                // "16GB (2x8GB)", but not "2.6 (lb)".
                let remarked = text.strip_suffix(')').and_then(|it| it.split_once('(')).map(|it| it.0.trim_end());
                let text =
                    remarked.filter(|it| ty.unit().is_some() && it.ends_with(char::is_alphabetic)).unwrap_or(text);
                // "128GB SSD + 1TB HDD".
                let adds_up = ty.unit().is_some_and(|it| it.dimension() == Dimension::Data) && text.contains(" +");
                let mut parts = text.splitn(if adds_up { 8 } else { 1 }, '+');
                let sum = parts.try_fold(Decimal::ZERO, |sum, part| {
                    self.number(at, part.trim(), content).map(|it| sum.saturating_add(it))
                })?;
                let number = admitted(sum, Decimal::ONE, ty).map_err(Fault::Invalid)?;
                column::stored(number).map(Sql::from).ok_or_else(|| invalid("is too large"))
            }
        }
    }

    fn number(&mut self, at: usize, text: &str, content: &Content<'_>) -> Result<Decimal, Fault> {
        let ty = &self.scheme.columns[at].ty;
        let Numeral { before, after, digits } = Numeral::of(text).ok_or(Fault::Invalid("is not a number".into()))?;
        let after = if after.is_empty() { content.unit(at) } else { after };
        let is_bare = before.is_empty() && after.is_empty();
        let factor = if is_bare { content.factor(at) } else { self.factor(at, before, after)? };
        let admit = |number| admitted(number, factor, ty);
        let (mark, fraction, thousands) = match digits {
            Digits::Plain(number, _) => return admit(number).map_err(Fault::Invalid),
            Digits::Either { mark, fraction, thousands } => (mark, fraction, thousands),
        };
        let by = |decimal: char| admit(if decimal == mark { fraction } else { thousands }).map_err(Fault::Invalid);
        let is_priced = !is_bare && matches!(ty, Type::Money(..));
        let known = content.is_number(at).then_some('.').or(self.told).or(self.marks[at].only().filter(|_| !is_priced));
        let in_file = Marks([0, 1].map(|side| self.marks.iter().any(|it| it.0[side]))).only();
        match (known, admit(fraction), admit(thousands)) {
            (Some(decimal), ..) => by(decimal),
            (None, Ok(one), Ok(other)) => {
                self.marks[at].only().or(in_file).or(self.usual.filter(|it| *it == mark)).map(by).unwrap_or_else(|| {
                    let (one, other) = (one.normalize(), other.normalize());
                    Err(Fault::Ambiguous(format!(
                        "could be {one} or {other}; give the decimal mark with --decimal . or --decimal ,"
                    )))
                })
            }
            (None, one, other) => one.or(other).map_err(Fault::Invalid),
        }
    }

    fn factor(&mut self, at: usize, before: &str, after: &str) -> Result<Decimal, Fault> {
        let (ty, known) = (&self.scheme.columns[at].ty, &mut self.factors[at]);
        if known.len() >= MAX_AFFIXES {
            known.clear();
        }
        let read =
            || if before.len() + after.len() > 60 { Err(Refusal::Unknown) } else { affix::of_cell(before, after, ty) };
        (*known.entry(format!("{before}0{after}")).or_insert_with(read)).map_err(|refusal| {
            Fault::Invalid(match (refusal, ty, ty.unit()) {
                (Refusal::Currency, ..) => format!("is not in {}", self.scheme.currency.code()),
                (_, Type::Money(..), _) => "is not one amount".into(),
                (_, _, Some(unit)) => format!("is not one number of {unit}"),
                _ => "is not one number".into(),
            })
        })
    }
}
