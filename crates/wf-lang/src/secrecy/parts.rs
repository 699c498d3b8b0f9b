//! Which parts of a value are secret, and how expressions pass that on.

use std::collections::BTreeSet;

use crate::expr::Kind;
use crate::{Expr, Function, Iteration, Json, Name, Op, Value};

/// A deeper part counts as the field that holds it, so that a loop which nests a record in itself comes to rest.
const MAX_DEPTH: usize = 4;

/// Paths of fields; the empty path is the whole value. A list has the parts of its elements.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SecretParts(BTreeSet<Vec<Name>>);

impl SecretParts {
    pub(super) fn whole() -> Self {
        Self([vec![]].into())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn is_whole(&self) -> bool {
        self.0.first().is_some_and(Vec::is_empty)
    }

    pub(crate) fn and(mut self, other: Self) -> Self {
        self.0.extend(other.0);
        if self.is_whole() { Self::whole() } else { self }
    }

    /// Of something that is computed from all of the value.
    pub(crate) fn blended(self) -> Self {
        if self.is_empty() { self } else { Self::whole() }
    }

    pub(super) fn field(&self, name: &str) -> Self {
        if self.is_whole() {
            return Self::whole();
        }
        let below = self.0.iter().filter_map(|path| path.split_first()).filter(|it| **it.0 == *name);
        Self(below.map(|it| it.1.to_vec()).collect())
    }

    /// Of a record that has the value in this field.
    pub(super) fn under(self, name: &str) -> Self {
        Self(self.0.into_iter().map(|path| [name.into()].into_iter().chain(path).take(MAX_DEPTH).collect()).collect())
    }

    pub(super) fn pick(&self, value: &Value, found: &mut Vec<Value>) {
        match value {
            _ if self.is_empty() => {}
            _ if self.is_whole() => found.push(value.clone()),
            Value::List(elements) => elements.iter().for_each(|it| self.pick(it, found)),
            Value::Record(fields) => fields.iter().for_each(|(name, it)| self.field(name).pick(it, found)),
            _ => {}
        }
    }

    /// Shows `change` each secret part that is not `null`.
    pub fn edit(&self, value: &mut Json, change: &mut impl FnMut(&mut Json)) {
        match value {
            _ if self.is_empty() || value.is_null() => {}
            _ if self.is_whole() => change(value),
            Json::Array(elements) => elements.iter_mut().for_each(|it| self.edit(it, change)),
            Json::Object(fields) => fields.iter_mut().for_each(|(name, it)| self.field(name).edit(it, change)),
            _ => {}
        }
    }
}

/// What is secret of the names that an expression can read.
#[derive(Clone, Copy)]
pub(crate) struct Known<'a> {
    /// They count as fields too.
    pub(super) marked: &'a BTreeSet<Name>,
    pub(super) variable: &'a dyn Fn(&str) -> SecretParts,
}

impl Known<'_> {
    /// Where `name` stands for each element of `list`.
    pub(crate) fn within<T>(self, name: &str, list: &Expr, work: impl FnOnce(Known<'_>) -> T) -> T {
        let element = self.of(list);
        let variable = |it: &str| if it == name { element.clone() } else { (self.variable)(it) };
        work(Known { variable: &variable, ..self })
    }

    /// A test of a secret, and its length, are no secrets: the way that a session takes tells as much.
    pub(crate) fn of(self, expr: &Expr) -> SecretParts {
        let all = || expr.children().into_iter().map(|it| self.of(it)).fold(SecretParts::default(), SecretParts::and);
        match &expr.kind {
            Kind::Var(name) => (self.variable)(name),
            Kind::Field(_, name, _) if self.marked.contains(name) => SecretParts::whole(),
            Kind::Field(record, name, _) => self.of(record).field(name),
            Kind::Index(container, index) => self.of(container).and(self.of(index).blended()),
            Kind::Record(fields) => {
                fields.iter().map(|(name, it)| self.of(it).under(name)).fold(SecretParts::default(), SecretParts::and)
            }
            Kind::If(parts) => self.of(&parts[1]).and(self.of(&parts[2])),
            Kind::Over(Iteration::Map, list, name, body) => self.within(name, list, |known| known.of(body)),
            Kind::Over(Iteration::Filter | Iteration::SortBy | Iteration::MinBy | Iteration::MaxBy, list, ..) => {
                self.of(list)
            }
            Kind::Labelled(record, label) => self.within("it", record, |known| label.secret_parts(known)),
            Kind::Call(Function::Zip, lists) => {
                let sides = lists.iter().zip(["first", "second"]).map(|(list, side)| self.of(list).under(side));
                sides.fold(SecretParts::default(), SecretParts::and)
            }
            Kind::List(_)
            | Kind::Present(_)
            | Kind::Binary(Op::Else | Op::Add, ..)
            | Kind::Call(Function::Distinct | Function::Flatten, _) => all(),
            Kind::Literal(_)
            | Kind::Not(_)
            | Kind::Over(Iteration::Any | Iteration::All, ..)
            | Kind::Call(Function::Len, _)
            | Kind::Binary(Op::Or | Op::And | Op::Eq | Op::Ne | Op::Lt | Op::Le | Op::Gt | Op::Ge | Op::In, ..) => {
                SecretParts::default()
            }
            Kind::Negate(_) | Kind::Binary(..) | Kind::Call(..) | Kind::Unresolved(..) => all().blended(),
        }
    }
}
