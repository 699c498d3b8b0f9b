//! Holding a translation to its original: the same types, nothing left out, and nothing more given away.

use std::collections::BTreeSet;

use super::{Node, Template, check, parse, shown};
use crate::Name;
use crate::diagnostic::Problem;
use crate::expr::Checker;

type Paths = BTreeSet<Vec<Name>>;

impl Template {
    /// Notes that it is one for users, and takes up the translation that the checker has for it.
    pub(super) fn translate(&mut self, checker: &mut Checker<'_>) {
        let Some(original) = &self.original else { return };
        if has_words(&self.nodes) {
            checker.report.texts.push((original.to_string(), self.span));
        }
        let Some(text) = checker.globals.translation.as_ref().and_then(|it| it.text(original)) else { return };
        let Some(Template { mut nodes, .. }) = checker.report.take(parse(text)) else { return };
        let before = checker.report.len();
        check(&mut nodes, checker);
        if checker.report.len() == before
            && let Some((message, help)) = difference(&self.nodes, &nodes)
        {
            checker.report.add(Problem::new(text.span, message).help(help));
        }
        self.translated = Some(nodes);
    }
}

fn has_words(nodes: &[Node]) -> bool {
    nodes.iter().any(|node| match node {
        Node::Raw(text) => text.contains(char::is_alphabetic),
        Node::Print { value, .. } => has_literal(&value.to_string()),
        Node::If(_, body, otherwise) | Node::For { body, otherwise, .. } => has_words(body) || has_words(otherwise),
    })
}

fn has_literal(expression: &str) -> bool {
    expression.contains(['\'', '"'])
}

fn collect(nodes: &[Node], printed: &mut Paths, tested: &mut Paths) {
    for node in nodes {
        match node {
            Node::Raw(_) => {}
            Node::Print { value, .. } => {
                let whole = value.shown().paths;
                for path in value.paths() {
                    let is_shown = whole.iter().any(|it| it.starts_with(&path)) || !has_literal(&value.to_string());
                    // The rest only chooses between wordings, as in `'day' if n == 1 else 'days'`.
                    _ = if is_shown { printed.insert(path) } else { tested.insert(path) };
                }
            }
            Node::If(test, body, otherwise) | Node::For { list: test, body, otherwise, .. } => {
                tested.extend(test.paths());
                collect(body, printed, tested);
                collect(otherwise, printed, tested);
            }
        }
    }
}

/// What is wrong with the translation, and how to mend it.
fn difference(original: &[Node], translated: &[Node]) -> Option<(String, &'static str)> {
    let [(printed, tested), (prints, tests)] = [original, translated].map(|nodes| {
        let (mut printed, mut tested) = Default::default();
        collect(nodes, &mut printed, &mut tested);
        (printed, tested)
    });
    let is_position = |path: &&Vec<Name>| &*path[0] == "loop";
    let mut added = prints.difference(&printed).chain(tests.difference(&tested).filter(|it| !printed.contains(*it)));
    if let Some(path) = added.find(|it| !is_position(it)) {
        let message = format!("this translation uses `{}`, and the original does not show it", path.join("."));
        return Some((message, "use only the values of the original, under the same names"));
    }
    let (shown, shows) = (shown(original), shown(translated));
    let unshown = shown.paths.iter().filter(|it| !shows.paths.contains(it)).map(|it| it.join("."));
    let unprinted = printed.difference(&prints).filter(|it| !is_position(it)).map(|it| it.join("."));
    let uncomputed = shown.values.iter().filter(|it| !has_literal(it) && !shows.values.contains(it)).cloned();
    let missing = unprinted.chain(unshown).chain(uncomputed).next()?;
    let message = format!("this translation does not show `{missing}` as the original does");
    Some((message, "a user agrees to what they are shown, so every language shows the same values"))
}
