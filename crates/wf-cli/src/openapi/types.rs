//! Gives shapes their names, and writes the `types` of a workflow.

use std::collections::HashMap;
use std::rc::Rc;

use indexmap::IndexMap;
use wf_lang::MoneyForm;

use super::names::{free, one_line, pascal};
use super::shape::{Kind, Record, Shape, is_named_as_money};

const BUILT_IN: [&str; 12] =
    ["Bool", "Int", "Decimal", "Money", "Text", "Email", "Date", "Time", "DateTime", "Duration", "List", "Map"];

#[derive(Default)]
pub(super) struct Types {
    /// By name: what was left out of it, as comments, and its declaration.
    declared: IndexMap<String, (String, String)>,
    /// A record is kept, so that no other gets its address.
    named: HashMap<(*const Record, bool), (Rc<Record>, String)>,
    pub(super) fields_left_out: usize,
}

impl Types {
    /// A tool has one form of money. With `in_minor_units`, amounts in another are plain numbers.
    pub(super) fn written(&mut self, shape: &Shape, in_minor_units: bool) -> String {
        let required = match &shape.kind {
            Kind::Plain(name) => (*name).into(),
            Kind::Amount(MoneyForm::Number) if in_minor_units => "Decimal".into(),
            Kind::Amount(MoneyForm::Text) if in_minor_units => "Text".into(),
            Kind::Amount(_) => "Money".into(),
            Kind::Enum { name, values } => self.declare(name, String::new(), format!("OneOf({values:?})")),
            Kind::Record(record) => self.record(record, in_minor_units),
            Kind::List(inner) => format!("List<{}>", self.written(inner, in_minor_units)),
            Kind::Map(inner) => format!("Map<{}>", self.written(inner, in_minor_units)),
        };
        if shape.is_optional { required + "?" } else { required }
    }

    fn record(&mut self, record: &Rc<Record>, in_minor_units: bool) -> String {
        let key = (Rc::as_ptr(record), in_minor_units);
        if let Some((_, name)) = self.named.get(&key) {
            return name.clone();
        }
        let (mut fields, mut notes) = (Vec::new(), String::new());
        for (name, shape) in &record.fields {
            let ty = self.written(shape, in_minor_units);
            notes.extend(doubt(name, &ty).map(|it| format!("        // {it}\n")));
            fields.push(format!("{name:?}: {ty:?}"));
        }
        let note = |(field, why): &(String, String)| {
            format!("        // Left out: `{}`, since {}.\n", one_line(field), one_line(why))
        };
        let name = self.declare(
            &record.name,
            notes + &record.left_out.iter().map(note).collect::<String>(),
            format!("Record({})", table(&fields)),
        );
        self.named.insert(key, (record.clone(), name.clone()));
        name
    }

    fn declare(&mut self, wanted: &str, notes: String, declaration: String) -> String {
        let fits =
            |name: &str| !BUILT_IN.contains(&name) && self.declared.get(name).is_none_or(|it| it.1 == declaration);
        let name = free(&pascal(wanted), fits);
        if !self.declared.contains_key(&name) {
            self.fields_left_out += notes.matches("// Left out").count();
            self.declared.insert(name.clone(), (notes, declaration));
        }
        name
    }

    pub(super) fn lines(&self) -> String {
        self.declared
            .iter()
            .map(|(name, (notes, declaration))| format!("{notes}        {name:?}: {declaration},\n"))
            .collect()
    }
}

/// For a field that is named like money and has not become that.
pub(super) fn doubt(name: &str, ty: &str) -> Option<String> {
    let is_plain = ["Text", "Int", "Decimal"].contains(&ty.trim_end_matches('?'));
    (is_plain && is_named_as_money(name))
        .then(|| format!("`{name}` may be money. It can be `Money` only if it is written in the tool's `money` form."))
}

/// In braces: on one line if that is short, and otherwise filling several.
pub(super) fn table(entries: &[String]) -> String {
    const WIDTH: usize = 100;
    let whole = entries.join(", ");
    if whole.len() <= WIDTH * 3 / 4 {
        return format!("{{{whole}}}");
    }
    let mut lines: Vec<String> = Vec::new();
    for entry in entries {
        match lines.last_mut().filter(|line| line.len() + entry.len() < WIDTH) {
            Some(line) => line.push_str(&format!(" {entry},")),
            None => lines.push(format!("{entry},")),
        }
    }
    format!("{{\n            {}\n        }}", lines.join("\n            "))
}
