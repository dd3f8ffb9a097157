//! What each register of a peripheral is to the program.

use brownout_device::{Device, Model};
use brownout_isa::Width;
use brownout_machine::Machine;
use brownout_units::{Address, Span};
use brownout_world::{Pin, Unit};

/// The families of peripheral whose loss shows in the same way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Family {
    /// With its number, as [`Pin`] has it.
    Port(u8),
    Serial(Unit),
    Timer,
    Adc,
    Comparator,
    Reference,
    Clock,
    Power,
    Multiplier,
    Crc,
    Dma,
    Other,
}

/// Offsets in the newest design of each family.
pub(super) mod at {
    pub(crate) const PORT_IN: u16 = 0;
    pub(crate) const PORT_OUT: u16 = 2;
    pub(crate) const PORT_DIRECTION: u16 = 4;
    pub(crate) const PORT_PULLS: u16 = 6;
    pub(crate) const PORT_SELECT: [u16; 2] = [0xa, 0xc];
    pub(crate) const RECEIVED: u16 = 0xc;
    pub(crate) const TRANSMIT: u16 = 0xe;
    pub(crate) const ADC_CHANNELS: u16 = 0x20;
    pub(crate) const ADC_RESULTS: u16 = 0x60;
    pub(crate) const COMPARATOR_OUTPUT: u16 = 2;
    pub(crate) const COMPARATOR_FLAGS: [u16; 2] = [0xc, 0xe];
    pub(crate) const TIMER_CLOCKING: [u16; 2] = [0, 0x20];
    pub(crate) const SECOND_OPERANDS: [u16; 3] = [8, 0x20, 0x22];
    pub(crate) const MULTIPLIER_CONTROL: u16 = 0x2c;
    /// The first channel, and the distance to each next one.
    pub(crate) const DMA_CHANNEL: u16 = 0x10;
    /// From the channel's control word, as is the size.
    pub(crate) const DMA_DESTINATION: u16 = 6;
    pub(crate) const DMA_SIZE: u16 = 0xa;

    pub(crate) fn is_first_operand(offset: u16) -> bool {
        matches!(offset, 0..=6 | 0x10..=0x1e)
    }

    pub(crate) fn is_product(offset: u16) -> bool {
        matches!(offset, 0xa..=0xe | 0x24..=0x2a)
    }
}

/// One register.
#[derive(Clone, Debug)]
pub(super) struct Slot {
    pub(super) name: String,
    pub(super) span: Span,
    pub(super) offset: u16,
    pub(super) family: Family,
    /// Its peripheral's place in the device.
    pub(super) peripheral: usize,
    /// The bits that the program sets up, as against flags and data.
    pub(super) settings: u16,
}

/// The registers of a device, in order of address.
pub(super) struct Slots(Vec<Slot>);

fn family(name: &str, model: Model) -> Family {
    use Model::*;
    match model {
        Port | ClassicPort => {
            let number = name.get(1..).and_then(|digits| digits.parse().ok());
            Family::Port(number.unwrap_or(Pin::PORT_J))
        }
        EusciA | EusciB | UsciA | UsciB | Usart => Family::Serial(Unit::new(name)),
        TimerA | TimerB => Family::Timer,
        Adc12B => Family::Adc,
        CompE => Family::Comparator,
        RefA => Family::Reference,
        Cs | CsFll | BasicClock | BasicClockPlus => Family::Clock,
        Pmm => Family::Power,
        Mpy | Mpy32 => Family::Multiplier,
        Crc16 | Crc32 => Family::Crc,
        Dma => Family::Dma,
        _ => Family::Other,
    }
}

