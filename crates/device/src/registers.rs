//! A register, and a short way to list those of a model.

use brownout_units::{Address, Span};

/// One register of a peripheral.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Register {
    /// TI's name for it.
    pub name: String,
    /// Its first byte.
    pub address: Address,
    /// Whether it is one byte wide rather than two.
    pub is_byte: bool,
    /// Its offset in the newest design of its peripheral, so that one model serves every layout.
    pub offset: u16,
}

impl Register {
    /// Its bytes.
    pub fn span(&self) -> Span {
        Span::new(self.address, if self.is_byte { 1 } else { 2 })
    }
}

/// The address of a register that exists only where the device file places it.
pub(crate) const UNPLACED: Address = Address(u32::MAX);

/// Collects registers. In a name, `*` stands for the peripheral's and `#` for a channel's number.
pub(crate) struct Layout<'a> {
    instance: &'a str,
    pub(crate) base: u32,
    pub(crate) registers: Vec<Register>,
}

impl<'a> Layout<'a> {
    pub(crate) fn new(instance: &'a str, base: Address) -> Self {
        Self {
            instance,
            base: base.0,
            registers: Vec::new(),
        }
    }

    /// Adds word registers, each with its place in this peripheral and its offset in the newest
    /// design.
    pub(crate) fn moved(&mut self, names: &str, places: &[(u16, u16)]) {
        for (name, &(place, offset)) in names.split_whitespace().zip(places) {
            self.add(name, self.at(place), false, offset);
        }
    }

    pub(crate) fn add(&mut self, name: &str, address: Address, is_byte: bool, offset: u16) {
        let name = name.replace('*', self.instance);
        self.registers.push(Register {
            name,
            address,
            is_byte,
            offset,
        });
    }

    fn at(&self, offset: u16) -> Address {
        Address(self.base + u32::from(offset))
    }

    /// Registers `step` bytes apart, where `-` is a gap.
    pub(crate) fn spaced(&mut self, first: u16, step: usize, is_byte: bool, names: &str) {
        for (offset, name) in (first..).step_by(step).zip(names.split_whitespace()) {
            if name != "-" {
                self.add(name, self.at(offset), is_byte, offset);
            }
        }
    }

    pub(crate) fn words(&mut self, first: u16, names: &str) {
        self.spaced(first, 2, false, names);
    }

    pub(crate) fn channels(&mut self, first: u16, step: u16, count: u8, names: &str) {
        for n in 0..u16::from(count) {
            self.words(first + step * n, &names.replace('#', &n.to_string()));
        }
    }

    /// Consecutive byte registers of an older design, each with its offset in the newest.
    pub(crate) fn bytes(&mut self, names: &str, offsets: &[u16]) {
        for ((place, name), &offset) in (0..).zip(names.split_whitespace()).zip(offsets) {
            self.add(name, self.at(place), true, offset);
        }
    }

    pub(crate) fn port(&mut self, has_interrupts: bool) {
        self.spaced(0, 2, true, "*IN *OUT *DIR *REN - *SEL0 *SEL1 - - - - *SELC");
        if has_interrupts {
            self.spaced(0x18, 2, true, "*IES *IE *IFG");
            self.add(
                "*IV",
                self.at(if self.base % 2 == 1 { 0x1D } else { 0x0E }),
                false,
                0x0E,
            );
        }
    }

    pub(crate) fn classic_port(&mut self, has_interrupts: bool) {
        if has_interrupts {
            self.bytes(
                "*IN *OUT *DIR *IFG *IES *IE *SEL",
                &[0, 2, 4, 0x1C, 0x18, 0x1A, 0x0A],
            );
        } else {
            self.bytes("*IN *OUT *DIR *SEL", &[0, 2, 4, 0x0A]);
        }
        self.add("*REN", UNPLACED, true, 6);
        self.add("*SEL2", UNPLACED, true, 0x0C);
    }
}

/// Registers that only have names: bytes below 0x100, as the bus has them, and words above.
pub(crate) fn unmodelled(base: Address, names: &str) -> Vec<Register> {
    let mut layout = Layout::new("", base);
    let is_byte = base.0 < 0x100;
    layout.spaced(0, if is_byte { 1 } else { 2 }, is_byte, names);
    layout.registers
}
