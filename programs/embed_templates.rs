//! Lists the files of each directory under `templates`, so that adding one is enough to build it in.

use std::path::Path;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=templates");
    let root = Path::new("templates");
    let mut templates = String::new();
    for name in names_in(root)?
        .iter()
        .filter(|name| root.join(name).is_dir())
    {
        let files: String = files_in(&root.join(name))?
            .iter()
            .map(|file| format!("({file:?}, {}),", include("bytes", name, file)))
            .collect();
        let readme = include("str", name, "README.md");
        templates +=
            &format!("Template {{ name: {name:?}, readme: {readme}, files: &[{files}] }},");
    }
    let out = env::var_os("OUT_DIR").expect("cargo sets OUT_DIR");
    fs::write(
        Path::new(&out).join("templates.rs"),
        format!("&[{templates}]"),
    )
}

/// A call of `include_bytes!` or `include_str!` on a file of a template.
fn include(kind: &str, template: &str, file: &str) -> String {
    let path = format!("/templates/{template}/{file}");
    format!("include_{kind}!(concat!(env!(\"CARGO_MANIFEST_DIR\"), {path:?}))")
}

/// The entries of `directory`, sorted.
fn names_in(directory: &Path) -> io::Result<Vec<String>> {
    let names =
        fs::read_dir(directory)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()));
    let mut names = names.collect::<io::Result<Vec<_>>>()?;
    names.sort();
    Ok(names)
}

/// The relative path of every file below `directory`.
fn files_in(directory: &Path) -> io::Result<Vec<String>> {
    let mut files = Vec::new();
    for name in names_in(directory)? {
        let path = directory.join(&name);
        if path.is_dir() {
            files.extend(files_in(&path)?.iter().map(|file| format!("{name}/{file}")));
        } else {
            files.push(name);
        }
    }
    Ok(files)
}
