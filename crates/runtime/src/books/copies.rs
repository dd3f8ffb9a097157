//! Words that live in SRAM for a while, away from their homes in FRAM.
//!
//! The machine's memory shows each word's latest value, wherever that is. An access that is sent to
//! the other memory gets what that really holds, and a failure leaves only what FRAM holds.

use brownout_analysis::Target;
use brownout_machine::Machine;
use brownout_units::{Address, Span, hash_of};
use rustc_hash::FxHashMap;

#[derive(Clone, Default)]
pub(super) struct Copies {
    sram: FxHashMap<Address, u8>,
    /// What FRAM holds, where SRAM has been written since.
    pub(super) stale: FxHashMap<Address, u8>,
}

/// The value of `span`, from `byte` of each address and its byte of `value`.
fn map_bytes(span: Span, value: u16, mut byte: impl FnMut(Address, u8) -> u8) -> u16 {
    let mut bytes = value.to_le_bytes();
    for (address, value) in span.addresses().zip(&mut bytes) {
        *value = byte(address, *value);
    }
    u16::from_le_bytes(bytes)
}

impl Copies {
    /// A hash of which bytes each memory holds, and of any copy that is not the latest value.
    pub(super) fn fingerprint(&self, machine: &Machine) -> [u64; 2] {
        let copies = self.sram.iter().map(|(&address, &copy)| {
            hash_of(&(
                address,
                Some(copy).filter(|&it| it != machine.memory().byte(address)),
            ))
        });
        [
            copies.fold(0, u64::wrapping_add),
            self.stale.keys().map(hash_of).fold(0, u64::wrapping_add),
        ]
    }

    /// What `target` holds of `span`. SRAM that has not been written in this boot is never right.
    pub(super) fn read(&self, target: Target, span: Span, latest: u16) -> u16 {
        map_bytes(span, latest, |address, latest| match target {
            Target::Sram => self.sram.get(&address).copied().unwrap_or(!latest),
            Target::Fram => self.stale.get(&address).copied().unwrap_or(latest),
        })
    }

    pub(super) fn load(&mut self, span: Span, value: u16) {
        self.sram.extend(span.addresses().zip(value.to_le_bytes()));
    }

    pub(super) fn write_sram(&mut self, span: Span, latest: u16, new: u16) {
        map_bytes(span, latest, |address, latest| {
            *self.stale.entry(address).or_insert(latest)
        });
        self.load(span, new);
    }

    /// Keeps a copy in SRAM up to date, if there is one.
    pub(super) fn write_through(&mut self, span: Span, new: u16) {
        for (address, byte) in span.addresses().zip(new.to_le_bytes()) {
            self.sram.entry(address).and_modify(|copy| *copy = byte);
        }
    }

    /// Gives what FRAM held.
    pub(super) fn write_fram(&mut self, span: Span, latest: u16) -> u16 {
        map_bytes(span, latest, |address, latest| {
            self.stale.remove(&address).unwrap_or(latest)
        })
    }

    pub(super) fn lose_power(&mut self, machine: &mut Machine) {
        self.sram.clear();
        for (address, byte) in self.stale.drain() {
            machine.store(address, &[byte]);
        }
    }
}
