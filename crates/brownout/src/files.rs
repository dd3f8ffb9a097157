//! The user's files: read within limits, and written whole or not at all.

use crate::{Error, signals};
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

/// The size of the largest config, device, strategy or baseline file.
const MAX_TEXT_BYTES: usize = 4 << 20;
const MAX_RECORDING_BYTES: usize = 2 << 30;

/// The paths that stand for the process's own open streams.
const STREAMS: [&str; 3] = ["/dev/stdout", "/dev/stderr", "/dev/fd"];

/// Opens a regular file. A pipe or a device could block, or never end.
pub(crate) fn open(path: &Path) -> io::Result<File> {
    match fs::metadata(path) {
        Ok(metadata) if metadata.is_file() => File::open(path),
        Ok(metadata) if metadata.is_dir() => Err(io::Error::other("it is a directory, not a file")),
        Ok(_) => Err(io::Error::other(
            "it is not a regular file; copy what a pipe or a device gives to a file first",
        )),
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            Err(io::Error::other("there is no such file"))
        }
        Err(error) => Err(error),
    }
}

fn open_within(path: &Path, limit: usize) -> io::Result<File> {
    let file = open(path)?;
    if file.metadata()?.len() > limit as u64 {
        let problem = format!("it is larger than the limit of {} MiB", limit >> 20);
        return Err(io::Error::other(problem));
    }
    Ok(file)
}

/// Opens a harvest trace, or the CSV file of an input.
pub(crate) fn open_recording(path: &Path) -> io::Result<File> {
    open_within(path, MAX_RECORDING_BYTES)
}

/// The bytes of a file that has at most `limit` of them.
pub(crate) fn read(path: &Path, limit: usize) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    open_within(path, limit)
        .and_then(|file| file.take(limit as u64).read_to_end(&mut bytes))
        .map_err(|error| Error::in_file(path, error))?;
    Ok(bytes)
}

/// The text of a config, device, strategy or baseline file.
pub(crate) fn read_text(path: &Path) -> Result<String, Error> {
    let text = String::from_utf8(read(path, MAX_TEXT_BYTES)?);
    text.map_err(|_| Error::in_file(path, "it is not UTF-8 text; save it as UTF-8"))
}

/// Refuses a destination that is sure to fail, before the work is done.
pub(crate) fn check_destination(path: &Path) -> Result<(), Error> {
    let problem = if path.is_dir() {
        "it is a directory; name a file in it"
    } else if !folder(path).is_dir() {
        "its directory does not exist; create that first"
    } else {
        return Ok(());
    };
    Err(Error::in_file(
        path,
        format!("cannot write there: {problem}"),
    ))
}

/// The canonical path of a regular file, which need not exist yet.
pub(crate) fn real_path(path: &Path) -> Option<PathBuf> {
    match fs::canonicalize(path) {
        Ok(real) => real.is_file().then_some(real),
        Err(_) => Some(fs::canonicalize(folder(path)).ok()?.join(path.file_name()?)),
    }
}

/// Replaces the file at `path` in one step, so that no reader ever sees a part of it.
pub(crate) fn write(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    let write = || {
        let existing = fs::metadata(path).ok();
        let is_stream = STREAMS.iter().any(|stream| path.starts_with(stream));
        if is_stream
            || existing
                .as_ref()
                .is_some_and(|metadata| !metadata.is_file())
        {
            // Renaming would put a file in the place of a pipe, a device, or the shell's open file.
            return File::options().append(true).open(path)?.write_all(bytes);
        }
        let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        signals::uninterrupted(|| {
            // A temporary file is private by default; a result has the permissions of any new file.
            let mut file =
                tempfile::Builder::new().make_in(folder(&target), |path| File::create_new(path))?;
            if let Some(metadata) = existing {
                file.as_file().set_permissions(metadata.permissions())?;
            }
            file.write_all(bytes)?;
            file.persist(target)?;
            Ok(())
        })
    };
    write().map_err(|error| Error::in_file(path, format!("cannot write there: {error}")))
}

fn folder(path: &Path) -> &Path {
    let parent = path
        .parent()
        .filter(|parent| !parent.as_os_str().is_empty());
    parent.unwrap_or(Path::new("."))
}

/// The outcome of writing to a standard stream. A broken pipe, as after `| head`, is no error.
pub(crate) fn finish_stream(written: io::Result<()>) -> Result<(), Error> {
    match written {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::new(format!("cannot write the output: {error}")))
        }
        _ => Ok(()),
    }
}
