//! The memory protection unit: three segments of main memory, and information memory.

use crate::store::{Lock, Store};
use crate::{Permission, ResetCause, Trouble};
use brownout_units::Address;

const ENABLE: u16 = 1;
const LOCKED: u16 = 2;
const INTERRUPT: u16 = 0x10;
const ENCAPSULATE: u16 = 0x40;
const RESETS: u16 = 8;

/// The fourth segment.
const INFO: u16 = 3;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Mpu {
    registers: [u16; 8],
    lock: Lock,
}

/// What a forbidden access leads to, beside being refused.
pub(crate) enum Sanction {
    None,
    /// The system NMI that SYSSNIV shows as this.
    Interrupt(u16),
    Reset(ResetCause),
}

impl Mpu {
    pub(crate) fn new() -> Self {
        Self {
            registers: [0, 0, 0, 0, 0x7777, 0, 0, 0],
            lock: Lock::default(),
        }
    }

    pub(crate) fn peek(&self, offset: u16) -> u16 {
        Lock::peek(&self.registers, offset)
    }

    pub(crate) fn write(&mut self, store: Store) -> Result<(), Trouble> {
        if !self.lock.admits(store) {
            return Err(Trouble::Reset(ResetCause::ProtectionKey));
        }
        if self.registers[0] & LOCKED == 0 || store.offset == 2 {
            store.apply(&mut self.registers[store.index()]);
            self.registers[0] &= 0xff;
        }
        Trouble::unless_modelled(store.offset != 0xa || store.value & ENCAPSULATE == 0)
    }

    /// A number that is equal for equal protection, and 0 for none.
    pub(crate) fn fingerprint(&self) -> u64 {
        let [control, _, upper, lower, rights, ..] = self.registers.map(u64::from);
        match control & u64::from(ENABLE) != 0 && rights & 0x7777 != 0x7777 {
            true => 1 << 48 | upper << 32 | lower << 16 | rights & 0x7777,
            false => 0,
        }
    }

    /// The borders hold an address over 16, in steps of 1 KiB.
    fn segment(&self, address: Address, is_info: bool) -> u16 {
        let passed = self.registers[2..4]
            .iter()
            .filter(|&&border| address.0 >= u32::from(border & !0x3f) << 4);
        if is_info { INFO } else { passed.count() as u16 }
    }

    fn rights(&self, segment: u16) -> u16 {
        self.registers[4] >> (4 * segment)
    }

    pub(crate) fn permits(&self, address: Address, is_info: bool, permission: Permission) -> bool {
        // The right to write or to execute includes that to read (SLAU367P, 9.3).
        let enough = if permission == Permission::Read {
            7
        } else {
            permission as u16
        };
        self.registers[0] & ENABLE == 0 || self.rights(self.segment(address, is_info)) & enough != 0
    }

    pub(crate) fn violate(&mut self, address: Address, is_info: bool) -> Sanction {
        use ResetCause::{ProtectedInfo, ProtectedSegment1, ProtectedSegment2, ProtectedSegment3};
        let segment = self.segment(address, is_info);
        self.registers[1] |= 1 << segment;
        if self.rights(segment) & RESETS != 0 {
            Sanction::Reset(
                [
                    ProtectedSegment1,
                    ProtectedSegment2,
                    ProtectedSegment3,
                    ProtectedInfo,
                ][usize::from(segment)],
            )
        } else if self.registers[0] & INTERRUPT != 0 {
            Sanction::Interrupt([0xc, 0xe, 0x10, 0xa][usize::from(segment)])
        } else {
            Sanction::None
        }
    }
}
