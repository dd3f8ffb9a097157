//! RTC_B and RTC_C, on the crystal. Calibration can be read back, but changes nothing.

use super::date::{from_bcd, to_bcd};
use crate::ResetCause;
use crate::clock::{Clocks, Lapse};
use crate::peripheral::{NextEvent, Peripheral, Surroundings, WriteError};
use crate::reset::Depth;
use crate::role::{Family, Purpose, Role};
use brownout_isa::Width;

use crate::store::{Lock, Store, field};
use brownout_units::Time;

pub(super) const SECOND_PASSED: u16 = 1;
pub(super) const ALARM: u16 = 2;
pub(super) const EVENT: u16 = 4;
const FAULT: u16 = 8;

const READY: u16 = 0x10;
const CALENDAR: u16 = 0x20;
const HOLD: u16 = 0x40;
pub(super) const BCD: u16 = 0x80;

const PRESCALER_FLAG: u16 = 1;
const PRESCALER_ENABLE: u16 = 2;
const PRESCALER_HOLD: u16 = 0x100;

/// In each byte of the alarm.
pub(super) const ALARM_ENABLE: u8 = 0x80;

// In RTCTCMP.
const COMPENSATED: u16 = 0x2000;
const COMPENSATION_READY: u16 = 0x4000;

const TICKS_PER_SECOND: u64 = 32_768;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Calendar {
    is_c: bool,
    /// RTC_C's lock, which guards the control, the time and the prescalers' count (SLAU367P,
    /// 29.2.4).
    lock: Lock,
    /// RTCCTL0 and RTCCTL1, which the two designs place differently.
    pub(super) interrupts: u16,
    mode: u16,
    /// The mode that it counts in after LPM3.5, until LOCKLPM5 is cleared.
    latched: Option<u16>,
    /// RTCCTL3, and the offset and the temperature calibration.
    calibration: [u16; 3],
    prescalers: [u16; 2],
    /// Ticks of the crystal, whose low 16 bits are the prescalers' count.
    ticks: u64,
    /// Second, minute, hour, day of the week, day and month; or a 32-bit count.
    pub(super) time: [u8; 6],
    pub(super) year: u16,
    /// Minute, hour, day of the week and day.
    pub(super) alarm: [u8; 4],
    conversions: [u16; 2],
}

impl Calendar {
    pub(crate) fn new(is_c: bool) -> Self {
        Self {
            is_c,
            lock: Lock::default(),
            interrupts: 0,
            mode: HOLD | CALENDAR,
            latched: None,
            calibration: [0; 3],
            prescalers: [if is_c { PRESCALER_HOLD } else { 0 }; 2],
            ticks: 0,
            time: [0, 0, 0, 0, 1, 1],
            year: 0,
            alarm: [0; 4],
            conversions: [0; 2],
        }
    }

    pub(super) fn mode(&self) -> u16 {
        self.latched.unwrap_or(self.mode)
    }

    /// RTCRDY, which is clear for 4 ms before each second (SLAU367P, 28.2.3).
    fn ready(&self) -> u16 {
        let is_updating =
            self.is_running() && self.ticks % TICKS_PER_SECOND >= TICKS_PER_SECOND - 128;
        if self.is_calendar() && !is_updating {
            READY
        } else {
            0
        }
    }

    fn is_calendar(&self) -> bool {
        self.mode() & CALENDAR != 0
    }

    fn is_running(&self) -> bool {
        let is_starved =
            !self.is_calendar() && self.mode() & 8 != 0 && self.prescalers[1] & PRESCALER_HOLD != 0;
        self.mode() & HOLD == 0 && !is_starved
    }

    /// The ticks between two counts of a prescaler or, as stage 2, of what follows them.
    fn step(&self, stage: usize) -> u64 {
        let output = |stage: usize| self.step(stage) << (field(self.prescalers[stage], 0x3800) + 1);
        match (stage, self.is_calendar()) {
            (1, true) => 256,
            (2, true) => TICKS_PER_SECOND,
            (1, false) if self.prescalers[1] & 0x8000 != 0 => output(0),
            (2, false) if self.mode() & 8 != 0 => output(1),
            _ => 1,
        }
    }

    fn interval(&self, prescaler: usize) -> u64 {
        self.step(prescaler) << (field(self.prescalers[prescaler], 0x1c) + 1)
    }

    fn count(&self) -> u64 {
        self.time[..4]
            .iter()
            .rev()
            .fold(0, |count, &byte| count << 8 | u64::from(byte))
    }

