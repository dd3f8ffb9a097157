//! An SPI NOR flash, with the commands that Winbond's W25Q family shares with most others.
//!
//! A program or an erase begins as the select rises. Meanwhile the chip answers only for its status.

use super::Contents;
use super::chip::{Chip, Context, SILENT};
use super::contents::Change;
use brownout_units::{Time, hash_of};
use std::sync::Arc;

const WRITE_STATUS: u8 = 0x01;
const PROGRAM: u8 = 0x02;
const READ: u8 = 0x03;
const WRITE_DISABLE: u8 = 0x04;
const READ_STATUS: u8 = 0x05;
const WRITE_ENABLE: u8 = 0x06;
const FAST_READ: u8 = 0x0b;
const ERASE_SECTOR: u8 = 0x20;
const READ_SECOND_STATUS: u8 = 0x35;
const ERASE_HALF_BLOCK: u8 = 0x52;
const ERASE_ALL: [u8; 2] = [0x60, 0xc7];
const READ_ID: u8 = 0x9f;
const RELEASE: u8 = 0xab;
const POWER_DOWN: u8 = 0xb9;
const ERASE_BLOCK: u8 = 0xd8;

const ADDRESS_BYTES: u8 = 3;
const PAGE: u32 = 256;
pub(super) const SECTOR: u32 = 4096;
const BLOCK: u32 = 1 << 16;

/// The W25Q16JV's typical times to program a page and to erase a sector.
pub(super) const TIMES: [Time; 2] = [Time(400_000), Time(45_000_000)];

#[derive(Clone, Hash)]
pub(super) struct SpiFlash {
    contents: Contents,
    id: Arc<[u8]>,
    /// To program a page, and to erase a sector.
    times: [Time; 2],
    volatile: Volatile,
}

#[derive(Clone, Default, Hash)]
struct Volatile {
    may_write: bool,
    is_asleep: bool,
    change: Option<Change>,
    transaction: Transaction,
}

#[derive(Clone, Default, Hash)]
struct Transaction {
    /// The command, and whether the chip obeys it.
    command: Option<(u8, bool)>,
    /// The bytes after the command, counted only as far as that matters.
    count: u8,
    address: u32,
    /// What is to be programmed; empty until the first byte of data.
    page: Vec<u8>,
}

impl SpiFlash {
    pub fn new(contents: Contents, id: &[u8], times: [Time; 2]) -> Self {
        Self {
            contents,
            id: id.into(),
            times,
            volatile: Volatile::default(),
        }
    }

    /// The bytes that `command` erases, and how long that takes. The times keep the W25Q16JV's ratios.
    fn erasure(&self, command: u8, count: u8) -> Option<(u32, Time)> {
        let thirds = |count: u64| Time((self.times[1] * count).0 / 3);
        let size = self.contents.size();
        match (command, count) {
            (ERASE_SECTOR, ADDRESS_BYTES) => Some((SECTOR, self.times[1])),
            (ERASE_HALF_BLOCK, ADDRESS_BYTES) => Some((size.min(BLOCK / 2), thirds(8))),
            (ERASE_BLOCK, ADDRESS_BYTES) => Some((size.min(BLOCK), thirds(10))),
            (_, 0) if ERASE_ALL.contains(&command) => {
                Some((size, thirds(10) * size.div_ceil(BLOCK).into()))
            }
            _ => None,
        }
    }
}

impl Chip for SpiFlash {
    fn begin(&mut self, _block: u16, _context: &mut Context) {}

    fn transfer(&mut self, byte: Option<u8>, context: &mut Context) -> u8 {
        let (byte, state) = (byte.unwrap_or(SILENT), &mut self.volatile);
        let open = &mut state.transaction;
        let Some((command, is_heeded)) = open.command else {
            let is_heeded = match state.is_asleep {
                true => byte == RELEASE,
                false => !context.is_busy || matches!(byte, READ_STATUS | READ_SECOND_STATUS),
            };
            open.command = Some((byte, is_heeded));
            return SILENT;
        };
        let count = open.count;
        open.count = (count + 1).min(self.id.len().max(4) as u8);
        match command {
            _ if !is_heeded => {}
            READ_STATUS => return u8::from(context.is_busy) | u8::from(state.may_write) << 1,
            READ_SECOND_STATUS => return 0,
            READ_ID => return self.id.get(usize::from(count)).copied().unwrap_or(SILENT),
            RELEASE if count >= ADDRESS_BYTES => return self.contents.size().ilog2() as u8 - 1,
            WRITE_STATUS if byte & 0xfc != 0 => context.refuse("a status that protects blocks"),
            _ if count < ADDRESS_BYTES => {
                open.address = (open.address << 8 | u32::from(byte)) % self.contents.size()
            }
            FAST_READ if count == ADDRESS_BYTES => {}
            READ | FAST_READ => return self.contents.read_on(&mut open.address, context),
            PROGRAM => {
                open.page.resize(PAGE as usize, 0xff);
                open.page[(open.address % PAGE) as usize] = byte;
                open.address = open.address / PAGE * PAGE + (open.address + 1) % PAGE;
            }
            _ => {}
        }
        SILENT
    }

    fn end(&mut self, context: &mut Context) {
        let Transaction {
            command,
            count,
            address,
            page,
        } = std::mem::take(&mut self.volatile.transaction);
        let Some((command, true)) = command else {
            return;
        };
        let (erasure, state) = (self.erasure(command, count), &mut self.volatile);
        match (command, erasure) {
            (WRITE_ENABLE, _) => state.may_write = true,
            (WRITE_DISABLE | WRITE_STATUS, _) => state.may_write = false,
            (POWER_DOWN | RELEASE, _) => state.is_asleep = command == POWER_DOWN,
            (PROGRAM, _) if state.may_write && !page.is_empty() => {
                context.begin_change(
                    state
                        .change
                        .insert(self.contents.program(address / PAGE * PAGE, &page)),
                    self.times[0],
                );
            }
            (_, Some((size, duration))) if state.may_write => {
                let start = address / size * size;
                let change = self
                    .contents
                    .replace("erasing", start..start + size, |_| Some(0xff));
                context.begin_change(state.change.insert(change), duration);
            }
            (PROGRAM | READ | FAST_READ | READ_STATUS | READ_SECOND_STATUS | READ_ID, _)
            | (ERASE_SECTOR | ERASE_HALF_BLOCK | ERASE_BLOCK, _) => {}
            _ if ERASE_ALL.contains(&command) => {}
            _ => context.refuse(&format!("the command {command:#04x}")),
        }
    }

    fn finish(&mut self, _context: &mut Context) {
        (self.volatile.change, self.volatile.may_write) = (None, false);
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
