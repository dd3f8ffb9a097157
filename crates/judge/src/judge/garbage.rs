//! Finds the bits of the result that are plain copies of garbage even on continuous power.
//!
//! C lets a program copy what it never set: padding, the rest of a string's buffer, an unset local.
//! Such bits come from volatile memory at the first boot, or from a stack frame that is new or
//! has been released. They are found by following data flow through a window of cycles before the
//! last write of each byte in question. The window is widened until it contains the byte's origin.

use super::stacks::switches;
use crate::flow::cell::{self, Cell};
use crate::flow::{Follower, Shadow, Step};
use brownout_device::RegionKind;
use brownout_isa::Instruction;
use brownout_machine::{Access, Cpu, Hooks, Reaction, Watch};
use brownout_sim::{Event, Pace, Setup, Simulation};
use brownout_units::{Address, Cycles, Span};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

/// The length of the first window, and the factor by which each further window is longer.
const WINDOW: (Cycles, u64) = (Cycles(4096), 16);

/// Masks of the bits of a byte that are plain copies, by origin.
#[derive(Clone, Copy, Default)]
struct Copied {
    garbage: u8,
    /// Bits copied from a value that was made before the window.
    earlier: u8,
    /// Bits copied from any memory. In padding these count as garbage too, even if an earlier local
    /// left them there.
    loaded: u8,
}

struct Copies<'a> {
    setup: &'a Setup,
    cells: FxHashMap<Cell, Copied>,
    /// Whether the window begins at the first boot.
    is_whole: bool,
}

impl Copies<'_> {
    fn began_as_garbage(&self, address: Address) -> bool {
        let region = self.setup.device().region_at(address);
        region.is_some_and(|region| region.kind == RegionKind::Sram)
            && self.setup.firmware().byte(address).is_none()
    }

    fn is_memory(&self, address: Address) -> bool {
        let region = self.setup.device().region_at(address);
        region.is_some_and(|region| region.kind != RegionKind::Peripherals)
    }
}

impl Shadow for Copies<'_> {
    type Value = Copied;
    const CONSTANT: Copied = Copied {
        garbage: 0,
        earlier: 0,
        loaded: 0,
    };

    fn get(&mut self, cell: Cell) -> Copied {
        self.cells.get(&cell).copied().unwrap_or_else(|| {
            let is_garbage = || cell::address(cell).is_none_or(|at| self.began_as_garbage(at));
            Copied {
                garbage: u8::MAX * u8::from(self.is_whole && is_garbage()),
                earlier: u8::MAX * u8::from(!self.is_whole),
                loaded: 0,
            }
        })
    }

    fn set(&mut self, cell: Cell, value: Copied) {
        self.cells.insert(cell, value);
    }

    fn mix(&mut self, _: Copied, _: Copied) -> Copied {
        Self::CONSTANT
    }

    fn overlay(&mut self, a: Copied, b: Copied, open: [u8; 2]) -> Copied {
        let passing = |a: u8, b: u8| a & open[0] | b & open[1] | a & b;
        let garbage = passing(a.garbage, b.garbage);
        Copied {
            garbage,
            earlier: passing(a.earlier | a.garbage, b.earlier | b.garbage) & !garbage,
            loaded: passing(a.loaded, b.loaded),
        }
    }

    fn keep(value: Copied, mask: u8) -> Copied {
        Copied {
            garbage: value.garbage & mask,
            earlier: value.earlier & mask,
            loaded: value.loaded & mask,
        }
    }

    fn consume(&mut self, _: Copied) {}

    fn load(&mut self, access: Access) -> [Copied; 2] {
        let mut bytes = [Self::CONSTANT; 2];
        if self.is_memory(access.address) {
            for (byte, cell) in bytes.iter_mut().zip(cell::of_span(access.span())) {
                *byte = Copied {
                    loaded: u8::MAX,
                    ..self.get(cell)
                };
            }
        }
        bytes
    }

    fn store(&mut self, access: Access, bytes: [Copied; 2]) {
        self.cells.extend(cell::of_span(access.span()).zip(bytes));
    }
}

