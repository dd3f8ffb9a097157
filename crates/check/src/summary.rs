//! Turns the evidence of a check into its result.

use crate::evidence::Evidence;
use crate::gap::{Gap, Proof};
use crate::result::{CheckResult, CheckVerdict, Coverage};
use brownout_judge::{Judge, Outcome, describe, input_uses, notes, watched};
use brownout_search::Reach;
use brownout_sim::{End, Event, Pace, Simulation, Stall};
use brownout_units::{Cycles, Span};
use brownout_world::{Source, World};

/// With more divergences than this, the user is advised to name what matters instead of ignoring
/// each one.
const MAX_QUESTIONS: usize = 3;

const SHORTCUT: &str = "to settle all of these at once, say what matters: --until PLACE --watch VARIABLE for a result, or --invariant FUNCTION for a rule";

/// Whether the continuous run comes to an end. A loop that waits for memory which nothing can
/// change counts as an end.
pub(crate) fn has_result(judge: &Judge) -> bool {
    let end = &judge.reference.end;
    describe::outcome(end) == Outcome::Completed
        || matches!(end, End::NoProgress(Stall::Loop(at)) if judge.setup.device().has_memory_for(Span::new(*at, 1)))
}

/// The result, from the continuous run that has `ended` and a search that got as far as `reach`.
pub(crate) fn conclude(
    judge: &Judge,
    ended: &Simulation,
    mut evidence: Evidence,
    reach: Reach,
) -> CheckResult {
    let (mut continuous, world, has_result) =
        (judge.continuous_run(), ended.world(), has_result(judge));
    evidence
        .unmodelled
        .extend(ended.machine().peripherals().unmodelled());
    evidence.note_hardware(ended);
    evidence
        .read
        .extend(world.consumed().map(|input| input.source));
    let unreached = world
        .inputs()
        .supervisors()
        .filter(|(_, [_, rises])| *rises > World::NOMINAL_SUPPLY);
    evidence.gaps.extend(unreached.map(|(pin, _)| Gap::Chip(format!("{pin} rises only above 3 V, and the supply was never that high; use `run` with a capacitor"))));
    let inputs = if has_result {
        input_uses(judge)
    } else {
        Vec::new()
    };
    if has_result {
        let is_read = |source: Source| {
            evidence.read.contains(&source)
                || inputs.iter().any(|it| it.input == source.to_string())
        };
        let declarations = world.inputs().declarations().iter();
        let unread = declarations.filter(|it| it.is_binding() && !is_read(it.source));
        let unread = Vec::from_iter(unread.map(|it| Gap::Unread(it.source)));
        evidence.gaps.extend(unread);
        evidence
            .gaps
            .extend((!judge.has_something_to_compare()).then_some(Gap::NothingToCompare));
    } else {
        let mut end = describe::fully(&judge.reference.end, &judge.setup);
        if matches!(judge.reference.end, End::Waiting(_)) && judge.setup.options().until.is_empty()
        {
            end += "; or if its work is done by then, name its end with --until";
        }
        evidence.add_gap(Gap::NoResult(end));
    }
    evidence
        .gaps
        .extend((!evidence.unmodelled.is_empty()).then_some(Gap::Unmodelled));
    let proof = Proof::new(reach, evidence.extent.depth, &evidence.gaps);
    let depth = match reach {
        Reach::Nothing => None,
        Reach::Depth(depth) => Some(depth),
        Reach::Closed => Some(evidence.extent.depth.unwrap_or(evidence.deepest + 1)),
    };
    let mut notes = notes(judge, ended);
    let others = Vec::from_iter(
        evidence
            .hardware_notes
            .iter()
            .filter(|it| !notes.contains(it))
            .cloned(),
    );
    notes.extend(others);
    for gap in &evidence.gaps {
        match gap {
            Gap::Counter(name) => {
                notes.retain(|note| !note.starts_with(&format!("`{name}` only counts")))
            }
            Gap::OutsideLimits(caveat) => notes.retain(|note| *note != caveat.to_string()),
            Gap::Chip(doubt) => notes.retain(|note| note != doubt),
            _ => {}
        }
    }
    if has_result
        && std::mem::replace(&mut continuous.outcome, Outcome::Completed) != Outcome::Completed
    {
        let end = describe::fully(&judge.reference.end, &judge.setup);
        notes.push(format!(
            "on continuous power it {end}, and that is taken as its end"
        ));
    }
    let (scenario, bounds) = (&judge.continuous, evidence.bounds.as_ref());
    if scenario
        .sram_retention
        .is_some_and(|it| scenario.off_time < it)
    {
        notes.push("SRAM was never lost, as --sram-retention outlasts the outage".into());
    }
    if evidence.longest_interval == Some(Cycles::NEVER) {
        notes.push("an interval waits for a reading, so it may outlast any charge".into());
    }
    if evidence.is_masked {
        notes.push("these anomalies may hide others; check again once they are repaired".into());
    }
    let names =
        |sources: &mut dyn Iterator<Item = &Source>| sources.map(Source::to_string).collect();
    CheckResult {
        verdict: match (evidence.anomalies.is_empty(), &proof) {
            (false, _) => CheckVerdict::Anomalies,
            (true, Some(Proof { .. })) => CheckVerdict::Clean,
            (true, None) => CheckVerdict::Inconclusive,
        },
        coverage: Coverage {
            failure_points: bounds.map_or(judge.reference.now, |it| it.cycles).0,
            horizon_seconds: bounds.and_then(|it| it.time).map(|time| time.seconds()),
            repeats: bounds.is_some_and(|it| it.period.is_some()),
            supply_falls: evidence.supply_falls,
            replays: evidence.replays,
            states: evidence.states,
            depth: depth.unwrap_or(0),
            any_depth: reach == Reach::Closed,
            complete: proof.is_some(),
            masked: evidence.is_masked,
            checkpoint_positions: evidence.checkpoint_positions,
            inputs: names(&mut evidence.read.iter()),
            unconnected: names(&mut world.unconfigured().iter()),
            varied: names(&mut evidence.varied.iter()),
            all_values: proof.is_some() && !evidence.varied.is_empty(),
            longest_interval_cycles: has_result
                .then(|| longest_interval(judge))
                .flatten()
                .max(evidence.longest_interval)
                .filter(|&it| it != Cycles::NEVER),
        },
        inconclusive: reasons(&evidence, proof.is_some(), depth),
        inputs,
        continuous,
        watched: watched(ended),
        uncompared_stacks: judge.uncompared_stacks(),
        notes,
        anomalies: evidence.anomalies,
        divergences: evidence.divergences,
        accepted: Vec::new(),
        hazards: evidence.hazards,
        unmodelled: evidence.unmodelled.into_iter().collect(),
    }
}

