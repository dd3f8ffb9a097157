//! `brownout compare`.

mod cells;
mod journal;
mod sweep;

use super::Command;
use crate::config::{Group, Key, Shape};
use crate::report::Answer;
use crate::setup::{self, circuit, firmware, strategy};
use crate::threads::{self, JOBS};
use crate::{Config, Error, Format, Report};
use brownout_report::{compare, json};
use brownout_study::Standing;
use brownout_study::compare::{Batch, CompareResult, Experiment, Record};
use cells::Cells;
use journal::Journal;
use rayon::prelude::*;
use serde_json::{Value, json};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

const FIRMWARE: Key = Key {
    shape: Shape::List,
    ..firmware::FIRMWARE
};
const STRATEGY: Key = Key::new(
    "strategy",
    Shape::List,
    "NAME|FILE,...",
    "The strategies. By default all that are built in",
);
const REGISTERS: Key = Key {
    shape: Shape::List,
    help: "Run each strategy with each of these choices of registers, separated by commas",
    ..strategy::REGISTERS
};
const POWER: Key = Key::new(
    "power",
    Shape::List,
    "SPEC",
    "A supply, as for `run`. Repeatable. By default random charges that are shorter than the shortest program",
);
const RUNS: Key = Key::new(
    "runs",
    Shape::Count,
    "N",
    "Runs in each row, with consecutive seeds from --seed",
)
.default("20");
const ENERGY: Key = Key {
    help: "Account for energy. On by default; --energy=false is faster on a supply given in cycles",
    ..circuit::ENERGY
};
const SWEEP: Key = Key::new(
    "sweep",
    Shape::List,
    "KEY=A,B",
    "Repeat the table for each value of an option. Repeatable, for every combination",
);
const JOURNAL: Key = Key::new(
    "journal",
    Shape::Text,
    "FILE",
    "Keep finished runs in this file, and reuse those that it has. By default they are in your cache folder until the table is done",
);

/// Its keys take the place of those of the same name in [`RUN_GROUPS`].
const OWN_GROUP: Group = Group {
    heading: "Table",
    keys: &[
        &FIRMWARE, &STRATEGY, &REGISTERS, &POWER, &RUNS, &SWEEP, &ENERGY,
    ],
};

/// The options of a single run.
const RUN_GROUPS: &[&Group] = setup::REPLAYED;

