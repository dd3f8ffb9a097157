//! `compare`: a table of what each strategy costs, over many supplies and seeds.

pub(crate) mod bundle;
mod cells;
pub(crate) mod comparison;
mod digest;
mod journal;
mod keys;
pub(crate) mod pending;
mod sweep;
mod table;

use crate::command::Command;
use crate::config::Group;
use crate::setup::firmware;
use crate::threads::{self, JOBS};
use crate::{Config, Error, Format, Report};
use keys::{FIRMWARE, JOURNAL, OWN_GROUP, RUN_GROUPS};
use pending::PendingComparison;
use std::io::Write;
use std::path::Path;

pub(super) const COMMAND: Command = Command {
    name: "compare",
    about: "Tabulate the overhead of checkpoint strategies, over many supplies and seeds",
    examples: &[
        "brownout compare example:crc",
        "brownout compare app.elf --strategy manual,periodic --registers live,all --runs 100",
        "brownout compare app.elf --strategy periodic --sweep period=2000,5000,10000 -o periods.csv",
        "brownout compare app.elf --for 1h --count packets --power trace:sun.h5 --sweep capacitor=47uF,100uF -o day.html",
        "brownout compare a.elf b.elf --power every:20000 --power poisson:20000 --format latex",
    ],
    groups: &[
        &[&OWN_GROUP],
        RUN_GROUPS,
        &[&Group {
            heading: "Threads and resuming",
            keys: &[&JOBS, &JOURNAL],
        }],
    ],
    formats: &[
        Format::Text,
        Format::Json,
        Format::Csv,
        Format::Markdown,
        Format::Latex,
        Format::Html,
    ],
    execute,
};

/// Runs each of `firmware`, paths or `example:NAME`, under each strategy and supply of `config`
/// with many seeds. With no firmware given here, it is that of `config`.
///
/// # Errors
/// If a file cannot be used, an option has a bad value, or no strategy fits any firmware.
pub fn compare(firmware: &[impl AsRef<Path>], config: &Config) -> Result<Report, Error> {
    let name = |path: &_| firmware::choose(AsRef::as_ref(path), config)?.value(&firmware::FIRMWARE);
    let mut config = config.clone();
    if !firmware.is_empty() {
        config.set(
            &FIRMWARE,
            firmware.iter().map(name).collect::<Result<Vec<_>, _>>()?,
        );
    }
    Error::catch(|| execute(&config, &mut std::io::sink()))?.inspect(Report::delivered)
}

fn execute(config: &Config, _: &mut dyn Write) -> Result<Report, Error> {
    let pending = PendingComparison::resume(config)?;
    threads::spread(config, "comparing", |progress| pending.run_here(progress))?;
    pending.finish()
}
