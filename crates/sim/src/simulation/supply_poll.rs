//! Firmware that waits for its supply to change, in a run whose supply never does.
//!
//! If the loop counts its turns, nothing proves it endless. So this is only a judgement, made in
//! runs that serve as another's reference, and it leaves that run without a verdict.

use super::Simulation;
use brownout_peripherals::STEADY_SUPPLY;
use brownout_units::Cycles;

/// The cycles for which such a run is left alone.
const GRACE: Cycles = Cycles(1 << 22);

/// The instructions that are looked at.
const STEPS: u64 = 20_000;

/// A poll deals with a peripheral at least once in this many instructions.
const GAP: u64 = 64;

/// It writes no more bytes than these, counting its stack and the registers.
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
        let (before, mut is_poll) = (self.machine.peripherals().dealings(), false);
        let sent = self.state.durable.world.output_length();
        self.rehearse(None, |this, _, world, turn| {
            if turn.found.steps < STEPS {
                return turn.written.len() <= FOOTPRINT;
            }
            let peripherals = this.machine.peripherals();
            let mut awaited = (turn.found.registers.iter())
                .filter_map(|read| peripherals.awaited_input(read.address, 0, world));
            is_poll = peripherals.dealings() - before >= STEPS / GAP
                && world.output_length() == sent
                && awaited.any(|remedy| remedy == STEADY_SUPPLY);
            false
        });
        is_poll
    }
}