pub(super) const COMMAND: Command = Command {
    name: "compare",
    about: "Strategies x supplies x seeds: the overhead table",
    examples: &[
        "brownout compare example:crc",
        "brownout compare app.elf --strategy manual,periodic --registers live,all --runs 100",
        "brownout compare app.elf --strategy periodic --sweep period=2000,5000,10000 -o periods.csv",
        "brownout compare a.elf b.elf --power every:20000 --power poisson:20000 --format latex",
    ],
    groups: &[
        &[&OWN_GROUP],
        RUN_GROUPS,
        &[&Group {
            heading: "Work",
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
    execute(&with_firmware(firmware, config)?, &mut std::io::stderr())
}

fn with_firmware(firmware: &[impl AsRef<Path>], config: &Config) -> Result<Config, Error> {
    let name = |path: &_| firmware::choose(AsRef::as_ref(path), config)?.value::<String>(&FIRMWARE);
    let mut config = config.clone();
    if !firmware.is_empty() {
        config.set(
            &FIRMWARE,
            firmware.iter().map(name).collect::<Result<Vec<_>, _>>()?,
        );
    }
    Ok(config)
}

fn execute(config: &Config, _: &mut dyn Write) -> Result<Report, Error> {
    let comparison = Comparison::of(config)?;
    let named = config
        .optional::<PathBuf>(&JOURNAL)?
        .map(|path| config.locate(&JOURNAL, path));
    let journal = match &named {
        Some(path) => Some(Journal::open(path)?),
        None => {
            Journal::default_path(&comparison.digest()).and_then(|path| Journal::open(&path).ok())
        }
    };
    let records = threads::spread(config, "comparing", |progress| {
        comparison.run_all(journal.as_ref(), progress)
    });
    journal
        .filter(|_| named.is_none())
        .into_iter()
        .for_each(Journal::remove);
    comparison.report(records?)
}

/// A comparison in its three steps, for whatever shares the batches out. It is no stable API.
#[doc(hidden)]
pub struct Comparison {
    experiment: Experiment,
    batches: Vec<Batch>,
    digests: Vec<String>,
    heading: Value,
}

impl Comparison {
    /// Loads the files and checks the options. The same ones give the same batches anywhere.
    pub fn plan(firmware: &[impl AsRef<Path>], config: &Config) -> Result<Self, Error> {
        Self::of(&with_firmware(firmware, config)?)
    }

    fn of(config: &Config) -> Result<Self, Error> {
        let config = &cells::with_defaults(config)?;
        let cells = Cells::of(config)?;
        cells.check_total(config)?;
        let effective = config.effective(&[&[&OWN_GROUP], RUN_GROUPS].concat())?;
        let experiment = Experiment::new(cells.cells).map_err(setup::refuse)?;
        Ok(Self {
            batches: experiment.batches(),
            experiment,
            digests: cells.digests,
            heading: json!({ "firmware": cells.firmware, "strategies": cells.strategies, "config": effective }),
        })
    }

    /// The number of batches.
    pub fn batches(&self) -> usize {
        self.batches.len()
    }

    /// Runs the batch with this index, to a record in JSON.
    pub fn run(&self, batch: usize) -> String {
        json!(self.experiment.run(self.batches[batch])).to_string()
    }

    /// The table, from the record of each batch in order.
    pub fn merge(&self, records: &[impl AsRef<str>]) -> Result<Report, Error> {
        if records.len() != self.batches() {
            return Err(Error::new(format!(
                "there are {} records for {} batches",
                records.len(),
                self.batches()
            )));
        }
        let records = records
            .iter()
            .map(|record| serde_json::from_str(record.as_ref()).map_err(Error::new));
        self.report(records.collect::<Result<_, _>>()?)
    }

    fn digest(&self) -> String {
        cells::digest(&format!("{}{}", self.digests.concat(), self.batches.len()))
    }

    fn run_all(&self, journal: Option<&Journal>, progress: threads::Progress) -> Vec<Record> {
        let (done, total) = (
            AtomicU64::new(0),
            self.batches.iter().map(|batch| batch.runs).sum(),
        );
        let run = |&batch: &Batch| {
            let key = format!(
                "{}:{}+{}",
                self.digests[batch.cell], batch.first, batch.runs
            );
            let record = journal
                .and_then(|journal| journal.finished(&key))
                .unwrap_or_else(|| {
                    let record = self.experiment.run(batch);
                    journal.inspect(|journal| journal.add(&key, &record));
                    record
                });
            progress(
                done.fetch_add(batch.runs, Ordering::Relaxed) + batch.runs,
                total,
            );
            record
        };
        self.batches.par_iter().with_max_len(1).map(run).collect()
    }

    fn report(&self, records: Vec<Record>) -> Result<Report, Error> {
        let result = self.experiment.merge(records);
        match result.skipped.first() {
            Some(cell) if result.rows.is_empty() && result.standing() == Standing::Sound => {
                Err(Error::in_file(&cell.label.firmware, &cell.reason))
            }
            _ => Ok(Report::new(Table {
                heading: self.heading.clone(),
                result,
            })),
        }
    }
}

struct Table {
    heading: Value,
    result: CompareResult,
}

impl Answer for Table {
    fn standing(&self) -> Standing {
        self.result.standing()
    }

    fn json(&self) -> Value {
        json::document([self.heading.clone(), json!(self.result)])
    }

    fn render(&self, format: Format) -> Option<String> {
        match format {
            Format::Text => Some(compare::text(&self.result)),
            Format::Csv => Some(compare::csv(&self.result)),
            Format::Markdown => Some(compare::markdown(&self.result)),
            Format::Latex => Some(compare::latex(&self.result)),
            Format::Html => Some(compare::html(
                &self.result,
                self.heading["config"].as_object()?,
            )),
            _ => None,
        }
    }
}
