//! An I2C EEPROM of the 24 series.
//!
//! A write begins at the stop. It rewrites the whole page, as Microchip's datasheets say, so a failure can tear
//! the bytes beside those that were sent.

use super::Contents;
use super::chip::{Chip, Context, SILENT};
use super::contents::Change;
use brownout_units::{Time, hash_of};
use std::collections::BTreeMap;

/// The longest write cycle in the datasheets of the series.
pub(super) const WRITE_TIME: Time = Time(5_000_000);

#[derive(Clone, Hash)]
pub(super) struct Eeprom {
    contents: Contents,
    page: u32,
    write_time: Time,
    volatile: Volatile,
}

#[derive(Clone, Default, Hash)]
struct Volatile {
    /// Where the next byte is read or written.
    pointer: u32,
    /// The part of a new pointer that has arrived, and how many bytes that is.
    address: (u32, u32),
    /// What is to be written, by its offset in the page.
    data: BTreeMap<u32, u8>,
    change: Option<Change>,
}

fn address_bytes(size: u32) -> u32 {
    if size > 2048 { 2 } else { 1 }
}

/// How many I2C addresses a chip of this size takes, since they carry the top bits of the memory
/// address.
pub(super) fn addresses(size: u32) -> u16 {
    (size >> (8 * address_bytes(size))).max(1) as u16
}

/// The usual size of a page.
pub(super) fn page(size: u32) -> u32 {
    match size {
        ..=256 => 8,
        257..=2048 => 16,
        2049..=8192 => 32,
        8193..=32768 => 64,
        32769..=65536 => 128,
        _ => 256,
    }
}

impl Eeprom {
    pub fn new(contents: Contents, page: u32, write_time: Time) -> Self {
        Self {
            contents,
            page,
            write_time,
            volatile: Volatile::default(),
        }
    }
}

impl Chip for Eeprom {
    fn begin(&mut self, block: u16, _context: &mut Context) {
        self.volatile.address = (block.into(), 0);
        self.volatile.data.clear();
    }

    fn transfer(&mut self, byte: Option<u8>, context: &mut Context) -> u8 {
        let (state, size) = (&mut self.volatile, self.contents.size());
        let Some(byte) = byte else {
            return self.contents.read_on(&mut state.pointer, context);
        };
        let (address, count) = state.address;
        if count < address_bytes(size) {
            state.address = (address << 8 | u32::from(byte), count + 1);
            state.pointer = state.address.0 % size;
        } else {
            state.data.insert(state.pointer % self.page, byte);
            state.pointer = state.pointer / self.page * self.page + (state.pointer + 1) % self.page;
        }
        SILENT
    }

    fn end(&mut self, context: &mut Context) {
        let state = &mut self.volatile;
        let (data, start) = (
            std::mem::take(&mut state.data),
            state.pointer / self.page * self.page,
        );
        state.address = (0, 0);
        if !data.is_empty() {
            let new = |offset| data.get(&offset).copied();
            context.begin_change(
                state.change.insert(self.contents.replace(
                    "writing the page at",
                    start..start + self.page,
                    new,
                )),
                self.write_time,
            );
        }
    }

    fn finish(&mut self, _context: &mut Context) {
        self.volatile.change = None;
    }

    fn lose_power(&mut self, tear_seed: u64) {
        if let Some(change) = std::mem::take(&mut self.volatile).change {
            change.tear(&mut self.contents, tear_seed);
        }
    }

    fn fingerprint(&self) -> u64 {
        hash_of(self)
    }

    fn contents(&self) -> Option<&Contents> {
        Some(&self.contents)
    }
}
