//! A typed question to a view. A reader proposes it, and every figure in the answer is computed here.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use wf_lang::{Json, Name, Type, Value, View};

use crate::{Fills, is_default};

pub const MAX_CONDITIONS: usize = 8;
const MAX_VALUES: usize = 32;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Query {
    pub view: Name,
    /// Parameters and slots of the view's flow.
    #[serde(skip_serializing_if = "Fills::is_empty")]
    pub fill: Fills,
    /// All have to hold.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub conditions: Vec<Condition>,
    #[serde(skip_serializing_if = "is_default")]
    pub take: Take,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Condition {
    /// A field, or a part of one, as in `options.color`.
    pub field: Name,
    pub test: Comparison,
    /// `Is` and `IsNot` take several.
    pub values: Vec<Json>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Comparison {
    Is,
    IsNot,
    Below,
    AtMost,
    Above,
    AtLeast,
}

/// What is wanted of the rows that meet the conditions.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Take {
    #[default]
    List,
    Ascending(Name),
    Descending(Name),
    Count,
    Sum(Name),
    Least(Name),
    Greatest(Name),
    /// The one value that they have in a field, as the user's answer to a slot.
    Cell {
        field: Name,
        slot: Name,
    },
}

fn is_number(ty: &Type) -> bool {
    matches!(ty, Type::Int(_) | Type::Decimal(_) | Type::Money(..))
}

impl Condition {
    /// Whether a field of this type is compared as a value. Any other is matched by its words.
    pub fn compares_values(ty: &Type) -> bool {
        is_ordered(ty) || *ty == Type::Bool
    }

    /// A bound of the field's own must not make "under $0.50" an error.
    pub(crate) fn wanted(&self, ty: &Type) -> Result<Vec<Value>, String> {
        let plain = match ty {
            Type::Int(_) | Type::Decimal(_) => Type::Decimal(Default::default()),
            Type::Money(currency, _) => Type::Money(*currency, Default::default()),
            _ if Self::compares_values(ty) => ty.clone(),
            _ => Type::Text(Some(200)),
        };
        let decoded =
            self.values.iter().map(|it| plain.decode(it).map_err(|cause| format!("`{}`: {cause}", self.field)));
        decoded.collect()
    }

    fn check(&self, view: &View) -> Result<(), String> {
        let ty = field_type(view, &self.field)?;
        let is_equality = matches!(self.test, Comparison::Is | Comparison::IsNot);
        if !is_equality && !is_ordered(ty) {
            return Err(format!("`{}` has no order", self.field));
        }
        if !(1..=if is_equality { MAX_VALUES } else { 1 }).contains(&self.values.len()) {
            return Err(format!("the condition on `{}` has {} values", self.field, self.values.len()));
        }
        self.wanted(ty).map(drop)
    }

    /// For each of the rows, whether it holds.
    fn test_all(&self, view: &View, rows: &[Value]) -> Result<Vec<bool>, String> {
        let field = nearest_key(&self.field, rows);
        let cells: Vec<&Value> = rows.iter().map(|row| cell(row, &field)).collect();
        let mut holds = vec![false; rows.len()];
        for wanted in self.wanted(field_type(view, &self.field)?)? {
            let found = match &wanted {
                Value::Text(text) => matching(text, &cells),
                _ => cells.iter().map(|cell| self.test.holds(cell, &wanted)).collect(),
            };
            holds.iter_mut().zip(found).for_each(|(holds, found)| *holds |= found);
        }
        Ok(holds.into_iter().map(|it| it != (self.test == Comparison::IsNot)).collect())
    }
}

impl Comparison {
    /// `IsNot` is tested as `Is`, and turned round once all its values have been tried.
    fn holds(self, cell: &Value, wanted: &Value) -> bool {
        let order = cell.compare(wanted);
        match self {
            Self::Is | Self::IsNot => cell == wanted || order == Some(Ordering::Equal),
            Self::Below => order.is_some_and(Ordering::is_lt),
            Self::AtMost => order.is_some_and(Ordering::is_le),
            Self::Above => order.is_some_and(Ordering::is_gt),
            Self::AtLeast => order.is_some_and(Ordering::is_ge),
        }
    }
}

fn is_ordered(ty: &Type) -> bool {
    ty.is_ordered()
}

fn field_type<'a>(view: &'a View, field: &str) -> Result<&'a Type, String> {
    view.field(field).ok_or_else(|| crate::input::unknown("field", field, view.fields.keys()))
}

pub(crate) fn cell<'a>(row: &'a Value, path: &str) -> &'a Value {
    path.split('.').try_fold(row, Value::field).unwrap_or(&Value::None)
}

