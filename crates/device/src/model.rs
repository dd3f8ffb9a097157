//! The kinds of peripheral that are modelled: what a device file may say of each, and its registers.

use crate::registers::{Layout, UNPLACED};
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
    /// That of the FR57xx family.
    MpuFr57,
    /// The flash controller of the x1xx and x2xx families.
    Flash,
    /// The watchdog.
    WdtA,
    /// The watchdog of the x1xx and x2xx families.
    Wdt,
    /// The clock system of the FR5xx and FR6xx families.
    Cs,
    /// That of the FR57xx family.
    CsFr57,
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
    /// The 10-bit converter of the FR57xx family.
    Adc10B,
    /// The 10-bit converter of the FR2xx family.
    Adc10Fr2,
    /// Its 12-bit converter.
    Adc12Fr2,
    /// The comparator.
    CompE,
    /// That of the FR57xx family.
    CompD,
    /// The AES accelerator.
    Aes256,
    /// The low-energy accelerator.
    Lea,
    /// RAM among the registers, which lasts through LPM3.5.
    BackupRam,
}

/// What a device file may say of a model.
#[derive(Clone)]
pub(crate) struct Design {
    /// The representative of all models that do the same job.
    pub job: Model,
    /// How many peripherals with that job a part may have.
    pub most: usize,
    pub vectors: RangeInclusive<usize>,
    pub channels: RangeInclusive<u8>,
    /// How many inputs it can select from.
    pub inputs: u8,
    /// The names of its outputs, after the dot. A timer has one for each channel instead.
    pub lines: &'static [&'static str],
}

impl Model {
    /// The representative of all models that do the same job.
    pub fn job(self) -> Self {
        self.design().job
    }

    pub(crate) fn design(self) -> Design {
        use Model::*;
        const PINS: &[&str] = &["0", "1", "2", "3", "4", "5", "6", "7"];
        let design = |job, vectors, inputs, lines| Design {
            job,
            most: 1,
            vectors: vectors..=vectors,
            channels: 0..=0,
            inputs,
            lines,
        };
        let plain = |job, vectors| design(job, vectors, 0, &[]);
        let serial = |vectors| Design {
            most: 8,
            ..design(EusciA, vectors, 2, &["RX", "TX"])
        };
        match self {
            Sfr => plain(Sfr, 0),
            ClassicSfr => plain(Sfr, 1),
            Sys | SysFr2 => plain(Sys, 2),
            Frctl | FrctlA => plain(Frctl, 0),
            Mpu | MpuFr57 => plain(Mpu, 0),
            WdtA | Wdt => plain(WdtA, 1),
            Cs | CsFr57 | CsFll | BasicClock | BasicClockPlus => design(Cs, 0, 1, &[]),
            Port | ClassicPort => Design {
                most: 12,
                vectors: 0..=1,
                ..design(Port, 0, 8, PINS)
            },
            TimerA | TimerB => Design {
                most: 8,
                channels: 1..=7,
                ..design(TimerA, 2, 7, &[])
            },
            RtcB | RtcC | RtcCounter => plain(RtcB, 1),
            Mpy | Mpy32 => design(Mpy32, 0, 0, &[""]),
            Dma => Design {
                channels: 1..=8,
                ..design(Dma, 1, 32, &[""])
            },
            EusciA | EusciB => serial(1),
            UsciA | UsciB | Usart => serial(2),
            Adc12B | Adc10B | Adc10Fr2 | Adc12Fr2 => design(Adc12B, 1, 8, &[""]),
            CompE | CompD => design(CompE, 1, 0, &[""]),
            Aes256 => design(self, 1, 0, &["0", "1", "2"]),
            Lea => design(self, 1, 0, &[""]),
            Pmm | Flash | Crc16 | Crc32 | RefA | BackupRam => plain(self, 0),
        }
    }

