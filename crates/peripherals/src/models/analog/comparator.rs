//! COMP_E and COMP_D. It has no offset and no delay, so exchanging its inputs changes nothing.

use super::{Level, reference_levels};
use crate::clock::Clocks;
use crate::models::Generation;
use crate::peripheral::{NextEvent, Peripheral, Poll, Surroundings, WriteError};
use crate::role::{Family, Purpose, Role};
use crate::store::{Store, field};
use brownout_device::Consumption;
use brownout_isa::Width;
use brownout_units::{Amperes, Time, Volts};
use brownout_world::{Source, World};

const OUT: u16 = 1;
const INVERT: u16 = 2;
const FALLING: u16 = 8;
const SHORT: u16 = 0x10;
const POWER_MODE: u16 = 0x300;
const ON: u16 = 0x400;
const TAP_CHOICE: u16 = 0x800;
const CHOOSES_TAP: u16 = 0x1000;

const FIRST_TAP: u16 = 0x1f;
const ON_NEGATIVE: u16 = 0x20;
const REFERENCE_SOURCE: u16 = 0xc0;
const SECOND_TAP: u16 = 0x1f00;
const REFERENCE_LEVEL: u16 = 0x6000;

const EDGE: u16 = 1;
const OTHER_EDGE: u16 = 2;
const READY: u16 = 0x10;

// CECTL0 to CECTL2, and CEINT.
const CHANNELS: usize = 0;
const CONTROL: usize = 1;
const LADDER: usize = 2;
const INTERRUPTS: usize = 6;
const VECTOR: u16 = 0xe;

#[derive(Clone, Debug, PartialEq, Hash)]
pub(crate) struct Comparator {
    generation: Generation,
    registers: [u16; 7],
    /// The voltages on the selected channels, and the world's time until which they hold.
    inputs: [Level; 2],
    good_until: Time,
}

impl Comparator {
    pub(crate) fn new(generation: Generation) -> Self {
        Self {
            generation,
            registers: [0; 7],
            inputs: Default::default(),
            good_until: Time::ZERO,
        }
    }

    pub(crate) fn needs_reference(&self) -> bool {
        self.is_on() && self.registers[LADDER] & REFERENCE_LEVEL != 0
    }

    pub(crate) fn is_on(&self) -> bool {
        self.registers[CONTROL] & ON != 0
    }

    /// The channel on the positive terminal, or on the negative.
    fn source(&self, terminal: usize) -> Option<Source> {
        let select = self.registers[CHANNELS].to_le_bytes()[terminal];
        (select & 0x80 != 0).then_some(Source::Comparator(select & 0xf))
    }

    fn sources(&self) -> impl Iterator<Item = Source> {
        (0..2).filter_map(|terminal| self.source(terminal))
    }

    /// Tap n gives (n + 1) / 32 of the ladder (SLAS704G, table 5-33), and the output chooses the
    /// tap.
    fn reference(&self) -> Level {
        let [_, control, ladder, ..] = self.registers;
        let chooser = if control & CHOOSES_TAP != 0 {
            TAP_CHOICE
        } else {
            OUT
        };
        let is_second = control & chooser != 0;
        let tap =
            f64::from(field(ladder, if is_second { SECOND_TAP } else { FIRST_TAP }) + 1) / 32.0;
        let level = field(ladder, REFERENCE_LEVEL).checked_sub(1);
        let shared = Level::fixed(
            level.map_or(0.0, |it| reference_levels(self.generation)[usize::from(it)]),
        );
        [
            Level::default(),
            Level::share(tap),
            shared.times(tap),
            shared,
        ][usize::from(field(ladder, REFERENCE_SOURCE))]
    }

    fn terminals(&self) -> [Level; 2] {
        [0, 1].map(|terminal| match self.source(terminal) {
            Some(_) => self.inputs[terminal],
            None if terminal == usize::from(field(self.registers[LADDER], ON_NEGATIVE)) => {
                self.reference()
            }
            None => Level::default(),
        })
    }

    /// The supply voltage at which the output changes.
    pub(crate) fn threshold(&self) -> Option<Volts> {
        let [plus, minus] = self.terminals();
        plus.meets(minus)
            .filter(|threshold| self.is_on() && threshold.0 > 0.0)
    }

    /// The pending flag that CEIV shows, and its value there.
    fn vector(&self) -> Option<(u16, u16)> {
        let pending = self.registers[INTERRUPTS] & self.registers[INTERRUPTS] >> 8;
        [(EDGE, 2), (OTHER_EDGE, 4), (READY, 0xa)]
            .into_iter()
            .find(|(flag, _)| pending & flag != 0)
    }
}

