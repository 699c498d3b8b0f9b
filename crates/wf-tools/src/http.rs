//! Tools over HTTP: `POST` the arguments, with an `Idempotency-Key` for a write.

use std::time::Duration;

use reqwest::{Response, StatusCode, Url};
use wf_engine::{Call, Outcome};
use wf_http::{Clients, describe};

use crate::MAX_RESULT_BYTES;

pub(crate) async fn post(clients: &Clients, url: Url, call: &Call, timeout: Duration) -> Outcome {
    let mut request = match clients.client(&url) {
        Ok(client) => client.post(url).timeout(timeout).json(&call.args),
        Err(cause) => return Outcome::Failed(cause),
    };
    if let Some(key) = &call.key {
        request = request.header("Idempotency-Key", key);
    }
    let response = match request.send().await {
        Ok(response) => response,
        // Without a connection nothing was sent.
        Err(error) if error.is_connect() || error.is_builder() => return Outcome::Failed(describe(error)),
        Err(error) => return Outcome::Lost(describe(error)),
    };
    let status = response.status();
    let may_pass = [StatusCode::REQUEST_TIMEOUT, StatusCode::CONFLICT, StatusCode::TOO_MANY_REQUESTS].contains(&status);
    match body(response).await {
        Ok(body) if status.is_success() && body.trim_ascii().is_empty() && status == StatusCode::NO_CONTENT => {
            Outcome::Ok(serde_json::Value::Null)
        }
        // 202 promises the work for later, which is not an outcome.
        Ok(body) if status.is_success() && status != StatusCode::ACCEPTED => {
            let json = serde_json::from_slice(&body);
            json.map_or_else(|error| Outcome::Lost(format!("the result is not JSON: {error}")), Outcome::Ok)
        }
        Err(cause) if status.is_success() => Outcome::Lost(cause),
        body => {
            let excerpt: String = String::from_utf8_lossy(&body.unwrap_or_default()).trim().chars().take(200).collect();
            let cause = format!("HTTP {}{}{excerpt}", status.as_u16(), if excerpt.is_empty() { "" } else { ": " });
            if status.is_client_error() && !may_pass { Outcome::Refused(cause) } else { Outcome::Lost(cause) }
        }
    }
}

async fn body(response: Response) -> Result<Vec<u8>, String> {
    let body = wf_http::body(response, MAX_RESULT_BYTES).await.map_err(describe)?;
    body.ok_or_else(|| format!("the result is larger than {} MiB", MAX_RESULT_BYTES >> 20))
}
