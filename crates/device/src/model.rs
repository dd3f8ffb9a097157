//! The kinds of peripheral that are modelled.

use schemars::JsonSchema;
use serde::Deserialize;
use std::ops::RangeInclusive;

/// A peripheral's design, by TI's name for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Model {
    /// The interrupt enables and flags of the system.
    Sfr,
    /// Those of the x1xx and x2xx families, which also serve their serial ports.
    ClassicSfr,
    /// Reset causes and non-maskable interrupts.
    Sys,
    /// The same with the FRAM write protection of the FR2xx family.
    SysFr2,
    /// Power management.
    Pmm,
    /// The FRAM controller.
    Frctl,
    /// The FRAM controller with write protection.
    FrctlA,
    /// The memory protection unit.
    Mpu,
    /// The watchdog.
    WdtA,
    /// The watchdog of the x1xx and x2xx families.
    Wdt,
    /// The clock system of the FR5xx and FR6xx families.
    Cs,
    /// The clock system of the FR2xx family, with its frequency-locked loop.
    CsFll,
    /// The basic clock module of the x1xx family.
    BasicClock,
    /// The basic clock module of the x2xx family.
    BasicClockPlus,
    /// Eight pins.
    Port,
    /// Eight pins of the x1xx and x2xx families.
    ClassicPort,
    /// Timer_A.
    TimerA,
    /// Timer_B.
    TimerB,
    /// The calendar clock.
    RtcB,
    /// The calendar clock with a key and a counter mode.
    RtcC,
    /// The real-time counter of the FR2xx family.
    RtcCounter,
    /// The 16-bit multiplier.
    Mpy,
    /// The 32-bit multiplier.
    Mpy32,
    /// The DMA controller.
    Dma,
    /// The CRC-CCITT generator.
    Crc16,
    /// The CRC-32 and CRC-CCITT generator.
    Crc32,
    /// A UART or SPI port.
    EusciA,
    /// An I2C or SPI port.
    EusciB,
    /// The UART or SPI port of the x2xx family.
    UsciA,
    /// The I2C or SPI port of the x2xx family.
    UsciB,
    /// The UART or SPI port of the x1xx family.
    Usart,
    /// The voltage reference.
    RefA,
    /// The 12-bit converter.
    Adc12B,
    /// The comparator.
    CompE,
    /// RAM among the registers, which lasts through LPM3.5.
    BackupRam,
}

impl Model {
    /// How many interrupt vectors it may have.
    pub(crate) fn vectors(self) -> RangeInclusive<usize> {
        use Model::*;
        match self {
            Port | ClassicPort => 0..=1,
            ClassicSfr | WdtA | Wdt | RtcB | RtcC | RtcCounter | Dma | EusciA | EusciB | Adc12B
            | CompE => 1..=1,
            Sys | SysFr2 | TimerA | TimerB | UsciA | UsciB | Usart => 2..=2,
            _ => 0..=0,
        }
    }

    /// How many channels it may have.
    pub(crate) fn channels(self) -> RangeInclusive<u8> {
        match self {
            Self::TimerA | Self::TimerB => 1..=7,
            Self::Dma => 1..=8,
            _ => 0..=0,
        }
    }

    /// The model that stands for all those that do its job, and how many of them a part may have.
    pub(crate) fn job(self) -> (Self, usize) {
        use Model::*;
        match self {
            Port | ClassicPort => (Port, 12),
            TimerA | TimerB => (TimerA, 8),
            EusciA | EusciB | UsciA | UsciB | Usart => (EusciA, 8),
            ClassicSfr => (Sfr, 1),
            SysFr2 => (Sys, 1),
            FrctlA => (Frctl, 1),
            Wdt => (WdtA, 1),
            CsFll | BasicClock | BasicClockPlus => (Cs, 1),
            RtcC | RtcCounter => (RtcB, 1),
            Mpy => (Mpy32, 1),
            other => (other, 1),
        }
    }
}
