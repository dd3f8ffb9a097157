//! Finds the stacks that a run keeps in non-volatile memory.
//!
//! SP stays in one stack until an instruction loads it. So all the memory between the values that
//! SP has from one such load to the next is stack, and what lies between two stacks is not.

use super::departures::Departures;
use super::frames::bits_in;
use super::sampling::Sampling;
use brownout_firmware::Firmware;
use brownout_isa::{DoubleOp, Instruction, Operand, Register};
use brownout_machine::{Access, Cpu, Hooks, Machine, Reaction, SpanSet};
use brownout_sim::{Event, Pace, Setup, Simulation};
use brownout_units::{Address, Cycles, Span};
use rustc_hash::FxHashSet;

/// A push writes below SP, by as much as sixteen wide registers.
const LONGEST_PUSH: u32 = 64;

/// How much deeper than on continuous power a stack may get, if the code does not bound its depth.
const MARGIN: u32 = 512;

/// The most instructions in which a compiler computes the end of an array of variable length.
const LONGEST_ALLOCATION: usize = 12;

/// A write to non-volatile memory.
#[derive(Clone, Copy)]
pub(super) struct Write {
    pub(super) span: Span,
    pub(super) cycle: Cycles,
}

/// What a run is seen to do.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Seen {
    /// SP is loaded or lost.
    Switch,
    /// SP has this value.
    Sp(Address),
    Write(Span),
}

/// A run's first writes to non-volatile memory, and where SP was when it wrote.
pub(super) struct Trace {
    /// In order of time.
    pub(super) first_writes: Vec<Write>,
    /// The writes that were seen, each with its instruction and its value.
    pub(super) writes: FxHashSet<(Address, Span, u16)>,
    seen: Vec<Seen>,
    sampling: Sampling,
    departures: Departures,
    /// The latest write, if it may be a push and the run has not paused since.
    pushed: Option<Address>,
    /// The latest instruction, while the run is stepped.
    latest: Option<Address>,
}

impl Hooks for Trace {
    fn write(&mut self, access: Access, _old: u16, new: u16, cpu: &Cpu) -> Reaction {
        let (span, cycle) = (access.span(), access.cycle);
        if self.sampling.is_first(span) {
            self.first_writes.push(Write { span, cycle });
        }
        let (unwatch, depth) = (
            self.sampling.count(span),
            cpu.sp().0.checked_sub(span.start.0),
        );
        // The pause shows where a push has left SP.
        let attention = depth.is_some_and(|it| it <= LONGEST_PUSH);
        self.pushed = attention.then_some(span.start);
        self.writes.insert((access.pc, span, bits_in(span, new)));
        self.seen.extend([Seen::Sp(cpu.sp()), Seen::Write(span)]);
        Reaction { unwatch, attention }
    }

    fn instruction(&mut self, pc: Address, _instruction: &Instruction, _cpu: &Cpu) {
        self.latest = Some(pc);
    }
}

impl Trace {
    /// Runs `simulation` from its start to its end, which is expected at the cycle `end`.
    pub(super) fn of(simulation: &mut Simulation, end: Cycles) -> Self {
        let setup = simulation.setup().clone();
        let (machine, firmware) = (simulation.machine_mut(), setup.firmware());
        let switches = switches(machine, firmware);
        switches.iter().for_each(|&it| machine.stop_at(it));
        let mut trace = Self {
            first_writes: Vec::new(),
            writes: FxHashSet::default(),
            seen: Vec::new(),
            sampling: Sampling::new(lasting(&setup), machine, end),
            departures: Departures::default(),
            pushed: None,
            latest: None,
        };
        let (mut is_switching, mut has_stack) = (false, false);
        loop {
            let again = has_stack.then(|| trace.sampling.renew(simulation.machine_mut()));
            let pace = match is_switching {
                true => Pace::Step,
                false => again.map_or(Pace::Through, Pace::Until),
            };
            let event = simulation.advance(pace, &mut trace);
            let (cpu, pushed) = (simulation.machine().cpu(), trace.pushed.take());
            if event == Event::Ended {
                let has_memory = |it: &Write| setup.device().has_memory_for(it.span);
                trace.first_writes.retain(has_memory);
                trace.departures.note(simulation.machine());
                return trace;
            } else if trace.latest.take().is_some_and(|it| switches.contains(&it)) {
                // A stack on which nothing was seen adds nothing.
                if let [.., Seen::Switch, Seen::Sp(_)] = trace.seen[..] {
                    trace.seen.truncate(trace.seen.len() - 2);
                }
                trace.seen.extend([Seen::Switch, Seen::Sp(cpu.sp())]);
                is_switching = false;
            } else if matches!(event, Event::Booted | Event::Restored | Event::Reset) {
                if event == Event::Restored && setup.plan().is_some_and(|it| it.hook().is_some()) {
                    // The call of `on_restore` has pushed its return address.
                    trace
                        .seen
                        .extend([cpu.sp().offset(-4), cpu.sp()].map(Seen::Sp));
                }
                trace.seen.push(Seen::Switch);
                trace.departures = Departures::default();
            } else if event == Event::Paused && (pushed.is_some() || !switches.contains(&cpu.pc()))
            {
                trace.seen.push(Seen::Sp(cpu.sp()));
            } else if let (Event::Failed, Some(pushed)) = (event, pushed) {
                trace.seen.push(Seen::Sp(pushed));
            }
            if switches.contains(&cpu.pc()) {
                is_switching = true;
                trace.departures.note(simulation.machine());
            }
            has_stack |= pushed.is_some();
        }
    }

