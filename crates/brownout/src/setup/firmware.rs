//! The firmware: a file, or an example that is built in.

use super::device::DEVICE;
use crate::config::{Group, Key, One, Spelling};
use crate::{Config, Error, files, suggest};
use brownout_firmware::{Firmware, MAX_FILE_BYTES};
use brownout_programs::EXAMPLES;
use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) const FIRMWARE: Key<One> = Key::text(
    "firmware",
    "FIRMWARE",
    "Give an ELF, Intel HEX or TI-TXT file, or example:NAME (see `brownout list examples`)",
)
.spelled(Spelling::Positional);

/// What the name of a built-in program begins with.
pub(super) const EXAMPLE: &str = "example:";

pub(crate) const GROUP: Group = Group {
    heading: "Device",
    keys: &[&FIRMWARE, &DEVICE],
};

pub(super) struct Loaded {
    /// What names it on a command line in the current directory.
    pub name: String,
    /// Absent for an example.
    pub path: Option<PathBuf>,
    pub firmware: Arc<Firmware>,
}

/// `config`, with `firmware` in place of any that it names.
pub(crate) fn choose(firmware: &Path, config: &Config) -> Result<Config, Error> {
    let name = firmware
        .to_str()
        .ok_or_else(|| Error::in_file(firmware, "its name is not UTF-8; rename it"))?;
    let mut config = config.clone();
    config.set(&FIRMWARE, name);
    Ok(config)
}

pub(super) fn load(config: &Config) -> Result<Loaded, Error> {
    let name: String = config.value(&FIRMWARE)?;
    let (bytes, path) = match name.strip_prefix(EXAMPLE) {
        Some(example) => (Cow::Borrowed(elf_of(example)?), None),
        None => {
            let path = config.locate(&FIRMWARE, &name)?;
            if !path.exists() && elf_of(&name).is_ok() {
                return Err(Error::in_file(
                    path,
                    format!("there is no such file; did you mean `example:{name}`?"),
                ));
            }
            (Cow::Owned(files::read(&path, MAX_FILE_BYTES)?), Some(path))
        }
    };
    let name = path
        .as_ref()
        .map_or(name, |path| path.display().to_string());
    let firmware = Firmware::load(&bytes).map_err(|problem| Error::in_file(&name, problem))?;
    log::debug!(
        "{name} is {}, with {} symbols",
        firmware.format(),
        firmware.symbols().len()
    );
    Ok(Loaded {
        name,
        path,
        firmware: Arc::new(firmware),
    })
}

fn elf_of(name: &str) -> Result<&'static [u8], Error> {
    let found = brownout_programs::example(name);
    found.map(|example| example.elf).ok_or_else(|| {
        let names: Vec<_> = EXAMPLES.iter().map(|example| example.name).collect();
        Error::new(suggest::unknown("example", name, &names))
    })
}
