//! The real-time clocks, which go on through LPM3.5.

mod calendar;
mod counter;

use crate::clock::{Clocks, Lapse};
use crate::store::Store;
use brownout_device::Model;
use brownout_units::Time;
use calendar::Calendar;
use counter::Counter;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Rtc {
    Calendar(Calendar),
    Counter(Counter),
}

/// Evaluates `$body` with whichever design it is as `$rtc`.
macro_rules! either {
    ($this:expr, $rtc:ident => $body:expr) => {
        match $this {
            Self::Calendar($rtc) => $body,
            Self::Counter($rtc) => $body,
        }
    };
}

impl Rtc {
    pub(crate) fn new(model: Option<Model>) -> Self {
        match model {
            Some(Model::RtcB | Model::RtcC) => {
                Self::Calendar(Calendar::new(model == Some(Model::RtcC)))
            }
            _ => Self::Counter(Counter::new()),
        }
    }

    pub(crate) fn is_running(&self) -> bool {
        either!(self, rtc => rtc.is_running())
    }

    pub(crate) fn advance(&mut self, lapse: Lapse, clocks: &Clocks) {
        match self {
            _ if !self.is_running() => {}
            Self::Calendar(rtc) => rtc.advance(lapse),
            Self::Counter(rtc) => rtc.advance(lapse, clocks),
        }
    }

    /// When an enabled interrupt may next come.
    pub(crate) fn next_event(&self, now: Time, clocks: &Clocks) -> Time {
        match self {
            _ if !self.is_running() => Time::NEVER,
            Self::Calendar(rtc) => rtc.next_event(now),
            Self::Counter(rtc) => rtc.next_event(now, clocks),
        }
    }

    pub(crate) fn tells_time(&self, offset: u16) -> bool {
        matches!(offset, 0xc | 0x10..=0x16) && self.is_running()
    }

    pub(crate) fn vector_offset(&self) -> u16 {
        if matches!(self, Self::Calendar(_)) {
            0xe
        } else {
            4
        }
    }

    pub(crate) fn requests(&self) -> bool {
        either!(self, rtc => rtc.requests())
    }

    pub(crate) fn vector_was_read(&mut self) {
        either!(self, rtc => rtc.vector_was_read());
    }

    pub(crate) fn peek(&self, offset: u16) -> u16 {
        either!(self, rtc => rtc.peek(offset))
    }

    pub(crate) fn write(&mut self, store: Store) {
        either!(self, rtc => rtc.write(store));
    }
}
