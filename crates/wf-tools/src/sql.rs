//! What tools on SQLite and on PostgreSQL have in common.

use wf_engine::Outcome;
use wf_lang::{Json, Type};

/// Why a tool's SQL gave no result. Either way its transaction is rolled back.
pub(crate) enum Stop {
    Refused(String),
    Failed(String),
}

impl From<Stop> for Outcome {
    fn from(stop: Stop) -> Self {
        match stop {
            Stop::Refused(cause) => Outcome::Refused(cause),
            Stop::Failed(cause) => Outcome::Failed(cause),
        }
    }
}

/// The type that each row is read as.
pub(crate) fn row_type(returns: &Type) -> &Type {
    if let Type::List(element) = returns.required() { element.required() } else { returns.required() }
}

/// Checked here, inside the transaction, so that a write whose result has the wrong type does not happen at all.
pub(crate) fn result(mut rows: Vec<Json>, returns: Option<&Type>) -> Result<Json, Stop> {
    let Some(ty) = returns else { return Ok(Json::Null) };
    let json = match (ty.required(), rows.len()) {
        (Type::List(_), _) => Json::Array(rows),
        (_, 0) if !ty.is_optional() => return Err(Stop::Refused("no row matched".into())),
        (_, 0 | 1) => rows.pop().unwrap_or(Json::Null),
        (_, count) => return Err(Stop::Failed(format!("the SQL gave {count} rows, and the tool returns one {ty}"))),
    };
    ty.decode(&json)
        .map(|value| value.to_json())
        .map_err(|mismatch| Stop::Failed(format!("the result has the wrong type: {mismatch}")))
}
