//! Fetches one pinned file from a Hugging Face hub.

use std::error::Error;
use std::io::IsTerminal;
use std::net::IpAddr;
use std::path::Path;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use reqwest::{Client, Url};
use sha2::{Digest, Sha256};
use tokio::io::AsyncWriteExt;

use super::ModelError;
use super::pin::{Origin, Pin};

const DEFAULT_ENDPOINT: &str = "https://huggingface.co";
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const STALL_TIMEOUT: Duration = Duration::from_secs(15);
/// Ends a download that trickles without ever stalling.
const TOTAL_TIMEOUT: Duration = Duration::from_secs(2 * 60 * 60);

#[derive(Clone, Debug)]
pub(super) struct Hub {
    pub endpoint: String,
    /// How long the server may stay silent.
    pub stall: Duration,
}

impl Hub {
    pub(super) fn new(endpoint: Option<&str>) -> Hub {
        let endpoint = endpoint.map(str::trim).filter(|endpoint| !endpoint.is_empty()).unwrap_or(DEFAULT_ENDPOINT);
        Hub { endpoint: endpoint.trim_end_matches('/').to_owned(), stall: STALL_TIMEOUT }
    }

    /// On success the file at `to` is complete, verified and on disk.
    pub(super) async fn download(&self, pin: Pin, to: &Path) -> Result<(), ModelError> {
        let url = self.url(pin)?;
        let shown = without_credentials(&url);
        let folder = to.parent().unwrap_or(to);
        let failed = |cause: String| ModelError::Download { url: shown.clone(), cause, folder: folder.to_owned() };
        let broken = |error: reqwest::Error| failed(explain(error));

        let mut file = tokio::fs::File::create(to).await.map_err(ModelError::file("create", to))?;
        let mut response = self.client(&url).map_err(broken)?.get(url).send().await.map_err(broken)?;
        if !response.status().is_success() {
            return Err(failed(format!("the server answered {}", response.status())));
        }
        let progress = progress(pin, folder);
        let (mut size, mut content) = (0, Sha256::new());
        while let Some(chunk) = response.chunk().await.map_err(broken)? {
            size += chunk.len() as u64;
            if size > pin.size {
                return Err(failed(format!("the server sent more than the expected {} bytes", pin.size)));
            }
            file.write_all(&chunk).await.map_err(ModelError::file("write", to))?;
            content.update(&chunk);
            progress.inc(chunk.len() as u64);
        }
        if size < pin.size {
            return Err(failed(format!("the server sent only {size} of {} bytes", pin.size)));
        }
        if !pin.matches(content) {
            return Err(failed("what the server sent has the wrong checksum".to_owned()));
        }
        // Only `flush` reports the failure of the last write.
        file.flush().await.map_err(ModelError::file("write", to))?;
        file.sync_all().await.map_err(ModelError::file("write", to))
    }

    fn url(&self, pin: Pin) -> Result<Url, ModelError> {
        let Origin { repository, revision } = pin.origin;
        Url::parse(&format!("{}/{repository}/resolve/{revision}/{}", self.endpoint, pin.path))
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"))
            .ok_or(ModelError::Endpoint)
    }

    fn client(&self, url: &Url) -> reqwest::Result<Client> {
        // This fails only if a provider is installed already, which serves as well.
        #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but spares users a build of aws-lc")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let builder = Client::builder()
            .user_agent(concat!("wf/", env!("CARGO_PKG_VERSION")))
            .connect_timeout(CONNECT_TIMEOUT)
            .read_timeout(self.stall)
            .timeout(TOTAL_TIMEOUT);
        // A proxy cannot reach a mirror on this machine.
        let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
        let local = host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback());
        if local { builder.no_proxy() } else { builder }.build()
    }
}

fn without_credentials(url: &Url) -> String {
    let mut url = url.clone();
    let _ = (url.set_username(""), url.set_password(None));
    url.into()
}

/// The outer layers of a reqwest error say only "error sending request".
fn explain(error: reqwest::Error) -> String {
    let error = error.without_url();
    let mut root: &dyn Error = &error;
    while let Some(cause) = root.source() {
        root = cause;
    }
    match (error.is_connect(), error.is_timeout()) {
        (true, true) => "connecting timed out".to_owned(),
        (true, false) => format!("cannot connect: {root}"),
        (false, true) => "the server stopped answering".to_owned(),
        (false, false) => root.to_string(),
    }
}

fn progress(pin: Pin, folder: &Path) -> ProgressBar {
    if !std::io::stderr().is_terminal() {
        tracing::info!("downloading {} ({:.1} MB) into {}, once", pin.name, pin.size as f64 / 1e6, folder.display());
        return ProgressBar::hidden();
    }
    let style = ProgressStyle::with_template("Downloading {msg} [{wide_bar}] {decimal_bytes}/{decimal_total_bytes}")
        .map_or_else(|_| ProgressStyle::default_bar(), |style| style.progress_chars("=> "));
    ProgressBar::new(pin.size).with_style(style).with_message(pin.name).with_finish(ProgressFinish::AndClear)
}
