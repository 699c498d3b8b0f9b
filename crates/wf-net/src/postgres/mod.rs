//! Connections to PostgreSQL. Nothing here keeps state in one, so a pooler may give every transaction another.

mod pool;
mod server;
mod tls;
mod values;

pub use pool::{Lease, Pool};
pub use server::Server;
pub use tokio_postgres::types::{ToSql, Type};
pub use tokio_postgres::{Client, Error as DriverError, IsolationLevel, Row, Transaction};
pub use values::{AsText, Cell};

/// Its message holds no password, and nothing of a row.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    message: String,
    /// The connection broke, or the server gave up the transaction. Trying again may help.
    pub may_pass: bool,
}

pub fn failed(cause: impl ToString) -> Error {
    Error { message: cause.to_string(), may_pass: false }
}

impl From<tokio_postgres::Error> for Error {
    /// The library's own message leaves out the cause, and the server's detail may quote a row.
    fn from(error: tokio_postgres::Error) -> Self {
        let cause = match (error.as_db_error(), std::error::Error::source(&error)) {
            (Some(refusal), _) => refusal.message().to_owned(),
            (None, Some(cause)) => format!("{error}: {cause}"),
            (None, None) => error.to_string(),
        };
        let hint = if cause.contains("UnknownIssuer") { "; add sslrootcert=FILE to the URL" } else { "" };
        // A connection's failure, a rollback, too many connections, a shutdown, or a primary that is now a standby.
        let may_pass = error
            .code()
            .is_none_or(|it| ["08", "40", "53300", "57P", "25006"].iter().any(|class| it.code().starts_with(class)));
        Self { message: format!("{cause}{hint}"), may_pass }
    }
}
