//! The oscillators and dividers behind MCLK, SMCLK and ACLK, in each family's design. Oscillators
//! are exact.

mod basic;
mod crystal;
mod fixed;
mod fll;

use crate::ResetCause;
use crate::clock::{Clock, Clocks, Lapse};
use crate::peripheral::{NextEvent, Peripheral, WriteError};
use crate::role::{Family, Purpose, Role};
use crate::store::{Lock, Store};
use brownout_device::{ClockName, Device, Model};
use brownout_isa::status;
use brownout_units::Time;
use crystal::Crystal;

/// Where one design keeps the bits that all newer designs have, each as a register's index and a
/// mask.
struct Bits {
    crystal_fault: (usize, u16),
    /// All the flags that set OFIFG.
    faults: (usize, u16),
    bypass: (usize, u16),
    smclk_off: (usize, u16),
    /// The register that lets modules ask for ACLK, in bit 0, and for SMCLK, in bit 2.
    requests: usize,
}

const FIXED: Bits = Bits {
    crystal_fault: (5, 1),
    faults: (5, 3),
    bypass: (4, 0x10),
    smclk_off: (4, 2),
    requests: 6,
};
const FLL: Bits = Bits {
    crystal_fault: (7, 2),
    faults: (7, 3),
    bypass: (6, 0x10),
    smclk_off: (5, 0x100),
    requests: 8,
};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ClockSystem {
    design: Model,
    fast_crystal: Option<Clock>,
    /// Whether the crystal shares its pin with a port.
    shares_pin: bool,
    registers: [u16; 9],
    lock: Lock,
    /// The sleep bits of SR.
    pub sleep: u16,
    crystal: Crystal,
    has_pin: bool,
    /// Whether LPM4.5 has stopped the crystal.
    is_off: bool,
    /// Whether a fault has moved the clocks off the crystal. It lasts until OFIFG is cleared
    /// (SLAU367P, 3.2.8).
    falls_back: bool,
}

impl ClockSystem {
    /// A part with no clock system in its device file gets the clocks that an FR59xx starts with.
    pub(crate) fn new(device: &Device, entry: Option<&brownout_device::Peripheral>) -> Self {
        let shares_pin = entry.is_none_or(|it| !it.inputs.is_empty());
        let mut system = Self {
            design: entry.and_then(|it| it.model).unwrap_or(Model::Cs),
            fast_crystal: device
                .fast_crystal_kilohertz
                .map(|it| Clock::new(1000 * u32::from(it))),
            shares_pin,
            registers: [0; 9],
            lock: Lock::default(),
            sleep: 0,
            crystal: Crystal::Off,
            has_pin: !shares_pin,
            is_off: false,
            falls_back: false,
        };
        system.outlasts_reset(ResetCause::Brownout);
        system
    }

    fn bits(&self) -> Option<&'static Bits> {
        match self.design {
            Model::Cs | Model::CsFr57 => Some(&FIXED),
            Model::CsFll => Some(&FLL),
            _ => None,
        }
    }

    fn has(&self, (index, mask): (usize, u16)) -> bool {
        self.registers[index] & mask != 0
    }

    /// Records whether the crystal's pin is selected, and returns whether that has changed.
    pub(crate) fn route_crystal(&mut self, has_pin: bool) -> bool {
        std::mem::replace(&mut self.has_pin, has_pin) != has_pin
    }

    pub(crate) fn stop_crystal(&mut self) {
        (self.crystal, self.is_off) = (Crystal::Off, true);
    }

    fn wants_crystal(&self) -> bool {
        if self.design == Model::CsFll {
            self.fll_wants_crystal()
        } else {
            self.fixed_wants_crystal()
        }
    }

    fn needs_fast_crystal(&self) -> bool {
        match self.design {
            Model::CsFll => self.registers[6] & 0x20 != 0,
            Model::Cs | Model::CsFr57 => self.fixed_needs_fast_crystal(),
            _ => self.basic_needs_fast_crystal(),
        }
    }

    /// Whether it needs a fast crystal that the board lacks. The FR2xx family's is not modelled.
    fn lacks_fast_crystal(&self) -> bool {
        self.needs_fast_crystal() && (self.fast_crystal.is_none() || self.design == Model::CsFll)
    }

    pub(crate) fn missing_crystal(&self) -> Option<&'static str> {
        self.lacks_fast_crystal().then_some(
            "the board has no fast crystal: give `fast_crystal_kilohertz` in a device file",
        )
    }

    /// Whether the crystal cannot start, as its pin is not selected.
    pub(crate) fn lacks_crystal_pin(&self) -> bool {
        self.bits().is_some() && !self.has_pin && self.wants_crystal()
    }

    /// Brings the oscillators and their flags up to date, given OFIFG. Returns whether OFIFG is to
    /// be set.
    pub(crate) fn follow_faults(&mut self, has_fault: bool) -> bool {
        let Some(bits) = self.bits() else {
            return false;
        };
        // In the FR2xx family a module can ask for the crystal itself.
        let (is_wanted, has_fll) = (self.wants_crystal(), self.design == Model::CsFll);
        let is_on = self.has_pin && !self.is_off && (is_wanted || has_fll);
        self.crystal.switch(is_on, self.has(bits.bypass));
        let is_fast = self.design == Model::CsFr57 && self.needs_fast_crystal();
        if if is_fast {
            self.lacks_fast_crystal()
        } else {
            is_wanted && self.crystal != Crystal::Running
        } {
            self.registers[bits.crystal_fault.0] |= bits.crystal_fault.1;
            self.falls_back = true;
        }
        if has_fll {
            self.lock();
        } else if self.design == Model::Cs && self.lacks_fast_crystal() {
            self.registers[bits.faults.0] |= 2;
        }
        self.falls_back &= has_fault || self.has(bits.faults);
        self.has(bits.faults)
    }

    /// The crystal, or after a fault the clock that stands in for it.
    fn crystal_or(&self, fail_safe: Clock) -> Clock {
        if self.falls_back || self.crystal != Crystal::Running {
            fail_safe
        } else {
            Clock::CRYSTAL
        }
    }

    /// Whether a clock runs in this mode even if no module asks for it (SLAU367P, table 3-2).
    fn leaves_on(&self, name: ClockName) -> bool {
        match name {
            ClockName::Aclk => self.sleep & status::OSCOFF == 0,
            ClockName::Smclk => {
                self.sleep & status::SCG1 == 0
                    && self.bits().is_none_or(|it| !self.has(it.smclk_off))
            }
            ClockName::Mclk => self.sleep & status::CPUOFF == 0,
            ClockName::Modclk => true,
        }
    }

    /// The clocks that modules get. In the newer families a module keeps its clock running, unless
    /// that is forbidden.
    pub(crate) fn clocks(&self) -> Clocks {
        let names = [ClockName::Aclk, ClockName::Smclk, ClockName::Mclk].into_iter();
        let resting = names
            .map(|name| u8::from(!self.leaves_on(name)) << name as u8)
            .sum();
        let Some(bits) = self.bits() else {
            return Clocks {
                resting,
                ..self.basic()
            };
        };
        let clocks = if self.design == Model::CsFll {
            self.with_fll()
        } else {
            self.fixed()
        };
        let granted = |name, enable| match self.leaves_on(name) || self.has((bits.requests, enable))
        {
            true => clocks.named(name),
            false => Clock::STOPPED,
        };
        Clocks {
            aclk: granted(ClockName::Aclk, 1),
            smclk: granted(ClockName::Smclk, 4),
            resting,
            ..clocks
        }
    }
}

