//! The trace that a command, or a line of `wf run --json`, is a part of.

use std::collections::BTreeMap;

use axum::http::{HeaderMap, HeaderName, HeaderValue};
use serde_json::value::RawValue;
use wf_runtime::{Code, Error, Input};
use wf_trace::Parent;

const FIELDS: [&str; 2] = ["traceparent", "tracestate"];

/// `TRACEPARENT` and `TRACESTATE`, for a command's request to its worker.
pub(crate) fn headers_from_environment() -> HeaderMap {
    let header = |name| {
        let value = std::env::var(str::to_ascii_uppercase(name)).ok()?;
        Some((HeaderName::from_static(name), HeaderValue::try_from(value).ok()?))
    };
    FIELDS.into_iter().filter_map(header).collect()
}

/// A line has no headers, so it may have these as fields. They are taken out, and so are no part of its content.
pub(crate) fn input_with_parent(line: &[u8]) -> Result<(Input, Parent), Error> {
    let refusal = match Input::parse(line) {
        Ok(input) => return Ok((input, Parent::default())),
        Err(refusal) => refusal,
    };
    let Ok(mut fields) = Input::parse::<BTreeMap<String, Box<RawValue>>>(line) else { return Err(refusal) };
    let given = FIELDS.map(|name| fields.remove(name));
    if given.iter().all(Option::is_none) {
        return Err(refusal);
    }
    let rest = serde_json::to_vec(&fields).map_err(|error| Error::new(Code::Internal, error.to_string()))?;
    let [traceparent, tracestate] = given.map(|it| serde_json::from_str::<String>(it?.get()).ok());
    Ok((Input::parse(&rest)?, Parent::parse(&traceparent.unwrap_or_default(), &tracestate.unwrap_or_default())))
}
