//! The DMA controller. It only says what to move; the machine moves it, over the CPU's bus.

use crate::peripheral::{Peripheral, WriteError};
use crate::reset::Depth;
use crate::role::{Family, Purpose, Role};
use crate::store::{Store, field};
use crate::{DmaItem, DmaMiddle, ResetCause, Transfer};
use brownout_isa::Width;
use brownout_units::{Address, Cycles};

const REQUEST: u16 = 1;
const INTERRUPT: u16 = 4;
const DONE: u16 = 8;
const ENABLE: u16 = 0x10;
const LEVEL: u16 = 0x20;
const SOURCE_BYTE: u16 = 0x40;
const DESTINATION_BYTE: u16 = 0x80;
const SOURCE_STEP: u16 = 0x300;
const DESTINATION_STEP: u16 = 0xc00;
const BLOCK: u16 = 0x3000;
const BURST: u16 = 0x2000;
const REPEAT: u16 = 0x4000;

// In DMACTL4.
const STOPS_AT_NMI: u16 = 1;
const ROUND_ROBIN: u16 = 2;

const VECTOR: u16 = 0xe;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
struct Channel {
    control: u16,
    /// The source and the destination as the firmware wrote them. `working` has them as they
    /// advance.
    addresses: [u32; 2],
    working: [Address; 2],
    size: u16,
    reload: u16,
    trigger: u8,
    was_triggered: bool,
    /// The items moved since the trigger that is being served.
    moved: Option<u16>,
    /// Triggers that arrived before the present one was served, as they can while a runtime's code
    /// runs.
    owed: u16,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Dma {
    channels: [Channel; 8],
    options: u16,
    /// The channel that has the highest priority.
    first: usize,
}

impl Channel {
    fn widths(&self) -> [Width; 2] {
        let width = |byte| match self.control & byte {
            0 => Width::Word,
            _ => Width::Byte,
        };
        [width(SOURCE_BYTE), width(DESTINATION_BYTE)]
    }

    /// How far the source and the destination move with each item.
    fn steps(&self) -> [i32; 2] {
        let step = |mask, width: Width| {
            [0, 0, -1, 1][usize::from(field(self.control, mask))] * width.bytes().cast_signed()
        };
        let [source, destination] = self.widths();
        [
            step(SOURCE_STEP, source),
            step(DESTINATION_STEP, destination),
        ]
    }

    /// Counts `items` more items as moved.
    fn advance(&mut self, items: u16) {
        for (side, step) in self.steps().into_iter().enumerate() {
            self.working[side] = self.working[side].offset(step * i32::from(items));
        }
        self.size = self.size.saturating_sub(items);
        self.moved = (self.moved.map(|moved| moved.saturating_add(items)))
            .filter(|_| self.size > 0 && self.control & BLOCK != 0);
    }

    fn start(&mut self) {
        if self.control & ENABLE != 0 && self.size > 0 {
            self.moved.get_or_insert(0);
        }
    }

    fn rewind(&mut self) {
        self.working = self.addresses.map(Address);
        self.reload = self.size;
    }

    fn write(&mut self, register: usize, store: Store) {
        match register {
            0 => {
                let was_enabled = self.control & ENABLE != 0;
                store.apply(&mut self.control);
                match (was_enabled, self.control & ENABLE != 0) {
                    (false, true) => self.rewind(),
                    (_, false) => (self.moved, self.owed) = (None, 0),
                    _ => {}
                }
                if self.control & (REQUEST | ENABLE) == REQUEST | ENABLE && self.trigger == 0 {
                    self.start();
                }
                self.control &= !REQUEST;
            }
            // A word written to the low half clears the high one.
            1 | 3 => {
                self.addresses[register / 2] =
                    store.onto(self.addresses[register / 2] as u16).into()
            }
            2 | 4 => {
                let address = &mut self.addresses[register / 2 - 1];
                *address = *address & 0xffff | u32::from(store.value & 0xf) << 16;
            }
            _ => store.apply(&mut self.size),
        }
    }
}

impl Dma {
    fn vector_value(&self) -> u16 {
        let pending = self
            .channels
            .iter()
            .position(|channel| channel.control & (INTERRUPT | DONE) == INTERRUPT | DONE);
        pending.map_or(0, |index| 2 * (index as u16 + 1))
    }

