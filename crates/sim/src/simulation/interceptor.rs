//! The runtime's view of memory accesses, laid over the driver's own hooks.

use brownout_isa::Instruction;
use brownout_machine::{Access, Cpu, Hooks, Pending, Reaction, Write};
use brownout_runtime::{Plan, Runtime};
use brownout_units::{Address, Cycles};

/// Which writes wait for the runtime.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Holding {
    /// None: the writes are the host's, which cannot wait.
    Never,
    AsNeeded,
    Always,
}

/// The accesses that mechanisms have yet to be told of.
#[derive(Default)]
pub(super) struct UnreportedAccesses {
    pub(super) reads: Vec<Access>,
    /// The host's writes, each with the value that it replaced.
    pub(super) host_writes: Vec<(Write, u16)>,
}

pub(super) struct Interceptor<'a> {
    pub(super) runtime: &'a mut Runtime,
    pub(super) plan: &'a Plan,
    pub(super) holding: Holding,
    pub(super) unreported: &'a mut UnreportedAccesses,
    /// Whether the mechanisms may spend cycles on the fast path.
    pub(super) may_spend: bool,
    /// The ledger's count of hidden stores.
    pub(super) hidden_stores: &'a mut u64,
    pub(super) inner: &'a mut dyn Hooks,
    /// Whether the driver has asked for attention. A held write would hide that.
    pub(super) attention: bool,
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

    fn intercept_read(&mut self, access: Access, value: &mut u16) -> bool {
        let is_wanted = self.runtime.read(self.plan, access, value);
        if is_wanted {
            self.unreported.reads.push(access);
        }
        is_wanted
    }

    fn track(&mut self, reads: &[Pending], writes: &[Pending], spare: Cycles) -> Option<Cycles> {
        if self.holding != Holding::AsNeeded {
            return None;
        }
        let spare = if self.may_spend { spare } else { Cycles::ZERO };
        (self.runtime).track(self.plan, [reads, writes], spare, self.hidden_stores)
    }

    fn holds(&mut self, write: Write, old: u16) -> bool {
        let by_host = self.holding == Holding::Never;
        let holds = !by_host
            && (self.holding == Holding::Always || self.runtime.holds(self.plan, write, old));
        if by_host && self.runtime.has_opaque() {
            self.unreported.host_writes.push((write, old));
        }
        if !holds {
            self.runtime.land(self.plan, write, old, by_host);
        }
        holds
    }
}
