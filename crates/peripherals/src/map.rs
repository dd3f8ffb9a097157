//! What never changes about a part: which model answers at each address, and what is wired to what.

use crate::models::{Generation, Multiplier, SFR_OFFSET};
use crate::modules::{Id, Modules};
use crate::peripheral::Peripheral as _;
use crate::role::Role;
use brownout_device::{ClockName, Device, Model, Peripheral, Signal};
use brownout_units::Address;
use std::sync::Arc;

/// No part has a register at this address or above.
pub(crate) const END: usize = 0x1000;

/// The older families have their byte-wide registers below this; the others have nothing there.
pub(crate) const BYTE_BUS_END: u32 = 0x100;

/// What answers at an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Target {
    Unnamed,
    Unmodelled,
    Multiplier,
    Module(Id),
}

/// The model and the register behind one byte address.
#[derive(Clone, Copy)]
pub(crate) struct Slot {
    pub target: Target,
    /// The byte's offset in the layout that the model uses.
    pub offset: u16,
    pub is_half_of_word: bool,
    pub role: Role,
}

impl Slot {
    /// The offset of its word.
    pub(crate) fn word(self) -> u16 {
        self.offset & !1
    }

    pub(crate) fn is_sfr(self) -> bool {
        self.target == Target::Module(Id::SYSTEM) && self.offset >= SFR_OFFSET
    }
}

/// What drives an input.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Wire {
    Clock(ClockName),
    Line(Id, u8),
    /// The multiplier's trigger, which is not modelled.
    Multiplier,
}

pub(crate) struct Map {
    pub device: Arc<Device>,
    pub generation: Generation,
    /// The models as a reset leaves them.
    pub fresh: Modules,
    slots: Vec<Slot>,
    /// In the order of the device's peripherals.
    targets: Vec<Target>,
    /// By model: the number and the letter of each input, and what drives it.
    wires: Vec<Vec<((u8, u8), Wire)>>,
    /// The maskable vectors by falling priority, each with the model that requests it and its index
    /// among that model's vectors.
    pub vectors: Vec<(Address, Id, usize)>,
    /// For each model, the bit in `State::requests` of each of its vectors.
    pub vector_bits: Vec<[u64; 2]>,
    /// The vectors of the system NMI and of the user NMI.
    pub nmis: [Option<Address>; 2],
}

impl Map {
    pub(crate) fn new(device: Arc<Device>) -> Self {
        let (fresh, targets) = Modules::new(&device);
        let unnamed = Slot {
            target: Target::Unnamed,
            offset: 0,
            is_half_of_word: false,
            role: Role::Status,
        };
        let (mut slots, mut wires) = (vec![unnamed; END], vec![Vec::new(); 64]);
        let (mut vectors, mut nmis) = (Vec::new(), [None; 2]);
        for (peripheral, &target) in device.peripherals.iter().zip(&targets) {
            for register in &peripheral.registers {
                let role = match target {
                    Target::Module(id) => fresh.get(id).purpose(register.offset & !1).role,
                    Target::Multiplier => Multiplier::default().purpose(register.offset).role,
                    _ => unnamed.role,
                };
                for (offset, address) in (register.offset..).zip(register.span().addresses()) {
                    slots[address.index() % END] = Slot {
                        target,
                        offset,
                        is_half_of_word: !register.is_byte,
                        role,
                    };
                }
            }
            let Target::Module(id) = target else { continue };
            for (index, &vector) in peripheral.vectors.iter().enumerate() {
                match id {
                    Id::SYSTEM if peripheral.model == Some(Model::ClassicSfr) => {
                        nmis[1] = Some(vector)
                    }
                    Id::SYSTEM => nmis[index] = Some(vector),
                    // The watchdog's flag and enable bit are among the SFRs.
                    Id::WATCHDOG => vectors.push((vector, Id::SYSTEM, index)),
                    _ => vectors.push((vector, id, index)),
                }
            }
            wires[id.index()].extend(peripheral.inputs.iter().map(|input| {
                let wire = match input.signal {
                    Signal::Clock(clock) => Wire::Clock(clock),
                    Signal::Line { peripheral, line } => match targets[peripheral] {
                        Target::Module(id) => Wire::Line(id, line),
                        _ => Wire::Multiplier,
                    },
                };
                ((input.number, input.letter), wire)
            }));
        }
        vectors.sort_by_key(|&(vector, ..)| std::cmp::Reverse(vector));
        let mut vector_bits = vec![[0; 2]; 64];
        for (place, &(_, id, index)) in vectors.iter().enumerate() {
            vector_bits[id.index()][index] = 1 << place;
        }
        Self {
            generation: Generation::of(&device),
            device,
            fresh,
            slots,
            targets,
            wires,
            vectors,
            vector_bits,
            nmis,
        }
    }

    #[inline]
    pub(crate) fn slot(&self, address: Address) -> Slot {
        self.slots[address.index() % END]
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = (Target, &Peripheral)> {
        self.targets.iter().copied().zip(&self.device.peripherals)
    }

    /// Each modelled peripheral but the multiplier.
    pub(crate) fn modules(&self) -> impl Iterator<Item = (Id, &Peripheral)> {
        self.all().filter_map(|(target, peripheral)| match target {
            Target::Module(id) => Some((id, peripheral)),
            _ => None,
        })
    }

    pub(crate) fn peripheral(&self, id: Id) -> Option<&Peripheral> {
        self.modules().find(|it| it.0 == id).map(|it| it.1)
    }

    /// What drives the input of `id` that has this number and letter.
    pub(crate) fn wire(&self, id: Id, input: (u8, u8)) -> Option<Wire> {
        self.wires[id.index()]
            .iter()
            .find(|it| it.0 == input)
            .map(|it| it.1)
    }

    /// The model and line behind a DMA trigger. Channels 3, 4 and 5 use the inputs with the letters
    /// B, C and D, and fall back on B and then A.
    pub(crate) fn dma_trigger(&self, channel: usize, trigger: u8) -> Option<(Id, u8)> {
        let own = (channel as u8).saturating_sub(2).min(3);
        let mut letters = [own, own.min(1), 0].into_iter();
        match letters.find_map(|letter| self.wire(Id::DMA, (trigger, letter)))? {
            Wire::Line(id, line) => Some((id, line)),
            _ => None,
        }
    }
}
