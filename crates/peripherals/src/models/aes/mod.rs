//! The AES256 accelerator, with its block cipher modes by DMA (SLAU367P, chapter 14).

mod key;

use crate::clock::{Clocks, Lapse};
use crate::peripheral::{NextEvent, Peripheral, WriteError};
use crate::role::{Family, Purpose, Role};
use crate::store::{Store, field};
use brownout_device::{ClockName, Consumption};
use brownout_isa::Width;
use brownout_units::{Amperes, Time};

// AESACTL0
const OPERATION: u16 = 3;
const KEY_LENGTH: u16 = 0xc;
const MODE: u16 = 0x60;
const RESET: u16 = 0x80;
const READY: u16 = 0x100;
const ERROR: u16 = 0x800;
const INTERRUPT: u16 = 0x1000;
const BY_DMA: u16 = 0x8000;

// The values of OPERATION; 1 decrypts with the cipher key.
const ENCRYPT: u16 = 0;
const MAKE_KEY: u16 = 2;
const DECRYPT_WITH_MADE_KEY: u16 = 3;

// AESASTAT
const HAS_KEY: u16 = 2;
const HAS_INPUT: u16 = 4;
const OUTPUT_READ: u16 = 8;

// The offsets of AESAKEY, AESADIN, AESADOUT and AESAXIN. AESAXDIN lies before the last.
const KEY: u16 = 6;
const INPUT: u16 = 8;
const OUTPUT: u16 = 0xa;
const XOR_ONLY: u16 = 0xe;

/// By operation and key length (table 14-1).
const CYCLES: [[u64; 3]; 4] = [
    [168, 204, 234],
    [215, 255, 292],
    [53, 57, 68],
    [168, 206, 234],
];

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Aes {
    control: u16,
    blocks: u8,
    status: u16,
    key: [u8; 32],
    state: [u8; 16],
    /// How many bytes of the key have been written, how many of the state, and how many of the
    /// state have been read.
    counts: [u8; 3],
    /// Whether a block waits for a key.
    is_due: bool,
    /// The cycles that its operation still takes.
    left: Option<u64>,
    /// The DMA trigger that is raised.
    trigger: Option<u8>,
}

impl Aes {
    fn key_length(&self) -> usize {
        16 + 8 * usize::from(field(self.control, KEY_LENGTH).min(2))
    }

    /// Whether the mode is OFB or CFB. These use encryption in both directions, and software starts
    /// their first block.
    fn is_feedback(&self) -> bool {
        self.control & BY_DMA != 0 && field(self.control, MODE) >= 2
    }

    /// The DMA trigger that reads the output in this mode, and the mode's last trigger (table
    /// 14-2).
    fn triggers_of_mode(&self) -> (u8, u8) {
        match (
            field(self.control, MODE),
            self.control & OPERATION == ENCRYPT,
        ) {
            (0, _) | (1, true) => (0, 1),
            (3, true) => (1, 1),
            _ => (1, 2),
        }
    }

    /// Clears all but what a software reset keeps.
    fn clear(&mut self) {
        *self = Self {
            control: self.control & (INTERRUPT | OPERATION | KEY_LENGTH),
            ..Self::default()
        };
    }

    fn start_if_due(&mut self) {
        if self.is_due && self.status & HAS_KEY != 0 {
            let operation = if self.is_feedback() {
                ENCRYPT
            } else {
                self.control & OPERATION
            };
            self.left = Some(CYCLES[usize::from(operation)][self.key_length() / 8 - 2]);
            self.status &= !(HAS_INPUT | OUTPUT_READ);
            (self.is_due, self.counts[2]) = (false, 0);
        }
    }

