//! `check`: a proof that no power failures change the result, or a witness that some do.
//!
//! The firmware is a [model](model) for the generic search. Whatever the search leaves out is a
//! [gap](gap), and a proof can be built only where there is none. Whatever it finds wrong is run once
//! more from the start, as `run` would, before it is [reported](evidence).
//!
//! Internal to brownout: any release may change this API.

mod baseline;
mod budget;
mod endless;
mod evidence;
mod gap;
mod model;
mod passes;
mod question;
mod result;
mod summary;
mod supply;
mod unknowns;
mod witness;

pub use baseline::{Baseline, Identity};
pub use question::{Extent, Listener, Reductions};
pub use result::{CheckResult, CheckVerdict, Coverage};

use brownout_judge::{Judge, Outcome};
use brownout_sim::{End, Options, Scenario, Setup, SetupError};
use brownout_world::{Override, Source, Value};
use endless::{Bounds, Searched};
use evidence::Evidence;
use gap::Gap;
use std::sync::Arc;

/// Searches all that power failures can do to the firmware.
///
/// The scenario gives the seed and the inputs. If its supply has a largest charge, that has to be
/// enough to finish. A duration in the options is the time within which failures fall.
pub fn check(
    options: &Options,
    scenario: &Scenario,
    extent: Extent,
    listener: &dyn Listener,
) -> Result<CheckResult, SetupError> {
    let (mut best, mut silent) = check_as_given(options, scenario, extent, listener)?;
    let (mut scenario, mut assumptions) = (scenario.clone(), Vec::new());
    // A bus that the config does not name may answer anything, so check again with it open. If that
    // gives no verdict either, keep the first result, which advises naming the bus, unless the second
    // has a divergence to settle or is the only one in which the firmware finishes.
    while best.anomalies.is_empty() && !silent.is_empty() && extent.reductions.unknown_values {
        for source in silent {
            if matches!(source, Source::I2c(..)) {
                assumptions.push(format!("the config does not give the target `{source}`, so `check` assumes that it acknowledges every byte and may answer anything; to narrow that, describe it under [chips] or [inputs]"));
            }
            scenario.world.open(source);
            scenario.world.override_reading(Override {
                source,
                index: 0,
                count: 1,
                value: Value(0.0),
            });
        }
        let mut result;
        (result, silent) = check_as_given(options, &scenario, extent, listener)?;
        result.notes.extend(assumptions.iter().cloned());
        let finishes = |it: &CheckResult| it.continuous.outcome == Outcome::Completed;
        if result.verdict != CheckVerdict::Inconclusive {
            return Ok(result);
        } else if !result.divergences.is_empty() || finishes(&result) && !finishes(&best) {
            best = result;
        }
    }
    Ok(best)
}

/// Checks with the inputs as given. Also returns the unconfigured buses that the continuous run
/// waited for in vain.
fn check_as_given(
    options: &Options,
    scenario: &Scenario,
    extent: Extent,
    listener: &dyn Listener,
) -> Result<(CheckResult, Vec<Source>), SetupError> {
    let (mut options, continuous) = (options.clone(), scenario.on_continuous_power());
    let time = options.duration.take();
    let mut evidence = Evidence::new(extent, listener, &options, scenario);
    let setup = time
        .map(|_| Setup::new(&options).map(Arc::new))
        .transpose()?;
    let bounds = time.zip(setup).and_then(|(time, setup)| {
        let bounds = Bounds::at(time, &setup, &continuous)?;
        let gap = endless::ends_in_start_up(time, &setup, &continuous);
        evidence.gaps.extend(gap);
        Some(bounds)
    });
    let searched = match bounds {
        Some(bounds) => bounds.search(scenario, &mut evidence)?,
        None => search_whole(&options, scenario, &mut evidence)?,
    };
    if summary::has_result(&searched.judge) {
        supply::try_given(&searched.judge, scenario, &mut evidence);
    }
    let has_result = summary::has_result(&searched.judge);
    let mut silent = searched.ended.world().unconfigured().to_vec();
    silent
        .retain(|it| matches!(it, Source::I2c(..)) || matches!(it, Source::Spi(_)) && !has_result);
    evidence.gaps.extend(
        silent
            .iter()
            .filter(|_| has_result)
            .copied()
            .map(Gap::Silent),
    );
    Ok((
        summary::conclude(&searched.judge, &searched.ended, evidence, searched.reach),
        silent,
    ))
}

/// Searches the whole run, whether it ends or not.
fn search_whole(
    options: &Options,
    scenario: &Scenario,
    evidence: &mut Evidence,
) -> Result<Searched, SetupError> {
    let (continuous, mut period) = (scenario.on_continuous_power(), None);
    let judged = Judge::unless_given_up(options, scenario, &mut |it| {
        endless::run_out(it, &continuous, &mut period)
    })?;
    let endless = match &judged {
        Ok((judge, _))
            if matches!(judge.reference.end, End::Limit(None)) && options.until.is_empty() =>
        {
            Some(&judge.setup)
        }
        Ok(_) => None,
        Err(setup) => Some(setup),
    };
    if let Some(searched) = endless
        .map(|it| endless::search(it, period, scenario, evidence))
        .transpose()?
        .flatten()
    {
        return Ok(searched);
    }
    let (judge, ended) = judged.or_else(|_| Judge::new(options, scenario))?;
    evidence.begin(&judge, None);
    let reach = passes::search(&judge, evidence)?;
    Ok(Searched {
        judge,
        ended,
        reach,
    })
}
