//! Where source is read from: a folder, a git revision, or the copy inside a binary plan.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use super::Problem;
use crate::input::{Bytes, decode, real_path};
use crate::source::tree::SourceFile;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FolderEntry {
    pub name: String,
    pub is_folder: bool,
}

/// Paths are as the user would write them, from the folder in which tfphantom runs.
pub trait Files: Send + Sync {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;

    fn list(&self, folder: &Path) -> io::Result<Vec<FolderEntry>>;

    /// One name for a folder, however it is reached.
    fn identity(&self, folder: &Path) -> PathBuf {
        joined(Path::new(""), folder)
    }

    /// The file to name in a location: for a copy, the one that it was copied from.
    fn original(&self, path: &Path) -> PathBuf {
        path.to_owned()
    }

    fn read_source(&self, path: &Path) -> Result<Arc<SourceFile>, Problem> {
        let problem = |message: String| Problem { file: path.to_owned(), line: None, message };
        let bytes = self.read(path).map_err(|error| Problem::unreadable(path, &error))?;
        let text = decode(&bytes).map_err(|error| problem(format!("{error:#}")))?;
        Ok(SourceFile::new(self.original(path), text.into_owned()))
    }
}

pub struct Disk;

impl Files for Disk {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        // Source can name any path, and reading a pipe or a device might never end.
        if !fs::metadata(path)?.is_file() {
            return Err(io::Error::new(ErrorKind::InvalidInput, "it is not a regular file"));
        }
        Bytes::of_file(path).map(|bytes| bytes.to_vec()).map_err(|error| io::Error::other(format!("{error:#}")))
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<FolderEntry>> {
        let describe = |entry: io::Result<fs::DirEntry>| {
            let entry = entry?;
            let kind = entry.file_type()?;
            let is_folder = kind.is_dir() || (kind.is_symlink() && entry.path().is_dir());
            Ok(FolderEntry { name: entry.file_name().to_string_lossy().into_owned(), is_folder })
        };
        fs::read_dir(folder)?.map(describe).collect()
    }

    fn identity(&self, folder: &Path) -> PathBuf {
        real_path(folder).unwrap_or_else(|_| folder.to_owned())
    }
}

#[derive(Default)]
pub struct MemoryFiles(BTreeMap<PathBuf, Vec<u8>>);

impl MemoryFiles {
    pub fn insert(&mut self, path: impl AsRef<Path>, content: Vec<u8>) {
        self.0.insert(Self::key(path.as_ref()), content);
    }

    fn key(path: &Path) -> PathBuf {
        let path = joined(Path::new(""), path);
        path.strip_prefix(".").map_or(path.clone(), Path::to_owned)
    }
}

impl Files for MemoryFiles {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.0.get(&Self::key(path)).cloned().ok_or(ErrorKind::NotFound.into())
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<FolderEntry>> {
        let folder = Self::key(folder);
        let inside = self.0.range(folder.clone()..).map_while(|(path, _)| path.strip_prefix(&folder).ok());
        let mut entries = Vec::new();
        for path in inside {
            let mut parts = path.components();
            if let Some(Component::Normal(name)) = parts.next() {
                let name = name.to_string_lossy().into_owned();
                entries.push(FolderEntry { name, is_folder: parts.next().is_some() });
            }
        }
        entries.dedup();
        if entries.is_empty() { Err(ErrorKind::NotFound.into()) } else { Ok(entries) }
    }
}

/// Whether it starts as `//host/share` does. Windows connects to that host as soon as the path is looked at.
pub fn names_host(path: &Path) -> bool {
    matches!(path.as_os_str().as_encoded_bytes(), [b'/' | b'\\', b'/' | b'\\', ..])
}

/// `base/relative`, without the detours that would show in every location.
pub fn joined(base: &Path, relative: impl AsRef<Path>) -> PathBuf {
    let mut path = base.to_owned();
    for part in relative.as_ref().components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if path.file_name().is_some() && !path.is_symlink() => {
                path.pop();
            }
            other => path.push(other),
        }
    }
    if path.as_os_str().is_empty() { ".".into() } else { path }
}

/// The way from the folder `here`, which is absolute, to `path`.
pub fn seen_from(here: &Path, path: &Path) -> PathBuf {
    let absolute = joined(here, path);
    let shared = here.ancestors().enumerate().find_map(|(up, folder)| Some((up, absolute.strip_prefix(folder).ok()?)));
    shared.map_or(absolute.clone(), |(up, rest)| PathBuf::from_iter(vec![".."; up]).join(rest))
}