    fn finish(&mut self) {
        let (length, mut key) = (self.key_length(), self.key);
        let operation = if self.is_feedback() {
            ENCRYPT
        } else {
            self.control & OPERATION
        };
        if operation == MAKE_KEY {
            key::follow_schedule(&mut self.key[..length], true);
            self.state.copy_from_slice(&self.key[length - 16..length]);
        } else {
            if operation == DECRYPT_WITH_MADE_KEY {
                key::follow_schedule(&mut key[..length], false);
            }
            self.state = key::cipher(&key[..length], self.state, operation != ENCRYPT);
        }
        self.control |= READY;
        self.trigger = (self.control & BY_DMA != 0 && self.blocks > 0).then_some(0);
    }

    /// Raises the next DMA trigger, now that sixteen bytes have moved for the present one.
    fn next_trigger(&mut self) {
        let (Some(trigger), (reading, last)) = (self.trigger, self.triggers_of_mode()) else {
            return;
        };
        self.blocks = self.blocks.saturating_sub(u8::from(trigger == reading));
        self.trigger = (trigger < last && self.blocks > 0).then_some(trigger + 1);
        self.is_due |= trigger == reading && trigger == last && self.blocks > 0;
    }

    /// Takes one byte of the key or of the state.
    fn take(&mut self, offset: u16, byte: u8) {
        let (which, length) = if offset == KEY {
            (0, self.key_length())
        } else {
            (1, 16)
        };
        let (place, flag) = (usize::from(self.counts[which]), [HAS_KEY, HAS_INPUT][which]);
        match offset {
            KEY => self.key[place] = byte,
            INPUT => self.state[place] = byte,
            _ => self.state[place] ^= byte,
        }
        self.counts[which] = ((place + 1) % length) as u8;
        self.status &= !flag;
        if self.counts[which] == 0 {
            self.status |= flag;
            self.is_due = if offset == KEY {
                self.control & OPERATION == MAKE_KEY
            } else {
                offset != XOR_ONLY
            };
            if offset != KEY {
                self.next_trigger();
            }
        }
    }

    fn configure(&mut self, store: Store) {
        let frozen = if self.left.is_some() || self.blocks > 0 && self.control & BY_DMA != 0 {
            BY_DMA | MODE | KEY_LENGTH | OPERATION
        } else {
            0
        };
        let control = store.onto(self.control) & !frozen | self.control & frozen;
        let changed = std::mem::replace(&mut self.control, control & !RESET) ^ control;
        if changed & (OPERATION | KEY_LENGTH) != 0 {
            (self.status, self.counts, self.is_due) = (0, [0; 3], false);
        }
        if changed & KEY_LENGTH != 0 {
            self.key = [0; 32];
        }
        if control & RESET != 0 {
            self.clear();
        }
    }

    fn set_status(&mut self, store: Store) {
        let status = store.onto(self.status) & (HAS_KEY | HAS_INPUT) | self.status & OUTPUT_READ;
        let raised = status & !std::mem::replace(&mut self.status, status);
        // Firmware that sets HAS_KEY writes HAS_INPUT back as it read it, which must not start a
        // block.
        let starts = raised & HAS_INPUT != 0 || store.value & HAS_INPUT != 0 && raised == 0;
        self.is_due = status & HAS_INPUT != 0 && (self.is_due || starts);
    }

    /// The CPU or DMA has read `count` bytes of the output.
    fn output_was_read(&mut self, count: u8) {
        if self.left.is_none() {
            self.control &= !READY;
            self.counts[2] = (self.counts[2] + count) % 16;
            if self.counts[2] == 0 {
                self.status |= OUTPUT_READ;
                self.next_trigger();
                self.start_if_due();
            }
        }
    }
}

impl Peripheral for Aes {
    /// The key cannot be read, nor can a block on its way through.
    fn has_hidden_state(&self) -> bool {
        self.left.is_some()
            || self.counts != [0; 3]
            || self.status != 0
            || self.key != [0; 32]
            || self.state != [0; 16]
    }

    fn lose_hidden_state(&mut self) {
        *self = Self {
            control: self.control,
            blocks: self.blocks,
            ..Self::default()
        };
    }