    /// In counter mode, the counts until the chosen number of bytes overflows.
    fn counts_to_event(&self) -> u64 {
        let period = 256 << (8 * field(self.mode(), 3));
        period - self.count() % period
    }

    /// The place of the most urgent pending flag in the order of RTC_B. The crystal never fails.
    fn pending(&self) -> Option<usize> {
        let [first, second] = self
            .prescalers
            .map(|prescaler| prescaler & 3 == PRESCALER_ENABLE | PRESCALER_FLAG);
        let has = |flag| self.interrupts & self.interrupts >> 4 & flag != 0;
        [has(SECOND_PASSED), has(EVENT), has(ALARM), first, second]
            .iter()
            .position(|&is_pending| is_pending)
    }

    fn clear_flags(&mut self) {
        self.interrupts &= 0xf0;
        self.prescalers = self.prescalers.map(|it| it & !PRESCALER_FLAG);
    }
}

impl Peripheral for Calendar {
    fn family(&self) -> Family {
        Family::Other
    }

    fn purpose(&self, offset: u16) -> Purpose {
        if offset == 0xe {
            Role::Status.data()
        } else {
            Role::Control.setting()
        }
    }

    fn peek(&self, offset: u16) -> u16 {
        let pair = |bytes: &[u8], at: u16| {
            u16::from_le_bytes([bytes[usize::from(at)], bytes[usize::from(at) + 1]])
        };
        match (offset, self.is_c) {
            (0, true) => Lock::READS | self.interrupts,
            (0, false) => (self.mode | self.ready()) << 8 | self.interrupts,
            (2, true) => self.calibration[0] | self.mode | self.ready(),
            (2, false) => self.calibration[0],
            (4, _) => self.calibration[1],
            (6, _) => self.calibration[2] | COMPENSATION_READY,
            (8 | 0xa, _) => self.prescalers[usize::from(offset == 0xa)],
            (0xc, _) => self.ticks as u16 & 0xff | ((self.ticks / self.step(1)) as u16) << 8,
            (0xe, _) => self
                .pending()
                .map_or(0, |place| 2 * (place as u16 + 1 + u16::from(self.is_c))),
            (0x10..=0x14, _) => pair(&self.time, offset - 0x10),
            (0x16, _) => self.year,
            (0x18 | 0x1a, _) => pair(&self.alarm, offset - 0x18),
            (0x1c, _) => to_bcd(self.conversions[0] & 0xfff),
            (0x1e, _) => from_bcd(self.conversions[1]),
            _ => 0,
        }
    }

    fn write(&mut self, store: Store) -> Result<(), WriteError> {
        if self.is_c
            && matches!(store.offset, 0..=4 | 0xc | 0x10..=0x16)
            && !self.lock.admits(store)
        {
            return Ok(());
        }
        let word = store.onto(self.peek(store.offset));
        let (at, bytes) = (usize::from(store.offset % 8), word.to_le_bytes());
        match (store.offset, self.is_c) {
            (0, true) => self.interrupts = word & 0xff & !FAULT,
            (0, false) => {
                (self.interrupts, self.mode) = (word & 0xff & !FAULT, word >> 8 & !READY | CALENDAR)
            }
            (2, true) => (self.mode, self.calibration[0]) = (word & 0xff & !READY, word & 0x300),
            (2, false) => self.calibration[0] = word & 0x3bf,
            (4, _) => (self.calibration[1], self.calibration[2]) = (word & 0x80ff, 0),
            (6, _) => self.calibration[2] = word & 0x80ff | COMPENSATED,
            (8 | 0xa, _) => self.prescalers[at / 2] = word,
            (0xc, _) => self.ticks = word.into(),
            (0xe, true) => self.clear_flags(),
            (0xe, false) => self.was_read(store.offset, Width::Word),
            (0x10..=0x14, _) => self.time[at..at + 2].copy_from_slice(&bytes),
            (0x16, _) => self.year = word & 0x7fff,
            (0x18 | 0x1a, _) => self.alarm[at..at + 2].copy_from_slice(&bytes),
            (0x1c | 0x1e, _) => store.apply(&mut self.conversions[at / 2 - 2]),
            _ => {}
        }
        // Setting the time begins a new second (SLAU367P, 28.2.3).
        if self.is_calendar() && matches!(store.offset, 0x10..=0x16) {
            self.ticks = 0;
        }
        Ok(())
    }

