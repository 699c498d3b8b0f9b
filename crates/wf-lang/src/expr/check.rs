//! Types and origins of expressions.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Expr, Globals, Kind, Op};
use crate::diagnostic::{Problem, Report};
use crate::index::Seen;
use crate::syntax::Span;
use crate::{Field, Name, Record, RecordKind, Type, Value};

/// How deep the lists and records that expressions build may nest.
const MAX_BUILT_DEPTH: usize = 32;

/// Where a value comes from, from most to least trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    Fact,
    /// A fact that the user's words picked from among facts.
    Chosen,
    Said,
}

/// What holds on every path to a state.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Known {
    pub(crate) filled: BTreeMap<Name, Origin>,
    /// Optionals known to hold a value, in canonical form, each with the names that it reads.
    pub(crate) present: BTreeMap<String, Vec<Name>>,
    /// A mistake on the way here may have hidden a presence test, so the lack of one is not reported.
    pub(crate) doubtful: bool,
}

impl Known {
    pub(crate) fn assume(&mut self, guard: &Expr, truth: bool) {
        self.present.extend(guard.present_when(truth).iter().map(|it| (it.to_string(), it.names())));
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Typed {
    pub(crate) ty: Type,
    pub(crate) origin: Origin,
}

impl Typed {
    pub(crate) const UNKNOWN: Typed = Typed::fact(Type::Unknown);

    pub(crate) const fn fact(ty: Type) -> Self {
        Self { ty, origin: Origin::Fact }
    }

    /// The origin of anything computed from the whole value, `said` fields and all.
    pub(crate) fn whole(&self) -> Origin {
        if self.ty.holds_said() { Origin::Said } else { self.origin }
    }
}

pub(crate) struct Checker<'a> {
    pub(super) declared: &'a BTreeMap<Name, Type>,
    known: &'a Known,
    pub(crate) globals: &'a Globals,
    pub(crate) report: &'a mut Report,
    /// Lambda parameters, loop variables and `it`.
    pub(super) locals: Vec<(Name, Typed)>,
    assumed: Vec<String>,
    /// As [`Known::doubtful`], and also once this checker has met a mistake.
    pub(crate) doubtful: bool,
    /// In a rule, an untested optional is no mistake: using it claims that it is present.
    demands_presence: bool,
    /// The enum that the next expression to be checked has to be, so that `topic ?? 'other'` can be a wider one.
    towards: Option<Type>,
    /// The expression is printed in a text that goes to the user, and nowhere else.
    pub(crate) is_speaking: bool,
}

impl<'a> Checker<'a> {
    pub(crate) fn new(
        declared: &'a BTreeMap<Name, Type>,
        known: &'a Known,
        globals: &'a Globals,
        report: &'a mut Report,
    ) -> Self {
        Self {
            declared,
            known,
            globals,
            report,
            locals: Vec::new(),
            assumed: Vec::new(),
            doubtful: known.doubtful,
            demands_presence: false,
            towards: None,
            is_speaking: false,
        }
    }

    pub(crate) fn demanding_presence(self) -> Self {
        Self { demands_presence: true, ..self }
    }

    /// In a rule, makes an optional into its value.
    pub(super) fn demand(&self, expr: &mut Expr, found: Typed) -> Typed {
        if !self.demands_presence || !found.ty.is_optional() || *found.ty.required() == Type::Never {
            return found;
        }
        *expr = Expr::new(Kind::Present(Box::new(expr.clone())), expr.span);
        Typed { ty: found.ty.required().clone(), ..found }
    }

    pub(super) fn is_declared(&self, name: &str) -> bool {
        self.declared.contains_key(name) || self.locals.iter().any(|(local, _)| **local == *name)
    }

    pub(crate) fn with<T>(&mut self, name: &Name, typed: Typed, span: Span, check: impl FnOnce(&mut Self) -> T) -> T {
        // What is known to be present is kept by name, so no name may mean two things.
        if self.declared.contains_key(name) || &**name != "loop" && self.locals.iter().any(|(it, _)| it == name) {
            self.report
                .add(Problem::new(span, format!("`{name}` already means something here")).help("choose another name"));
        }
        self.locals.push((name.clone(), typed));
        let result = check(self);
        self.locals.pop();
        result
    }

