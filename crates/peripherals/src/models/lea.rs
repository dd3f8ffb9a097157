//! The registers of the low-energy accelerator, as DSPLib uses them. The crate `lea` has its
//! arithmetic.
//!
//! A command reads all its operands as it starts, and writes its results one word a cycle as it
//! ends. Each register has 32 bits, the low word first.

use crate::clock::{Clocks, Lapse};
use crate::peripheral::{NextEvent, Peripheral, WriteError};
use crate::role::{Family, Purpose, Role};
use crate::store::Store;
use crate::{Output, Transfer};
use brownout_device::{ClockName, Consumption};
use brownout_isa::Width;
use brownout_lea::{Command, Ram, Refusal};
use brownout_units::{Address, Amperes, Time};
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

/// The RAM that it shares with the CPU.
const RAM: Range<u32> = 0x2c00..0x3c00;

// The registers, by their index.
const CONFIGURATION: usize = 1;
const STATUS: usize = 2;
const BOTTOM: usize = 4;
const TOP: usize = 5;
const CODE: usize = 6;
const CODE_CONTROL: usize = 7;
const CONTROL: usize = 16;
const RESULT: usize = 17;
const PARAMETERS: usize = 18;
const SOURCE: usize = 19;
const COMMAND: usize = 20;
const SET_FLAGS: usize = 28;
const ENABLES: usize = 29;
const FLAGS: usize = 30;
const VECTOR: usize = 31;

pub(crate) const COMMAND_OFFSET: u16 = 4 * COMMAND as u16;

// The flags.
const OVERFLOW: u32 = 1;
const OUT_OF_RANGE: u32 = 4;
const INCONSISTENT: u32 = 8;
const DONE: u32 = 0x10;

/// In LEAPMCB: the command sets DONE as it ends.
const TELLS: u32 = 2;

/// Where DSPLib reads the revision of the code in ROM, and what revision B has there.
const REVISION: (u32, u32) = (0x2ffc, 0xae79_0580);

/// A command that has been given, with all that the registers say of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LeaCommand {
    code: u16,
    source: u32,
    parameters: u32,
}

/// The outcome of a command: its result, its cycles and its writes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Computed {
    outcome: Result<Option<u32>, Refusal>,
    cycles: u64,
    /// Each address and its word.
    writes: Arc<[(u16, u16)]>,
}

/// The shared RAM as a command sees it: each word is read once, and writes are held back.
struct Overlay<F> {
    read: F,
    /// Each word that has been accessed, and whether the command has written it.
    words: BTreeMap<u32, (u16, bool)>,
}

impl<F: FnMut(Address) -> u16> Ram for Overlay<F> {
    fn read(&mut self, address: u32) -> Option<u16> {
        let load = || ((self.read)(Address(address)), false);
        RAM.contains(&address)
            .then(|| self.words.entry(address).or_insert_with(load).0)
    }

    fn write(&mut self, address: u32, value: u16) -> bool {
        RAM.contains(&address)
            .then(|| self.words.insert(address, (value, true)))
            .is_some()
    }
}

impl LeaCommand {
    /// Computes it on the words that `read` gives.
    pub fn compute(self, read: impl FnMut(Address) -> u16) -> Computed {
        let mut ram = Overlay {
            read,
            words: BTreeMap::new(),
        };
        let command = Command::read(self.code, self.source, self.parameters, &mut ram);
        let outcome = command.and_then(|it| it.run(&mut ram));
        let written = ram.words.into_iter().filter(|it| it.1.1);
        Computed {
            outcome,
            cycles: command
                .ok()
                .filter(|_| outcome.is_ok())
                .map_or(0, |it| it.cycles()),
            writes: written
                .map(|(address, (word, _))| (address as u16, word))
                .collect(),
        }
    }
}

