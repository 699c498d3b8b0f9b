//! Creates a journal so that its path names either nothing or a whole one.

use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::UNIX_EPOCH;

use redb::Database;
use redb::backends::FileBackend;

use super::bytes::seal;
use super::fault::{Fault, contain};
use super::header::ROOT_OFFSETS;
use super::keyring::Keyring;
use super::root;
use super::tables::{FORMAT, FORMAT_KEY, INDEX, META, RECORDS, Shelf, WATERMARK_KEY};
use crate::MasterKeys;
use crate::cipher::random;

pub(super) const DRAFT_EXTENSION: &str = "new";

/// A name beside the journal that no other call gives.
pub(super) fn sibling(path: &Path, extension: &str) -> PathBuf {
    static MADE: AtomicU64 = AtomicU64::new(0);
    // The time too, because a container gives the same process id to every run.
    let time = UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
    let mut name = path.as_os_str().to_owned();
    name.push(format!(".{}-{time:x}-{}.{extension}", std::process::id(), MADE.fetch_add(1, Ordering::Relaxed)));
    name.into()
}

/// Succeeds too if another process creates the journal first.
pub(super) fn create(path: &Path, masters: &MasterKeys) -> io::Result<()> {
    let draft = &sibling(path, DRAFT_EXTENSION);
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let file = options.read(true).write(true).create_new(true).open(draft)?;
    let created =
        contain(path, || initialise(&file, masters)).map_err(io::Error::other).and_then(|()| publish(draft, path));
    // A draft that stays behind does no harm.
    let _ = fs::remove_file(draft);
    created?;
    sync_parent(path)
}

fn initialise(file: &File, masters: &MasterKeys) -> Result<(), Fault> {
    let database = Database::builder().create_with_backend(FileBackend::new(file.try_clone()?))?;
    let transaction = database.begin_write()?;
    for (key, value) in [(FORMAT_KEY, FORMAT), (WATERMARK_KEY, 0)] {
        transaction.open_table(META)?.insert(key, value)?;
    }
    transaction.open_table(RECORDS)?;
    transaction.open_table(INDEX)?;
    for shelf in Shelf::ALL {
        transaction.open_table(shelf.table())?;
    }
    let root = random()?;
    for (key, value) in Keyring::first_entries(&root)? {
        transaction.open_table(Shelf::Keys.table())?.insert(key.as_slice(), seal(&key, &value).as_slice())?;
    }
    transaction.commit()?;
    database.close()?;
    let encoded = root::encode(&root, masters)?;
    ROOT_OFFSETS.into_iter().try_for_each(|offset| file.write_all_at(&encoded, offset))?;
    Ok(file.sync_data()?)
}

/// A link, unlike a rename, never replaces a journal that another process has just made.
fn publish(draft: &Path, path: &Path) -> io::Result<()> {
    match fs::hard_link(draft, path) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(()),
        // Some file systems have no links.
        Err(_) if !path.try_exists()? => fs::rename(draft, path),
        _ => Ok(()),
    }
}

pub(super) fn sync_parent(path: &Path) -> io::Result<()> {
    if cfg!(unix) {
        let parent = path.parent().filter(|parent| !parent.as_os_str().is_empty());
        File::open(parent.unwrap_or(Path::new(".")))?.sync_all()?;
    }
    Ok(())
}
