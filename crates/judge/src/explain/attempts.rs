//! Finds the readings that failed attempts made, and whether their replays read other values.

use brownout_sim::Simulation;
use brownout_world::{Reading, Script, Value, World};
use std::collections::BTreeMap;

/// The most readings of one input that are kept for one attempt.
const MAX_READINGS: u64 = 4096;

/// What one attempt read of one input.
struct Lost {
    slot: usize,
    /// The index in the committed readings at which the replay continues.
    at: u64,
    values: Vec<Value>,
}

/// The readings of each attempt that a failure ended, by boot. Unless the runtime `rolls_back`, the
/// attempt is the whole boot.
fn lost_readings(world: &World, rolls_back: bool) -> BTreeMap<u32, Vec<Lost>> {
    let (all, mut found) = (world.readings(), BTreeMap::<_, Vec<Lost>>::new());
    for (slot, source) in world.inputs().sources().enumerate() {
        let mut kept = world.committed_readings(source).into_iter().peekable();
        let mut at = 0;
        for streak in all
            .iter()
            .filter(|streak| streak.source == source && streak.boot < world.boot())
        {
            let Reading {
                index,
                count,
                value,
                boot,
                ..
            } = *streak;
            // A checkpoint can fall inside a streak of equal readings, but a failure always ends
            // the streak.
            let committed = kept
                .next_if(|kept| kept.index == index)
                .map_or(0, |kept| kept.count.min(count));
            at += committed;
            let lost = if rolls_back { count - committed } else { count };
            let attempt = found.entry(boot).or_default();
            if attempt.last().is_none_or(|last| last.slot != slot) {
                attempt.push(Lost {
                    slot,
                    at,
                    values: Vec::new(),
                });
            }
            let last = attempt.last_mut().expect("there is one");
            last.at = at;
            last.values
                .extend((0..lost.min(MAX_READINGS - last.values.len() as u64)).map(|_| value));
        }
    }
    found
}

/// Whether a replay has read other values than the attempt before it.
pub(super) fn attempts_differ(simulation: &Simulation) -> bool {
    let (world, rolls_back) = (simulation.world(), simulation.setup().has_known_runtime());
    let script = world.committed_inputs();
    lost_readings(world, rolls_back)
        .values()
        .flatten()
        .any(|lost| lost.differs(&script, world, rolls_back))
}

impl Lost {
    fn differs(&self, script: &Script, world: &World, rolls_back: bool) -> bool {
        let source = world
            .inputs()
            .sources()
            .nth(self.slot)
            .expect("it is configured");
        world.inputs().varies(source)
            && (self.at..)
                .zip(&self.values)
                .any(|(index, &value)| !rolls_back || script.value(self.slot, index) != Some(value))
    }
}
