//! Runs the searches that make up one check.
//!
//! One search is enough for most firmware. More are made in these cases:
//! - After a divergence, the search restarts with the diverging memory or output left out, so that
//!   it can close and find what lies beyond.
//! - If garbage decides anything, there is no proof. Short searches with SRAM kept and with other
//!   garbage then look for a witness.
//! - A separately powered chip adds searches with other lengths of outage.
//!
//! The [symbolic executor](crate::unknowns) runs first if an input varies, and otherwise afterwards
//! if the search met an unknown value.

use crate::evidence::Evidence;
use crate::gap::Gap;
use crate::model::{self, Restart, Settings};
use crate::unknowns::{self, Covered};
use brownout_judge::{Judge, endless};
use brownout_search::Reach;
use brownout_sim::{Scenario, SetupError};
use brownout_units::Time;
use brownout_world::TEAR_PATTERNS;

/// How many other seeds are tried for garbage. A single lost bit happens to be right under all
/// eight once in 256 times.
const SEEDS: u64 = 7;

const SHORTEST_OUTAGE: Time = Time(1_000);

/// Roughly how many continuous runs it takes to make a new judge.
const RUNS_TO_BEGIN: u64 = 8;

/// Runs every search that the check needs, and returns how far they got.
pub(crate) fn search(judge: &Judge, evidence: &mut Evidence) -> Result<Reach, SetupError> {
    if !crate::summary::has_result(judge) {
        return Ok(Reach::Nothing);
    }
    let (scenario, may_cover) = (
        with_worst_outage(judge, evidence),
        evidence.extent.reductions.unknown_values,
    );
    let cover = |evidence: &mut Evidence| cover(judge, &scenario, evidence);
    let mut covered = (may_cover && unknowns::are_read(judge))
        .then(|| cover(evidence))
        .transpose()?;
    evidence.set_anomalies_aside();
    let reach = match &covered {
        Some(covered) if covered.is_whole(evidence) => Reach::Nothing,
        _ => search_concretely(judge, &scenario, evidence)?,
    };
    evidence.take_back_anomalies(judge);
    let reach = reach.min(search_other_outages(judge, &scenario, evidence)?);
    let has_unknowns = evidence.gaps.iter().any(Gap::is_unknown_value);
    if may_cover && covered.is_none() && has_unknowns && evidence.anomalies.is_empty() {
        covered = Some(cover(evidence)?);
    }
    Ok(covered.map_or(reach, |it| it.enter(judge, reach, evidence)))
}

/// Tries a symbolic proof for all time, for firmware that never ends. Returns its reach if that is
/// as deep as was asked.
pub(crate) fn cover_for_ever(
    judge: &Judge,
    evidence: &mut Evidence,
) -> Result<Option<Reach>, SetupError> {
    let covered = cover(judge, &with_worst_outage(judge, evidence), evidence)?;
    Ok(covered
        .is_whole(evidence)
        .then(|| covered.enter(judge, Reach::Nothing, evidence)))
}

fn cover(
    judge: &Judge,
    scenario: &Scenario,
    evidence: &mut Evidence,
) -> Result<Covered, SetupError> {
    loop {
        let (own, known) = (
            judge_for(judge, scenario, evidence)?,
            evidence.divergences.len(),
        );
        let covered = Covered::new(own.as_ref().unwrap_or(judge), evidence);
        if evidence.divergences.len() == known || evidence.has_anomaly() {
            return Ok(covered);
        }
    }
}

/// A judge for `scenario` that ignores the divergences found so far, or `None` if the `given` judge
/// already is that.
fn judge_for(
    given: &Judge,
    scenario: &Scenario,
    evidence: &mut Evidence,
) -> Result<Option<Judge>, SetupError> {
    let mut options = given.setup.options().clone();
    (options.ignore).extend(evidence.gaps.iter().filter_map(Gap::diverging).cloned());
    let conditions = |it: &Scenario| (it.seed, it.off_time, it.sram_retention);
    if options.ignore == given.setup.options().ignore
        && conditions(scenario) == conditions(&given.continuous)
    {
        return Ok(None);
    }
    let (judge, ended) = Judge::new(&options, scenario)?;
    evidence
        .budget
        .spend(RUNS_TO_BEGIN * endless::effort(&ended));
    Ok(Some(judge))
}

