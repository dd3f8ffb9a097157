//! Names the build by its sources, so that runs made by other code of the same version are not reused.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    let mut build = env::var("CARGO_PKG_VERSION").expect("cargo sets it");
    // Outside the workspace the other crates come from a registry, where a version never changes.
    if Path::new("../sim/src").is_dir() {
        let mut hasher = DefaultHasher::new();
        let sources = entries("..".as_ref())?.into_iter().map(|it| it.join("src"));
        let inputs = sources.chain(["../../Cargo.lock".into()]);
        for path in inputs.filter(|path| path.exists()) {
            println!("cargo::rerun-if-changed={}", path.display());
            hash(&path, &mut hasher)?;
        }
        build += &format!("+{:016x}", hasher.finish());
    }
    println!("cargo::rustc-env=BROWNOUT_BUILD={build}");
    Ok(())
}

fn entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path()));
    let mut paths = paths.collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

fn hash(path: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    if path.is_dir() {
        entries(path)?.iter().try_for_each(|it| hash(it, hasher))?;
    } else if path.is_file()
        && path
            .extension()
            .is_some_and(|it| it == "rs" || it == "lock")
    {
        let text = fs::read_to_string(path)?;
        text.lines().for_each(|line| line.hash(hasher));
    }
    Ok(())
}
