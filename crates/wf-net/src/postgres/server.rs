//! How to reach PostgreSQL: with a verified certificate, unless it is on this machine or the URL turns TLS off.

use std::time::Duration;

use tokio::task::AbortHandle;
use tokio_postgres::config::{Host, SslMode, TargetSessionAttrs};
use tokio_postgres::{Client, Config};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::postgres::{Error, failed, tls};

/// Of several hosts, one that does not answer is given up after this long.
const NEXT_HOST_AFTER: Duration = Duration::from_secs(2);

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

/// The part before the query, and the query. The `url` crate takes no list of hosts.
fn split(url: &str) -> Option<(&str, &str)> {
    let (head, query) = url.split_once('?').unwrap_or((url, ""));
    let rest = head.strip_prefix("postgres://").or(head.strip_prefix("postgresql://"))?;
    // With an unescaped `/`, `?` or `#`, part of a password would be taken for the host or the database, and shown.
    let strays = rest.split_once('/').is_some_and(|(_, path)| path.contains('@'))
        || query.split('&').any(|pair| pair.split('=').next().is_some_and(|name| name.contains('@')))
        || url.contains('#');
    (!strays).then_some((head, query))
}

impl Server {
    pub fn parse(url: &str) -> Result<Self, Error> {
        let unlike =
            "the URL is not like postgres://USER:PASSWORD@HOST:PORT/DATABASE, with a password's signs percent-encoded";
        let (head, query) = split(url.trim()).ok_or_else(|| failed(unlike))?;
        let (mut mode, mut files, mut target, mut rest) = (None, tls::Files::default(), None, Vec::new());
        for pair in query.split('&') {
            let Some((name, value)) = url::form_urlencoded::parse(pair.as_bytes()).next() else { continue };
            // The library knows none of these as they are meant here.
            match &*name {
                "sslmode" => mode = Some(value),
                "sslrootcert" => files.root = Some(value.into()),
                "sslcert" => files.certificate = Some(value.into()),
                "sslkey" => files.key = Some(value.into()),
                "target_session_attrs" => target = Some(value),
                // Supabase's URLs for its pooler have these.
                "pgbouncer" | "supa" => {}
                _ => rest.push(pair),
            }
        }
        // A password may hold an `@` as it is, and the library would end it at the first.
        let head = head.replacen('@', "%40", head.matches('@').count().saturating_sub(1));
        let mut config: Config = if rest.is_empty() { head } else { format!("{head}?{}", rest.join("&")) }.parse()?;
        let has_several_hosts = config.get_hosts().len() > 1;
        match target.as_deref() {
            Some("read-write" | "primary") => config.target_session_attrs(TargetSessionAttrs::ReadWrite),
            None if has_several_hosts => config.target_session_attrs(TargetSessionAttrs::ReadWrite),
            Some("read-only" | "standby") => config.target_session_attrs(TargetSessionAttrs::ReadOnly),
            None | Some("any") => &mut config,
            Some(_) => {
                return Err(failed("target_session_attrs is `read-write`, `primary`, `read-only`, `standby` or `any`"));
            }
        };
        if has_several_hosts && config.get_connect_timeout().is_none() {
            config.connect_timeout(NEXT_HOST_AFTER);
        }
        let is_encrypted = match mode.as_deref() {
            Some("disable") => false,
            Some("require" | "verify-ca" | "verify-full") => true,
            None | Some("allow" | "prefer") => {
                files.root.is_some() || files.certificate.is_some() || !config.get_hosts().iter().all(is_local)
            }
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
        Ok(Self { tls: tls::connector(is_encrypted.then_some(files))?, config, name })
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
