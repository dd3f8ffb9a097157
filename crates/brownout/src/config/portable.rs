//! A config in a form that can go to another machine.

use super::path_map::{Copies, FileLog, PathMap};
use super::{Config, Entry, Origin};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The options, without the text that they came from.
#[derive(Serialize, Deserialize)]
pub(crate) struct Portable {
    path: Option<String>,
    /// Each value, and whether the file at `path` gave it.
    entries: BTreeMap<String, (Value, bool)>,
}

impl Config {
    /// A copy that logs each path which it, or any clone of it, locates.
    pub(crate) fn logging_files(&self) -> (Self, FileLog) {
        let (mut config, file_log) = (self.clone(), FileLog::default());
        config.path_map.log = Some(file_log.clone());
        (config, file_log)
    }

    pub(crate) fn to_portable(&self) -> Portable {
        let entries = self.entries.iter().map(|(name, entry)| {
            let is_from_file = matches!(entry.origin, Origin::Toml { .. });
            (name.to_owned(), (entry.value.clone(), is_from_file))
        });
        Portable {
            path: self.path.as_ref().map(|path| path.display().to_string()),
            entries: entries.collect(),
        }
    }
}

impl Portable {
    /// The config again. The file that the sender had at `names[n]` is `n` in `folder`.
    pub(crate) fn with_copies(self, folder: &Path, names: Vec<String>) -> Config {
        let entries = self
            .entries
            .into_iter()
            .map(|(name, (value, is_from_file))| {
                let origin = match is_from_file {
                    true => Origin::Toml {
                        text: "".into(),
                        offset: 0,
                    },
                    false => Origin::Program,
                };
                (name, Entry { value, origin })
            });
        let folder = folder.to_owned();
        Config {
            entries: entries.collect(),
            path: self.path.map(PathBuf::from),
            path_map: PathMap {
                copies: Some(Arc::new(Copies { folder, names })),
                log: None,
            },
            ..Config::default()
        }
    }
}
