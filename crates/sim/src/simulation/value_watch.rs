//! The watch behind `--until-value`, `--count` and the commits of a built-in runtime. It is
//! laid over the driver's own hooks.

use crate::{Setup, setup::Counted};
use brownout_isa::Instruction;
use brownout_machine::{Access, Cpu, Hooks, Reaction};
use brownout_units::{Address, Span};

pub(super) struct ValueWatch<'a> {
    pub(super) setup: &'a Setup,
    /// The memory whose writes have to be seen.
    pub(super) watched: &'a [Span],
    pub(super) inner: &'a mut dyn Hooks,
    /// Whether awaited memory has been written.
    pub(super) is_touched: bool,
    /// Whether a built-in runtime has committed a checkpoint.
    pub(super) has_committed: bool,
    /// The writes to variables that are counted.
    pub(super) counted: &'a mut Vec<Span>,
}

impl Hooks for ValueWatch<'_> {
    fn read(&mut self, access: Access, value: &mut u16, cpu: &Cpu) -> Reaction {
        let reaction = self.inner.read(access, value, cpu);
        // The same instruction may go on to write these bytes, so the driver must not drop the watch.
        let is_needed = (self.watched.iter()).any(|it| it.overlap(access.span()).is_some());
        Reaction {
            unwatch: reaction.unwatch && !is_needed,
            ..reaction
        }
    }

    fn write(&mut self, access: Access, old: u16, new: u16, cpu: &Cpu) -> Reaction {
        let mut reaction = self.inner.write(access, old, new, cpu);
        self.is_touched |= self
            .setup
            .awaited_memory()
            .any(|span| span.overlap(access.span()).is_some());
        let mut variables = self.setup.counted.iter().filter_map(Counted::variable);
        if variables.any(|span| span.overlap(access.span()).is_some()) {
            self.counted.push(access.span());
        }
        self.has_committed |= self.setup.commit_word() == Some(access.span());
        reaction.attention |= self.is_touched || self.has_committed || !self.counted.is_empty();
        reaction
    }

    fn instruction(&mut self, pc: Address, instruction: &Instruction, cpu: &Cpu) {
        self.inner.instruction(pc, instruction, cpu);
    }
}
