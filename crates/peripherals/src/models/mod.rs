//! The models, and which of them a device file's entry stands for.

mod aes;
mod analog;
mod backup;
mod clock_system;
mod crc;
mod dma;
mod flash;
mod fram;
mod lea;
mod mpu;
mod multiplier;
mod port;
mod power;
mod rtc;
mod serial;
mod system;
mod timer;
mod watchdog;

pub use analog::adc_code;
pub(crate) use analog::{Adc, Comparator, Reference};
pub(crate) use clock_system::ClockSystem;
pub use crc::{CrcRegister, crc_after, reversed};
pub(crate) use dma::Dma;
pub(crate) use flash::FlashController;
pub(crate) use fram::FramController;
pub(crate) use lea::{COMMAND_OFFSET as LEA_COMMAND_OFFSET, Lea};
pub use lea::{Computed, LeaCommand};
pub(crate) use mpu::Mpu;
pub(crate) use multiplier::Multiplier;
pub(crate) use power::PowerModule;
pub(crate) use serial::Serial;
pub(crate) use system::{Consequence, SFR_OFFSET, System};
pub(crate) use watchdog::Watchdog;

use crate::peripheral::Peripheral;
use brownout_device::{Device, Model};

/// The families of parts, whose modules of one name differ in details.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Generation {
    X1,
    X2,
    Fr57,
    Fr59,
    Fr2,
}

impl Generation {
    /// Tells the family by its clock system, which differs in each.
    pub(crate) fn of(device: &Device) -> Self {
        let has = |model| device.peripherals.iter().any(|it| it.model == Some(model));
        match () {
            _ if has(Model::BasicClock) => Self::X1,
            _ if has(Model::BasicClockPlus) || has(Model::ClassicSfr) => Self::X2,
            _ if has(Model::CsFr57) => Self::Fr57,
            _ if has(Model::CsFll) || has(Model::SysFr2) => Self::Fr2,
            _ => Self::Fr59,
        }
    }

    pub(crate) fn is_classic(self) -> bool {
        matches!(self, Self::X1 | Self::X2)
    }
}

macro_rules! models {
    ($($name:ident($model:ty),)*) => {
        /// A model that the others reach only through wires.
        #[derive(Clone, Debug, Hash)]
        pub(crate) enum Module {
            $($name($model),)*
        }

        impl Module {
            #[inline]
            pub(crate) fn get(&self) -> &dyn Peripheral {
                match self {
                    $(Self::$name(model) => model,)*
                }
            }

            #[inline]
            pub(crate) fn get_mut(&mut self) -> &mut dyn Peripheral {
                match self {
                    $(Self::$name(model) => model,)*
                }
            }
        }
    };
}

models! {
    Port(port::Port),
    Timer(timer::Timer),
    Serial(Serial),
    Calendar(rtc::Calendar),
    Counter(rtc::Counter),
    Backup(backup::BackupRam),
    Crc16(crc::Crc16),
    Crc32(crc::Crc32),
    Aes(aes::Aes),
}

impl Module {
    /// The model of `entry`, unless it is one that [`Modules`](crate::modules::Modules) has by
    /// name.
    pub(crate) fn new(entry: &brownout_device::Peripheral, generation: Generation) -> Option<Self> {
        let model = entry.model?;
        Some(match model.job() {
            Model::Port => Self::Port(port::Port::new(entry)),
            Model::TimerA => Self::Timer(timer::Timer::new(entry, generation)),
            Model::EusciA => Self::Serial(Serial::new(model, entry)),
            _ if model == Model::RtcCounter => Self::Counter(rtc::Counter::new()),
            Model::RtcB => Self::Calendar(rtc::Calendar::new(model == Model::RtcC)),
            Model::BackupRam => Self::Backup(backup::BackupRam::default()),
            Model::Crc16 => Self::Crc16(crc::Crc16::new()),
            Model::Crc32 => Self::Crc32(crc::Crc32::new()),
            Model::Aes256 => Self::Aes(aes::Aes::default()),
            _ => return None,
        })
    }
}
