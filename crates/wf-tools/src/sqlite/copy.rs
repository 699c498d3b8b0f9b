//! A copy of a database that is in use.

use std::path::Path;

use rusqlite::backup::{Backup, StepResult};
use rusqlite::{Connection, OpenFlags};

/// Copies a SQLite database as of one commit, while writes to it go on.
pub fn copy_database(from: &Path, to: &Path) -> Result<(), String> {
    let copy = || {
        // A read-only connection would leave its `-wal` and `-shm` files behind.
        let source = Connection::open_with_flags(from, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        let mut copy = Connection::open(to)?;
        // All in one step, or each write would make it begin again.
        let step = Backup::new(&source, &mut copy)?.step(-1)?;
        copy.close().map(|()| step).map_err(|(_, error)| error)
    };
    match copy().map_err(|error| error.to_string())? {
        StepResult::Done => Ok(()),
        _ => Err("another program keeps it locked".into()),
    }
}
