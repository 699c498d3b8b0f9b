//! A key for each session and each segment, kept so that one can be destroyed.
//!
//! redb leaves what is replaced in free pages, so deleting a key would not destroy it. Keys are therefore stored in
//! blocks, each encrypted under a key of its own, and those under one root, which is overwritten in place (`root.rs`).
//! To destroy a key, its block is written without it under a new key, and the blocks' keys under a new root.
//!
//! Every entry is stored twice, far apart, since one flipped bit would otherwise lose a whole block's sessions.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use super::fault::Fault;
use super::tables::{Entry, SealedTable};
use crate::cipher::{Cipher, SECRET_BYTES, Secret, Signer, fill_randomly, random};

// The first byte of a key in the table, and the second.
const COPIES: [u8; 2] = [1, 2];
const ALIASES: u8 = b'a';
const BLOCK: u8 = b'b';
const BLOCK_KEY: u8 = b'k';

const BLOCK_SLOTS: u64 = 128;
/// A command that makes one session should not store keys for a hundred.
const FIRST_BLOCK_SLOTS: u64 = 2;
const CACHED_BLOCKS: usize = 2048;
const DESTROYED: Secret = [0; SECRET_BYTES];

/// Where a key is: its block's number times [`BLOCK_SLOTS`], and its place in the block.
pub(super) type Slot = u64;
/// A key of the table with its new value, or `None` to remove it.
pub(super) type Change = (Vec<u8>, Option<Vec<u8>>);

pub(super) struct Keyring {
    root: Cipher,
    aliases: Signer,
    blocks: Mutex<HashMap<u64, Arc<[Secret]>>>,
}

fn numbered(kind: u8, block: u64) -> Vec<u8> {
    [&[kind], block.to_be_bytes().as_slice()].concat()
}

fn unreadable() -> Fault {
    Fault::damage("one of its keys cannot be read")
}

fn secret(cipher: &Cipher, (key, encrypted): &Entry) -> Option<Secret> {
    cipher.decrypt(key, encrypted)?.try_into().ok()
}

fn copies(key: &[u8]) -> [Vec<u8>; 2] {
    COPIES.map(|copy| [&[copy], key].concat())
}

fn encrypted(cipher: &Cipher, key: &[u8], plain: &[u8]) -> Result<[Entry; 2], Fault> {
    let value = cipher.encrypt(key, plain)?;
    Ok(copies(key).map(|key| (key, value.clone())))
}

/// From whichever copy is intact.
fn stored(table: &SealedTable, key: Vec<u8>) -> Result<Option<Entry>, Fault> {
    let [first, second] = copies(&key);
    Ok(table.get(&first).or_else(|_| table.get(&second))?.map(|value| (key, value)))
}

/// The last `limit` of a kind, or a few more.
fn stored_of_kind(table: &SealedTable, kind: u8, limit: usize) -> Result<BTreeMap<Vec<u8>, Vec<u8>>, Fault> {
    let mut entries = BTreeMap::new();
    for copy in COPIES {
        let intact = table.last_intact(&[copy, kind]..&[copy, kind + 1], limit)?;
        entries.extend(intact.into_iter().map(|(key, value)| (key[1..].to_vec(), value)));
    }
    Ok(entries)
}

/// A block and its new key.
fn block_entries(root: &Cipher, block: u64, secrets: &[Secret]) -> Result<Vec<Entry>, Fault> {
    let own = random()?;
    let content = encrypted(&Cipher::new(&own), &numbered(BLOCK, block), secrets.as_flattened())?;
    Ok([content, encrypted(root, &numbered(BLOCK_KEY, block), &own)?].concat())
}

fn last_block(table: &SealedTable) -> Result<Option<u64>, Fault> {
    let last = stored_of_kind(table, BLOCK_KEY, 1)?.pop_last();
    Ok(last.and_then(|(key, _)| key.last_chunk().copied()).map(u64::from_be_bytes))
}

impl Keyring {
    /// What the table of a new journal holds.
    pub(super) fn first_entries(root: &Secret) -> Result<[Entry; 2], Fault> {
        encrypted(&Cipher::new(root), &[ALIASES], &random::<SECRET_BYTES>()?)
    }

    /// `None` if the table is not under this root.
    pub(super) fn open(root: &Secret, table: &SealedTable) -> Result<Option<Self>, Fault> {
        let (root, entry) = (Cipher::new(root), stored(table, vec![ALIASES])?.ok_or_else(unreadable)?);
        Ok(secret(&root, &entry).map(|it| Self { root, aliases: Signer::new(&it), blocks: Mutex::default() }))
    }

