//! The CRC generators: CRC-CCITT, and the module that has CRC-32 beside another of those.

use crate::store::Store;

const CCITT: u32 = 0x1021;
const ISO_3309: u32 = 0x04c1_1db7;

/// One left-shifting register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Crc16(u16);

/// Shifts the bytes that `store` carries into the top of `register`, the low one first.
fn feed(register: u32, polynomial: u32, store: Store, from_lowest_bit: bool) -> u32 {
    let lanes = store
        .value
        .to_le_bytes()
        .into_iter()
        .zip(store.mask.to_le_bytes());
    lanes
        .filter(|&(_, mask)| mask != 0)
        .fold(register, |register, (byte, _)| {
            let byte = if from_lowest_bit {
                byte.reverse_bits()
            } else {
                byte
            };
            (0..8).fold(register ^ u32::from(byte) << 24, |crc, _| {
                crc << 1 ^ ((crc >> 31) * polynomial)
            })
        })
}

impl Crc16 {
    pub(crate) const fn new() -> Self {
        Self(0xffff)
    }

    pub(crate) fn peek(self, offset: u16) -> u16 {
        match offset {
            4 => self.0,
            6 => self.0.reverse_bits(),
            _ => 0,
        }
    }

    /// CRCDI takes each byte from its lowest bit, and CRCDIRB from its highest.
    pub(crate) fn write(&mut self, store: Store) {
        match store.offset {
            0 | 2 => {
                self.0 = (feed(
                    u32::from(self.0) << 16,
                    CCITT << 16,
                    store,
                    store.offset == 0,
                ) >> 16) as u16
            }
            4 => store.apply(&mut self.0),
            _ => {}
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Crc32 {
    register: u32,
    ccitt: Crc16,
}

impl Crc32 {
    pub(crate) const fn new() -> Self {
        Self {
            register: u32::MAX,
            ccitt: Crc16::new(),
        }
    }

    /// The offset in [`Crc16`] of the register that is at `offset` here.
    fn ccitt_offset(offset: u16) -> u16 {
        match offset {
            0x10 => 0,
            0x16 => 2,
            0x18 => 4,
            _ => 6,
        }
    }

    pub(crate) fn peek(&self, offset: u16) -> u16 {
        match offset {
            8 => self.register as u16,
            0xa => (self.register >> 16) as u16,
            0xc => (self.register.reverse_bits() >> 16) as u16,
            0xe => self.register.reverse_bits() as u16,
            0x10.. => self.ccitt.peek(Self::ccitt_offset(offset)),
            _ => 0,
        }
    }

    pub(crate) fn write(&mut self, store: Store) {
        match store.offset {
            0..=6 => self.register = feed(self.register, ISO_3309, store, store.offset < 4),
            8 | 0xa => {
                self.register = store.onto_word(self.register.into(), store.index() - 4) as u32
            }
            0x10.. => self.ccitt.write(Store {
                offset: Self::ccitt_offset(store.offset),
                ..store
            }),
            _ => {}
        }
    }
}
