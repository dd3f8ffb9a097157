//! Running from stop to stop, for a driver that deals with each stop at once.
//!
//! The fast path changes only registers and plain memory. So a deadline that was computed at one
//! stop still holds at the next, and nothing has to be checked in between.

use crate::{Hooks, Limits, Machine};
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

    /// Runs the fast path up to `deadline`, which comes from [`Self::undisturbed_until`], or up to
    /// a stop that [`Hooks::pass_stop`] does not deal with.
    #[inline]
    pub fn run_past_stops(&mut self, deadline: Cycles, hooks: &mut dyn Hooks) {
        self.run_fast_path(deadline, hooks);
    }

    /// Lets `cycles` pass. They have to end before the deadline from [`Self::undisturbed_until`].
    #[inline]
    pub fn skip(&mut self, cycles: Cycles) {
        self.state.now += cycles;
    }
}
