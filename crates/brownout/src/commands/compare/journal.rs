//! The finished batches of a comparison, kept on disk so that it can go on after an interruption.
//!
//! The first line names the format. Each other is `[key, record]` in JSON, appended in one write.
//! A line that was cut short when the process was killed is skipped.

use crate::{Error, files};
use brownout_study::compare::Record;
use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

const HEADING: &str = "brownout compare journal, format ";
const FORMAT: &str = "1";

/// Records, by the keys of their batches.
pub(super) type Finished = HashMap<String, Record>;

pub(super) struct Journal {
    path: PathBuf,
    /// Absent once writing has failed.
    file: Mutex<Option<File>>,
    is_in_cache: bool,
}

impl Journal {
    /// The journal that the user has asked for, with what it holds.
    pub(super) fn named(path: &Path) -> Result<(Self, Finished), Error> {
        Self::open(path, false).map_err(|problem| {
            Error::in_file(path, format!("cannot keep the journal there: {problem}"))
        })
    }

    /// The journal of the comparison with this digest in the user's cache folder, if there is such a folder.
    pub(super) fn in_cache(digest: &str) -> Option<(Self, Finished)> {
        let cache = std::env::var_os("XDG_CACHE_HOME")
            .filter(|path| !path.is_empty())
            .map(PathBuf::from);
        let folder = cache
            .or_else(|| Some(std::env::home_dir()?.join(".cache")))?
            .join("brownout");
        let path = folder.join(format!("compare-{digest}.jsonl"));
        let opened = fs::create_dir_all(&folder).and_then(|()| Self::open(&path, true));
        opened.inspect_err(|problem| warn(&folder, problem)).ok()
    }

    fn open(path: &Path, is_in_cache: bool) -> io::Result<(Self, Finished)> {
        let is_new = fs::metadata(path).map_or(true, |file| file.is_file() && file.len() == 0);
        let finished = if is_new { HashMap::new() } else { read(path)? };
        let mut file = File::options().append(true).create(true).open(path)?;
        if is_new {
            file.write_all([HEADING, FORMAT].concat().as_bytes())?;
        }
        let journal = Self {
            path: path.to_owned(),
            file: Mutex::new(Some(file)),
            is_in_cache,
        };
        Ok((journal, finished))
    }

    pub(super) fn add(&self, key: &str, record: &Record) {
        // The line end comes first, to close a line that was cut.
        let line = format!("\n{}", serde_json::json!([key, record]));
        let mut file = self.file.lock().expect("nothing panics with the lock");
        if let Some(Err(problem)) = file.as_mut().map(|file| file.write_all(line.as_bytes())) {
            warn(&self.path, &problem);
            *file = None;
        }
    }

    /// Stops writing once the table is delivered, and removes the journal unless `--journal` named it.
    pub(super) fn close(&self) {
        *self.file.lock().expect("nothing panics with the lock") = None;
        if self.is_in_cache {
            // The same comparison, run twice at once, may have removed it.
            fs::remove_file(&self.path).ok();
        }
    }
}

fn warn(path: &Path, problem: &io::Error) {
    log::warn!(
        "cannot write the journal at {}: {problem}; the comparison goes on, but cannot resume if it is interrupted; --journal names another file",
        path.display()
    );
}

fn check_heading(start: &[u8]) -> Result<(), String> {
    let rest = start.strip_prefix(HEADING.as_bytes());
    let rest = rest.ok_or("the file exists, and is no journal; give --journal another name")?;
    let digits = rest.iter().take_while(|byte| byte.is_ascii_digit());
    match String::from_iter(digits.map(|&digit| char::from(digit))) {
        format if format == FORMAT => Ok(()),
        format => Err(format!(
            "it has format {format}, and this version of brownout knows only format {FORMAT}; delete it, or give --journal another name"
        )),
    }
}

fn read(path: &Path) -> io::Result<Finished> {
    let mut reader = BufReader::new(files::open(path)?);
    check_heading(reader.fill_buf()?).map_err(io::Error::other)?;
    let mut finished = HashMap::new();
    for line in reader.split(b'\n') {
        finished.extend(serde_json::from_slice::<(String, Record)>(&line?).ok());
    }
    Ok(finished)
}