    /// Lists its registers, with the names of TI's headers.
    pub(crate) fn lay_out(self, l: &mut Layout<'_>, channels: u8, has_interrupts: bool) {
        use Model::*;
        match self {
            // One model serves both the SFRs and SYS, and has the SFRs after the registers of SYS.
            Sfr => l.moved("SFRIE1 SFRIFG1 SFRRPCR", &[(0, 0x40), (2, 0x42), (4, 0x44)]),
            ClassicSfr => l.bytes(
                "IE1 IE2 IFG1 IFG2 ME1 ME2",
                &[0x40, 0x41, 0x42, 0x43, 0x44, 0x45],
            ),
            Sys | SysFr2 => {
                l.words(0, "SYSCTL - - SYSJMBC SYSJMBI0 SYSJMBI1 SYSJMBO0 SYSJMBO1");
                l.words(0x1A, "SYSUNIV SYSSNIV SYSRSTIV");
                if self == SysFr2 {
                    l.words(0x20, "SYSCFG0 SYSCFG1 SYSCFG2");
                }
            }
            Pmm => l.words(0, "PMMCTL0 PMMCTL1 PMMCTL2 - - PMMIFG - - PM5CTL0"),
            Frctl | FrctlA => l.words(0, "FRCTL0 - GCCTL0 GCCTL1"),
            Mpu => l.words(
                0,
                "MPUCTL0 MPUCTL1 MPUSEGB2 MPUSEGB1 MPUSAM MPUIPC0 MPUIPSEGB2 MPUIPSEGB1",
            ),
            MpuFr57 => l.moved(
                "MPUCTL0 MPUCTL1 MPUSEG MPUSAM",
                &[(0, 0), (2, 2), (4, 4), (6, 8)],
            ),
            Flash => l.words(0, "FCTL1 FCTL2 FCTL3"),
            WdtA | Wdt => l.words(0, "WDTCTL"),
            Cs | CsFr57 => l.channels(0, 2, 7, "CSCTL#"),
            CsFll => l.channels(0, 2, 9, "CSCTL#"),
            BasicClock | BasicClockPlus => {
                l.bytes("DCOCTL BCSCTL1 BCSCTL2", &[0, 2, 4]);
                l.add("BCSCTL3", UNPLACED, true, 6);
            }
            Port => l.port(has_interrupts),
            ClassicPort => l.classic_port(has_interrupts),
            TimerA | TimerB => {
                l.words(0, "*CTL");
                l.channels(2, 2, channels, "*CCTL#");
                l.words(0x10, "*R");
                l.channels(0x12, 2, channels, "*CCR#");
                // The older families keep all their word registers below 0x200, and have no divider here.
                if l.base >= 0x200 {
                    l.words(0x20, "*EX0");
                }
                l.words(0x2E, "*IV");
            }
            RtcB | RtcC => {
                l.words(
                    0,
                    if self == RtcB {
                        "RTCCTL01 RTCCTL23"
                    } else {
                        "RTCCTL0 RTCCTL13 RTCOCAL RTCTCMP"
                    },
                );
                l.words(
                    8,
                    "RTCPS0CTL RTCPS1CTL RTCPS RTCIV RTCTIM0 RTCTIM1 RTCDATE RTCYEAR",
                );
                l.words(0x18, "RTCAMINHR RTCADOWDAY BIN2BCD BCD2BIN");
            }
            RtcCounter => l.words(0, "RTCCTL - RTCIV - RTCMOD - RTCCNT"),
            Mpy | Mpy32 => {
                l.words(0, "MPY MPYS MAC MACS OP2 RESLO RESHI SUMEXT");
                if self == Mpy32 {
                    l.words(
                        0x10,
                        "MPY32L MPY32H MPYS32L MPYS32H MAC32L MAC32H MACS32L MACS32H",
                    );
                    l.words(0x20, "OP2L OP2H RES0 RES1 RES2 RES3 MPY32CTL0");
                }
            }
            Dma => {
                l.words(0, "DMACTL0 DMACTL1 DMACTL2 DMACTL3 DMACTL4 - - DMAIV");
                l.channels(
                    0x10,
                    0x10,
                    channels,
                    "DMA#CTL DMA#SA DMA#SAH DMA#DA DMA#DAH DMA#SZ",
                );
            }
            Crc16 => l.words(0, "CRCDI CRCDIRB CRCINIRES CRCRESR"),
            Crc32 => {
                l.words(0, "CRC32DIW0 CRC32DIW1 CRC32DIRBW1 CRC32DIRBW0");
                l.words(8, "CRC32INIRESW0 CRC32INIRESW1 CRC32RESRW1 CRC32RESRW0");
                l.words(
                    0x10,
                    "CRC16DIW0 - - CRC16DIRBW0 CRC16INIRESW0 - - CRC16RESRW0",
                );
            }
            EusciA => {
                l.words(
                    0,
                    "*CTLW0 *CTLW1 - *BRW *MCTLW *STATW *RXBUF *TXBUF *ABCTL *IRCTL",
                );
                l.words(0x1A, "*IE *IFG *IV");
            }
            EusciB => {
                l.words(0, "*CTLW0 *CTLW1 - *BRW *STATW *TBCNT *RXBUF *TXBUF");
                l.channels(0x14, 2, 4, "*I2COA#");
                l.words(0x1C, "*ADDRX *ADDMASK *I2CSA - - - - *IE *IFG *IV");
            }
            UsciA => l.bytes(
                "*CTL0 *CTL1 *BR0 *BR1 *MCTL *STAT *RXBUF *TXBUF",
                &[1, 0, 6, 7, 8, 0x0A, 0x0C, 0x0E],
            ),
            UsciB => {
                l.bytes(
                    "*CTL0 *CTL1 *BR0 *BR1 *I2CIE *STAT *RXBUF *TXBUF",
                    &[1, 0, 6, 7, 0x30, 8, 0x0C, 0x0E],
                );
                l.add("*I2COA", UNPLACED, false, 0x14);
                l.add("*I2CSA", UNPLACED, false, 0x20);
            }
            Usart => l.bytes(
                "*CTL *TCTL *RCTL *MCTL *BR0 *BR1 *RXBUF *TXBUF",
                &[0x30, 0x32, 0x34, 9, 6, 7, 0x0C, 0x0E],
            ),
            RefA => l.words(0, "REFCTL0"),
            Adc12B => {
                l.channels(0, 2, 4, "ADC12CTL#");
                l.words(8, "ADC12LO ADC12HI");
                l.channels(0x0C, 2, 3, "ADC12IFGR#");
                l.channels(0x12, 2, 3, "ADC12IER#");
                l.words(0x18, "ADC12IV");
                l.channels(0x20, 2, 32, "ADC12MCTL#");
                l.channels(0x60, 2, 32, "ADC12MEM#");
            }
            Adc10B | Adc10Fr2 | Adc12Fr2 => {
                l.words(0, "*CTL0 *CTL1 *CTL2");
                let places = [
                    (6, 8),
                    (8, 0xA),
                    (0xA, 0x20),
                    (0x12, 0x60),
                    (0x1A, 0x1A),
                    (0x1C, 0x1C),
                    (0x1E, 0x18),
                ];
                l.moved("*LO *HI *MCTL0 *MEM0 *IE *IFG *IV", &places);
            }
            CompE => l.words(0, "CECTL0 CECTL1 CECTL2 CECTL3 - - CEINT CEIV"),
            CompD => l.words(0, "CDCTL0 CDCTL1 CDCTL2 CDCTL3 - - CDINT CDIV"),
            Aes256 => l.words(
                0,
                "AESACTL0 AESACTL1 AESASTAT AESAKEY AESADIN AESADOUT AESAXDIN AESAXIN",
            ),
            Lea => {
                let groups = [
                    (0, "CAP CNF0 CNF1 CNF2 MB MT CMA CMCTL"),
                    (0x28, "CMDSTAT S1STAT S0STAT DSTSTAT"),
                    (0x40, "PMCTL PMDST PMS1 PMS0 PMCB"),
                    (0x70, "IFGSET IE IFG IV"),
                ];
                for (first, names) in groups {
                    for (offset, name) in (first..).step_by(4).zip(names.split_whitespace()) {
                        l.words(offset, &format!("LEA{name} LEA{name}_H"));
                    }
                }
            }
            BackupRam => l.channels(0, 2, 16, "BAKMEM#"),
        }
    }
}