/// Searches with concrete values for every unknown.
fn search_concretely(
    judge: &Judge,
    scenario: &Scenario,
    evidence: &mut Evidence,
) -> Result<Reach, SetupError> {
    let depth = evidence.extent.depth;
    let is_bounded = depth == Some(1);
    let mut reach = pass(judge, scenario, depth, evidence, &|it| {
        it.budget.begin_pass(if is_bounded { 1.0 } else { 0.75 })
    })?;
    // The budget ran out before depth 1. Try that depth alone, where replays are covered much
    // sooner since no second failure can follow.
    if reach == Reach::Depth(0) && !is_bounded && evidence.gaps.is_empty() {
        reach = pass(judge, scenario, Some(1), evidence, &|it| {
            it.budget.begin_pass(1.0)
        })?;
    }
    let uses_garbage = evidence
        .gaps
        .iter()
        .any(|gap| matches!(gap, Gap::Garbage(_) | Gap::Torn));
    let is_torn = evidence.gaps.contains(&Gap::Torn);
    if uses_garbage && (evidence.anomalies.is_empty() || evidence.extent.wants_every_anomaly) {
        let kept = scenario.sram_retention.is_none().then(|| Scenario {
            sram_retention: Some(scenario.off_time * 2 + Time::SECOND),
            ..scenario.clone()
        });
        let seeds = (1..=SEEDS).map(|step| scenario.with_seed(scenario.seed.wrapping_add(step)));
        for other in kept.into_iter().chain(seeds) {
            let is_new_pattern =
                is_torn && (1..TEAR_PATTERNS).contains(&other.seed.wrapping_sub(scenario.seed));
            pass(judge, &other, depth, evidence, &|it| {
                it.budget.begin_pass(if is_new_pattern {
                    1.0 / TEAR_PATTERNS as f64
                } else {
                    1.0
                });
                if !is_new_pattern {
                    it.budget.shorten_pass(1.0 / SEEDS as f64);
                }
            })?;
        }
    }
    Ok(reach)
}

/// The continuous scenario, with outages that outlast every `max-age`, unless the user has fixed them.
fn with_worst_outage(judge: &Judge, evidence: &Evidence) -> Scenario {
    let mut scenario = judge.continuous.clone();
    let declarations = scenario.world.inputs().declarations().iter();
    let oldest = declarations.filter_map(|declared| declared.max_age).max();
    if let Some(age) = oldest.filter(|&age| age >= scenario.off_time)
        && !evidence.extent.is_outage_fixed
    {
        scenario.off_time = age * 2;
    }
    scenario
}

/// Searches other lengths of outage. A separately powered chip keeps working through an outage, so
/// the length decides whether it is still busy at the next boot. Three are searched: the shortest
/// outage, the shortest that loses SRAM, and one that outlasts all such work.
fn search_other_outages(
    judge: &Judge,
    searched: &Scenario,
    evidence: &mut Evidence,
) -> Result<Reach, SetupError> {
    let (work, mut reach) = (evidence.longest_separate_work, Reach::Closed);
    if work == Time::ZERO || evidence.extent.is_outage_fixed {
        return Ok(reach);
    }
    let lengths = [
        Some(SHORTEST_OUTAGE),
        searched.sram_retention.filter(|&it| it < work),
        (work >= searched.off_time).then(|| work * 2),
    ];
    for off_time in lengths.into_iter().flatten() {
        if evidence.anomalies.is_empty() || evidence.extent.wants_every_anomaly {
            let other = Scenario {
                off_time,
                ..searched.clone()
            };
            reach = reach.min(search_concretely(judge, &other, evidence)?);
        }
    }
    Ok(reach)
}

/// One search of `scenario`, with all its restarts. `allot` sets the budget of each.
fn pass(
    given: &Judge,
    scenario: &Scenario,
    depth: Option<u32>,
    evidence: &mut Evidence,
    allot: &dyn Fn(&mut Evidence),
) -> Result<Reach, SetupError> {
    let mut settings = Settings {
        depth,
        is_coarse: evidence.extent.reductions.first_accesses,
        knows_garbage: false,
        dropped_readings: 1,
        tries_dips: false,
    };
    loop {
        if evidence.budget.is_spent() || evidence.gaps.contains(&Gap::Interrupted) {
            return Ok(Reach::Nothing);
        }
        let own = judge_for(given, scenario, evidence)?;
        allot(evidence);
        match model::explore(own.as_ref().unwrap_or(given), settings, evidence) {
            Ok(reach) => return Ok(reach),
            Err(Restart::Diverged) => {}
            Err(Restart::NeverRejoins) => return Ok(Reach::Nothing),
            Err(Restart::NeedsDataFlow) => settings.is_coarse = false,
            Err(Restart::CopiesGarbage) => settings.knows_garbage = true,
            Err(Restart::ReadsResetCause) => settings.tries_dips = true,
            Err(Restart::DropsMoreReadings) => settings.dropped_readings *= 4,
        }
    }
}
