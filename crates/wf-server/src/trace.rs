//! Whose `traceparent` is believed.

use axum::http::header::ORIGIN;
use axum::http::request::Parts;
use wf_trace::Parent;

use crate::access::Caller;

/// For a request that has been admitted.
pub(crate) fn parent(Parts { headers, extensions, .. }: &Parts) -> Parent {
    let Some(traceparent) = headers.get("traceparent").and_then(|it| it.to_str().ok()) else {
        return Parent::default();
    };
    let is_trusted = match extensions.get::<Caller>() {
        Some(Caller::Backend | Caller::Operator(..)) => true,
        // A page that needs no token counts as a client too.
        Some(Caller::Client) => !headers.contains_key(ORIGIN),
        _ => false,
    };
    if !is_trusted {
        return Parent::of_stranger(traceparent);
    }
    let tracestate: Vec<&str> = headers.get_all("tracestate").iter().filter_map(|it| it.to_str().ok()).collect();
    Parent::parse(traceparent, &tracestate.join(","))
}
