//! Verifies boot counters, whose values the search leaves out.
//!
//! In each boot, a counter has to grow by its step in one write, and then stay as it is. Under a
//! modelled runtime, that write has to be in `on_restore`. The search takes each path with only one
//! value of the counter, so the new value has to come from the old one by additions alone. Whatever
//! else is added counts as used, and nothing may depend on the counter.

use super::Firmware;
use super::monitor::Monitor;
use super::step::Walk;
use super::tracer::Tracer;
use crate::gap::Gap;
use brownout_isa::{DoubleOp, Instruction, Operand, Register, SingleOp, Width};
use brownout_judge::Counter;
use brownout_judge::flow::{Step, cell};
use brownout_search::Locations;
use brownout_sim::Event;

/// The most steps that compiled code takes from reading a counter to writing it.
const LONGEST_INCREMENT: u32 = 64;

/// How far an edge is in incrementing a counter.
#[derive(Default)]
pub(super) struct Increment {
    steps_left: u32,
    /// Whether it has copied SR. clang takes the carry of a wide sum from there, by shifts and masks.
    has_copied_flags: bool,
}

impl Increment {
    /// Whether a counter's value may be on its way back to the counter. An edge avoids ending then,
    /// since that would make the counter live.
    pub(super) fn is_under_way(&self) -> bool {
        self.steps_left > 0
    }

    fn follow(&mut self, step: &Step, reads_counter: bool) {
        self.has_copied_flags &= self.is_under_way();
        self.steps_left = match reads_counter {
            true => LONGEST_INCREMENT,
            false => self.steps_left.saturating_sub(1),
        };
        let mut operands = step.instruction.iter().flat_map(|it| it.1.operands());
        self.has_copied_flags |=
            self.is_under_way() && operands.next() == Some(Register::SR.into());
    }
}

fn gap(counter: &Counter) -> Gap {
    Gap::Counter(counter.name.clone())
}

/// Whether `instruction` only moves or adds, as far as the bytes of `counter` go.
fn is_additive(instruction: &Instruction, counter: &Counter) -> bool {
    use DoubleOp::{Add, Addc, And, Mov, Sub, Subc};
    let is_byte = counter.span.length == 1;
    match *instruction {
        Instruction::Double {
            op: And, source, ..
        } => is_byte && source.value(Width::Word) == Some(0xff),
        Instruction::Double { op, .. } => matches!(op, Mov | Add | Addc | Sub | Subc),
        Instruction::Single {
            op: SingleOp::Sxt, ..
        } => is_byte,
        _ => instruction.written().is_none(),
    }
}

/// Whether `step` has computed anything from `counter` but a sum.
fn distorts(step: &Step, counter: &Counter, tracer: &mut Tracer) -> bool {
    let Some((_, instruction)) = step.instruction.filter(|it| !is_additive(&it.1, counter)) else {
        return false;
    };
    let register = match instruction.written() {
        Some(Operand::Register(register)) => cell::of_register(register),
        _ => 0..0,
    };
    let memory = step.writes.iter().flat_map(|it| cell::of_span(it.0.span()));
    let mut sources = register.chain(memory).flat_map(|it| tracer.sources(it));
    sources.any(|it| cell::of_span(counter.span).contains(&it))
}

/// Uses all that `step` has put in `counter`, but for the counter's old value. Returns whether each
/// byte that it has written comes from that value.
fn use_addends(step: &Step, counter: &Counter, tracer: &mut Tracer) -> bool {
    let written = step
        .writes
        .iter()
        .filter_map(|it| it.0.span().overlap(counter.span));
    written.flat_map(cell::of_span).all(|byte| {
        let is_own = |source: &_| cell::of_span(counter.span).contains(source);
        let (own, others): (Vec<_>, Vec<_>) = tracer.sources(byte).into_iter().partition(is_own);
        others.into_iter().for_each(|it| tracer.consume_source(it));
        !own.is_empty()
    })
}

impl Firmware<'_, '_> {
    /// Follows what the latest step, which led to `event`, has done to the counters.
    pub(super) fn follow_counters(&mut self, event: Event, walk: &mut Walk) {
        let (simulation, step, monitor) = (&self.simulation, &self.step, &mut walk.draft.monitor);
        let may_count = self.judge.setup.plan().is_none()
            || !simulation.is_running()
            || event == Event::Restored;
        let (counters, increment) = (&self.expectation.counters, &mut walk.increment);
        let is_read = |counter: &Counter| {
            step.reads
                .iter()
                .any(|it| counter.span.contains(it.address))
        };
        increment.follow(step, counters.iter().any(is_read));
        for (counter, (base, growth)) in counters.iter().zip(&mut monitor.counted) {
            let is_carrying = increment.has_copied_flags && counter.span.length > 2;
            let mut is_right = !increment.is_under_way()
                || is_carrying
                || !distorts(step, counter, &mut self.tracer);
            if step
                .writes
                .iter()
                .any(|it| it.0.span().overlap(counter.span).is_some())
            {
                let now = counter.growth(*base, simulation.machine().memory().number(counter.span));
                is_right &= increment.is_under_way()
                    && use_addends(step, counter, &mut self.tracer)
                    && (now == *growth || may_count && (*growth, now) == (0, counter.step));
                *growth = now;
            }
            if !is_right {
                self.evidence.add_gap(gap(counter));
            }
        }
        if event == Event::Restored {
            self.verify_boot_was_counted(monitor);
            monitor.begin_counting(&self.simulation, &self.expectation);
        }
    }

    /// Adds a gap for each counter that this boot has not incremented.
    pub(super) fn verify_boot_was_counted(&mut self, monitor: &Monitor) {
        for (counter, &(_, growth)) in self.expectation.counters.iter().zip(&monitor.counted) {
            if growth != counter.step {
                self.evidence.add_gap(gap(counter));
            }
        }
    }

    /// Adds a gap for each counter that has another step at some large value, or that is live at
    /// the start, and so feeds something other than itself.
    pub(super) fn verify_counters_only_count(&mut self, live_at_start: &Locations) {
        for counter in &self.expectation.counters {
            if !counter.keeps_its_step || live_at_start.meets_range(&cell::of_span(counter.span)) {
                self.evidence.add_gap(gap(counter));
            }
        }
    }
}
