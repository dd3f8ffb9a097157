//! A comparison, packed for a machine that has none of its files.

use super::comparison::Comparison;
use crate::Error;
use crate::config::portable::Portable;
use crate::config::strategies::OwnStrategy;
use serde::{Deserialize, Serialize};
use std::{fs, io};

/// Everything that the batches of a comparison depend on, except brownout itself.
pub struct Bundle {
    /// The options, and the names of the files.
    pub manifest: String,
    /// The contents of the files.
    pub files: Vec<Vec<u8>>,
}

#[derive(Serialize, Deserialize)]
struct Manifest {
    config: Portable,
    names: Vec<String>,
    digest: String,
}

impl Bundle {
    pub(super) fn of(comparison: &Comparison) -> Result<Self, Error> {
        let paths = comparison.file_log.unchanged_files()?;
        let read = |path| fs::read(path).map_err(|problem| Error::in_file(path, problem));
        let manifest = Manifest {
            config: comparison.config.to_portable(),
            names: paths.iter().map(|it| it.display().to_string()).collect(),
            digest: comparison.digest(),
        };
        Ok(Self {
            manifest: serde_json::json!(manifest).to_string(),
            files: paths.iter().map(read).collect::<Result<_, _>>()?,
        })
    }

    /// The sender's comparison, made again from the copies of its files.
    pub fn unpack(
        manifest: &str,
        files: &[impl AsRef<[u8]>],
        strategies: &[OwnStrategy],
    ) -> Result<Comparison, Error> {
        let manifest: Manifest = serde_json::from_str(manifest).map_err(Error::new)?;
        let copy = || {
            let folder = tempfile::tempdir()?;
            for (index, bytes) in files.iter().enumerate() {
                fs::write(folder.path().join(index.to_string()), bytes)?;
            }
            io::Result::Ok(folder)
        };
        let folder = copy().map_err(|problem| {
            Error::new(format!(
                "cannot copy the comparison's files to a temporary directory: {problem}"
            ))
        })?;
        let mut config = manifest.config.with_copies(folder.path(), manifest.names);
        strategies
            .iter()
            .try_for_each(|it| it.add_to(&mut config))?;
        let comparison = Comparison::of(&config)?;
        match comparison.digest() == manifest.digest {
            true => Ok(comparison),
            false => Err(Error::new(
                "its runs would differ from the client's; install the same build of brownout on both, and change no file during the comparison",
            )),
        }
    }
}
