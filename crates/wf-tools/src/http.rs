//! Tools over HTTP: `POST` the arguments, with an `Idempotency-Key` for a write.

use std::sync::OnceLock;
use std::time::Duration;

use reqwest::{Client, Response, StatusCode, Url};
use wf_engine::{Call, Outcome};

use crate::MAX_RESULT_BYTES;

pub(crate) fn parse(url: &str) -> Result<Url, String> {
    let url = Url::parse(url).map_err(|error| format!("the URL is not valid: {error}"))?;
    if matches!(url.scheme(), "http" | "https") {
        Ok(url)
    } else {
        Err("the URL must start with http:// or https://".into())
    }
}

pub(crate) fn under(base: &Url, tool: &str) -> Url {
    let mut url = base.clone();
    if let Ok(mut path) = url.path_segments_mut() {
        path.pop_if_empty().push(tool);
    }
    url
}

/// Built on first use, because loading the system's certificates is slow, and fails where there are none.
#[derive(Default)]
pub(crate) struct Clients([OnceLock<Result<Client, String>>; 4]);

impl Clients {
    fn client(&self, url: &Url) -> Result<&Client, String> {
        let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
        let is_local = host == "localhost" || host.parse::<std::net::IpAddr>().is_ok_and(|ip| ip.is_loopback());
        let is_plain = url.scheme() == "http";
        let build = || {
            // An error only says that a provider is installed already.
            #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds with a C compiler alone")]
            let _ = rustls::crypto::ring::default_provider().install_default();
            // Following a redirect would send a write, and its arguments, somewhere that nobody declared.
            let mut builder =
                Client::builder().redirect(reqwest::redirect::Policy::none()).retry(reqwest::retry::never());
            builder = if is_local { builder.no_proxy() } else { builder };
            builder = if is_plain { builder.tls_certs_only([]) } else { builder };
            builder.build().map_err(describe)
        };
        self.0[usize::from(is_local) * 2 + usize::from(is_plain)].get_or_init(build).as_ref().map_err(String::clone)
    }

    pub(crate) async fn post(&self, url: Url, call: &Call, timeout: Duration) -> Outcome {
        let mut request = match self.client(&url) {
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
        let may_pass =
            [StatusCode::REQUEST_TIMEOUT, StatusCode::CONFLICT, StatusCode::TOO_MANY_REQUESTS].contains(&status);
        match body(response).await {
            Ok(body) if status.is_success() && body.trim_ascii().is_empty() && status == StatusCode::NO_CONTENT => {
                Outcome::Ok(serde_json::Value::Null)
            }
            // 202 promises the work for later, which is not an outcome.
            Ok(body) if status.is_success() && status != StatusCode::ACCEPTED => {
                let json = serde_json::from_slice(body.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&body));
                json.map_or_else(|error| Outcome::Lost(format!("the result is not JSON: {error}")), Outcome::Ok)
            }
            Err(cause) if status.is_success() => Outcome::Lost(cause),
            body => {
                let excerpt: String =
                    String::from_utf8_lossy(&body.unwrap_or_default()).trim().chars().take(200).collect();
                let cause = format!("HTTP {}{}{excerpt}", status.as_u16(), if excerpt.is_empty() { "" } else { ": " });
                if status.is_client_error() && !may_pass { Outcome::Refused(cause) } else { Outcome::Lost(cause) }
            }
        }
    }
}

async fn body(mut response: Response) -> Result<Vec<u8>, String> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(describe)? {
        if body.len() + chunk.len() > MAX_RESULT_BYTES {
            return Err(format!("the result is larger than {} MiB", MAX_RESULT_BYTES >> 20));
        }
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}

/// The innermost cause, and never the URL, which may hold a password.
fn describe(error: reqwest::Error) -> String {
    if error.is_timeout() {
        return "no answer in time".into();
    }
    let error = error.without_url();
    std::iter::successors(Some(&error as &dyn std::error::Error), |it| it.source())
        .last()
        .map(ToString::to_string)
        .unwrap_or_default()
}
