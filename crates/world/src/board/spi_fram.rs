//! An SPI FRAM, with the commands of Infineon's FM25V and Fujitsu's MB85RS families.
//!
//! Each byte is written whole as its last bit arrives, so a failure leaves a first part of a write.

use super::Contents;
use super::chip::{Chip, Context, SILENT};
use brownout_units::{Time, hash_of};
use std::sync::Arc;

const WRITE_STATUS: u8 = 0x01;
const WRITE: u8 = 0x02;
const READ: u8 = 0x03;
const WRITE_DISABLE: u8 = 0x04;
const READ_STATUS: u8 = 0x05;
const WRITE_ENABLE: u8 = 0x06;
const FAST_READ: u8 = 0x0b;
const READ_ID: u8 = 0x9f;
const SLEEP: u8 = 0xb9;

/// In the status register: WPEN and the two block-protect bits, which are non-volatile.
const PROTECTION: u8 = 0x8c;

/// From the fall of the select to the first command after sleep.
const RECOVERY: Time = Time(400_000);

#[derive(Clone, Hash)]
pub(super) struct SpiFram {
    contents: Contents,
    id: Arc<[u8]>,
    protection: u8,
    volatile: Volatile,
}

#[derive(Clone, Default, Hash)]
struct Volatile {
    may_write: bool,
    is_asleep: bool,
    /// Whether the chip was still waking when it was selected, and so ignores the transaction.
    is_ignoring: bool,
    command: Option<u8>,
    /// The bytes after the command, counted only as far as that matters.
    count: u8,
    address: u32,
}

impl SpiFram {
    pub fn new(contents: Contents, id: &[u8]) -> Self {
        Self {
            contents,
            id: id.into(),
            protection: 0,
            volatile: Volatile::default(),
        }
    }

    fn address_bytes(&self) -> u8 {
        if self.contents.size() > 1 << 16 { 3 } else { 2 }
    }

    /// Whether the block-protect bits cover `address`. They protect the top quarter, the top half
    /// or everything.
    fn is_protected(&self, address: u32) -> bool {
        let quarters = [0, 1, 2, 4][usize::from(self.protection >> 2 & 3)];
        address >= self.contents.size() / 4 * (4 - quarters)
    }
}

impl Chip for SpiFram {
    fn begin(&mut self, _block: u16, context: &mut Context) {
        let was_asleep = std::mem::take(&mut self.volatile.is_asleep);
        context.work = was_asleep.then_some(RECOVERY);
        self.volatile.is_ignoring = was_asleep || context.is_busy;
    }

    fn transfer(&mut self, byte: Option<u8>, context: &mut Context) -> u8 {
        let (byte, address_bytes) = (byte.unwrap_or(SILENT), self.address_bytes());
        let is_writable = self.volatile.may_write && !self.is_protected(self.volatile.address);
        let state = &mut self.volatile;
        let Some(command) = state.command else {
            state.command = (!state.is_ignoring).then_some(byte);
            return SILENT;
        };
        let count = state.count;
        state.count = (count + 1).min(self.id.len().max(4) as u8);
        match command {
            READ_STATUS => return self.protection | u8::from(state.may_write) << 1,
            READ_ID if !self.id.is_empty() => {
                return self.id.get(usize::from(count)).copied().unwrap_or(SILENT);
            }
            WRITE_STATUS if state.may_write && count == 0 => {
                self.protection = byte & PROTECTION;
                context.world.count_exchange();
            }
            READ | FAST_READ | WRITE if count < address_bytes => {
                state.address = (state.address << 8 | u32::from(byte)) % self.contents.size();
            }
            FAST_READ if count == address_bytes => {}
            READ | FAST_READ => return self.contents.read_on(&mut state.address, context),
            WRITE if is_writable => {
                self.contents.write(state.address, byte);
                context.change = Some(("writing", state.address..state.address + 1));
                state.address = (state.address + 1) % self.contents.size();
            }
            _ => {}
        }
        SILENT
    }

    fn end(&mut self, context: &mut Context) {
        let Volatile {
            mut may_write,
            command,
            ..
        } = self.volatile;
        match command {
            Some(WRITE_ENABLE) => may_write = true,
            Some(WRITE_DISABLE | WRITE | WRITE_STATUS) => may_write = false,
            Some(READ_ID) if self.id.is_empty() => {
                context.refuse("the command 0x9f with no `id` in the config")
            }
            None | Some(READ | FAST_READ | READ_STATUS | READ_ID | SLEEP) => {}
            Some(other) => context.refuse(&format!("the command {other:#04x}")),
        }
        self.volatile = Volatile {
            may_write,
            is_asleep: command == Some(SLEEP),
            ..Volatile::default()
        };
    }

    fn lose_power(&mut self, _tear_seed: u64) {
        self.volatile = Volatile::default();
    }

    fn fingerprint(&self) -> u64 {
        hash_of(self)
    }

    fn contents(&self) -> Option<&Contents> {
        Some(&self.contents)
    }
}
