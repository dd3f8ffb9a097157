//! The memory protection unit: three segments of main memory, and information memory.

use super::Consequence;
use crate::peripheral::{Peripheral, WriteError};
use crate::reset::Depth;
use crate::role::{Family, Purpose, Role};
use crate::store::{Lock, Store};
use crate::{Permission, ResetCause};
use brownout_device::{Device, Model};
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
    /// In the FR57xx family, the size of the memory that its borders divide into 32 parts.
    divided: Option<u32>,
}

impl Mpu {
    pub(crate) fn new(device: &Device, model: Option<Model>) -> Self {
        let main = device
            .region_at(device.vectors.start)
            .filter(|_| model == Some(Model::MpuFr57));
        Self {
            registers: [0, 0, 0, 0, 0x7777, 0, 0, 0],
            lock: Lock::default(),
            divided: main.map(|it| it.span.length.next_power_of_two()),
        }
    }

    /// A number that is equal for equal protection, and 0 for none.
    pub(crate) fn fingerprint(&self) -> u64 {
        let [control, _, upper, lower, rights, ..] = self.registers.map(u64::from);
        match control & u64::from(ENABLE) != 0 && rights & 0x7777 != 0x7777 {
            true => 1 << 48 | upper << 32 | lower << 16 | rights & 0x7777,
            false => 0,
        }
    }

    fn segment(&self, address: Address, is_info: bool) -> u16 {
        let borders = match self.divided {
            // Each border register holds an address divided by 16, in steps of 1 KiB.
            None => [2, 3].map(|it| u32::from(self.registers[it] & !0x3f) << 4),
            Some(size) => self.registers[2]
                .to_le_bytes()
                .map(|it| 0x10000u32.saturating_sub(size) + size / 32 * u32::from(it & 0x1f)),
        };
        if is_info {
            INFO
        } else {
            borders.iter().filter(|&&it| address.0 >= it).count() as u16
        }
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

    pub(crate) fn violate(&mut self, address: Address, is_info: bool) -> Consequence {
        use ResetCause::{ProtectedInfo, ProtectedSegment1, ProtectedSegment2, ProtectedSegment3};
        let segment = self.segment(address, is_info);
        self.registers[1] |= 1 << segment;
        if self.rights(segment) & RESETS != 0 {
            Consequence::Reset(
                [
                    ProtectedSegment1,
                    ProtectedSegment2,
                    ProtectedSegment3,
                    ProtectedInfo,
                ][usize::from(segment)],
            )
        } else if self.registers[0] & INTERRUPT != 0 {
            Consequence::Interrupt([0xc, 0xe, 0x10, 0xa][usize::from(segment)])
        } else {
            Consequence::None
        }
    }
}

impl Peripheral for Mpu {
    fn family(&self) -> Family {
        Family::Other
    }

    fn purpose(&self, _offset: u16) -> Purpose {
        Role::Control.setting()
    }

    fn peek(&self, offset: u16) -> u16 {
        Lock::peek(&self.registers, offset)
    }

    fn write(&mut self, store: Store) -> Result<(), WriteError> {
        if !self.lock.admits(store) {
            return Err(WriteError::Reset(ResetCause::ProtectionKey));
        }
        if self.registers[0] & LOCKED == 0 || store.offset == 2 {
            store.apply(&mut self.registers[store.index()]);
            self.registers[0] &= if self.divided.is_some() { ENABLE } else { 0xff };
        }
        WriteError::unless_modelled(store.offset != 0xa || store.value & ENCAPSULATE == 0)
    }

    fn outlasts_reset(&mut self, cause: ResetCause) -> bool {
        cause.depth() < Depth::Bor
    }
}
