//! The voltage reference: a generator for the converter, and a bandgap that the comparator uses
//! too.

use super::reference_levels;
use crate::ResetCause;
use crate::clock::{Clocks, Lapse};
use crate::models::Generation;
use crate::peripheral::{NextEvent, Peripheral, WriteError};
use crate::reset::Depth;
use crate::role::{Family, Purpose, Role};
use crate::store::{Store, field};
use brownout_device::Consumption;
use brownout_units::{Amperes, Time};

const ON: u16 = 1;
/// Each turns the generator, or the bandgap, on until a module has asked for it.
const GENERATOR_ONCE: u16 = 0x40;
const BANDGAP_ONCE: u16 = 0x80;
const GENERATOR_ACTIVE: u16 = 0x100;
const BANDGAP_ACTIVE: u16 = 0x200;
const BUSY: u16 = 0x400;

/// SLAS704G, table 5-32.
const SETTLING: Time = Time(75_000);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Reference {
    generation: Generation,
    control: u16,
    /// The bits that show what is active, and whether the converter is busy.
    status: u16,
    /// How long it still takes to settle, while it is on.
    unsettled: Option<Time>,
}

impl Reference {
    pub(crate) fn new(generation: Generation) -> Self {
        Self {
            generation,
            control: 0,
            status: 0,
            unsettled: None,
        }
    }

    pub(crate) fn volts(&self) -> f64 {
        reference_levels(self.generation)[usize::from(field(self.control, 0x30).min(2))]
    }

    /// Updates what is running. The reference runs if the firmware has turned it on, or if another
    /// module requests its `generator` or its `bandgap`.
    pub(crate) fn request(&mut self, generator: bool, bandgap: bool, is_converting: bool) {
        self.control &=
            !(u16::from(generator) * GENERATOR_ONCE) & !(u16::from(bandgap) * BANDGAP_ONCE);
        let is_busy = generator && is_converting;
        let generator = generator || self.control & (ON | GENERATOR_ONCE) != 0;
        let bandgap = bandgap || generator || self.control & BANDGAP_ONCE != 0;
        self.status = (u16::from(generator) * GENERATOR_ACTIVE)
            | (u16::from(bandgap) * BANDGAP_ACTIVE)
            | (u16::from(is_busy) * BUSY);
        self.unsettled = bandgap.then(|| self.unsettled.unwrap_or(SETTLING));
    }
}

impl Peripheral for Reference {
    fn family(&self) -> Family {
        Family::Reference
    }

    fn purpose(&self, _offset: u16) -> Purpose {
        Role::Control.with(0x3f)
    }

    fn peek(&self, _offset: u16) -> u16 {
        let is_ready = self.unsettled == Some(Time::ZERO) && self.generation == Generation::Fr59;
        self.control | self.status | (u16::from(is_ready) * (self.status & !BUSY)) << 4
    }

    /// Its settings cannot be changed during a conversion (SLAU367P, 33.2.2.1).
    fn write(&mut self, store: Store) -> Result<(), WriteError> {
        let (before, locked) = (self.volts(), if self.status & BUSY != 0 { 0x3b } else { 0 });
        self.control = store.onto(self.control) & 0xfb & !locked | self.control & locked;
        if self.volts() != before {
            self.unsettled = None;
        }
        Ok(())
    }

    fn outlasts_reset(&mut self, cause: ResetCause) -> bool {
        cause.depth() < Depth::Por
    }

    fn is_active(&self) -> bool {
        self.unsettled.is_some()
    }

    fn counts_time(&self) -> bool {
        self.unsettled > Some(Time::ZERO)
    }

    fn advance(&mut self, lapse: Lapse, _clocks: &Clocks) {
        self.unsettled = self.unsettled.map(|left| left - (lapse.to - lapse.from));
    }

    fn next_event(&self, now: Time, _clocks: &Clocks, _watched: u8) -> NextEvent {
        let left = self.unsettled.filter(|_| self.counts_time());
        NextEvent::new(left.map_or(Time::NEVER, |left| now + left), false)
    }

    /// The comparator's figures include the bandgap.
    fn current(&self, figures: &Consumption, _clocks: &Clocks) -> Amperes {
        figures.reference * f64::from(self.status & GENERATOR_ACTIVE != 0)
    }
}
