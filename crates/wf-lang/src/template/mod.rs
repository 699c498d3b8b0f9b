//! Templates. minijinja parses them; their expressions then become ours, so that they are typed like guards
//! and money stays exact. A value is only ever printed, never read as a template.

mod parse;
mod secrets;

use std::sync::Arc;

use crate::expr::{Checker, Fuel, Shown, Typed};
use crate::syntax::Span;
use crate::{EvalError, Expr, Field, Name, Record, RecordKind, Scope, Type, Value, With};

pub(crate) use parse::parse;

#[derive(Clone, Debug, Default)]
pub struct Template {
    nodes: Vec<Node>,
    pub(crate) span: Span,
}

#[derive(Clone, Debug)]
enum Node {
    Raw(String),
    /// An enum is printed with spaces for its underscores.
    Print {
        value: Expr,
        is_enum: bool,
    },
    If(Expr, Vec<Node>, Vec<Node>),
    For {
        name: Name,
        list: Expr,
        body: Vec<Node>,
        otherwise: Vec<Node>,
    },
}

impl Template {
    pub(crate) fn plain(text: String) -> Self {
        Self { nodes: vec![Node::Raw(text)], span: Span::default() }
    }

    /// Stands in for a template that did not parse.
    pub(crate) fn is_broken(&self) -> bool {
        self.nodes.is_empty()
    }

    pub fn render(&self, scope: &dyn Scope) -> Result<String, EvalError> {
        self.run(scope, &Fuel::full())
    }

    pub(crate) fn run(&self, scope: &dyn Scope, fuel: &Fuel) -> Result<String, EvalError> {
        let mut text = String::new();
        render(&self.nodes, scope, fuel, &mut text)?;
        Ok(text.trim().to_owned())
    }

    pub(crate) fn check(&mut self, checker: &mut Checker<'_>) {
        check(&mut self.nodes, checker);
    }

    /// Every name that it reads.
    pub(crate) fn names(&self) -> Vec<Name> {
        fn names(nodes: &[Node]) -> Vec<Name> {
            let of = |node: &Node| match node {
                Node::Raw(_) => vec![],
                Node::Print { value, .. } => value.names(),
                Node::If(test, body, otherwise) | Node::For { list: test, body, otherwise, .. } => {
                    [test.names(), names(body), names(otherwise)].concat()
                }
            };
            nodes.iter().flat_map(of).collect()
        }
        names(&self.nodes)
    }

    /// What a reader of the text sees whichever branches are taken.
    pub(crate) fn shown(&self) -> Shown {
        fn shown(nodes: &[Node]) -> Shown {
            let of = |node: &Node| match node {
                Node::Raw(_) => Shown::default(),
                Node::Print { value, .. } => value.shown(),
                Node::For { name, list, body, .. } => shown(body).for_each(name, list),
                Node::If(test, then, otherwise) => Shown::either(test, shown(then), shown(otherwise)),
            };
            nodes.iter().map(of).fold(Shown::default(), Shown::and)
        }
        shown(&self.nodes)
    }
}

fn check(nodes: &mut [Node], checker: &mut Checker<'_>) {
    for node in nodes {
        match node {
            Node::Raw(_) => {}
            Node::Print { value, is_enum } => {
                let ty = checker.value(value).ty;
                checker.by_label(value, &ty);
                *is_enum = matches!(ty, Type::Enum(_));
            }
            Node::If(test, then, otherwise) => {
                checker.expect(test, &Type::Bool);
                checker.assuming(test, true, |checker| check(then, checker));
                checker.assuming(test, false, |checker| check(otherwise, checker));
            }
            Node::For { name, list, body, otherwise } => {
                let element = checker.element(list);
                let fields = [("index", Type::INT), ("length", Type::INT), ("first", Type::Bool), ("last", Type::Bool)];
                let fields = fields.map(|(name, ty)| (name.into(), Field { ty, said: false })).into();
                let position = Typed::fact(Type::Record(Arc::new(Record {
                    name: Some("loop".into()),
                    fields,
                    kind: RecordKind::Plain,
                })));
                checker.with(name, element, list.span, |checker| {
                    checker.with(&"loop".into(), position, list.span, |checker| check(body, checker));
                });
                check(otherwise, checker);
            }
        }
    }
}

fn render(nodes: &[Node], scope: &dyn Scope, fuel: &Fuel, text: &mut String) -> Result<(), EvalError> {
    for node in nodes {
        match node {
            Node::Raw(raw) => {
                fuel.burn(raw.len())?;
                text.push_str(raw);
            }
            Node::Print { value, is_enum } => {
                let value = value.run(scope, fuel)?;
                fuel.weigh(&value)?;
                let printed = value.display(scope.currency());
                fuel.burn(printed.len())?;
                text.push_str(&if *is_enum { printed.replace('_', " ") } else { printed });
            }
            Node::If(test, then, otherwise) => {
                render(if test.test(scope, fuel)? { then } else { otherwise }, scope, fuel, text)?
            }
            Node::For { name, list, body, otherwise } => {
                let list = list.run(scope, fuel)?;
                let length = i64::try_from(list.elements().len()).map_err(|_| EvalError::Overflow)?;
                fuel.burn(list.elements().len())?;
                for (index, element) in (1..).zip(list.elements()) {
                    let position = Value::record([
                        ("index".into(), Value::Int(index)),
                        ("length".into(), Value::Int(length)),
                        ("first".into(), Value::Bool(index == 1)),
                        ("last".into(), Value::Bool(index == length)),
                    ]);
                    render(body, &With(&With(scope, name, element), "loop", &position), fuel, text)?;
                }
                if length == 0 {
                    render(otherwise, scope, fuel, text)?;
                }
            }
        }
    }
    Ok(())
}
