//! What typing tells the [index](crate::index). It does nothing unless an editor has asked for one.

use super::{Checker, Expr, Kind, Typed};
use crate::index::{self, Binding, CURSOR, Held, Offer, Seen, Symbol};
use crate::syntax::Span;
use crate::{Enum, Name, Type};

impl Checker<'_> {
    /// The name that an expression is or calls. Checking may replace it with its meaning.
    pub(super) fn name_to_note(&mut self, expr: &Expr) -> Option<(Name, Option<Binding>)> {
        let name = match &expr.kind {
            _ if !self.report.is_indexing() => return None,
            Kind::Var(name) => name,
            Kind::Unresolved(name, _) if self.globals.definitions.contains_key(name) => {
                return Some((name.clone(), Some(Binding::Definition)));
            }
            _ => return None,
        };
        if **name == *CURSOR {
            let locals = self.locals.iter().map(|(name, typed)| (name, &typed.ty));
            let offer =
                |(name, ty): (&Name, &Type)| Offer { kind: index::Kind::Value, name: name.clone(), ty: ty.clone() };
            let offers = locals.chain(self.declared).map(offer).collect();
            self.report.see(|| Seen::Cursor(offers));
        }
        let binding = if self.locals.iter().any(|(local, _)| local == name) {
            Some(Binding::Local)
        } else if self.is_declared(name) {
            Some(Binding::Around)
        } else {
            self.globals.definitions.contains_key(name).then_some(Binding::Definition)
        };
        Some((name.clone(), binding))
    }

    /// `problems` is how many there were before it was checked.
    fn held(&self, typed: &Typed, problems: usize) -> Held {
        Held::new(typed, !self.doubtful && self.report.len() == problems)
    }

    pub(super) fn note_name(
        &mut self,
        span: Span,
        (name, binding): (Name, Option<Binding>),
        typed: &Typed,
        problems: usize,
    ) {
        // `now` is declared nowhere, as `it` is not. Any other such name may be filled by a state that has a mistake.
        let binding = binding.unwrap_or(if &*name == "now" { Binding::Local } else { Binding::Around });
        let held = self.held(typed, problems);
        self.report.see(|| Seen::Name { span, name, binding, held });
    }

    pub(super) fn note_field(&mut self, span: Span, name: &Name, record: &Type, typed: &Typed, problems: usize) {
        if !self.report.is_indexing() {
            return;
        }
        if **name == *CURSOR {
            let fields = if let Type::Record(record) = record { Some(&record.fields) } else { None };
            let offers = fields.into_iter().flatten().map(|(name, field)| Offer {
                kind: index::Kind::Field,
                name: name.clone(),
                ty: field.ty.clone(),
            });
            self.report.see(|| Seen::Cursor(offers.collect()));
        }
        let held = self.held(typed, problems);
        self.report.see(|| Seen::Field { span, name: name.clone(), record: record.clone(), held });
    }

    pub(super) fn note_variant(&mut self, span: Span, name: &str, of: &std::sync::Arc<Enum>) {
        if name == CURSOR {
            let offer =
                |name: &str| Offer { kind: index::Kind::Variant, name: name.into(), ty: Type::Enum(of.clone()) };
            self.report.see(|| Seen::Cursor(of.names().map(offer).collect()));
        }
        self.report.see(|| Seen::Symbol(span, Symbol::new(index::Kind::Variant, &of.name, name)));
    }

    /// `name` is declared just before `span`, though nothing may use it.
    pub(crate) fn note_bound(&mut self, span: Span, name: &Name, typed: &Typed) {
        let is_sure = !self.doubtful;
        self.report.see(|| Seen::Bound { span, name: name.clone(), held: Held::new(typed, is_sure) });
    }

    pub(super) fn note_fit(&mut self, found: &Type, wanted: &Type) {
        self.report.see(|| Seen::Fits(found.clone(), wanted.clone()));
    }

    /// The state at `state` puts a value in `name`.
    pub(crate) fn note_filled(&mut self, state: Span, name: &Name, typed: &Typed) {
        let is_sure = !self.doubtful;
        self.report.see(|| Seen::Filled { state, name: name.clone(), held: Held::new(typed, is_sure) });
    }
}
