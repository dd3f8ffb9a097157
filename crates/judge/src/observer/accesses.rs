//! Follows one read or write: the taint that it moves, and the peripheral set-up that it changes or
//! depends on.

use super::journal::Journal;
use super::losses::RegisterAccess;
use super::registers::{Family, Role, Slot, starts_afresh};
use super::taint::{Store, Taint};
use super::traffic::Touch;
use super::violation::Moment;
use super::{Context, Observer};
use crate::finding::Action;
use brownout_isa::{DoubleOp, Instruction};
use brownout_machine::{Access, Agent};

/// The key in `Observer::units` for the taint of LEA's latest operands.
pub(super) const LEA: usize = usize::MAX;

/// The bits of its destination that `instruction` sets regardless of their old values. `changed` is
/// the bits that it did change.
fn forced_bits(instruction: Option<&Instruction>, changed: u16) -> u16 {
    match instruction {
        Some(&Instruction::Double {
            op, source, width, ..
        }) => match op {
            DoubleOp::Mov => u16::MAX,
            DoubleOp::Bis | DoubleOp::Bic => {
                source.value(width).map_or(changed, |bits| bits as u16)
            }
            DoubleOp::And => source.value(width).map_or(changed, |bits| !bits as u16),
            _ => 0,
        },
        Some(_) => 0,
        None => u16::MAX,
    }
}

/// Shifts `word`, the value of `access`, to its position in the register `slot`.
fn bits_in(slot: &Slot, access: Access, word: u16) -> u16 {
    let (register, accessed) = (slot.span.start.0, access.address.0);
    let bits = (word & access.width.mask() as u16) << (8 * accessed.saturating_sub(register));
    bits >> (8 * register.saturating_sub(accessed))
}

impl Observer {
    fn handle(&mut self, access: RegisterAccess, context: &Context, journal: &mut Journal) {
        let (slots, machine) = (&context.probes.slots, context.simulation.machine());
        if let Some(lost_set_up) = self.losses.handle(access, slots, machine) {
            lost_set_up.report(context.checkpoint(), context, journal);
        }
    }

    /// Follows `read` and returns its taint. `is_rewritten` marks the read of a read-modify-write.
    pub(super) fn load(
        &mut self,
        read: &Touch,
        is_rewritten: bool,
        context: &Context,
        journal: &mut Journal,
    ) -> Taint {
        let (span, at) = (read.access.span(), context.at(read.access.pc));
        let (slots, machine) = (&context.probes.slots, context.simulation.machine());
        if let Some(lost_set_up) = self.losses.load(span, at, slots, machine) {
            lost_set_up.report(context.checkpoint(), context, journal);
        }
        let mut taint = self.memory.get(span);
        for place in slots.meeting(span) {
            let slot = &slots.all()[place];
            if !is_rewritten {
                self.handle(RegisterAccess::read(place, at), context, journal);
                taint = taint.join(&self.taint_of_read(slot, read.access, context, journal));
            }
            if let Some(inside) = self.units.get(&slot.peripheral) {
                taint = taint.join(inside);
            }
        }
        taint
    }

    /// Follows `write`, whose value has `taint`.
    pub(super) fn store(
        &mut self,
        write: &Touch,
        taint: &Taint,
        instruction: Option<&Instruction>,
        context: &Context,
        journal: &mut Journal,
    ) {
        let (access, slots) = (write.access, &context.probes.slots);
        let registers = slots.meeting(access.span());
        match access.by {
            _ if !registers.is_empty() || !context.probes.follows_inputs => {}
            // The flash controller writes what the CPU stored there, whose taint is recorded
            // already.
            Agent::Flash => {}
            Agent::Lea => {
                let operands = self.units.get(&LEA).cloned().unwrap_or_default();
                self.store_in_memory(write, &operands, context, journal);
            }
            _ => self.store_in_memory(write, taint, context, journal),
        }
        for place in registers {
            let (slot, changed) = (&slots.all()[place], write.old ^ write.new);
            let register_access = RegisterAccess {
                slot: place,
                at: context.at(access.pc),
                is_write: true,
                forced: bits_in(slot, access, forced_bits(instruction, changed)),
                changed: bits_in(slot, access, changed),
            };
            self.handle(register_access, context, journal);
            if let (Family::Serial(unit), Role::Transmitted) = (slot.family, slot.role)
                && !context.simulation.world().board().has_chip_on(unit)
            {
                self.sending.load(unit, register_access.at);
            }
            if slot.family.computes() {
                let inside = self.units.remove(&slot.peripheral);
                let inside = inside
                    .filter(|_| !starts_afresh(slot.role))
                    .unwrap_or_default();
                self.units.insert(slot.peripheral, inside.join(taint));
            } else {
                self.note_uses(taint, Action::Send, access.pc, None, context, journal);
            }
        }
    }

    fn store_in_memory(
        &mut self,
        write: &Touch,
        taint: &Taint,
        context: &Context,
        journal: &mut Journal,
    ) {
        let (span, Access { pc, cycle, .. }) = (write.access.span(), write.access);
        let (at, address) = (Moment { pc, cycle }, span.start);
        if taint.is_some() {
            if context.probes.is_watched(address) {
                self.note_uses(taint, Action::Store, pc, Some(address), context, journal);
            }
            self.to_watch.push(span);
        }
        self.memory.set(span, &taint.stored(Store { at, address }));
        if context.probes.explains && !context.simulation.setup().layout().is_volatile(address) {
            self.leftovers
                .write(span, at, write.old != write.new, context);
        }
    }
}
