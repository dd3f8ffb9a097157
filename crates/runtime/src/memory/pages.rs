//! ManagedState's paging: a page of SRAM is loaded from its home in FRAM when it is first used, and
//! saved only if it is dirty. The sizes are from `config.h` in UoS-EEC/iclib.
//!
//! The machine's memory always shows what the program sees. So the model restores every page at a
//! boot, and pays for each at its first use.

use crate::{Access, Decision, Device, Mechanism, PowerFailed, Program, UnknownPlace, Wants};
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

const PAGE_BYTES: u32 = 128;
const MOST_DIRTY: usize = 20;

/// One instruction can read two operands and write a third, and any of them can lie across two
/// pages.
const MOST_LOADS: usize = 4;
const MOST_DIRTIED: usize = 2;

#[derive(Clone, Default, Hash)]
pub(crate) struct Pages {
    sram: Arc<[Range<u32>]>,
    /// The numbers of the pages that have been written to their homes in FRAM.
    stored: BTreeSet<u32>,
    /// The stored pages that have yet to be loaded in this charge.
    absent: BTreeSet<u32>,
    /// The dirty pages, oldest first.
    dirty: Vec<u32>,
    /// The cycles to copy one page.
    copy: u64,
}

fn page_of(access: &Access) -> u32 {
    access.bytes().start / PAGE_BYTES
}

impl Pages {
    fn bytes(&self, page: u32) -> impl Iterator<Item = Range<u32>> {
        let (start, end) = (page * PAGE_BYTES, (page + 1) * PAGE_BYTES);
        self.sram
            .iter()
            .map(move |it| it.start.max(start)..it.end.min(end))
    }

    fn write_oldest_home(&mut self, device: &mut Device) -> Result<(), PowerFailed> {
        device.spend(self.copy)?;
        let page = self.dirty.remove(0);
        self.bytes(page).for_each(|bytes| device.back_up(bytes));
        self.stored.insert(page);
        Ok(())
    }
}

impl Mechanism for Pages {
    fn wants(&mut self, program: &Program) -> Result<Wants, UnknownPlace> {
        self.sram = program.sram().into();
        self.copy = program.costs().copy_in_loop * u64::from(PAGE_BYTES / 2);
        Ok(Wants {
            reads: program.sram(),
            writes: program.sram(),
            ..Wants::default()
        })
    }

    fn hears(&self, access: &Access) -> bool {
        match access.is_write() {
            true => !self.dirty.contains(&page_of(access)),
            false => self.absent.contains(&page_of(access)),
        }
    }

    fn after_read(&mut self, device: &mut Device, access: &Access) -> Result<(), PowerFailed> {
        device.spend(self.copy * u64::from(self.absent.remove(&page_of(access))))
    }

    fn before_write(
        &mut self,
        device: &mut Device,
        write: &Access,
    ) -> Result<Decision, PowerFailed> {
        self.after_read(device, write)?;
        if self.dirty.len() == MOST_DIRTY {
            self.write_oldest_home(device)?;
        }
        self.dirty.push(page_of(write));
        Ok(Decision::Continue)
    }

    fn before_save(&mut self, device: &mut Device) -> Result<(), PowerFailed> {
        while !self.dirty.is_empty() {
            self.write_oldest_home(device)?;
        }
        Ok(())
    }

    fn lose_power(&mut self) {
        self.dirty.clear();
        self.absent.clone_from(&self.stored);
    }

    fn recover(&mut self, device: &mut Device) -> Result<(), PowerFailed> {
        let stored = self.stored.iter().flat_map(|&page| self.bytes(page));
        stored.for_each(|bytes| device.put_back(bytes));
        Ok(())
    }

    fn longest_save(&self) -> u64 {
        self.copy * (self.absent.len().min(MOST_LOADS) + MOST_DIRTIED + self.dirty.len()) as u64
    }
}
