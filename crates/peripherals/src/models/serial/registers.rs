//! The registers of each family's serial port, mapped to those of an eUSCI_A.

use super::{
    COMPLETE, LOOPBACK, MASTER, Mode, PARITY, READY, RECEIVED, RESET, SEVEN_BITS, SYNCHRONOUS,
    Serial, TWO_STOP_BITS, VARIANT, i2c,
};
use crate::models::SFR_OFFSET;
use crate::peripheral::{Peripheral, WriteError};
use crate::store::{Store, field};
use brownout_device::Model;
use brownout_isa::Width;

/// In UCAxIRCTL.
const INFRARED: u16 = 1;
/// In UCAxCTLW0 of a UART: it sends a break, and it takes only addresses.
const BREAK_AND_DORMANT: u16 = 0xa;

impl Serial {
    /// The offset that an eUSCI_A has the register at.
    pub(super) fn as_a(&self, offset: u16) -> u16 {
        match offset {
            8 if self.is_b() => 0xa,
            0xa if self.is_b() => 4,
            0x1a..=0x1e if self.is_b() => offset + 8,
            0x2a..=0x2e => offset - 0x10,
            _ => offset,
        }
    }

    /// The pending flag that the vector register shows, and its value there.
    pub(super) fn vector(&self) -> Option<(u16, u16)> {
        let order: &[_] = if self.mode() == Mode::I2c {
            &i2c::VECTOR_VALUES
        } else {
            &[(RECEIVED, 2), (READY, 4), (4, 6), (COMPLETE, 8)]
        };
        order
            .iter()
            .copied()
            .find(|(flag, _)| self.flags & self.enables & flag != 0)
    }

    pub(super) fn register(&self, offset: u16) -> u16 {
        match offset {
            0 => self.control,
            6 => self.rate,
            8 => self.modulation,
            0xa if self.mode() == Mode::I2c && self.model == Model::UsciB => {
                self.bus.status() | (self.flags & i2c::REFUSED) >> 2
            }
            0xa if self.mode() == Mode::I2c => self.bus.status(),
            0xa => self.status | u16::from(self.is_busy()),
            0xc => self.received.into(),
            0xe => self.written.into(),
            0x1a => self.enables,
            0x1c => self.flags,
            0x1e => self.vector().map_or(0, |(_, value)| value),
            0x32 if self.model == Model::Usart => {
                self.others[0x19] & !1 | u16::from(!self.is_busy())
            }
            other => self.others[usize::from(other / 2)],
        }
    }

    pub(super) fn set_register(&mut self, offset: u16, store: Store) -> Result<(), WriteError> {
        match offset {
            0 => return self.configure(store.onto(self.control)),
            6 => store.apply(&mut self.rate),
            8 => store.apply(&mut self.modulation),
            // UCNACKIFG is in the older port's status register.
            0xa if self.mode() == Mode::I2c && self.model == Model::UsciB => {
                self.flags =
                    self.flags & !i2c::REFUSED | store.onto(self.register(0xa)) << 2 & i2c::REFUSED;
            }
            0xa => self.status = store.onto(self.status) & 0xfe,
            0xe if self.is_on() && store.mask & 0xff != 0 => {
                self.buffer = Some(store.value as u8);
                self.written = store.value as u8;
                self.flags &= !READY;
            }
            0xc | 0xe => {}
            0x1a => store.apply(&mut self.enables),
            0x1c => store.apply(&mut self.flags),
            0x1e if self.mode() == Mode::Spi => self.was_read(store.offset, Width::Word),
            0x1e => self.flags = 0,
            0x12 if self.model == Model::EusciA && store.value & INFRARED != 0 => {
                return Err(WriteError::Unmodelled);
            }
            other => {
                store.apply(&mut self.others[usize::from(other / 2)]);
                if self.model == Model::Usart {
                    return self.configure(self.usart_control());
                }
            }
        }
        Ok(())
    }

    /// UxCTL and UxTCTL, as the bits of UCAxCTLW0.
    fn usart_control(&self) -> u16 {
        let (control, transmit) = (self.others[0x18], self.others[0x19]);
        let bit = |from: u16, to: u16| if control & from != 0 { to } else { 0 };
        let frame = if control & 4 != 0 {
            SYNCHRONOUS | bit(2, MASTER)
        } else {
            bit(0x20, TWO_STOP_BITS) | bit(0x80, PARITY)
        };
        bit(1, RESET) | frame | (SEVEN_BITS - bit(0x10, SEVEN_BITS)) | field(transmit, 0x30) << 6
    }

    fn configure(&mut self, control: u16) -> Result<(), WriteError> {
        let (was_on, before) = (self.is_on(), self.control);
        // UCSYNC always reads 1 on an eUSCI_B in I2C mode.
        let is_i2c = self.model == Model::EusciB && control & VARIANT == VARIANT;
        self.control = control | if is_i2c { SYNCHRONOUS } else { 0 };
        if self.mode() == Mode::I2c {
            self.bus.note_requests(before, self.control);
        }
        if !self.is_on() {
            self.status &= LOOPBACK;
            (self.buffer, self.task, self.arrival, self.bus) =
                (None, None, None, i2c::Bus::default());
            self.flags = if self.mode() == Mode::I2c { 0 } else { READY };
            self.enables &= if was_on { 0 } else { u16::MAX };
        }
        let is_slave = self.mode() != Mode::Uart && control & MASTER == 0;
        let is_automatic =
            self.mode() == Mode::Uart && control & (VARIANT | BREAK_AND_DORMANT) != 0;
        WriteError::unless_modelled(!self.is_on() || !(is_slave || is_automatic))
    }

    /// Whether an eUSCI has an interrupt enabled while UCSWRST is set. SLAU367P, 30.3.15, says that
    /// UCSWRST resets the enables, but not whether it holds them so, and published firmware relies
    /// on their being kept.
    pub(super) fn is_enabled_in_reset(&self) -> bool {
        !self.is_on()
            && matches!(self.model, Model::EusciA | Model::EusciB)
            && self.enables & (RECEIVED | READY) != 0
    }

    /// Whether one of the bits `flags` of the SFRs is this port's.
    pub(crate) fn has_flag_in_sfr(&self, flags: u16) -> bool {
        self.sfr_shift.is_some_and(|shift| flags >> shift & 3 != 0)
    }

    /// `word`, the SFR at `offset`, with this port's bits in it.
    pub(crate) fn show_in_sfr(&self, offset: u16, word: u16) -> u16 {
        let offset = offset - SFR_OFFSET;
        match (self.sfr_shift, offset) {
            (Some(shift), 0 | 2) => {
                let own = if offset == 0 {
                    self.enables
                } else {
                    self.flags
                };
                word & !(3 << shift) | (own & 3) << shift
            }
            _ => word,
        }
    }

    pub(crate) fn write_sfr(&mut self, store: Store) {
        if let (Some(shift), 0 | 2) = (self.sfr_shift, store.offset - SFR_OFFSET) {
            let own = Store {
                value: store.value >> shift & 3,
                mask: store.mask >> shift & 3,
                ..store
            };
            own.apply(if store.offset == SFR_OFFSET {
                &mut self.enables
            } else {
                &mut self.flags
            });
        }
    }
}
