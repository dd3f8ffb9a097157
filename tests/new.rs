//! `new` and `list templates`.

use crate::invocation::{brownout, json, root};
use crate::scratch::Scratch;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// Every file below `directory`, by its relative path.
fn tree(directory: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut files = BTreeMap::new();
    for entry in directory.read_dir().unwrap() {
        let entry = entry.unwrap();
        let (name, path) = (PathBuf::from(entry.file_name()), entry.path());
        if path.is_dir() {
            files.extend(
                tree(&path)
                    .into_iter()
                    .map(|(file, bytes)| (name.join(file), bytes)),
            );
        } else {
            files.insert(name, std::fs::read(path).unwrap());
        }
    }
    files
}

#[test]
fn each_directory_of_templates_is_listed_and_written_whole() {
    let (listed, scratch) = (json("list templates"), Scratch::new());
    let listed = listed["templates"].as_array().unwrap();
    let originals = root().join("programs/templates");
    assert_eq!(listed.len(), originals.read_dir().unwrap().count());
    for entry in listed {
        let name = entry["name"].as_str().unwrap();
        scratch
            .brownout(&format!("new {name}"))
            .exits(0)
            .prints(&["README.md"]);
        assert!(
            tree(&scratch.path(name)) == tree(&originals.join(name)),
            "{name}"
        );
        let readme = scratch.read(&format!("{name}/README.md"));
        assert_eq!(
            readme
                .lines()
                .next()
                .map(|line| line.trim_start_matches("# ")),
            entry["summary"].as_str()
        );
    }
}

#[test]
fn a_project_goes_into_a_new_nested_directory_or_beside_other_files() {
    let scratch = Scratch::new().with("notes.txt", "mine");
    scratch.brownout("new logger 'a/b c'").exits(0);
    scratch.brownout("new logger .").exits(0);
    assert_eq!(scratch.read("Makefile"), scratch.read("a/b c/Makefile"));
    assert_eq!(scratch.read("notes.txt"), "mine");
}

#[test]
fn a_refused_project_changes_nothing() {
    let scratch = Scratch::new()
        .with("logger/start.S", "mine")
        .with("plain", "mine");
    let before = tree(&scratch.path(""));
    for (arguments, phrase) in [
        ("logger", "start.S: it exists already"),
        ("logger plain", "nothing was written"),
        ("logger . -o Makefile", "--output would overwrite"),
        ("loger", "did you mean `logger`?"),
        ("", "brownout list templates"),
    ] {
        scratch
            .brownout(&format!("new {arguments}"))
            .is_refused(&[phrase]);
        assert_eq!(tree(&scratch.path("")), before, "{arguments}");
    }
    brownout("list template").is_refused(&["`templates`"]);
}

#[cfg(unix)]
#[test]
fn nothing_is_written_through_a_link_that_leads_nowhere() {
    let scratch = Scratch::new();
    std::os::unix::fs::symlink("elsewhere", scratch.path("Makefile")).unwrap();
    scratch.brownout("new logger .").is_refused(&["Makefile"]);
    assert!(!scratch.path("elsewhere").exists());
}
