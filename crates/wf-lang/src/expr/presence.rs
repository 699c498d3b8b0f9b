//! What a guard's value shows to be present.

use super::{Expr, Kind, Op};
use crate::Value;

impl Expr {
    /// The optionals that hold a value whenever this guard evaluates to `truth`.
    pub(crate) fn present_when(&self, truth: bool) -> Vec<Expr> {
        let is_none = |expr: &Expr| matches!(expr.kind, Kind::Literal(Value::None));
        let is_some = |expr: &Expr| matches!(&expr.kind, Kind::Literal(value) if *value != Value::None);
        match &self.kind {
            Kind::Not(inner) => inner.present_when(!truth),
            Kind::Binary(op @ (Op::And | Op::Or), left, right) => {
                let (mut found, more) = (left.present_when(truth), right.present_when(truth));
                if (*op == Op::And) == truth {
                    found.extend(more);
                } else {
                    found.retain(|it| more.iter().any(|other| other.to_string() == it.to_string()));
                }
                found
            }
            Kind::Binary(op @ (Op::Eq | Op::Ne), left, right) => {
                let shows = |other| if (*op == Op::Eq) == truth { is_some(other) } else { is_none(other) };
                [(left, right), (right, left)]
                    .into_iter()
                    .filter(|(_, other)| shows(other))
                    .map(|it| (**it.0).clone())
                    .collect()
            }
            _ => vec![],
        }
    }
}
