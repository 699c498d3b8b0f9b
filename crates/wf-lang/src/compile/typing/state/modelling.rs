//! `Extract` and `Compose`. All that a model gives is said.

use super::{Edges, Visit};
use crate::diagnostic::Problem;
use crate::expr::{Origin, Typed};
use crate::{Compose, Extract, Product, Type};

/// Whether a value can hold somebody's own words.
fn holds_said_text(ty: &Type, is_said: bool) -> bool {
    match ty {
        Type::Text(_) => is_said,
        // Letters, digits and dashes can spell a code, but no price or link.
        Type::Pattern(pattern) => {
            let source = pattern.source.replace("\\d", "").replace("\\w", "");
            is_said && !source.chars().all(|c| c.is_alphanumeric() || "[]{}()|?*+,-_#".contains(c))
        }
        Type::Map(inner) => is_said || holds_said_text(inner, false),
        Type::List(inner) | Type::Optional(inner) => holds_said_text(inner, is_said),
        Type::Record(record) => record.fields.values().any(|it| holds_said_text(&it.ty, is_said || it.said)),
        _ => false,
    }
}

impl Visit<'_> {
    pub(super) fn extract(&mut self, extract: &mut Extract) -> Edges {
        self.expect(&mut extract.from, &Type::TEXT);
        let filled = extract.slots.iter().fold(self.facts.clone(), |facts, it| facts.assign(it, Origin::Said, false));
        let optional = extract.slots.iter().filter(|slot| self.type_of(slot).is_optional());
        let partly = optional.fold(self.facts.clone(), |facts, it| facts.assign(it, Origin::Said, false));
        extract.failed.map(|next| (next, partly)).into_iter().chain([(extract.next, filled)]).collect()
    }

    pub(super) fn compose(&mut self, compose: &mut Compose) -> Edges {
        for (name, fact) in &mut compose.facts {
            let found = self.checker.check(fact);
            if compose.is_grounded && holds_said_text(&found.ty, found.origin == Origin::Said) {
                let message = format!("`{name}` holds text that was said, so any price or link in it would be allowed");
                self.checker.report.add(Problem::new(fact.span, message).help("move it to `context`"));
            }
        }
        compose.context.iter_mut().for_each(|(_, value)| drop(self.checker.check(value)));
        self.reads.extend(compose.facts.iter().chain(&compose.context).flat_map(|it| it.1.names()));
        if let Product::Text(template) = &mut compose.product {
            template.check(&mut self.checker);
            self.reads.extend(template.names());
        }
        let Some(name) = &compose.into else { return vec![self.same(compose.next)] };
        let written = Typed { ty: compose.product.ty(), origin: Origin::Said };
        vec![(compose.next, self.stored(self.facts.clone(), name, &written, self.here()))]
    }
}
