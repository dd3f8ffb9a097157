//! Instructions whose accesses a runtime intercepts.
//!
//! The gates of those bytes are never more than ajar, so the op's own handler is refused. The op is
//! then executed again with its accesses gathered and no write made. If the runtime only has to
//! record them and to spend cycles, the writes are made and the fast path goes on. Otherwise the
//! registers are put back, and the stepper executes the instruction.

use super::access::set;
use super::dispatch::Engine;
use super::handlers::{Execution, Next};
use super::op::{CYCLE, Fuel, Op};
use super::shape::{Needed, Shape};
use crate::memory::log_ajar;
use crate::meter::{Fetch, Meter, Metering};
use crate::{Access, AccessKind, Agent, Pending, Tracking};
use brownout_isa::Width;
use brownout_units::{Address, Cycles};

/// Says whether an access goes to a copy in SRAM, whatever its address.
type Redirection = Box<dyn Fn(Access, AccessKind) -> bool + Send + Sync>;

#[derive(Default)]
pub(crate) struct Interception {
    pub(crate) redirection: Option<Redirection>,
    /// The cycles that the runtime has added, and that the driver has yet to take.
    pub(crate) cycles: Cycles,
    /// The instruction that is being gathered, with its reads and its writes.
    pc: Address,
    gathered: [Vec<Pending>; 2],
}

impl Interception {
    #[inline]
    pub(crate) fn is_redirected(&self, access: Access, kind: AccessKind) -> bool {
        (self.redirection.as_ref()).is_some_and(|to_sram| to_sram(access, kind))
    }

    /// Adds an access to the cell at `index`. Returns whether it is metered by its address.
    #[inline(always)]
    pub(super) fn gather<M: Metering>(
        &mut self,
        kind: AccessKind,
        (index, width): (usize, Width),
        [old, new]: [u16; 2],
    ) -> bool {
        let access = Access {
            address: Address(index as u32),
            width: width.min(Width::Word),
            pc: self.pc,
            cycle: Cycles::ZERO,
            by: Agent::Cpu,
        };
        self.gathered[kind as usize].push(Pending { access, old, new });
        !(M::COUNTS && self.is_redirected(access, kind))
    }
}

/// Meters as `M` does, while accesses are gathered.
#[derive(Clone, Copy)]
struct Gathering<M>(M);

impl<M: Metering> Metering for Gathering<M> {
    const COUNTS: bool = M::COUNTS;
    const GATHERS: bool = true;

    #[inline(always)]
    fn from(meter: Meter) -> Self {
        Self(M::from(meter))
    }

    #[inline(always)]
    fn fetch(&mut self, fetch: &Fetch) {
        self.0.fetch(fetch);
    }

    #[inline(always)]
    fn read(&mut self, address: u32, is_fram: bool) {
        self.0.read(address, is_fram);
    }

    #[inline(always)]
    fn write(&mut self, address: u32, is_fram: bool) {
        self.0.write(address, is_fram);
    }
}

impl Engine<'_> {
    /// Executes the first of `ops` alone, and shows the runtime its accesses. Returns what comes
    /// next and the `fuel` that is left, or `None` if the op has not been executed.
    #[inline(never)]
    pub(super) fn intercept<M: Metering>(
        &mut self,
        ops: &[Op],
        fuel: Fuel,
    ) -> Option<(Next, Fuel)> {
        let before = self.cpu;
        self.refusal = None;
        self.interception.pc = ops[0].pc;
        self.interception.gathered.iter_mut().for_each(Vec::clear);
        let mut execution = Execution {
            meter: <Gathering<M> as Metering>::from(self.meter),
            engine: self,
            keeps: Needed::All,
        };
        // A refused op has changed nothing.
        let next = execution
            .execute(Shape::new(ops[0].shape().action), ops)
            .ok()?;
        let Gathering(meter) = execution.meter;
        let [reads, writes] = &self.interception.gathered;
        let spare = Cycles((fuel / CYCLE).max(0) as u64);
        let Some(cycles) = self.hooks.track(reads, writes, spare) else {
            self.cpu = before;
            return None;
        };
        if self.tracking != Tracking::Off {
            for (all, kind) in [(reads, AccessKind::Read), (writes, AccessKind::Write)] {
                for it in all {
                    log_ajar(self.cells, self.log, self.tracking, it.access, kind);
                }
            }
        }
        for Pending { access, new, .. } in writes {
            set(self.cells, access.address.index(), access.width, *new);
        }
        meter.keep_in(&mut self.meter);
        self.interception.cycles += cycles;
        Some((next, fuel - cycles.0 as Fuel * CYCLE))
    }
}
