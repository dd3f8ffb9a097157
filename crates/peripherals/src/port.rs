//! Eight pins. One that is not driven counts as low to the outside.

use crate::store::{Store, bits};
use brownout_units::Time;
use brownout_world::{Pin, Source, World};

pub(crate) const INPUT_OFFSET: u16 = 0;
pub(crate) const VECTOR_OFFSET: u16 = 0xe;
pub(crate) const FLAGS_OFFSET: u16 = 0x1c;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Port {
    number: u8,
    out: u8,
    direction: u8,
    pulls: u8,
    select: [u8; 2],
    falling: u8,
    enables: u8,
    flags: u8,
    /// The levels that the outside has last been told of.
    driven: u8,
    /// The levels that have last been looked at for edges, once they have been.
    sensed: Option<u8>,
    /// The pins that the config gives a signal.
    given: u8,
}

impl Port {
    pub(crate) fn new(number: u8) -> Self {
        Self {
            number,
            ..Self::default()
        }
    }

    /// The port after a reset. One that wakes from LPMx.5 knows which pin did it.
    pub(crate) fn after_reset(&self, keeps_flags: bool) -> Self {
        Self {
            driven: self.driven,
            flags: if keeps_flags { self.flags } else { 0 },
            ..Self::new(self.number)
        }
    }

    pub(crate) fn is_driven_from_outside(&self) -> bool {
        self.given != 0
    }

    /// Whether an output is given to another peripheral.
    pub(crate) fn lends_an_output(&self) -> bool {
        self.direction & !self.general_purpose() != 0
    }

    /// The pins that no other peripheral has. Only they interrupt (SLAU367P, 12.2.5).
    fn general_purpose(&self) -> u8 {
        !(self.select[0] | self.select[1])
    }

    pub(crate) fn pin(&self, bit: u8) -> Pin {
        Pin {
            port: self.number,
            bit,
        }
    }

    /// The levels of the pins, with those that the config gives taken from `outside`.
    fn levels(&self, given: u8, mut outside: impl FnMut(Pin) -> bool) -> u8 {
        let given = given & !self.direction;
        let high = bits(given)
            .filter(|&bit| outside(self.pin(bit)))
            .fold(0, |high, bit| high | 1 << bit);
        high | self.out & (self.direction | self.pulls) & !given
    }

    pub(crate) fn level(&self, bit: u8) -> bool {
        self.sensed.unwrap_or(0) & 1 << bit != 0
    }

    /// Tells the world of new levels, and sets the flags of edges.
    pub(crate) fn exchange(&mut self, world: &mut World, time: Time) {
        let driven = self.out & self.direction & self.general_purpose();
        for bit in bits(std::mem::replace(&mut self.driven, driven) ^ driven) {
            world.edge(self.pin(bit), driven & 1 << bit != 0, time);
        }
        let given = world.configured_pins(self.number);
        let levels = self.levels(given, |pin| {
            world
                .peek(Source::Pin(pin), time)
                .is_some_and(|value| value.0 != 0.0)
        });
        let changed = self
            .sensed
            .replace(levels)
            .map_or(0, |before| before ^ levels);
        let edges = changed & (levels ^ self.falling) & self.general_purpose();
        self.flags |= edges;
        for bit in bits(edges & given & self.enables) {
            world.level(self.pin(bit), time);
        }
        self.given = given;
    }

    /// When each input that the config gives next changes, and whether its interrupt is enabled.
    pub(crate) fn next_changes(
        &self,
        world: &World,
        time: Time,
    ) -> impl Iterator<Item = (Time, bool)> {
        bits(self.given & !self.direction).map(move |bit| {
            let change = world.next_change(Source::Pin(self.pin(bit)), time);
            (change, self.enables & 1 << bit != 0)
        })
    }

    pub(crate) fn requests(&self) -> bool {
        self.flags & self.enables != 0
    }

    pub(crate) fn inputs(&self) -> u8 {
        !self.direction
    }

    /// The inputs whose interrupt is enabled.
    pub(crate) fn interrupting(&self) -> u8 {
        self.enables & !self.direction
    }

    /// The first of them.
    pub(crate) fn awaited_pin(&self) -> Option<Pin> {
        bits(self.interrupting()).next().map(|bit| self.pin(bit))
    }

    /// The bits of the register at `offset` that the config does not decide: the level of a pin with
    /// no signal, and the flag of any that is not steady.
    pub(crate) fn unknown_bits(&self, offset: u16, world: &World) -> u16 {
        let given = world.configured_pins(self.number);
        let is_steady = |&bit: &u8| !world.inputs().varies(Source::Pin(self.pin(bit)));
        let known = match offset {
            INPUT_OFFSET => given,
            FLAGS_OFFSET => bits(given).filter(is_steady).map(|bit| 1 << bit).sum(),
            _ => u8::MAX,
        };
        (!known & !self.direction).into()
    }

    pub(crate) fn peek(&self, offset: u16) -> u16 {
        match offset {
            INPUT_OFFSET => self.sensed.unwrap_or(0),
            2 => self.out,
            4 => self.direction,
            6 => self.pulls,
            0xa => self.select[0],
            0xc => self.select[1],
            VECTOR_OFFSET => bits(self.flags & self.enables)
                .next()
                .map_or(0, |bit| 2 * (bit + 1)),
            0x18 => self.falling,
            0x1a => self.enables,
            FLAGS_OFFSET => self.flags,
            _ => 0,
        }
        .into()
    }

    pub(crate) fn read_pins(&self, world: &mut World, time: Time) -> u16 {
        self.levels(world.configured_pins(self.number), |pin| {
            world.level(pin, time) == Some(true)
        })
        .into()
    }

    pub(crate) fn vector_was_read(&mut self) {
        if let Some(bit) = bits(self.flags & self.enables).next() {
            self.flags &= !(1 << bit);
        }
    }

    /// A pin that a poll of the register at `offset` waits for, among those `tested` if any are known.
    /// One with a resistor is the likeliest.
    pub(crate) fn awaited_by_poll(&self, offset: u16, tested: u8, world: &World) -> Option<Pin> {
        let inputs = !self.direction & if tested == 0 { u8::MAX } else { tested };
        let likely = [world.configured_pins(self.number), self.pulls, u8::MAX];
        let bit = likely
            .into_iter()
            .find_map(|pins| bits(pins & inputs).next())?;
        matches!(offset, INPUT_OFFSET | VECTOR_OFFSET | FLAGS_OFFSET).then(|| self.pin(bit))
    }

    pub(crate) fn write(&mut self, store: Store) {
        let value = store.value as u8;
        match store.offset {
            2 => self.out = value,
            4 => self.direction = value,
            6 => self.pulls = value,
            0xa => self.select[0] = value,
            0xc => self.select[1] = value,
            0x16 => self.select = self.select.map(|select| select ^ value),
            VECTOR_OFFSET => self.vector_was_read(),
            0x18 => {
                // To choose the edge that leads to a pin's present level sets its flag (SLAU367P, 12.2.6.2).
                let passed = self.sensed.map_or(0, |levels| levels ^ value);
                self.flags |= (self.falling ^ value) & passed & self.general_purpose();
                self.falling = value;
            }
            0x1a => self.enables = value,
            FLAGS_OFFSET => self.flags = value,
            _ => {}
        }
    }
}
