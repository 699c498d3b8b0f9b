//! Writing over a user's file.

use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::Path;

/// Renames a finished file into place, so that a failure leaves the old one whole. A symbolic link is followed.
pub(crate) fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // Opening it first respects a read-only file, which a rename would not.
    let (path, old) = match File::options().write(true).open(path) {
        Ok(mut pipe_or_device) if !pipe_or_device.metadata()?.is_file() => return pipe_or_device.write_all(bytes),
        Ok(old) => (fs::canonicalize(path)?, Some(old.metadata()?)),
        Err(error) if error.kind() == io::ErrorKind::NotFound => (path.to_owned(), None),
        Err(error) => return Err(error),
    };
    let folder = path.parent().unwrap_or(Path::new("."));
    // Only the kind is kept, because tempfile's message names a file that the user never asked for.
    let new = tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(folder);
    let new = new.map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => io::Error::other("its folder does not exist"),
        kind => kind.into(),
    })?;
    let mut file = new.as_file();
    if let Some(old) = old {
        // Only root can give a file away, as it has to in a container with a user's folder mounted.
        let _ = fchown(file, Some(old.uid()), Some(old.gid())).or_else(|_| fchown(file, None, Some(old.gid())));
        file.set_permissions(old.permissions())?;
    }
    file.write_all(bytes)?;
    file.sync_all()?;
    new.persist(&path)?;
    Ok(())
}
