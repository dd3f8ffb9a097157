//! Skipping the iterations of a loop that waits for the crystal, which takes a second at every
//! boot.
//!
//! One iteration is stepped. If it writes no memory, touches only the registers of the clock
//! system, and ends with the CPU and the cache as they were, then every iteration up to the next
//! event is the same. So the counts are exactly those of stepping them all.

use super::bus::Bus;
use crate::meter::Meter;
use crate::{Activity, Cpu, Machine};
use brownout_units::{Address, Cycles};

/// The longest iteration that is looked for.
const MAX_INSTRUCTIONS: u64 = 32;

/// An iteration that is being stepped, with the machine as it was at its start.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Turn {
    cpu: Cpu,
    meter: Meter,
    activity: Activity,
    instructions: u64,
    began: Cycles,
    next_event: Cycles,
    /// When its latest instruction ended.
    reached: Cycles,
}

impl Machine {
    /// Notes an access to a register.
    #[inline]
    pub(super) fn note_register(&mut self, address: Address, bus: &mut Bus<'_>) {
        if self.peripherals.awaits_crystal() && self.peripherals.tells_of_clocks(address) {
            bus.waits_for_crystal = true;
        } else {
            self.state.turn = None;
        }
    }

    /// Follows the loop after an instruction that `began` at that cycle, and skips iterations if
    /// one is complete.
    #[cold]
    pub(super) fn follow_turn(&mut self, began: Cycles, bus: &mut Bus<'_>) {
        let (deadline, next_event) = (self.deadline(bus), self.peripherals.next_event());
        let is_undisturbed =
            self.pending_interrupt().is_none() && !self.peripherals.asks_for_reset();
        let state = &mut self.state;
        let is_unbroken = |it: &Turn| {
            (it.reached, it.next_event) == (began, next_event)
                && state.instructions - it.instructions <= MAX_INSTRUCTIONS
        };
        let waits = std::mem::take(&mut bus.waits_for_crystal);
        match state.turn.take().filter(is_unbroken) {
            Some(turn) if turn.cpu.pc() != state.cpu.pc() => {
                return state.turn = Some(Turn {
                    reached: state.now,
                    ..turn
                });
            }
            Some(turn) if (turn.cpu, turn.meter) == (state.cpu, state.meter) && is_undisturbed => {
                let length = state.now - turn.began;
                let turns = (deadline - state.now).0 / length.0;
                state.now += length * turns;
                state.instructions += (state.instructions - turn.instructions) * turns;
                state.activity.repeat_since(turn.activity, turns);
            }
            _ => {}
        }
        state.turn = waits.then_some(Turn {
            cpu: state.cpu,
            meter: state.meter,
            activity: state.activity,
            instructions: state.instructions,
            began: state.now,
            next_event,
            reached: state.now,
        });
    }
}