/// When each watched byte was last written.
#[derive(Default)]
struct LastWrites(FxHashMap<Address, Cycles>);

impl Hooks for LastWrites {
    fn write(&mut self, access: Access, _old: u16, _new: u16, _cpu: &Cpu) -> Reaction {
        self.0
            .extend(access.span().addresses().map(|at| (at, access.cycle)));
        Reaction::default()
    }
}

/// The bits of each of `bytes` that end as copies of garbage in the run that `simulation` is about to make.
pub(super) fn copied_bits(simulation: &mut Simulation, bytes: &[Address]) -> BTreeMap<Address, u8> {
    let (start, mut last) = (simulation.fork(), LastWrites::default());
    for &address in bytes {
        simulation
            .machine_mut()
            .watch(Span::new(address, 1), Watch::WRITE);
    }
    while simulation.advance(Pace::Through, &mut last) != Event::Ended {}
    let mut found: BTreeMap<_, _> = bytes.iter().map(|&address| (address, 0)).collect();
    let written = bytes.iter().filter_map(|&at| Some((*last.0.get(&at)?, at)));
    let (mut open, mut window) = (Vec::from_iter(written), WINDOW.0);
    open.sort_unstable();
    let switches = switches(simulation.machine(), simulation.setup().firmware());
    while !open.is_empty() {
        simulation.resume(&start);
        let origins = trace(simulation, &open, window, &switches);
        let mut origins = origins.into_iter();
        open.retain(|&(_, address)| {
            let origin = origins.next().unwrap_or_default();
            let is_padding = simulation.setup().firmware().is_padding(address);
            found.insert(
                address,
                origin.garbage | (origin.loaded * u8::from(is_padding)),
            );
            origin.earlier != 0
        });
        window = window * WINDOW.1;
    }
    found
}

/// The origin of what each of `writes` stores, as far as the `window` before it shows. `writes`
/// must be in order of time.
fn trace(
    simulation: &mut Simulation,
    writes: &[(Cycles, Address)],
    window: Cycles,
    switches: &FxHashSet<Address>,
) -> Vec<Copied> {
    let setup = simulation.setup().clone();
    let mut copies = Copies {
        setup: &setup,
        cells: FxHashMap::default(),
        is_whole: true,
    };
    let (mut follower, mut step) = (Follower::default(), Step::default());
    let mut origins = Vec::new();
    let keeps_stack = |pc| !switches.contains(&pc) && setup.firmware().byte(pc).is_some();
    for &(cycle, address) in writes {
        while simulation.machine().now() < cycle - window && simulation.end().is_none() {
            simulation.advance(Pace::Until(cycle - window), &mut ());
            copies.cells.clear();
            copies.is_whole = false;
        }
        // The host's writes take no time, so the cycle itself is stepped through too.
        while simulation.machine().now() <= cycle && simulation.end().is_none() {
            let machine = simulation.machine();
            let (before, held) = (*machine.cpu(), machine.held_writes().len());
            step.clear();
            simulation.advance(Pace::Step, &mut step);
            follower.follow(&mut copies, &step, (&before, held), simulation);
            if let Some((_, it)) = step.instruction.filter(|it| keeps_stack(it.0)) {
                let sp = simulation.machine().cpu().sp();
                let frame = match it {
                    Instruction::Double { .. } if sp < before.sp() => {
                        Span::between(sp, before.sp())
                    }
                    _ => Span::between(before.sp(), sp.max(before.sp())),
                };
                let garbage = Copied {
                    garbage: u8::MAX,
                    ..Copied::default()
                };
                cell::of_span(frame).for_each(|cell| copies.set(cell, garbage));
            }
        }
        origins.push(copies.get(cell::of_address(address)));
    }
    origins
}
