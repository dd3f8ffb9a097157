//! What a checker or a debugger changes about a run, beyond its scenario.

use super::Simulation;
use brownout_runtime::Act;
use brownout_units::Cycles;

/// The settings that are part of one run, and so of its forks.
#[derive(Clone, Default)]
pub(super) struct Controls {
    /// The number of the boot whose garbage the first boot gets.
    pub(super) first_garbage: u64,
    /// The cycles at which a checkpoint is forced, last first. `None` if the supply decides.
    pub(super) dictated: Option<Vec<Cycles>>,
    /// The moments at which a failure is only a dip.
    pub(super) dips: Vec<Cycles>,
    /// If the run is periodic: the arrival at which the period begins, and its length in arrivals.
    pub(super) count_repeats: Option<(u64, u64)>,
    /// Whether arrivals at an end are only counted, and do not end the run.
    pub(super) passes_ends: bool,
    /// Whether a restore also brings back the registers that were not saved.
    pub(super) keeps_dead_registers: bool,
}

/// The driver's settings that hold for all runs of one simulation.
#[derive(Default)]
pub(super) struct Driver {
    /// Whether the driver [computes the values](Simulation::steer).
    pub(super) is_steering: bool,
    pub(super) wants_invariants: bool,
    /// What the mechanisms have done, while the driver asks for that.
    pub(super) acts: Option<Vec<Act>>,
    /// Whether a mechanism has read the voltage.
    pub(super) has_strategy_measured: bool,
}

impl Simulation {
    /// Adds a failure at this powered cycle, in place of the one added before.
    pub fn fail_at(&mut self, cycle: Cycles) {
        self.state.supply.inject(cycle);
    }

    /// Makes a failure at this powered cycle only a dip.
    pub fn dip_at(&mut self, cycle: Cycles) {
        self.state.controls.dips = vec![cycle];
    }

    /// Forces a checkpoint at each of these powered cycles, which ascend. The voltage then no
    /// longer triggers any.
    pub fn dictate_checkpoints(&mut self, cycles: &[Cycles]) {
        self.state.controls.dictated = Some(cycles.iter().rev().copied().collect());
    }

    /// Makes a run that has not begun start with the garbage of boot number `boot`.
    pub fn begin_with_garbage_of(&mut self, boot: u64) {
        self.state.controls.first_garbage = boot;
    }

    /// Reports no progress once a single boot has been awake for this long.
    pub fn limit_cycles(&mut self, cycles: Cycles) {
        self.state.cycle_limit = cycles;
    }

    /// Makes restores bring back every register, at the price of those that the strategy saves.
    pub fn keep_dead_registers(&mut self) {
        self.state.controls.keeps_dead_registers = true;
    }

    /// Starts recording what opaque mechanisms do, until [`Self::take_acts`]. Meanwhile a step ends
    /// wherever one of their hooks may come between two of its accesses.
    pub fn note_acts(&mut self) {
        self.driver.acts = self.has_opaque_mechanism().then(Vec::new);
    }

    /// Stops that recording, and returns it.
    pub fn take_acts(&mut self) -> Vec<Act> {
        self.driver.acts.take().unwrap_or_default()
    }

    /// Whether the strategy's own hooks depend on the voltage.
    pub fn strategy_measures_supply(&self) -> bool {
        self.driver.has_strategy_measured || self.strategy_threshold().is_some()
    }
}
