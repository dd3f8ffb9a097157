//! Finds the variables that only count boots, and so are meant to differ.
//!
//! Under a modelled runtime, only `on_restore` writes such a counter. Firmware with its own runtime
//! writes it early in `main`, before anything else in FRAM. Either way, a failure anywhere after
//! that adds the same constant. This module tests that with a few failures and values; `check`
//! verifies it on every path.

use super::effects::Effects;
use super::scope::Scope;
use brownout_machine::Image;
use brownout_sim::{Event, Pace, Scenario, Simulation};
use brownout_units::{Address, Cycles, Span};

/// How many failure points are tried.
const PROBES: u64 = 6;

/// How many boots after the first are tried.
const LATER_BOOTS: u64 = 3;

/// A trial boot is followed for at least this long after it has changed a counter.
const SHORTEST_SLICE: Cycles = Cycles(1_000);

/// A variable that counts boots.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Counter {
    /// Its name, or its address.
    pub name: String,
    /// Its bytes.
    pub span: Span,
    /// What each boot adds.
    pub step: u64,
    /// Whether a boot adds that to large values too. It does not if the counter wraps early or
    /// saturates.
    pub keeps_its_step: bool,
}

impl Counter {
    /// Its value in `memory`.
    pub fn value(&self, memory: &Image) -> u64 {
        let bytes = self.span.addresses().rev().map(|at| memory.byte(at));
        bytes.fold(0, |value, byte| value << 8 | u64::from(byte))
    }

    /// `to - from`, wrapping at the counter's width.
    pub fn growth(&self, from: u64, to: u64) -> u64 {
        to.wrapping_sub(from) & u64::MAX >> (64 - 8 * self.span.length)
    }
}

/// The counters of the firmware in `simulation`, whose `continuous` run is `reference`.
pub(super) fn find(
    simulation: &mut Simulation,
    continuous: &Scenario,
    reference: &Effects,
    scope: &Scope,
) -> Vec<Counter> {
    let setup = simulation.setup().clone();
    // The instruction that ends the run may be too short for a failure to cut.
    let last = reference.now - Cycles(8.min(reference.now.0 / 8).max(1));
    let limit = reference.cycles * 2 + Cycles(100_000);
    let fail = |simulation: &mut Simulation, cycle: Cycles| {
        simulation.restart(continuous);
        simulation.limit_cycles(limit);
        run_into_failure(simulation, cycle);
    };
    let probe = |simulation: &mut Simulation, cycle: Cycles| {
        fail(simulation, cycle);
        simulation.finish();
        let memory = simulation.machine().memory().image();
        (memory, simulation.ledger().failures)
    };
    let growth = |counter: &Counter, memory: &Image| {
        counter.growth(counter.value(&reference.memory), counter.value(memory))
    };
    let (memory, _) = probe(simulation, last);
    let mut counters: Vec<Counter> = Vec::new();
    for address in memory.lasting_differences(&reference.memory) {
        let leaf = setup.firmware().leaf_at(address);
        let word = Span::new(Address(address.0 & !1), 2);
        let (name, span) = leaf.unwrap_or((word.to_string(), word));
        let is_new = counters.last().is_none_or(|known| known.span != span);
        if is_new && span.length <= 8 && scope.memory.contains(address) {
            let counter = Counter {
                name,
                span,
                step: 0,
                keeps_its_step: true,
            };
            let step = growth(&counter, &memory);
            counters.push(Counter { step, ..counter });
        }
    }
    let Some(first) = counted_by(simulation, continuous, scope, &mut counters, last) else {
        return Vec::new();
    };
    for number in 0..PROBES {
        if !counters.is_empty() {
            let failure = first + Cycles((last - first).0 * number / PROBES);
            let (memory, failures) = probe(simulation, failure);
            counters.retain(|it| growth(it, &memory) == it.step * failures);
        }
    }
    if counters.is_empty() {
        return counters;
    }
    fail(simulation, last);
    let (failed, slice) = (simulation.fork(), first + SHORTEST_SLICE);
    let mut counts_from = |counter: &Counter, value: u64| {
        simulation.resume(&failed);
        counts_once(simulation, counter, value, slice)
    };
    // One boot cannot tell an addition from a store or a bitwise operation, so give the variables
    // the values that later boots would find.
    counters.retain(|it| {
        let later = |boots| {
            it.value(&reference.memory)
                .wrapping_add(it.step.wrapping_mul(boots))
        };
        (1..=LATER_BOOTS).all(|boots| counts_from(it, later(boots)))
    });
    for counter in &mut counters {
        let span = carried_span(counter, &mut counts_from);
        // Without debug information, only its carry shows how wide a counter is.
        let variable = setup.firmware().variable_holding(span.start);
        if variable.is_none_or(|it| !it.has_type() && it.span.end() >= span.end()) {
            counter.span = span;
        }
        // A mask, a shift or a limit shows where a carry crosses a power of two.
        let powers = (0..=8 * span.length).map(|bit| 1u64.checked_shl(bit).unwrap_or(0));
        let mut values = powers.flat_map(|it| [it.wrapping_sub(counter.step), it]);
        counter.keeps_its_step =
            counter.span == span && values.all(|value| counts_from(counter, value));
    }
    counters.dedup_by(|later, earlier| earlier.span.contains(later.span.start));
    counters
}