/// A reader cannot see a map's keys. `options.lens_colors` is taken for the one key with those words, and a key that
/// no row has for the whole map.
fn nearest_key(path: &str, rows: &[Value]) -> String {
    let Some((map, wanted)) = path.rsplit_once('.') else { return path.into() };
    let of_row = |row| if let Value::Record(fields) = cell(row, map) { fields.keys().collect() } else { vec![] };
    let keys: BTreeSet<&Name> = rows.iter().flat_map(of_row).collect();
    let has_words = |key: &&&Name| words(wanted).iter().all(|word| words(key).contains(word));
    match keys.iter().filter(has_words).collect::<Vec<_>>()[..] {
        _ if keys.iter().any(|it| ***it == *wanted) => path.into(),
        [only] => format!("{map}.{only}"),
        _ => map.into(),
    }
}

/// In lower case, without a plural's `s`, and with a number apart from its unit.
fn words(text: &str) -> Vec<String> {
    let (mut spaced, mut was_digit) = (String::new(), false);
    for letter in text.to_lowercase().chars() {
        if letter.is_numeric() != was_digit {
            spaced.push(' ');
        }
        was_digit = letter.is_numeric();
        spaced.push(if letter.is_alphanumeric() { letter } else { ' ' });
    }
    let singular = |word: &str| word.strip_suffix('s').filter(|it| it.len() > 2).unwrap_or(word).to_owned();
    spaced.split_whitespace().map(singular).collect()
}

fn texts(value: &Value) -> Vec<Vec<String>> {
    match value {
        Value::Text(text) => vec![words(text)],
        Value::List(all) => all.iter().flat_map(texts).collect(),
        Value::Record(fields) => fields.values().flat_map(texts).collect(),
        _ => vec![],
    }
}

/// The cells that have just these words, or if none does, those that have them among others. So "pending" is not
/// "pending (changed)" where both occur, and "lamp" still finds the desk lamp.
fn matching(wanted: &str, cells: &[&Value]) -> Vec<bool> {
    let (wanted, cells): (_, Vec<_>) = (words(wanted), cells.iter().map(|it| texts(it)).collect());
    if cells.iter().any(|texts| texts.contains(&wanted)) {
        return cells.iter().map(|texts| texts.contains(&wanted)).collect();
    }
    let has_all = |texts: &Vec<Vec<String>>| wanted.iter().all(|word| texts.iter().any(|it| it.contains(word)));
    cells.iter().map(|texts| !wanted.is_empty() && has_all(texts)).collect()
}

impl Query {
    /// Why the view cannot answer it.
    pub fn check(&self, view: &View) -> Result<(), String> {
        if self.conditions.len() > MAX_CONDITIONS {
            return Err(format!("a query has at most {MAX_CONDITIONS} conditions"));
        }
        self.conditions.iter().try_for_each(|it| it.check(view))?;
        let (field, fits, lack): (_, fn(&Type) -> bool, _) = match &self.take {
            Take::List | Take::Count => return Ok(()),
            Take::Sum(field) => (field, is_number, "is no number"),
            Take::Ascending(field) | Take::Descending(field) | Take::Least(field) | Take::Greatest(field) => {
                (field, is_ordered, "has no order")
            }
            Take::Cell { field, .. } => (field, |_| true, ""),
        };
        if fits(field_type(view, field)?) { Ok(()) } else { Err(format!("`{field}` {lack}")) }
    }

    /// The rows that meet the conditions, in the order that was asked for.
    pub(crate) fn select<'a>(&self, view: &View, rows: &'a [Value]) -> Result<Vec<&'a Value>, String> {
        let tests = self.conditions.iter().map(|it| it.test_all(view, rows)).collect::<Result<Vec<_>, _>>()?;
        let meets_all = |at: &usize| tests.iter().all(|holds| holds[*at]);
        let mut selected: Vec<&Value> = (0..rows.len()).filter(meets_all).map(|at| &rows[at]).collect();
        let (field, is_descending) = match &self.take {
            Take::Ascending(field) | Take::Least(field) => (field, false),
            Take::Descending(field) | Take::Greatest(field) => (field, true),
            Take::List | Take::Count | Take::Sum(_) | Take::Cell { .. } => return Ok(selected),
        };
        selected.sort_by(|one, other| {
            let (one, other) = (cell(one, field), cell(other, field));
            // A row without a value comes last either way.
            let by_presence = (*one == Value::None).cmp(&(*other == Value::None));
            let order = one.compare(other).unwrap_or(Ordering::Equal);
            by_presence.then(if is_descending { order.reverse() } else { order })
        });
        Ok(selected)
    }
}

/// `None` if no row has a value in the field.
pub(crate) fn sum(rows: &[&Value], field: &str) -> Result<Option<Value>, String> {
    let mut total = None;
    for value in rows.iter().map(|row| cell(row, field)).filter(|it| **it != Value::None) {
        let added = match (&total, value) {
            (None, first) => Some(first.clone()),
            (Some(Value::Int(sum)), Value::Int(it)) => sum.checked_add(*it).map(Value::Int),
            (Some(Value::Decimal(sum)), Value::Decimal(it)) => sum.checked_add(*it).map(Value::Decimal),
            (Some(Value::Money(sum)), Value::Money(it)) => sum.checked_add(*it).map(Value::Money),
            _ => None,
        };
        total = Some(added.ok_or_else(|| format!("the sum of `{field}` is too large"))?);
    }
    Ok(total)
}
