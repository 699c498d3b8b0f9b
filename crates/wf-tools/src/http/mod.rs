//! Tools over HTTP: a request that carries the arguments, and for a write an `Idempotency-Key`.

mod url;

use reqwest::{RequestBuilder, Response, StatusCode, Url};
use wf_engine::Outcome;
use wf_net::http::{Clients, describe};

use wf_lang::{Json, Method, Request, Tool};

use crate::answer::Attempt;
use crate::arguments::Arguments;
use crate::{Attempted, MAX_RESULT_BYTES, environment};

/// These may pass, or come while the work goes on. A proxy gives 460 or 499 for a request that was broken off.
const NO_REFUSALS: [u16; 5] = [408, 409, 429, 460, 499];
/// The work is promised, or under way for an earlier attempt, or a proxy has stopped waiting for it.
const STILL_AT_WORK: [u16; 8] = [202, 408, 409, 460, 499, 502, 504, 524];

pub(crate) enum Target<'a> {
    Declared(&'a Request),
    /// By `--tools-at`. It gets all the arguments in a `POST`, and none of the declared headers.
    Moved(Url),
}

/// Finds a missing variable or a bad URL.
pub(crate) fn check(request: &Request) -> Result<(), String> {
    let args: Json =
        request.query.iter().chain([&request.path]).flat_map(|it| it.arguments()).map(|it| (&**it, "1")).collect();
    environment::headers(&request.headers).and_then(|_| url::of(request, &args)).map(drop)
}

fn build(clients: &Clients, target: &Target<'_>, tool: &Tool, args: &Json) -> Result<RequestBuilder, String> {
    let request = match target {
        Target::Moved(url) => return Ok(clients.client(url)?.post(url.clone()).json(&Arguments(tool, args))),
        Target::Declared(request) => request,
    };
    let method = match request.method {
        Method::Get => reqwest::Method::GET,
        Method::Post => reqwest::Method::POST,
        Method::Put => reqwest::Method::PUT,
        Method::Patch => reqwest::Method::PATCH,
        Method::Delete => reqwest::Method::DELETE,
    };
    let url = url::of(request, args)?;
    let built = clients.client(&url)?.request(method, url).headers(environment::headers(&request.headers)?);
    // To a `PATCH`, a null would mean that the field is to be cleared.
    let is_sent = |(name, value): &(&String, &Json)| {
        !(request.places(name) || value.is_null() && request.method == Method::Patch)
    };
    let body: Json =
        args.as_object().into_iter().flatten().filter(is_sent).map(|(name, it)| (name, it.clone())).collect();
    Ok(if request.method.has_body() { built.json(&Arguments(tool, &body)) } else { built })
}

pub(crate) async fn call(clients: &Clients, target: Target<'_>, attempt: Attempt<'_>) -> Attempted {
    let Attempt { tool, call, .. } = attempt;
    let declared = if let Target::Declared(request) = target { Some(request) } else { None };
    if let Some(name) = declared.and_then(|request| url::straying(request, &call.args)) {
        return Attempted::Over(Outcome::Refused(format!("`{name}` is empty, or would lead to another path")));
    }
    let mut request = match build(clients, &target, tool, &call.args) {
        Ok(request) => request.timeout(crate::timeout(tool)),
        Err(cause) => return Attempted::Over(Outcome::Failed(cause)),
    };
    if let Some(key) = &call.key {
        request = request.header("Idempotency-Key", key);
    }
    let response = match request.send().await {
        Ok(response) => response,
        // Without a connection nothing was sent.
        Err(error) if error.is_connect() || error.is_builder() => {
            return Attempted::Over(Outcome::Failed(describe(error)));
        }
        Err(error) => return Attempted::Unanswered(describe(error)),
    };
    let status = response.status();
    // 202 promises the work for later, which is not an outcome.
    let is_done = status.is_success() && status != StatusCode::ACCEPTED;
    let is_tried_again =
        call.retries + 1 < tool.attempts && tool.write.as_ref().is_none_or(|it| it.idempotent_for.is_some());
    let pause = wf_net::http::retry_after(response.headers(), jiff::Timestamp::now()).filter(|_| {
        is_tried_again && [StatusCode::TOO_MANY_REQUESTS, StatusCode::SERVICE_UNAVAILABLE].contains(&status)
    });
    let body = body(response).await;
    if let Some(pause) = pause {
        tokio::time::sleep(pause.min(crate::timeout(tool))).await;
    }
    let outcome = match body {
        _ if declared.is_some_and(|it| it.none_on.contains(&status.as_u16())) => Outcome::Ok(Json::Null),
        Ok(body)
            if body.trim_ascii().is_empty()
                && (status == StatusCode::NO_CONTENT || is_done && tool.returns.is_none()) =>
        {
            attempt.answered(Json::Null)
        }
        Ok(body) if is_done => crate::parsed(&body, attempt),
        Err(cause) if status.is_success() => Outcome::Lost(cause),
        body => {
            let excerpt = String::from_utf8_lossy(&body.unwrap_or_default()).trim().to_owned();
            let cause = format!("HTTP {}{}{excerpt}", status.as_u16(), if excerpt.is_empty() { "" } else { ": " });
            if status.is_client_error() && !NO_REFUSALS.contains(&status.as_u16()) {
                Outcome::Refused(cause)
            } else {
                Outcome::Lost(cause)
            }
        }
    };
    match outcome {
        Outcome::Lost(cause) if STILL_AT_WORK.contains(&status.as_u16()) => Attempted::Unanswered(cause),
        outcome => Attempted::Over(outcome),
    }
}

async fn body(response: Response) -> Result<Vec<u8>, String> {
    let body = wf_net::http::body(response, MAX_RESULT_BYTES).await.map_err(describe)?;
    body.map(|body| wf_lang::without_bom(&body).to_vec()).ok_or_else(crate::too_large)
}
