//! DMA's blocks within plain memory, moved through the gates.

use super::access::{Refusal, cell, is_open};
use crate::memory::gates::{IS_FRAM, SPACE};
use crate::meter::{Meter, Metering};
use crate::{AccessKind, Machine};
use brownout_isa::Width;
use brownout_peripherals::DmaItem;
use brownout_units::Cycles;

/// The most items in one pass, so that the meter's counts cannot overflow.
const MOST_ITEMS: u64 = 0x1000;

/// Of the `length` bytes from `index` on, those in the first groups of four whose gates are all
/// open.
#[inline(always)]
fn open_length(cells: &[u8; 2 * SPACE], index: usize, length: usize, kind: AccessKind) -> usize {
    let (gates, all) = (
        &cells[SPACE + index..],
        u32::from_le_bytes([kind.gate(); 4]),
    );
    let groups = gates[..length.min(gates.len())].as_chunks().0.iter();
    4 * groups
        .take_while(|&&it| u32::from_le_bytes(it) & all == all)
        .count()
}

impl Machine {
    /// Moves the items from `item` on that surely end by `deadline`, and says whether there were
    /// any.
    pub(crate) fn copy(&mut self, mut item: DmaItem, deadline: Cycles) -> bool {
        let Some(middle) = self.peripherals.dma_middle() else {
            return false;
        };
        let (wait_states, mut moved) = (Cycles(self.wait_states()), 0);
        loop {
            let in_time = (deadline - self.state.now).0 / (item.cycles + wait_states * 2).0;
            let count = in_time.min((middle.items - moved).into()).min(MOST_ITEMS) as u16;
            let (done, refusal) = match self.is_metered() {
                true => self.move_items::<Meter>(&mut item, middle.steps, count),
                false => self.move_items::<()>(&mut item, middle.steps, count),
            };
            let state = &mut self.state;
            state.now += item.cycles * done.into() + wait_states * state.meter.stalls().into();
            state.activity += state.meter.take();
            moved += done;
            if count == 0 || refusal.is_some_and(|it| !self.admit(it, self.state.cpu.pc())) {
                break;
            }
        }
        if moved > 0 {
            self.peripherals.finish_dma_middle(moved);
            self.state.turn = None;
        }
        moved > 0
    }

    /// Moves up to `count` items. Gives their number, and the access that met a closed gate if one
    /// did.
    fn move_items<M: Metering>(
        &mut self,
        item: &mut DmaItem,
        steps: [i32; 2],
        count: u16,
    ) -> (u16, Option<Refusal>) {
        let (cells, mut meter) = (&mut *self.memory.cells.0, M::from(self.state.meter));
        let DmaItem {
            mut source,
            mut destination,
            source_width,
            destination_width,
            ..
        } = *item;
        let (mut done, mut refusal) = (0, None);
        let size = source_width.bytes() as usize;
        if source_width == destination_width && steps == [size as i32; 2] {
            let (from, to) = (
                cell(source.0, source_width),
                cell(destination.0, source_width),
            );
            let mut length = usize::from(count) * size;
            if to > from {
                // Later items would read what earlier ones have written.
                length = length.min(to - from);
            }
            length = open_length(cells, from, length, AccessKind::Read);
            length = open_length(cells, to, length, AccessKind::Write);
            cells.copy_within(from..from + length, to);
            for at in (0..length).step_by(size).filter(|_| M::COUNTS) {
                meter.read((from + at) as u32, cells[SPACE + from + at] & IS_FRAM != 0);
                meter.write((to + at) as u32, cells[SPACE + to + at] & IS_FRAM != 0);
            }
            [source, destination] = [source, destination].map(|it| it.offset(length as i32));
            done = (length / size) as u16;
        }
        while done < count {
            if !is_open(cells, source.0, source_width, AccessKind::Read.gate()) {
                refusal = Some(Refusal::of(source.0, source_width, AccessKind::Read));
                break;
            } else if !is_open(
                cells,
                destination.0,
                destination_width,
                AccessKind::Write.gate(),
            ) {
                refusal = Some(Refusal::of(
                    destination.0,
                    destination_width,
                    AccessKind::Write,
                ));
                break;
            }
            let (from, to) = (
                cell(source.0, source_width),
                cell(destination.0, destination_width),
            );
            let high = if source_width == Width::Word {
                cells[from + 1]
            } else {
                0
            };
            cells[to] = cells[from];
            if destination_width == Width::Word {
                cells[to + 1] = high;
            }
            meter.read(from as u32, cells[SPACE + from] & IS_FRAM != 0);
            meter.write(to as u32, cells[SPACE + to] & IS_FRAM != 0);
            (source, destination, done) = (
                source.offset(steps[0]),
                destination.offset(steps[1]),
                done + 1,
            );
        }
        (item.source, item.destination) = (source, destination);
        meter.keep_in(&mut self.state.meter);
        (done, refusal)
    }
}
