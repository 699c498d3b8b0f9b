//! The spans of an attempt at a call, and of its HTTP requests. They hold no URL, since one can hold arguments.

use reqwest::header::HeaderMap;
use reqwest::{Method, RequestBuilder, Response};
use wf_engine::{Call, Outcome};
use wf_lang::{Tool, Via};
use wf_trace::{Span, SpanKind};

use crate::{Attempted, Route};

const OPERATION: &str = "execute_tool";

fn way(route: &Route<'_>) -> &'static str {
    match route {
        Route::Handler(_) => "closure",
        Route::Moved(_) | Route::Declared(Via::Http(_)) => "http",
        Route::Declared(Via::Sql { .. }) => "sql",
        Route::Declared(Via::Command(_)) => "command",
        Route::Declared(Via::Mcp(_)) => "mcp",
        Route::Declared(Via::File { .. }) => "file",
        Route::Declared(Via::Memory { .. }) => "memory",
        Route::Declared(Via::Search { .. } | Via::Inquire { .. }) => "catalogue",
    }
}

pub(crate) fn begin(tool: &Tool, call: &Call, route: Option<&Route<'_>>) -> Span {
    let span = Span::child(OPERATION, SpanKind::Internal);
    span.rename(format_args!("{OPERATION} {}", tool.name));
    span.set("gen_ai.operation.name", OPERATION);
    span.set_name("gen_ai.tool.name", &tool.name);
    span.set("wf.write", tool.write.is_some());
    span.set_count("wf.attempt", call.retries + 1);
    route.into_iter().for_each(|route| span.set("wf.via", way(route)));
    span
}

pub(crate) fn end(span: Span, attempted: &Attempted) {
    let (outcome, is_error) = match attempted {
        Attempted::Over(Outcome::Ok(_)) => ("ok", false),
        Attempted::Over(Outcome::Refused(_)) => ("refused", false),
        Attempted::Over(Outcome::Failed(_)) => ("failed", true),
        Attempted::Over(Outcome::Lost(_) | Outcome::Unknown(_)) | Attempted::Unanswered(_) => ("lost", true),
    };
    span.set("wf.outcome", outcome);
    if is_error {
        span.fail(outcome);
    }
    span.end();
}

/// Sends a request in a span that lasts until the answer's headers. `declared` replace any others of their names.
pub(crate) async fn send(method: &Method, request: RequestBuilder, declared: HeaderMap) -> reqwest::Result<Response> {
    let span = Span::child("HTTP", SpanKind::Client);
    span.rename(method);
    span.set_name("http.request.method", method.as_str());
    let sending = async {
        let traced = wf_trace::fields_to_pass_on().fold(request, |request, (name, value)| request.header(name, value));
        traced.headers(declared).send().await
    };
    let sent = span.around(sending).await;
    match &sent {
        Ok(response) => {
            span.set_count("http.response.status_code", response.status().as_u16());
            // Whether a 4xx is an error is the tool's to say: a 404 often means "none".
            if response.status().is_server_error() {
                span.fail(response.status().as_str());
            }
        }
        Err(error) if error.is_timeout() => span.fail("timeout"),
        Err(error) if error.is_connect() => span.fail("connect"),
        Err(_) => span.fail("_OTHER"),
    }
    span.end();
    sent
}
