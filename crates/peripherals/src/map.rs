//! What never changes about a part: which model answers at each address, and what is wired to what.

use brownout_device::{Device, Model, Peripheral, Signal};
use brownout_units::Address;
use std::sync::Arc;

/// No part has a register at this address or above.
pub(crate) const END: usize = 0x1000;

/// The older families have their byte-wide registers below this; the others have nothing there.
pub(crate) const BYTE_BUS_END: u32 = 0x100;

/// One of the models of a part.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Target {
    Unnamed,
    Unmodelled,
    Sfr,
    System,
    Power,
    Fram,
    Mpu,
    Watchdog,
    Clocks,
    Port(u8),
    Timer(u8),
    Serial(u8),
    Multiplier,
    Dma,
    Crc16,
    Crc32,
    Reference,
    Adc,
    Comparator,
    Rtc,
    Backup,
}

/// What is behind one byte.
#[derive(Clone, Copy)]
pub(crate) struct Slot {
    pub target: Target,
    /// The byte's offset in the layout that the model uses.
    pub offset: u16,
    pub is_half_of_word: bool,
}

pub(crate) struct Map {
    pub device: Arc<Device>,
    slots: Vec<Slot>,
    /// In the order of the device's peripherals.
    targets: Vec<Target>,
    /// Each maskable vector from the most urgent, with who asks for it as which of its own.
    pub vectors: Vec<(Address, Target, usize)>,
    /// The vectors of the system's NMI and the user's.
    pub nmis: [Option<Address>; 2],
    /// Whether the part is of the x1xx or x2xx family.
    pub is_classic: bool,
    /// Whether SYSCFG0 protects FRAM from writes.
    pub has_fr2_protection: bool,
}

impl Map {
    pub(crate) fn new(device: Arc<Device>) -> Self {
        let mut counts = [0; 3];
        let targets: Vec<_> = device
            .peripherals
            .iter()
            .map(|peripheral| target(peripheral.model, &mut counts))
            .collect();
        let mut slots = vec![
            Slot {
                target: Target::Unnamed,
                offset: 0,
                is_half_of_word: false
            };
            END
        ];
        let (mut vectors, mut nmis) = (Vec::new(), [None; 2]);
        for (peripheral, &target) in device.peripherals.iter().zip(&targets) {
            for register in &peripheral.registers {
                for (offset, address) in (register.offset..).zip(register.span().addresses()) {
                    slots[address.index() % END] = Slot {
                        target,
                        offset,
                        is_half_of_word: !register.is_byte,
                    };
                }
            }
            for (index, &vector) in peripheral.vectors.iter().enumerate() {
                match target {
                    Target::System => nmis[index] = Some(vector),
                    Target::Sfr => nmis[1] = Some(vector),
                    Target::Unmodelled => {}
                    _ => vectors.push((vector, target, index)),
                }
            }
        }
        vectors.sort_by_key(|&(vector, ..)| std::cmp::Reverse(vector));
        let has = |model| {
            device
                .peripherals
                .iter()
                .any(|peripheral| peripheral.model == Some(model))
        };
        let (is_classic, has_fr2_protection) = (has(Model::ClassicSfr), has(Model::SysFr2));
        Self {
            device,
            slots,
            targets,
            vectors,
            nmis,
            is_classic,
            has_fr2_protection,
        }
    }

    #[inline]
    pub(crate) fn slot(&self, address: Address) -> Slot {
        self.slots[address.index() % END]
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = (Target, &Peripheral)> {
        self.targets.iter().copied().zip(&self.device.peripherals)
    }

    pub(crate) fn peripheral(&self, target: Target) -> Option<&Peripheral> {
        self.all()
            .find(|&(other, _)| other == target)
            .map(|(_, peripheral)| peripheral)
    }

    pub(crate) fn model(&self, target: Target) -> Option<Model> {
        self.peripheral(target)?.model
    }

    /// What drives an input of `target`: a model and its line, where [`Target::Clocks`] is ACLK.
    pub(crate) fn wire(&self, target: Target, number: u8, is_b: bool) -> Option<(Target, u8)> {
        let inputs = &self.peripheral(target)?.inputs;
        let input = inputs
            .iter()
            .find(|input| (input.number, input.is_b) == (number, is_b))?;
        Some(match input.signal {
            Signal::Aclk => (Target::Clocks, 0),
            Signal::Line { peripheral, line } => (self.targets[peripheral], line),
        })
    }

    pub(crate) fn dma_trigger(&self, channel: usize, trigger: u8) -> Option<(Target, u8)> {
        self.wire(Target::Dma, trigger, channel >= 3)
            .or_else(|| self.wire(Target::Dma, trigger, false))
    }
}

/// `counts` holds how many ports, timers and serial ports came before.
fn target(model: Option<Model>, counts: &mut [u8; 3]) -> Target {
    use Model::*;
    let mut next = |kind: usize| {
        counts[kind] += 1;
        counts[kind] - 1
    };
    match model {
        Some(Sfr | ClassicSfr) => Target::Sfr,
        Some(Sys | SysFr2) => Target::System,
        Some(Pmm) => Target::Power,
        Some(Frctl | FrctlA) => Target::Fram,
        Some(Mpu) => Target::Mpu,
        Some(WdtA | Wdt) => Target::Watchdog,
        Some(Cs | CsFll | BasicClock | BasicClockPlus) => Target::Clocks,
        Some(Port | ClassicPort) => Target::Port(next(0)),
        Some(TimerA | TimerB) => Target::Timer(next(1)),
        Some(EusciA | EusciB | UsciA | UsciB | Usart) => Target::Serial(next(2)),
        Some(Mpy | Mpy32) => Target::Multiplier,
        Some(Dma) => Target::Dma,
        Some(Crc16) => Target::Crc16,
        Some(Crc32) => Target::Crc32,
        Some(RefA) => Target::Reference,
        Some(Adc12B) => Target::Adc,
        Some(CompE) => Target::Comparator,
        Some(RtcB | RtcC | RtcCounter) => Target::Rtc,
        Some(BackupRam) => Target::Backup,
        None => Target::Unmodelled,
    }
}
