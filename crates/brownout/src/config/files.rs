//! The files that options name. One that a command will write may not also be read, or written twice.

use super::{AnyKey, Config, Key, One, Origin};
use crate::{Error, files};
use std::path::{Path, PathBuf};

impl Config {
    /// `path`, which is in the value of `key`, as seen from the current directory.
    pub(crate) fn path_from_here(&self, key: &AnyKey, path: impl AsRef<Path>) -> PathBuf {
        let origin = self.entries.get(key.name).map(|entry| &entry.origin);
        match (origin, self.path.as_deref().and_then(Path::parent)) {
            (Some(Origin::Toml { .. }), Some(folder)) => folder.join(path),
            _ => path.as_ref().to_owned(),
        }
    }

    /// The file to open for `path`, which is in the value of `key`.
    pub(crate) fn locate(&self, key: &AnyKey, path: impl AsRef<Path>) -> Result<PathBuf, Error> {
        let path = self.path_from_here(key, path);
        self.check_unclaimed(&path, &format!("the file of `{}`", key.name))?;
        Ok(self.path_map.resolve(path))
    }

    /// The file that an option names.
    pub(crate) fn file(&self, key: &Key<One<PathBuf>>) -> Result<Option<PathBuf>, Error> {
        let path = self.optional(key)?;
        path.map(|path| self.locate(key, path)).transpose()
    }

    /// The file that `key` names as a destination. From now on, any other option that names it is refused.
    pub(crate) fn claim(&mut self, key: &Key<One<PathBuf>>) -> Result<Option<PathBuf>, Error> {
        let path = self.optional(key)?;
        path.map(|path| self.claim_path(key, &path)).transpose()
    }

    /// Like [`Self::claim`], for a path that is only a part of the value of `key`.
    pub(crate) fn claim_path(&mut self, key: &AnyKey, path: &Path) -> Result<PathBuf, Error> {
        let path = self.locate(key, path)?;
        if path == Path::new("-") {
            return Err(self.refuse(
                key,
                "it needs a file; only the report goes to standard output",
            ));
        }
        files::check_destination(&path)?;
        if let Some(real) = files::real_path(&path) {
            self.claims.push((real, key.flag()));
        }
        if let Some(own) = &self.path {
            self.check_unclaimed(own, "the config")?;
        }
        Ok(path)
    }

    /// Refuses a file that is to be replaced, and so cannot serve as `role`.
    pub(crate) fn check_unclaimed(&self, path: &Path, role: &str) -> Result<(), Error> {
        let is_it =
            |(claimed, _): &&(PathBuf, String)| files::real_path(path).as_ref() == Some(claimed);
        match self.claims.iter().find(is_it) {
            Some((_, flag)) => Err(Error::in_file(
                path,
                format!("it is {role}, which {flag} would overwrite; give {flag} another file"),
            )),
            None => Ok(()),
        }
    }
}
