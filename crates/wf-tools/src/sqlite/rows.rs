//! Arguments into parameters, and rows into a result of the declared type.

use std::collections::HashMap;

use rusqlite::Statement;
use rusqlite::types::{Value, ValueRef};
use wf_lang::{Json, Name, Tool, Type};

use super::Stop;
use crate::MAX_RESULT_BYTES;
use crate::arguments::Argument;

pub(super) type Parameters = HashMap<Name, Value>;

pub(super) fn parameters(tool: &Tool, args: &Json) -> Parameters {
    let value = |ty: &Type, given: &Json| match (ty.required(), given) {
        (_, Json::Null) => Value::Null,
        (_, Json::Bool(flag)) => Value::Integer(i64::from(*flag)),
        (_, Json::Number(number)) => {
            number.as_i64().map(Value::Integer).or(number.as_f64().map(Value::Real)).unwrap_or(Value::Null)
        }
        (Type::Decimal(_), Json::String(digits)) => digits.parse().map_or(Value::Null, Value::Real),
        (_, Json::String(text)) => Value::Text(text.clone()),
        (_, nested) => serde_json::to_string(&Argument(Some(ty), nested)).map_or(Value::Null, Value::Text),
    };
    tool.params.iter().map(|(name, it)| (name.clone(), value(&it.ty, &args[&**name]))).collect()
}

pub(super) fn bind(statement: &mut Statement<'_>, args: &Parameters) -> Result<(), Stop> {
    for index in 1..=statement.parameter_count() {
        let written = statement.parameter_name(index).unwrap_or("?");
        let given = written.strip_prefix(':').and_then(|name| args.get(name));
        let value =
            given.ok_or_else(|| Stop::Failed(format!("`{written}` is not an argument; write arguments as `:name`")))?;
        statement.raw_bind_parameter(index, value)?;
    }
    Ok(())
}

/// Runs a statement. `None` if it is one that has no columns.
pub(super) fn read(statement: &mut Statement<'_>, returns: Option<&Type>) -> Result<Option<Vec<Json>>, Stop> {
    let columns: Vec<String> = statement.column_names().map(str::to_owned).collect();
    let row_type = returns.map(crate::sql::row_type);
    let (mut rows, mut found, mut size) = (statement.raw_query(), Vec::new(), 0);
    while let Some(row) = rows.next()? {
        let json = match row_type {
            None => continue,
            Some(Type::Record(record)) => {
                let declared = columns
                    .iter()
                    .enumerate()
                    .filter_map(|(index, name)| Some((index, record.fields.get_key_value(name.as_str())?)));
                declared
                    .map(|(index, (name, field))| Ok((&**name, cell(row.get_ref(index)?, &field.ty))))
                    .collect::<Result<_, Stop>>()?
            }
            Some(ty) => cell(row.get_ref(0)?, ty),
        };
        size += json.to_string().len();
        if size > MAX_RESULT_BYTES {
            return Err(Stop::Failed(crate::too_large()));
        }
        found.push(json);
    }
    Ok((!columns.is_empty()).then_some(found))
}

/// SQLite has five kinds of value, so the declared type says what a cell means.
fn cell(cell: ValueRef<'_>, ty: &Type) -> Json {
    match (cell, ty.required()) {
        (ValueRef::Null, _) => Json::Null,
        (ValueRef::Integer(flag @ (0 | 1)), Type::Bool) => Json::Bool(flag == 1),
        (ValueRef::Integer(number), Type::Text(_) | Type::Pattern(_) | Type::Enum(_)) => {
            Json::String(number.to_string())
        }
        (ValueRef::Integer(number), _) => Json::from(number),
        // Fifteen digits, as SQLite prints them: the last bits of a sum of floats are noise.
        (ValueRef::Real(number), _) => Json::from(format!("{number:.14e}").parse().unwrap_or(number)),
        (ValueRef::Text(text) | ValueRef::Blob(text), Type::Record(_) | Type::List(_) | Type::Map(_)) => {
            wf_lang::read_json(text).unwrap_or_else(|_| Json::from(String::from_utf8_lossy(text)))
        }
        (ValueRef::Text(text) | ValueRef::Blob(text), _) => Json::from(String::from_utf8_lossy(text)),
    }
}
