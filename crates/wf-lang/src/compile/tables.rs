//! A table is a function of some enums. It has a cell for each combination of their values, so a lookup cannot fail.

use std::sync::Arc;

use super::entries;
use super::types::Types;
use crate::diagnostic::{Problem, Report};
use crate::expr::{Definition, Kind, Op, Origin, Typed};
use crate::syntax::{Cells, Item, Span, Text};
use crate::{Enum, Expr, Json, Name, Type, Value};

const MAX_KEYS: usize = 4;
const MAX_CELLS: usize = 1_000;

struct Builder<'a> {
    /// Of the cells. Unless it is declared, the first cell's.
    ty: Option<Type>,
    report: &'a mut Report,
}

pub(super) fn compile(
    name: &Text,
    by: &[Text],
    ty: Option<&Text>,
    rows: Item<Cells>,
    types: &Types,
    report: &mut Report,
) -> Option<Definition> {
    let mut keys = Vec::new();
    for (number, text) in (1..).zip(by) {
        match types.plain(text, report) {
            Type::Enum(values) => keys.push((Name::from(format!("{}{number}", values.name.to_lowercase())), values)),
            Type::Unknown => return None,
            other => {
                let problem = Problem::new(text.span, format!("a table cannot go by {other}"));
                return report
                    .take(Err(problem.help("it goes by `OneOf` and `Labels` types; else write a `Function`")));
            }
        }
    }
    let cells = keys.iter().fold(1usize, |cells, (_, values)| cells.saturating_mul(values.variants.len()));
    if !(1..=MAX_KEYS).contains(&keys.len()) || cells > MAX_CELLS {
        let message = format!("a table goes by 1 to {MAX_KEYS} types, and has at most {MAX_CELLS} cells");
        return report.take(Err(Problem::new(name.span, message)));
    }
    let mut builder = Builder { ty: ty.map(|ty| types.plain(ty, report)), report };
    let body = builder.lookup(&keys, rows)?;
    // A said key selects among facts.
    let params = keys.into_iter().map(|(name, values)| (name, Type::Enum(values), Origin::Chosen)).collect();
    Some(Definition::new(name, Some(params), Typed::fact(builder.ty?), body))
}

impl Builder<'_> {
    fn lookup(&mut self, keys: &[(Name, Arc<Enum>)], cells: Item<Cells>) -> Option<Expr> {
        let (span, cells) = (cells.span, self.report.take(cells.parsed)?);
        let Some(((key, values), others)) = keys.split_first() else { return self.cell(cells, span) };
        let all = || values.names().collect::<Vec<_>>().join(", ");
        let rows: Vec<Item<Cells>> = match cells {
            Cells::InOrder(rows) if rows.len() == values.variants.len() => rows,
            Cells::Named(rows) => {
                let spans: Vec<Span> = rows.0.iter().map(|(_, row)| row.span).collect();
                let mut rows: Vec<_> = entries(rows, "row", self.report).into_values().zip(spans).collect();
                if let Some(((unknown, _), _)) =
                    rows.iter().find(|((name, _), _)| values.names().all(|it| *it != **name))
                {
                    return self.report.take(Err(Problem::unknown(
                        unknown.span,
                        &values.name,
                        unknown,
                        values.names(),
                    )));
                }
                let row = |value: &str| {
                    let Some(at) = rows.iter().position(|((name, _), _)| **name == *value) else {
                        return self.report.take(Err(Problem::new(span, format!("there is no row for `{value}`"))));
                    };
                    let ((_, cells), span) = rows.swap_remove(at);
                    Some(Item { parsed: Ok(cells?), span })
                };
                values.names().map(row).collect::<Option<_>>()?
            }
            _ => return self.report.take(Err(Problem::new(span, format!("expected one entry for each of {}", all())))),
        };
        let rows: Vec<Expr> = rows.into_iter().map(|row| self.lookup(others, row)).collect::<Option<_>>()?;
        choice(key, &values.names().collect::<Vec<_>>(), rows, span)
    }

    fn cell(&mut self, cell: Cells, span: Span) -> Option<Expr> {
        let (json, natural) = match cell {
            Cells::Text(text) => (Json::from(text.value), Type::TEXT),
            Cells::Bare(word) if let Ok(truth) = word.parse::<bool>() => (truth.into(), Type::Bool),
            Cells::Bare(digits) if let Ok(number) = digits.parse::<i64>() => (number.into(), Type::INT),
            Cells::Bare(digits) => (Json::from(digits.value), Type::DECIMAL),
            Cells::Named(_) | Cells::InOrder(_) => {
                return self.report.take(Err(Problem::new(span, "expected one value").help("add a type to `by`")));
            }
        };
        let value = self.ty.get_or_insert(natural).decode(&json);
        let problem = |mismatch: crate::Mismatch| {
            Problem::new(span, mismatch.to_string()).help("the cells' `type` is the first one's, unless it is given")
        };
        Some(Expr::new(Kind::Literal(self.report.take(value.map_err(problem))?), span))
    }
}

/// Halves the values at each step, so that a long table is not deep.
fn choice(key: &Name, values: &[&str], mut rows: Vec<Expr>, span: Span) -> Option<Expr> {
    if rows.len() < 2 {
        return rows.pop();
    }
    let part = |kind| Expr::new(kind, span);
    let (first, second) = values.split_at(values.len() / 2);
    let listed = part(Kind::List(first.iter().map(|value| part(Kind::Literal(Value::text(*value)))).collect()));
    let is_first = part(Kind::Binary(Op::In, Box::new(part(Kind::Var(key.clone()))), Box::new(listed)));
    let otherwise = choice(key, second, rows.split_off(first.len()), span)?;
    Some(part(Kind::If(Box::new([is_first, choice(key, first, rows, span)?, otherwise]))))
}
