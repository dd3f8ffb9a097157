//! The values of one path, by location. A location with no entry still has its initial value.

use crate::cells::{Cells, Location};
use crate::values::Term;
use brownout_isa::{Register, RegisterSet};
use brownout_judge::flow::cell;
use brownout_units::{Address, Span, hash_of};
use std::ops::Range;

/// The words of memory.
pub(crate) const MEMORY: Range<Location> = 0..Address::SPACE / 2;

/// r0 to r15, of which only the general ones are used, and then C, Z, N and V.
pub(crate) const REGISTERS: Range<Location> = MEMORY.end..MEMORY.end + 20;
pub(crate) const FLAGS: Location = REGISTERS.start + 16;

/// The data in peripherals: ADC results, CRC and multiplier registers, and the bytes in serial
/// ports.
pub(crate) const CARRIED: Range<Location> = 0x8_0100..0x8_0200;

/// The exit code, and what has been sent in this interval.
pub(crate) const RESULTS: Range<Location> = 0x8_1000..1 << 20;
pub(crate) const EXIT_CODE: Location = RESULTS.start;

pub(crate) type Registers = [Option<Term>; 20];

#[derive(Clone, Default)]
pub(crate) struct State {
    pub(crate) registers: Registers,
    pub(crate) cells: Cells,
}

pub(crate) fn of_address(address: Address) -> Location {
    address.0 / 2
}

pub(crate) fn address(location: Location) -> Option<Address> {
    MEMORY.contains(&location).then(|| Address(2 * location))
}

pub(crate) fn of_register(register: Register) -> Location {
    REGISTERS.start + register.index() as u32
}

/// The words that `span` touches.
pub(crate) fn touched(span: Span) -> Range<Location> {
    span.start.0 / 2..span.end().0.div_ceil(2)
}

/// The words that `span` covers completely.
pub(crate) fn filled(span: Span) -> Range<Location> {
    span.start.0.div_ceil(2)..span.end().0 / 2
}

impl State {
    #[inline]
    pub(crate) fn get(&self, location: Location) -> Option<Term> {
        match REGISTERS.contains(&location) {
            true => self.registers[(location - REGISTERS.start) as usize],
            false => self.cells.get(location),
        }
    }

    #[inline]
    pub(crate) fn set(&mut self, location: Location, term: Option<Term>) {
        match REGISTERS.contains(&location) {
            true => self.registers[(location - REGISTERS.start) as usize] = term,
            false => self.cells.set(location, term),
        }
    }

    /// Where the two differ, the registers first.
    pub(crate) fn differences(&self, other: &Self) -> Vec<Location> {
        let registers = REGISTERS.filter(|&it| self.get(it) != other.get(it));
        registers
            .chain(self.cells.differences(&other.cells, 0..RESULTS.end))
            .collect()
    }

    pub(crate) fn hash(&self) -> u64 {
        hash_of(&(self.registers, self.cells.hash()))
    }

    /// Forgets all registers and flags but those in `kept`.
    pub(crate) fn keep_registers(&mut self, kept: RegisterSet) {
        let all = (0..16)
            .map(|it| RegisterSet::of(Register::new(it)))
            .chain(cell::FLAGS);
        for (value, register) in self.registers.iter_mut().zip(all) {
            value.take_if(|_| !kept.intersects(register));
        }
    }
}
