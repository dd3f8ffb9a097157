//! Which accesses to FRAM are allowed: the MPU, and the write protection of some parts.

use crate::Peripherals;
use crate::map::Map;
use crate::modules::Modules;
use crate::mpu::Sanction;
use brownout_device::RegionKind;
use brownout_units::Address;

/// What an access needs, as its bit in MPUSAM.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Permission {
    /// To read data.
    Read = 1,
    /// To write.
    Write = 2,
    /// To fetch an instruction.
    Execute = 4,
}

impl Modules {
    /// Bit 0 if main memory ignores writes, and bit 1 if information memory does.
    fn write_protection(&self, map: &Map) -> u16 {
        (3 * u16::from(self.fram.blocks_writes()))
            | if map.has_fr2_protection {
                self.system.write_protection()
            } else {
                0
            }
    }

    pub(crate) fn protection(&self, map: &Map) -> u64 {
        self.mpu.fingerprint() | u64::from(self.write_protection(map)) << 49
    }
}

impl Peripherals {
    /// A number that is equal for equal protection, and 0 for none.
    #[inline]
    pub fn protection_generation(&self) -> u64 {
        self.state.protection
    }

    /// If `address` is in FRAM, whether that is information memory.
    fn is_info(&self, address: Address) -> Option<bool> {
        let region = self.part.map.device.region_at(address)?;
        (region.kind == RegionKind::Fram).then(|| region.name == "info")
    }

    /// Whether memory protection allows an access.
    #[inline]
    pub fn permits(&self, address: Address, permission: Permission) -> bool {
        self.state.protection == 0 || self.protection_permits(address, permission)
    }

    fn protection_permits(&self, address: Address, permission: Permission) -> bool {
        let modules = &self.state.modules;
        self.is_info(address).is_none_or(|is_info| {
            let is_read_only =
                modules.write_protection(&self.part.map) >> u16::from(is_info) & 1 != 0;
            modules.mpu.permits(address, is_info, permission)
                && !(is_read_only && permission == Permission::Write)
        })
    }

    /// An access was refused.
    pub fn violation(&mut self, address: Address, permission: Permission) {
        self.record.dealings += 1;
        let is_info = self.is_info(address) == Some(true);
        if !self.state.modules.mpu.permits(address, is_info, permission) {
            self.adjust(|state| match state.modules.mpu.violate(address, is_info) {
                Sanction::None => {}
                Sanction::Interrupt(value) => state.modules.system.raise(value),
                Sanction::Reset(cause) => state.reset = Some(cause),
            });
        }
    }

    /// An address was accessed at which there is nothing.
    pub fn vacant_access(&mut self) {
        if !self.part.map.is_classic && !self.state.modules.system.saw_vacant_access() {
            self.adjust(|state| state.modules.system.vacant_access());
        }
    }
}
