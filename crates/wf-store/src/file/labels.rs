//! From a session's name to what the file holds of it, and back.
//!
//! An *alias* is a keyed digest of the name, to look it up by. A *label* is the slot of its key and the name encrypted
//! under that key, to tell whose a record is. In format 1, which is only read to be migrated, both are the name.

use std::sync::Arc;

use super::bytes::{Reader, push_varint};
use super::envelope::{Envelope, InputDigest};
use super::fault::Fault;
use super::keyring::Slot;
use super::tables::{Shelf, Snapshot};
use crate::cipher::{Cipher, Secret, Signer};
use crate::packing::unpack;

/// A session, as its label tells it.
pub(super) struct Owner {
    pub name: Arc<str>,
    /// `None` in format 1.
    key: Option<(Slot, Secret, Cipher)>,
}

pub(super) fn label(slot: Slot, cipher: &Cipher, name: &str) -> Result<Vec<u8>, Fault> {
    let mut label = Vec::with_capacity(name.len() + 24);
    push_varint(&mut label, slot);
    cipher.encrypt_name(&mut label, name)?;
    Ok(label)
}

/// An input's digest as its record's envelope has it, or back. As it is, it would confirm a guess at the session's name.
pub(super) fn masked(secret: &Secret, position: u64, digest: InputDigest) -> InputDigest {
    let mask: InputDigest = Signer::new(secret).sign(&position.to_be_bytes());
    std::array::from_fn(|at| digest[at] ^ mask[at])
}

/// An input's digest as the index has it.
pub(super) fn indexed(secret: &Secret, digest: InputDigest) -> InputDigest {
    Signer::new(secret).sign(&digest)
}

impl Owner {
    /// The digest that one of its records was appended with.
    pub(super) fn input(&self, &Envelope { position, input, .. }: &Envelope) -> Option<InputDigest> {
        input.map(|digest| self.key.as_ref().map_or(digest, |(_, secret, _)| masked(secret, position, digest)))
    }

    pub(super) fn indexed_input(&self, envelope: &Envelope) -> Option<InputDigest> {
        Some(indexed(&self.key.as_ref()?.1, self.input(envelope)?))
    }

    pub(super) fn slot(&self) -> Option<Slot> {
        self.key.as_ref().map(|it| it.0)
    }

    /// From what its record at this position stores.
    pub(super) fn payload(&self, position: u64, stored: &[u8]) -> Option<Vec<u8>> {
        match &self.key {
            Some((.., cipher)) => unpack(&cipher.decrypt(&position.to_be_bytes(), stored)?),
            None => Some(stored.to_vec()),
        }
    }
}

impl Snapshot {
    pub(super) fn alias(&self, session: &str) -> Vec<u8> {
        self.keyring.as_ref().map_or_else(|| session.into(), |keyring| keyring.alias(session).into())
    }

    /// `None` if it has been destroyed.
    pub(super) fn secret(&self, slot: Slot) -> Result<Option<Secret>, Fault> {
        self.keyring.as_ref().map_or(Ok(None), |keyring| keyring.secret(self.shelf(Shelf::Keys), slot))
    }

    /// `None` if the session has been erased.
    pub(super) fn owner(&self, label: &[u8]) -> Result<Option<Owner>, Fault> {
        let malformed = || Fault::damage("a session's name cannot be read");
        if self.keyring.is_none() {
            return Ok(Some(Owner { name: str::from_utf8(label).map_err(|_| malformed())?.into(), key: None }));
        }
        let mut reader = Reader { rest: label };
        let slot = reader.varint().ok_or_else(malformed)?;
        let Some(secret) = self.secret(slot)? else { return Ok(None) };
        let cipher = Cipher::new(&secret);
        let name = cipher.decrypt_name(reader.rest).ok_or_else(malformed)?.into();
        Ok(Some(Owner { name, key: Some((slot, secret, cipher)) }))
    }

    /// Of a session that an index lists, and that therefore has its key.
    pub(super) fn listed_owner(&self, label: &[u8]) -> Result<Owner, Fault> {
        self.owner(label)?.ok_or_else(|| Fault::damage("a session's key is missing"))
    }
}