    /// What a session is filed under, since its name would stay in free pages.
    pub(super) fn alias(&self, session: &str) -> [u8; 12] {
        self.aliases.sign(session.as_bytes())
    }

    /// Empty if all its keys have been destroyed.
    fn block(&self, table: &SealedTable, block: u64) -> Result<Arc<[Secret]>, Fault> {
        let cache = || self.blocks.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = cache().get(&block) {
            return Ok(known.clone());
        }
        let entry = |kind| stored(table, numbered(kind, block));
        let Some((own, (key, content))) = entry(BLOCK_KEY)?.zip(entry(BLOCK)?) else { return Ok(Arc::default()) };
        let bytes = secret(&self.root, &own).and_then(|own| Cipher::new(&own).decrypt(&key, &content));
        let (secrets, mut cache) = (Arc::<[Secret]>::from(bytes.ok_or_else(unreadable)?.as_chunks().0), cache());
        if cache.len() >= CACHED_BLOCKS {
            cache.clear();
        }
        cache.insert(block, secrets.clone());
        Ok(secrets)
    }

    /// `None` if it has been destroyed.
    pub(super) fn secret(&self, table: &SealedTable, slot: Slot) -> Result<Option<Secret>, Fault> {
        let block = self.block(table, slot / BLOCK_SLOTS)?;
        Ok(block.get((slot % BLOCK_SLOTS) as usize).copied().filter(|it| *it != DESTROYED))
    }

    /// The table as it has to be under a new root, and without the keys in these slots.
    pub(super) fn without(
        &self,
        table: &SealedTable,
        slots: &[Slot],
        new_root: &Secret,
    ) -> Result<(Self, Vec<Change>), Fault> {
        let (root, mut changes) = (Cipher::new(new_root), BTreeMap::new());
        for kind in [ALIASES, BLOCK_KEY] {
            for entry in stored_of_kind(table, kind, usize::MAX)? {
                let own = secret(&self.root, &entry).ok_or_else(unreadable)?;
                changes.extend(encrypted(&root, &entry.0, &own)?.map(|(key, value)| (key, Some(value))));
            }
        }
        let (mut slots, last) = (slots.to_vec(), last_block(table)?);
        slots.sort_unstable();
        for slots in slots.chunk_by(|one, other| one / BLOCK_SLOTS == other / BLOCK_SLOTS) {
            let block = slots[0] / BLOCK_SLOTS;
            let mut secrets = self.block(table, block)?.to_vec();
            for slot in slots {
                secrets.get_mut((slot % BLOCK_SLOTS) as usize).into_iter().for_each(|it| *it = DESTROYED);
            }
            // The last stays, so that its number is never given again.
            if Some(block) != last && secrets.iter().all(|it| *it == DESTROYED) {
                changes.extend(
                    [BLOCK, BLOCK_KEY]
                        .into_iter()
                        .flat_map(|kind| copies(&numbered(kind, block)))
                        .map(|key| (key, None)),
                );
            } else {
                changes
                    .extend(block_entries(&root, block, &secrets)?.into_iter().map(|(key, value)| (key, Some(value))));
            }
        }
        Ok((Self { root, aliases: self.aliases.clone(), blocks: Mutex::default() }, changes.into_iter().collect()))
    }
}

/// The writer's keys that have no owner yet. It begins with none, so that no key of a lost commit is used again.
#[derive(Default)]
pub(super) struct Supply {
    slots: Range<Slot>,
    secrets: Vec<Secret>,
}

impl Supply {
    /// With the entries that have to be in the same commit, if it begins a block.
    pub(super) fn take(&mut self, keyring: &Keyring, table: &SealedTable) -> Result<(Slot, Secret, Vec<Entry>), Fault> {
        let mut entries = Vec::new();
        if self.slots.is_empty() {
            let block = match self.secrets.len() {
                0 => last_block(table)?.map_or(0, |last| last + 1),
                _ => self.slots.end.div_ceil(BLOCK_SLOTS),
            };
            let count = (4 * self.secrets.len() as u64).clamp(FIRST_BLOCK_SLOTS, BLOCK_SLOTS);
            let mut secrets = vec![DESTROYED; count as usize];
            fill_randomly(secrets.as_flattened_mut())?;
            entries.extend(block_entries(&keyring.root, block, &secrets)?);
            *self = Self { slots: block * BLOCK_SLOTS..block * BLOCK_SLOTS + count, secrets };
        }
        let slot = self.slots.next().ok_or_else(unreadable)?;
        Ok((slot, std::mem::take(&mut self.secrets[(slot % BLOCK_SLOTS) as usize]), entries))
    }
}
