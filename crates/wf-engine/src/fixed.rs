//! A `fixed` value that a new version cannot hold. It is set again, and only to what names the same person or thing.

use wf_lang::{Name, Value};

use crate::step::Engine;

fn is_same(old: &Value, new: &Value, show: &impl Fn(&Value) -> String) -> bool {
    match (old, new) {
        (Value::Record(old), Value::Record(new)) => {
            if let Some((old, new)) = old.get("id").zip(new.get("id")) {
                return is_same(old, new, show);
            }
            let shared: Vec<_> = old.iter().filter_map(|(name, old)| Some((old, new.get(name)?))).collect();
            !shared.is_empty() && shared.into_iter().all(|(old, new)| is_same(old, new, show))
        }
        (Value::Record(fields), lone) | (lone, Value::Record(fields)) => {
            fields.values().any(|field| is_same(field, lone, show))
        }
        _ => show(old) == show(new),
    }
}

impl Engine<'_> {
    /// Whether giving `name` this value would make the session another's than it was under an earlier version.
    pub(crate) fn contradicts_former(&self, name: &Name, value: &Value) -> bool {
        let declared = &self.workflow.session;
        // One whose name is gone may have been renamed to this.
        let is_for_it = |(former, old): &(&Name, &Value)| match declared.contains_key(*former) {
            true => *former == name,
            false => std::mem::discriminant(*old) == std::mem::discriminant(value),
        };
        let mut formers = self.session.former.iter().filter(is_for_it).peekable();
        let show = |value: &Value| value.display(self.workflow.currency);
        formers.peek().is_some() && !formers.any(|(_, old)| is_same(old, value, &show))
    }
}
