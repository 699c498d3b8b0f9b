//! The secrets that a template would print.

use super::{Node, Template};
use crate::expr::Fuel;
use crate::secrecy::{Gatherer, Known};
use crate::{Scope, SecretParts, With};

impl Template {
    /// Of the text that it makes.
    pub(crate) fn secret_parts(&self, known: Known<'_>) -> SecretParts {
        fn printed(nodes: &[Node], known: Known<'_>) -> SecretParts {
            let of = |node: &Node| match node {
                Node::Raw(_) => SecretParts::default(),
                Node::Print { value, .. } => known.of(value),
                Node::If(_, then, otherwise) => printed(then, known).and(printed(otherwise, known)),
                Node::For { name, list, body, otherwise } => {
                    known.within(name, list, |known| printed(body, known)).and(printed(otherwise, known))
                }
            };
            nodes.iter().map(of).fold(SecretParts::default(), SecretParts::and)
        }
        printed(&self.nodes, known).blended()
    }

    pub(crate) fn gather(&self, gatherer: &mut Gatherer, known: Known<'_>, scope: &dyn Scope) {
        for nodes in [&self.nodes].into_iter().chain(&self.translated) {
            gather(nodes, gatherer, known, scope, &Fuel::full());
        }
    }
}

fn gather(nodes: &[Node], gatherer: &mut Gatherer, known: Known<'_>, scope: &dyn Scope, fuel: &Fuel) {
    for node in nodes {
        match node {
            Node::Raw(_) => {}
            Node::Print { value, .. } => gatherer.expr(value, known, scope, fuel),
            // Both ways, since a test may read `loop`, which is not kept here.
            Node::If(_, then, otherwise) => {
                [then, otherwise].into_iter().for_each(|it| gather(it, gatherer, known, scope, fuel))
            }
            Node::For { name, list, body, otherwise } => {
                let Ok(elements) = list.run(scope, fuel) else { continue };
                known.within(name, list, |known| {
                    for element in elements.elements().iter().take_while(|_| fuel.burn(1).is_ok()) {
                        gather(body, gatherer, known, &With(scope, name, element), fuel);
                    }
                });
                gather(otherwise, gatherer, known, scope, fuel);
            }
        }
    }
}
