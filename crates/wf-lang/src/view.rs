//! Data that users may ask questions of.

use indexmap::IndexMap;

use crate::{Name, Template, Type};

/// The built-in view of a session's writes.
pub const DONE_VIEW: &str = "done";
/// Its field for a tool's `did`. The others are amounts.
pub const WHAT: &str = "what";

#[derive(Debug)]
pub struct View {
    pub name: Name,
    /// What its rows are, for a reader.
    pub about: String,
    /// The same for the user, at the start of an answer.
    pub called: String,
    /// The flow whose result is its rows; `None` for [`DONE_VIEW`].
    pub flow: Option<Name>,
    pub fields: IndexMap<Name, Type>,
    /// How a row, `it`, is shown.
    pub label: Option<Template>,
}

impl View {
    /// The type of a field, or of a part of one, as in `options.color`.
    pub fn field(&self, path: &str) -> Option<&Type> {
        let mut steps = path.split('.');
        let first = self.fields.get(steps.next()?)?;
        steps.try_fold(first.required(), |ty, step| match ty {
            Type::Record(record) => record.fields.get(step).map(|it| it.ty.required()),
            Type::Map(element) => Some(element.required()),
            _ => None,
        })
    }
}
