//! The memory that is compared: what `--watch` names, or else all of FRAM but the stack.

use brownout_device::RegionKind;
use brownout_firmware::Firmware;
use brownout_machine::{Access, Cpu, Hooks, Reaction, SpanSet, Watch};
use brownout_runtime::OWN_PREFIX;
use brownout_sim::{Event, Pace, Setup, Simulation};
use brownout_units::{Address, Cycles, Span};
use std::collections::BTreeMap;

/// A push writes below SP, by as much as sixteen wide registers.
const LONGEST_PUSH: u32 = 64;

/// How much deeper than on continuous power a stack may get, with interrupts and recovery.
const STACK_MARGIN: u32 = 512;

/// The steps within which start-up code sets SP.
const START_UP: usize = 200;

/// The first write to some bytes of FRAM.
#[derive(Clone, Copy)]
pub(super) struct FirstWrite {
    pub(super) span: Span,
    pub(super) cycle: Cycles,
    sp: Address,
}

#[derive(Default)]
struct FirstWrites(Vec<FirstWrite>);

impl Hooks for FirstWrites {
    fn write(&mut self, access: Access, _old: u16, _new: u16, cpu: &Cpu) -> Reaction {
        self.0.push(FirstWrite {
            span: access.span(),
            cycle: access.cycle,
            sp: cpu.sp(),
        });
        Reaction {
            unwatch: true,
            attention: false,
        }
    }
}

pub(super) struct Scope {
    /// The memory that is compared, before copies of garbage are left out.
    pub(super) memory: SpanSet,
    /// The continuous run's first writes to that memory, in order of time.
    pub(super) writes: Vec<FirstWrite>,
    /// Whether the continuous run has a stack in non-volatile memory.
    pub(super) has_lasting_stack: bool,
}

impl Scope {
    /// Finds the scope by running `simulation`, which is at the start of the continuous run.
    pub(super) fn of(simulation: &mut Simulation) -> Self {
        let setup = simulation.setup().clone();
        let mut lasting = SpanSet::from_iter([Span::new(Address(0), Address::SPACE)]);
        (setup.layout().volatile_spans().iter()).for_each(|&span| lasting.remove(span));
        for &span in lasting.spans() {
            simulation.machine_mut().watch(span, Watch::WRITE);
        }
        let mut writes = FirstWrites::default();
        simulation.advance(Pace::Ready, &mut ());
        let (garbage, mut top) = (simulation.machine().cpu().sp(), None);
        for _ in 0..START_UP {
            if top.is_none() && simulation.advance(Pace::Step, &mut writes) != Event::Ended {
                top = Some(simulation.machine().cpu().sp()).filter(|&sp| sp != garbage);
            }
        }
        while simulation.advance(Pace::Through, &mut writes) != Event::Ended {}
        let mut writes = writes.0;
        writes.retain(|write| setup.device().has_memory_for(write.span));
        let stacks = stacks(&writes, top, &setup);
        let mut memory = match setup.options().names_the_result() {
            false => fram(&setup, &writes, &stacks),
            true => setup.watched().iter().map(|watched| watched.span).collect(),
        };
        (setup.ignored().iter()).for_each(|ignored| memory.remove(ignored.span));
        writes.retain(|write| memory.meets(write.span));
        Self {
            memory,
            writes,
            has_lasting_stack: !stacks.is_empty(),
        }
    }
}

