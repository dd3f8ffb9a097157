//! A record of the writes that change memory.

use brownout_machine::{Access, Cpu, Hooks, Reaction};
use brownout_units::{Address, Cycles, Span};

/// One write that changed something.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Write {
    /// The first cycle at which a failure comes after this write.
    pub(crate) cycle: Cycles,
    pub(crate) span: Span,
    pub(crate) pc: Address,
    pub(crate) sp: Address,
    pub(crate) old: u16,
    pub(crate) new: u16,
}

/// Records each watched write that changes what is there.
#[derive(Default)]
pub(crate) struct Writes(pub(crate) Vec<Write>);

impl Hooks for Writes {
    fn write(&mut self, access: Access, old: u16, new: u16, cpu: &Cpu) -> Reaction {
        if old != new {
            let (cycle, span, pc, sp) = (access.cycle, access.span(), access.pc, cpu.sp());
            self.0.push(Write {
                cycle,
                span,
                pc,
                sp,
                old,
                new,
            });
        }
        Reaction::default()
    }
}
