//! How to reach PostgreSQL: with a verified certificate, unless it is on this machine or the URL turns TLS off.

use std::sync::Arc;

use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};
use rustls_platform_verifier::BuilderVerifierExt;
use tokio::task::AbortHandle;
use tokio_postgres::config::{Host, SslMode};
use tokio_postgres::{Client, Config};
use tokio_postgres_rustls::MakeRustlsConnect;

use url::Url;

use crate::postgres::{Error, failed};

/// A URL that has been read. It displays without its user and password.
pub struct Server {
    config: Config,
    tls: MakeRustlsConnect,
    name: String,
}

impl std::fmt::Display for Server {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.name)
    }
}

fn is_local(host: &Host) -> bool {
    match host {
        Host::Tcp(name) => name == "localhost" || name.parse::<std::net::IpAddr>().is_ok_and(|it| it.is_loopback()),
        Host::Unix(_) => true,
    }
}

fn tls(is_used: bool, root: Option<String>) -> Result<MakeRustlsConnect, Error> {
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds with a C compiler alone")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let builder =
        ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions().map_err(failed)?;
    let mut roots = RootCertStore::empty();
    if let Some(path) = root.as_ref().filter(|_| is_used) {
        let unreadable = |cause: &dyn std::fmt::Display| failed(format_args!("sslrootcert {path}: {cause}"));
        for certificate in CertificateDer::pem_file_iter(path).map_err(|it| unreadable(&it))? {
            roots.add(certificate.map_err(|it| unreadable(&it))?).map_err(|it| unreadable(&it))?;
        }
    }
    let builder = match is_used && root.is_none() {
        true => builder.with_platform_verifier().map_err(failed)?,
        false => builder.with_root_certificates(roots),
    };
    Ok(MakeRustlsConnect::new(builder.with_no_client_auth()))
}

impl Server {
    pub fn parse(url: &str) -> Result<Self, Error> {
        let parsed = Url::parse(url).ok().filter(|it| matches!(it.scheme(), "postgres" | "postgresql"));
        // With an unescaped `/`, `?` or `#`, part of a password would be taken for the host or the database, and shown.
        let parsed = parsed.filter(|it| !it.path().contains('@') && it.fragment().is_none());
        let parsed = parsed.filter(|it| it.query_pairs().all(|(name, _)| !name.contains('@')));
        let mut url = parsed.ok_or_else(|| failed("the URL is not like postgres://USER:PASSWORD@HOST:PORT/DATABASE, with a password's signs percent-encoded"))?;
        let value = |name: &str| url.query_pairs().find(|it| it.0 == name).map(|it| it.1.into_owned());
        let (mode, root) = (value("sslmode"), value("sslrootcert"));
        // The library knows none of these as they are meant here. Supabase's URLs for its pooler have the last.
        let is_ours = |pair: &&str| ["sslmode=", "sslrootcert=", "pgbouncer="].iter().any(|it| pair.starts_with(it));
        let rest = url.query().unwrap_or_default().split('&').filter(|it| !is_ours(it)).collect::<Vec<_>>().join("&");
        url.set_query(Some(&*rest).filter(|it| !it.is_empty()));
        let mut config: Config = url.as_str().parse()?;
        let is_encrypted = match mode.as_deref() {
            Some("disable") => false,
            Some("require" | "verify-ca" | "verify-full") => true,
            None | Some("allow" | "prefer") => root.is_some() || !config.get_hosts().iter().all(is_local),
            Some(_) => return Err(failed("sslmode is `disable` or `verify-full`")),
        };
        if let Some(password) = std::env::var("PGPASSWORD").ok().filter(|_| config.get_password().is_none()) {
            config.password(password);
        }
        config.application_name("wf").ssl_mode(if is_encrypted { SslMode::Require } else { SslMode::Disable });
        let host = match config.get_hosts().first() {
            Some(Host::Tcp(name)) => name.clone(),
            Some(Host::Unix(folder)) => folder.display().to_string(),
            None => return Err(failed("the URL names no host")),
        };
        let (port, database) = (config.get_ports().first().unwrap_or(&5432), config.get_dbname().or(config.get_user()));
        let name = format!("{host}:{port}/{}", database.unwrap_or_default());
        Ok(Self { tls: tls(is_encrypted, root.filter(|it| it != "system"))?, config, name })
    }

    pub(crate) async fn connect(&self) -> Result<Connection, Error> {
        let (client, connection) = self.config.connect(self.tls.clone()).await?;
        // The client is what is told of a failure.
        Ok(Connection { client, task: tokio::spawn(connection).abort_handle() })
    }
}

pub(crate) struct Connection {
    pub(crate) client: Client,
    task: AbortHandle,
}

impl Drop for Connection {
    /// The task would go on waiting for a server that does not answer.
    fn drop(&mut self) {
        self.task.abort();
    }
}
