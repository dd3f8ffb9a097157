//! The interface between a peripheral's model and the rest of the chip.
//!
//! A model needs only the first four methods. The others are for a model that takes time,
//! interrupts, is wired to another or talks to the world. They are called only while it [is
//! active](Peripheral::is_active) or has just been accessed.

use crate::caveat::{Caveat, Caveats};
use crate::clock::{Clocks, Lapse};
use crate::role::{Family, Purpose};
use crate::store::Store;
use crate::{ResetCause, Transfer};
use brownout_device::{ClockName, Consumption};
use brownout_isa::Width;
use brownout_units::{Amperes, Time};
use brownout_world::{Source, World};

/// The model of one peripheral. An `offset` is that of a word, in the register layout of the newest
/// design of its kind.
pub(crate) trait Peripheral {
    /// What kind it is.
    fn family(&self) -> Family;

    /// What the register at `offset` is for. It never changes.
    fn purpose(&self, offset: u16) -> Purpose;

    /// What a read would give.
    fn peek(&self, offset: u16) -> u16;

    /// Takes a write.
    fn write(&mut self, store: Store) -> Result<(), WriteError>;

    /// Whether a write to `offset` would now affect only this model's own registers, so that no
    /// review is needed.
    fn write_is_local(&self, _offset: u16) -> bool {
        false
    }

    /// Whether a read of `offset` changes anything.
    fn read_has_effect(&self, _offset: u16) -> bool {
        false
    }

    /// Applies the side effect of a read.
    fn was_read(&mut self, _offset: u16, _width: Width) {}

    /// The bits at `offset` that still hold garbage from the power-up.
    fn garbage_bits(&self, _offset: u16) -> u16 {
        0
    }

    /// The garbage bits at `offset`, and the bits that an input with no signal decides.
    fn unknown_bits(&self, offset: u16, _world: &World) -> u16 {
        self.garbage_bits(offset)
    }

    /// Applies a reset, and returns whether any state survives it. If not, the model is replaced by
    /// a fresh one.
    fn outlasts_reset(&mut self, _cause: ResetCause) -> bool {
        false
    }

    /// Like [`Self::outlasts_reset`], for the entry to LPM3.5 or LPM4.5.
    fn outlasts_shutdown(&mut self) -> bool {
        false
    }

    /// Whether anything other than a register access can change the model.
    fn is_active(&self) -> bool {
        self.counts_time()
    }

    /// Whether, after an exchange, it has nothing to do until it is next accessed, although it is
    /// active. It is then left out of exchanges and reviews.
    fn is_idle(&self, _world: &World) -> bool {
        false
    }

    /// Whether its state changes between events.
    fn counts_time(&self) -> bool {
        false
    }

    /// Whether its registers change between events.
    fn shows_time(&self) -> bool {
        false
    }

    /// Whether the value at `offset` depends on the time, as a timer's count does.
    fn tells_time(&self, _offset: u16) -> bool {
        false
    }

    /// Lets time pass, at most up to its next event.
    fn advance(&mut self, _lapse: Lapse, _clocks: &Clocks) {}

    /// Its next event. `watched` has a bit for each of its lines that another model listens to.
    fn next_event(&self, _now: Time, _clocks: &Clocks, _watched: u8) -> NextEvent {
        NextEvent::NOTHING
    }

    /// Sends the world the output that is due, and takes the input that has arrived. Returns when
    /// its input next changes.
    fn exchange(&mut self, _surroundings: &mut Surroundings<'_>) -> NextEvent {
        NextEvent::NOTHING
    }

    /// Whether it depends on the world's time.
    fn depends_on_world_time(&self) -> bool {
        false
    }

    /// Drops any cached input, so that the next exchange asks the world again.
    fn forget_world(&mut self) {}

    /// Whether it has state that no register shows, and that a runtime therefore cannot save.
    fn has_hidden_state(&self) -> bool {
        false
    }

    /// Drops the state that no register shows.
    fn lose_hidden_state(&mut self) {}

    /// The inputs that it has selected.
    fn listens(&self) -> Wires {
        Wires::NONE
    }

    /// Tells it which of its selected inputs are `high`. Returns whether a change of one can lead
    /// to its interrupt.
    fn sense(&mut self, _high: Wires) -> bool {
        false
    }

    /// The level of one of its lines.
    fn output(&self, _line: u8) -> bool {
        false
    }

    /// Whether a line triggers DMA.
    fn triggers(&self, _line: u8) -> bool {
        false
    }

    /// Tells it that its trigger on `line` has started a DMA transfer.
    fn was_served(&mut self, _line: u8) {}

