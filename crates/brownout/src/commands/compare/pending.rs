//! A comparison in progress: the records that it has, from its journal or newly made, and those that it lacks.

use super::bundle::Bundle;
use super::comparison::Comparison;
use super::journal::Journal;
use super::keys::JOURNAL;
use super::table::Table;
use crate::{Config, Error, Report, threads};
use brownout_study::compare::Record;
use rayon::prelude::*;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};

/// Collects the records of a comparison, whether local threads or a cluster make them.
pub struct PendingComparison {
    comparison: Comparison,
    journal: Option<Arc<Journal>>,
    records: Mutex<Vec<Option<Record>>>,
    /// The runs that the journal lacked, and how many of them have been made since.
    to_make: u64,
    made: AtomicU64,
}

impl PendingComparison {
    /// Begins with what the journal has.
    pub(crate) fn resume(config: &Config) -> Result<Self, Error> {
        let config = &mut config.clone();
        let named = config.claim(&JOURNAL)?;
        let comparison = Comparison::of(config)?;
        let opened = match named {
            Some(path) => Some(Journal::named(&path)?),
            None => Journal::in_cache(&comparison.digest()),
        };
        let (journal, finished) = opened.unzip();
        let finished = finished.unwrap_or_default();
        let (mut records, mut kept, mut to_make) = (Vec::new(), 0, 0);
        for (index, batch) in comparison.batches.iter().enumerate() {
            let record = finished.get(&comparison.key(index)).cloned();
            match record {
                Some(_) => kept += batch.runs,
                None => to_make += batch.runs,
            }
            records.push(record);
        }
        log::info!("{to_make} runs to make, and {kept} from the journal");
        Ok(Self {
            comparison,
            journal: journal.map(Arc::new),
            records: Mutex::new(records),
            to_make,
            made: AtomicU64::new(0),
        })
    }

    fn records(&self) -> MutexGuard<'_, Vec<Option<Record>>> {
        self.records.lock().expect("nothing panics with the lock")
    }

    /// The batches that have yet to be run.
    pub fn missing(&self) -> Vec<usize> {
        let records = self.records();
        let batches = 0..records.len();
        batches.filter(|&at| records[at].is_none()).collect()
    }

    /// What another machine needs in order to run them.
    pub fn bundle(&self) -> Result<Bundle, Error> {
        Bundle::of(&self.comparison)
    }

    /// Keeps the record of a missing batch.
    pub fn add(&self, batch: usize, record: Record) {
        if let Some(journal) = &self.journal {
            journal.add(&self.comparison.key(batch), &record);
        }
        self.records()[batch] = Some(record);
        // Log each tenth, for notebooks and batch jobs, which have no terminal to show a progress bar on.
        let runs = self.comparison.batches[batch].runs;
        let made = self.made.fetch_add(runs, Ordering::Relaxed) + runs;
        if made * 10 / self.to_make > (made - runs) * 10 / self.to_make {
            log::info!("{made} of {} runs made", self.to_make);
        }
    }

    /// Runs the missing batches on the threads of the present pool.
    pub(super) fn run_here(&self, progress: threads::Progress) {
        let missing = self.missing().into_par_iter().with_max_len(1);
        missing.for_each(|batch| {
            self.add(batch, self.comparison.run(batch));
            progress(self.made.load(Ordering::Relaxed), self.to_make);
        });
    }

    /// The table, once no batch is missing.
    pub(crate) fn finish(&self) -> Result<Report, Error> {
        let records: Option<_> = self.records().iter_mut().map(Option::take).collect();
        let records = records.ok_or_else(|| Error::new("some runs have not been made"))?;
        let close = |_: &Error| self.journal.iter().for_each(|journal| journal.close());
        Ok(Report::new(Table {
            heading: self.comparison.heading.clone(),
            result: self.comparison.merge(records).inspect_err(close)?,
            journal: self.journal.clone(),
        }))
    }
}
