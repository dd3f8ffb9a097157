//! Recognises the firmware's heap allocator, and finds the blocks that it hands out.

use crate::finding::{Finding, Location, Misuse};
use crate::judge::Judge;
use brownout_isa::Register;
use brownout_sim::{Event, Pace, Simulation};
use brownout_units::{Address, Span};
use std::collections::BTreeSet;

/// The size of a block, from the first two arguments of the call that asks for it.
type Size = fn(u32, u32) -> u32;

const ALLOCATORS: [(&str, Size); 4] = [
    ("malloc", |size, _| size),
    ("pvPortMalloc", |size, _| size),
    ("calloc", |count, size| count.saturating_mul(size)),
    ("realloc", |_, size| size),
];

/// The other functions that keep the allocator's records.
const RECORD_KEEPERS: [&str; 8] = [
    "free",
    "vPortFree",
    "_malloc_r",
    "_free_r",
    "_calloc_r",
    "_realloc_r",
    "sbrk",
    "_sbrk",
];

/// Whether `function` is part of an allocator.
pub(super) fn is_allocator(function: &str) -> bool {
    RECORD_KEEPERS.contains(&function) || ALLOCATORS.iter().any(|(name, _)| *name == function)
}

/// Classifies `finding` as a use after free, a double free or a leak, from the allocator calls
/// around its read and its write.
pub(super) fn misuse(finding: &Finding) -> Option<Misuse> {
    let is_freeing = |location: &Location| {
        let stack = [location].into_iter().chain(&location.callers);
        let mut functions = stack.filter_map(|frame| frame.function.as_deref());
        let entry = functions.rfind(|function| is_allocator(function))?;
        Some(entry.to_lowercase().contains("free"))
    };
    let (read, write) = (finding.read.as_ref()?, finding.write.as_ref()?);
    Some(match (is_freeing(write)?, is_freeing(read)) {
        (true, None) => Misuse::UseAfterFree,
        (true, Some(true)) => Misuse::DoubleFree,
        (false, Some(false)) => Misuse::Leak,
        _ => return None,
    })
}

/// Every block that the continuous run allocates.
pub(super) fn blocks(judge: &Judge) -> BTreeSet<Span> {
    let firmware = judge.setup.firmware();
    let entries: Vec<_> = ALLOCATORS
        .iter()
        .filter_map(|(name, size)| Some((firmware.symbol(name)?.address, size)))
        .collect();
    let mut blocks = BTreeSet::new();
    if entries.is_empty() {
        return blocks;
    }
    let mut simulation = Simulation::new(judge.setup.clone(), &judge.continuous);
    for &(entry, _) in &entries {
        simulation.machine_mut().stop_at(entry);
    }
    let register = |simulation: &Simulation, n| simulation.machine().cpu().get(Register::new(n));
    while simulation.advance(Pace::Run, &mut ()) != Event::Ended {
        let Some((_, size)) = entries
            .iter()
            .find(|&&(entry, _)| entry == simulation.place())
        else {
            continue;
        };
        let size = size(register(&simulation, 12), register(&simulation, 13));
        let frame = simulation.machine().cpu().sp();
        while simulation.machine().cpu().sp() <= frame
            && simulation.advance(Pace::Step, &mut ()) != Event::Ended
        {}
        blocks.extend(
            Some(register(&simulation, 12))
                .filter(|&at| at != 0)
                .map(|at| Span::new(Address(at), size)),
        );
    }
    blocks
}
