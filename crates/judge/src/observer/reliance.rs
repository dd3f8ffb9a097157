//! Which set-up an access to each kind of peripheral relies on.
//!
//! Sending, sampling, timing or driving a pin with a bit missing is a finding in itself.
//! The multiplier, CRC and DMA only compute, so their loss counts when the result shows it.

use super::Scene;
use super::incident::{Incident, Moment, Step, Weight};
use super::journal::Journal;
use super::losses::{Handling, Losses};
use super::registers::{Family, Slot, Slots, at};
use crate::finding::{Action, Breach};
use brownout_isa::Width;
use brownout_machine::Machine;
use brownout_units::Address;

/// In MPY32CTL0: the product is added to the result before it.
const MPY_ACCUMULATES: u16 = 0x20;

/// An instruction that relies on a register that it should not.
#[derive(Clone, Copy, Debug)]
pub(super) struct Reliance {
    pub(super) slot: usize,
    pub(super) set: Moment,
    pub(super) used: Moment,
    pub(super) expected: u16,
    pub(super) actual: u16,
    pub(super) weight: Weight,
}

impl Reliance {
    pub(super) fn report(self, checkpoint: Option<Address>, scene: &Scene, journal: &mut Journal) {
        let Slot { name, span, .. } = &scene.probes.slots.all()[self.slot];
        let weight = match scene.simulation.setup().plan() {
            Some(_) => self.weight,
            // The firmware may have started over, and mean to do without.
            None => self.weight.max(Weight::Likely),
        };
        journal.report(Incident {
            address: Some(span.start),
            read: Some(self.used.pc),
            values: Some((self.expected, self.actual)),
            weight,
            way: vec![
                Step::new(Action::SetUp, name.clone(), self.set),
                Step::new(Action::Rely, name.clone(), self.used),
            ],
            ..Incident::new(Breach::Lost, name.clone(), self.set.pc, checkpoint)
        });
    }
}

/// One access, to be held against what has been lost.
pub(super) struct Inquiry<'a> {
    pub(super) losses: &'a Losses,
    pub(super) access: Handling,
    pub(super) slots: &'a Slots,
    pub(super) machine: &'a Machine,
}

impl Inquiry<'_> {
    fn used(&self) -> &Slot {
        &self.slots.all()[self.access.slot]
    }

    fn is_own(&self, slot: &Slot) -> bool {
        slot.peripheral == self.used().peripheral
    }

    /// The first register that is `needed` and lacks any of `bits`.
    fn lacking(
        &self,
        weight: Weight,
        bits: u16,
        needed: impl Fn(&Slot) -> bool,
    ) -> Option<Reliance> {
        let (losses, at) = (self.losses, self.access.at);
        losses.lacking(self.slots, self.machine, at, weight, bits, needed)
    }

    fn certain(&self, needed: impl Fn(&Slot) -> bool) -> Option<Reliance> {
        self.lacking(Weight::Certain, u16::MAX, needed)
    }

    /// The same for a register of the peripheral itself, by its offset.
    fn own(&self, weight: Weight, bits: u16, needed: impl Fn(u16) -> bool) -> Option<Reliance> {
        self.lacking(weight, bits, |slot| {
            self.is_own(slot) && needed(slot.offset)
        })
    }

    /// What the access relies on at once.
    pub(super) fn reliance(&self) -> Option<Reliance> {
        let (used, access) = (self.used(), self.access);
        let is_working = |slot: &Slot| self.is_own(slot) && !slot.enables_interrupts();
        let is_clock = |slot: &Slot| slot.family == Family::Clock;
        let certain = |needed: fn(u16) -> bool| self.own(Weight::Certain, u16::MAX, needed);
        let found = match (used.family, used.offset, access.is_write) {
            (Family::Serial(_), at::TRANSMIT, true) | (Family::Serial(_), at::RECEIVED, false) => {
                // Which pins a unit uses is not modelled, so any pin that has been routed again will do.
                let is_routed = self.losses.has_set_again(self.slots, Slot::routes_pins);
                let is_wiring = |slot: &Slot| slot.locks_pins() || slot.routes_pins() && !is_routed;
                self.certain(is_working)
                    .or_else(|| self.certain(|slot| is_wiring(slot) || is_clock(slot)))
            }
            (Family::Timer, _, false) => certain(|offset| at::TIMER_CLOCKING.contains(&offset))
                .or_else(|| self.certain(is_clock)),
            (Family::Adc, at::ADC_RESULTS.., false) => {
                let channel = (used.offset & !1) - at::ADC_RESULTS + at::ADC_CHANNELS;
                let is_used =
                    |slot: &Slot| slot.offset < at::ADC_CHANNELS || slot.offset == channel;
                self.certain(|slot| is_working(slot) && is_used(slot))
                    .or_else(|| self.certain(|slot| slot.family == Family::Reference))
            }
            (Family::Comparator, at::COMPARATOR_OUTPUT, false) => certain(|_| true),
            (Family::Port(_), at::PORT_IN, false) => certain(|offset| offset == at::PORT_PULLS),
            (Family::Port(_), at::PORT_OUT, true) => {
                let toggled = access.changed & !access.forced;
                return self.own(Weight::Certain, toggled, |offset| offset == at::PORT_OUT);
            }
            _ => self.computation(),
        };
        found.or_else(|| self.own(Weight::Possible, u16::MAX, |_| access.forced == 0))
    }

    fn computation(&self) -> Option<Reliance> {
        let (used, access) = (self.used(), self.access);
        let likely = |needed: &dyn Fn(u16) -> bool| self.own(Weight::Likely, u16::MAX, needed);
        match (used.family, access.is_write) {
            (Family::Multiplier, true) if at::SECOND_OPERANDS.contains(&used.offset) => {
                let (peripherals, now) = (self.machine.peripherals(), self.machine.now());
                let control = self.slots.beside(used, at::MULTIPLIER_CONTROL);
                let control = control.map_or(0, |at| peripherals.peek(at, Width::Word, now));
                likely(&at::is_first_operand)
                    .or_else(|| likely(&|_| control & MPY_ACCUMULATES != 0))
            }
            (Family::Multiplier, false) if at::is_product(used.offset) => {
                likely(&|offset| !at::is_first_operand(offset))
            }
            // A runtime of the firmware's own reads every register to save it, so a read proves less.
            (Family::Crc, true) if !used.starts_afresh() => likely(&|_| true),
            (Family::Crc, false) => self.own(Weight::Possible, u16::MAX, |_| true),
            (Family::Dma, _) if used.controls_a_transfer() && access.forced != u16::MAX => {
                let channel = |offset| offset / at::DMA_CHANNEL;
                likely(&|offset| channel(offset) == channel(used.offset))
                    .or_else(|| likely(&|offset| channel(offset) == 0))
            }
            _ => None,
        }
    }

    /// What driving a pin relies on by the end of the interval, with the bits that matter.
    pub(super) fn pin_driver(&self) -> Option<(Reliance, u16)> {
        let (used, changed) = (self.used(), self.access.changed);
        if !matches!((used.family, used.offset), (Family::Port(_), at::PORT_OUT)) || changed == 0 {
            return None;
        }
        let direction = self.own(Weight::Certain, changed, |offset| {
            offset == at::PORT_DIRECTION
        });
        let lock = || Some((self.certain(Slot::locks_pins)?, u16::MAX));
        direction.map(|lost| (lost, changed)).or_else(lock)
    }
}
