//! What a peripheral does on the CPU's bus. The peripheral only describes the transfer, and the
//! machine carries it out.

use crate::modules::Id;
use crate::peripheral::Peripheral;
use crate::{Computed, LeaCommand, Peripherals};
use brownout_isa::Width;
use brownout_units::{Address, Cycles};
use std::sync::Arc;

/// One step that comes before the CPU's next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transfer {
    /// DMA moves an item.
    Dma(DmaItem),
    /// The flash controller changes a byte or a word.
    Flash(Output),
    /// The flash controller holds the CPU until the next event.
    Hold,
    /// LEA reads its operands.
    Compute(LeaCommand),
    /// LEA writes a word of its results.
    Result(Output),
}

/// One item for DMA to move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DmaItem {
    /// Where it is read.
    pub source: Address,
    /// Where it is written.
    pub destination: Address,
    /// How much is read.
    pub source_width: Width,
    /// How much is written.
    pub destination_width: Width,
    /// How long the CPU is halted.
    pub cycles: Cycles,
}

/// The middle of a DMA block: items that differ only in their addresses and set no flag, so that
/// they can be moved in bulk.
#[derive(Clone, Copy, Debug)]
pub struct DmaMiddle {
    /// The number of items.
    pub items: u16,
    /// How far the source and the destination move with each.
    pub steps: [i32; 2],
}

/// A value that a peripheral puts in memory. It takes one cycle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Output {
    /// Where it is written.
    pub address: Address,
    /// Whether it is a byte or a word.
    pub width: Width,
    /// The value.
    pub value: u16,
    /// The bits that are garbage instead, as they are while flash is changing.
    pub torn: u16,
}

impl Peripherals {
    /// What is done on the bus before the CPU does anything more.
    #[inline]
    pub fn next_transfer(&self) -> Option<Transfer> {
        self.state.transfer
    }

    /// Whether the flash controller holds the CPU, so that not even a checkpoint can begin.
    #[inline]
    pub fn holds_cpu(&self) -> bool {
        matches!(
            self.state.transfer,
            Some(Transfer::Flash(_) | Transfer::Hold)
        )
    }

    /// Completes the transfer `done`, even if an event has since put another transfer first.
    pub fn finish_transfer(&mut self, done: Transfer) {
        self.record.interactions += 1;
        let state = Arc::make_mut(&mut self.state);
        let id = match done {
            Transfer::Dma(_) => Id::DMA,
            Transfer::Flash(_) | Transfer::Hold => Id::FLASH,
            Transfer::Compute(_) | Transfer::Result(_) => Id::LEA,
        };
        let model = state.modules.get_mut(id);
        if model.finish_transfer() {
            state.transfer = model.transfer();
        } else {
            self.adjust(|_| {});
        }
    }

    /// The middle of the DMA block in progress, starting with the next transfer, which has to be
    /// DMA's.
    #[inline]
    pub fn dma_middle(&self) -> Option<DmaMiddle> {
        self.state.modules.dma.middle()
    }

    /// Counts `items` of that middle as moved.
    pub fn finish_dma_middle(&mut self, items: u16) {
        self.record.interactions += u64::from(items);
        let state = Arc::make_mut(&mut self.state);
        state.modules.mark_changed(Id::DMA);
        state.modules.dma.finish_middle(items);
        state.transfer = state.modules.dma.transfer();
    }

    /// LEA has read its operands, and `computed` this.
    pub fn finish_computing(&mut self, computed: Computed, now: Cycles) {
        self.record.interactions += 1;
        if computed.is_unmodelled() {
            self.note_unmodelled_in(Id::LEA, crate::models::LEA_COMMAND_OFFSET);
        }
        self.record.caveats.note(crate::Caveat::Lea, true);
        self.change(now, |state, _| {
            state.modules.mark_changed(Id::LEA);
            state.modules.lea.take(computed);
        });
    }
}