/// The part's FRAM or flash, and the data that `--to-fram` and `--sram-as-fram` add,
/// less `stacks` and the buffers of a generated runtime.
/// A variable that `--to-sram` takes out is still a result.
fn fram(setup: &Setup, writes: &[FirstWrite], stacks: &[Span]) -> SpanSet {
    let (firmware, layout) = (setup.firmware(), setup.layout());
    let regions = setup.device().regions.iter();
    let regions = regions.filter(|it| it.kind.keeps_data() && it.mirrors.is_none());
    let moved = setup.options().to_fram.iter();
    let moved = moved.filter_map(|name| firmware.memory_named(name).ok());
    let variables = firmware.variables().iter().map(|it| it.span);
    let data = variables.chain(writes.iter().map(|it| it.span));
    let in_sram = |span: &Span| {
        setup
            .device()
            .region_at(span.start)
            .is_some_and(|it| it.kind == RegionKind::Sram)
    };
    let moved = moved.chain(data.filter(|it| setup.options().strategy.sram_as_fram && in_sram(it)));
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

/// The innermost array of `variable` that holds `address`; without debug information, all of it.
fn array_around(address: Address, variable: Span, firmware: &Firmware) -> Span {
    let array = |at| {
        let (name, leaf) = firmware.leaf_at(at)?;
        let array = name.strip_suffix(']').and_then(|it| it.rsplit_once('['));
        Some((array.map_or(name.as_str(), |it| it.0).to_owned(), leaf))
    };
    let Some((name, mut span)) = array(address) else {
        return variable;
    };
    let neighbour = |at| {
        let found = array(at).filter(|it| variable.contains(at) && it.0 == name);
        found.map(|(_, leaf)| leaf).filter(|leaf| leaf.contains(at))
    };
    while let Some(leaf) = neighbour(span.start.offset(-1)) {
        span = Span::between(leaf.start, span.end());
    }
    while let Some(leaf) = neighbour(span.end()) {
        span = Span::between(span.start, leaf.end());
    }
    span
}

/// The array that contains `address`, or else the gap between the nearest linked objects on each
/// side.
fn surroundings(address: Address, setup: &Setup) -> Span {
    let firmware = setup.firmware();
    if let Some(variable) = firmware.variable_holding(address) {
        return array_around(address, variable.span, firmware);
    }
    let linked = (firmware.variables().iter().map(|variable| variable.span))
        .chain(firmware.image().iter().map(|chunk| chunk.span()))
        .filter(|span| !span.contains(address));
    let (mut start, mut end) = (Address(0), Address(Address::SPACE));
    for span in linked {
        match span.start > address {
            true => end = end.min(span.start),
            false => start = start.max(span.end()),
        }
    }
    Span::between(start, end)
}

/// The stacks in FRAM: each from below its deepest push up to its highest SP, or to `top`.
fn stacks(writes: &[FirstWrite], top: Option<Address>, setup: &Setup) -> Vec<Span> {
    // A write that a runtime holds back lands when SP has moved down to it.
    let is_push = |it: &&FirstWrite| {
        let depth = it.sp.0.checked_sub(it.span.start.0);
        depth.is_some_and(|it| it <= LONGEST_PUSH) && Some(it.span.start) != top
    };
    let mut pushed: BTreeMap<Span, Span> = BTreeMap::new();
    for push in writes.iter().filter(is_push) {
        let known = pushed
            .keys()
            .copied()
            .find(|it| it.contains(push.span.start));
        let room = known.unwrap_or_else(|| surroundings(push.span.start, setup));
        if !room.contains(push.sp.offset(-1)) {
            continue;
        }
        let top = top.filter(|top| room.contains(top.offset(-1)));
        let used = Span::between(
            push.span.start,
            top.unwrap_or(push.sp).max(push.sp).max(push.span.end()),
        );
        let hull = pushed.entry(room).or_insert(used);
        *hull = Span::between(hull.start.min(used.start), hull.end().max(used.end()));
    }
    let deepen = |(room, stack): (Span, Span)| {
        let is_data = |it: &&FirstWrite| it.span.start < stack.start && it.span.start < it.sp;
        let data = writes.iter().filter(is_data).map(|write| write.span.end());
        let margin = Address(stack.start.0.saturating_sub(STACK_MARGIN));
        let floor = data.fold(margin.max(room.start), Address::max);
        Span::between(floor, stack.end().min(room.end()))
    };
    pushed.into_iter().map(deepen).collect()
}
