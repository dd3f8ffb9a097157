//! What a [`Plan`] has done to the firmware's own instructions and accesses.

use crate::memory::target;
use crate::{Fram, Plan};
use brownout_analysis::{Mapping, Target};
use brownout_isa::RegisterSet;
use brownout_machine::{Machine, Watch};
use brownout_units::{Address, Cycles, Span};

impl Plan {
    /// Makes `machine` show the runtime the accesses that it has to see.
    pub fn equip(&self, machine: &mut Machine) {
        let (participation, facts) = (self.participation, &self.program.0);
        let built_in = [
            (participation.reads, &facts.lasting, Watch::READ),
            (participation.writes, &facts.lasting, Watch::WRITE),
            (participation.volatile_writes, &facts.volatile, Watch::WRITE),
        ];
        let built_in = built_in
            .into_iter()
            .filter(|it| it.0)
            .map(|it| (&it.1[..], it.2));
        let interests = self.runtime.opaque.iter().map(|it| &it.interests);
        let others = interests.flat_map(|it| {
            [
                (it.reads.spans(), Watch::READ),
                (it.writes.spans(), Watch::WRITE),
            ]
        });
        for (spans, accesses) in built_in.chain(others) {
            spans
                .iter()
                .for_each(|&span| machine.intercept(span, accesses));
        }
        if let Some(spilling) = self.spilling.clone() {
            let (analysis, cycles) = (self.analysis.clone(), Cycles(self.program.costs().spill));
            machine.spill(
                move |pc, it| spilling.after(pc, it.defines(), &analysis),
                cycles,
            );
        }
        if let Some(mapping) = self.placement.mapping.clone() {
            machine.redirect(move |access, kind| target(&mapping, access, kind) == Target::Sram);
        }
    }

    /// The instructions that have a checkpoint inside them, or a copy of mapped memory before them.
    pub fn instrumented(&self) -> impl Iterator<Item = Address> {
        self.placement
            .splits
            .iter()
            .chain(&self.placement.stops)
            .copied()
    }

    /// Whether the runtime has to be shown accesses to memory.
    #[inline]
    pub fn intercepts(&self) -> bool {
        self.participation.writes
            || self.participation.volatile_writes
            || self.strategy.when.cuts
            || !self.placement.splits.is_empty()
            || self.runtime.has_opaque()
    }

    /// Whether any mechanism has to see writes.
    pub(crate) fn sees_writes(&self) -> bool {
        self.participation.writes
            || self.participation.volatile_writes
            || self.runtime.wants_writes()
    }

    /// Whether a mechanism decides if the checkpoint at a site is taken.
    #[inline]
    pub fn asks_at_sites(&self) -> bool {
        self.participation.vetoes || self.runtime.has_opaque()
    }

    /// Whether a checkpoint comes between the reads and the writes of the instruction at `pc`.
    pub fn splits(&self, pc: Address) -> bool {
        let splits = &self.placement.splits;
        !splits.is_empty() && splits.contains(&pc)
            || self.strategy.when.cuts && !self.analysis.reaches(pc)
    }

    /// The instructions that are known to have a checkpoint between their reads and their writes,
    /// in no order.
    pub fn split_instructions(&self) -> impl Iterator<Item = Address> {
        self.placement.splits.iter().copied()
    }

    /// What the site at `pc` subtracts from the countdown, if it counts down.
    pub fn counted_at(&self, pc: Address) -> Option<u16> {
        self.placement.counted.get(&pc).copied()
    }

    /// Where each access goes, if volatile memory is mapped.
    pub fn mapping(&self) -> Option<&Mapping> {
        self.placement.mapping.as_deref()
    }

    /// Whether a failure undoes every write to what its interval has read, wherever the interval
    /// begins.
    pub fn protects_every_write(&self) -> bool {
        matches!(
            self.strategy().fram,
            Fram::UndoLog | Fram::RedoLog | Fram::Buffered
        )
    }

    /// Whether the strategy tries to undo a failed attempt's writes to FRAM.
    pub fn protects_fram(&self) -> bool {
        self.strategy.fram != Fram::Alone || self.wants_writes_to(&self.program.0.lasting)
    }

    /// Whether an opaque mechanism wants the writes to any of `memory`.
    pub(super) fn wants_writes_to(&self, memory: &[Span]) -> bool {
        let mut wanted = self.runtime.opaque.iter().map(|it| &it.interests.writes);
        wanted.any(|writes| memory.iter().any(|&span| writes.meets(span)))
    }

    #[inline]
    pub(crate) fn is_volatile(&self, span: Span) -> bool {
        self.layout.is_volatile(span.start) && self.layout.is_volatile(span.end().offset(-1))
    }

    pub(crate) fn has_volatile(&self, span: Span) -> bool {
        self.layout.is_volatile(span.start) || self.layout.is_volatile(span.end().offset(-1))
    }

    /// The registers that go to their slots after the instruction or host call at `pc`.
    pub(crate) fn spilled_after(&self, pc: Address, defines: RegisterSet) -> RegisterSet {
        (self.spilling.as_ref()).map_or(RegisterSet::EMPTY, |it| {
            it.after(pc, defines, &self.analysis)
        })
    }
}
