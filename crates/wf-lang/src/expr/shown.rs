//! What a reader learns from seeing an expression's value. Reading a name is not showing it: `len(note)` shows no note.

use super::{Expr, Function, Iteration, Kind, Op};
use crate::{Name, Value};

#[derive(Clone, Default)]
pub(crate) struct Shown {
    /// Each `name.field…` that is shown whole. A field under a list is that field of every element.
    pub(crate) paths: Vec<Vec<Name>>,
    /// Computed values, in canonical form.
    pub(crate) values: Vec<String>,
}

impl Shown {
    pub(crate) fn and(mut self, other: Shown) -> Shown {
        self.paths.extend(other.paths);
        self.values.extend(other.values);
        self
    }

    /// What is shown whichever way `test` goes.
    pub(crate) fn either(test: &Expr, then: Shown, otherwise: Shown) -> Shown {
        let (mut tested, mut truth) = (test, true);
        while let Kind::Not(inner) = &tested.kind {
            (tested, truth) = (inner, !truth);
        }
        let (then, otherwise) = if truth { (then, otherwise) } else { (otherwise, then) };
        // Where an optional is absent there is nothing of it to show.
        let (present, absent, optional) = match &tested.kind {
            Kind::Binary(op @ (Op::Eq | Op::Ne), value, none) if matches!(none.kind, Kind::Literal(Value::None)) => {
                if *op == Op::Ne {
                    (then, otherwise, value.path())
                } else {
                    (otherwise, then, value.path())
                }
            }
            _ => (then, otherwise, None),
        };
        let always =
            |path: &Vec<Name>| absent.paths.contains(path) || optional.as_ref().is_some_and(|it| path.starts_with(it));
        Shown {
            // The wording tells which way a flag is.
            paths: present.paths.into_iter().filter(always).chain(tested.path()).collect(),
            values: present.values.into_iter().filter(|it| absent.values.contains(it)).collect(),
        }
    }

    /// What is shown of `list`, if this is shown for each `element` of it. Nothing else counts: it may be empty.
    pub(crate) fn for_each(self, element: &Name, list: &Expr) -> Shown {
        let parts = self.paths.iter().filter_map(|path| path.strip_prefix(std::slice::from_ref(element)));
        let of = |fields: &[Name]| match (list.path(), fields) {
            (_, []) => list.shown(),
            (Some(list), _) => Shown { paths: vec![[&list, fields].concat()], values: vec![] },
            (None, _) => match (&list.kind, fields) {
                (Kind::Call(Function::Zip, sides), [side, fields @ ..]) => {
                    let list = sides.get(usize::from(&**side == "second")).and_then(Expr::path);
                    Shown { paths: list.map(|list| [&list, fields].concat()).into_iter().collect(), values: vec![] }
                }
                _ => Shown::default(),
            },
        };
        parts.map(of).fold(Shown::default(), Shown::and)
    }
}

impl Expr {
    pub(crate) fn shown(&self) -> Shown {
        use Function::{Capitalize, Decimal, Join, Lower, Text, Upper, Values, Zip};
        let parts = || self.children().into_iter().map(Expr::shown).fold(Shown::default(), Shown::and);
        let inside = match &self.kind {
            Kind::List(_)
            | Kind::Record(_)
            | Kind::Call(Text | Lower | Upper | Capitalize | Decimal | Values | Zip, _) => parts(),
            Kind::Binary(Op::Add, ..) if self.is_text() => parts(),
            Kind::Call(Join, args) => args.first().map(Expr::shown).unwrap_or_default(),
            Kind::Binary(Op::Else, value, _) => value.shown(),
            Kind::If(parts) => Shown::either(&parts[0], parts[1].shown(), parts[2].shown()),
            Kind::Over(Iteration::Map, list, element, body) => body.shown().for_each(element, list),
            Kind::Labelled(record, label) => {
                // Whatever a label prints, it tells which record is meant.
                let which = Shown { paths: vec![vec!["it".into(), "<label>".into()]], values: vec![] };
                label.shown().and(which).for_each(&"it".into(), record)
            }
            _ => Shown::default(),
        };
        inside.and(Shown { paths: self.path().into_iter().collect(), values: vec![self.to_string()] })
    }

    /// Whether its form alone proves it to be text.
    pub(crate) fn is_text(&self) -> bool {
        match &self.kind {
            Kind::Literal(Value::Text(_)) | Kind::Call(Function::Text, _) => true,
            Kind::Binary(Op::Add, left, right) => left.is_text() || right.is_text(),
            _ => false,
        }
    }
}
