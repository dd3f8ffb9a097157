//! Eight pins. One that is not driven counts as low to the outside.

use crate::ResetCause;
use crate::clock::{Clocks, Lapse};
use crate::peripheral::{NextEvent, Peripheral, Poll, Surroundings, Wires, WriteError};
use crate::reset::Depth;
use crate::role::{Family, Purpose, Role};
use crate::store::{Store, bits};
use brownout_device::{ClockName, Signal};
use brownout_isa::Width;
use brownout_units::Time;
use brownout_world::{Pin, Source, World};
use std::hash::{Hash, Hasher};

const INPUT: u16 = 0;
const VECTOR: u16 = 0xe;
const FLAGS: u16 = 0x1c;

#[derive(Clone, Debug, Default, Hash)]
pub(crate) struct Port {
    number: u8,
    /// For each of a pin's three other functions, the pins on which that is a modelled output.
    wired: [u8; 3],
    /// By function and pin, the clock that it is, if it is one.
    clocks: [[Option<ClockName>; 8]; 3],
    out: u8,
    direction: u8,
    pulls: u8,
    select: [u8; 2],
    falling: u8,
    enables: u8,
    flags: u8,
    /// For each function, the pins that have it. LOCKLPM5 keeps the registers from changing this.
    routed: [u8; 3],
    /// The pins that show another peripheral's output. `borrowed` has that output's levels.
    lent: u8,
    borrowed: u8,
    /// The `lent` pins that show a clock whose edges the world only counts. `uncounted` has the
    /// edges not yet reported to it.
    counted: u8,
    uncounted: EdgeCounts,
    /// The output levels that were last reported to the world.
    driven: u8,
    /// The levels at the last check for edges, if there has been one.
    sensed: Option<u8>,
    /// The pins that the config gives a signal.
    given: u8,
    /// The pins that select a chip or switch a load.
    wired_to_board: u8,
    /// The pins that a supervisor drives.
    supervised: u8,
    /// Whether it is as LPMx.5 has left it, with its inputs on.
    is_held: bool,
}

/// Counts of edges, which are left out of the port's hash.
#[derive(Clone, Debug, Default)]
struct EdgeCounts([u64; 8]);

impl Hash for EdgeCounts {
    fn hash<H: Hasher>(&self, _hasher: &mut H) {}
}

impl Port {
    pub(crate) fn new(entry: &brownout_device::Peripheral) -> Self {
        let (mut wired, mut clocks) = ([0; 3], [[None; 8]; 3]);
        for input in entry.inputs.iter().filter(|it| it.letter < 3) {
            wired[usize::from(input.letter)] |= 1 << input.number;
            if let Signal::Clock(name) = input.signal {
                clocks[usize::from(input.letter)][usize::from(input.number)] = Some(name);
            }
        }
        Self {
            number: entry.name[1..].parse().unwrap_or(Pin::PORT_J),
            wired,
            clocks,
            ..Self::default()
        }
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
        high | self.out & (self.direction | self.pulls) & !given & !self.lent
            | self.borrowed & self.lent
    }

    /// The pins whose level comes from outside. After power-up, LOCKLPM5 keeps them off (SLAU367P,
    /// 12.3.1).
    pub(crate) fn readable_inputs(&self, is_locked: bool) -> u8 {
        if is_locked && !self.is_held {
            0
        } else {
            !self.direction
        }
    }

    pub(crate) fn read_pins(&self, is_locked: bool, world: &mut World, time: Time) -> u16 {
        if is_locked && !self.is_held {
            return 0;
        }
        self.levels(world.configured_pins(self.number), |pin| {
            world.level(pin, time) == Some(true)
        })
        .into()
    }

    /// The inputs whose interrupt is enabled.
    fn interrupting(&self) -> u8 {
        self.enables & !self.direction
    }

    /// For each function, the pins that the registers give it.
    fn selected(&self) -> [u8; 3] {
        let [low, high] = self.select;
        [low & !high, !low & high, low & high]
    }

    pub(crate) fn awaits_supervisor(&self) -> bool {
        self.interrupting() & self.supervised != 0
    }

    pub(crate) fn has_waveform(&self) -> bool {
        self.lent != 0
    }

    /// The clock that a pin is routed to.
    fn clock_on(&self, bit: u8) -> Option<ClockName> {
        let function = self.routed.iter().position(|pins| pins >> bit & 1 != 0)?;
        self.clocks[function][usize::from(bit)]
    }

