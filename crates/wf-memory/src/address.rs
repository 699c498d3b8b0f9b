//! Which home a data folder's memory is in.

use std::fmt;
use std::io::{ErrorKind, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::{Error, failed};

/// In the data folder.
pub const ADDRESS_FILE: &str = "memory.json";

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Address {
    Embedded,
    Obsidian(PathBuf),
    Postgres(String),
}

impl Address {
    pub fn read(data: &Path) -> Result<Self, Error> {
        let path = data.join(ADDRESS_FILE);
        match std::fs::read(&path) {
            // serde's own message could quote a password.
            Ok(bytes) => serde_json::from_slice(&bytes)
                .map_err(|_| failed(format_args!("{} is damaged; run `wf memory connect` again", path.display()))),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Self::Embedded),
            Err(error) => Err(failed(format_args!("{}: {error}", path.display()))),
        }
    }

    /// Whole or not at all, and for its owner's eyes only.
    pub fn write(&self, data: &Path) -> Result<(), Error> {
        let write = || -> std::io::Result<()> {
            std::fs::DirBuilder::new().recursive(true).mode(0o700).create(data)?;
            let mut draft = tempfile::NamedTempFile::new_in(data)?;
            draft.write_all(&serde_json::to_vec(self)?)?;
            draft.as_file().sync_all()?;
            draft.persist(data.join(ADDRESS_FILE))?;
            std::fs::File::open(data)?.sync_all()
        };
        write().map_err(|error| failed(format_args!("{}: {error}", data.display())))
    }
}

/// It has no password.
impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Embedded => f.write_str("the data folder"),
            Self::Obsidian(vault) => write!(f, "the vault {}", vault.display()),
            Self::Postgres(url) => match wf_net::postgres::Server::parse(url) {
                Ok(server) => write!(f, "PostgreSQL at {server}"),
                Err(_) => f.write_str("PostgreSQL"),
            },
        }
    }
}
