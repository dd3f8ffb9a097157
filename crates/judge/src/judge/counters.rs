//! Finds the variables that only count boots, and so are meant to differ.
//!
//! Under a modelled runtime, only `on_restore` writes such a counter. Firmware with its own runtime
//! writes it early in `main`, before anything else in FRAM. Either way, a failure anywhere after
//! that adds the same constant. This module tests that with a few failures; `check` verifies it on
//! every path.

use super::effects::Effects;
use super::scope::Scope;
use brownout_machine::Image;
use brownout_sim::{Event, Pace, Scenario, Simulation};
use brownout_units::{Address, Cycles, Span};
use brownout_world::Power;

/// How many failure points are tried.
const PROBES: u64 = 6;

/// How many boots after the first are tried.
const LATER_BOOTS: u64 = 3;

/// A variable that counts boots.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Counter {
    /// Its name, or its address.
    pub name: String,
    /// Its bytes.
    pub span: Span,
    /// What each boot adds.
    pub step: u64,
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
    let failing_at = |failures: &[Cycles]| Scenario {
        power: Power::At(failures.into()),
        ..continuous.clone()
    };
    let limit = reference.cycles * 2 + Cycles(100_000);
    let probe = |simulation: &mut Simulation, failures: &[Cycles]| {
        simulation.restart(&failing_at(failures));
        simulation.limit_cycles(limit);
        simulation.finish();
        (
            simulation.machine().memory().image(),
            simulation.ledger().failures,
        )
    };
    let growth = |counter: &Counter, memory: &Image| {
        counter.growth(counter.value(&reference.memory), counter.value(memory))
    };
    let (memory, _) = probe(simulation, &[last]);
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
            };
            let step = growth(&counter, &memory);
            counters.push(Counter { step, ..counter });
        }
    }
    let Some(first) = counted_by(simulation, continuous, scope, &mut counters, last) else {
        return Vec::new();
    };
    // One boot cannot tell an addition from a store or a bitwise operation, so give the variables
    // the values that later boots would find.
    for boots in 1..=LATER_BOOTS {
        if counters.is_empty() {
            break;
        }
        simulation.restart(&failing_at(&[last]));
        simulation.limit_cycles(limit);
        while !matches!(
            simulation.advance(Pace::Through, &mut ()),
            Event::Failed | Event::Ended
        ) {}
        for &Counter { span, step, .. } in &counters {
            let later = simulation
                .machine()
                .memory()
                .number(span)
                .wrapping_add(step.wrapping_mul(boots));
            (simulation.machine_mut())
                .store(span.start, &later.to_le_bytes()[..span.length as usize]);
        }
        simulation.finish();
        let memory = simulation.machine().memory().image();
        counters
            .retain(|it| it.growth(it.step.wrapping_mul(boots), growth(it, &memory)) == it.step);
    }
    for number in 0..PROBES {
        if !counters.is_empty() {
            let failure = first + Cycles((last - first).0 * number / PROBES);
            let (memory, failures) = probe(simulation, &[failure]);
            counters.retain(|it| growth(it, &memory) == it.step * failures);
        }
    }
    counters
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
