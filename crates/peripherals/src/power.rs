//! The power management module: software resets, LPMx.5 and the lock on the pins.

use crate::store::{Lock, Store};
use crate::{ResetCause, Trouble};

const SOFTWARE_BOR: u16 = 4;
const SOFTWARE_POR: u16 = 8;
const REGULATOR_OFF: u16 = 0x10;

const FLAGS: usize = 5;
const PIN_LOCK: usize = 8;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct PowerModule {
    registers: [u16; 9],
    lock: Lock,
}

/// The flag in PMMIFG of the cause that SYSRSTIV shows as `value`.
fn flag(value: u16) -> u16 {
    let flags = [
        (ResetCause::SoftwareBor, 0x100),
        (ResetCause::SoftwarePor, 0x400),
        (ResetCause::WakeUp, 0x8000),
    ];
    flags
        .iter()
        .find(|it| it.0 as u16 == value)
        .map_or(0, |it| it.1)
}

impl PowerModule {
    /// A part that has none never locks its pins.
    pub(crate) fn new(exists: bool) -> Self {
        Self {
            registers: [0x40, 0x9600, 0, 0, 0, 0, 0, 0, exists.into()],
            lock: Lock::default(),
        }
    }

    pub(crate) fn note(&mut self, cause: ResetCause) {
        self.lock = Lock::default();
        self.registers[FLAGS] |= flag(cause as u16);
    }

    /// Reading a cause in SYSRSTIV clears its flag here too (SLAU367P, table 2-4).
    pub(crate) fn cause_was_read(&mut self, shown: u16) {
        self.registers[FLAGS] &= !flag(shown);
    }

    /// LOCKLPM5: the pins ignore the port registers.
    pub(crate) fn locks_pins(&self) -> bool {
        self.registers[PIN_LOCK] & 1 != 0
    }

    pub(crate) fn turns_regulator_off(&self) -> bool {
        self.registers[0] & REGULATOR_OFF != 0
    }

    pub(crate) fn peek(&self, offset: u16) -> u16 {
        Lock::peek(&self.registers, offset)
    }

    pub(crate) fn write(&mut self, store: Store) -> Result<(), Trouble> {
        // Start-up code everywhere clears the flags and the pin lock with no key.
        if !matches!(store.index(), FLAGS | PIN_LOCK) && !self.lock.admits(store) {
            return Err(Trouble::Reset(ResetCause::PowerKey));
        }
        // Software can only clear LOCKLPM5 (SLAU367P, 2.3.4).
        let was_locked = self.locks_pins();
        store.apply(&mut self.registers[store.index()]);
        self.registers[PIN_LOCK] &= !u16::from(!was_locked);
        let control = self.registers[0];
        self.registers[0] &= 0xff & !(SOFTWARE_BOR | SOFTWARE_POR);
        match (control & SOFTWARE_BOR, control & SOFTWARE_POR) {
            (0, 0) => Ok(()),
            (0, _) => Err(Trouble::Reset(ResetCause::SoftwarePor)),
            _ => Err(Trouble::Reset(ResetCause::SoftwareBor)),
        }
    }
}
