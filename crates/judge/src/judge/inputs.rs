//! Chooses the continuous run to compare a run with: the one that gets the readings which the run
//! committed.
//!
//! Under a modelled or a built-in runtime the committed readings are known. If the continuous run
//! needs more, the readings of a failed attempt are appended. Under the firmware's own runtime, each
//! boot keeps some prefix of its readings and drops the rest, so every choice of prefixes is tried.

use super::effects::Effects;
use super::reference::Reference;
use super::{Judge, memory};
use brownout_sim::Simulation;
use brownout_world::{Reading, Script, World};
use std::ops::Range;
use std::sync::Arc;

/// The cycles that all continuous runs for one verdict may take, and the fixed overhead that is
/// counted for each run.
const BUDGET: (u64, u64) = (400_000_000, 50_000);

/// When there are too many choices to try them all, a boot drops up to this many readings of an
/// input, or else all of them.
const NEARBY: u64 = 16;

/// When the committed readings run out, the abandoned readings of this many of the latest boots are
/// tried after them.
const LAST_BOOTS: usize = 8;

/// For firmware with its own runtime, the continuous run is also tried with the garbage of this
/// many of the first reboots.
const FIRST_BOOTS: u64 = 2;

/// The continuous run that comes closest to a run.
pub(super) struct Closest {
    pub(super) reference: Arc<Reference>,
    /// If `reference` does not match, the reason why some other continuous run still might.
    pub(super) doubt: Option<&'static str>,
}

const UNALIGNED: &str = "the result differs, but no continuous run reads the same inputs: without failures the firmware takes a different number of readings, which may be why";
const TOO_MANY: &str = "the result differs, but failures cut off too many readings to tell whether losing some of them is why";

/// An input's index, and the range of its readings that one boot made.
type Boot = (usize, Range<u64>);

fn boots(world: &World) -> Vec<Boot> {
    let (readings, mut boots) = (world.readings(), Vec::new());
    let sources = world.inputs().sources().enumerate();
    for (slot, source) in sources.filter(|&(_, source)| world.inputs().varies(source)) {
        let own = Vec::from_iter(readings.iter().filter(|it| it.source == source));
        for streaks in own.chunk_by(|a, b| a.boot == b.boot) {
            let (first, last) = (streaks[0], streaks[streaks.len() - 1]);
            if first.boot < world.boot() {
                boots.push((slot, first.index..last.index + last.count));
            }
        }
    }
    boots
}

/// The committed readings, followed by those that `boot` has abandoned.
fn with_abandoned(world: &World, all: &[Reading], boot: u32) -> Script {
    let mut script = world.committed_inputs();
    for (slot, source) in world.inputs().sources().enumerate() {
        let is_own = |it: &&Reading| (it.source, it.boot) == (source, boot);
        let committed = world.committed_readings(source);
        let mut skipped: u64 = committed.iter().filter(is_own).map(|it| it.count).sum();
        for streak in all.iter().filter(is_own) {
            if streak.count > skipped {
                script.push(slot, streak.value, streak.count - skipped);
            }
            skipped = skipped.saturating_sub(streak.count);
        }
    }
    script
}

/// Searches for the readings to drop from `script` so that the continuous run matches. Remembers
/// the closest so far.
struct Trials<'a> {
    judge: &'a Judge,
    run: &'a Effects,
    matches: &'a dyn Fn(&Reference) -> bool,
    script: Script,
    boots: Vec<Boot>,
    best: Option<(usize, Vec<u64>, Arc<Reference>)>,
    spent: u64,
}

