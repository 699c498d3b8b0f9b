//! What a failed request means: whether to try again, when, and whether it may have been billed.

use std::time::Duration;

use jiff::Timestamp;
use reqwest::StatusCode;
use reqwest::header::HeaderMap;
use wf_engine::{Failure, FailureKind};
use wf_lang::Json;

use super::{clip, failure};

/// In an error's type, code or details, in lower case.
const QUOTA: [&str; 6] =
    ["insufficient_quota", "billing_error", "credit_balance", "spend_limit", "usage_limit", "perday"];
const FILTER: [&str; 3] = ["content_filter", "content_policy", "invalid_prompt"];
/// How a message begins. Further on, it may quote the user.
const QUOTA_OPENINGS: [&str; 2] = ["your credit balance is too low", "you have reached your specified"];
const KEY_OPENINGS: [&str; 3] = ["api key", "incorrect api key", "please pass a valid api key"];
/// Anywhere.
const CONTEXT: [&str; 7] =
    ["context_length", "context length", "context_size", "context size", "context window", "too long", "token count"];
/// As for `Retry-After`.
const LONGEST_WAIT: Duration = Duration::from_secs(3_600);

pub(super) struct Setback {
    pub(super) failure: Failure,
    pub(super) next: Next,
    pub(super) retry_after: Option<Duration>,
    pub(super) may_be_billed: bool,
    /// A 400 or 422 for no known cause, so any field of the request may be it.
    pub(super) is_bad_request: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Next {
    Retry,
    /// The model works, and may answer the same request better.
    Resample,
    /// This request would fail again, and others may not.
    MoveOn,
    /// Every request would fail.
    Rest,
}

impl Setback {
    fn new(kind: FailureKind, next: Next, detail: String) -> Self {
        Self { failure: failure(kind, detail), next, retry_after: None, may_be_billed: false, is_bad_request: false }
    }

    pub(super) fn billed(kind: FailureKind, detail: String) -> Self {
        Self { may_be_billed: true, ..Self::new(kind, Next::MoveOn, detail) }
    }

    pub(super) fn misconfigured(detail: String) -> Self {
        Self::new(FailureKind::Misconfigured, Next::Rest, detail)
    }

    pub(super) fn unreachable(error: reqwest::Error) -> Self {
        let may_be_billed = !error.is_connect() && !error.is_builder();
        Self { may_be_billed, ..Self::new(FailureKind::Unavailable, Next::Retry, wf_net::http::describe(error)) }
    }
}

/// The error in a body. Gemini wraps it in an array, and Ollama's may be a bare text.
fn error_of(body: &[u8]) -> Json {
    let mut json: Json = serde_json::from_slice(body).unwrap_or_default();
    let whole = if let Some(first) = json.get_mut(0) { first } else { &mut json };
    whole.get_mut("error").map(Json::take).unwrap_or_default()
}

/// Gemini gives its wait among an error's details, as in `"41s"`, and in no header.
fn retry_delay(error: &Json) -> Option<Duration> {
    let delay = error["details"].as_array()?.iter().find_map(|detail| detail["retryDelay"].as_str())?;
    let seconds = delay.strip_suffix('s')?.parse::<f64>().ok().filter(|it| *it >= 0.0)?;
    Some(Duration::from_secs_f64(seconds.min(LONGEST_WAIT.as_secs_f64())))
}

/// A body in a line.
pub(super) fn gist(body: &[u8]) -> String {
    let (error, text) = (error_of(body), String::from_utf8_lossy(body));
    match error["message"].as_str().or(error.as_str()).unwrap_or(text.trim()) {
        "" => "it is empty".into(),
        page if page.starts_with('<') => "it is a web page".into(),
        message => clip(&message.split_whitespace().collect::<Vec<_>>().join(" "), 300),
    }
}

/// `has_answered` says that this key, name and URL have worked, so that a bare 400 or 403 is about this request.
pub(super) fn setback(
    status: StatusCode,
    headers: &HeaderMap,
    body: &[u8],
    key_variable: Option<&str>,
    has_answered: bool,
) -> Setback {
    use FailureKind::{Misconfigured, Quota, RateLimited, Refused, TooLarge, Unavailable};
    let (code, mut error, message) = (status.as_u16(), error_of(body), gist(body).to_lowercase());
    let is_providers = error.as_object_mut().and_then(|it| it.remove("message")).is_some();
    let codes = if error.is_object() { error.to_string().to_lowercase() } else { String::new() };
    let names = |words: &[&str]| words.iter().any(|word| codes.contains(word));
    let opens = |words: &[&str]| words.iter().any(|word| message.starts_with(word));
    let told = if body.is_empty() { format!("HTTP {code}") } else { format!("HTTP {code}: {}", gist(body)) };
    // What a server says of a key tends to quote it.
    let wrong_key = match key_variable {
        Some(name) => format!("HTTP {code}: the key was not accepted; check {name}"),
        None => format!("HTTP {code}: the server wants a key; name its variable in `key_env`"),
    };
    let mut is_bad_request = false;
    let (kind, next, detail) = match code {
        402 => (Quota, Next::Rest, told),
        400 | 403 | 429 if names(&QUOTA) || opens(&QUOTA_OPENINGS) => (Quota, Next::Rest, told),
        401 => (Misconfigured, Next::Rest, wrong_key),
        400 if opens(&KEY_OPENINGS) || names(&["api_key"]) => (Misconfigured, Next::Rest, wrong_key),
        400 | 403 if names(&FILTER) => (Refused, Next::MoveOn, told),
        400 if names(&CONTEXT) || CONTEXT.iter().any(|it| message.contains(it)) => (TooLarge, Next::MoveOn, told),
        413 => (TooLarge, Next::MoveOn, told),
        429 => (RateLimited, Next::Retry, told),
        408 | 409 | 500.. => (Unavailable, Next::Retry, told),
        400 | 422 => {
            is_bad_request = true;
            (if has_answered { Refused } else { Misconfigured }, Next::MoveOn, told)
        }
        // A firewall in front of the provider.
        403 if has_answered && !is_providers => (Refused, Next::MoveOn, told),
        403 => (Misconfigured, Next::Rest, format!("{told}; the key may not use this model")),
        404 => (Misconfigured, Next::Rest, format!("{told}; check the model's name and the URL")),
        ..400 => (Misconfigured, Next::Rest, format!("HTTP {code}: a redirect is not followed; check the URL")),
        _ => (Misconfigured, Next::MoveOn, told),
    };
    let next = match (next, headers.get("x-should-retry").and_then(|it| it.to_str().ok())) {
        (Next::Retry, Some("false")) => Next::MoveOn,
        (Next::MoveOn, Some("true")) => Next::Retry,
        _ => next,
    };
    let retry_after = wf_net::http::retry_after(headers, Timestamp::now()).or_else(|| retry_delay(&error));
    Setback { retry_after, is_bad_request, ..Setback::new(kind, next, detail) }
}
