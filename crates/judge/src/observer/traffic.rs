//! The observer's hooks. They only record accesses, and stop the run where the observer has to look
//! closer.

use super::losses::Losses;
use super::probes::Probes;
use super::step::Executed;
use super::taint::Shadow;
use brownout_isa::Instruction;
use brownout_machine::{Access, Cpu, Hooks, Reaction};
use brownout_units::Address;

/// How many untainted writes are recorded before the run stops to have them followed.
const MAX_PLAIN: usize = 4096;

/// One access. A read has the same value before and after.
#[derive(Clone, Copy)]
pub(super) struct Touch {
    pub(super) access: Access,
    pub(super) is_write: bool,
    pub(super) old: u16,
    pub(super) new: u16,
    pub(super) sp: Address,
}

/// What happened between two stops.
#[derive(Default)]
pub(super) struct Record {
    /// Writes of untainted values.
    pub(super) plain: Vec<Touch>,
    /// The accesses of the last step, from the first that matters.
    pub(super) last: Vec<Touch>,
    /// The last step's instruction, if it was single-stepped.
    pub(super) stepped: Option<Executed>,
    /// Whether the runtime that `instrument` builds in has committed a checkpoint.
    pub(super) commits: bool,
}

impl Record {
    pub(super) fn last_pc(&self) -> Option<Address> {
        self.last.last().map(|touch| touch.access.pc)
    }
}

pub(super) struct Traffic<'a> {
    memory: &'a Shadow,
    losses: &'a Losses,
    probes: &'a Probes,
    record: Record,
    /// The hooks of whoever drives the run.
    inner: &'a mut dyn Hooks,
}

impl<'a> Traffic<'a> {
    pub(super) fn new(
        memory: &'a Shadow,
        losses: &'a Losses,
        probes: &'a Probes,
        inner: &'a mut dyn Hooks,
    ) -> Self {
        Self {
            memory,
            losses,
            probes,
            record: Record::default(),
            inner,
        }
    }

    pub(super) fn finish(self) -> Record {
        self.record
    }

    fn note(&mut self, touch: Touch) -> Reaction {
        let (span, record) = (touch.access.span(), &mut self.record);
        let is_read_with_care = || {
            self.memory.is_tainted(span)
                || self
                    .losses
                    .unfinished()
                    .any(|awaited| awaited.overlap(span).is_some())
        };
        let matters = self.probes.is_probed(span) || !touch.is_write && is_read_with_care();
        let follows_inputs = self.probes.follows_inputs;
        record.commits |= touch.old != touch.new && self.probes.commit_word == Some(span);
        if matters || follows_inputs && record.stepped.is_some() || !record.last.is_empty() {
            record.last.push(touch);
        } else if touch.is_write && follows_inputs {
            record.plain.push(touch);
        }
        Reaction {
            unwatch: false,
            attention: matters || record.commits || record.plain.len() > MAX_PLAIN,
        }
    }
}

impl Hooks for Traffic<'_> {
    fn read(&mut self, access: Access, value: &mut u16, cpu: &Cpu) -> Reaction {
        self.inner.read(access, value, cpu);
        self.note(Touch {
            access,
            is_write: false,
            old: *value,
            new: *value,
            sp: cpu.sp(),
        })
    }

    fn write(&mut self, access: Access, old: u16, new: u16, cpu: &Cpu) -> Reaction {
        self.inner.write(access, old, new, cpu);
        self.note(Touch {
            access,
            is_write: true,
            old,
            new,
            sp: cpu.sp(),
        })
    }

    fn instruction(&mut self, pc: Address, instruction: &Instruction, cpu: &Cpu) {
        self.inner.instruction(pc, instruction, cpu);
        self.record.stepped = Some((*instruction, pc, cpu.sp()));
    }
}
