//! An I2C master. A target that the config has acknowledges everything; with any other, the bus waits.

use super::{READY, RECEIVED, Serial, Task};
use crate::store::field;
use brownout_units::Time;
use brownout_world::{Port, World};

const START: u16 = 2;
const STOP: u16 = 4;
const TRANSMIT: u16 = 0x10;

/// In UCBxCTLW1: 1 flags the count of bytes, and 2 also stops at it.
const AUTOMATIC: u16 = 0xc;

// Indices into the other registers: UCBxCTLW1, UCBxTBCNT and UCBxI2CSA.
const OPTIONS: usize = 1;
const BYTE_COUNT: usize = 2;
const TARGET: usize = 0x10;

const STOPPED: u16 = 8;
const COUNTED: u16 = 0x40;

/// Each flag with its value in UCBxIV, by priority.
pub(super) const VECTOR_VALUES: [(u16, u16); 7] = [
    (0x10, 2),
    (0x20, 4),
    (4, 6),
    (STOPPED, 8),
    (RECEIVED, 0x16),
    (READY, 0x18),
    (COUNTED, 0x1a),
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Bus {
    /// From a start to its stop: whether the master transmits.
    transaction: Option<bool>,
    bytes: u8,
}

impl Bus {
    pub(super) fn status(self) -> u16 {
        u16::from(self.bytes) << 8 | if self.transaction.is_some() { 0x10 } else { 0 }
    }
}

impl Serial {
    pub(super) fn target(&self) -> u16 {
        self.others[TARGET] & 0x3ff
    }

    fn begin(&mut self, task: Task, bits: u64) {
        self.task = Some((task, bits * u64::from(self.rate.max(1))));
    }

    fn count_byte(&mut self) {
        self.bus.bytes = self.bus.bytes.wrapping_add(1);
        let automatic = field(self.others[OPTIONS], AUTOMATIC);
        if automatic != 0 && u16::from(self.bus.bytes) == self.others[BYTE_COUNT] {
            self.flags |= COUNTED;
            self.control |= if automatic == 2 { STOP } else { 0 };
        }
    }

    pub(super) fn drive_bus(&mut self, finished: Option<Task>, world: &mut World, time: Time) {
        match finished {
            Some(Task::Address) => self.control &= !START,
            Some(Task::Send(byte)) => {
                world.emit(Port::I2c(self.unit, self.target()), byte, time);
                self.count_byte();
            }
            Some(Task::Receive) => {
                self.take_in(world.receive(self.source(), time));
                self.count_byte();
            }
            Some(Task::Stop) => {
                (self.bus.transaction, self.buffer) = (None, None);
                self.control &= !STOP;
                self.flags = self.flags & !READY | STOPPED;
            }
            Some(Task::Load) | None => {}
        }
        if self.task.is_none() {
            self.begin_next(finished, world, time);
        }
    }

    fn begin_next(&mut self, finished: Option<Task>, world: &mut World, time: Time) {
        let source = self.source();
        // A master that reads cannot stop before it has refused a byte.
        let owes_read = self.bus.transaction == Some(false)
            && finished != Some(Task::Receive)
            && (self.bus.bytes == 0 || self.flags & RECEIVED == 0);
        match (self.bus.transaction, self.buffer) {
            _ if self.control & START != 0 && !world.is_configured(source) => {
                // The world notes what it lacks, for firmware that gives up waiting.
                world.receive(source, time);
            }
            _ if self.control & START != 0 => {
                let transmits = self.control & TRANSMIT != 0;
                self.bus = Bus {
                    transaction: Some(transmits),
                    bytes: 0,
                };
                self.flags = self.flags & !READY
                    | if transmits && self.buffer.is_none() {
                        READY
                    } else {
                        0
                    };
                self.begin(Task::Address, 10);
            }
            (Some(_), _)
                if self.control & STOP != 0
                    && !owes_read
                    && (self.buffer.is_none() || self.bus.bytes > 0) =>
            {
                self.begin(Task::Stop, 1)
            }
            (Some(true), Some(_)) if finished.is_none() => self.task = Some((Task::Load, 1)),
            (Some(true), Some(byte)) => {
                self.buffer = None;
                let is_last = field(self.others[OPTIONS], AUTOMATIC) == 2
                    && u16::from(self.bus.bytes) + 1 == self.others[BYTE_COUNT];
                self.flags |= if is_last { 0 } else { READY };
                self.begin(Task::Send(byte), 9);
            }
            (Some(false), _) if finished == Some(Task::Receive) || self.flags & RECEIVED == 0 => {
                self.begin(Task::Receive, 9)
            }
            (None, _) => self.control &= !STOP,
            _ => {}
        }
        // The clock is held low until the byte before has been read.
        if self.flags & RECEIVED != 0 && self.task.is_some_and(|(task, _)| task == Task::Receive) {
            self.task = None;
        }
    }
}
