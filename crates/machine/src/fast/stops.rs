//! Running from stop to stop, for a driver that deals with each stop at once.
//!
//! The fast path changes only registers and plain memory. So a deadline that was computed at one
//! stop still holds at the next, and nothing has to be checked in between.

use crate::{Limits, Machine};
use brownout_isa::status;
use brownout_units::Cycles;

impl Machine {
    /// The cycle up to which only the CPU acts, if the fast path can run now.
    #[inline]
    pub fn undisturbed_until(&mut self, limits: Limits) -> Option<Cycles> {
        let (state, peripherals) = (&self.state, &self.peripherals);
        let deadline = limits.pause.min(limits.cut).min(peripherals.next_event());
        let is_plain = state.now < deadline
            && state.writes.is_empty()
            && state.turn.is_none()
            && state.told_sleep_bits == Some(0)
            && !(state.cpu.has(status::SLEEP) || state.cpu.eint_shadow)
            && self.protection == peripherals.protection_generation()
            && peripherals.next_transfer().is_none()
            && !peripherals.asks_for_reset()
            && peripherals
                .pending_interrupt(state.cpu.has(status::GIE))
                .is_none();
        (is_plain && self.has_seen_load()).then_some(deadline)
    }

    /// Runs the fast path up to `deadline`, which comes from [`Self::undisturbed_until`]. At each
    /// stop it calls `serve`, and goes on if that returns true. `serve` then has to have marked the
    /// arrival in the CPU. It may [skip](Self::skip) cycles and [begin an
    /// interval](Self::begin_interval), but may change nothing else.
    #[inline]
    pub fn run_past_stops(&mut self, deadline: Cycles, serve: &mut dyn FnMut(&mut Self) -> bool) {
        self.run_blocks(deadline, Some(serve));
        self.forget_registers();
    }

    /// Lets `cycles` pass. They have to end before the deadline from [`Self::undisturbed_until`].
    #[inline]
    pub fn skip(&mut self, cycles: Cycles) {
        self.state.now += cycles;
    }
}