impl Peripheral for Comparator {
    fn family(&self) -> Family {
        Family::Comparator
    }

    fn purpose(&self, offset: u16) -> Purpose {
        match usize::from(offset / 2) {
            CONTROL => Role::ComparatorOutput.with(!OUT),
            INTERRUPTS => Role::ComparatorFlags.with(0xff00),
            _ if offset == VECTOR => Role::ComparatorFlags.data(),
            _ => Role::Control.setting(),
        }
    }

    fn peek(&self, offset: u16) -> u16 {
        self.registers
            .get(usize::from(offset / 2))
            .copied()
            .unwrap_or_else(|| self.vector().map_or(0, |(_, value)| value))
    }

    fn write(&mut self, store: Store) -> Result<(), WriteError> {
        let (was_on, ladder) = (self.is_on(), self.registers[LADDER]);
        match store.index() {
            CONTROL => {
                self.registers[CONTROL] =
                    store.onto(self.registers[CONTROL]) & !OUT | self.registers[CONTROL] & OUT
            }
            index @ ..=INTERRUPTS => store.apply(&mut self.registers[index]),
            _ => {}
        }
        if self.is_on()
            && (!was_on || ladder != self.registers[LADDER])
            && self.generation == Generation::Fr59
        {
            self.registers[INTERRUPTS] |= READY;
        }
        if !was_on || store.index() == CHANNELS {
            self.forget_world();
        }
        // Shorting the inputs is used to charge a capacitor outside the chip, which is not
        // modelled.
        WriteError::unless_modelled(self.registers[CONTROL] & (ON | SHORT) != ON | SHORT)
    }

    fn read_has_effect(&self, offset: u16) -> bool {
        offset == VECTOR
    }

    fn was_read(&mut self, _offset: u16, _width: Width) {
        self.registers[INTERRUPTS] &= !self.vector().map_or(0, |(flag, _)| flag);
    }

    fn is_active(&self) -> bool {
        self.is_on()
    }

    fn exchange(&mut self, surroundings: &mut Surroundings<'_>) -> NextEvent {
        let (world, time) = (&mut *surroundings.world, surroundings.time);
        let mut is_above = false;
        if self.is_on() {
            if time >= self.good_until {
                let mut read = |source| Level::of(source, world.sample(source, time), world);
                self.inputs = [0, 1]
                    .map(|terminal| self.source(terminal).map_or(Level::default(), &mut read));
                self.good_until = self
                    .sources()
                    .map(|source| world.next_change(source, time))
                    .min()
                    .unwrap_or(Time::NEVER);
            }
            let [plus, minus] = self.terminals().map(|level| level.at(world.supply()));
            is_above = plus > minus;
        }
        let output = is_above != (self.registers[CONTROL] & INVERT != 0);
        if output != self.output(0) {
            self.registers[CONTROL] ^= OUT;
            self.registers[INTERRUPTS] |= if output != (self.registers[CONTROL] & FALLING != 0) {
                EDGE
            } else {
                OTHER_EDGE
            };
        }
        let change = if self.is_on() {
            self.good_until
        } else {
            Time::NEVER
        };
        NextEvent::new(surroundings.local(change), self.can_interrupt())
    }

    fn depends_on_world_time(&self) -> bool {
        self.is_on()
    }

    fn forget_world(&mut self) {
        self.good_until = Time::ZERO;
    }

    fn output(&self, _line: u8) -> bool {
        self.registers[CONTROL] & OUT != 0
    }

    fn requests(&self, _index: usize) -> bool {
        self.vector().is_some()
    }

    fn can_interrupt(&self) -> bool {
        self.is_on() && self.registers[INTERRUPTS] >> 8 & (EDGE | OTHER_EDGE) != 0
    }

    fn current(&self, figures: &Consumption, _clocks: &Clocks) -> Amperes {
        let uses_ladder = matches!(field(self.registers[LADDER], REFERENCE_SOURCE), 1 | 2);
        let own =
            figures.comparator[usize::from(field(self.registers[CONTROL], POWER_MODE).min(2))];
        (own + figures.comparator_ladder * f64::from(uses_ladder)) * f64::from(self.is_on())
    }

    fn is_settled(&self, inputs_rest: bool) -> bool {
        inputs_rest
    }

    fn source_of(&self, _line: u8) -> Option<Source> {
        self.sources().next()
    }

    fn awaited_input(&self, _poll: Option<Poll>, _world: &World) -> Option<Source> {
        self.source_of(0)
    }
}
