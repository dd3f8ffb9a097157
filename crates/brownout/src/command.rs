//! What a command declares, and the options that all commands share.

use crate::config::{self, AnyKey, Group, Key, One, Spelling, Switch};
use crate::setup::firmware::{self, FIRMWARE};
use crate::{Config, Error, Format, Report};
use std::io::Write;
use std::path::{Path, PathBuf};

pub(crate) const FORMAT: Key<One<Format>> = Key::text(
    "format",
    "FORMAT",
    "By default the one that the extension of --output stands for, or else the first",
);
pub(crate) const OUTPUT: Key<One<PathBuf>> = Key::text(
    "output",
    "FILE",
    "Write the result to this file, not to standard output",
)
.spelled(Spelling::LongOrShort('o'));
pub(crate) const VERBOSE: Key<Switch> =
    Key::switch("verbose", "Log what is being done to standard error")
        .spelled(Spelling::LongOrShort('v'));

/// The options that every command has.
pub(crate) const OUTPUT_GROUP: Group = Group {
    heading: "Output",
    keys: &[&FORMAT, &OUTPUT, &VERBOSE],
};

pub(crate) struct Command {
    pub name: &'static str,
    pub about: &'static str,
    /// Whole command lines, for `--help`.
    pub examples: &'static [&'static str],
    /// Its options other than [`OUTPUT_GROUP`]. The nesting lets commands share whole lists of groups.
    pub groups: &'static [&'static [&'static Group]],
    /// The first is the default.
    pub formats: &'static [Format],
    /// Does the work. The stream is the console: what goes there is shown at once, ahead of the report.
    pub execute: fn(&Config, &mut dyn Write) -> Result<Report, Error>,
}

impl Command {
    /// Runs the command for its function in the library, with `firmware` in place of any in `config`.
    pub(crate) fn call(
        &self,
        firmware: &Path,
        config: &Config,
        mut console: impl Write,
    ) -> Result<Report, Error> {
        let config = firmware::choose(firmware, config)?;
        Error::catch(|| (self.execute)(&config, &mut console))??.if_all_written()
    }

    pub(crate) fn takes_firmware(&self) -> bool {
        self.keys().any(|key| key.name == FIRMWARE.name)
    }

    pub(crate) fn groups(&self) -> Vec<&'static Group> {
        self.groups.concat()
    }

    /// Its formats as a list, such as `text, json`.
    pub(crate) fn format_names(&self) -> String {
        let names: Vec<_> = self.formats.iter().map(|format| format.name()).collect();
        names.join(", ")
    }

    /// The format that `config` asks for, by name or by the extension of the output file.
    pub(crate) fn format(&self, config: &Config) -> Result<Format, Error> {
        let by_extension = config
            .optional(&OUTPUT)?
            .and_then(|file| Format::of_file(&file, self.formats));
        Ok(config
            .optional(&FORMAT)?
            .or(by_extension)
            .unwrap_or(self.formats[0]))
    }

    /// All its options, each once.
    pub(crate) fn keys(&self) -> impl Iterator<Item = &'static AnyKey> {
        let groups = [self.groups(), vec![&OUTPUT_GROUP]].concat();
        config::keys(&groups).collect::<Vec<_>>().into_iter()
    }
}