/// SLAU367P has the bits, in the chapter of each family.
fn settings(family: Family, name: &str, offset: u16) -> u16 {
    let is_status = ["IV", "IFG", "BUF", "STAT", "STATW", "IFG1", "IFG2"]
        .iter()
        .any(|end| name.ends_with(end));
    match (family, offset) {
        _ if is_status
            || matches!(name, "CSCTL0" | "WDTCTL" | "PMMCTL0")
            || name.starts_with("ADC12IFG") =>
        {
            0
        }
        (Family::Port(_), at::PORT_IN)
        | (Family::Timer, 0x10)
        | (Family::Adc, at::ADC_RESULTS..) => 0,
        // Less the bits that start and stop a transfer.
        (Family::Serial(_), 0) => 0xffe1,
        (Family::Timer, 0) => 0xfffa,
        (Family::Timer, 2..0x10) => 0xf9f0,
        (Family::Adc, 0 | 2) | (Family::Comparator, at::COMPARATOR_OUTPUT) => 0xfffe,
        (Family::Comparator, 0xc) => 0xff00,
        (Family::Reference, _) => 0x00ff,
        (Family::Dma, 0x10..) if offset.is_multiple_of(0x10) => 0xfff7,
        _ => 0xffff,
    }
}

impl Family {
    /// Whether its set-up shows other than in what the program computes.
    pub(super) fn faces_outside(self) -> bool {
        !matches!(self, Self::Multiplier | Self::Crc | Self::Other)
    }
}

impl Slot {
    pub(super) fn peek(&self, machine: &Machine) -> u16 {
        let width = [Width::Byte, Width::Word][usize::from(self.span.length > 1)];
        machine
            .peripherals()
            .peek(self.span.start, width, machine.now())
    }

    pub(super) fn enables_interrupts(&self) -> bool {
        let name = self.name.trim_end_matches(char::is_numeric);
        ["IE", "IER", "CCTL"].iter().any(|end| name.ends_with(end))
    }

    pub(super) fn locks_pins(&self) -> bool {
        self.name == "PM5CTL0"
    }

    pub(super) fn routes_pins(&self) -> bool {
        matches!(self.family, Family::Port(_)) && at::PORT_SELECT.contains(&self.offset)
    }

    pub(super) fn controls_a_transfer(&self) -> bool {
        self.family == Family::Dma && self.offset > 0 && self.offset.is_multiple_of(at::DMA_CHANNEL)
    }

    /// Whether a write makes a multiplier or a CRC unit forget what it has computed.
    pub(super) fn starts_afresh(&self) -> bool {
        self.name.contains("INIRES") || matches!(&*self.name, "MPY" | "MPYS" | "MPY32L" | "MPYS32L")
    }

    /// Whether a write makes what was in `other` of no account.
    pub(super) fn replaces(&self, other: &Self) -> bool {
        self.peripheral == other.peripheral
            && match self.family {
                Family::Multiplier => {
                    at::is_first_operand(other.offset) == at::is_first_operand(self.offset)
                }
                Family::Crc => self.starts_afresh(),
                _ => false,
            }
    }
}

impl Slots {
    pub(super) fn new(device: &Device) -> Self {
        let mut slots = Vec::new();
        for (peripheral, unit) in device.peripherals.iter().enumerate() {
            let Some(family) = unit.model.map(|model| family(&unit.name, model)) else {
                continue;
            };
            slots.extend(unit.registers.iter().map(|register| {
                let shift = 8 * (register.offset % 2);
                let settings = settings(family, &register.name, register.offset & !1) >> shift;
                let settings = if register.is_byte {
                    settings & 0xff
                } else {
                    settings
                };
                Slot {
                    name: register.name.clone(),
                    span: register.span(),
                    offset: register.offset,
                    family,
                    peripheral,
                    settings,
                }
            }));
        }
        slots.sort_by_key(|slot| slot.span.start);
        Self(slots)
    }

    pub(super) fn all(&self) -> &[Slot] {
        &self.0
    }

    /// The places of the registers that `span` touches: a word can be two ports' bytes.
    pub(super) fn meeting(&self, span: Span) -> std::ops::Range<usize> {
        if self
            .0
            .last()
            .is_none_or(|last| last.span.end() <= span.start)
        {
            return 0..0;
        }
        let first = self.0.partition_point(|slot| slot.span.end() <= span.start);
        first
            ..first
                + self.0[first..]
                    .iter()
                    .take_while(|slot| slot.span.start < span.end())
                    .count()
    }

    /// The address of the register at `offset` in the peripheral of `slot`.
    pub(super) fn beside(&self, slot: &Slot, offset: u16) -> Option<Address> {
        let is_it = |other: &&Slot| (other.peripheral, other.offset) == (slot.peripheral, offset);
        self.0.iter().find(is_it).map(|other| other.span.start)
    }
}
