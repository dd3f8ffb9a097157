//! RTC_B and RTC_C, on the crystal. Calibration is ignored.

use crate::clock::{Clock, Lapse};
use crate::store::{Lock, Store, field};
use brownout_units::Time;

const SECOND_PASSED: u16 = 1;
const ALARM: u16 = 2;
const EVENT: u16 = 4;
const FAULT: u16 = 8;

const READY: u16 = 0x10;
const CALENDAR: u16 = 0x20;
const HOLD: u16 = 0x40;
const BCD: u16 = 0x80;

const PRESCALER_FLAG: u16 = 1;
const PRESCALER_ENABLE: u16 = 2;
const PRESCALER_HOLD: u16 = 0x100;

/// In each byte of the alarm.
const ALARM_ENABLE: u8 = 0x80;

const TICKS_PER_SECOND: u64 = 32_768;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Calendar {
    is_c: bool,
    /// RTC_C's. It guards the control, the time and the prescalers' count (SLAU367P, 29.2.4).
    lock: Lock,
    /// RTCCTL0 and RTCCTL1, which the two designs place differently.
    interrupts: u16,
    mode: u16,
    prescalers: [u16; 2],
    /// Ticks of the crystal, whose low 16 bits are the prescalers' count.
    ticks: u64,
    /// Second, minute, hour, day of the week, day and month; or a 32-bit count.
    time: [u8; 6],
    year: u16,
    /// Minute, hour, day of the week and day.
    alarm: [u8; 4],
    conversions: [u16; 2],
}

fn to_bcd(number: u16) -> u16 {
    (0..4)
        .map(|digit| (number / 10u16.pow(digit) % 10) << (4 * digit))
        .sum()
}

fn from_bcd(digits: u16) -> u16 {
    (0..4)
        .map(|digit| (digits >> (4 * digit) & 0xf) * 10u16.pow(digit))
        .sum()
}

impl Calendar {
    pub(crate) fn new(is_c: bool) -> Self {
        Self {
            is_c,
            lock: Lock::default(),
            interrupts: 0,
            mode: HOLD | CALENDAR,
            prescalers: [0; 2],
            ticks: 0,
            time: [0, 0, 0, 0, 1, 1],
            year: 0,
            alarm: [0; 4],
            conversions: [0; 2],
        }
    }

    fn is_calendar(&self) -> bool {
        self.mode & CALENDAR != 0
    }

    pub(crate) fn is_running(&self) -> bool {
        let is_starved =
            !self.is_calendar() && self.mode & 8 != 0 && self.prescalers[1] & PRESCALER_HOLD != 0;
        self.mode & HOLD == 0 && !is_starved
    }

