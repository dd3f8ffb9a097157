//! An I2C master. A target under `[inputs]` acknowledges everything, and a chip does so when it is
//! ready. With any other address, the bus waits.

use super::{READY, RECEIVED, Serial, Task};
use crate::store::field;
use brownout_units::Time;
use brownout_world::World;

const START: u16 = 2;
const STOP: u16 = 4;
const TRANSMIT: u16 = 0x10;
const TEN_BITS: u16 = 0x4000;

/// In UCBxCTLW1: 1 flags the count of bytes, and 2 also stops at it.
const AUTOMATIC: u16 = 0xc;

// Indices into the other registers: UCBxCTLW1, UCBxTBCNT and UCBxI2CSA.
const OPTIONS: usize = 1;
const BYTE_COUNT: usize = 2;
const TARGET: usize = 0x10;

const STOPPED: u16 = 8;
pub(super) const REFUSED: u16 = 0x20;
const COUNTED: u16 = 0x40;

/// Each flag with its value in UCBxIV, by priority.
pub(super) const VECTOR_VALUES: [(u16, u16); 7] = [
    (0x10, 2),
    (REFUSED, 4),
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
    /// Whether a byte waits in the shifter, with the clock held low, until the one before has been
    /// read.
    is_stalled: bool,
    /// Whether a stop was asked for before a start was, so that it ends this transaction and not
    /// the next.
    stops_first: bool,
    /// Whether the address has not been acknowledged, so that only a stop or a start can follow.
    is_refused: bool,
}

impl Bus {
    /// The control register has gone from `before` to `after`.
    pub(super) fn note_requests(&mut self, before: u16, after: u16) {
        if after & STOP == 0 || before & STOP == 0 {
            self.stops_first =
                after & STOP != 0 && after & START == 0 && self.transaction.is_some();
        }
    }

    pub(super) fn status(self) -> u16 {
        u16::from(self.bytes) << 8
            | u16::from(self.is_stalled) << 6
            | u16::from(self.transaction.is_some()) << 4
    }
}

impl Serial {
    pub(super) fn target(&self) -> u16 {
        self.others[TARGET]
            & if self.control & TEN_BITS != 0 {
                0x3ff
            } else {
                0x7f
            }
    }

    /// Whether no transaction is under way or asked for.
    pub(super) fn bus_is_free(&self) -> bool {
        self.control & (START | STOP) == 0 && self.bus.transaction.is_none() && !self.bus.is_stalled
    }

    fn begin(&mut self, task: Task, bits: u64) {
        self.task = Some((task, bits * u64::from(self.rate.max(1))));
    }

    fn count_byte(&mut self) {
        self.bus.bytes = self.bus.bytes.wrapping_add(1);
        let automatic = field(self.others[OPTIONS], AUTOMATIC);
        if automatic != 0 && u16::from(self.bus.bytes) == self.others[BYTE_COUNT] {
            self.flags |= COUNTED;
            if automatic == 2 {
                self.bus.note_requests(self.control, self.control | STOP);
                self.control |= STOP;
            }
        }
    }

    pub(super) fn drive_bus(&mut self, finished: Option<Task>, world: &mut World, time: Time) {
        match finished {
            Some(Task::Address) => {
                self.control &= !START;
                if !world.address(self.unit, self.target(), time) {
                    (self.bus.is_refused, self.buffer) = (true, None);
                    self.flags = self.flags & !READY | REFUSED;
                }
            }
            Some(Task::Send(byte)) => {
                world.write_to(self.unit, self.target(), byte, time);
                self.count_byte();
            }
            Some(Task::Receive) => {
                self.bus.is_stalled = true;
                self.count_byte();
            }
            Some(Task::Stop) => {
                (self.bus.transaction, self.bus.stops_first, self.buffer) = (None, false, None);
                self.control &= !STOP;
                self.flags |= STOPPED;
                world.stop(self.unit, time);
            }
            Some(Task::Load) | None => {}
        }
        if self.bus.is_stalled && self.flags & RECEIVED == 0 {
            self.bus.is_stalled = false;
            self.take_in(world.read_from(self.unit, self.target(), time));
        }
        if self.task.is_none() {
            self.begin_next(finished, world, time);
        }
    }

    /// SLAU367P, 32.3.5.2.
    fn begin_next(&mut self, finished: Option<Task>, world: &mut World, time: Time) {
        let (source, starts) = (
            self.source(),
            self.control & START != 0 && !self.bus.stops_first,
        );
        match (self.bus.transaction, self.buffer) {
            // A master that reads cannot stop before it has refused a byte.
            (Some(false), _) if finished == Some(Task::Address) && !self.bus.is_refused => {
                self.begin(Task::Receive, 9)
            }
            _ if starts && !world.is_configured(source) => {
                // The world records the missing input, for the report if the firmware gives up
                // waiting.
                world.receive(source, time);
            }
            _ if starts => {
                let transmits = self.control & TRANSMIT != 0;
                (self.bus.transaction, self.bus.bytes) = (Some(transmits), 0);
                self.bus.is_refused = false;
                // The older port clears the flag at each start.
                if self.model == brownout_device::Model::UsciB {
                    self.flags &= !REFUSED;
                }
                if transmits {
                    (self.buffer, self.flags) = (None, self.flags | READY);
                }
                self.begin(Task::Address, 10);
            }
            (Some(_), _) if self.control & STOP != 0 => self.begin(Task::Stop, 1),
            (Some(_), _) if self.bus.is_refused => {}
            (Some(true), Some(_)) if finished.is_none() => self.task = Some((Task::Load, 1)),
            (Some(true), Some(byte)) => {
                self.buffer = None;
                let is_last = field(self.others[OPTIONS], AUTOMATIC) == 2
                    && u16::from(self.bus.bytes) + 1 == self.others[BYTE_COUNT];
                self.flags |= if is_last { 0 } else { READY };
                self.begin(Task::Send(byte), 9);
            }
            (Some(false), _) if !self.bus.is_stalled => self.begin(Task::Receive, 9),
            (None, _) => self.control &= !STOP,
            _ => {}
        }
    }
}
