//! The registers of the peripherals, as the observer looks them up.

use brownout_device::Device;
use brownout_isa::Width;
use brownout_machine::Machine;
use brownout_peripherals::CrcRegister;
pub(super) use brownout_peripherals::{Family, Register as Slot, Role};
use brownout_units::Span;

/// The registers of a device, in order of address.
pub(super) struct Slots(Vec<Slot>);

pub(super) fn peek(slot: &Slot, machine: &Machine) -> u16 {
    let width = [Width::Byte, Width::Word][usize::from(slot.span.length > 1)];
    machine
        .peripherals()
        .peek(slot.span.start, width, machine.now())
}

pub(super) fn is_first_operand(role: Role) -> bool {
    matches!(role, Role::FirstOperand { .. })
}

/// Whether a write makes a multiplier or a CRC unit forget what it has computed.
pub(super) fn starts_afresh(role: Role) -> bool {
    matches!(
        role,
        Role::FirstOperand {
            starts_afresh: true
        } | Role::Crc(
            _,
            CrcRegister::Result {
                is_reversed: false,
                ..
            }
        )
    )
}

/// Whether a write to `slot` makes the old value of `other` irrelevant.
pub(super) fn replaces(slot: &Slot, other: &Slot) -> bool {
    slot.peripheral == other.peripheral
        && match slot.family {
            Family::Multiplier => is_first_operand(other.role) == is_first_operand(slot.role),
            Family::Crc => starts_afresh(slot.role),
            _ => false,
        }
}

impl Slots {
    pub(super) fn new(device: &Device) -> Self {
        Self(brownout_peripherals::registers(device))
    }

    pub(super) fn all(&self) -> &[Slot] {
        &self.0
    }

    /// The indices of the registers that `span` touches. One word can cover the registers of two
    /// ports.
    pub(super) fn meeting(&self, span: Span) -> std::ops::Range<usize> {
        if self
            .0
            .last()
            .is_none_or(|last| last.span.end() <= span.start)
        {
            return 0..0;
        }
        let first = self.0.partition_point(|slot| slot.span.end() <= span.start);
        first
            ..first
                + self.0[first..]
                    .iter()
                    .take_while(|slot| slot.span.start < span.end())
                    .count()
    }

    /// The index of the register that has `role` in the same peripheral as `slot`.
    pub(super) fn beside(&self, slot: &Slot, role: Role) -> Option<usize> {
        self.0
            .iter()
            .position(|other| (other.peripheral, other.role) == (slot.peripheral, role))
    }
}
