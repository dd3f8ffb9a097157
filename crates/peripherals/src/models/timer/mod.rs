//! Timer_A and Timer_B. The count is worked out when it is needed, never ticked.

mod channel;

use super::Generation;
use crate::ResetCause;
use crate::clock::{Clocks, Lapse};
use crate::peripheral::{NextEvent, Peripheral, Wires, WriteError};
use crate::reset::Depth;
use crate::role::{Family, Purpose, Role};
use crate::store::{Store, field};
use brownout_device::{ClockName, Consumption, Model};
use brownout_isa::Width;
use brownout_units::{Amperes, Time};
use channel::{CAPTURE, Channel, ENABLE, FLAG, LATCH, OUTPUT_MODE};

const OVERFLOWED: u16 = 1;
const OVERFLOW_ENABLE: u16 = 2;
const CLEAR: u16 = 4;
const MODE: u16 = 0x30;
const DIVIDER: u16 = 0xc0;
const SOURCE: u16 = 0x300;
const LENGTH: u16 = 0x1800;

const VECTOR: u16 = 0x2e;

// The values of MODE.
const STOPPED: u16 = 0;
const UP: u16 = 1;
const CONTINUOUS: u16 = 2;
const UP_AND_DOWN: u16 = 3;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Timer {
    is_b: bool,
    /// What its vector register shows for an overflow.
    overflow_value: u16,
    control: u16,
    expansion: u16,
    count: u16,
    is_falling: bool,
    /// The source's ticks since the divider last put one out.
    residue: u64,
    channels: [Channel; 7],
    channel_count: usize,
    /// The inputs that its channels capture.
    captured: Wires,
}

