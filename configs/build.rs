//! Lists the TOML files of each folder, so that adding a file is enough to build it in.

use std::path::Path;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let out = env::var_os("OUT_DIR").expect("cargo sets OUT_DIR");
    for folder in ["chips", "devices", "strategies"] {
        println!("cargo::rerun-if-changed={folder}");
        let mut names = Vec::new();
        for entry in fs::read_dir(folder)? {
            let file = entry?.file_name();
            names.extend(
                file.to_string_lossy()
                    .strip_suffix(".toml")
                    .map(str::to_owned),
            );
        }
        names.sort();
        let rows = names.iter().map(|name| {
            let path = format!("/{folder}/{name}.toml");
            format!("({name:?}, include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), {path:?}))),")
        });
        let table = format!("&[{}]", rows.collect::<String>());
        fs::write(Path::new(&out).join(folder), table)?;
    }
    Ok(())
}