/// The reasons why there is no proof. A search with a gap is cut short on purpose, so the budget is
/// then a reason only if not even depth 1 was covered.
fn reasons(evidence: &Evidence, is_proved: bool, depth: Option<u32>) -> Vec<String> {
    let mut gaps = Vec::from_iter(evidence.gaps.iter().cloned());
    // Any other gap can explain why the search and the judge disagree, so the disagreement is not
    // worth showing then.
    if !gaps
        .iter()
        .all(|gap| matches!(gap, Gap::Unconfirmed(_) | Gap::Endless(..)))
    {
        gaps.retain(|gap| !matches!(gap, Gap::Unconfirmed(_)));
    }
    let is_wanted = evidence.anomalies.is_empty() || evidence.extent.wants_every_anomaly;
    // Once there is an anomaly, most gaps are only noise.
    gaps.retain(|gap| is_wanted || matches!(gap, Gap::Divergence(..) | Gap::Interrupted));
    let is_interrupted = gaps == [Gap::Interrupted] && depth > Some(0);
    let is_told = |gap: &Gap| {
        matches!(
            gap,
            Gap::NoResult(_) | Gap::Interrupted | Gap::Endless(..) | Gap::Sampled(_)
        )
    };
    let is_starved = depth <= Some(0) && !gaps.iter().any(is_told);
    if !is_proved && is_wanted && (gaps.is_empty() || is_interrupted || is_starved) {
        gaps.push(Gap::Unfinished(depth, evidence.budget.total));
    }
    let is_crowded = evidence.anomalies.is_empty() && evidence.divergences.len() > MAX_QUESTIONS;
    let shortcut = is_crowded.then(|| SHORTCUT.to_owned());
    gaps.iter().map(Gap::to_string).chain(shortcut).collect()
}

/// The most cycles from one checkpoint to the next, with the restore, if checkpoints have fixed places.
pub(crate) fn longest_interval(judge: &Judge) -> Option<Cycles> {
    if judge.setup.plan()?.strategy().floats() {
        return None;
    }
    let mut simulation = Simulation::new(judge.setup.clone(), &judge.continuous);
    let (mut longest, mut began, mut restore) = (Cycles::ZERO, Cycles::ZERO, Cycles::ZERO);
    loop {
        let event = simulation.advance(Pace::Run, &mut ());
        if matches!(event, Event::Committed | Event::Ended) {
            let now = simulation.machine().now();
            longest = longest.max(restore + (now - std::mem::replace(&mut began, now)));
            restore = simulation
                .checkpoint()
                .map_or(Cycles::ZERO, |it| it.price.restore);
        }
        if event == Event::Ended {
            return Some(longest);
        }
    }
}
