//! Where turns that no user waits for are sent. Requests are signed as the Standard Webhooks specification says.

use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD};
use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;
use wf_engine::Turn;

const TIMEOUT: Duration = Duration::from_secs(10);
const MIN_SECRET_BYTES: usize = 16;

type Attempt = Pin<Box<dyn Future<Output = Result<(), String>> + Send>>;

#[derive(Clone)]
pub struct Webhook(pub(crate) Arc<dyn Fn(String, Turn) -> Attempt + Send + Sync>);

fn signer(secret: &str) -> Result<Hmac<Sha256>, String> {
    // Standard Webhooks' libraries take the secret for base64 with or without its prefix and its padding.
    let encoded = secret.strip_prefix("whsec_").unwrap_or(secret).trim_end_matches('=');
    let key = STANDARD_NO_PAD
        .decode(encoded)
        .map_err(|_| "the secret is not base64; make one with `openssl rand -base64 32`")?;
    let signer = Hmac::new_from_slice(&key).ok().filter(|_| key.len() >= MIN_SECRET_BYTES);
    signer.ok_or_else(|| format!("the secret is shorter than {MIN_SECRET_BYTES} bytes, once decoded"))
}

fn signature(signer: Hmac<Sha256>, id: &str, timestamp: i64, body: &str) -> String {
    format!("v1,{}", STANDARD.encode(signer.chain_update(format!("{id}.{timestamp}.{body}")).finalize().into_bytes()))
}

impl Webhook {
    /// `deliver` gets an id that is the same for every attempt at one turn. After an error it is called again.
    pub fn new<F: Future<Output = Result<(), String>> + Send + 'static>(
        deliver: impl Fn(String, Turn) -> F + Send + Sync + 'static,
    ) -> Self {
        Self(Arc::new(move |id, turn| Box::pin(deliver(id, turn))))
    }

    /// Posts each turn as JSON. The secret is the key in base64, with or without `whsec_` before it.
    pub fn http(url: &str, secret: &str) -> Result<Self, String> {
        let (url, signer, clients) = (wf_net::http::parse(url)?, signer(secret)?, wf_net::http::Clients::default());
        let client = clients.client(&url)?.clone();
        Ok(Self::new(move |id, turn| {
            let (body, timestamp) =
                (serde_json::to_string(&turn).unwrap_or_default(), jiff::Timestamp::now().as_second());
            let request = client
                .post(url.clone())
                .timeout(TIMEOUT)
                .header(reqwest::header::CONTENT_TYPE, "application/json")
                .header("webhook-signature", signature(signer.clone(), &id, timestamp, &body))
                .header("webhook-timestamp", timestamp)
                .header("webhook-id", id)
                .body(body);
            async {
                let status = request.send().await.map_err(wf_net::http::describe)?.status();
                if status.is_success() { Ok(()) } else { Err(format!("HTTP {}", status.as_u16())) }
            }
        }))
    }
}
