//! Accesses to FRAM and flash that do not simply happen: the MPU, write protection, and the
//! controllers.

use crate::Peripherals;
use crate::caveat::Caveat;
use crate::models::Consequence;
use crate::modules::{Id, Modules};
use brownout_device::{Region, RegionKind};
use brownout_isa::Width;
use brownout_units::{Address, Cycles};
use brownout_world::World;
use std::sync::Arc;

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

/// A store that left memory as it was.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct DroppedStore {
    /// The instruction.
    pub pc: Address,
    /// The first address at which its store was dropped.
    pub address: Address,
    /// Why, as words that follow "because".
    pub reason: &'static str,
}

/// No more than these are kept.
const MAX_DROPPED_STORES: usize = 3;

impl Modules {
    pub(crate) fn protection(&self) -> u64 {
        let fram = u64::from(self.fram.blocks_writes().is_some())
            | u64::from(self.fram.access_has_effect()) << 1;
        self.mpu.fingerprint() | fram << 49 | u64::from(self.system.write_protection()) << 51
    }

    /// Why an access to `address`, in the FRAM `region`, is refused.
    fn refusal(
        &self,
        region: &Region,
        address: Address,
        permission: Permission,
    ) -> Option<&'static str> {
        let is_info = region.name == "info";
        match permission {
            _ if !self.mpu.permits(address, is_info, permission) => {
                Some("the MPU protects it (MPUSAM)")
            }
            Permission::Write => self.fram.blocks_writes().or_else(|| {
                self.system
                    .blocks_write(is_info, address.0 - region.span.start.0)
            }),
            _ => None,
        }
    }
}

impl Peripherals {
    /// A number that identifies the protection settings, and is 0 if nothing is protected.
    #[inline]
    pub fn protection_generation(&self) -> u64 {
        self.state.protection
    }

    fn region_of(&self, address: Address, kind: RegionKind) -> Option<&Region> {
        self.part
            .map
            .device
            .region_at(address)
            .filter(|it| it.kind == kind)
    }

    /// Whether memory protection allows an access.
    #[inline]
    pub fn permits(&self, address: Address, permission: Permission) -> bool {
        self.state.protection == 0
            || self.region_of(address, RegionKind::Fram).is_none_or(|it| {
                self.state
                    .modules
                    .refusal(it, address, permission)
                    .is_none()
            })
    }

    /// Whether an access is allowed, and has no effect on any peripheral.
    #[inline]
    pub fn is_plain(&self, address: Address, permission: Permission) -> bool {
        self.state.protection == 0
            || self.region_of(address, RegionKind::Fram).is_none()
            || !self.state.modules.fram.access_has_effect() && self.permits(address, permission)
    }

    /// Handles an access that is not [plain](Self::is_plain), by the instruction at `pc`. Returns
    /// whether it goes through.
    #[cold]
    pub fn request(&mut self, address: Address, permission: Permission, pc: Address) -> bool {
        self.record.interactions += 1;
        let Some(region) = self.region_of(address, RegionKind::Fram).cloned() else {
            return true;
        };
        let (is_info, mut refusal) = (region.name == "info", None);
        self.adjust(|state| {
            let modules = &mut state.modules;
            state
                .caveats
                .note(Caveat::WaitStates, modules.fram.is_too_slow());
            let timing = modules.fram.access();
            refusal = modules.refusal(&region, address, permission);
            let protection = match refusal {
                None => Consequence::None,
                _ if modules.mpu.permits(address, is_info, permission) => {
                    modules.fram.refuse_write()
                }
                _ => modules.mpu.violate(address, is_info),
            };
            for consequence in [timing, protection] {
                match consequence {
                    Consequence::None => {}
                    Consequence::Interrupt(value) => modules.system.raise(value),
                    Consequence::Reset(cause) => state.reset = Some(cause),
                }
            }
        });
        if let (Some(reason), Permission::Write) = (refusal, permission) {
            self.note_dropped(DroppedStore {
                pc,
                address,
                reason,
            });
        }
        refusal.is_none() && self.state.reset != Some(crate::ResetCause::AccessTime)
    }

    /// The instruction at `pc` stores `new` over `old`, in flash or ROM.
    pub fn store_in_flash(
        &mut self,
        (address, width): (Address, Width),
        [old, new]: [u16; 2],
        pc: Address,
        now: Cycles,
        world: &mut World,
    ) {
        if self.region_of(address, RegionKind::Flash).is_none() {
            return;
        }
        self.record.interactions += 1;
        self.advance(now, world);
        let outcome = self.change_in(now, Some(world), |state, map| {
            state.modules.mark_changed(Id::FLASH);
            let outcome = state
                .modules
                .flash
                .store(&map.device, (address, width), [old, new]);
            if state.modules.flash.has_violation() {
                state.modules.system.flash_violation();
            }
            outcome
        });
        if let Err(reason) = outcome {
            self.note_dropped(DroppedStore {
                pc,
                address,
                reason,
            });
        }
    }

    /// Whether a store to flash would now clear bits, so that what is there matters.
    pub fn programs_flash(&self) -> bool {
        self.state.modules.flash.is_programming()
    }

    fn note_dropped(&mut self, store: DroppedStore) {
        let known = self.dropped_stores();
        if known.len() < MAX_DROPPED_STORES && known.iter().all(|it| it.pc != store.pc) {
            Arc::make_mut(self.record.dropped.get_or_insert_default()).push(store);
        }
    }

    /// The first few instructions, in all boots, whose stores were dropped.
    pub fn dropped_stores(&self) -> &[DroppedStore] {
        self.record.dropped.as_ref().map_or(&[], |it| it)
    }

    /// An address was accessed at which there is nothing.
    pub fn vacant_access(&mut self) {
        if !self.part.map.generation.is_classic() && !self.state.modules.system.saw_vacant_access()
        {
            self.adjust(|state| state.modules.system.vacant_access());
        }
    }
}
