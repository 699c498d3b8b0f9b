//! Files as the author sees them: an open buffer, or else what is on disk.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use url::Url;

use crate::roots::Head;
use crate::text::Text;

pub(crate) struct Document {
    pub uri: String,
    pub path: PathBuf,
    pub version: Option<i64>,
    /// As the editor sent it.
    pub buffer: String,
    pub text: Text,
    pub head: Head,
}

/// The same for all paths of one file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct FileId(PathBuf);

impl FileId {
    pub(crate) fn of(path: &Path) -> Self {
        // A new file may be open before it is saved.
        let in_folder = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
        Self(path.canonicalize().ok().or_else(in_folder).unwrap_or_else(|| without_dots(path)))
    }
}

fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        if part != Component::ParentDir || !plain.pop() {
            plain.push(part);
        }
    }
    plain
}

/// A buffer that is no file, such as `untitled:1`, has its URI for a path.
pub(crate) fn path_of(uri: &str) -> PathBuf {
    let file = Url::parse(uri).ok().filter(|it| it.scheme() == "file");
    file.and_then(|it| it.to_file_path().ok()).unwrap_or_else(|| uri.into())
}

#[derive(Default)]
pub(crate) struct Documents(BTreeMap<FileId, Document>);

impl Documents {
    pub(crate) fn set(&mut self, uri: String, version: Option<i64>, buffer: String) -> FileId {
        let (path, text) = (path_of(&uri), Text::of_buffer(&buffer));
        let id = FileId::of(&path);
        self.0.insert(id.clone(), Document { head: Head::of(&text.content), uri, path, version, buffer, text });
        id
    }

    pub(crate) fn close(&mut self, uri: &str) {
        self.0.retain(|_, document| document.uri != uri);
    }

    pub(crate) fn get(&self, id: &FileId) -> Option<&Document> {
        self.0.get(id)
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = (&FileId, &Document)> {
        self.0.iter()
    }

    pub(crate) fn uri(&self, path: &Path) -> String {
        match self.get(&FileId::of(path)) {
            Some(document) => document.uri.clone(),
            None => Url::from_file_path(without_dots(path)).map_or_else(|()| path.display().to_string(), String::from),
        }
    }

    pub(crate) fn read(&self, path: &Path) -> Result<Vec<u8>, String> {
        match self.get(&FileId::of(path)) {
            Some(document) => Ok(document.buffer.clone().into_bytes()),
            None => read(path).map_err(|error| error.to_string()),
        }
    }
}

fn read(path: &Path) -> std::io::Result<Vec<u8>> {
    // Reading a pipe or a terminal would never end.
    if !path.metadata()?.is_file() {
        return Err(std::io::Error::other("it is not a file"));
    }
    wf_lang::read_source(std::fs::File::open(path)?)
}
