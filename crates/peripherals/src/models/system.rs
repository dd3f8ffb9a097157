//! The special function registers and SYS: reset causes and non-maskable interrupts.

use super::Generation;
use crate::ResetCause;
use crate::peripheral::{Peripheral, WriteError};
use crate::role::{Family, Purpose, Role};
use crate::store::{Lock, Store};
use brownout_isa::Width;
use brownout_world::World;

/// The special function registers come after those of SYS.
pub(crate) const SFR_OFFSET: u16 = 0x40;
const FLAGS_OFFSET: u16 = SFR_OFFSET + 2;

// SYSUNIV, SYSSNIV, SYSRSTIV and SYSCFG0.
const USER_VECTOR: u16 = 0x1a;
const SYSTEM_VECTOR: u16 = 0x1c;
const RESET_VECTOR: u16 = 0x1e;
const PROTECTION: u16 = 0x20;

// The bits that SFRIE1 and SFRIFG1 share.
const WATCHDOG: u16 = 1;
const OSCILLATOR_FAULT: u16 = 2;
const VACANT: u16 = 8;
const PIN: u16 = 0x10;
/// In IE1 of the older families.
const FLASH_VIOLATION: u16 = 0x20;

const RAM_VECTORS: u16 = 1;

/// What an access to FRAM causes, besides being made or refused.
pub(crate) enum Consequence {
    None,
    /// The system NMI that SYSSNIV shows as this.
    Interrupt(u16),
    Reset(ResetCause),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct System {
    generation: Generation,
    enables: u16,
    flags: u16,
    /// SFRRPCR, or ME1 and ME2.
    pin_control: u16,
    registers: [u16; 19],
    /// A bit for each pending value of SYSRSTIV, and of SYSSNIV but for the vacant access.
    causes: u32,
    system_nmis: u32,
    /// Whether the flash controller asks for the NMI.
    has_flash_violation: bool,
    /// Whether an NMI is being served, which holds off the next.
    in_nmi: bool,
}

fn lowest(pending: u32) -> u16 {
    if pending == 0 {
        0
    } else {
        2 * pending.trailing_zeros() as u16
    }
}

impl System {
    pub(crate) fn new(generation: Generation) -> Self {
        let mut registers = [0; 19];
        registers[usize::from(PROTECTION / 2)] = if generation == Generation::Fr2 { 3 } else { 0 };
        let (flags, pin_control) = match generation.is_classic() {
            true => (OSCILLATOR_FAULT, 0),
            false => (0x80 | OSCILLATOR_FAULT, 0x1c),
        };
        Self {
            generation,
            enables: 0,
            flags,
            pin_control,
            registers,
            causes: 0,
            system_nmis: 0,
            has_flash_violation: false,
            in_nmi: false,
        }
    }

    pub(crate) fn note(&mut self, cause: ResetCause) {
        // The FR57xx family has the MPU's causes one place earlier.
        let is_earlier =
            self.generation == Generation::Fr57 && cause as u8 >= ResetCause::ProtectedInfo as u8;
        self.causes |= 1 << (cause as u32 / 2 - u32::from(is_earlier));
        if matches!(cause, ResetCause::Watchdog | ResetCause::WatchdogKey) {
            self.flags |= WATCHDOG;
        }
    }

    /// What SYSSNIV shows for an access to vacant space.
    fn vacant_value(&self) -> u16 {
        if self.generation == Generation::Fr57 {
            0x10
        } else {
            0x12
        }
    }

    fn pending_system_nmis(&self) -> u32 {
        self.system_nmis
            | u32::from(self.flags & self.enables & VACANT != 0) << (self.vacant_value() / 2)
    }

    /// SYSCFG0 of the FR2xx family.
    pub(crate) fn write_protection(&self) -> u16 {
        Some(self.registers[usize::from(PROTECTION / 2)])
            .filter(|it| it & 3 != 0)
            .unwrap_or(0)
    }

    /// Why it protects the byte this far into main or information memory. FRWPOA leaves the first
    /// KiBs open.
    pub(crate) fn blocks_write(&self, is_info: bool, distance: u32) -> Option<&'static str> {
        let protection = self.write_protection();
        match is_info {
            true => (protection & 2 != 0).then_some(
                "DFWP in SYSCFG0 protects information memory, as it does after every reset",
            ),
            false => (protection & 1 != 0 && distance / 1024 >= u32::from(protection >> 2))
                .then_some("PFWP in SYSCFG0 protects program FRAM, as it does after every reset"),
        }
    }

    /// The watchdog's flag and its enable.
    pub(crate) fn watchdog_bits(&self) -> (bool, bool) {
        (self.flags & WATCHDOG != 0, self.enables & WATCHDOG != 0)
    }

    pub(crate) fn watchdog_expired(&mut self) {
        self.flags |= WATCHDOG;
    }

    pub(crate) fn has_oscillator_fault(&self) -> bool {
        self.flags & OSCILLATOR_FAULT != 0
    }

    pub(crate) fn oscillator_failed(&mut self) {
        self.flags |= OSCILLATOR_FAULT;
    }

    pub(crate) fn flash_violation(&mut self) {
        self.has_flash_violation |= self.enables & FLASH_VIOLATION != 0;
    }

