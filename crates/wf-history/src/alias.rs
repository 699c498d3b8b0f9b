//! What traces call a session. Its id may be an email address or a phone number, and a plain hash of one can be guessed.

use sha2::{Digest, Sha256};
use wf_engine::{Event, Record, Step};
use wf_lang::Name;

/// `first` is the session's first record. It holds the random salt, so erasing the session ends the tie to its traces.
pub fn alias(session: &str, first: &Record) -> Option<Name> {
    let salt = first.steps.iter().find_map(|Step(event, _)| match event {
        Event::Open { nonce } => Some(nonce),
        _ => None,
    })?;
    // A fork has its original's salt.
    let digest = Sha256::new().chain_update("alias\0").chain_update(salt).chain_update(session).finalize();
    Some(format!("{:032x}", u128::from_be_bytes(*digest.first_chunk()?)).into())
}
