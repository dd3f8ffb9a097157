//! Hashes the observer for the search's states. The hashes cover everything that decides which
//! rules a run can go on to break.

use super::taint::{Shadow, Taint};
use super::{Observer, Probes, Volatile};
use brownout_sim::Simulation;
use brownout_units::hash_of;
use brownout_world::Policy;

impl Observer {
    /// Whether the observer has recorded nothing, so that a new one would behave the same.
    pub fn has_seen_nothing(&self, probes: &Probes) -> bool {
        !probes.follows_inputs && self.seen.exchanges == 0 && self.losses.is_empty()
    }

    /// Two hashes: of what matters as the run goes on, and of what matters only if power fails
    /// before the next checkpoint.
    pub fn fingerprints(&self, simulation: &Simulation, probes: &Probes) -> [u64; 2] {
        // With no modelled runtime, lost set-up counts only when the result shows it.
        let is_modelled = simulation.setup().plan().is_some();
        let losses = is_modelled.then(|| self.losses.fingerprints(&probes.slots));
        let sending = is_modelled.then(|| self.sending.fingerprints());
        let readings = probes.follows_inputs.then(|| {
            let freshness = self.freshness.fingerprints(simulation.world().boot());
            let now = self.readings(&self.volatile, &self.memory, simulation);
            let committed = self.readings(&self.committed.0, &self.committed.1, simulation);
            [
                hash_of(&(freshness[0], now)),
                hash_of(&(freshness[1], committed)),
            ]
        });
        [0, 1].map(|part| hash_of(&[losses, sending, readings].map(|it| it.map(|it| it[part]))))
    }

    fn readings(&self, volatile: &Volatile, memory: &Shadow, simulation: &Simulation) -> u64 {
        let (world, now) = (simulation.world(), simulation.time());
        let describe = |(place, taint): (u32, &Taint)| {
            let inputs = taint.inputs().iter().map(|input_taint| {
                let (origin, age) = (input_taint.origin, now - input_taint.origin.time);
                let terms = &world.inputs().declarations()[origin.input];
                let is_fresh = match terms.policy {
                    Some(Policy::MostRecent) => origin.boot == world.boot(),
                    Some(Policy::LongTerm) => input_taint.newest == self.freshness.interval,
                    None => false,
                };
                let age = terms.max_age.filter(|&limit| age <= limit).map(|_| age);
                (origin.input, input_taint.bit, is_fresh, age)
            });
            (place, Vec::from_iter(inputs))
        };
        let held = volatile.held.iter().map(|(pc, taint)| (pc.0, taint));
        let units = self.units.iter().map(|(&unit, taint)| (unit as u32, taint));
        let all = (volatile.registers.all())
            .chain(held)
            .chain(memory.all())
            .chain(units);
        hash_of(&(Vec::from_iter(all.map(describe)), volatile.call.is_some()))
    }
}
