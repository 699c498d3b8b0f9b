//! JSON Lines, or a JSON array.

use serde_json::value::RawValue;
use serde_json::{Deserializer, Map, Value};

use super::{Cases, Lines, Problem, is_named};

pub(super) fn read(text: &str, cases: &mut Cases<'_>) -> Result<(), Problem> {
    let mut lines = Lines::of(text);
    // A raw value is a slice of the text, which gives its place.
    let mut add = |item: &RawValue| add(lines.at(item.get().as_ptr().addr() - text.as_ptr().addr()), item, cases);
    if text.trim_start().starts_with('[') {
        let items: Vec<&RawValue> = serde_json::from_str(text).map_err(|error| invalid(error.line(), &error))?;
        return items.into_iter().try_for_each(add);
    }
    let mut items = Deserializer::from_str(text).into_iter();
    while let Some(item) = items.next() {
        // An object that is left open fails on a later line, so the one that it starts on is named.
        add(item.map_err(|error| invalid(Lines::of(text).at(items.byte_offset()), &error))?)?;
    }
    Ok(())
}

fn invalid(line: usize, error: &serde_json::Error) -> Problem {
    Problem::at(line, format!("this is not valid JSON: {error}"))
}

fn add(line: usize, item: &RawValue, cases: &mut Cases<'_>) -> Result<(), Problem> {
    let refuse = |message: &str| Problem::at(line, message);
    let object: Map<String, Value> = serde_json::from_str(item.get())
        .map_err(|_| refuse(r#"expected an object such as {"text": "...", "label": "..."}"#))?;
    let field = |name: &str| {
        let mut values = object.iter().filter(|(key, _)| is_named(key, name)).map(|(_, value)| value);
        match (values.next(), values.next()) {
            (None, _) => Ok(None),
            (Some(_), Some(_)) => Err(refuse(&format!("`{name}` is given twice"))),
            (Some(Value::Null), _) => Ok(Some(String::new())),
            (Some(Value::String(text)), _) => Ok(Some(text.clone())),
            (Some(value @ (Value::Number(_) | Value::Bool(_))), _) => Ok(Some(value.to_string())),
            (Some(_), _) => Err(refuse(&format!("`{name}` must be one string"))),
        }
    };
    let (text, label) = (field("text")?.ok_or_else(|| refuse("there is no `text`"))?, field("label")?);
    // A label under another key would pass for a text that is out of scope.
    let holds_label = |(key, value): &(&String, &Value)| {
        !is_named(key, "text") && value.as_str().is_some_and(|it| cases.is_label(it))
    };
    if label.is_none()
        && let Some((key, _)) = object.iter().find(holds_label)
    {
        return Err(refuse(&format!("there is no `label`, but `{key}` holds one; rename it, or add \"label\": null")));
    }
    cases.add(line, &text, &label.unwrap_or_default())
}