    pub(crate) fn assuming<T>(&mut self, guard: &Expr, truth: bool, check: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.assumed.len();
        self.assumed.extend(guard.present_when(truth).iter().map(Expr::to_string));
        let result = check(self);
        self.assumed.truncate(before);
        result
    }

    /// What `name.field…` is. A field under a list is that field of each element.
    pub(crate) fn at_path(&self, path: &[Name]) -> Typed {
        let Some((name, fields)) = path.split_first() else { return Typed::UNKNOWN };
        let mut ty = self.declared.get(name).unwrap_or(&Type::Unknown);
        let mut origin = self.known.filled.get(name).copied().unwrap_or(Origin::Fact);
        for name in fields {
            let Some(field) = ty.innermost_record().and_then(|record| record.fields.get(name)) else { break };
            (ty, origin) = (&field.ty, if field.said { Origin::Said } else { origin });
        }
        Typed { ty: ty.clone(), origin }
    }

    pub(crate) fn fail(&mut self, problem: Problem) -> Typed {
        self.report.add(problem);
        self.doubtful = true;
        Typed::UNKNOWN
    }

    /// Checks an expression whose place wants `wanted`.
    pub(crate) fn expect(&mut self, expr: &mut Expr, wanted: &Type) -> Typed {
        let found = self.check_towards(expr, &Some(wanted.required().clone()).filter(|it| matches!(it, Type::Enum(_))));
        self.convert(expr, found, wanted)
    }

    /// Checks a `Date` or a `DateTime`.
    pub(crate) fn expect_day_or_instant(&mut self, expr: &mut Expr) -> Typed {
        let (found, zone) = (self.check(expr), self.globals.zone.clone());
        let is_instant = match &expr.kind {
            Kind::Literal(Value::Text(text)) => text.contains(':'),
            _ => matches!(found.ty.required(), Type::DateTime(_)),
        };
        self.convert(expr, found, &if is_instant { Type::DateTime(zone) } else { Type::Date(zone) })
    }

    fn check_towards(&mut self, expr: &mut Expr, towards: &Option<Type>) -> Typed {
        self.towards.clone_from(towards);
        self.check(expr)
    }

    /// Checks an expression that must not be `none`.
    pub(crate) fn value(&mut self, expr: &mut Expr) -> Typed {
        let found = self.check(expr);
        let found = self.demand(expr, found);
        if found.ty.is_optional() {
            self.can_be_none(expr);
        }
        Typed { ty: found.ty.required().clone(), ..found }
    }

    pub(super) fn can_be_none(&mut self, expr: &Expr) {
        if !self.doubtful {
            let problem = Problem::new(expr.span, format!("`{expr}` can be none here"));
            self.report.add(problem.help(format!("test `{expr} != none` first")).recurring());
        }
    }

    /// Checks a list, and gives its element.
    pub(crate) fn element(&mut self, list: &mut Expr) -> Typed {
        let found = self.value(list);
        match &found.ty {
            Type::List(element) => Typed { ty: (**element).clone(), ..found },
            Type::Unknown => found,
            Type::Map(_) => self
                .fail(Problem::new(list.span, "expected a list, found a map").help(format!("write `values({list})`"))),
            other => self.fail(Problem::new(list.span, format!("expected a list, found {other}"))),
        }
    }

    pub(crate) fn check(&mut self, expr: &mut Expr) -> Typed {
        let (name, problems) = (self.name_to_note(expr), self.report.len());
        let found = self.narrowed(expr);
        if let Some(name) = name {
            self.note_name(expr.span, name, &found, problems);
        }
        found
    }

    /// Its type, without the `?` if it is known to be present.
    fn narrowed(&mut self, expr: &mut Expr) -> Typed {
        let found = self.infer(expr);
        self.doubtful |= matches!(found.ty, Type::Unknown);
        // A value can hold the same one twice, so a few steps could make a type that no later step can walk.
        let builds = matches!(expr.kind, Kind::List(_) | Kind::Record(_) | Kind::Over(..) | Kind::Call(..));
        if builds && !found.ty.fits(MAX_BUILT_DEPTH) {
            let limits = format!("more than {MAX_BUILT_DEPTH} deep, or holds more than {} fields", Type::MAX_SIZE);
            return self.fail(Problem::new(expr.span, format!("this value is nested {limits}")));
        }
        if found.ty.is_optional() {
            let canonical = expr.to_string();
            if self.assumed.contains(&canonical) || self.known.present.contains_key(&canonical) {
                return Typed { ty: found.ty.required().clone(), ..found };
            }
        }
        found
    }