impl Timer {
    pub(crate) fn new(entry: &brownout_device::Peripheral, generation: Generation) -> Self {
        let is_b = entry.model == Some(Model::TimerB);
        Self {
            is_b,
            overflow_value: if generation.is_classic() && !is_b {
                0xa
            } else {
                0xe
            },
            control: 0,
            expansion: 0,
            count: 0,
            is_falling: false,
            residue: 0,
            channels: Default::default(),
            channel_count: entry.channels.into(),
            captured: Wires::NONE,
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

    fn is_running(&self) -> bool {
        self.mode() != STOPPED && self.top() != 0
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

    fn source(&self) -> Option<ClockName> {
        [None, Some(ClockName::Aclk), Some(ClockName::Smclk), None]
            [usize::from(field(self.control, SOURCE))]
    }

    /// The count at which channel 0 acts on the other channels' outputs. In up mode, that is one
    /// tick after its compare value.
    fn first_acts_at(&self) -> u16 {
        if self.mode() == UP {
            0
        } else {
            self.channels[0].compare
        }
    }

    /// The ticks until an output may change, of the channels that have a bit in `among`.
    fn ticks_to_action(&self, among: u8) -> Option<u64> {
        let is_modulated = |(index, it): &(usize, &Channel)| {
            among >> index & 1 != 0 && it.control & OUTPUT_MODE != 0
        };
        let channels = self.channels().iter().enumerate().filter(is_modulated);
        let values = channels.flat_map(|(_, it)| [it.compare, self.first_acts_at()]);
        values.filter_map(|value| self.ticks_to(value)).min()
    }

    /// Counts `ticks`, of which only the last may change an output.
    fn count(&mut self, ticks: u64) {
        let reaches =
            |timer: &Self, value| timer.ticks_to(value).is_some_and(|needed| needed <= ticks);
        let first_acts = reaches(self, self.first_acts_at());
        for index in 0..self.channel_count {
            let is_met = self.channels[index].control & CAPTURE == 0
                && reaches(self, self.channels[index].compare);
            let channel = &mut self.channels[index];
            if first_acts && index != 0 {
                channel.act_on_first();
            }
            if is_met {
                channel.control |= FLAG;
                channel.act_on_own();
            }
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

    /// Any access to the vector register clears the flag that it shows.
    fn clear_shown_flag(&mut self) {
        match self.vector_value() {
            0 => {}
            shown if shown == self.overflow_value => self.control &= !OVERFLOWED,
            shown => self.was_served(shown as u8 / 2),
        }
    }

    /// The channel whose CCR is at `offset`, if it captures.
    fn capturing_into(&self, offset: u16) -> Option<usize> {
        let index = usize::from(offset / 2).checked_sub(9)?;
        (self.channels.get(index)?.control & CAPTURE != 0).then_some(index)
    }
}

impl Peripheral for Timer {
    fn family(&self) -> Family {
        Family::Timer
    }

    fn purpose(&self, offset: u16) -> Purpose {
        match offset {
            0 => Role::Clocking.with(!(CLEAR | OVERFLOWED)),
            2..0x10 => Role::InterruptEnables.with(0xf9f0),
            0x10 | VECTOR => Role::Status.data(),
            0x20 => Role::Clocking.setting(),
            _ => Role::Control.setting(),
        }
    }

    fn peek(&self, offset: u16) -> u16 {
        match usize::from(offset / 2) {
            0 => self.control,
            index @ 1..=7 => self.channels[index - 1].control,
            8 => self.count,
            index @ 9..=15 => self.channels[index - 9].compare,
            16 => self.expansion,
            _ => self.vector_value(),
        }
    }

    fn write(&mut self, store: Store) -> Result<(), WriteError> {
        let mut is_modelled = true;
        match store.index() {
            0 => {
                self.control = store.onto(self.control) & !CLEAR;
                if store.value & CLEAR != 0 {
                    (self.count, self.residue, self.is_falling) = (0, 0, false);
                }
                is_modelled = self.mode() == STOPPED || self.source().is_some();
            }
            index @ 1..=7 => {
                self.channels[index - 1].configure(store, self.count);
                self.captured = Wires::NONE;
                for (number, channel) in (0..).zip(self.channels) {
                    channel
                        .wire()
                        .inspect(|&letter| self.captured.insert(number, letter));
                }
                is_modelled = !self.is_b || self.channels[index - 1].control & LATCH == 0;
            }
            8 => store.apply(&mut self.count),
            index @ 9..=15 => {
                // A period of 0 has halted it, and it starts again from 0 (SLAU367P, 25.2.2).
                if index == 9 && matches!(self.mode(), UP | UP_AND_DOWN) && !self.is_running() {
                    (self.count, self.is_falling) = (0, false);
                }
                store.apply(&mut self.channels[index - 9].compare);
            }
            16 => store.apply(&mut self.expansion),
            _ => self.clear_shown_flag(),
        }
        WriteError::unless_modelled(is_modelled)
    }

    fn read_has_effect(&self, offset: u16) -> bool {
        offset == VECTOR || self.capturing_into(offset).is_some()
    }

    fn was_read(&mut self, offset: u16, _width: Width) {
        match self.capturing_into(offset) {
            Some(index) => self.channels[index].is_unread = false,
            None => self.clear_shown_flag(),
        }
    }

    fn outlasts_reset(&mut self, cause: ResetCause) -> bool {
        cause.depth() < Depth::Por
    }

    fn is_active(&self) -> bool {
        self.is_running() || self.captured != Wires::NONE
    }

    fn counts_time(&self) -> bool {
        self.is_running()
    }

    fn shows_time(&self) -> bool {
        self.is_running()
    }

    fn tells_time(&self, offset: u16) -> bool {
        offset == 0x10 && (self.is_running() || self.count != 0)
            || self.capturing_into(offset).is_some()
    }

    fn advance(&mut self, lapse: Lapse, clocks: &Clocks) {
        if !self.is_running() {
            return;
        }
        let taken = self.residue + clocks.selected(self.source()).ticks_in(lapse);
        let mut ticks = taken / self.divider();
        self.residue = taken % self.divider();
        // After the first period, any two more leave every output as it was, so they can be
        // skipped.
        let (period, _) = self.phase();
        if ticks > 3 * period {
            ticks = period + (ticks - period) % (2 * period);
        }
        while ticks > 0 {
            let step = self
                .ticks_to_action(u8::MAX)
                .map_or(ticks, |it| it.min(ticks));
            self.count(step);
            ticks -= step;
        }
    }

    /// When an enabled interrupt comes, or a channel that is watched next matches or acts.
    fn next_event(&self, now: Time, clocks: &Clocks, watched: u8) -> NextEvent {
        if !self.is_running() {
            return NextEvent::NOTHING;
        }
        let is_awaited = |(index, channel): &(usize, &Channel)| {
            channel.control & CAPTURE == 0
                && (channel.control & (ENABLE | FLAG) == ENABLE || watched >> index & 1 != 0)
        };
        let compares = self
            .channels()
            .iter()
            .enumerate()
            .filter(is_awaited)
            .map(|(_, channel)| channel.compare);
        let overflow =
            (self.control & (OVERFLOW_ENABLE | OVERFLOWED) == OVERFLOW_ENABLE).then_some(0);
        let flags = compares
            .chain(overflow)
            .filter_map(|value| self.ticks_to(value));
        let ticks = flags
            .chain(
                (watched != 0)
                    .then(|| self.ticks_to_action(watched))
                    .flatten(),
            )
            .min();
        let due = ticks.map_or(Time::NEVER, |ticks| {
            let ticks = (ticks * self.divider()).saturating_sub(self.residue).max(1);
            clocks.selected(self.source()).after(now, ticks)
        });
        NextEvent::new(due, self.can_interrupt())
    }

    /// No register shows the direction, so a timer that is set up again counts up.
    fn has_hidden_state(&self) -> bool {
        self.mode() == UP_AND_DOWN || self.is_falling
    }

    fn lose_hidden_state(&mut self) {
        self.is_falling = false;
    }

    fn listens(&self) -> Wires {
        self.captured
    }

    fn sense(&mut self, high: Wires) -> bool {
        for (number, letter) in self.captured.iter() {
            self.channels[usize::from(number)]
                .sense(high.0[usize::from(letter)] >> number & 1 != 0, self.count);
        }
        self.can_interrupt()
    }

    fn output(&self, line: u8) -> bool {
        self.channels[usize::from(line)].output
    }

    /// A channel's flag triggers DMA unless it interrupts.
    fn triggers(&self, line: u8) -> bool {
        self.channels[usize::from(line)].control & (ENABLE | FLAG) == FLAG
    }

    fn was_served(&mut self, line: u8) {
        self.channels[usize::from(line)].control &= !FLAG;
    }

    fn requests(&self, index: usize) -> bool {
        if index == 0 {
            self.channels[0].requests()
        } else {
            self.vector_value() != 0
        }
    }

    /// Taking a vector that has only one source clears its flag.
    fn acknowledge(&mut self, index: usize) {
        if index == 0 {
            self.was_served(0);
        }
    }

    fn can_interrupt(&self) -> bool {
        self.control & OVERFLOW_ENABLE != 0
            || self
                .channels()
                .iter()
                .any(|channel| channel.control & ENABLE != 0)
    }

    fn clock_request(&self) -> Option<ClockName> {
        self.source().filter(|_| self.is_running())
    }

    fn current(&self, figures: &Consumption, clocks: &Clocks) -> Amperes {
        let tick = if self.is_b {
            figures.timer_b
        } else {
            figures.timer_a
        };
        Amperes(tick.0 * clocks.selected(self.clock_request()).hertz())
    }

    fn is_settled(&self, _inputs_rest: bool) -> bool {
        !self.is_active()
    }

    fn obstacle(&self) -> &'static str {
        if self.is_running() {
            "set up to do nothing more"
        } else {
            "stopped"
        }
    }
}
