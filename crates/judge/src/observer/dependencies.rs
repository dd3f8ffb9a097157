//! Which set-up an access to each kind of peripheral depends on.
//!
//! Sending, sampling, timing or driving a pin while a bit of its set-up is missing is a finding in
//! itself. The multiplier, CRC, the accelerators and DMA only compute, so their lost set-up is
//! reported only when the result is wrong.

use super::Context;
use super::journal::Journal;
use super::losses::{Losses, RegisterAccess};
use super::registers::{Family, Role, Slot, Slots, is_first_operand, peek, starts_afresh};
use super::violation::{Certainty, Moment, RawHop, Violation};
use crate::finding::{Action, Breach};
use brownout_machine::Machine;
use brownout_units::Address;

/// In MPY32CTL0: the product is added to the result before it.
const MPY_ACCUMULATES: u16 = 0x20;

/// An instruction that depends on a register whose set-up a failure has reset.
#[derive(Clone, Copy, Debug)]
pub(super) struct LostSetUp {
    pub(super) slot: usize,
    pub(super) set: Moment,
    pub(super) used: Moment,
    pub(super) expected: u16,
    pub(super) actual: u16,
    pub(super) certainty: Certainty,
}

impl LostSetUp {
    pub(super) fn report(
        self,
        checkpoint: Option<Address>,
        context: &Context,
        journal: &mut Journal,
    ) {
        let Slot { name, span, .. } = &context.probes.slots.all()[self.slot];
        let certainty = match context.simulation.setup().plan() {
            Some(_) => self.certainty,
            // Firmware with its own runtime may have started over, and not need the old set-up.
            None => self.certainty.max(Certainty::Likely),
        };
        journal.report(Violation {
            address: Some(span.start),
            read: Some(self.used.pc),
            values: Some((self.expected, self.actual)),
            certainty,
            way: vec![
                RawHop::new(Action::SetUp, name.clone(), self.set),
                RawHop::new(Action::Rely, name.clone(), self.used),
            ],
            ..Violation::new(Breach::Lost, name.clone(), self.set.pc, checkpoint)
        });
    }
}

/// Checks one register access against the set-up that has been lost.
pub(super) struct AccessCheck<'a> {
    pub(super) losses: &'a Losses,
    pub(super) access: RegisterAccess,
    pub(super) slots: &'a Slots,
    pub(super) machine: &'a Machine,
}

impl AccessCheck<'_> {
    fn used(&self) -> &Slot {
        &self.slots.all()[self.access.slot]
    }

    fn is_own(&self, slot: &Slot) -> bool {
        slot.peripheral == self.used().peripheral
    }

    /// The first register that is `needed` and lacks any of `bits`.
    fn lacking(
        &self,
        certainty: Certainty,
        bits: u16,
        needed: impl Fn(&Slot) -> bool,
    ) -> Option<LostSetUp> {
        let (losses, at) = (self.losses, self.access.at);
        losses.lacking(self.slots, self.machine, at, certainty, bits, needed)
    }

    fn certain(&self, needed: impl Fn(&Slot) -> bool) -> Option<LostSetUp> {
        self.lacking(Certainty::Certain, u16::MAX, needed)
    }

    /// Like `lacking`, among the registers of the accessed peripheral, chosen by role.
    fn own(
        &self,
        certainty: Certainty,
        bits: u16,
        needed: impl Fn(Role) -> bool,
    ) -> Option<LostSetUp> {
        self.lacking(certainty, bits, |slot| {
            self.is_own(slot) && needed(slot.role)
        })
    }

    /// The lost set-up that the access needs immediately, if any.
    pub(super) fn lost_set_up(&self) -> Option<LostSetUp> {
        let (used, access) = (self.used(), self.access);
        let is_working = |slot: &Slot| self.is_own(slot) && slot.role != Role::InterruptEnables;
        let is_clock = |slot: &Slot| slot.family == Family::Clock;
        let certain = |needed: fn(Role) -> bool| self.own(Certainty::Certain, u16::MAX, needed);
        let found = match (used.role, access.is_write) {
            (Role::Transmitted, true) | (Role::Received, false) => {
                // Which pins a unit uses is not modelled, so any pin that has been routed again will do.
                let is_routed = self.losses.has_set_again(self.slots, Role::PinRouting);
                let is_wiring = |slot: &Slot| {
                    slot.role == Role::PinLock || slot.role == Role::PinRouting && !is_routed
                };
                self.certain(is_working)
                    .or_else(|| self.certain(|slot| is_wiring(slot) || is_clock(slot)))
            }
            (_, false) if used.family == Family::Timer => {
                certain(|role| role == Role::Clocking).or_else(|| self.certain(is_clock))
            }
            (Role::Conversion(number), false) => {
                let is_used = |slot: &Slot| !matches!(slot.role, Role::ConversionControl(other) if other != number);
                self.certain(|slot| is_working(slot) && is_used(slot))
                    .or_else(|| self.certain(|slot| slot.family == Family::Reference))
            }
            (Role::ComparatorOutput, false) => certain(|_| true),
            (Role::Pins, false) => certain(|role| role == Role::PinPulls),
            (Role::PinOutputs, true) => {
                let toggled = access.changed & !access.forced;
                return self.own(Certainty::Certain, toggled, |role| role == Role::PinOutputs);
            }
            _ => self.computation(),
        };
        found.or_else(|| self.own(Certainty::Possible, u16::MAX, |_| access.forced == 0))
    }

    fn computation(&self) -> Option<LostSetUp> {
        let (used, access) = (self.used(), self.access);
        let likely = |needed: &dyn Fn(Role) -> bool| self.own(Certainty::Likely, u16::MAX, needed);
        match (used.role, access.is_write) {
            (Role::SecondOperand, true) => {
                let control = self.slots.beside(used, Role::MultiplierControl);
                let control = control.map_or(0, |at| peek(&self.slots.all()[at], self.machine));
                likely(&is_first_operand).or_else(|| likely(&|_| control & MPY_ACCUMULATES != 0))
            }
            (Role::Product, false) => likely(&|role| !is_first_operand(role)),
            // A runtime of the firmware's own reads every register to save it, so a read proves less.
            (Role::Crc(..), true) if !starts_afresh(used.role) => likely(&|_| true),
            (Role::Crc(..), false) => self.own(Certainty::Possible, u16::MAX, |_| true),
            (Role::Operand, true) => likely(&|role| role == Role::Control),
            (Role::TransferControl(channel), _) if access.forced != u16::MAX => {
                likely(&|role| role.dma_channel() == Some(channel))
                    .or_else(|| likely(&|role| role == Role::Control))
            }
            _ => None,
        }
    }

    /// The lost set-up that a driven pin needs by the end of the interval, with the bits that
    /// matter.
    pub(super) fn pin_driver(&self) -> Option<(LostSetUp, u16)> {
        let changed = self.access.changed;
        if self.used().role != Role::PinOutputs || changed == 0 {
            return None;
        }
        let direction = self.own(Certainty::Certain, changed, |role| {
            role == Role::PinDirections
        });
        let lock = || Some((self.certain(|slot| slot.role == Role::PinLock)?, u16::MAX));
        direction.map(|lost| (lost, changed)).or_else(lock)
    }
}
