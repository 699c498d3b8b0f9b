//! Creating and opening a database file.

use std::fs;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::{Connection, OpenFlags};

use super::{Database, Limit};

const BUSY_TIMEOUT: Duration = Duration::from_secs(5);

pub(super) fn open(path: &Path, setup: Option<&str>) -> Result<Database, String> {
    if !path.try_exists().map_err(|error| error.to_string())? {
        let setup = setup.ok_or("the file does not exist, and the database has no `setup` to create it with")?;
        create(path, setup)?;
    }
    connect(path).map_err(|error| error.to_string())
}

/// Built under another name, so that a setup which fails or is killed leaves no half-made database.
fn create(path: &Path, setup: &str) -> Result<(), String> {
    let draft = path.with_extension("draft");
    let build = || -> Result<(), Box<dyn std::error::Error>> {
        // Workers that share a journal may share this folder too.
        let folder = fs::File::open(path.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(Path::new(".")))?;
        folder.lock()?;
        if path.try_exists()? {
            return Ok(());
        }
        fs::write(&draft, [])?;
        let connection = Connection::open(&draft)?;
        connection.execute_batch("pragma journal_mode = off; pragma synchronous = off; pragma foreign_keys = on")?;
        connection.execute_batch(setup).map_err(|error| match error {
            rusqlite::Error::SqlInputError { msg, sql, offset, .. } => {
                let before = setup.len().saturating_sub(sql.len()) + usize::try_from(offset).unwrap_or(0);
                format!(
                    "its setup fails at line {}: {msg}",
                    setup.bytes().take(before).filter(|it| *it == b'\n').count() + 1
                )
            }
            other => format!("its setup fails: {other}"),
        })?;
        connection.execute_batch("pragma journal_mode = wal")?;
        connection.close().map_err(|(_, error)| error)?;
        fs::File::open(&draft)?.sync_all()?;
        fs::rename(&draft, path)?;
        Ok(folder.sync_all()?)
    };
    build().map_err(|error| {
        // It is only a draft, and the next attempt overwrites it.
        let _ = fs::remove_file(&draft);
        error.to_string()
    })
}

fn connect(path: &Path) -> rusqlite::Result<Database> {
    let mut connection =
        Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
    connection.busy_timeout(BUSY_TIMEOUT)?;
    // The last statement reads the file, so that one which is not a database is refused now.
    connection
        .execute_batch("pragma synchronous = full; pragma foreign_keys = on; select 1 from sqlite_schema limit 0")?;
    let limit = Limit::default();
    let running = limit.clone();
    connection.authorizer(Some(move |context: AuthContext<'_>| match context.action {
        AuthAction::Transaction { .. } | AuthAction::Attach { .. } | AuthAction::Detach { .. }
            if running.get().is_some() =>
        {
            Authorization::Deny
        }
        // FTS5 reads `data_version` by itself.
        AuthAction::Pragma { pragma_name, .. } if pragma_name != "data_version" && running.get().is_some() => {
            Authorization::Deny
        }
        _ => Authorization::Allow,
    }))?;
    let deadline = limit.clone();
    connection
        .progress_handler(10_000, Some(move || deadline.get().is_some_and(|deadline| Instant::now() > deadline)))?;
    Ok(Database { connection: Arc::new(Mutex::new(connection)), places: tokio::sync::Semaphore::new(2).into(), limit })
}
