//! `check`: every point at which power can fail, for little more than the price of one run.
//!
//! Trying each cycle from the start is quadratic. Three short cuts make it near linear:
//!
//! 1. Failure points fall into classes with the same future ([`stretch`]).
//! 2. Many replays are known in advance ([`points`]).
//! 3. A replay stops once it is back on the continuous run ([`convergence`]), or in the state of an
//!    earlier replay ([`precedents`]).
//!
//! The tests hold all three against a brute-force search. Every anomaly is found by executing it, and
//! is then run once more from the start, as `run` would, before it is reported.

mod baseline;
mod convergence;
mod evidence;
mod floating;
mod footprint;
mod luck;
mod needs;
mod points;
mod precedents;
mod replay;
mod result;
mod search;
mod sparse;
mod stretch;
mod summary;
mod supply;
mod survey;
mod threshold;
mod unsaved;

pub use baseline::{Baseline, Identity};
pub use result::{CheckResult, CheckVerdict, Coverage};

use crate::explain::Namer;
use crate::judge::Judge;
use brownout_sim::{Options, Scenario, SetupError};
use brownout_units::Cycles;
use evidence::Evidence;
use rayon::prelude::*;
use search::{Brief, Search};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use survey::Survey;

/// The run is searched in at most this many parts, whatever the number of threads.
const MAX_PARTS: u32 = 32;

/// How far a check goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    /// The most failures in one schedule.
    pub depth: u32,
    /// The work, in cycles of replay, after which the search of one depth gives up.
    pub budget: Cycles,
}

impl Default for Extent {
    fn default() -> Self {
        Self {
            depth: 1,
            budget: Cycles(50_000_000_000),
        }
    }
}

/// Tries every failure point, on the threads of the present rayon pool.
///
/// The scenario gives the seed and the inputs. If its supply has a largest charge, that has to be
/// enough to finish. `progress` is told how much is done, and of how much.
pub fn check(
    options: &Options,
    scenario: &Scenario,
    extent: Extent,
    progress: &(dyn Fn(u64, u64) + Sync),
) -> Result<CheckResult, SetupError> {
    let (mut result, reads_garbage) = search_with_seed(options, scenario, extent, progress)?;
    luck::try_other_garbage(options, scenario, extent, reads_garbage, &mut result)?;
    result.conclude();
    Ok(result)
}

/// The same, with the garbage of the scenario's seed alone, and whether a replay has read any that
/// no hazard accounts for.
fn search_with_seed(
    options: &Options,
    scenario: &Scenario,
    extent: Extent,
    progress: &(dyn Fn(u64, u64) + Sync),
) -> Result<(CheckResult, bool), SetupError> {
    let (mut judge, mut simulation) = Judge::new(options, scenario)?;
    judge.steady = crate::outside::steady(&judge, &simulation);
    let namer = Namer::new(&judge);
    let mut summary = summary::Summary::new(&judge, &namer, &simulation, extent);
    if !summary.is_searchable() {
        return Ok((summary.close(), false));
    }
    summary.doubt_uncompared_memory(&simulation);
    let outside = crate::outside::search(&judge, &simulation, extent.depth, extent.budget);
    let survey = Survey::make(&judge);
    let landmarks_per_part = (survey.landmarks.len() as u32).div_ceil(MAX_PARTS).max(4);
    let length = landmarks_per_part * survey.spacing;
    let parts: Vec<_> = (0..survey.milestones)
        .step_by(length as usize)
        .map(|first| first..survey.milestones.min(first + length))
        .collect();
    let (done, total) = (
        AtomicU64::new(0),
        u64::from(survey.milestones) * u64::from(extent.depth),
    );
    let harmless_from = threshold::harmless_from(&judge, &survey, extent);
    let mut evidence = Evidence::default();
    let idle = Mutex::default();
    // Depth by depth, so that each anomaly gets its shortest witness.
    for depth in 1..=extent.depth {
        let brief = Brief {
            judge: &judge,
            survey: &survey,
            namer: &namer,
            idle: &idle,
            depth,
            harmless_from: if depth == 1 {
                harmless_from
            } else {
                Cycles::NEVER
            },
            budget: extent.budget.0 / parts.len() as u64,
            progress: &|| progress(done.fetch_add(1, Ordering::Relaxed) + 1, total),
        };
        let found: Vec<_> = parts
            .par_iter()
            .map(|part| Search::part(&brief, part.clone()))
            .collect();
        found.into_iter().for_each(|part| evidence.merge(part));
        if evidence.is_cut_short {
            break;
        }
    }
    let reads_garbage = evidence.reads_garbage || outside.reads_garbage;
    summary.enter(&survey, evidence, &mut simulation);
    summary.enter_outside(outside)?;
    summary.try_supply(scenario, &mut simulation);
    Ok((summary.close(), reads_garbage))
}
