//! One capture/compare channel of a timer.

use crate::store::{Store, field};

pub(super) const FLAG: u16 = 1;
const OVERRUN: u16 = 2;
const OUT: u16 = 4;
const INPUT: u16 = 8;
pub(super) const ENABLE: u16 = 0x10;
pub(super) const OUTPUT_MODE: u16 = 0xe0;
pub(super) const CAPTURE: u16 = 0x100;
pub(super) const LATCH: u16 = 0x600;
const INPUT_SELECT: u16 = 0x3000;
const ON_RISING: u16 = 0x4000;
const ON_FALLING: u16 = 0x8000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Channel {
    pub(super) control: u16,
    pub(super) compare: u16,
    pub(super) output: bool,
}

/// What a channel in capture mode listens to.
pub(crate) enum CaptureInput {
    /// Its input A, or B.
    Wire {
        is_b: bool,
    },
    Level(bool),
}

impl Channel {
    pub(super) fn requests(&self) -> bool {
        self.control & (ENABLE | FLAG) == ENABLE | FLAG
    }

    /// The count has met this channel's value, that of channel 0, both or neither (SLAU049F, table 11-2).
    pub(super) fn compare_event(&mut self, own: bool, first: bool) {
        self.control |= u16::from(own);
        self.output = match (field(self.control, OUTPUT_MODE), own, first) {
            (2 | 3, _, true) | (5 | 7, true, false) | (5, true, _) => false,
            (6 | 7, _, true) | (1 | 3, true, _) => true,
            (2 | 4 | 6, true, _) => !self.output,
            _ => self.output,
        };
    }

    pub(super) fn input(&self) -> CaptureInput {
        match field(self.control, INPUT_SELECT) {
            wire @ (0 | 1) => CaptureInput::Wire { is_b: wire == 1 },
            level => CaptureInput::Level(level == 3),
        }
    }

    /// Captures `count`, if its input has come to `level` by an edge that it listens for.
    pub(super) fn sense(&mut self, level: bool, count: u16) {
        if level != (self.control & INPUT != 0) {
            self.control ^= INPUT;
            if self.control & if level { ON_RISING } else { ON_FALLING } != 0 {
                self.control |= FLAG | ((self.control & FLAG) * OVERRUN);
                self.compare = count;
            }
        }
    }

    pub(super) fn configure(&mut self, store: Store) {
        self.control = store.onto(self.control) & !INPUT | self.control & INPUT;
        if self.control & OUTPUT_MODE == 0 {
            self.output = self.control & OUT != 0;
        }
    }
}
