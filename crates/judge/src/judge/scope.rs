//! The memory that is compared: what `--watch` names, or else all of FRAM but the stacks.

use super::stacks::{Trace, Write};
use brownout_device::RegionKind;
use brownout_machine::SpanSet;
use brownout_runtime::OWN_PREFIX;
use brownout_sim::{Setup, Simulation};
use brownout_units::{Cycles, Span};

pub(super) struct Scope {
    /// The memory that is compared, before copies of garbage are left out.
    pub(super) memory: SpanSet,
    /// The continuous run's first writes to that memory, in order of time.
    pub(super) writes: Vec<Write>,
    /// Whether the continuous run has a stack in non-volatile memory.
    pub(super) has_lasting_stack: bool,
}

impl Scope {
    /// Finds the scope by running `simulation`, which is at the start of the continuous run
    /// that lasts until the cycle `end`.
    pub(super) fn of(simulation: &mut Simulation, end: Cycles) -> Self {
        let setup = simulation.setup().clone();
        let trace = Trace::of(simulation, end);
        let stacks = trace.stacks(&setup);
        let mut memory = match setup.options().names_the_result() {
            false => fram(&setup, &stacks),
            true => setup.watched().iter().map(|watched| watched.span).collect(),
        };
        (setup.ignored().iter()).for_each(|ignored| memory.remove(ignored.span));
        let mut writes = trace.first_writes;
        writes.retain(|write| memory.meets(write.span));
        Self {
            memory,
            writes,
            has_lasting_stack: !stacks.is_empty(),
        }
    }
}

/// The part's FRAM or flash, and the memory that `--to-fram` and `--sram-as-fram` add,
/// less `stacks` and the buffers of a generated runtime.
/// A variable that `--to-sram` takes out is still a result.
fn fram(setup: &Setup, stacks: &[Span]) -> SpanSet {
    let (firmware, layout) = (setup.firmware(), setup.layout());
    let regions = setup.device().regions.iter();
    let lasts = |kind: RegionKind| {
        kind.keeps_data() || kind == RegionKind::Sram && setup.options().strategy.sram_as_fram
    };
    let regions = regions.filter(|it| lasts(it.kind) && it.mirrors.is_none());
    let moved = setup.options().to_fram.iter();
    let moved = moved.filter_map(|name| firmware.memory_named(name).ok());
    let mut memory: SpanSet = regions.map(|region| region.span).chain(moved).collect();
    let own = (firmware.variables().iter()).filter(|it| it.name.starts_with(OWN_PREFIX));
    let sections = (firmware.sections().iter()).filter(|section| section.name == ".stack");
    let left_out = (own.map(|it| it.span).chain(sections.map(|it| it.span)))
        .chain(stacks.iter().chain(layout.volatile_spans()).copied());
    left_out.for_each(|span| memory.remove(span));
    let watched = setup.watched().iter().map(|watched| watched.span);
    (watched.filter(|span| layout.is_volatile(span.start))).for_each(|span| memory.insert(span));
    memory
}
