//! Whether some continuous run has the result of one whose attempts read different values.
//!
//! Where the inputs can be read in few ways, every continuous run is tried. Otherwise only the
//! readings around each failure are [changed](approach).

mod approach;
mod lost;

pub(crate) use lost::attempts_differ;

use super::choices::{self, Sequences};
use crate::judge::{Effects, Judge, Verdict};
use brownout_sim::Simulation;
use brownout_world::Source;
use lost::lost_readings;

/// The most continuous runs that make up all of them.
const MAX_RUNS: usize = 1024;

/// The cycles that either search may run for.
const BUDGET: u64 = 400_000_000;

/// The most readings of one input that an attempt is followed for.
const MAX_READINGS: u64 = 4096;

/// The results of all continuous runs, where there are few enough.
pub(crate) type Reachable = Option<Vec<Effects>>;

/// What the search has come to.
pub(crate) enum Alibi {
    /// A continuous run has the same result.
    Found(Verdict),
    /// None has, of all that matter.
    Refuted,
    /// The attempts read the same, or the search shows nothing.
    Silent,
    /// The budget ran out.
    Unknown,
}

fn reachable(judge: &Judge) -> Reachable {
    let start = &judge.continuous.world;
    let ranges = choices::ranges(start, MAX_RUNS);
    let limit = MAX_RUNS.min((BUDGET / judge.reference.cycles.0.max(1)) as usize);
    let mut simulation = Simulation::new(judge.setup.clone(), &judge.continuous);
    let (mut sequences, mut found) = (Sequences::new(&ranges, limit), Vec::new());
    while let Some(pins) = sequences.next() {
        simulation.restart(&judge.continuous);
        pins.iter()
            .for_each(|&pin| simulation.world_mut().override_reading(pin));
        simulation.lose_patience_after(super::patience(judge));
        simulation.finish();
        let has_messages = simulation
            .world()
            .consumed()
            .any(|input| input.varies && matches!(input.source, Source::Uart(_)));
        if has_messages || !choices::are_few(&ranges, simulation.world(), start, limit) {
            return None;
        }
        sequences.extend(
            &pins,
            &choices::readings_since(simulation.world(), start, MAX_READINGS),
        );
        found.push(Effects::of(&simulation));
    }
    sequences.is_whole().then_some(found)
}

/// Looks for a continuous run with the result `run`, which `ended` is at the end of.
pub(crate) fn alibi(judge: &Judge, ended: &Simulation, run: &Effects) -> Alibi {
    let (world, rolls_back) = (ended.world(), judge.setup.plan().is_some());
    let script = world.committed_inputs();
    let mut attempts: Vec<_> = lost_readings(world, rolls_back).into_values().collect();
    attempts.retain(|attempt| {
        attempt
            .iter()
            .any(|lost| lost.differs(&script, world, rolls_back))
    });
    if attempts.is_empty() || run.is_broken() {
        return Alibi::Silent;
    }
    if let Some(all) = judge.reachable.get_or_init(|| reachable(judge)) {
        return all
            .iter()
            .map(|other| judge.compare(run, other))
            .find(Verdict::is_same)
            .map_or(Alibi::Refuted, Alibi::Found);
    }
    judge.with_spare(&judge.continuous, |spare| {
        approach::search(judge, run, script, &attempts, spare)
    })
}
