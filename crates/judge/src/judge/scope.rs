//! The memory that is compared: what `--watch` names, or else all of FRAM but the stacks.

use super::frames::Stacks;
use super::stacks::{Trace, Write};
use brownout_device::RegionKind;
use brownout_machine::SpanSet;
use brownout_runtime::{OWN_PREFIX, own_code};
use brownout_sim::{Setup, Simulation};
use brownout_units::Cycles;

pub(super) struct Scope {
    /// The memory that is compared, before copies of garbage are left out.
    pub(super) memory: SpanSet,
    /// The continuous run's first writes to that memory, in order of time.
    pub(super) writes: Vec<Write>,
    pub(super) stacks: Stacks,
    /// Whether the continuous run has a stack in non-volatile memory.
    pub(super) has_lasting_stack: bool,
}

impl Scope {
    /// Finds the scope by running `simulation`, which is at the start of the continuous run
    /// that lasts until the cycle `end`.
    pub(super) fn of(simulation: &mut Simulation, end: Cycles) -> Self {
        let setup = simulation.setup().clone();
        let trace = Trace::of(simulation, end);
        let (mut extents, mut unwanted) = trace.stacks(simulation);
        let has_lasting_stack = !extents.is_empty();
        let sections = setup.firmware().sections().iter();
        let linked =
            SpanSet::from_iter(sections.filter(|it| it.name == ".stack").map(|it| it.span));
        linked.spans().iter().for_each(|&it| unwanted.insert(it));
        extents.extend(linked.spans());
        let mut memory = fram(&setup);
        if setup.options().names_the_result() {
            memory = setup.watched().iter().map(|it| it.span).collect();
            unwanted = SpanSet::default();
        }
        (setup.ignored().iter()).for_each(|ignored| memory.remove(ignored.span));
        let left_out =
            SpanSet::from_iter(unwanted.spans().iter().flat_map(|&it| memory.within(it)));
        left_out.spans().iter().for_each(|&it| memory.remove(it));
        let mut usual_writes = trace.writes;
        usual_writes.retain(|&(_, span, _)| left_out.meets(span));
        let mut writes = trace.first_writes;
        writes.retain(|write| memory.meets(write.span));
        Self {
            memory,
            writes,
            stacks: Stacks {
                extents,
                left_out,
                linked,
                usual_writes,
                runtime: own_code(setup.firmware()).collect(),
            },
            has_lasting_stack,
        }
    }
}

/// The part's FRAM or flash, and the memory that `--to-fram` and `--sram-as-fram` add,
/// less the buffers of a generated runtime.
/// A variable that `--to-sram` takes out is still a result.
fn fram(setup: &Setup) -> SpanSet {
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
    let left_out = own
        .map(|it| it.span)
        .chain(layout.volatile_spans().iter().copied());
    left_out.for_each(|span| memory.remove(span));
    let watched = setup.watched().iter().map(|watched| watched.span);
    (watched.filter(|span| layout.is_volatile(span.start))).for_each(|span| memory.insert(span));
    memory
}