    /// Tells the world of new levels.
    fn drive(&mut self, world: &mut World, time: Time) {
        for (bit, count) in (0..)
            .zip(std::mem::take(&mut self.uncounted.0))
            .filter(|it| it.1 > 0)
        {
            world.count_edges(self.pin(bit), count);
        }
        self.routed = self.selected();
        let lent =
            (0..3).fold(0, |all, it| all | self.routed[it] & self.wired[it]) & self.direction;
        let is_counted =
            |&bit: &u8| self.clock_on(bit).is_some() && !world.wants_each_edge(self.pin(bit));
        self.counted = bits(lent).filter(is_counted).map(|bit| 1 << bit).sum();
        // A pin that has just been given to a peripheral keeps its level until that peripheral's
        // output has been sampled.
        let kept = std::mem::replace(&mut self.lent, lent) & lent;
        self.borrowed = self.borrowed & kept | self.driven & lent & !kept;
        let driven = self.out & self.direction & self.general_purpose() | self.borrowed;
        for bit in bits(std::mem::replace(&mut self.driven, driven) ^ driven) {
            let tell = if lent >> bit & 1 != 0 {
                World::waveform_edge
            } else {
                World::edge
            };
            tell(world, self.pin(bit), driven >> bit & 1 != 0, time);
        }
    }

    fn clear_shown_flag(&mut self) {
        if let Some(bit) = bits(self.flags & self.enables).next() {
            self.flags &= !(1 << bit);
        }
    }
}

impl Peripheral for Port {
    fn family(&self) -> Family {
        Family::Port(self.number)
    }

    fn purpose(&self, offset: u16) -> Purpose {
        match offset {
            INPUT => Role::Pins.data(),
            2 => Role::PinOutputs.setting(),
            4 => Role::PinDirections.setting(),
            6 => Role::PinPulls.setting(),
            0xa | 0xc => Role::PinRouting.setting(),
            VECTOR => Role::Status.data(),
            0x1a => Role::InterruptEnables.setting(),
            FLAGS => Role::PinFlags.data(),
            _ => Role::Control.setting(),
        }
    }

    fn peek(&self, offset: u16) -> u16 {
        match offset {
            INPUT => self.sensed.unwrap_or(0),
            2 => self.out,
            4 => self.direction,
            6 => self.pulls,
            0xa => self.select[0],
            0xc => self.select[1],
            VECTOR => bits(self.flags & self.enables)
                .next()
                .map_or(0, |bit| 2 * (bit + 1)),
            0x18 => self.falling,
            0x1a => self.enables,
            FLAGS => self.flags,
            _ => 0,
        }
        .into()
    }

    fn write(&mut self, store: Store) -> Result<(), WriteError> {
        let value = store.value as u8;
        match store.offset {
            2 => self.out = value,
            4 => self.direction = value,
            6 => self.pulls = value,
            0xa => self.select[0] = value,
            0xc => self.select[1] = value,
            0x16 => self.select = self.select.map(|select| select ^ value),
            VECTOR => self.clear_shown_flag(),
            0x18 => {
                // Selecting the edge that leads to a pin's present level sets its flag (SLAU367P,
                // 12.2.6.2).
                let passed = self.sensed.map_or(0, |levels| levels ^ value);
                self.flags |= (self.falling ^ value) & passed & self.general_purpose();
                self.falling = value;
            }
            0x1a => self.enables = value,
            FLAGS => self.flags = value,
            _ => {}
        }
        Ok(())
    }

    fn read_has_effect(&self, offset: u16) -> bool {
        offset == VECTOR
    }

    fn was_read(&mut self, _offset: u16, _width: Width) {
        self.clear_shown_flag();
    }

    /// The unknown bits are the level of a pin with no signal, and the flag of any pin that is not
    /// steady.
    fn unknown_bits(&self, offset: u16, world: &World) -> u16 {
        let given = world.configured_pins(self.number);
        let is_steady = |&bit: &u8| !world.inputs().varies(Source::Pin(self.pin(bit)));
        let known = match offset {
            INPUT => given,
            FLAGS => bits(given).filter(is_steady).map(|bit| 1 << bit).sum(),
            _ => u8::MAX,
        };
        (!known & !self.direction).into()
    }

    /// No reset sets PxOUT. After LPMx.5 the pins stay as they were, and the flags tell which pin
    /// woke the part.
    fn outlasts_reset(&mut self, cause: ResetCause) -> bool {
        let is_held = cause.is_wake_up();
        *self = Self {
            number: self.number,
            wired: self.wired,
            clocks: self.clocks,
            uncounted: self.uncounted.clone(),
            out: if cause.depth() < Depth::Bor {
                self.out
            } else {
                0
            },
            driven: self.driven,
            wired_to_board: self.wired_to_board,
            flags: if is_held { self.flags } else { 0 },
            routed: if is_held { self.routed } else { [0; 3] },
            is_held,
            ..Self::default()
        };
        true
    }

