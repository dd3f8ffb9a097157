//! Vectors in LEA's address space.
//!
//! A LEA address has 16 bits and counts 32-bit cells, so it is a byte address divided by four.

use crate::number::{Format, Number};
use crate::{Ram, Refusal};

/// The cells of LEA's own ROM that DSPLib names, low word first.
fn constant(cell: u16) -> Option<[u16; 2]> {
    match cell {
        0xa000 => Some([0, 0]),
        0xac00 => Some([0x7fff, 0x7fff]),
        0xb000 => Some([0x8000, 0x8000]),
        0xe000 => Some([0, 0x8000]),
        _ => None,
    }
}

/// The place of a 16-bit word.
#[derive(Clone, Copy)]
pub(crate) struct Word {
    cell: u16,
    high: bool,
}

impl Word {
    /// The word that is `offset` words after the start of `cell`.
    pub fn at(cell: u16, offset: u16) -> Self {
        Self {
            cell: cell.wrapping_add(offset / 2),
            high: offset % 2 == 1,
        }
    }

    fn byte_address(self) -> u32 {
        4 * u32::from(self.cell) + 2 * u32::from(self.high)
    }

    pub fn read(self, ram: &mut dyn Ram) -> Result<u16, Refusal> {
        match constant(self.cell) {
            Some(words) => Ok(words[usize::from(self.high)]),
            None => ram.read(self.byte_address()).ok_or(Refusal::OutOfRange),
        }
    }

    fn write(self, ram: &mut dyn Ram, value: u16) -> Result<(), Refusal> {
        let written = ram.write(self.byte_address(), value);
        written.then_some(()).ok_or(Refusal::OutOfRange)
    }
}

/// Where the elements of an operand are. Its length belongs to the command.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Vector {
    pub format: Format,
    start: u16,
    /// Cells from one element to the next, or from one pair to the next for real Q15.
    step: u16,
    /// The address bits that stepping may change.
    mask: u16,
}

impl Vector {
    /// Consecutive elements from the cell `start`.
    pub fn new(format: Format, start: u16) -> Self {
        Self {
            format,
            start,
            step: format.words().div_ceil(2),
            mask: u16::MAX,
        }
    }

    /// Sets the step. A step of 0 repeats one cell. Addresses wrap, so a step can be negative.
    pub fn with_step(self, step: u16) -> Self {
        Self { step, ..self }
    }

    /// Makes a ring of the aligned block of `mask + 1` cells in which the vector starts.
    pub fn with_mask(self, mask: u16) -> Self {
        Self { mask, ..self }
    }

    /// The place of the `word`th word of an element.
    fn word(self, index: u32, word: u16) -> Word {
        let (steps, word) = match self.format {
            Format::Q15 => (index / 2, (index % 2) as u16),
            _ => (index, word),
        };
        let distance = (steps as u16).wrapping_mul(self.step);
        let cell = (self.start & !self.mask) | (self.start.wrapping_add(distance) & self.mask);
        Word::at(cell, word)
    }

    pub fn get(self, ram: &mut dyn Ram, index: u32) -> Result<Number, Refusal> {
        let mut read = |word| self.word(index, word).read(ram);
        let short = |word: u16| i128::from(word.cast_signed());
        let long = |low: u16, high: u16| (short(high) << 16) | i128::from(low);
        Ok(match self.format {
            Format::Q15 => Number::real(short(read(0)?)),
            Format::Q31 => Number::real(long(read(0)?, read(1)?)),
            Format::ComplexQ15 => Number::new(short(read(0)?), short(read(1)?)),
            Format::ComplexQ31 => Number::new(long(read(0)?, read(1)?), long(read(2)?, read(3)?)),
        })
    }

    /// Stores `value`, saturated.
    pub fn set(self, ram: &mut dyn Ram, index: u32, value: Number) -> Result<(), Refusal> {
        let Number { re, im } = self.format.saturate(value);
        let words = if self.format.is_long() {
            [re, re >> 16, im, im >> 16]
        } else {
            [re, im, 0, 0]
        };
        (0..self.format.words())
            .zip(words)
            .try_for_each(|(word, bits)| self.word(index, word).write(ram, bits as u16))
    }
}
