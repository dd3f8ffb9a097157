//! Timer_A and Timer_B. The count is worked out when it is needed, never ticked.

mod channel;

pub(crate) use channel::CaptureInput;

use crate::Trouble;
use crate::clock::{Clock, Clocks, Lapse};
use crate::store::{Store, field};
use brownout_units::Time;
use channel::{CAPTURE, Channel, ENABLE, FLAG, LATCH, OUTPUT_MODE};

const OVERFLOWED: u16 = 1;
const OVERFLOW_ENABLE: u16 = 2;
const CLEAR: u16 = 4;
const MODE: u16 = 0x30;
const DIVIDER: u16 = 0xc0;
const SOURCE: u16 = 0x300;
const LENGTH: u16 = 0x1800;

// The values of MODE; 1 counts up to the first channel's value.
const STOPPED: u16 = 0;
const CONTINUOUS: u16 = 2;
const UP_AND_DOWN: u16 = 3;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Timer {
    pub is_b: bool,
    /// What its vector register shows for an overflow.
    overflow_value: u16,
    control: u16,
    expansion: u16,
    count: u16,
    is_falling: bool,
    /// Ticks of the source that the divider has taken in since its last.
    residue: u64,
    channels: [Channel; 7],
    channel_count: usize,
    capturing: u8,
}

impl Timer {
    pub(crate) const VECTOR_OFFSET: u16 = 0x2e;

    pub(crate) fn new(is_b: bool, is_classic: bool, channels: u8) -> Self {
        Self {
            is_b,
            overflow_value: if is_classic && !is_b { 0xa } else { 0xe },
            control: 0,
            expansion: 0,
            count: 0,
            is_falling: false,
            residue: 0,
            channels: Default::default(),
            channel_count: channels.into(),
            capturing: 0,
        }
    }

    fn channels(&self) -> &[Channel] {
        &self.channels[..self.channel_count]
    }

    fn mode(&self) -> u16 {
        field(self.control, MODE)
    }

    fn top(&self) -> u64 {
        match self.mode() {
            CONTINUOUS if self.is_b => {
                (1 << [16, 12, 10, 8][usize::from(field(self.control, LENGTH))]) - 1
            }
            CONTINUOUS => 0xffff,
            _ => self.channels[0].compare.into(),
        }
    }

    pub(crate) fn is_running(&self) -> bool {
        self.mode() != STOPPED && self.top() != 0
    }

    pub(crate) fn clock(&self, clocks: &Clocks) -> Clock {
        [Clock::STOPPED, clocks.aclk, clocks.smclk, Clock::STOPPED]
            [usize::from(field(self.control, SOURCE))]
    }

    fn divider(&self) -> u64 {
        (u64::from(self.expansion & 7) + 1) << field(self.control, DIVIDER)
    }

    /// The length of one period, and how far into it the count is. Up and down is one period.
    fn phase(&self) -> (u64, u64) {
        let (top, count) = (self.top(), u64::from(self.count).min(self.top()));
        match self.mode() {
            UP_AND_DOWN if self.is_falling => (2 * top, (2 * top - count) % (2 * top)),
            UP_AND_DOWN => (2 * top, count),
            _ => (top + 1, count),
        }
    }

    /// The ticks until the count next becomes `value`.
    fn ticks_to(&self, value: u16) -> Option<u64> {
        let ((period, position), value) = (self.phase(), u64::from(value));
        let distance = |target: u64| (target + period - position - 1) % period + 1;
        (value <= self.top()).then(|| match self.mode() {
            UP_AND_DOWN => distance(value).min(distance(period - value)),
            _ => distance(value),
        })
    }

    pub(crate) fn advance(&mut self, lapse: Lapse, clocks: &Clocks) {
        if !self.is_running() {
            return;
        }
        let taken = self.residue + self.clock(clocks).ticks_in(lapse);
        let ticks = taken / self.divider();
        self.residue = taken % self.divider();
        if ticks == 0 {
            return;
        }
        let reaches =
            |timer: &Self, value| timer.ticks_to(value).is_some_and(|needed| needed <= ticks);
        let reaches_first = reaches(self, self.channels[0].compare);
        for index in 0..self.channel_count {
            let is_met = self.channels[index].control & CAPTURE == 0
                && reaches(self, self.channels[index].compare);
            self.channels[index].compare_event(is_met, reaches_first && index != 0);
        }
        self.control |= u16::from(reaches(self, 0));
        let (period, position) = self.phase();
        let position = (position + ticks) % period;
        self.is_falling = self.mode() == UP_AND_DOWN && position >= self.top();
        self.count = if self.is_falling {
            period - position
        } else {
            position
        } as u16;
    }

