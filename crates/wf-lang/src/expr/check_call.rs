//! Types and origins of the built-in functions.

use std::sync::Arc;

use super::{Checker, Expr, Function, Iteration, Kind, Origin, Typed};
use crate::diagnostic::Problem;
use crate::syntax::Span;
use crate::{Field, Name, Record, RecordKind, Type, Value, Variant, WEEKDAYS};

impl Checker<'_> {
    pub(super) fn over(
        &mut self,
        iteration: Iteration,
        list: &mut Expr,
        name: &Name,
        body: &mut Expr,
        span: Span,
    ) -> Typed {
        let element = self.element(list);
        self.note_bound(body.span, name, &element);
        let inner = self.with(name, element.clone(), span, |checker| match iteration {
            Iteration::Map => checker.check(body),
            Iteration::Any | Iteration::All | Iteration::Filter => checker.expect(body, &Type::Bool),
            Iteration::SortBy | Iteration::MinBy | Iteration::MaxBy => match checker.value(body) {
                key if key.ty.is_textual() => key,
                key => checker.ordered(key, body.span),
            },
        });
        let selected = element.origin.max(inner.origin.min(Origin::Chosen));
        match iteration {
            Iteration::Any | Iteration::All => Typed { ty: Type::Bool, origin: element.origin.max(inner.origin) },
            // A said condition selects among facts, and cannot repeat one.
            Iteration::Filter | Iteration::SortBy => Typed { ty: element.ty.list(), origin: selected },
            Iteration::MinBy | Iteration::MaxBy => Typed { ty: element.ty.optional(), origin: selected },
            // A said list decides how often each result appears.
            Iteration::Map => Typed { ty: inner.ty.list(), origin: element.origin.max(inner.origin) },
        }
    }

    pub(super) fn call(&mut self, function: Function, args: &mut Vec<Expr>, span: Span) -> Typed {
        let typed = |ty, from: &Typed| Typed { ty, origin: from.origin };
        match (function, args.as_mut_slice()) {
            (Function::Len, [of]) => match self.value(of) {
                found if matches!(found.ty, Type::List(_) | Type::Map(_) | Type::Unknown) || found.ty.is_textual() => {
                    typed(Type::INT, &found)
                }
                found => self.fail(Problem::new(of.span, format!("{} has no length", found.ty))),
            },
            (Function::Sum, [list]) => {
                let element = self.element(list);
                let (ty, zero) = match element.ty {
                    Type::Int(_) => (Type::INT, Value::Int(0)),
                    Type::Decimal(_) => (Type::DECIMAL, Value::Decimal(0.into())),
                    Type::Money(..) => {
                        (self.money(), Value::Money(self.globals.currency.exact(0.into()).unwrap_or_default()))
                    }
                    Type::Duration => (Type::Duration, Value::Duration(0)),
                    Type::Unknown => return element,
                    other => return self.fail(Problem::new(list.span, format!("a list of {other} has no sum"))),
                };
                // The sum of an empty list still has to have the right type.
                args.push(Expr::new(Kind::Literal(zero), span));
                Typed { ty, origin: element.origin }
            }
            (Function::Zip, [left, right]) => {
                let (first, second) = (self.element(left), self.element(right));
                let origin = first.origin.max(second.origin);
                let fields = [("first", first), ("second", second)]
                    .map(|(name, it)| (name.into(), Field { ty: it.ty, said: false }));
                Typed {
                    ty: Type::Record(Arc::new(Record { name: None, fields: fields.into(), kind: RecordKind::Plain }))
                        .list(),
                    origin,
                }
            }
            (Function::Keys | Function::Values, [map]) => {
                let found = self.value(map);
                match &found.ty {
                    Type::Map(_) if function == Function::Keys => typed(Type::TEXT.list(), &found),
                    Type::Map(element) => typed(Type::List(element.clone()), &found),
                    Type::Unknown => found,
                    other => self.fail(Problem::new(map.span, format!("expected a map, found {other}"))),
                }
            }
            (Function::Flatten, [lists]) => match self.element(lists) {
                inner @ Typed { ty: Type::List(_) | Type::Unknown, .. } => inner,
                other => self
                    .fail(Problem::new(lists.span, format!("expected a list of lists, found a list of {}", other.ty))),
            },
            (Function::Distinct, [list]) => {
                let element = self.element(list);
                // `said` fields decide which elements are alike.
                let origin = element.origin.max(element.whole().min(Origin::Chosen));
                Typed { ty: element.ty.list(), origin }
            }
            (Function::Min | Function::Max, [list]) => {
                let element = self.element(list);
                typed(self.ordered(element.clone(), span).ty.optional(), &element)
            }
            (Function::Min | Function::Max, [left, right]) => {
                let found = vec![self.value(left), self.value(right)];
                let both = self.unify(vec![left, right], found, span);
                self.ordered(both, span)
            }
            (Function::Abs, [number]) => self.quantity(number),
            (Function::Round, [number]) => typed(Type::INT, &self.expect(number, &Type::DECIMAL)),
            (Function::Decimal, [number]) => self.expect(number, &Type::DECIMAL),
            (Function::Days | Function::Hours | Function::Minutes, [count]) => {
                typed(Type::Duration, &self.expect(count, &Type::INT))
            }
            (Function::Range, ends @ ([_] | [_, _])) => {
                let origin =
                    ends.iter_mut().map(|end| self.expect(end, &Type::INT).origin).fold(Origin::Fact, Origin::max);
                if args.len() == 1 {
                    args.insert(0, Expr::new(Kind::Literal(Value::Int(0)), span));
                }
                Typed { ty: Type::INT.list(), origin }
            }
            (Function::Split, [amount, limits]) => {
                let amount = self.expect(amount, &self.money());
                let limits = self.expect(limits, &self.money().optional().list());
                Typed { ty: self.money().list(), origin: amount.origin.max(limits.origin) }
            }
            (Function::Date | Function::Time, [instant]) => {
                let zone = self.globals.zone.clone();
                let found = self.expect(instant, &Type::DateTime(zone.clone()));
                typed(if function == Function::Date { Type::Date(zone) } else { Type::Time }, &found)
            }
            (Function::At, [date, time]) => {
                let zone = self.globals.zone.clone();
                let origin =
                    self.expect(date, &Type::Date(zone.clone())).origin.max(self.expect(time, &Type::Time).origin);
                // Any instant brings the zone along to where this is evaluated.
                args.extend(zone.at_second(0).map(|it| Expr::new(Kind::Literal(Value::DateTime(it)), span)));
                Typed { ty: Type::DateTime(zone), origin }
            }
            (Function::Weekday, [day]) => {
                let days = self
                    .globals
                    .enumeration("Weekday".into(), WEEKDAYS.map(|it| Variant::new(it.into(), vec![])).into());
                typed(days, &self.expect_day_or_instant(day))
            }
            (Function::Text, [value]) => {
                let found = self.value(value);
                self.by_label(value, &found.ty);
                Typed { ty: Type::TEXT, origin: found.whole() }
            }
            (Function::Lower | Function::Upper | Function::Capitalize, [text]) => self.expect(text, &Type::TEXT),
            (Function::Join, [list, separators @ ..]) if separators.len() <= 2 => {
                let element = self.element(list);
                self.by_label(list, &element.ty.clone().list());
                let element = element.whole();
                let origin =
                    separators.iter_mut().map(|it| self.expect(it, &Type::TEXT).origin).fold(element, Origin::max);
                Typed { ty: Type::TEXT, origin }
            }
            (_, given) => {
                let usage = match function {
                    Function::Zip => "two lists",
                    Function::Range => "an end, or a start and an end",
                    Function::Split => "an amount and a list of limits",
                    Function::At => "a date and a time of day",
                    Function::Min | Function::Max => "a list, or two values",
                    Function::Join => "a list, a separator, and optionally another for the last element",
                    _ => "one argument",
                };
                self.fail(Problem::new(
                    span,
                    format!("`{}` takes {usage}, but is given {}", function.name(), given.len()),
                ))
            }
        }
    }
}
