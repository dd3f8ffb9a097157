//! Counting the calendar on by a second, in binary or in BCD.

use super::calendar::{ALARM, ALARM_ENABLE, BCD, Calendar, EVENT, SECOND_PASSED};
use crate::store::field;

pub(super) fn to_bcd(number: u16) -> u16 {
    (0..4)
        .map(|digit| (number / 10u16.pow(digit) % 10) << (4 * digit))
        .sum()
}

pub(super) fn from_bcd(digits: u16) -> u16 {
    (0..4)
        .map(|digit| (digits >> (4 * digit) & 0xf) * 10u16.pow(digit))
        .sum()
}

impl Calendar {
    pub(super) fn number(&self, register: u16) -> u16 {
        if self.mode() & BCD != 0 {
            from_bcd(register)
        } else {
            register
        }
    }

    fn register(&self, number: u16) -> u16 {
        if self.mode() & BCD != 0 {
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

    pub(super) fn next_second(&mut self) {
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
            [usize::from(field(self.mode(), 3))];
        let mut enabled = self
            .alarm
            .iter()
            .zip(&self.time[1..])
            .filter(|(alarm, _)| *alarm & ALARM_ENABLE != 0)
            .peekable();
        // An alarm fires at the start of its time, so the smaller units that it does not name must
        // have just rolled over.
        let begins = self.alarm[0] & ALARM_ENABLE != 0
            || is_new_hour && (self.alarm[1] & ALARM_ENABLE != 0 || hour == Some(0));
        let is_alarm = begins
            && enabled.peek().is_some()
            && enabled.all(|(alarm, part)| alarm & !ALARM_ENABLE == *part);
        self.interrupts |= if is_event { EVENT } else { 0 } | if is_alarm { ALARM } else { 0 };
    }
}
