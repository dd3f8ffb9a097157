//! Firmware that waits for its supply to change, in a run whose supply never does.
//!
//! If the loop counts its iterations, nothing proves it endless. So this is only a heuristic. It is
//! used only on a reference run, and leaves the run that is compared with that without a verdict.

use super::Simulation;
use brownout_peripherals::STEADY_SUPPLY;
use brownout_units::Cycles;

/// The run is not tested before this many cycles.
const GRACE: Cycles = Cycles(1 << 22);

/// The number of instructions that the test steps through.
const STEPS: u64 = 20_000;

/// A poll accesses a peripheral at least once in this many instructions.
const GAP: u64 = 64;

/// A poll writes at most this many bytes, counting its stack and the registers.
const FOOTPRINT: usize = 64;

impl Simulation {
    /// Whether a reference run does little but measure its steady supply.
    pub(super) fn only_polls_supply(&mut self) -> bool {
        if !self.setup.cuts_supply_polls
            || self.state.supply.varies()
            || self.state.statistics.ledger.total() < GRACE
            || !self.machine.peripherals().senses_supply()
        {
            return false;
        }
        let (before, mut is_poll) = (self.machine.peripherals().interactions(), false);
        let sent = self.state.durable.world.output_length();
        self.step_fork(None, |this, _, world, turn| {
            if turn.found.steps < STEPS {
                return turn.written.len() <= FOOTPRINT;
            }
            let peripherals = this.machine.peripherals();
            let mut awaited = (turn.found.registers.iter())
                .filter_map(|read| peripherals.awaited_input(read.address, 0, world));
            is_poll = peripherals.interactions() - before >= STEPS / GAP
                && world.output_length() == sent
                && awaited.any(|remedy| remedy == STEADY_SUPPLY);
            false
        });
        is_poll
    }
}