impl Trials<'_> {
    /// Tries dropping this many readings from each boot. Returns true if the search should go on:
    /// no match, and budget left.
    fn consider(&mut self, dropped: &[u64]) -> bool {
        let mut script = self.script.clone();
        for ((slot, readings), count) in self.boots.iter().zip(dropped).rev() {
            script.splice(*slot, readings.end - count..readings.end, &[]);
        }
        let (reference, is_aligned) = self.judge.continuous_on(Some(script), 0);
        self.spent += reference.now.0.max(reference.effort) + BUDGET.1;
        let (run, setup) = (self.run, &self.judge.setup);
        let agreed = run.text.iter().zip(&reference.text).filter(|(a, b)| a == b);
        let distance = match (self.matches)(&reference) {
            true => 0,
            false => {
                1 + memory::differing(run, &reference, setup).len()
                    + (run.text.len() - agreed.count())
                    + self.judge.chip_differences(run, &reference).len()
                    + usize::from(run.end != reference.end)
                    + usize::from(!is_aligned)
            }
        };
        if self.best.as_ref().is_none_or(|best| distance < best.0) {
            self.best = Some((distance, dropped.to_vec(), reference));
        }
        distance > 0 && self.spent < BUDGET.0
    }

    /// A greedy search: varies one boot's dropped readings at a time, latest boot first, and keeps
    /// what comes closer. Returns true if the search should go on.
    fn descend(&mut self) -> bool {
        (0..self.boots.len()).rev().all(|index| {
            let mut dropped = self.best.as_ref().expect("one was tried").1.clone();
            let length = self.boots[index].1.end - self.boots[index].1.start;
            let counts = (1..length.min(NEARBY + 1)).chain([length]);
            counts.into_iter().all(|count| {
                dropped[index] = count;
                self.consider(&dropped)
            })
        })
    }

    /// Tries every choice, if the budget allows. Returns true if all were tried and none matched.
    fn exhaust(&mut self) -> bool {
        let lengths = Vec::from_iter(self.boots.iter().map(|(_, it)| it.end - it.start + 1));
        let ways = lengths
            .iter()
            .fold(1, |all: u64, &it| all.saturating_mul(it));
        let each = self.judge.reference.now.0.max(self.judge.reference.effort) + BUDGET.1;
        ways.saturating_mul(each) < BUDGET.0
            && (1..ways).all(|mut number| {
                let digit = |&length: &u64| {
                    let digit = number % length;
                    number /= length;
                    digit
                };
                self.consider(&Vec::from_iter(lengths.iter().map(digit)))
            })
    }
}

impl Judge {
    /// A continuous run that `matches` the run that has `ended`, or else the one that comes closest.
    pub(super) fn closest(
        &self,
        run: &Effects,
        ended: &Simulation,
        matches: &dyn Fn(&Reference) -> bool,
    ) -> Closest {
        let (world, failures) = (ended.world(), ended.ledger().failures);
        let varies = run.read_varying_input || self.reference.read_varying_input;
        let script = (varies && failures > 0).then(|| world.committed_inputs());
        let closest = match &script {
            Some(script) if !self.setup.has_known_runtime() => {
                self.closest_by_dropping(run, script.clone(), world, matches)
            }
            _ => {
                let (reference, is_aligned) = self.continuous_on(script.clone(), 0);
                let is_shifted = script.is_some() && world.has_read_in_restore();
                let doubt = (!is_aligned || is_shifted).then_some(UNALIGNED);
                Closest { reference, doubt }
            }
        };
        if matches(&closest.reference) {
            return closest;
        }
        // The garbage that a boot from reset finds is a reading like any other, so try continuous
        // runs that begin with it.
        let last = ended.failures_before_start();
        let earlier = 1..=last.min(FIRST_BOOTS) * u64::from(self.setup.plan().is_none());
        let boots = earlier
            .filter(|&boot| boot != last)
            .chain((last > 0).then_some(last));
        let others = boots.map(|boot| self.continuous_on(script.clone(), boot).0);
        let all = (closest.doubt == Some(UNALIGNED)).then(|| world.readings());
        let longer = all.iter().flat_map(|all| {
            let scripts = (0..world.boot())
                .rev()
                .take(LAST_BOOTS)
                .map(|boot| with_abandoned(world, all, boot));
            scripts.map(|script| self.continuous_on(Some(script), 0).0)
        });
        let other = others.chain(longer).find(|reference| matches(reference));
        other.map_or(closest, |reference| Closest {
            reference,
            doubt: None,
        })
    }

    fn closest_by_dropping(
        &self,
        run: &Effects,
        script: Script,
        world: &World,
        matches: &dyn Fn(&Reference) -> bool,
    ) -> Closest {
        let mut trials = Trials {
            judge: self,
            run,
            matches,
            script,
            boots: boots(world),
            best: None,
            spent: 0,
        };
        let is_exhausted =
            trials.consider(&vec![0; trials.boots.len()]) && trials.descend() && trials.exhaust();
        let (.., reference) = trials.best.expect("one was tried");
        Closest {
            reference,
            doubt: (!is_exhausted).then_some(TOO_MANY),
        }
    }
}