    fn infer(&mut self, expr: &mut Expr) -> Typed {
        let (span, towards) = (expr.span, self.towards.take());
        match &mut expr.kind {
            Kind::Literal(value) => Typed::fact(self.literal_type(value)),
            Kind::Var(name) => {
                let name = name.clone();
                self.global(expr, &name).unwrap_or_else(|| self.variable(&name, span))
            }
            Kind::Unresolved(name, args) => {
                let (name, args) = (name.clone(), args.clone());
                self.resolve(expr, &name, args)
            }
            Kind::Labelled(record, _) => Typed { ty: Type::TEXT, origin: self.value(record).whole() },
            Kind::Field(record, name, at) => self.field(record, name, *at),
            Kind::Index(container, index) => self.index(container, index),
            Kind::List(elements) => {
                let found = elements.iter_mut().map(|it| self.check(it)).collect();
                let element = self.unify(elements.iter_mut().collect(), found, span);
                Typed { ty: element.ty.list(), origin: element.origin }
            }
            Kind::Record(given) => {
                let (mut fields, mut origin) = (indexmap::IndexMap::new(), Origin::Fact);
                for (name, value) in given.iter_mut() {
                    let found = self.check(value);
                    origin = origin.max(found.origin);
                    if fields.insert(name.clone(), Field { ty: found.ty, said: false }).is_some() {
                        self.report.error(span, format!("`{name}` is given twice"));
                    }
                }
                let ty = Type::Record(Arc::new(Record { name: None, fields, kind: RecordKind::Plain }));
                let values = given.iter().map(|(name, value)| (name.clone(), value.span));
                self.report.see(|| Seen::Record(ty.clone(), values.collect()));
                Typed { ty, origin }
            }
            Kind::Not(inner) => self.expect(inner, &Type::Bool),
            Kind::Negate(inner) => self.quantity(inner),
            Kind::Present(inner) => self.value(inner),
            Kind::Binary(Op::In, needle, haystack) => {
                let (origin, is_lookup) = self.membership(needle, haystack);
                if is_lookup {
                    // In this form it is a presence test too.
                    let entry = Expr::new(Kind::Index(haystack.clone(), needle.clone()), span);
                    let none = Expr::new(Kind::Literal(Value::None), span);
                    expr.kind = Kind::Binary(Op::Ne, Box::new(entry), Box::new(none));
                }
                Typed { ty: Type::Bool, origin }
            }
            Kind::Binary(op, left, right) => self.binary(*op, left, right, span, towards),
            Kind::If(parts) => {
                let [condition, then, otherwise] = &mut **parts;
                let origin = self.expect(condition, &Type::Bool).origin;
                let first = self.assuming(condition, true, |checker| checker.check_towards(then, &towards));
                let second = self.assuming(condition, false, |checker| checker.check_towards(otherwise, &towards));
                let both = self.unify_towards(towards, vec![then, otherwise], vec![first, second], span);
                Typed { origin: both.origin.max(origin), ..both }
            }
            Kind::Call(function, args) => self.call(*function, args, span),
            Kind::Over(iteration, list, name, body) => self.over(*iteration, list, name, body, span),
        }
    }

    fn literal_type(&self, value: &Value) -> Type {
        match value {
            Value::None => Type::Never.optional(),
            Value::Bool(_) => Type::Bool,
            Value::Int(_) => Type::INT,
            Value::Decimal(_) => Type::DECIMAL,
            Value::Money(_) => self.money(),
            Value::Text(_) => Type::TEXT,
            Value::Date(_) => Type::Date(self.globals.zone.clone()),
            Value::Time(_) => Type::Time,
            Value::DateTime(_) => Type::DateTime(self.globals.zone.clone()),
            Value::Duration(_) => Type::Duration,
            Value::List(_) | Value::Record(_) => Type::Unknown,
        }
    }

