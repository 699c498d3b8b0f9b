//! A tool's SQL as PostgreSQL takes it, and its rows as the tool returns them.

use wf_lang::{Json, SqlPart, Tool, Type, sql_parts};
use wf_net::postgres::{self, AsText, Cell, Row};

use crate::arguments::Argument;

const READING: [&str; 4] = ["select", "with", "values", "table"];
const CHANGING: [&str; 4] = ["insert", "update", "delete", "merge"];

#[derive(Default)]
pub(super) struct Statement {
    pub(super) sql: String,
    /// One for each place, so that each has the type that its place calls for.
    pub(super) values: Vec<(AsText, postgres::Type)>,
    /// The count of rows that the server reports for it is one of changes.
    pub(super) counts_changes: bool,
}

impl Statement {
    pub(super) fn types(&self) -> Vec<postgres::Type> {
        self.values.iter().map(|it| it.1.clone()).collect()
    }
}

fn parameter(ty: &Type, given: &Json) -> (AsText, postgres::Type) {
    let text = match given {
        Json::Null => None,
        Json::String(text) => Some(text.clone()),
        other => serde_json::to_string(&Argument(Some(ty), other)).ok(),
    };
    let bound = match ty.required() {
        Type::Bool => postgres::Type::BOOL,
        Type::Int(_) => postgres::Type::INT8,
        Type::Decimal(_) => postgres::Type::NUMERIC,
        _ => postgres::Type::UNKNOWN,
    };
    (AsText(text), bound)
}

pub(super) fn of(sql: &str, tool: &Tool, args: &Json) -> Result<Vec<Statement>, String> {
    let (mut all, mut current) = (Vec::new(), Statement::default());
    for (part, range) in sql_parts(sql) {
        match part {
            SqlPart::Semicolon => all.push(std::mem::take(&mut current)),
            SqlPart::Comment => current.sql.push(' '),
            SqlPart::Other => current.sql.push_str(&sql[range]),
            SqlPart::Parameter => {
                let name = &sql[range][1..];
                let declared = tool.params.get(name).ok_or_else(|| format!("`:{name}` is not an argument"))?;
                current.values.push(parameter(&declared.ty, &args[name]));
                current.sql.push_str(&format!("${}", current.values.len()));
            }
        }
    }
    all.push(current);
    all.retain(|it| !it.sql.trim().is_empty());
    for statement in &mut all {
        let verb = statement.sql.split(|c: char| !c.is_alphabetic()).find(|it| !it.is_empty());
        let verb = verb.unwrap_or_default().to_lowercase();
        statement.counts_changes = CHANGING.contains(&&*verb);
        let writes = statement.counts_changes || verb == "call";
        if writes && tool.write.is_none() {
            return Err("it is a `Read`, and its SQL writes".into());
        } else if !writes && !READING.contains(&&*verb) {
            return Err(format!("a tool's SQL reads and writes rows, and cannot `{verb}`"));
        }
    }
    Ok(all)
}

fn json(cell: Cell, ty: &Type) -> Json {
    let parsed = |text: String| wf_lang::read_json(&text).unwrap_or(Json::String(text));
    match (cell, ty.required()) {
        (Cell::Null, _) => Json::Null,
        (Cell::Bool(flag), _) => flag.into(),
        (Cell::Int(flag @ (0 | 1)), Type::Bool) => (flag == 1).into(),
        (Cell::Int(number), Type::Text(_) | Type::Pattern(_) | Type::Enum(_)) => number.to_string().into(),
        (Cell::Int(number), _) => number.into(),
        (Cell::Float(number), _) => number.into(),
        (Cell::Numeric(text), Type::Int(_)) | (Cell::Json(text), _) => parsed(text),
        (Cell::Text(text), Type::Record(_) | Type::List(_) | Type::Map(_)) => parsed(text),
        (Cell::Numeric(text) | Cell::Text(text), _) => text.into(),
        (Cell::List(all), ty) => all.into_iter().map(|it| json(it, crate::sql::row_type(ty))).collect(),
    }
}

pub(super) fn read(row: &Row, ty: &Type) -> Result<Json, postgres::Error> {
    let Type::Record(record) = ty else { return Ok(json(row.try_get(0)?, ty)) };
    let columns = row.columns().iter().enumerate();
    let declared = columns.filter_map(|(index, it)| Some((index, it.name(), record.fields.get(it.name())?)));
    declared.map(|(index, name, field)| Ok((name, json(row.try_get(index)?, &field.ty)))).collect()
}
