//! The runtime's view of memory accesses, laid over the driver's own hooks.

use brownout_isa::Instruction;
use brownout_machine::{Access, Agent, Cpu, Hooks, Reaction, Write};
use brownout_runtime::{Books, Demand, Plan};
use brownout_units::Address;

/// Which writes wait for the runtime.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Holding {
    /// They are the host's.
    Never,
    AsNeeded,
    Always,
}

pub(super) struct Interceptor<'a> {
    books: &'a mut Books,
    plan: &'a Plan,
    holding: Holding,
    inner: &'a mut dyn Hooks,
    /// Whether the driver has asked for attention. A held write would hide that.
    pub(super) attention: bool,
}

impl<'a> Interceptor<'a> {
    pub(super) fn new(
        books: &'a mut Books,
        plan: &'a Plan,
        holding: Holding,
        inner: &'a mut dyn Hooks,
    ) -> Self {
        Self {
            books,
            plan,
            holding,
            inner,
            attention: false,
        }
    }
}

impl Hooks for Interceptor<'_> {
    fn read(&mut self, access: Access, value: &mut u16, cpu: &Cpu) -> Reaction {
        let reaction = self.inner.read(access, value, cpu);
        self.attention |= reaction.attention;
        reaction
    }

    fn write(&mut self, access: Access, old: u16, new: u16, cpu: &Cpu) -> Reaction {
        let reaction = self.inner.write(access, old, new, cpu);
        self.attention |= reaction.attention;
        reaction
    }

    fn instruction(&mut self, pc: Address, instruction: &Instruction, cpu: &Cpu) {
        self.inner.instruction(pc, instruction, cpu);
    }

    fn intercepts(&self) -> bool {
        true
    }

    fn intercept_read(&mut self, access: Access, value: &mut u16) {
        self.books.read(self.plan, access, value);
    }

    fn holds(&mut self, write: Write, old: u16) -> bool {
        let holds = match self.holding {
            Holding::Never => {
                self.books.host_write(self.plan, write, old);
                return false;
            }
            Holding::Always => true,
            Holding::AsNeeded => {
                self.plan.strategy().when.cuts && write.access.by == Agent::Interrupt
                    || self.books.demand(self.plan, write, old) != Demand::Nothing
            }
        };
        if !holds {
            self.books.write(self.plan, write, old);
        }
        holds
    }
}