    /// A flag that is set already cannot end LPMx.5 (SLAU367P, 12.3.3).
    fn outlasts_shutdown(&mut self) -> bool {
        self.enables &= !self.flags;
        true
    }

    fn is_active(&self) -> bool {
        self.given | self.wired_to_board | self.lent | self.interrupting() != 0
    }

    fn advance(&mut self, lapse: Lapse, clocks: &Clocks) {
        for bit in bits(self.counted) {
            self.uncounted.0[usize::from(bit)] += self
                .clock_on(bit)
                .map_or(0, |it| clocks.edges_of(it).ticks_in(lapse));
        }
    }

    fn next_event(&self, now: Time, _clocks: &Clocks, _watched: u8) -> NextEvent {
        let has_news = (self.borrowed ^ self.driven) & self.lent != 0;
        NextEvent::new(if has_news { now } else { Time::NEVER }, false)
    }

    fn exchange(&mut self, surroundings: &mut Surroundings<'_>) -> NextEvent {
        let (world, time) = (&mut *surroundings.world, surroundings.time);
        if surroundings.locks_pins {
            if self.wired_to_board != 0 && !self.is_held {
                world.drive_pins(self.number, [0; 2], time);
            }
            return NextEvent::NOTHING;
        }
        self.drive(world, time);
        if world.has_board() {
            self.wired_to_board = world.board().listens_to(self.number);
            let outputs = self.direction & self.general_purpose() | self.lent;
            world.drive_pins(self.number, [outputs & !self.driven, self.driven], time);
        }
        (self.given, self.is_held) = (world.configured_pins(self.number), false);
        self.supervised = bits(self.given)
            .filter(|&bit| world.follows_supply(Source::Pin(self.pin(bit))))
            .map(|bit| 1 << bit)
            .sum();
        let levels = self.levels(self.given, |pin| {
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
        for bit in bits(edges & self.given & self.enables) {
            world.level(self.pin(bit), time);
        }
        let mut next_event = NextEvent::NOTHING;
        for bit in bits(self.given & !self.direction) {
            let change = surroundings
                .world
                .next_change(Source::Pin(self.pin(bit)), time);
            next_event.add(NextEvent::new(
                surroundings.local(change),
                self.enables >> bit & 1 != 0,
            ));
        }
        next_event
    }

    fn depends_on_world_time(&self) -> bool {
        self.given | self.wired_to_board != 0
    }

    fn listens(&self) -> Wires {
        let [first, second, third] = self
            .routed
            .map(|pins| u32::from(pins & self.lent & !self.counted));
        Wires([first, second, third, 0])
    }

    fn sense(&mut self, high: Wires) -> bool {
        self.borrowed = high
            .0
            .iter()
            .fold(self.borrowed & self.counted, |all, &pins| all | pins as u8);
        false
    }

    fn output(&self, line: u8) -> bool {
        let pins = match line / 8 {
            0 => self.sensed.unwrap_or(0),
            // A crystal needs only the port's registers to select its pin, even under LOCKLPM5, as
            // TI's own examples show.
            function => {
                (self.routed[usize::from(function - 1)] * u8::from(self.is_held))
                    | self.selected()[usize::from(function - 1)]
            }
        };
        pins >> (line % 8) & 1 != 0
    }

    fn requests(&self, _index: usize) -> bool {
        self.flags & self.enables != 0
    }

    fn can_interrupt(&self) -> bool {
        self.interrupting() != 0
    }

    fn is_settled(&self, inputs_rest: bool) -> bool {
        inputs_rest && self.lent == 0
    }

    fn source_of(&self, line: u8) -> Option<Source> {
        (line < 8).then(|| Source::Pin(self.pin(line)))
    }

    fn interrupting_inputs(&self) -> Vec<Source> {
        bits(self.interrupting())
            .map(|bit| Source::Pin(self.pin(bit)))
            .collect()
    }

    /// Of the pins that a poll tests, it most likely waits for one with a signal or a pull
    /// resistor.
    fn awaited_input(&self, poll: Option<Poll>, world: &World) -> Option<Source> {
        let Some(Poll { offset, tested }) = poll else {
            return self.interrupting_inputs().first().copied();
        };
        let inputs = !self.direction & if tested == 0 { u8::MAX } else { tested };
        let likely = [world.configured_pins(self.number), self.pulls, u8::MAX];
        let bit = likely
            .into_iter()
            .find_map(|pins| bits(pins & inputs).next())?;
        self.source_of(bit)
            .filter(|_| matches!(offset, INPUT | VECTOR | FLAGS))
    }
}
