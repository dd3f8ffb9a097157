//! Tells a stack's own writes from data that a run puts in the memory that is left out as stack.
//!
//! That memory is found from a sample of one continuous run, and has a margin for deeper calls. So
//! `check` tests each write to it, and gives no proof if data is left there.

use brownout_isa::{Instruction, Operand, Register};
use brownout_machine::{Agent, Machine, SpanSet};
use brownout_units::{Address, Span};
use rustc_hash::FxHashSet;

/// The stacks in non-volatile memory.
pub struct Stacks {
    /// Each stack as deep as it may get. Of two that overlap, the first that has SP is in use.
    pub(super) extents: Vec<Span>,
    /// The part of them that would otherwise be compared.
    pub(super) left_out: SpanSet,
    /// The continuous run's writes to that part, each with its instruction and its value.
    pub(super) usual_writes: FxHashSet<(Address, Span, u16)>,
    /// The section that is linked as the stack.
    pub(super) linked: SpanSet,
    /// The code of a runtime from `instrument`, which restores frames before it loads SP.
    pub(super) runtime: SpanSet,
}

impl Stacks {
    /// The memory that is left out of the comparison.
    pub fn left_out(&self) -> &SpanSet {
        &self.left_out
    }

    /// Whether the linker has set `span` aside for the stack, so that paint may stay there.
    pub fn is_linked(&self, span: Span) -> bool {
        self.linked.meets(span)
    }

    /// The live frames of the stack that `machine` is using.
    pub fn frames(&self, machine: &Machine) -> Span {
        let (sp, mut extents) = (machine.cpu().sp(), self.extents.iter());
        let stack = extents.find(|it| (it.start..=it.end()).contains(&sp));
        Span::between(sp, stack.map_or(sp, |it| it.end()))
    }

    /// Whether the write to `span` that `machine` has just made, by `agent` at `pc`, puts data in
    /// the memory that is left out.
    pub fn is_data(&self, span: Span, agent: Agent, pc: Address, machine: &Machine) -> bool {
        let is_through_sp = || match (agent, machine.instruction_at(pc)) {
            (Agent::Interrupt, _) => true,
            (Agent::Cpu, Ok(instruction)) => writes_through_sp(&instruction),
            _ => false,
        };
        self.left_out.meets(span)
            && !self.runtime.contains(pc)
            && !self.frames(machine).contains(span.start)
            && !is_through_sp()
    }

    /// Whether the continuous run makes this write too, before a stack takes the memory over. It
    /// does so to clear or paint a stack, or to build a task's first frame.
    pub fn is_usual(&self, span: Span, pc: Address, value: u16) -> bool {
        self.usual_writes
            .contains(&(pc, span, bits_in(span, value)))
    }
}

fn writes_through_sp(instruction: &Instruction) -> bool {
    use Instruction::{Call, Push, PushMultiple};
    matches!(instruction, Push { .. } | PushMultiple { .. } | Call { .. })
        || instruction.written().and_then(Operand::base) == Some(Register::SP)
}

/// The part of `value` that a write to `span` stores.
pub(super) fn bits_in(span: Span, value: u16) -> u16 {
    if span.length == 1 {
        value & 0xff
    } else {
        value
    }
}