    /// Whether it requests the interrupt with this index among its own vectors.
    fn requests(&self, _index: usize) -> bool {
        false
    }

    /// Tells it that the CPU is taking that interrupt.
    fn acknowledge(&mut self, _index: usize) {}

    /// Whether an interrupt is enabled that time or an input could raise.
    fn can_interrupt(&self) -> bool {
        false
    }

    /// The transfer that it needs on the bus before the CPU does anything more.
    fn transfer(&self) -> Option<Transfer> {
        None
    }

    /// Tells it that its transfer is done. Returns true if only its next transfer has changed, so
    /// that no review is needed.
    fn finish_transfer(&mut self) -> bool {
        false
    }

    /// The clock that it keeps running in sleep (SLAU367P, 3.2.7).
    fn clock_request(&self) -> Option<ClockName> {
        None
    }

    /// The current that it draws.
    fn current(&self, _figures: &Consumption, _clocks: &Clocks) -> Amperes {
        Amperes::ZERO
    }

    /// Whether only the CPU can change its registers. `inputs_rest` says that no input will change.
    fn is_settled(&self, _inputs_rest: bool) -> bool {
        !self.counts_time()
    }

    /// The input behind one of its lines.
    fn source_of(&self, _line: u8) -> Option<Source> {
        None
    }

    /// The inputs that can raise its interrupt at a time that the world chooses.
    fn interrupting_inputs(&self) -> Vec<Source> {
        Vec::new()
    }

    /// The input that `poll` waits for. With no `poll`, the input that its interrupt waits for.
    fn awaited_input(&self, _poll: Option<Poll>, _world: &World) -> Option<Source> {
        None
    }

    /// Why it does nothing more, as words that follow "it is".
    fn obstacle(&self) -> &'static str {
        "set up to do nothing more"
    }
}

/// Why a write to a register does not simply take effect.
pub(crate) enum WriteError {
    Reset(ResetCause),
    /// It selects a mode that is not modelled.
    Unmodelled,
    Caveat(Caveat),
}

impl WriteError {
    pub(crate) fn unless_modelled(is_modelled: bool) -> Result<(), Self> {
        is_modelled.then_some(()).ok_or(Self::Unmodelled)
    }
}

/// All that a model sees in an exchange with the world.
pub(crate) struct Surroundings<'a> {
    pub world: &'a mut World,
    /// The time since the boot, and in the world.
    pub now: Time,
    pub time: Time,
    pub clocks: &'a Clocks,
    /// LOCKLPM5.
    pub locks_pins: bool,
    /// The shared reference in volts, and whether it has yet to settle.
    pub reference: (f64, bool),
    pub caveats: &'a mut Caveats,
}

impl Surroundings<'_> {
    /// A time of the world that is yet to come, counted from the boot.
    pub(crate) fn local(&self, time: Time) -> Time {
        match time {
            Time::NEVER => time,
            _ => self.now + (time - self.time),
        }
    }
}

/// When something next happens, counted from the boot, and whether an interrupt can follow.
#[derive(Clone, Copy)]
pub(crate) struct NextEvent {
    pub due: Time,
    pub may_interrupt: bool,
}

impl NextEvent {
    pub(crate) const NOTHING: Self = Self {
        due: Time::NEVER,
        may_interrupt: false,
    };

    pub(crate) fn new(due: Time, may_interrupt: bool) -> Self {
        Self {
            due,
            may_interrupt: may_interrupt && due != Time::NEVER,
        }
    }

    pub(crate) fn add(&mut self, other: Self) {
        self.due = self.due.min(other.due);
        self.may_interrupt |= other.may_interrupt;
    }
}

/// A set of a model's inputs. As in TI's names, such as CCI0A, each has a number, below 32, and one
/// of four letters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Wires(pub [u32; 4]);

impl Wires {
    pub(crate) const NONE: Self = Self([0; 4]);

    pub(crate) fn one(number: u8, letter: u8) -> Self {
        let mut wires = Self::NONE;
        wires.insert(number, letter);
        wires
    }

    pub(crate) fn insert(&mut self, number: u8, letter: u8) {
        self.0[usize::from(letter)] |= 1 << number;
    }

    /// Each number with its letter.
    pub(crate) fn iter(self) -> impl Iterator<Item = (u8, u8)> {
        (0..4).flat_map(move |letter| {
            crate::store::bits(self.0[usize::from(letter)]).map(move |it| (it, letter))
        })
    }
}

/// A loop that reads a register until it changes.
#[derive(Clone, Copy)]
pub(crate) struct Poll {
    pub offset: u16,
    /// The bits of its byte that the loop is known to test.
    pub tested: u8,
}