    fn family(&self) -> Family {
        Family::Accelerator
    }

    fn purpose(&self, offset: u16) -> Purpose {
        match offset {
            0 => Role::Control.with(!(READY | ERROR | RESET)),
            2 | KEY => Role::Control.setting(),
            4 | OUTPUT => Role::Status.data(),
            _ => Role::Operand.setting(),
        }
    }

    fn peek(&self, offset: u16) -> u16 {
        let [key, written, read] = self.counts.map(u16::from);
        match offset {
            0 => self.control,
            2 => self.blocks.into(),
            4 => {
                let key = if self.key_length() == 16 {
                    key
                } else {
                    key / 2
                };
                u16::from(self.left.is_some()) | self.status | key << 4 | written << 8 | read << 12
            }
            OUTPUT if self.left.is_none() => {
                u16::from_le_bytes([read, read + 1].map(|it| self.state[usize::from(it % 16)]))
            }
            _ => 0,
        }
    }

    fn write(&mut self, store: Store) -> Result<(), WriteError> {
        match store.offset {
            0 => self.configure(store),
            2 if self.blocks == 0 || self.control & BY_DMA == 0 => {
                self.blocks = store.onto(self.blocks.into()) as u8;
                let feeds = self.control & BY_DMA != 0 && self.blocks > 0 && !self.is_feedback();
                self.trigger = feeds.then(|| self.triggers_of_mode().1);
            }
            4 if self.left.is_none() => self.set_status(store),
            2 | 4 | OUTPUT => {}
            _ if self.left.is_some() => {
                self.clear();
                self.control |= ERROR;
            }
            offset => {
                self.control &= if matches!(offset, KEY | INPUT) {
                    !READY
                } else {
                    u16::MAX
                };
                let lanes = store
                    .value
                    .to_le_bytes()
                    .into_iter()
                    .zip(store.mask.to_le_bytes());
                lanes
                    .filter(|it| it.1 != 0)
                    .for_each(|(byte, _)| self.take(offset, byte));
            }
        }
        self.start_if_due();
        Ok(())
    }

    fn read_has_effect(&self, offset: u16) -> bool {
        offset == OUTPUT
    }

    fn was_read(&mut self, _offset: u16, width: Width) {
        self.output_was_read(width.bytes() as u8);
    }

    fn counts_time(&self) -> bool {
        self.left.is_some()
    }

    fn advance(&mut self, lapse: Lapse, clocks: &Clocks) {
        self.left = self
            .left
            .map(|left| left.saturating_sub(clocks.mclk.ticks_in(lapse)));
        if self.left.take_if(|left| *left == 0).is_some() {
            self.finish();
        }
    }

    fn next_event(&self, now: Time, clocks: &Clocks, _watched: u8) -> NextEvent {
        let due = self
            .left
            .map_or(Time::NEVER, |left| clocks.mclk.after(now, left));
        NextEvent::new(due, self.can_interrupt())
    }

    fn triggers(&self, line: u8) -> bool {
        self.trigger == Some(line)
    }

    fn requests(&self, _index: usize) -> bool {
        self.control & (READY | INTERRUPT) == READY | INTERRUPT
    }

    fn acknowledge(&mut self, _index: usize) {
        self.control &= !READY;
    }

    fn can_interrupt(&self) -> bool {
        self.control & INTERRUPT != 0
    }

    fn clock_request(&self) -> Option<ClockName> {
        self.left.map(|_| ClockName::Mclk)
    }

    fn current(&self, figures: &Consumption, clocks: &Clocks) -> Amperes {
        Amperes(figures.aes.0 * clocks.selected(self.clock_request()).hertz())
    }

    fn obstacle(&self) -> &'static str {
        if self.status & HAS_KEY == 0 {
            "without a key"
        } else {
            "given no whole block"
        }
    }
}
