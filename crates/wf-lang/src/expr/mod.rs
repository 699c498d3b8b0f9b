//! Guards and other expressions: no loops, no recursion, checked arithmetic.

mod check;
mod check_call;
mod convert;
mod defined;
mod eval;
mod eval_call;
mod noted;
mod parse;
mod presence;
mod shown;

use std::fmt;
use std::sync::Arc;

pub use check::Origin;
pub(crate) use check::{Checker, Known, Typed};
pub(crate) use defined::{Definition, Globals};
pub(crate) use eval::Fuel;
pub use eval::{EvalError, Fields, Scope, With};
pub(crate) use parse::{KEYWORDS, MAX_DEPTH, built_in_names, is_built_in, number, parse, parse_in_rule};

pub(crate) use shown::Shown;

use crate::syntax::Span;
use crate::{Name, Template, Value};

/// What `now` becomes in a checked expression. No flow can have this name, and older flows may have a `now` of their own.
pub const NOW: &str = "now()";

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Expr {
    pub kind: Kind,
    pub span: Span,
    /// The use of a definition that it has replaced: `free_bags(tier, cabin)`.
    written_as: Option<Name>,
    /// That definition's name, which is kept inside other definitions too.
    definition: Option<Name>,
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
    /// A record as text, by the label of its type.
    Labelled(Box<Expr>, Arc<Template>),
    /// A call of what is not built in. Checking replaces it with its meaning.
    Unresolved(Name, Vec<Expr>),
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

named!(Iteration {
    Any "any", All "all", Filter "filter", Map "map", SortBy "sort_by", MinBy "min_by", MaxBy "max_by",
});

named!(Function {
    Len "len", Sum "sum", Zip "zip", Keys "keys", Values "values", Distinct "distinct", Min "min", Max "max", Abs "abs",
    Round "round", Decimal "decimal", Days "days", Hours "hours", Minutes "minutes", Text "text", Lower "lower", Upper "upper",
    Capitalize "capitalize", Join "join", Flatten "flatten", Range "range", Split "split", Date "date", Time "time",
    At "at", Weekday "weekday",
});

impl Expr {
    pub(crate) fn new(kind: Kind, span: Span) -> Self {
        Self { kind, span, written_as: None, definition: None }
    }

    /// The constant, table or function whose meaning it is.
    pub fn definition(&self) -> Option<&Name> {
        self.definition.as_ref()
    }

    pub fn children(&self) -> Vec<&Expr> {
        match &self.kind {
            Kind::Literal(_) | Kind::Var(_) => vec![],
            Kind::Field(inner, ..) | Kind::Not(inner) | Kind::Negate(inner) | Kind::Present(inner) => vec![inner],
            Kind::Labelled(inner, _) => vec![inner],
            Kind::Index(left, right) | Kind::Binary(_, left, right) | Kind::Over(_, left, _, right) => {
                vec![left, right]
            }
            Kind::List(parts) | Kind::Call(_, parts) | Kind::Unresolved(_, parts) => parts.iter().collect(),
            Kind::Record(fields) => fields.iter().map(|(_, value)| value).collect(),
            Kind::If(parts) => parts.iter().collect(),
        }
    }

    fn children_mut(&mut self) -> Vec<&mut Expr> {
        match &mut self.kind {
            Kind::Literal(_) | Kind::Var(_) => vec![],
            Kind::Field(inner, ..) | Kind::Not(inner) | Kind::Negate(inner) | Kind::Present(inner) => vec![inner],
            Kind::Labelled(inner, _) => vec![inner],
            Kind::Index(left, right) | Kind::Binary(_, left, right) | Kind::Over(_, left, _, right) => {
                vec![left, right]
            }
            Kind::List(parts) | Kind::Call(_, parts) | Kind::Unresolved(_, parts) => parts.iter_mut().collect(),
            Kind::Record(fields) => fields.iter_mut().map(|(_, value)| value).collect(),
            Kind::If(parts) => parts.iter_mut().collect(),
        }
    }

    pub fn reads_now(&self) -> bool {
        self.names().iter().any(|name| **name == *NOW)
    }

    /// Whether its value moves with the clock, as `now + hours(1)` does. `now > due` changes only once.
    pub fn carries_now(&self) -> bool {
        match &self.kind {
            Kind::Var(name) => **name == *NOW,
            Kind::Binary(Op::Eq | Op::Ne | Op::Lt | Op::Le | Op::Gt | Op::Ge | Op::In, ..) => false,
            _ => self.children().into_iter().any(Expr::carries_now),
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
            let path = if **name == *NOW { "now".to_owned() } else { path.join(".") };
            if inputs.iter().all(|it| it.0 != path) {
                inputs.push((path, value.unwrap_or(Value::None)));
            }
        }
        inputs
    }

    /// Each constant, table and function that it uses, as it was written, with its value if it has one.
    pub fn definitions_used(&self, scope: &dyn Scope) -> Vec<(String, Value)> {
        match (&self.written_as, &self.kind) {
            (Some(_), Kind::Var(_)) => vec![],
            (Some(written), _) => self.eval(scope).map(|value| (written.to_string(), value)).into_iter().collect(),
            (None, _) => self.children().into_iter().flat_map(|part| part.definitions_used(scope)).collect(),
        }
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
        if let Some(written) = &self.written_as {
            return f.write_str(written);
        }
        match &self.kind {
            Kind::Labelled(inner, _) => write!(f, "<label of {inner}>"),
            Kind::Unresolved(name, args) => write!(f, "{name}({})", listed(args)),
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
