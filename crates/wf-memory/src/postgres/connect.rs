//! A connection to PostgreSQL: with a verified certificate, unless it is on this machine or the URL turns TLS off.

use std::sync::Arc;

use reqwest::Url;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};
use rustls_platform_verifier::BuilderVerifierExt;
use tokio_postgres::config::{Host, SslMode};
use tokio_postgres::{Client, Config};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::{Error, failed};

/// The library's own message leaves out the cause, and the server's detail may quote a row.
pub(super) fn describe(error: tokio_postgres::Error) -> Error {
    let cause = match (error.as_db_error(), std::error::Error::source(&error)) {
        (Some(refusal), _) => refusal.message().to_owned(),
        (None, Some(cause)) => format!("{error}: {cause}"),
        (None, None) => error.to_string(),
    };
    let hint = if cause.contains("UnknownIssuer") { "; add sslrootcert=FILE to the URL" } else { "" };
    failed(format_args!("PostgreSQL: {cause}{hint}"))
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

pub(super) async fn connect(url: &str) -> Result<Client, Error> {
    let parsed = Url::parse(url).ok().filter(|it| matches!(it.scheme(), "postgres" | "postgresql"));
    let mut url = parsed.ok_or_else(|| failed("the URL is not like postgres://USER:PASSWORD@HOST:PORT/DATABASE"))?;
    let value = |name: &str| url.query_pairs().find(|it| it.0 == name).map(|it| it.1.into_owned());
    let (mode, root) = (value("sslmode"), value("sslrootcert"));
    // The library knows none of these as they are meant here. Supabase's URLs for its pooler have the last.
    let is_ours = |pair: &&str| ["sslmode=", "sslrootcert=", "pgbouncer="].iter().any(|it| pair.starts_with(it));
    let rest = url.query().unwrap_or_default().split('&').filter(|it| !is_ours(it)).collect::<Vec<_>>().join("&");
    url.set_query(Some(&*rest).filter(|it| !it.is_empty()));
    let mut config: Config = url.as_str().parse().map_err(describe)?;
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
    let (client, connection) =
        config.connect(tls(is_encrypted, root.filter(|it| it != "system"))?).await.map_err(describe)?;
    // It ends with the client, which is also what is told of a failure.
    tokio::spawn(connection);
    Ok(client)
}
