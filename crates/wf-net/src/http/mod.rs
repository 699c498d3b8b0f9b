//! HTTP requests that go only where they were sent, once, and whose answers are bounded.

mod retry;

pub use retry::retry_after;
use std::sync::OnceLock;

use reqwest::{Certificate, Client, Identity, Response, Url};

/// Shorter than a request's usual limit, since only so is it known that nothing was sent.
const CONNECT_LIMIT: std::time::Duration = std::time::Duration::from_secs(5);

pub fn parse(url: &str) -> Result<Url, String> {
    let url = Url::parse(url).map_err(|error| format!("the URL is not valid: {error}"))?;
    if matches!(url.scheme(), "http" | "https") {
        Ok(url)
    } else {
        Err("the URL must start with http:// or https://".into())
    }
}

/// `base` with these further segments, each encoded.
pub fn under<'a>(base: &Url, segments: impl IntoIterator<Item = &'a str>) -> Url {
    let mut url = base.clone();
    if let Ok(mut path) = url.path_segments_mut() {
        path.pop_if_empty().extend(segments);
    }
    url
}

/// Built on first use, because loading the system's certificates is slow, and fails where there are none.
#[derive(Default)]
pub struct Clients {
    built: [OnceLock<Result<Client, String>>; 4],
    /// Trusted beside the system's.
    authorities: Vec<Certificate>,
    identity: Option<Identity>,
}

impl Clients {
    pub fn trust(&mut self, pem: &[u8]) -> Result<(), String> {
        self.authorities = Certificate::from_pem_bundle(pem).map_err(describe)?;
        if self.authorities.is_empty() { Err("it holds no certificate in PEM".into()) } else { Ok(()) }
    }

    /// `pem` holds a client certificate and its key.
    pub fn identify(&mut self, pem: &[u8]) -> Result<(), String> {
        let unfit = |_| "a certificate and a key without a passphrase are needed, in PEM";
        self.identity = Some(Identity::from_pem(pem).map_err(unfit)?);
        Ok(())
    }

    pub fn client(&self, url: &Url) -> Result<&Client, String> {
        let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
        let is_local = host == "localhost" || host.parse::<std::net::IpAddr>().is_ok_and(|ip| ip.is_loopback());
        let is_plain = url.scheme() == "http";
        let build = || {
            // An error only says that a provider is installed already.
            #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds with a C compiler alone")]
            let _ = rustls::crypto::ring::default_provider().install_default();
            // Following a redirect would send a write, or a key, somewhere that nobody declared.
            let mut builder =
                Client::builder().redirect(reqwest::redirect::Policy::none()).retry(reqwest::retry::never());
            builder = if is_local { builder.no_proxy() } else { builder };
            builder = builder.user_agent(concat!("wf/", env!("CARGO_PKG_VERSION"))).connect_timeout(CONNECT_LIMIT);
            builder =
                if is_plain { builder.tls_certs_only([]) } else { builder.tls_certs_merge(self.authorities.clone()) };
            if let Some(identity) = &self.identity {
                builder = builder.identity(identity.clone());
            }
            builder.build().map_err(describe)
        };
        self.built[usize::from(is_local) * 2 + usize::from(is_plain)].get_or_init(build).as_ref().map_err(String::clone)
    }
}

/// `None` as soon as it is longer than `limit` bytes.
pub async fn body(mut response: Response, limit: usize) -> reqwest::Result<Option<Vec<u8>>> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        if body.len() + chunk.len() > limit {
            return Ok(None);
        }
        body.extend_from_slice(&chunk);
    }
    Ok(Some(body))
}

/// The innermost cause, and never the URL, which may hold a password.
pub fn describe(error: reqwest::Error) -> String {
    if error.is_timeout() {
        return "no answer in time".into();
    }
    let error = error.without_url();
    std::iter::successors(Some(&error as &dyn std::error::Error), |it| it.source())
        .last()
        .map(ToString::to_string)
        .unwrap_or_default()
}
