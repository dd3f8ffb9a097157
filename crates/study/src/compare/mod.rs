//! `compare`: many runs of each of many cells, summed up in one row per cell.
//!
//! An [`Experiment`] is cut into [`Batch`]es in a way that depends on nothing but itself. Each gives
//! a [`Record`], on any thread or machine, and records are merged in the order of their batches.
//! So the rows are the same to the last bit however the work was shared out.

mod bench;
mod estimate;
mod record;
mod row;

pub use estimate::Estimate;
pub use record::Record;
pub use row::{CompareResult, Label, MeanCheckpoints, MeanCount, OverheadSplit, Row, Skipped};

use bench::{Bench, Unfit};
use brownout_sim::{Event, Options, Pace, Scenario, SetupError, Simulation};
use brownout_units::{Cancellation, Cycles};
use serde::{Deserialize, Serialize};
use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// A cell is split into this many batches, or into more if they would be longer than
/// `LONGEST_BATCH`.
const BATCHES_PER_CELL: u64 = 10;
const LONGEST_BATCH: u64 = 100;

/// How many benches are cached for each core. An older one is dropped, since the rest of its cell's
/// runs may be made on another machine.
const KEPT_BENCHES: usize = 8;

/// One firmware under one strategy on one supply.
pub struct Cell {
    /// What its row is called.
    pub label: Label,
    /// What all its runs share.
    pub options: Options,
    /// Its first run. The others have the seeds that follow.
    pub scenario: Scenario,
    /// The number of runs.
    pub runs: u64,
}

/// Consecutive runs of one cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Batch {
    /// The cell's index.
    pub cell: usize,
    /// How many of the cell's runs come before.
    pub first: u64,
    /// How many it has.
    pub runs: u64,
}

/// All the cells of one comparison.
pub struct Experiment {
    cells: Vec<(Cell, Mutex<Progress>)>,
    /// The cells whose benches were made last, oldest first.
    recent: Mutex<VecDeque<usize>>,
    room: usize,
}

/// A cell's bench holds an analysis of its firmware, so it is kept only while the cell has runs to make.
#[derive(Default)]
struct Progress {
    bench: Option<Arc<Result<Bench, Unfit>>>,
    runs_begun: u64,
}

impl Progress {
    fn begin(&mut self, cell: &Cell, runs: u64) -> Arc<Result<Bench, Unfit>> {
        let bench = self
            .bench
            .take()
            .unwrap_or_else(|| Arc::new(Bench::new(cell)));
        self.runs_begun += runs;
        self.bench = (self.runs_begun < cell.runs).then(|| bench.clone());
        bench
    }
}

/// Ignores poisoning: a cancellation may have unwound through the lock, but it leaves the data
/// consistent.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Experiment {
    /// Checks the names in each cell's options. Nothing is run yet.
    pub fn new(cells: Vec<Cell>) -> Result<Self, SetupError> {
        for cell in &cells {
            Cancellation::poll();
            brownout_sim::Setup::new(&bench::without_strategy(&cell.options))?;
        }
        Ok(Self {
            cells: cells
                .into_iter()
                .map(|cell| (cell, Mutex::default()))
                .collect(),
            recent: Mutex::default(),
            room: KEPT_BENCHES * std::thread::available_parallelism().map_or(1, usize::from),
        })
    }

    /// All the work, in the order in which [`Self::merge`] takes its records.
    pub fn batches(&self) -> Vec<Batch> {
        let cut = |(cell, &(Cell { runs, .. }, _))| {
            let length = u64::div_ceil(runs, BATCHES_PER_CELL).clamp(1, LONGEST_BATCH);
            let starts = (0..runs).step_by(length as usize);
            starts.map(move |first| Batch {
                cell,
                first,
                runs: length.min(runs - first),
            })
        };
        self.cells.iter().enumerate().flat_map(cut).collect()
    }

    /// Runs one of [`Self::batches`].
    pub fn run(&self, batch: Batch) -> Record {
        let (cell, progress) = &self.cells[batch.cell];
        let bench = lock(progress).begin(cell, batch.runs);
        self.make_room_for(batch.cell);
        match &*bench {
            Ok(bench) => bench.run(cell, batch),
            Err(unfit) => Record::of_unfit(unfit.clone()),
        }
    }

    fn make_room_for(&self, cell: usize) {
        let mut recent = lock(&self.recent);
        if !recent.contains(&cell) {
            recent.push_back(cell);
        }
        let is_full = recent.len() > self.room;
        if let Some(oldest) = recent.pop_front_if(|_| is_full) {
            drop(recent);
            lock(&self.cells[oldest].1).bench = None;
        }
    }

    /// The table, from one record for each of [`Self::batches`].
    pub fn merge(&self, records: impl IntoIterator<Item = Record>) -> CompareResult {
        let mut sums = vec![Record::default(); self.cells.len()];
        for (batch, record) in self.batches().into_iter().zip(records) {
            sums[batch.cell].merge(record);
        }
        CompareResult::new(
            self.cells
                .iter()
                .map(|(cell, _)| cell.label.clone())
                .zip(sums),
        )
    }
}

/// The awake cycles that the firmware takes by itself on continuous power, but no more than about
/// `limit`, and the cycles of its longest sleep meanwhile.
pub fn length_of(
    options: &Options,
    scenario: &Scenario,
    limit: Cycles,
) -> Result<(Cycles, Cycles), SetupError> {
    const SLICE: Cycles = Cycles(64);
    let options = Options {
        max_cycles: limit.min(options.max_cycles),
        ..bench::without_strategy(options)
    };
    let (judge, _) = brownout_judge::Judge::new(&options, scenario)?;
    let mut simulation = Simulation::new(judge.setup.clone(), &judge.continuous);
    let (mut longest, mut slept_before) = (Cycles::ZERO, Cycles::ZERO);
    loop {
        let (awake, pause) = (
            simulation.ledger().total(),
            simulation.machine().next_activity() + SLICE,
        );
        if simulation.advance(Pace::Until(pause), &mut ()) == Event::Ended {
            return Ok((judge.reference.cycles, longest));
        } else if simulation.ledger().total() > awake {
            let slept = simulation.machine().slept();
            longest = longest.max(slept - std::mem::replace(&mut slept_before, slept));
        }
    }
}