    /// The stacks in non-volatile memory of the run that has `ended`, each as deep as it may get in
    /// another run. Also returns their memory, less what holds data once a stack has left it.
    pub(super) fn stacks(&self, ended: &Simulation) -> (Vec<Span>, SpanSet) {
        let setup = ended.setup();
        let (lasting, mut rooms) = (&self.sampling.lasting, Vec::<Span>::new());
        let mut room_of = |address: Address| {
            let known = rooms.iter().copied().find(|it| it.contains(address));
            known.unwrap_or_else(|| {
                rooms.push(surroundings(address, setup));
                rooms[rooms.len() - 1]
            })
        };
        // `reused` has the bytes whose latest write was not to the stack in use.
        let (mut used, mut reused, mut sp) = (SpanSet::default(), FxHashSet::default(), None);
        for &seen in &self.seen {
            match seen {
                Seen::Switch => sp = None,
                Seen::Sp(now) => {
                    let before = sp.replace(now).unwrap_or(now);
                    let (low, high) = (before.min(now), before.max(now));
                    // Code that runs from RAM may load SP unseen.
                    if low < high && lasting.contains(low) && room_of(low).contains(high.offset(-1))
                    {
                        used.insert(Span::between(low, high));
                    }
                }
                Seen::Write(span) => {
                    let stack = used.spans().iter().find(|it| it.contains(span.start));
                    let is_data = stack.zip(sp).is_some_and(|(stack, sp)| {
                        sp < stack.start || sp > span.start.offset(LONGEST_PUSH as i32)
                    });
                    for address in span.addresses() {
                        match is_data {
                            true => reused.insert(address),
                            false => reused.remove(&address),
                        };
                    }
                }
            }
        }
        let lowest = (used.spans().first()).and_then(|_| setup.analysis().lowest_sp());
        let mut deepen = |&stack: &Span| {
            let room = room_of(stack.start);
            let bound = lowest.filter(|&it| it <= stack.start && room.contains(it));
            let floor = bound.unwrap_or(Address(stack.start.0.saturating_sub(MARGIN)));
            let data = self.first_writes.iter().map(|write| write.span.end());
            let data = data.filter(|&end| end <= stack.start && !used.contains(end.offset(-1)));
            Span::between(data.fold(floor.max(room.start), Address::max), stack.end())
        };
        let extents = Vec::from_iter(used.spans().iter().map(&mut deepen));
        for (stack, &extent) in used.spans().iter().zip(&extents) {
            let changed = self.departures.changed(extent, ended.machine());
            reused.extend(changed.into_iter().filter(|&at| stack.contains(at)));
        }
        let mut memory = SpanSet::from_iter(extents.iter().copied());
        (reused.into_iter()).for_each(|address| memory.remove(Span::new(address, 1)));
        (extents, memory)
    }
}

fn lasting(setup: &Setup) -> SpanSet {
    let mut lasting = SpanSet::from_iter([Span::new(Address(0), Address::SPACE)]);
    (setup.layout().volatile_spans().iter()).for_each(|&span| lasting.remove(span));
    lasting
}

/// The addresses at which an instruction may move SP to another stack. That is every load of SP,
/// unless its value has just been computed from SP.
pub(super) fn switches(machine: &Machine, firmware: &Firmware) -> FxHashSet<Address> {
    const SP: Operand = Operand::Register(Register::SP);
    let moved = |pc: Address| match machine.instruction_at(pc) {
        Ok(Instruction::Double {
            op: DoubleOp::Mov,
            source,
            destination,
            ..
        }) => Some((source, destination)),
        _ => None,
    };
    let next = |&pc: &Address| match machine.instruction_at(pc).ok()? {
        Instruction::Call { .. } | Instruction::Jump { .. } => None,
        instruction => Some(instruction.after(pc)),
    };
    let (mut loads, mut allocations) = (FxHashSet::default(), FxHashSet::default());
    let image = firmware.image().iter().flat_map(|it| it.span().addresses());
    for pc in image.filter(|it| it.0 % 2 == 0) {
        match moved(pc) {
            Some((_, SP)) => drop(loads.insert(pc)),
            Some((SP, copy @ Operand::Register(_))) => {
                let following = std::iter::successors(Some(pc), next).take(LONGEST_ALLOCATION);
                let mut copies = vec![copy];
                for (at, (from, to)) in following.skip(1).filter_map(|at| Some((at, moved(at)?))) {
                    let is_copy = copies.contains(&from);
                    if to == SP {
                        allocations.extend(is_copy.then_some(at));
                        break;
                    }
                    copies.retain(|&it| it != to);
                    copies.extend(is_copy.then_some(to));
                }
            }
            _ => {}
        }
    }
    &loads - &allocations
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