impl Peripheral for ClockSystem {
    fn has_hidden_state(&self) -> bool {
        self.crystal != Crystal::Off
    }

    /// The crystal has to start again.
    fn lose_hidden_state(&mut self) {
        self.crystal = Crystal::Off;
    }

    fn family(&self) -> Family {
        Family::Clock
    }

    fn purpose(&self, offset: u16) -> Purpose {
        Role::Control.with(match (self.design, offset / 2) {
            (Model::Cs | Model::CsFr57 | Model::CsFll, 0) => 0,
            (Model::Cs | Model::CsFr57, 5) => !3,
            (Model::CsFll, 7) => 0x30c0,
            _ => u16::MAX,
        })
    }

    fn peek(&self, offset: u16) -> u16 {
        match (self.design, offset / 2) {
            (Model::Cs | Model::CsFr57, 0) => Lock::READS,
            // REFO is ready.
            (Model::CsFll, 7) => self.registers[7] | 4,
            (_, index) => self.registers[usize::from(index)],
        }
    }

    fn write(&mut self, store: Store) -> Result<(), WriteError> {
        if matches!(self.design, Model::Cs | Model::CsFr57) {
            match (self.lock.admits(store), store.offset) {
                (false, 0) if store.is_word() => {
                    return Err(WriteError::Reset(ResetCause::ClockKey));
                }
                (false, _) | (true, 0) => return Ok(()),
                (true, _) => {}
            }
        }
        store.apply(&mut self.registers[store.index()]);
        WriteError::unless_modelled(!self.lacks_fast_crystal())
    }

    /// The crystal keeps running through a reset, for as long as its pin is selected.
    fn outlasts_reset(&mut self, _cause: ResetCause) -> bool {
        self.registers = match self.design {
            Model::CsFll => [0, 0x33, 0x101f, 0, 0x100, 0x1000, 0x8c1, 0x40, 7],
            Model::BasicClock => [0x60, 0x84, 0, 0, 0, 0, 0, 0, 0],
            Model::BasicClockPlus => [0x60, 0x87, 0, 4, 0, 0, 0, 0, 0],
            Model::CsFr57 => [0, 7, 0x33, 0x33, 0xc1c1, 0xc1, 7, 0, 0],
            _ => [0, 0xc, 0x33, 0x33, 0xcdc9, 0xc5, 7, 0, 0],
        };
        (self.lock, self.sleep, self.is_off, self.falls_back) = (Lock::default(), 0, false, true);
        if self.design == Model::CsFll {
            self.lock();
        }
        true
    }

    fn outlasts_shutdown(&mut self) -> bool {
        true
    }

    fn counts_time(&self) -> bool {
        matches!(self.crystal, Crystal::Starting(_) | Crystal::Ringing(_))
    }

    fn advance(&mut self, lapse: Lapse, _clocks: &Clocks) {
        self.crystal.advance(lapse);
    }

    /// The crystal's start may lead to an interrupt, from a module that waits for it.
    fn next_event(&self, now: Time, _clocks: &Clocks, _watched: u8) -> NextEvent {
        match self.crystal {
            Crystal::Starting(left) => NextEvent::new(now + left, true),
            Crystal::Ringing(left) => NextEvent::new(now + left, false),
            _ => NextEvent::NOTHING,
        }
    }
}
