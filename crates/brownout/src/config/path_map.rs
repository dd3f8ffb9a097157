//! Logs and redirects the paths that a config names, so that its files can go to another machine.
//!
//! Every path passes through [`PathMap::resolve`]. The sender logs it there, and the receiver swaps it
//! for the path of a copy.

use crate::Error;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::SystemTime;

/// By default it leaves each path as it is.
#[derive(Clone, Debug, Default)]
pub(super) struct PathMap {
    pub copies: Option<Arc<Copies>>,
    pub log: Option<FileLog>,
}

/// Copies of the sender's files. The one that the sender had at `names[n]` is `n` in `folder`.
#[derive(Debug)]
pub(super) struct Copies {
    pub folder: PathBuf,
    pub names: Vec<String>,
}

/// The paths that have been resolved, each with the state of its file just before it was first read.
#[derive(Clone, Debug, Default)]
pub(crate) struct FileLog(Arc<Mutex<BTreeMap<PathBuf, Option<FileState>>>>);

/// A regular file's length and modification time.
type FileState = (u64, Option<SystemTime>);

impl PathMap {
    /// The file to open for `path`.
    pub(super) fn resolve(&self, mut path: PathBuf) -> PathBuf {
        if let Some(Copies { folder, names }) = self.copies.as_deref() {
            let name = path.to_string_lossy();
            // A path with no file at the sender's end maps to a copy that does not exist either.
            let index = names.iter().position(|known| *known == name);
            path = folder.join(index.unwrap_or(names.len()).to_string());
        }
        if let Some(mut logged) = self.log.as_ref().map(FileLog::paths) {
            logged
                .entry(path.clone())
                .or_insert_with(|| state_of(&path));
        }
        path
    }
}

fn state_of(path: &Path) -> Option<FileState> {
    let file = path.metadata().ok().filter(|file| file.is_file())?;
    Some((file.len(), file.modified().ok()))
}

impl FileLog {
    fn paths(&self) -> MutexGuard<'_, BTreeMap<PathBuf, Option<FileState>>> {
        self.0.lock().expect("nothing panics with the lock")
    }

    /// The logged paths that are files. It is an error if one has changed since it was logged.
    pub(crate) fn unchanged_files(&self) -> Result<Vec<PathBuf>, Error> {
        let paths = self.paths();
        let files = paths.iter().filter(|(_, state)| state.is_some());
        let check = |(path, state): (&PathBuf, &Option<FileState>)| match state_of(path) == *state {
            true => Ok(path.clone()),
            false => Err(Error::in_file(
                path,
                "it changed while it was being read; try again",
            )),
        };
        files.map(check).collect()
    }
}