    pub(super) fn money(&self) -> Type {
        Type::Money(self.globals.currency, Default::default())
    }

    fn variable(&mut self, name: &Name, span: Span) -> Typed {
        if let Some((_, typed)) = self.locals.iter().rfind(|(it, _)| it == name) {
            return typed.clone();
        }
        match (self.declared.get(name), self.known.filled.get(name)) {
            (Some(ty), Some(origin)) => Typed { ty: ty.clone(), origin: *origin },
            (Some(ty), None) => {
                let help = format!("put the state that fills `{name}` before this one, on every path that leads here");
                self.report.add(
                    Problem::new(span, format!("`{name}` is not filled on every path to this state"))
                        .help(help)
                        .recurring(),
                );
                Typed::fact(ty.clone())
            }
            (None, _) => {
                let shared = self.declared.keys().chain(self.globals.definitions.keys());
                let known: Vec<_> = self.locals.iter().map(|it| &it.0).chain(shared).cloned().collect();
                let problem = Problem::unknown(span, "name", name, known).recurring();
                let is_null = ["null", "nil", "None", "NULL"].contains(&&**name);
                self.fail(if is_null { problem.help("did you mean `none`?") } else { problem })
            }
        }
    }

    fn field(&mut self, record: &mut Expr, name: &Name, span: Span) -> Typed {
        let problems = self.report.len();
        let found = self.value(record);
        let field = match &found.ty {
            Type::Record(shape) => match shape.fields.get(name) {
                Some(field) => {
                    self.report.fields_read.extend(shape.name.clone().map(|record| [record, name.clone()]));
                    Typed { ty: field.ty.clone(), origin: if field.said { Origin::Said } else { found.origin } }
                }
                None => self.fail(Problem::misnamed(
                    span,
                    format!("{} has no field `{name}`", found.ty),
                    name,
                    shape.fields.keys(),
                )),
            },
            Type::Unknown => return found,
            Type::Map(_) => {
                self.fail(Problem::new(span, "a map has no fields").help(format!("write `{record}['{name}']`")))
            }
            other => self.fail(Problem::new(span, format!("{other} has no fields"))),
        };
        self.note_field(span, name, &found.ty, &field, problems);
        field
    }

    fn index(&mut self, container: &mut Expr, index: &mut Expr) -> Typed {
        let found = self.value(container);
        let (element, key) = match &found.ty {
            Type::List(element) => (element, Type::INT),
            Type::Map(element) => (element, Type::TEXT),
            Type::Unknown => return found,
            other => {
                return self.fail(Problem::new(container.span, format!("expected a list or a map, found {other}")));
            }
        };
        // A said key selects among facts: it cannot put anything of its own in the result.
        let selector = self.expect(index, &key).origin.min(Origin::Chosen);
        Typed { ty: (**element).clone().optional(), origin: found.origin.max(selector) }
    }

    /// A number, an amount or a duration.
    pub(super) fn quantity(&mut self, expr: &mut Expr) -> Typed {
        let found = self.value(expr);
        match found.ty {
            Type::Int(_) | Type::Decimal(_) | Type::Money(..) | Type::Duration | Type::Unknown => found,
            other => self.fail(Problem::new(expr.span, format!("expected a number, found {other}"))),
        }
    }

    fn binary(&mut self, op: Op, left: &mut Expr, right: &mut Expr, span: Span, towards: Option<Type>) -> Typed {
        let boolean = |origin| Typed { ty: Type::Bool, origin };
        match op {
            Op::And | Op::Or => {
                let first = self.expect(left, &Type::Bool);
                let second = self.assuming(left, op == Op::And, |checker| checker.expect(right, &Type::Bool));
                boolean(first.origin.max(second.origin))
            }
            Op::Eq | Op::Ne => {
                let found = vec![self.check(left), self.check(right)];
                self.suggest_quotes(&found[0].ty, right);
                if found.iter().any(|it| it.ty == Type::Never.optional()) {
                    return boolean(found[0].origin.max(found[1].origin));
                }
                boolean(self.unify(vec![left, right], found, span).whole())
            }
            Op::Lt | Op::Le | Op::Gt | Op::Ge => {
                let found = vec![self.value(left), self.value(right)];
                let both = self.unify(vec![left, right], found, span);
                boolean(self.ordered(both, span).origin)
            }
            Op::In => boolean(self.membership(left, right).0),
            Op::Else => {
                let first = self.check_towards(left, &towards);
                let found =
                    vec![Typed { ty: first.ty.required().clone(), ..first }, self.check_towards(right, &towards)];
                self.unify_towards(towards, vec![left, right], found, span)
            }
            Op::Add | Op::Sub | Op::Mul | Op::Div => self.arithmetic(op, left, right, span),
        }
    }

