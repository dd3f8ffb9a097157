//! The power management module: software resets, LPMx.5, the lock on the pins, and the FR2xx
//! family's reference.

use super::Generation;
use crate::ResetCause;
use crate::clock::Clocks;
use crate::peripheral::{Peripheral, WriteError};
use crate::reset::Depth;
use crate::role::{Family, Purpose, Role};
use crate::store::{Lock, Store, field};
use brownout_device::Consumption;
use brownout_units::Amperes;
use brownout_world::World;

const SOFTWARE_BOR: u16 = 4;
const SOFTWARE_POR: u16 = 8;
const REGULATOR_OFF: u16 = 0x10;

/// In PMMCTL2: the bits that turn the reference on, those that only trigger it, and those that show
/// it ready.
const REFERENCE_ON: u16 = 0xb;
const REFERENCE_ONCE: u16 = 0xc0;
const REFERENCE_READY: u16 = 0x3300;
/// The FR2xx family shows these from reset on (SLAU445I, 2.3.3).
const ALWAYS_READY: u16 = 0x3200;

// PMMCTL2, PMMIFG and PM5CTL0.
const REFERENCE: usize = 2;
const FLAGS: usize = 5;
const PIN_LOCK: usize = 8;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct PowerModule {
    exists: bool,
    registers: [u16; 9],
    lock: Lock,
}

/// The flag in PMMIFG of the cause that SYSRSTIV shows as `value`.
fn flag(value: u16) -> u16 {
    let flags = [
        (ResetCause::SoftwareBor, 0x100),
        (ResetCause::SoftwarePor, 0x400),
        (ResetCause::Supervisor, 0x2000),
        (ResetCause::WakeUp, 0x8000),
    ];
    flags
        .iter()
        .find(|it| it.0 as u16 == value)
        .map_or(0, |it| it.1)
}

impl PowerModule {
    /// A part with no such module never locks its pins. The FR57xx family locks them only in
    /// LPMx.5.
    pub(crate) fn new(generation: Option<Generation>) -> Self {
        let locks = generation.is_some_and(|it| it != Generation::Fr57);
        let reference = if generation == Some(Generation::Fr2) {
            ALWAYS_READY
        } else {
            0
        };
        Self {
            exists: generation.is_some(),
            registers: [0x40, 0x9600, reference, 0, 0, 0, 0, 0, locks.into()],
            lock: Lock::default(),
        }
    }

    pub(crate) fn note(&mut self, cause: ResetCause) {
        self.lock = Lock::default();
        self.registers[FLAGS] |= flag(cause as u16);
        self.registers[PIN_LOCK] |= u16::from(self.exists && cause.is_wake_up());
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

    /// The FR2xx family's reference. It settles at once.
    pub(crate) fn reference_volts(&self) -> f64 {
        [1.5, 2.0, 2.5, 2.5][usize::from(field(self.registers[REFERENCE], 0x30))]
    }
}

impl Peripheral for PowerModule {
    fn family(&self) -> Family {
        Family::Power
    }

    fn purpose(&self, offset: u16) -> Purpose {
        match usize::from(offset / 2) {
            0 => Role::Control.data(),
            REFERENCE => Role::Control.with(0x3f),
            FLAGS => Role::ResetCause.data(),
            PIN_LOCK => Role::PinLock.setting(),
            _ => Role::Control.setting(),
        }
    }

    fn peek(&self, offset: u16) -> u16 {
        Lock::peek(&self.registers, offset)
    }

    fn write(&mut self, store: Store) -> Result<(), WriteError> {
        // Start-up code everywhere clears the flags and the pin lock with no key.
        if !matches!(store.index(), FLAGS | PIN_LOCK) && !self.lock.admits(store) {
            return Err(WriteError::Reset(ResetCause::PowerKey));
        }
        // Software can only clear LOCKLPM5 (SLAU367P, 2.3.4).
        let was_locked = self.locks_pins();
        store.apply(&mut self.registers[store.index()]);
        self.registers[PIN_LOCK] &= !u16::from(!was_locked);
        if store.index() == REFERENCE {
            let reference = &mut self.registers[REFERENCE];
            let is_on = *reference & (REFERENCE_ON | REFERENCE_ONCE) != 0;
            *reference = *reference & 0x3f | if is_on { REFERENCE_READY } else { ALWAYS_READY };
        }
        let control = self.registers[0];
        self.registers[0] &= 0xff & !(SOFTWARE_BOR | SOFTWARE_POR);
        match (control & SOFTWARE_BOR, control & SOFTWARE_POR) {
            (0, 0) => Ok(()),
            (0, _) => Err(WriteError::Reset(ResetCause::SoftwarePor)),
            _ => Err(WriteError::Reset(ResetCause::SoftwareBor)),
        }
    }

    /// The cause is unknown after a brownout, since the outage could as well have been a dip.
    fn unknown_bits(&self, offset: u16, _world: &World) -> u16 {
        u16::from(usize::from(offset / 2) == FLAGS) * flag(ResetCause::Supervisor as u16)
    }

    fn outlasts_reset(&mut self, cause: ResetCause) -> bool {
        cause.depth() < Depth::Bor
    }

    fn outlasts_shutdown(&mut self) -> bool {
        self.registers[REFERENCE] = 0;
        true
    }

    fn is_active(&self) -> bool {
        self.registers[REFERENCE] & REFERENCE_ON != 0
    }

    fn current(&self, figures: &Consumption, _clocks: &Clocks) -> Amperes {
        figures.reference * f64::from(self.is_active())
    }
}
