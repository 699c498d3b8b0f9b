//! Guards and other expressions: no loops, no user functions, checked arithmetic.

mod check;
mod check_call;
mod convert;
mod eval;
mod eval_call;
mod parse;
mod presence;
mod shown;

use std::fmt;

pub use check::Origin;
pub(crate) use check::{Checker, Known, Typed};
pub(crate) use eval::Fuel;
pub use eval::{EvalError, Fields, Scope, With};
pub(crate) use parse::{KEYWORDS, MAX_DEPTH, number, parse, parse_in_rule, parse_lookup};

pub(crate) use shown::Shown;

use crate::syntax::Span;
use crate::{Name, Value};

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Expr {
    pub kind: Kind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Kind {
    Literal(Value),
    Var(Name),
    Field(Box<Expr>, Name, Span),
    Index(Box<Expr>, Box<Expr>),
    List(Vec<Expr>),
    Record(Vec<(Name, Expr)>),
    Not(Box<Expr>),
    Negate(Box<Expr>),
    /// An optional that a rule uses as a value. If it is `none`, the rule does not hold.
    Present(Box<Expr>),
    Binary(Op, Box<Expr>, Box<Expr>),
    If(Box<[Expr; 3]>),
    Call(Function, Vec<Expr>),
    /// `filter(list, name => body)` and its like.
    Over(Iteration, Box<Expr>, Name, Box<Expr>),
}

macro_rules! named {
    ($name:ident { $($variant:ident $text:literal),* $(,)? }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name { $($variant),* }

        impl $name {
            pub(crate) const ALL: &[$name] = &[$($name::$variant),*];

            pub(crate) fn name(self) -> &'static str {
                match self { $($name::$variant => $text),* }
            }

            pub(crate) fn named(name: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|it| it.name() == name)
            }
        }
    };
}

named!(Op {
    Or "||", And "&&", Eq "==", Ne "!=", Lt "<", Le "<=", Gt ">", Ge ">=", In "in", Else "??",
    Add "+", Sub "-", Mul "*", Div "/",
});

named!(Iteration { Any "any", All "all", Filter "filter", Map "map" });

named!(Function {
    Len "len", Sum "sum", Zip "zip", Keys "keys", Values "values", Distinct "distinct", Min "min", Max "max", Abs "abs",
    Round "round", Decimal "decimal", Days "days", Hours "hours", Minutes "minutes", Text "text", Lower "lower", Upper "upper",
    Capitalize "capitalize", Join "join", Flatten "flatten",
});

impl Expr {
    pub(crate) fn new(kind: Kind, span: Span) -> Self {
        Self { kind, span }
    }

    pub fn children(&self) -> Vec<&Expr> {
        match &self.kind {
            Kind::Literal(_) | Kind::Var(_) => vec![],
            Kind::Field(inner, ..) | Kind::Not(inner) | Kind::Negate(inner) | Kind::Present(inner) => vec![inner],
            Kind::Index(left, right) | Kind::Binary(_, left, right) | Kind::Over(_, left, _, right) => {
                vec![left, right]
            }
            Kind::List(parts) | Kind::Call(_, parts) => parts.iter().collect(),
            Kind::Record(fields) => fields.iter().map(|(_, value)| value).collect(),
            Kind::If(parts) => parts.iter().collect(),
        }
    }

    fn height(&self) -> usize {
        1 + self.children().into_iter().map(Expr::height).max().unwrap_or(0)
    }

    /// `-self`. A negative number stays a literal, so that it can take the type of its place.
    pub(crate) fn negated(self) -> Kind {
        match self.kind {
            Kind::Literal(Value::Int(number)) => Kind::Literal(Value::Int(-number)),
            Kind::Literal(Value::Decimal(number)) => Kind::Literal(Value::Decimal(-number)),
            _ => Kind::Negate(Box::new(self)),
        }
    }

    /// This expression as a name and the fields under it, if that is all it is.
    pub(crate) fn path(&self) -> Option<Vec<Name>> {
        match &self.kind {
            Kind::Var(name) => Some(vec![name.clone()]),
            Kind::Field(inner, field, _) => inner.path().map(|path| [path, vec![field.clone()]].concat()),
            _ => None,
        }
    }

    /// Every `name.field…` that it reads, apart from its own lambda parameters.
    pub(crate) fn paths(&self) -> Vec<Vec<Name>> {
        if let Kind::Over(_, list, bound, body) = &self.kind {
            let free = body.paths().into_iter().filter(|path| path.first() != Some(bound));
            return list.paths().into_iter().chain(free).collect();
        }
        self.path().map_or_else(|| self.children().into_iter().flat_map(Expr::paths).collect(), |path| vec![path])
    }

    /// Each `name.field…` that it reads, once, with its value.
    pub fn inputs(&self, scope: &dyn Scope) -> Vec<(String, Value)> {
        let mut inputs: Vec<(String, Value)> = Vec::new();
        for path in self.paths() {
            let Some((name, fields)) = path.split_first() else { continue };
            let value = fields.iter().fold(scope.get(name), |value, field| value?.field(field).cloned());
            let path = path.join(".");
            if inputs.iter().all(|it| it.0 != path) {
                inputs.push((path, value.unwrap_or(Value::None)));
            }
        }
        inputs
    }

    /// The names that it reads.
    pub fn names(&self) -> Vec<Name> {
        self.paths().into_iter().filter_map(|path| path.into_iter().next()).collect()
    }
}

/// A canonical form: two expressions print alike only if they compute the same.
impl fmt::Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let listed = |parts: &[Expr]| parts.iter().map(Expr::to_string).collect::<Vec<_>>().join(", ");
        match &self.kind {
            Kind::Literal(value) => write!(f, "{}", value.to_json()),
            Kind::Var(name) => f.write_str(name),
            Kind::Field(inner, field, _) => write!(f, "{inner}.{field}"),
            Kind::Index(inner, index) => write!(f, "{inner}[{index}]"),
            Kind::List(elements) => write!(f, "[{}]", listed(elements)),
            Kind::Record(fields) => {
                let fields: Vec<_> = fields.iter().map(|(name, value)| format!("{name}: {value}")).collect();
                write!(f, "{{{}}}", fields.join(", "))
            }
            Kind::Not(inner) => write!(f, "!{inner}"),
            Kind::Negate(inner) => write!(f, "-{inner}"),
            Kind::Present(inner) => inner.fmt(f),
            Kind::Binary(op, left, right) => write!(f, "({left} {} {right})", op.name()),
            Kind::If(parts) => write!(f, "(if {} then {} else {})", parts[0], parts[1], parts[2]),
            Kind::Call(function, args) => write!(f, "{}({})", function.name(), listed(args)),
            Kind::Over(iteration, list, name, body) => write!(f, "{}({list}, {name} => {body})", iteration.name()),
        }
    }
}