/// The bytes of `counter`, with those after it that its carry reaches.
fn carried_span(counter: &Counter, counts_from: &mut impl FnMut(&Counter, u64) -> bool) -> Span {
    let mut span = counter.span;
    while span.length <= 4 {
        let wider = Counter {
            span: Span::new(span.start, 2 * span.length),
            ..counter.clone()
        };
        if !(counts_from(&wider, 0) && counts_from(&wider, (1 << (8 * span.length)) - 1)) {
            break;
        }
        span = wider.span;
    }
    span
}

/// Runs `simulation` until power fails at about `cycle`. A strategy that could save anywhere saves
/// just before, as a short run would otherwise have no checkpoint to restore.
fn run_into_failure(simulation: &mut Simulation, mut cycle: Cycles) {
    if simulation
        .setup()
        .plan()
        .is_some_and(|it| it.strategy().floats())
    {
        while simulation.machine().now() < cycle && simulation.end().is_none() {
            simulation.advance(Pace::Until(cycle), &mut ());
        }
        simulation.checkpoint_now();
        cycle = simulation.machine().now() + Cycles(1);
    }
    simulation.fail_at(cycle);
    while !matches!(
        simulation.advance(Pace::Through, &mut ()),
        Event::Failed | Event::Ended
    ) {}
}

/// Whether the boot that `simulation` is about to make adds its step to `counter`, if that begins
/// at `value`. The boot is followed for one `slice` past the change, or to the end of its restore.
fn counts_once(simulation: &mut Simulation, counter: &Counter, value: u64, slice: Cycles) -> bool {
    let bytes = &value.to_le_bytes()[..counter.span.length as usize];
    simulation.machine_mut().store(counter.span.start, bytes);
    let growth =
        |it: &Simulation| counter.growth(value, it.machine().memory().number(counter.span));
    let mut last = Cycles::NEVER;
    while simulation.machine().now() < last {
        let pace = Pace::Until(last.min(simulation.machine().now() + slice));
        if matches!(
            simulation.advance(pace, &mut ()),
            Event::Restored | Event::Ended
        ) {
            break;
        } else if growth(simulation) != 0 {
            last = last.min(simulation.machine().now() + slice);
        }
    }
    growth(simulation) == counter.step
}

/// Keeps only the `counters` that are written where a boot counter would be. Returns the cycle from
/// which a failure should increment them.
fn counted_by(
    simulation: &mut Simulation,
    continuous: &Scenario,
    scope: &Scope,
    counters: &mut Vec<Counter>,
    last: Cycles,
) -> Option<Cycles> {
    counters.first()?;
    simulation.restart(continuous);
    let setup = simulation.setup().clone();
    let is_in = |span: Span, counter: &Counter| span.overlap(counter.span).is_some();
    if setup.plan().is_some() {
        counters.retain(|counter| !scope.writes.iter().any(|it| is_in(it.span, counter)));
        while !matches!(
            simulation.advance(Pace::Run, &mut ()),
            Event::Committed | Event::Ended
        ) {}
        return Some(simulation.machine().now());
    }
    if let Some(main) = setup.firmware().symbol("main").map(|symbol| symbol.address) {
        simulation.machine_mut().stop_at(main);
        while simulation.advance(Pace::Run, &mut ()) != Event::Ended && simulation.place() != main {
        }
    }
    let entered = simulation.machine().now();
    let in_main = scope.writes.iter().filter(|write| write.cycle > entered);
    let leading: Vec<_> = in_main
        .take_while(|write| write.cycle - entered < last - write.cycle)
        .take_while(|write| counters.iter().any(|it| is_in(write.span, it)))
        .collect();
    counters.retain(|counter| leading.iter().any(|it| is_in(it.span, counter)));
    Some(leading.last()?.cycle)
}
