//! Reads of lost memory that one seed's garbage happens to get right.

use super::{CheckResult, Extent, search_with_seed};
use crate::{Finding, Kind, Location};
use brownout_sim::{Options, Scenario, SetupError};

/// A single lost bit is right under all of this many seeds once in 256 times.
const SEEDS: u64 = 8;

fn reads_lost_memory(result: &CheckResult) -> bool {
    let mut hazards = result.hazards.iter();
    hazards.any(|hazard| hazard.kind == Kind::LostVolatile)
}

/// Searches again with other garbage, if a replay `reads_garbage`, or while `result` has a harmless
/// read of lost memory.
pub(super) fn try_other_garbage(
    options: &Options,
    scenario: &Scenario,
    extent: Extent,
    reads_garbage: bool,
    result: &mut CheckResult,
) -> Result<(), SetupError> {
    for seed in (1..SEEDS).map(|step| scenario.seed.wrapping_add(step)) {
        if reads_garbage || reads_lost_memory(result) {
            let (other, _) =
                search_with_seed(options, &scenario.with_seed(seed), extent, &|_, _| {})?;
            absorb(result, other, seed);
        }
    }
    if reads_garbage && result.anomalies.is_empty() || reads_lost_memory(result) {
        result.coverage.complete = false;
        result.inconclusive.push(format!(
            "lost memory is read; the garbage of {SEEDS} seeds did no harm, but other garbage may"
        ));
    }
    Ok(())
}

/// Adds what the search with `seed` has found. Lost memory can lead to an anomaly of any kind.
fn absorb(result: &mut CheckResult, other: CheckResult, seed: u64) {
    let coverage = &mut result.coverage;
    coverage.replays += other.coverage.replays;
    coverage.masked |= other.coverage.masked;
    if coverage.complete && !other.coverage.complete {
        coverage.complete = false;
        let doubts = other.inconclusive.iter();
        result
            .inconclusive
            .extend(doubts.map(|doubt| format!("with --seed {seed}: {doubt}")));
    }
    let key = |finding: &Finding| {
        let places = [&finding.read, &finding.write];
        (
            finding.kind,
            places.map(|place| place.as_ref().map(Location::origin)),
        )
    };
    for mut anomaly in other.anomalies {
        let is_same = |known: &Finding| key(known) == key(&anomaly);
        if !result.anomalies.iter().any(is_same) {
            result.hazards.retain(|hazard| !is_same(hazard));
            anomaly.replay.extend(["--seed".into(), seed.to_string()]);
            result.anomalies.push(anomaly);
        }
    }
}
