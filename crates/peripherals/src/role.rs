//! What each register is to the program, as its model says.

use crate::CrcRegister;
use crate::map::Target;
use crate::models::Multiplier;
use crate::modules::Modules;
use crate::peripheral::Peripheral;
use brownout_device::Device;
use brownout_units::Span;
use brownout_world::Unit;

/// The kinds of peripheral, grouped by how the loss of their state shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    /// A port, with the number that its pins have.
    Port(u8),
    /// A UART, SPI or I2C port.
    Serial(Unit),
    /// Timer_A or Timer_B.
    Timer,
    /// A converter.
    Adc,
    /// A comparator.
    Comparator,
    /// The voltage reference.
    Reference,
    /// The clock system.
    Clock,
    /// Power management.
    Power,
    /// The multiplier.
    Multiplier,
    /// A CRC generator.
    Crc,
    /// AES or LEA.
    Accelerator,
    /// The DMA controller.
    Dma,
    /// Any other.
    Other,
}

impl Family {
    /// Whether all that it does is to compute results from operands.
    pub fn computes(self) -> bool {
        matches!(self, Self::Multiplier | Self::Crc | Self::Accelerator)
    }

    /// Whether its set-up has effects other than on what the program computes.
    pub fn faces_outside(self) -> bool {
        !self.computes() && self != Self::Other
    }
}

/// What a register is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Set-up that has no role of its own.
    Control,
    /// Flags, counts and vector values.
    Status,
    /// Interrupt enables.
    InterruptEnables,
    /// The source and the divider of a timer's clock.
    Clocking,
    /// The cause of the last reset.
    ResetCause,
    /// The levels of a port's pins.
    Pins,
    /// The levels that a port drives.
    PinOutputs,
    /// Which of a port's pins are outputs.
    PinDirections,
    /// Which of a port's pins have pull resistors.
    PinPulls,
    /// Which of a port's pins are given to other peripherals.
    PinRouting,
    /// The flags that edges on a port's pins set.
    PinFlags,
    /// The register with LOCKLPM5.
    PinLock,
    /// The byte that a serial port has received.
    Received,
    /// The byte that a serial port is to send.
    Transmitted,
    /// The converter's result with this number.
    Conversion(u8),
    /// The choice of channel for the converter's result with this number.
    ConversionControl(u8),
    /// The register with the comparator's output.
    ComparatorOutput,
    /// The flags that edges of the comparator's output set.
    ComparatorFlags,
    /// The multiplier's first operand.
    FirstOperand {
        /// Whether the product replaces the result, rather than being added to it.
        starts_afresh: bool,
    },
    /// The multiplier's second operand.
    SecondOperand,
    /// The multiplier's result.
    Product,
    /// The multiplier's mode.
    MultiplierControl,
    /// A register of the CRC unit with this number, which is below 3.
    Crc(u8, CrcRegister),
    /// Data or a command for an accelerator to work on.
    Operand,
    /// The control register of the DMA channel with this number.
    TransferControl(u8),
    /// A word of a DMA channel's source address.
    TransferSource(u8),
    /// The low or the high word of a DMA channel's destination address.
    TransferDestination {
        /// The channel.
        channel: u8,
        /// Whether it is the high word.
        is_high: bool,
    },
    /// The number of items that a DMA channel moves.
    TransferSize(u8),
}

impl Role {
    /// The DMA channel that it belongs to.
    pub fn dma_channel(self) -> Option<u8> {
        match self {
            Self::TransferControl(channel)
            | Self::TransferSource(channel)
            | Self::TransferDestination { channel, .. }
            | Self::TransferSize(channel) => Some(channel),
            _ => None,
        }
    }

    /// A register with this role, of which only the bits in `settings` are set-up.
    pub(crate) const fn with(self, settings: u16) -> Purpose {
        Purpose {
            role: self,
            settings,
        }
    }

    /// A register with this role, all of whose bits are set-up.
    pub(crate) const fn setting(self) -> Purpose {
        self.with(u16::MAX)
    }

    /// A register with this role, none of whose bits is set-up.
    pub(crate) const fn data(self) -> Purpose {
        self.with(0)
    }
}

/// What one register word is for.
#[derive(Clone, Copy)]
pub(crate) struct Purpose {
    pub role: Role,
    /// The bits that the program sets up, as against flags and data.
    pub settings: u16,
}

/// One modelled register of a part.
#[derive(Clone, Debug)]
pub struct Register {
    /// TI's name for it.
    pub name: String,
    /// Its bytes.
    pub span: Span,
    /// Its peripheral's place in the device.
    pub peripheral: usize,
    /// That peripheral's kind.
    pub family: Family,
    /// What it is for.
    pub role: Role,
    /// The bits that the program sets up, as against flags and data.
    pub settings: u16,
}

/// The modelled registers of `device`, in order of address.
pub fn registers(device: &Device) -> Vec<Register> {
    let ((modules, targets), multiplier) = (Modules::new(device), Multiplier::default());
    let mut all = Vec::new();
    for (peripheral, (unit, target)) in device.peripherals.iter().zip(targets).enumerate() {
        let model: &dyn Peripheral = match target {
            Target::Module(id) => modules.get(id),
            Target::Multiplier => &multiplier,
            Target::Unnamed | Target::Unmodelled => continue,
        };
        all.extend(unit.registers.iter().map(|register| {
            let Purpose { role, settings } = model.purpose(register.offset & !1);
            Register {
                name: register.name.clone(),
                span: register.span(),
                peripheral,
                family: model.family(),
                role,
                settings: match register.is_byte {
                    true => settings >> (8 * (register.offset % 2)) & 0xff,
                    false => settings,
                },
            }
        }));
    }
    all.sort_by_key(|register| register.span.start);
    all
}