    /// The origin of `left in right`, and whether it is true exactly when `right[left]` is present.
    fn membership(&mut self, left: &mut Expr, right: &mut Expr) -> (Origin, bool) {
        let (needle, haystack) = (self.check(left), self.value(right));
        let origin = needle.whole().max(haystack.whole());
        let is_lookup = matches!(&haystack.ty, Type::Map(value) if !value.is_optional());
        match &haystack.ty {
            Type::List(_) if matches!(right.kind, Kind::List(_)) => {
                drop(self.convert(right, haystack, &needle.ty.list()))
            }
            Type::List(element) => drop(self.convert(left, needle, &(**element).clone().optional())),
            Type::Map(_) | Type::Text(_) | Type::Email | Type::Pattern(_) => {
                drop(self.convert(left, needle, &Type::TEXT))
            }
            Type::Unknown => {}
            other => self.report.error(right.span, format!("expected a list, a map or text, found {other}")),
        }
        (origin, is_lookup)
    }

    /// `status == delivered` reads a name where a value was meant.
    fn suggest_quotes(&mut self, compared: &Type, other: &Expr) {
        if let (Type::Enum(variants), Kind::Var(name)) = (compared.required(), &other.kind)
            && variants.names().any(|it| it == &**name)
        {
            self.report.explain_last(name, format!("put a value in quotes: `'{name}'`"));
        }
    }

    pub(super) fn ordered(&mut self, found: Typed, span: Span) -> Typed {
        if found.ty.is_ordered() || found.ty == Type::Unknown {
            return found;
        }
        self.fail(Problem::new(span, format!("{} has no order", found.ty)))
    }

    fn arithmetic(&mut self, op: Op, left: &mut Expr, right: &mut Expr, span: Span) -> Typed {
        use Type::{Date, DateTime, Decimal, Duration, Int, Money, Time};
        let (first, second) = (self.value(left), self.value(right));
        let origin = first.origin.max(second.origin);
        let ty = match (op, &first.ty, &second.ty) {
            (_, Type::Unknown, _) | (_, _, Type::Unknown) => Type::Unknown,
            (Op::Sub, Date(_), Date(_)) | (Op::Sub, DateTime(_), DateTime(_)) | (Op::Sub, Time, Time) => Duration,
            (Op::Mul, Duration, Int(_)) | (Op::Mul, Int(_), Duration) => Duration,
            (Op::Add | Op::Sub, Date(_) | DateTime(_), Duration) => first.ty.clone(),
            (Op::Add | Op::Sub, Duration, Duration) => Duration,
            (Op::Mul | Op::Div, Money(..), Int(_) | Decimal(_)) | (Op::Mul, Int(_) | Decimal(_), Money(..)) => {
                self.money()
            }
            (Op::Div, Money(..), Money(..)) | (Op::Div, Duration, Duration) => Type::DECIMAL,
            (Op::Add | Op::Sub | Op::Mul, Int(_), Int(_)) => Type::INT,
            (_, Int(_) | Decimal(_), Int(_) | Decimal(_)) => Type::DECIMAL,
            (Op::Add, first, second) if first.is_textual() && second.is_textual() => Type::TEXT,
            (Op::Add | Op::Sub, Money(..), _)
            | (Op::Add | Op::Sub, _, Money(..))
            | (Op::Add, Type::List(_), Type::List(_)) => {
                return self.unify(vec![left, right], vec![first, second], span);
            }
            (_, first, second) => {
                let problem = Problem::new(span, format!("`{}` does not apply to {first} and {second}", op.name()));
                return self.fail(super::convert::with_advice_on_time(problem, &[first, second]));
            }
        };
        Typed { ty, origin }
    }
}