impl Computed {
    pub(crate) fn is_unmodelled(&self) -> bool {
        self.outcome == Err(Refusal::Unmodelled)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
enum Phase {
    #[default]
    Idle,
    Reading,
    /// Computing, with the cycles until the results begin to be written.
    Computing(Computed, u64),
    /// Writing the results, with the number of words written.
    Writing(Computed, usize),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Lea {
    registers: [u32; 32],
    phase: Phase,
}

impl Lea {
    fn is_enabled(&self) -> bool {
        self.registers[CONTROL] & 1 != 0
    }

    fn pending(&self) -> u32 {
        self.registers[FLAGS] & self.registers[ENABLES] & 0x1f
    }

    /// The command has read its operands.
    pub(crate) fn take(&mut self, computed: Computed) {
        let left = computed
            .cycles
            .saturating_sub(computed.writes.len() as u64)
            .max(1);
        self.phase = Phase::Computing(computed, left);
    }

    /// Goes on to the result with this number, or past the last to the end of the command.
    fn write_from(&mut self, computed: Computed, next: usize) {
        if next < computed.writes.len() {
            return self.phase = Phase::Writing(computed, next);
        }
        self.phase = Phase::Idle;
        self.registers[FLAGS] |= if self.registers[COMMAND] & TELLS != 0 {
            DONE
        } else {
            0
        };
        match computed.outcome {
            Ok(result) => self.registers[RESULT] = result.unwrap_or(self.registers[RESULT]),
            Err(Refusal::OutOfRange) => self.registers[FLAGS] |= OUT_OF_RANGE,
            Err(_) => self.registers[FLAGS] |= INCONSISTENT,
        }
    }
}

impl Peripheral for Lea {
    fn has_hidden_state(&self) -> bool {
        self.phase != Phase::Idle
    }

    fn lose_hidden_state(&mut self) {
        self.phase = Phase::Idle;
    }

    fn family(&self) -> Family {
        Family::Accelerator
    }

    fn purpose(&self, offset: u16) -> Purpose {
        match usize::from(offset / 4) {
            STATUS | RESULT | SET_FLAGS | FLAGS | VECTOR => Role::Status.data(),
            COMMAND if offset == COMMAND_OFFSET => Role::Operand.data(),
            CODE | CODE_CONTROL | COMMAND => Role::Control.data(),
            ENABLES => Role::InterruptEnables.setting(),
            _ => Role::Control.setting(),
        }
    }

    fn peek(&self, offset: u16) -> u16 {
        let register = match usize::from(offset / 4) {
            0 => 1,
            STATUS if self.is_active() => 0x41,
            STATUS => u32::from(self.is_enabled()) << 4,
            BOTTOM => RAM.start,
            TOP => RAM.end,
            CODE if self.registers[CODE_CONTROL] >> 16 == REVISION.0 => REVISION.1,
            VECTOR => {
                2 * self
                    .pending()
                    .trailing_zeros()
                    .checked_add(1)
                    .filter(|&it| it <= 5)
                    .unwrap_or(0)
            }
            index => self.registers[index],
        };
        (register >> (8 * (offset % 4))) as u16
    }

    fn write(&mut self, store: Store) -> Result<(), WriteError> {
        let (index, word) = (usize::from(store.offset / 4), store.index() % 2);
        let bits = store.onto_word(0, word) as u32;
        match index {
            CONFIGURATION if bits & 1 != 0 => *self = Self::default(),
            // Uploaded microcode.
            CODE => return Err(WriteError::Unmodelled),
            SET_FLAGS => self.registers[FLAGS] |= bits,
            FLAGS => self.registers[FLAGS] &= !bits,
            COMMAND if word == 0 && self.is_active() => self.registers[FLAGS] |= OVERFLOW,
            _ => {
                self.registers[index] = store.onto_word(self.registers[index].into(), word) as u32;
                if store.offset == COMMAND_OFFSET && self.is_enabled() {
                    self.phase = Phase::Reading;
                }
            }
        }
        Ok(())
    }

    fn read_has_effect(&self, offset: u16) -> bool {
        offset == 4 * VECTOR as u16
    }

    fn was_read(&mut self, _offset: u16, _width: Width) {
        self.registers[FLAGS] &= !(self.pending() & self.pending().wrapping_neg());
    }

    fn counts_time(&self) -> bool {
        self.phase != Phase::Idle
    }

    fn advance(&mut self, lapse: Lapse, clocks: &Clocks) {
        if let Phase::Computing(computed, left) = &mut self.phase {
            *left = left.saturating_sub(clocks.mclk.ticks_in(lapse));
            if *left == 0 {
                let computed = computed.clone();
                self.write_from(computed, 0);
            }
        }
    }

    fn next_event(&self, now: Time, clocks: &Clocks, _watched: u8) -> NextEvent {
        match self.phase {
            Phase::Computing(_, left) => {
                NextEvent::new(clocks.mclk.after(now, left), self.can_interrupt())
            }
            _ => NextEvent::NOTHING,
        }
    }

    fn triggers(&self, _line: u8) -> bool {
        self.registers[FLAGS] & DONE != 0
    }

    fn requests(&self, _index: usize) -> bool {
        self.pending() != 0
    }

    fn can_interrupt(&self) -> bool {
        self.registers[ENABLES] != 0
    }

    fn transfer(&self) -> Option<Transfer> {
        match &self.phase {
            Phase::Reading => Some(Transfer::Compute(LeaCommand {
                code: self.registers[COMMAND] as u16 & 0x3fc,
                source: self.registers[SOURCE],
                parameters: self.registers[PARAMETERS],
            })),
            Phase::Writing(computed, next) => {
                let (address, value) = computed.writes[*next];
                Some(Transfer::Result(Output {
                    address: Address(address.into()),
                    width: Width::Word,
                    value,
                    torn: 0,
                }))
            }
            _ => None,
        }
    }

    fn finish_transfer(&mut self) -> bool {
        if let Phase::Writing(computed, written) = std::mem::take(&mut self.phase) {
            self.write_from(computed, written + 1);
        }
        self.is_active()
    }

    fn clock_request(&self) -> Option<ClockName> {
        self.is_active().then_some(ClockName::Mclk)
    }

    fn current(&self, figures: &Consumption, clocks: &Clocks) -> Amperes {
        Amperes(figures.lea.0 * clocks.selected(self.clock_request()).hertz())
    }

    fn obstacle(&self) -> &'static str {
        if self.is_enabled() { "idle" } else { "off" }
    }
}
