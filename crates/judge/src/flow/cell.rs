//! Numbers each byte of the registers and of memory, and each flag, so that one table can shadow
//! them all.

use brownout_isa::{Register, RegisterSet};
use brownout_units::{Address, Span};
use std::ops::Range;

/// The number of one byte or flag.
pub type Cell = u32;

/// The bytes of a 20-bit register.
pub const LANES: u32 = 3;

/// The flags, in the order of their cells.
pub const FLAGS: [RegisterSet; 4] = [
    RegisterSet::C,
    RegisterSet::Z,
    RegisterSet::N,
    RegisterSet::V,
];

/// The cells of the registers and the flags.
pub const CPU: Range<Cell> = 0..FIRST_FLAG + FLAGS.len() as Cell;

/// The registers that have cells, as a bit mask: SP and the general registers.
const IN_CELLS: u16 = 0xfff2;

const FIRST_FLAG: Cell = 16 * LANES;

/// The cells of the writes that a runtime holds back, two for each write.
pub const HELD: Range<Cell> = CPU.end..CPU.end + 64;

/// The cells of memory. The numbers between [`HELD`] and these are free for other uses.
pub const MEMORY: Range<Cell> = 0x100..0x100 + Address::SPACE;

/// The cells of `register`. The flags are not among those of SR.
#[inline]
pub fn of_register(register: Register) -> Range<Cell> {
    let first = register.index() as Cell * LANES;
    first..first + LANES
}

/// The cell of the flag with this index in [`FLAGS`].
#[inline]
pub fn of_flag(index: usize) -> Cell {
    FIRST_FLAG + index as Cell
}

/// The cells of the registers and flags in `set`. PC and the rest of SR are in no cell.
#[inline]
pub fn of_set(set: RegisterSet) -> impl Iterator<Item = Cell> {
    let (mut registers, mut cells) = (set.register_bits() & IN_CELLS, 0u64);
    while registers != 0 {
        cells |= 0b111 << (LANES * registers.trailing_zeros());
        registers &= registers - 1;
    }
    for (index, flag) in FLAGS.into_iter().enumerate() {
        cells |= u64::from(set.intersects(flag)) << of_flag(index);
    }
    std::iter::from_fn(move || {
        let cell = (cells != 0).then_some(cells.trailing_zeros());
        cells &= cells.wrapping_sub(1);
        cell
    })
}

/// The cell of the byte at `address`.
#[inline]
pub fn of_address(address: Address) -> Cell {
    MEMORY.start + address.0
}

/// The cells of `span`.
#[inline]
pub fn of_span(span: Span) -> Range<Cell> {
    of_address(span.start)..of_address(span.end())
}

/// The address of `cell`, if it is in memory.
pub fn address(cell: Cell) -> Option<Address> {
    MEMORY.contains(&cell).then(|| Address(cell - MEMORY.start))
}
