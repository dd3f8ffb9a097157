//! The CRC generators: CRC-CCITT, and the module that has CRC-32 beside another of those.
//!
//! Each is one left-shifting register. That of CRC-CCITT is the top half of a word of 32 bits.

use crate::peripheral::{Peripheral, WriteError};
use crate::role::{Family, Purpose, Role};
use crate::store::Store;
use brownout_isa::{Numbers, Values};

const CCITT: u32 = 0x1021 << 16;
const ISO_3309: u32 = 0x04c1_1db7;

/// What a register of a generator is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CrcRegister {
    /// A register that takes data.
    Data {
        /// The generator's polynomial, in the top bits.
        polynomial: u32,
        /// Whether each byte enters from its lowest bit.
        from_lowest_bit: bool,
        /// Whether the high byte of a word enters first.
        from_high_byte: bool,
    },
    /// A register that holds a word of the result.
    Result {
        /// Which word: 0 for the low one, 1 for the high one.
        word: u8,
        /// Whether its bits are reversed. It cannot be written then.
        is_reversed: bool,
    },
}

/// `word`, with the order of its bits reversed.
#[inline]
pub fn reversed<V: Values>(v: V, word: V::Word) -> V::Word {
    let swaps = [
        (1, 0x5555_5555),
        (2, 0x3333_3333),
        (4, 0x0f0f_0f0f),
        (8, 0x00ff_00ff),
        (16, 0xffff),
    ];
    swaps.into_iter().fold(word, |word, (shift, mask)| {
        v.or(
            v.left(v.masked(word, mask), shift),
            v.masked(v.right(word, shift), mask),
        )
    })
}

/// `register`, once `byte` has been shifted into its top.
#[inline]
pub fn crc_after<V: Values>(
    v: V,
    register: V::Word,
    polynomial: u32,
    byte: V::Word,
    from_lowest_bit: bool,
) -> V::Word {
    let entering = if from_lowest_bit {
        reversed(v, byte)
    } else {
        v.left(byte, 24)
    };
    (0..8).fold(v.xor(register, entering), |crc, _| {
        v.xor(v.left(crc, 1), v.when(v.has(crc, 1 << 31), polynomial))
    })
}

impl CrcRegister {
    /// What this register reads as, if the generator's result is `result`.
    fn read(self, result: u32) -> u16 {
        match self {
            Self::Data { .. } => 0,
            Self::Result {
                word,
                is_reversed: false,
            } => (result >> (16 * word)) as u16,
            Self::Result { word, .. } => ((result >> (16 * word)) as u16).reverse_bits(),
        }
    }

    /// The generator's result after `store` to this register.
    fn write(self, result: u32, store: Store) -> u32 {
        match self {
            Self::Data {
                polynomial,
                from_lowest_bit,
                from_high_byte,
            } => {
                let order = if from_high_byte {
                    u16::to_be_bytes
                } else {
                    u16::to_le_bytes
                };
                let shift = if polynomial == CCITT { 16 } else { 0 };
                let lanes = order(store.value).into_iter().zip(order(store.mask));
                let bytes = lanes
                    .filter(|&(_, mask)| mask != 0)
                    .map(|(byte, _)| byte.into());
                bytes.fold(result << shift, |it, byte| {
                    crc_after(Numbers, it, polynomial, byte, from_lowest_bit)
                }) >> shift
            }
            Self::Result {
                word,
                is_reversed: false,
            } => store.onto_word(result.into(), word.into()) as u32,
            Self::Result { .. } => result,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Crc16(u16);

impl Crc16 {
    pub(crate) const fn new() -> Self {
        Self(0xffff)
    }

    /// CRCDI takes each byte from its lowest bit, and CRCDIRB from its highest.
    fn register(offset: u16) -> CrcRegister {
        match offset {
            0 | 2 => CrcRegister::Data {
                polynomial: CCITT,
                from_lowest_bit: offset == 0,
                from_high_byte: false,
            },
            _ => CrcRegister::Result {
                word: 0,
                is_reversed: offset != 4,
            },
        }
    }
}

impl Peripheral for Crc16 {
    fn family(&self) -> Family {
        Family::Crc
    }

    fn purpose(&self, offset: u16) -> Purpose {
        Role::Crc(0, Self::register(offset)).setting()
    }

    fn write_is_local(&self, _offset: u16) -> bool {
        true
    }

    fn peek(&self, offset: u16) -> u16 {
        Self::register(offset).read(self.0.into())
    }

    fn write(&mut self, store: Store) -> Result<(), WriteError> {
        self.0 = Self::register(store.offset).write(self.0.into(), store) as u16;
        Ok(())
    }
}

/// The result of CRC-32, and that of CRC-CCITT.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Crc32([u32; 2]);

impl Crc32 {
    pub(crate) const fn new() -> Self {
        Self([u32::MAX, 0xffff])
    }

    fn register(offset: u16) -> CrcRegister {
        match offset {
            0..=6 => CrcRegister::Data {
                polynomial: ISO_3309,
                from_lowest_bit: offset < 4,
                from_high_byte: false,
            },
            8 | 0xa => CrcRegister::Result {
                word: u8::from(offset == 0xa),
                is_reversed: false,
            },
            // All 32 bits are reversed, so the low word shows at the higher address.
            0xc | 0xe => CrcRegister::Result {
                word: u8::from(offset == 0xc),
                is_reversed: true,
            },
            0x10 => Crc16::register(0),
            // Its byte register is the word's high byte (SLAU367P, table 16-1).
            0x16 => CrcRegister::Data {
                polynomial: CCITT,
                from_lowest_bit: false,
                from_high_byte: true,
            },
            0x18 => Crc16::register(4),
            _ => Crc16::register(6),
        }
    }
}

impl Peripheral for Crc32 {
    fn family(&self) -> Family {
        Family::Crc
    }

    fn purpose(&self, offset: u16) -> Purpose {
        Role::Crc(1 + u8::from(offset >= 0x10), Self::register(offset)).setting()
    }

    fn write_is_local(&self, _offset: u16) -> bool {
        true
    }

    fn peek(&self, offset: u16) -> u16 {
        Self::register(offset).read(self.0[usize::from(offset >= 0x10)])
    }

    fn write(&mut self, store: Store) -> Result<(), WriteError> {
        let result = &mut self.0[usize::from(store.offset >= 0x10)];
        *result = Self::register(store.offset).write(*result, store);
        Ok(())
    }
}