    fn read_has_effect(&self, offset: u16) -> bool {
        offset == 0xe
    }

    fn was_read(&mut self, _offset: u16, _width: Width) {
        match self.pending() {
            Some(place @ 0..3) => self.interrupts &= ![SECOND_PASSED, EVENT, ALARM][place],
            Some(place) => self.prescalers[place - 3] &= !PRESCALER_FLAG,
            None => {}
        }
    }

    /// After LPM3.5 its settings read as reset, but it goes on counting, and its flags stay
    /// (SLAU367P, 28.2.6).
    fn outlasts_reset(&mut self, cause: ResetCause) -> bool {
        self.interrupts &= 0xf;
        if cause.is_wake_up() {
            (self.latched, self.lock) = (Some(self.mode()), Lock::default());
            self.prescalers = self.prescalers.map(|it| it & PRESCALER_FLAG);
        } else if cause.depth() > Depth::Puc {
            self.clear_flags();
        }
        if cause.depth() > Depth::Puc {
            self.mode = HOLD | CALENDAR;
        }
        cause.depth() < Depth::Bor || cause.is_wake_up()
    }

    /// RTC_C's interrupts for each second and for the first prescaler cannot end LPM3.5 (SLAU367P,
    /// 29.2.9).
    fn outlasts_shutdown(&mut self) -> bool {
        self.clear_flags();
        if self.is_c {
            self.interrupts &= !(SECOND_PASSED << 4);
            self.prescalers[0] &= !PRESCALER_ENABLE;
        }
        self.is_running()
    }

    fn counts_time(&self) -> bool {
        self.is_running()
    }

    fn shows_time(&self) -> bool {
        self.is_running()
    }

    fn tells_time(&self, offset: u16) -> bool {
        matches!(offset, 0xc | 0x10..=0x16) && self.is_running()
    }

    fn advance(&mut self, lapse: Lapse, clocks: &Clocks) {
        if !self.is_running() {
            return;
        }
        let (before, after) = (self.ticks, self.ticks + clocks.crystal.ticks_in(lapse));
        let periods = |length: u64| after / length - before / length;
        self.ticks = after;
        for prescaler in 0..2 {
            self.prescalers[prescaler] |= u16::from(periods(self.interval(prescaler)) > 0);
        }
        let counts = periods(self.step(2));
        if self.is_calendar() {
            (0..counts).for_each(|_| self.next_second());
        } else {
            self.interrupts |= if counts >= self.counts_to_event() {
                EVENT
            } else {
                0
            };
            let count = (self.count() + counts).to_le_bytes();
            self.time[..4].copy_from_slice(&count[..4]);
        }
    }

    fn next_event(&self, now: Time, clocks: &Clocks, _watched: u8) -> NextEvent {
        let until = |length: u64| length - self.ticks % length;
        let awaited = self.interrupts >> 4 & !self.interrupts;
        let has_alarm = self.alarm.iter().any(|part| part & ALARM_ENABLE != 0);
        let counts = match self.is_calendar() {
            true if awaited & SECOND_PASSED != 0 => Some(1),
            true => (awaited & EVENT != 0 || awaited & ALARM != 0 && has_alarm)
                .then(|| 60 - u64::from(self.number(self.time[0].into()).min(59))),
            false => (awaited & EVENT != 0).then(|| self.counts_to_event()),
        };
        let prescalers = (0..2)
            .filter(|&prescaler| self.prescalers[prescaler] & 3 == PRESCALER_ENABLE)
            .map(|prescaler| until(self.interval(prescaler)));
        let ticks = prescalers
            .chain(counts.map(|counts| until(self.step(2)) + (counts - 1) * self.step(2)))
            .min();
        let ticks = ticks.filter(|_| self.is_running());
        NextEvent::new(
            ticks.map_or(Time::NEVER, |ticks| clocks.crystal.after(now, ticks)),
            true,
        )
    }

    fn exchange(&mut self, surroundings: &mut Surroundings<'_>) -> NextEvent {
        self.latched = self.latched.filter(|_| surroundings.locks_pins);
        NextEvent::NOTHING
    }

    fn requests(&self, _index: usize) -> bool {
        self.pending().is_some()
    }

    fn can_interrupt(&self) -> bool {
        let has_enable = self.interrupts & 0x70 != 0
            || self.prescalers.iter().any(|it| it & PRESCALER_ENABLE != 0);
        self.is_running() && has_enable
    }

    fn obstacle(&self) -> &'static str {
        "stopped"
    }
}
