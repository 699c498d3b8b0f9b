//! Vectors of workflows' examples, kept between runs. Each is keyed by its own tokens, so editing one example costs
//! one inference.
//!
//! The file is a SHA-256 checksum followed by entries, newest first: a key, then little-endian floats.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::folder::RemoveOnDrop;
use super::{DIMENSIONS, ModelError};

/// Part of the checksum. Change it when the layout or the pooling changes, and old files count as damaged.
const FORMAT: &str = "wf vectors 3";
const HASH: usize = 32;
const ENTRY: usize = HASH + DIMENSIONS * size_of::<f32>();
const MAX_ENTRIES: usize = 8192;

type Key = [u8; HASH];

pub(super) struct VectorCache {
    pub path: PathBuf,
    /// The SHA-256 of the weights that made the vectors.
    pub weights: &'static str,
}

impl VectorCache {
    /// One vector per text. `encode` is given only the texts that are not in the cache.
    pub(super) fn get(
        &self,
        texts: Vec<Vec<i32>>,
        encode: impl FnOnce(&[Vec<i32>]) -> Result<Vec<Vec<f32>>, ModelError>,
    ) -> Result<Vec<Vec<f32>>, ModelError> {
        let keys: Vec<Key> = texts.iter().map(|tokens| key(tokens)).collect();
        let stored = self.read().unwrap_or_default();
        let mut known: HashMap<&[u8], &[u8]> = stored.chunks_exact(ENTRY).map(|entry| entry.split_at(HASH)).collect();

        let mut seen = HashSet::new();
        let (new_keys, new_texts): (Vec<&Key>, Vec<_>) =
            keys.iter().zip(texts).filter(|(key, _)| !known.contains_key(&key[..]) && seen.insert(*key)).unzip();
        let new: Vec<Vec<u8>> =
            encode(&new_texts)?.iter().map(|vector| vector.iter().flat_map(|x| x.to_le_bytes()).collect()).collect();
        known.extend(new_keys.iter().zip(&new).map(|(key, vector)| (&key[..], &vector[..])));

        let entries: Vec<(&[u8], &[u8])> =
            keys.iter().filter_map(|key| Some((&key[..], *known.get(&key[..])?))).collect();
        if !new.is_empty()
            && let Err(error) = self.write(&entries)
        {
            tracing::debug!("cannot save the examples' vectors in {}: {error}", self.path.display());
        }
        let floats = |bytes: &[u8]| bytes.as_chunks().0.iter().map(|x| f32::from_le_bytes(*x)).collect();
        Ok(entries.iter().map(|(_, vector)| floats(vector)).collect())
    }

    fn read(&self) -> Option<Vec<u8>> {
        let mut file = read_at_most(&self.path, (HASH + MAX_ENTRIES * ENTRY) as u64).ok()?;
        let (sum, entries) = file.split_at_checked(HASH)?;
        if sum != self.checksum(entries) {
            return None;
        }
        file.drain(..HASH);
        Some(file)
    }

    /// Puts `entries` in front of what is there. It needs no fsync: a torn file fails its checksum.
    fn write(&self, entries: &[(&[u8], &[u8])]) -> io::Result<()> {
        if let Some(folder) = self.path.parent() {
            fs::create_dir_all(folder)?;
        }
        // If another process is writing, these vectors can be saved next time.
        let lock = File::options().create(true).append(true).open(self.path.with_extension("lock"))?;
        lock.try_lock()?;
        // Read again, to keep what others saved while we were computing.
        let stored = self.read().unwrap_or_default();
        let older = stored.chunks_exact(ENTRY).map(|entry| entry.split_at(HASH));
        let mut seen = HashSet::new();
        let mut body = Vec::new();
        for (key, vector) in entries.iter().copied().chain(older).filter(|(key, _)| seen.insert(*key)).take(MAX_ENTRIES)
        {
            body.extend_from_slice(key);
            body.extend_from_slice(vector);
        }
        let partial = RemoveOnDrop(self.path.with_extension("part"));
        fs::write(&partial.0, [&self.checksum(&body), &body[..]].concat())?;
        fs::rename(&partial.0, &self.path)
    }

    fn checksum(&self, entries: &[u8]) -> [u8; HASH] {
        Sha256::new().chain_update(FORMAT).chain_update(self.weights).chain_update(entries).finalize().into()
    }
}

fn read_at_most(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    let mut bytes = Vec::with_capacity(file.metadata()?.len().min(limit) as usize);
    file.take(limit).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn key(tokens: &[i32]) -> Key {
    Sha256::digest(tokens.iter().flat_map(|id| id.to_le_bytes()).collect::<Vec<u8>>()).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Asks for one-token texts, checks their vectors, and returns how many had to be computed.
    fn computed(cache: &VectorCache, ids: impl IntoIterator<Item = i32>) -> usize {
        let texts: Vec<Vec<i32>> = ids.into_iter().map(|id| vec![id]).collect();
        let vectors =
            |texts: &[Vec<i32>]| texts.iter().map(|text| vec![text[0] as f32; DIMENSIONS]).collect::<Vec<_>>();
        let mut count = 0;
        let got = cache.get(texts.clone(), |missing| {
            count = missing.len();
            Ok(vectors(missing))
        });
        assert!(got.unwrap() == vectors(&texts));
        count
    }

    fn cache() -> (tempfile::TempDir, VectorCache) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("new/examples.bin");
        (folder, VectorCache { path, weights: "a" })
    }

    #[test]
    fn only_new_texts_are_computed() {
        let (_folder, cache) = cache();
        assert_eq!(computed(&cache, [1, 2, 2, 3]), 3);
        assert_eq!(computed(&cache, [3, 4, 1]), 1);
        assert_eq!(computed(&cache, [4, 3, 2, 1]), 0);
    }

    #[test]
    fn a_damaged_file_is_recomputed_and_repaired() {
        let (_folder, cache) = cache();
        computed(&cache, [1, 2]);
        let good = fs::read(&cache.path).unwrap();
        let mut flipped = good.clone();
        flipped[100] ^= 1;
        for damaged in [&flipped[..], &good[..HASH + ENTRY], &[]] {
            fs::write(&cache.path, damaged).unwrap();
            assert_eq!((computed(&cache, [1, 2]), computed(&cache, [1, 2])), (2, 0));
        }
    }

    #[test]
    fn an_unwritable_cache_still_answers() {
        let (folder, cache) = cache();
        fs::write(folder.path().join("new"), "a file where the folder should be").unwrap();
        assert_eq!((computed(&cache, [1]), computed(&cache, [1])), (1, 1));
    }

    #[test]
    fn the_oldest_entries_make_room() {
        let (_folder, cache) = cache();
        let keys: Vec<Key> = (0..MAX_ENTRIES as i32).map(|id| key(&[id])).collect();
        cache.write(&keys.iter().map(|key| (&key[..], &[0; ENTRY - HASH][..])).collect::<Vec<_>>()).unwrap();
        computed(&cache, [-1]);
        assert_eq!(fs::metadata(&cache.path).unwrap().len() as usize, HASH + MAX_ENTRIES * ENTRY);
        assert_eq!(computed(&cache, [-1, 0, MAX_ENTRIES as i32 - 1]), 1);
    }

    #[test]
    fn concurrent_users_get_their_own_vectors() {
        let (_folder, cache) = &cache();
        std::thread::scope(|scope| {
            for start in 0..4 {
                scope.spawn(move || (0..10).map(|more| computed(cache, start..start + more)).sum::<usize>());
            }
        });
        assert!(cache.read().is_some());
    }
}
