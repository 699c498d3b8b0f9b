//! Holding a translation to its original: the same types, nothing left out, and nothing more given away.

use std::collections::BTreeSet;

use super::{Node, Template, check, parse};
use crate::diagnostic::Problem;
use crate::expr::{Checker, Function, Kind, Op};
use crate::index::Seen;
use crate::{Expr, Value};

impl Template {
    /// Notes that it is one for users, and takes up the translation that the checker has for it.
    pub(super) fn translate(&mut self, is_spoken: bool, checker: &mut Checker<'_>) {
        let Some(original) = &self.original else { return };
        if has_words(&self.nodes) {
            checker.report.texts.push((original.to_string(), self.span));
        }
        if let Some((key, text)) = checker.globals.translation.as_ref().and_then(|it| it.entry(original)) {
            checker.report.see(|| Seen::Translated { original: self.span, key: *key, text: text.span });
        }
        let Some(text) = checker.globals.translation.as_ref().and_then(|it| it.text(original)) else { return };
        let Some(Template { mut nodes, .. }) = checker.report.take(parse(text)) else { return };
        let before = checker.report.len();
        check(&mut nodes, is_spoken, checker);
        if checker.report.len() == before
            && let Some(message) = difference(&self.nodes, &nodes)
        {
            let help = "every language shows the same values, within the same `if` and `for`";
            checker.report.add(Problem::new(text.span, message).help(help));
        }
        self.translated = Some(nodes);
    }
}

fn has_words(nodes: &[Node]) -> bool {
    nodes.iter().any(|node| match node {
        Node::Raw(text) => text.contains(char::is_alphabetic),
        Node::Print { value, .. } => value.to_string().contains(['\'', '"']),
        Node::If(_, body, otherwise) | Node::For { body, otherwise, .. } => has_words(body) || has_words(otherwise),
    })
}

/// An expression in canonical form, after the tests and loops that it stands within.
type Placed = (Vec<String>, String);

/// All that a template tells, short of its words.
#[derive(Default)]
struct Outline {
    printed: BTreeSet<Placed>,
    /// Each with the values that it reads.
    tests: Vec<(Placed, Vec<String>)>,
}

fn is_words(expr: &Expr) -> bool {
    matches!(expr.kind, Kind::Literal(Value::Text(_)))
}

impl Outline {
    fn of(nodes: &[Node]) -> Self {
        let mut outline = Self::default();
        outline.nodes(nodes, &[]);
        outline
    }

    fn nodes(&mut self, nodes: &[Node], within: &[String]) {
        for node in nodes {
            match node {
                Node::Raw(_) => {}
                Node::Print { value, .. } => self.print(value, within),
                Node::If(test, then, otherwise) => {
                    let [if_so, if_not] = self.test(test, within);
                    self.nodes(then, &if_so);
                    self.nodes(otherwise, &if_not);
                }
                Node::For { name, list, body, otherwise } => {
                    self.tests.push(((within.to_vec(), format!("for {name} in {list}")), vec![list.to_string()]));
                    self.nodes(body, &[within, &[format!("for {name} in {list}")]].concat());
                    self.nodes(otherwise, &[within, &[format!("none in {list}")]].concat());
                }
            }
        }
    }

    /// Gives the places where it holds, and where it does not.
    fn test(&mut self, test: &Expr, within: &[String]) -> [Vec<String>; 2] {
        if let Kind::Not(inner) = &test.kind {
            let [if_so, if_not] = self.test(inner, within);
            return [if_not, if_so];
        }
        let reads = test.paths().into_iter().filter(|it| &*it[0] != "loop").map(|it| it.join("."));
        self.tests.push(((within.to_vec(), test.to_string()), reads.collect()));
        ["if", "unless"].map(|word| [within, &[format!("{word} {test}")]].concat())
    }

    fn print(&mut self, value: &Expr, within: &[String]) {
        match &value.kind {
            _ if is_words(value) => {}
            Kind::If(parts) => {
                let [if_so, if_not] = self.test(&parts[0], within);
                self.print(&parts[1], &if_so);
                self.print(&parts[2], &if_not);
            }
            Kind::Binary(Op::Add, left, right) if value.is_text() => {
                self.print(left, within);
                self.print(right, within);
            }
            Kind::Binary(Op::Else, optional, fallback) if is_words(fallback) => self.print(optional, within),
            Kind::Call(
                Function::Text | Function::Lower | Function::Upper | Function::Capitalize | Function::Join,
                args,
            ) => args.iter().for_each(|it| self.print(it, within)),
            _ => _ = self.printed.insert((within.to_vec(), value.to_string())),
        }
    }

    /// The tests that tell something. One of a value that is printed anyway is only grammar, as for a plural.
    fn telling_tests(&self) -> BTreeSet<Placed> {
        let is_printed = |read: &String, within: &[String]| {
            self.printed.iter().any(|(place, value)| value == read && within.starts_with(place))
        };
        let tests = self.tests.iter().filter(|((within, _), reads)| !reads.iter().all(|it| is_printed(it, within)));
        tests.map(|(placed, _)| placed.clone()).collect()
    }
}

/// What is wrong with the translation.
fn difference(original: &[Node], translated: &[Node]) -> Option<String> {
    let (original, translated) = (Outline::of(original), Outline::of(translated));
    let first = |one: &BTreeSet<Placed>, other| one.difference(other).next().map(|it| it.1.clone());
    let (tested, tests) = (original.telling_tests(), translated.telling_tests());
    if let Some(value) = first(&original.printed, &translated.printed) {
        Some(format!("this translation does not show `{value}` as the original does"))
    } else if let Some(value) = first(&translated.printed, &original.printed) {
        Some(format!("this translation shows `{value}`, and the original does not"))
    } else {
        let test = tested.symmetric_difference(&tests).next()?;
        Some(format!("only one of this translation and its original tests `{}`", test.1))
    }
}
