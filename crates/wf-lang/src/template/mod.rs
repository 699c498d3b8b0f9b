//! Templates. minijinja parses them; their expressions then become ours, so that they are typed like guards
//! and money stays exact. A value is only ever printed, never read as a template.

mod parse;
mod secrets;
mod translated;

use std::sync::Arc;

use crate::expr::{Checker, Fuel, Kind, Shown, Typed};
use crate::syntax::Span;
use crate::{Currency, Enum, EvalError, Expr, Field, Name, Record, RecordKind, Scope, Style, Type, Value, With};

pub(crate) use parse::parse;

#[derive(Clone, Debug, Default)]
pub struct Template {
    nodes: Vec<Node>,
    /// As its author wrote it, if users are shown it. A translation is found by this.
    original: Option<Arc<str>>,
    /// It only ever takes the place of `nodes` in what is said, so all languages run the same graph.
    translated: Option<Vec<Node>>,
    pub(crate) span: Span,
}

#[derive(Clone, Debug)]
enum Node {
    Raw(String),
    Print {
        value: Expr,
        /// The value's type, if it is an enum, which prints by its labels.
        labels: Option<Arc<Enum>>,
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
        Self { nodes: vec![Node::Raw(text)], ..Self::default() }
    }

    /// Prints `it`, which is one of these values.
    pub(crate) fn of_enum(labels: Arc<Enum>, span: Span) -> Self {
        let value = Expr::new(Kind::Var("it".into()), span);
        Self { nodes: vec![Node::Print { value, labels: Some(labels) }], span, ..Self::default() }
    }

    /// Stands in for a template that did not parse.
    pub(crate) fn is_broken(&self) -> bool {
        self.nodes.is_empty()
    }

    /// For one that the engine supplies, or that goes to a tool or an operator.
    pub(crate) fn untranslated(self) -> Self {
        Self { original: None, ..self }
    }

    /// In the user's language.
    pub fn say(&self, scope: &dyn Scope, style: Style) -> Result<String, EvalError> {
        self.render(&Styled(scope, style))
    }

    /// As it was written, with plain values.
    pub fn render(&self, scope: &dyn Scope) -> Result<String, EvalError> {
        self.run(scope, &Fuel::full())
    }

    pub(crate) fn run(&self, scope: &dyn Scope, fuel: &Fuel) -> Result<String, EvalError> {
        let mut text = String::new();
        let translated = self.translated.as_ref().filter(|_| scope.style().language.is_some());
        render(translated.unwrap_or(&self.nodes), scope, fuel, &mut text)?;
        Ok(text.trim().to_owned())
    }

    /// Its fixed words, with what `gap` gives for each value, and for `None` for each condition or loop.
    pub fn sketch(&self, gap: &dyn Fn(Option<&Expr>) -> String) -> String {
        let part = |node: &Node| match node {
            Node::Raw(text) => text.clone(),
            Node::Print { value, .. } => gap(Some(value)),
            Node::If(..) | Node::For { .. } => gap(None),
        };
        self.nodes.iter().map(part).collect()
    }

    pub(crate) fn check(&mut self, checker: &mut Checker<'_>) {
        self.check_as(self.original.is_some(), checker);
    }

    /// For one whose text an expression can take, and so pass to a tool.
    pub(crate) fn check_as_data(&mut self, checker: &mut Checker<'_>) {
        self.check_as(false, checker);
    }

    fn check_as(&mut self, is_spoken: bool, checker: &mut Checker<'_>) {
        check(&mut self.nodes, is_spoken, checker);
        self.translate(is_spoken, checker);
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
        shown(&self.nodes)
    }
}

struct Styled<'a>(&'a dyn Scope, Style);

impl Scope for Styled<'_> {
    fn get(&self, name: &str) -> Option<Value> {
        self.0.get(name)
    }

    fn currency(&self) -> Currency {
        self.0.currency()
    }

    fn style(&self) -> Style {
        self.1
    }
}

fn shown(nodes: &[Node]) -> Shown {
    let of = |node: &Node| match node {
        Node::Raw(_) => Shown::default(),
        Node::Print { value, .. } => value.shown(),
        Node::For { name, list, body, .. } => shown(body).for_each(name, list),
        Node::If(test, then, otherwise) => Shown::either(test, shown(then), shown(otherwise)),
    };
    nodes.iter().map(of).fold(Shown::default(), Shown::and)
}

fn check(nodes: &mut [Node], is_spoken: bool, checker: &mut Checker<'_>) {
    for node in nodes {
        match node {
            Node::Raw(_) => {}
            Node::Print { value, labels } => {
                checker.is_speaking = is_spoken;
                let ty = checker.value(value).ty;
                checker.by_label(value, &ty);
                checker.is_speaking = false;
                *labels = if let Type::Enum(labels) = ty { Some(labels) } else { None };
            }
            Node::If(test, then, otherwise) => {
                checker.expect(test, &Type::Bool);
                checker.assuming(test, true, |checker| check(then, is_spoken, checker));
                checker.assuming(test, false, |checker| check(otherwise, is_spoken, checker));
            }
            Node::For { name, list, body, otherwise } => {
                let element = checker.element(list);
                checker.note_bound(list.span, name, &element);
                let fields = [("index", Type::INT), ("length", Type::INT), ("first", Type::Bool), ("last", Type::Bool)];
                let fields = fields.map(|(name, ty)| (name.into(), Field { ty, said: false })).into();
                let position = Typed::fact(Type::Record(Arc::new(Record {
                    name: Some("loop".into()),
                    fields,
                    kind: RecordKind::Plain,
                })));
                checker.with(name, element, list.span, |checker| {
                    checker.with(&"loop".into(), position, list.span, |checker| check(body, is_spoken, checker));
                });
                check(otherwise, is_spoken, checker);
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
            Node::Print { value, labels } => {
                let value = value.run(scope, fuel)?;
                fuel.weigh(&value)?;
                let (printed, style) = (value.print(scope.style()), scope.style());
                fuel.burn(printed.len())?;
                let Some(labels) = labels else {
                    text.push_str(&printed);
                    continue;
                };
                match labels.variants.iter().find(|it| style.language.is_some() && *it.name == printed) {
                    Some(variant) => text.push_str(&variant.label()),
                    None => text.push_str(&printed.replace('_', " ")),
                }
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