    /// When an enabled interrupt comes, or one of the `wired` channels, a bit each, next matches.
    pub(crate) fn next_event(&self, now: Time, clocks: &Clocks, wired: u8) -> Time {
        if !self.is_running() {
            return Time::NEVER;
        }
        let is_awaited = |(index, channel): &(usize, &Channel)| {
            channel.control & CAPTURE == 0
                && (channel.control & (ENABLE | FLAG) == ENABLE
                    || wired & 1 << index != 0
                    || *index == 0 && wired != 0)
        };
        let compares = self
            .channels()
            .iter()
            .enumerate()
            .filter(is_awaited)
            .map(|(_, channel)| channel.compare);
        let overflow =
            (self.control & (OVERFLOW_ENABLE | OVERFLOWED) == OVERFLOW_ENABLE).then_some(0);
        let ticks = compares
            .chain(overflow)
            .filter_map(|value| self.ticks_to(value))
            .min();
        ticks.map_or(Time::NEVER, |ticks| {
            self.clock(clocks).after(
                now,
                (ticks * self.divider()).saturating_sub(self.residue).max(1),
            )
        })
    }

    /// The channels that capture, a bit each.
    pub(crate) fn capturing(&self) -> u8 {
        self.capturing
    }

    pub(crate) fn capture_input(&self, channel: u8) -> CaptureInput {
        self.channels[usize::from(channel)].input()
    }

    /// Whether the register at `offset` holds a count that depends on when it was taken.
    pub(crate) fn tells_time(&self, offset: u16) -> bool {
        match offset {
            0x10 => self.is_running() || self.count != 0,
            0x12..=0x1e => self.capturing & 1 << (offset / 2 - 9) != 0,
            _ => false,
        }
    }

    /// Gives a capturing channel the level of its input.
    pub(crate) fn sense(&mut self, index: usize, level: bool) {
        self.channels[index].sense(level, self.count);
    }

    pub(crate) fn makes_a_waveform(&self) -> bool {
        let is_modulated = |channel: &Channel| channel.control & OUTPUT_MODE != 0;
        self.is_running() && self.channels().iter().any(is_modulated)
    }

    pub(crate) fn output(&self, channel: u8) -> bool {
        self.channels[usize::from(channel)].output
    }

    /// A channel's flag triggers DMA unless it interrupts.
    pub(crate) fn triggers(&self, channel: u8) -> bool {
        self.channels[usize::from(channel)].control & (ENABLE | FLAG) == FLAG
    }

    pub(crate) fn clear_flag(&mut self, channel: u8) {
        self.channels[usize::from(channel)].control &= !FLAG;
    }

    fn vector_value(&self) -> u16 {
        let channel = self.channels().iter().skip(1).position(Channel::requests);
        let overflow = (self.control & (OVERFLOW_ENABLE | OVERFLOWED)
            == OVERFLOW_ENABLE | OVERFLOWED)
            .then_some(self.overflow_value);
        channel
            .map(|index| 2 * (index as u16 + 1))
            .or(overflow)
            .unwrap_or(0)
    }

    /// Whether it asks for its first vector, or its second.
    pub(crate) fn requests(&self, vector: usize) -> bool {
        if vector == 0 {
            self.channels[0].requests()
        } else {
            self.vector_value() != 0
        }
    }

    pub(crate) fn can_interrupt(&self) -> bool {
        self.control & OVERFLOW_ENABLE != 0
            || self
                .channels()
                .iter()
                .any(|channel| channel.control & ENABLE != 0)
    }

    pub(crate) fn peek(&self, offset: u16) -> u16 {
        match usize::from(offset / 2) {
            0 => self.control,
            index @ 1..=7 => self.channels[index - 1].control,
            8 => self.count,
            index @ 9..=15 => self.channels[index - 9].compare,
            16 => self.expansion,
            _ => self.vector_value(),
        }
    }

    /// Any access to the vector register clears the flag that it shows.
    pub(crate) fn vector_was_read(&mut self) {
        match self.vector_value() {
            0 => {}
            shown if shown == self.overflow_value => self.control &= !OVERFLOWED,
            shown => self.clear_flag(shown as u8 / 2),
        }
    }

    pub(crate) fn write(&mut self, store: Store) -> Result<(), Trouble> {
        let mut is_modelled = true;
        match store.index() {
            0 => {
                self.control = store.onto(self.control) & !CLEAR;
                if store.value & CLEAR != 0 {
                    (self.count, self.residue, self.is_falling) = (0, 0, false);
                }
                is_modelled =
                    self.mode() == STOPPED || matches!(field(self.control, SOURCE), 1 | 2);
            }
            index @ 1..=7 => {
                let channel = &mut self.channels[index - 1];
                channel.configure(store);
                self.capturing = self.capturing & !(1 << (index - 1))
                    | u8::from(channel.control & CAPTURE != 0) << (index - 1);
                is_modelled = !self.is_b || channel.control & LATCH == 0;
            }
            8 => store.apply(&mut self.count),
            index @ 9..=15 => store.apply(&mut self.channels[index - 9].compare),
            16 => store.apply(&mut self.expansion),
            _ => self.vector_was_read(),
        }
        Trouble::unless_modelled(is_modelled)
    }
}