    /// The older families clear the enables of the NMI as they take it (SLAU049F, 2.2.1).
    pub(crate) fn enter_nmi(&mut self) {
        self.in_nmi = !self.generation.is_classic();
        if self.generation.is_classic() {
            self.enables &= !(PIN | OSCILLATOR_FAULT | FLASH_VIOLATION);
            self.has_flash_violation = false;
        }
    }

    pub(crate) fn saw_vacant_access(&self) -> bool {
        self.flags & VACANT != 0
    }

    pub(crate) fn vacant_access(&mut self) {
        self.flags |= VACANT;
    }

    /// Raises the system NMI that SYSSNIV shows as `value`.
    pub(crate) fn raise(&mut self, value: u16) {
        self.system_nmis |= 1 << (value / 2);
    }

    /// The index of the vector of the NMI that is pending: the system's, or the user's.
    fn nmi(&self) -> Option<usize> {
        let user =
            self.flags & self.enables & (PIN | OSCILLATOR_FAULT) != 0 || self.has_flash_violation;
        [self.pending_system_nmis() != 0, user]
            .iter()
            .position(|&due| due)
    }

    /// The same, unless one is being served.
    pub(crate) fn due_nmi(&self) -> Option<usize> {
        self.nmi().filter(|_| !self.in_nmi)
    }
}

impl Peripheral for System {
    fn family(&self) -> Family {
        Family::Other
    }

    fn purpose(&self, offset: u16) -> Purpose {
        match offset {
            SFR_OFFSET => Role::InterruptEnables.setting(),
            FLAGS_OFFSET | USER_VECTOR | SYSTEM_VECTOR => Role::Status.data(),
            RESET_VECTOR => Role::ResetCause.data(),
            _ => Role::Control.setting(),
        }
    }

    fn peek(&self, offset: u16) -> u16 {
        let user = self.flags & self.enables;
        match offset {
            SFR_OFFSET.. => {
                [self.enables, self.flags, self.pin_control][usize::from((offset - SFR_OFFSET) / 2)]
            }
            USER_VECTOR => lowest(
                u32::from(user & PIN != 0) << 1 | u32::from(user & OSCILLATOR_FAULT != 0) << 2,
            ),
            SYSTEM_VECTOR => lowest(self.pending_system_nmis()),
            RESET_VECTOR => lowest(self.causes),
            PROTECTION => Lock::READS | self.registers[usize::from(offset / 2)],
            _ => self.registers[usize::from(offset / 2)],
        }
    }

    fn write(&mut self, store: Store) -> Result<(), WriteError> {
        match store.offset {
            0 if store.value & RAM_VECTORS != 0 => return Err(WriteError::Unmodelled),
            SFR_OFFSET => store.apply(&mut self.enables),
            FLAGS_OFFSET => store.apply(&mut self.flags),
            offset if offset > SFR_OFFSET => store.apply(&mut self.pin_control),
            // A write to a vector register clears all its flags (SLAU367P, 1.16.7 to 1.16.9).
            USER_VECTOR => self.flags &= !(PIN | OSCILLATOR_FAULT),
            SYSTEM_VECTOR => (self.system_nmis, self.flags) = (0, self.flags & !VACANT),
            RESET_VECTOR => self.causes = 0,
            PROTECTION if store.value >> 8 == 0xa5 => {
                self.registers[store.index()] = store.value & 0xff
            }
            PROTECTION => {}
            _ => store.apply(&mut self.registers[store.index()]),
        }
        self.in_nmi &= self.nmi().is_some();
        Ok(())
    }

    fn read_has_effect(&self, offset: u16) -> bool {
        matches!(offset, USER_VECTOR..=RESET_VECTOR)
    }

    /// Reading a vector register clears the flag that it shows.
    fn was_read(&mut self, offset: u16, _width: Width) {
        match (offset, self.peek(offset)) {
            (USER_VECTOR, 2) => self.flags &= !PIN,
            (USER_VECTOR, 4) => self.flags &= !OSCILLATOR_FAULT,
            (SYSTEM_VECTOR, shown) if shown == self.vacant_value() => self.flags &= !VACANT,
            (SYSTEM_VECTOR, shown) => self.system_nmis &= !(1 << (shown / 2)),
            (RESET_VECTOR, shown) => self.causes &= !(1 << (shown / 2)),
            _ => {}
        }
        self.in_nmi &= self.nmi().is_some();
    }

    /// The cause is unknown after a brownout, since the outage could as well have been a dip.
    fn unknown_bits(&self, offset: u16, _world: &World) -> u16 {
        let is_open = offset == RESET_VECTOR && self.peek(offset) == ResetCause::Brownout as u16;
        u16::from(is_open) * (ResetCause::Brownout as u16 ^ ResetCause::Supervisor as u16)
    }

    fn outlasts_reset(&mut self, _cause: ResetCause) -> bool {
        *self = Self {
            causes: self.causes,
            ..Self::new(self.generation)
        };
        true
    }

    /// Its one maskable interrupt is the watchdog's.
    fn requests(&self, _index: usize) -> bool {
        self.flags & self.enables & WATCHDOG != 0
    }

    fn acknowledge(&mut self, _index: usize) {
        self.flags &= !WATCHDOG;
    }
}
