//! A comparison as batches of runs, which any thread or machine can make, and the table of their records.

use super::cells::{self, Cells};
use super::keys::{OWN_GROUP, RUN_GROUPS, SWEEP};
use super::{digest, sweep};
use crate::config::path_map::FileLog;
use crate::{Config, Error, setup};
use brownout_report::json::TableHeading;
use brownout_study::Standing;
use brownout_study::compare::{Batch, CompareResult, Experiment, Record};
use std::sync::Arc;

/// The version, and in a build from the workspace a digest of the sources.
pub const BUILD: &str = env!("BROWNOUT_BUILD");

/// The batches of one table. The same options and files give the same batches anywhere.
pub struct Comparison {
    /// The options, with the defaults filled in.
    pub(super) config: Config,
    pub(super) file_log: FileLog,
    pub(super) batches: Vec<Batch>,
    pub(super) heading: Arc<TableHeading>,
    experiment: Experiment,
    digests: Vec<String>,
}

impl Comparison {
    /// Loads the files and checks the options.
    pub(super) fn of(config: &Config) -> Result<Self, Error> {
        let (config, file_log) = config.logging_files();
        let config = cells::with_defaults(&config)?;
        let cells = Cells::of(&config)?;
        cells.check_total(&config)?;
        // If a file had changed, runs on its old contents would be journalled under the digest of its new ones.
        file_log.unchanged_files()?;
        let mut effective = config.effective(&[&[&OWN_GROUP], RUN_GROUPS].concat())?;
        setup::paths::rebase(&config, &mut effective);
        effective[SWEEP.name] = sweep::rebased(&config)?.into();
        let experiment = Experiment::new(cells.cells).map_err(setup::refuse)?;
        Ok(Self {
            config,
            file_log,
            batches: experiment.batches(),
            experiment,
            digests: cells.digests,
            heading: Arc::new(TableHeading {
                firmware: cells.firmware,
                strategies: cells.strategies,
                config: effective,
            }),
        })
    }

    /// Runs the batch with this index.
    pub fn run(&self, batch: usize) -> Record {
        self.experiment.run(self.batches[batch])
    }

    /// The key of a batch in the journal. It covers everything that the batch's record depends on.
    pub(super) fn key(&self, batch: usize) -> String {
        let Batch { cell, first, runs } = self.batches[batch];
        format!("{BUILD}:{}:{first}+{runs}", self.digests[cell])
    }

    /// A digest of the keys of all batches.
    pub(super) fn digest(&self) -> String {
        let keys: String = (0..self.batches.len()).map(|at| self.key(at)).collect();
        digest::of_text(&keys)
    }

    /// The table, from the record of each batch in order.
    pub(super) fn merge(&self, records: Vec<Record>) -> Result<CompareResult, Error> {
        let result = self.experiment.merge(records);
        match result.skipped.first() {
            Some(cell) if result.rows.is_empty() && result.standing() == Standing::Sound => {
                Err(Error::in_file(&cell.label.firmware, &cell.reason))
            }
            _ => Ok(result),
        }
    }
}