    /// Each channel that has selected a peripheral's trigger, with that trigger and whether it is
    /// enabled.
    pub(crate) fn listening(&self) -> impl Iterator<Item = (usize, u8, bool)> + use<> {
        let (mut triggers, mut enabled) = (0, 0_u8);
        for (index, channel) in self.channels.iter().enumerate() {
            triggers |= u64::from(channel.trigger) << (8 * index);
            enabled |= u8::from(channel.control & ENABLE != 0) << index;
        }
        std::iter::from_fn(move || {
            let index = (triggers != 0).then(|| triggers.trailing_zeros() / 8)?;
            let trigger = (triggers >> (8 * index)) as u8;
            triggers &= !(0xff << (8 * index));
            Some((index as usize, trigger, enabled >> index & 1 != 0))
        })
    }

    /// Whether a channel waits for a peripheral's trigger.
    pub(crate) fn is_armed(&self) -> bool {
        self.listening().any(|(.., is_enabled)| is_enabled)
    }

    /// Whether a channel would go on from other addresses or another count than its registers
    /// show. A block under way is left out, since no code can run in the middle of one.
    pub(crate) fn is_midway(&self) -> bool {
        let mut enabled = self.channels.iter().filter(|it| it.control & ENABLE != 0);
        enabled.any(|it| {
            let is_in_block = it.control & BLOCK != 0 && it.moved.is_some();
            !is_in_block && (it.working, it.reload) != (it.addresses.map(Address), it.size)
        })
    }

    /// Gives a channel the level of its trigger, and says whether that starts a transfer.
    pub(crate) fn sense_trigger(&mut self, index: usize, level: bool) -> bool {
        let channel = &mut self.channels[index];
        let was_high = std::mem::replace(&mut channel.was_triggered, level);
        let is_requested = level && channel.control & ENABLE != 0;
        if is_requested && !was_high && channel.moved == Some(0) && channel.control & LEVEL == 0 {
            channel.owed = channel.owed.saturating_add(1);
            return true;
        }
        let starts =
            is_requested && (!was_high || channel.control & LEVEL != 0) && channel.moved.is_none();
        if starts {
            channel.start();
        }
        starts
    }

    /// The remaining items of the block in progress, except its first and its last.
    pub(crate) fn middle(&self) -> Option<DmaMiddle> {
        let channel = &self.channels[self.active()?];
        (channel.moved > Some(0) && channel.control & BLOCK != 0).then(|| DmaMiddle {
            items: channel.size.saturating_sub(1),
            steps: channel.steps(),
        })
    }

    /// Counts `items` of the [middle](Self::middle) as moved.
    pub(crate) fn finish_middle(&mut self, items: u16) {
        if let Some(index) = self.take_turn() {
            self.channels[index].advance(items);
        }
    }

    /// The active channel, which has moved an item. In a round robin, it now gets the lowest
    /// priority.
    fn take_turn(&mut self) -> Option<usize> {
        let index = self.active()?;
        if self.options & ROUND_ROBIN != 0 {
            self.first = (index + 1) % 8;
        }
        Some(index)
    }

    /// A transfer that has begun is finished first; otherwise priority decides.
    fn active(&self) -> Option<usize> {
        let begun = self
            .channels
            .iter()
            .position(|channel| channel.moved > Some(0));
        let mut by_priority = (0..8).map(|it| (self.first + it) % 8);
        begun.or_else(|| by_priority.find(|&it| self.channels[it].moved.is_some()))
    }
}

impl Peripheral for Dma {
    fn family(&self) -> Family {
        Family::Dma
    }

    fn purpose(&self, offset: u16) -> Purpose {
        match (
            (offset / 0x10).checked_sub(1).map(|it| it as u8),
            offset % 0x10,
        ) {
            (None, VECTOR) => Role::Status.data(),
            (None, _) => Role::Control.setting(),
            (Some(channel), 0) => Role::TransferControl(channel).with(!DONE),
            (Some(channel), 2 | 4) => Role::TransferSource(channel).setting(),
            (Some(channel), word @ (6 | 8)) => Role::TransferDestination {
                channel,
                is_high: word == 8,
            }
            .setting(),
            (Some(channel), _) => Role::TransferSize(channel).setting(),
        }
    }

