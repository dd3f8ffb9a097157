//! A continuous run that other runs are compared with.

use super::effects::Effects;
use super::garbage::copied_bits;
use brownout_sim::{Scenario, Setup, Simulation};
use brownout_units::Address;
use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::{Arc, Mutex, MutexGuard};

/// The result of a continuous run, and what is needed to repeat it.
pub struct Reference {
    effects: Effects,
    setup: Arc<Setup>,
    scenario: Scenario,
    /// The boot whose garbage it began with.
    boot: u64,
    /// For each byte that has been asked for, the bits that are copies of garbage.
    garbage: Mutex<BTreeMap<Address, u8>>,
}

impl Deref for Reference {
    type Target = Effects;

    fn deref(&self) -> &Effects {
        &self.effects
    }
}

impl Reference {
    /// The run of `scenario` that has `ended`, and that began with the garbage of `boot`.
    pub fn new(ended: &Simulation, scenario: Scenario, boot: u64) -> Self {
        Self {
            effects: Effects::of(ended),
            setup: ended.setup().clone(),
            scenario,
            boot,
            garbage: Mutex::default(),
        }
    }

    fn known_garbage(&self) -> MutexGuard<'_, BTreeMap<Address, u8>> {
        // A cancellation may unwind while the lock is held, but never in the middle of a change.
        (self.garbage.lock()).unwrap_or_else(|poisoned| poisoned.into_inner())
    }

    /// The bits of each of `bytes` that are plain copies of garbage.
    pub fn garbage_bits(&self, bytes: &[Address]) -> Vec<u8> {
        let mut known = self.known_garbage();
        let new = Vec::from_iter(bytes.iter().copied().filter(|at| !known.contains_key(at)));
        if !new.is_empty() {
            let mut simulation = Simulation::new(self.setup.clone(), &self.scenario);
            simulation.begin_with_garbage_of(self.boot);
            known.extend(copied_bits(&mut simulation, &new));
        }
        bytes.iter().map(|address| known[address]).collect()
    }

    /// The first byte so far found to hold a copy of garbage.
    pub(super) fn first_garbage(&self) -> Option<Address> {
        let known = self.known_garbage();
        known
            .iter()
            .find_map(|(&at, &bits)| (bits != 0).then_some(at))
    }
}
