//! The type of a term is a claim about its value. `Unknown` claims nothing.

use std::sync::Arc;

use wf_lang::{Bounds, Field, Record, Type};

use super::{Head, Logic, Term};

pub(crate) fn may_be_none(ty: &Type) -> bool {
    matches!(ty, Type::Optional(_) | Type::Unknown | Type::Never)
}

pub(super) fn optional(ty: Type) -> Type {
    if ty.is_optional() || ty == Type::Unknown { ty } else { Type::Optional(Arc::new(ty)) }
}

pub(crate) fn element_of(container: &Type) -> Type {
    match container.required() {
        Type::List(element) | Type::Map(element) => (**element).clone(),
        _ => Type::Unknown,
    }
}

pub(super) fn is_textual(ty: &Type) -> bool {
    matches!(ty, Type::Text(_) | Type::Pattern(_) | Type::Email | Type::Enum(_))
}

/// A type that has the values of both.
pub(crate) fn widest(left: &Type, right: &Type) -> Type {
    match (left, right) {
        _ if left == right => left.clone(),
        (Type::Never, other) | (other, Type::Never) => other.clone(),
        (Type::Optional(_), _) | (_, Type::Optional(_)) => optional(widest(left.required(), right.required())),
        (Type::Int(_), Type::Int(_)) => Type::Int(Bounds::default()),
        (Type::Decimal(_), Type::Decimal(_)) => Type::Decimal(Bounds::default()),
        (Type::Money(currency, _), Type::Money(..)) => Type::Money(*currency, Bounds::default()),
        _ if is_textual(left) && is_textual(right) => Type::Text(None),
        (Type::List(left), Type::List(right)) => Type::List(Arc::new(widest(left, right))),
        (Type::Map(left), Type::Map(right)) => Type::Map(Arc::new(widest(left, right))),
        (Type::Record(left), Type::Record(right)) => {
            let field = |(name, field): (&_, &Field)| {
                let ty = right.fields.get(name).map_or(Type::Unknown, |other| widest(&field.ty, &other.ty));
                (Arc::clone(name), Field { ty, said: field.said })
            };
            Type::Record(Arc::new(Record {
                name: left.name.clone(),
                fields: left.fields.iter().map(field).collect(),
                kind: left.kind.clone(),
            }))
        }
        _ => Type::Unknown,
    }
}

impl Logic {
    /// Whether every value that `term` can have is of type `ty`.
    pub(crate) fn is_within(&self, term: Term, ty: &Type) -> bool {
        match self.head(term) {
            Head::Constant(value) => *ty == Type::Unknown || ty.admit(value).as_ref() == Ok(value),
            _ => widest(ty, self.ty(term)) == *ty,
        }
    }
}
