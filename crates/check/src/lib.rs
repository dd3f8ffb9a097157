//! `check`: a proof that no power failures change the result, or a witness that some do.
//!
//! The firmware is a [model](model) for the generic search. Whatever the search leaves out is a
//! [gap](gap), and a proof can be built only where there is none. Whatever it finds wrong is run once
//! more from the start, as `run` would, before it is [reported](evidence).
//!
//! Internal to brownout: any release may change this API.

mod baseline;
mod budget;
mod evidence;
mod gap;
mod model;
mod passes;
mod question;
mod result;
mod summary;
mod supply;
mod witness;

pub use baseline::{Baseline, Identity};
pub use question::{Extent, Listener, Reductions};
pub use result::{CheckResult, CheckVerdict, Coverage};

use brownout_judge::{Judge, Outcome};
use brownout_sim::{Options, Scenario, SetupError};

/// Searches all that power failures can do to the firmware.
///
/// The scenario gives the seed and the inputs. If its supply has a largest charge, that has to be
/// enough to finish.
pub fn check(
    options: &Options,
    scenario: &Scenario,
    extent: Extent,
    listener: &dyn Listener,
) -> Result<CheckResult, SetupError> {
    let (judge, ended) = Judge::new(options, scenario)?;
    let mut evidence = evidence::Evidence::new(extent, listener, &judge, scenario);
    let mut reach = brownout_search::Reach::Nothing;
    if judge.continuous_run().outcome == Outcome::Completed {
        reach = passes::search(&judge, &mut evidence)?;
        supply::try_given(&judge, scenario, &mut evidence);
    }
    Ok(summary::conclude(&judge, &ended, evidence, reach))
}