    /// The ticks between two counts of a prescaler or, as stage 2, of what follows them.
    fn step(&self, stage: usize) -> u64 {
        let output = |stage: usize| self.step(stage) << (field(self.prescalers[stage], 0x3800) + 1);
        match (stage, self.is_calendar()) {
            (1, true) => 256,
            (2, true) => TICKS_PER_SECOND,
            (1, false) if self.prescalers[1] & 0x8000 != 0 => output(0),
            (2, false) if self.mode & 8 != 0 => output(1),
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
        let period = 256 << (8 * field(self.mode, 3));
        period - self.count() % period
    }

    pub(crate) fn advance(&mut self, lapse: Lapse) {
        let (before, after) = (self.ticks, self.ticks + Clock::CRYSTAL.ticks_in(lapse));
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

    fn number(&self, register: u16) -> u16 {
        if self.mode & BCD != 0 {
            from_bcd(register)
        } else {
            register
        }
    }

    fn register(&self, number: u16) -> u16 {
        if self.mode & BCD != 0 {
            to_bcd(number)
        } else {
            number
        }
    }

    /// Counts one part of the time on, and says whether it went back to `first`.
    fn carries(&mut self, part: usize, first: u16, last: u16) -> bool {
        let number = self.number(self.time[part].into());
        self.time[part] = self.register(if number >= last { first } else { number + 1 }) as u8;
        number >= last
    }

    fn next_second(&mut self) {
        self.interrupts |= SECOND_PASSED;
        if !self.carries(0, 0, 59) {
            return;
        }
        let is_new_hour = self.carries(1, 0, 59);
        if is_new_hour && self.carries(2, 0, 23) {
            self.carries(3, 0, 6);
            let days = match self.number(self.time[5].into()) {
                2 => 28 + u16::from(self.number(self.year).is_multiple_of(4)),
                4 | 6 | 9 | 11 => 30,
                _ => 31,
            };
            if self.carries(4, 1, days) && self.carries(5, 1, 12) {
                self.year = self.register((self.number(self.year) + 1) % 4096);
            }
        }
        let hour = is_new_hour.then(|| self.number(self.time[2].into()));
        let is_event = [true, is_new_hour, hour == Some(0), hour == Some(12)]
            [usize::from(field(self.mode, 3))];
        let mut enabled = self
            .alarm
            .iter()
            .zip(&self.time[1..])
            .filter(|(alarm, _)| *alarm & ALARM_ENABLE != 0)
            .peekable();
        // An alarm comes as its time begins, so the parts below those that it names must be new.
        let begins = self.alarm[0] & ALARM_ENABLE != 0
            || is_new_hour && (self.alarm[1] & ALARM_ENABLE != 0 || hour == Some(0));
        let is_alarm = begins
            && enabled.peek().is_some()
            && enabled.all(|(alarm, part)| alarm & !ALARM_ENABLE == *part);
        self.interrupts |= if is_event { EVENT } else { 0 } | if is_alarm { ALARM } else { 0 };
    }

    pub(crate) fn next_event(&self, now: Time) -> Time {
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
        ticks.map_or(Time::NEVER, |ticks| Clock::CRYSTAL.after(now, ticks))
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

    pub(crate) fn requests(&self) -> bool {
        self.pending().is_some()
    }

    pub(crate) fn vector_was_read(&mut self) {
        match self.pending() {
            Some(place @ 0..3) => self.interrupts &= ![SECOND_PASSED, EVENT, ALARM][place],
            Some(place) => self.prescalers[place - 3] &= !PRESCALER_FLAG,
            None => {}
        }
    }

    pub(crate) fn peek(&self, offset: u16) -> u16 {
        let pair = |bytes: &[u8], at: u16| {
            u16::from_le_bytes([bytes[usize::from(at)], bytes[usize::from(at) + 1]])
        };
        match (offset, self.is_c) {
            (0, true) => Lock::READS | self.interrupts,
            (0, false) => (self.mode | READY) << 8 | self.interrupts,
            (2, true) => self.mode | READY,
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

    pub(crate) fn write(&mut self, store: Store) {
        if self.is_c
            && matches!(store.offset, 0..=6 | 0xc | 0x10..=0x16)
            && !self.lock.admits(store)
        {
            return;
        }
        let word = store.onto(self.peek(store.offset));
        let (at, bytes) = (usize::from(store.offset % 8), word.to_le_bytes());
        match (store.offset, self.is_c) {
            (0, true) => self.interrupts = word & 0xff & !FAULT,
            (0, false) => {
                (self.interrupts, self.mode) = (word & 0xff & !FAULT, word >> 8 & !READY | CALENDAR)
            }
            (2, true) => self.mode = word & 0xff & !READY,
            (8 | 0xa, _) => self.prescalers[at / 2] = word,
            (0xc, _) => self.ticks = word.into(),
            (0xe, _) => self.vector_was_read(),
            (0x10..=0x14, _) => self.time[at..at + 2].copy_from_slice(&bytes),
            (0x16, _) => self.year = word & 0x7fff,
            (0x18 | 0x1a, _) => self.alarm[at..at + 2].copy_from_slice(&bytes),
            (0x1c | 0x1e, _) => store.apply(&mut self.conversions[at / 2 - 2]),
            _ => {}
        }
    }
}