    fn peek(&self, offset: u16) -> u16 {
        let (index, register) = (usize::from(offset / 0x10), usize::from(offset % 0x10 / 2));
        let Some(channel) = index.checked_sub(1).map(|index| &self.channels[index]) else {
            return match register {
                0..=3 => u16::from_le_bytes(
                    [0, 1].map(|half| self.channels[2 * register + half].trigger),
                ),
                4 => self.options,
                _ => self.vector_value(),
            };
        };
        match register {
            0 => channel.control,
            1..=4 => (channel.addresses[(register - 1) / 2] >> (16 * ((register - 1) % 2))) as u16,
            _ => channel.size,
        }
    }

    fn write(&mut self, store: Store) -> Result<(), WriteError> {
        match (usize::from(store.offset / 0x10), store.index() % 8) {
            (0, register @ 0..=3) => {
                for (half, trigger) in store
                    .onto(self.peek(store.offset))
                    .to_le_bytes()
                    .into_iter()
                    .enumerate()
                {
                    self.channels[2 * register + half].trigger = trigger & 0x1f;
                }
            }
            (0, 4) => {
                (self.options, self.first) = (store.onto(self.options), 0);
                return WriteError::unless_modelled(self.options & STOPS_AT_NMI == 0);
            }
            (0, _) => self.was_read(VECTOR, Width::Word),
            (index, register) => {
                self.channels[index - 1].write(register, store);
                // Burst mode is not modelled: a burst is moved as one block, with no turns for the
                // CPU in between.
                if register == 0
                    && self.channels[index - 1].control & (BURST | ENABLE) == BURST | ENABLE
                {
                    return Err(WriteError::Unmodelled);
                }
            }
        }
        Ok(())
    }

    fn write_is_local(&self, offset: u16) -> bool {
        let index = usize::from(offset / 0x10).checked_sub(1);
        !offset.is_multiple_of(0x10)
            && index.is_some_and(|it| self.channels[it].control & ENABLE == 0)
    }

    fn read_has_effect(&self, offset: u16) -> bool {
        offset == VECTOR
    }

    fn was_read(&mut self, _offset: u16, _width: Width) {
        if self.requests(0) {
            self.channels[usize::from(self.vector_value() / 2 - 1)].control &= !DONE;
        }
    }

    fn outlasts_reset(&mut self, cause: ResetCause) -> bool {
        cause.depth() < Depth::Por
    }

    fn is_active(&self) -> bool {
        self.channels
            .iter()
            .any(|it| it.trigger != 0 || it.moved.is_some())
    }

    fn triggers(&self, line: u8) -> bool {
        self.channels[usize::from(line)].control & DONE != 0
    }

    fn requests(&self, _index: usize) -> bool {
        self.vector_value() != 0
    }

    /// An item takes two cycles, with one more before the first and after the last (SLAU049F,
    /// 8.2.6).
    fn transfer(&self) -> Option<Transfer> {
        let channel = &self.channels[self.active()?];
        let ([source, destination], [source_width, destination_width]) =
            (channel.working, channel.widths());
        let is_last = channel.size <= 1 || channel.control & BLOCK == 0;
        let cycles = Cycles(2 + u64::from(channel.moved == Some(0)) + u64::from(is_last));
        Some(Transfer::Dma(DmaItem {
            source,
            destination,
            source_width,
            destination_width,
            cycles,
        }))
    }

    /// Counts the item as moved, and says whether the same block goes on.
    fn finish_transfer(&mut self) -> bool {
        let Some(index) = self.take_turn() else {
            return false;
        };
        let channel = &mut self.channels[index];
        channel.advance(1);
        if channel.size == 0 {
            channel.size = channel.reload;
            channel.rewind();
            channel.control |= DONE;
            if channel.control & REPEAT == 0 {
                channel.control &= !ENABLE;
            }
        }
        let goes_on = channel.moved.is_some();
        if !goes_on && channel.owed > 0 {
            channel.start();
            channel.owed = channel.moved.map_or(0, |_| channel.owed - 1);
        }
        goes_on
    }
}
