//! Creates a set of files, all or none, and never in place of one that exists.

use crate::{Error, signals};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// Creates each file with its contents, and the directories above it.
pub(crate) fn create_all(files: &[(PathBuf, &[u8])]) -> Result<(), Error> {
    // A symbolic link counts as existing, even if it leads nowhere.
    if let Some((path, _)) = files
        .iter()
        .find(|(path, _)| path.symlink_metadata().is_ok())
    {
        return Err(Error::in_file(
            path,
            "it exists already, so nothing was written; name another directory",
        ));
    }
    signals::uninterrupted(|| {
        let mut created = Vec::new();
        for (path, contents) in files {
            if let Err(problem) = create(path, contents, &mut created) {
                for path in created.iter().rev() {
                    fs::remove_file(path).or_else(|_| fs::remove_dir(path)).ok();
                }
                return Err(Error::in_file(
                    path,
                    format!("cannot create it, so nothing was written: {problem}"),
                ));
            }
        }
        Ok(())
    })
}

/// Adds each directory and file that it makes to `created`, so that the caller can remove them again.
fn create(path: &Path, contents: &[u8], created: &mut Vec<PathBuf>) -> io::Result<()> {
    let parents: Vec<_> = path.ancestors().skip(1).collect();
    for directory in parents.into_iter().rev() {
        if !directory.as_os_str().is_empty() && !directory.exists() {
            fs::create_dir(directory)?;
            created.push(directory.to_owned());
        }
    }
    let mut file = File::create_new(path)?;
    created.push(path.to_owned());
    file.write_all(contents)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_removes_what_was_created_and_nothing_else() {
        let root = tempfile::tempdir().unwrap();
        fs::write(root.path().join("plain"), "mine").unwrap();
        let files = ["top.c", "a/b/deep.c", "plain/impossible.c"];
        let files = files.map(|file| (root.path().join(file), &b"new"[..]));
        assert!(
            create_all(&files)
                .unwrap_err()
                .to_string()
                .contains("impossible.c")
        );
        assert_eq!(root.path().read_dir().unwrap().count(), 1);
        assert_eq!(fs::read(root.path().join("plain")).unwrap(), b"mine");

        create_all(&files[..2]).unwrap();
        assert_eq!(fs::read(&files[1].0).unwrap(), b"new");
    }
}
