//! What a runtime keeps track of between checkpoints, and what that costs.

mod buffers;
mod changes;
mod copies;
mod fingerprint;
mod pacer;
mod slots;
mod stores;
mod undo_log;

pub use stores::Demand;

use crate::{Checkpoint, Fram, Plan, Registers, Volatile};
use brownout_analysis::Target;
use brownout_isa::RegisterSet;
use brownout_machine::{Access, Machine};
use brownout_units::{Address, Cycles, Span};
use buffers::Buffers;
use changes::Changes;
use copies::Copies;
use pacer::Pacer;
use slots::Slots;
use undo_log::{Keeping, UndoLog};

/// The state of a strategy's mechanisms, in one run. A strategy that has none needs no books.
#[derive(Clone, Default)]
pub struct Books {
    undo: UndoLog,
    buffers: Buffers,
    changes: Changes,
    copies: Copies,
    slots: Slots,
    pacer: Option<Pacer>,
    /// The words of the last checkpoint that have yet to be copied to where they belong.
    unapplied: u64,
    /// Whether FRAM should have been versioned for this interval, and could not be.
    lacks_versions: bool,
}

fn word_of(access: Access) -> Address {
    Address(access.address.0 & !1)
}

impl Books {
    /// The books of a run that is about to begin, if `plan` keeps any.
    pub fn open(plan: &Plan) -> Option<Box<Self>> {
        let strategy = plan.strategy();
        let period = strategy.when.timer.filter(|_| strategy.when.adaptive);
        strategy.keeps_books().then(|| {
            Box::new(Self {
                buffers: Buffers::new(strategy.buffers.unwrap_or_default()),
                pacer: period.map(Pacer::new),
                ..Self::default()
            })
        })
    }

    /// The timer's present period, if it adapts.
    pub fn period(&self) -> Option<Cycles> {
        self.pacer.map(|pacer| pacer.period)
    }

    /// The bytes of FRAM that the logs take now.
    pub fn bytes(&self, plan: &Plan) -> u64 {
        self.undo.len() * plan.entry_bytes()
    }

    /// The program starts from reset, with no checkpoint behind it.
    pub fn start(&mut self, plan: &Plan, machine: &Machine) {
        self.undo.clear();
        self.buffers.clear();
        self.changes.words.clear();
        self.copies = Copies::default();
        self.lacks_versions = plan.strategy().fram == Fram::Versioned;
        if plan.strategy().volatile == Volatile::Changed {
            self.changes.begin(machine);
        }
    }

    /// The most words that a checkpoint taken now would list with their addresses.
    pub(crate) fn most_entries(&self) -> u64 {
        self.changes.words.len() as u64 + self.buffers.waiting()
    }

    /// Those that one with `memory` does list.
    pub(crate) fn entries(&self, memory: &[Span]) -> u64 {
        self.changes.within(memory).count() as u64 + self.buffers.waiting()
    }

    /// `checkpoint` has just been filled, and is committed.
    pub fn commit(&mut self, plan: &Plan, machine: &Machine, checkpoint: &mut Checkpoint) {
        self.unapplied = checkpoint.entries;
        self.lacks_versions = checkpoint.lacks_versions;
        if plan.strategy().volatile == Volatile::Changed {
            let memory = &checkpoint.contents.memory;
            self.changes.commit(memory, machine, &mut checkpoint.bytes);
        }
        self.undo.clear();
        self.buffers.clear();
        self.slots.commit();
        self.pacer.iter_mut().for_each(Pacer::commit);
    }

    /// Leaves in `machine` what FRAM really holds, and forgets all that is volatile.
    pub fn lose_power(&mut self, machine: &mut Machine) {
        self.buffers.lose_power(machine);
        self.copies.lose_power(machine);
        self.changes.words.clear();
        self.slots.lose_power();
        self.pacer.iter_mut().for_each(Pacer::lose_power);
    }

    /// The cycles of the next word that has to be copied before the firmware can go on, after a commit
    /// or a failure. Each is done for good, so any number of charges can share the work.
    pub fn next_chore(&self, plan: &Plan) -> Option<Cycles> {
        match self.undo.latest() {
            Some(Keeping::Slot) => Some(Cycles::ZERO),
            Some(Keeping::Logged) => Some(plan.tariff.apply_entry),
            None => (self.unapplied > 0).then_some(plan.tariff.apply_entry),
        }
    }

    /// Copies that word.
    pub fn do_chore(&mut self, machine: &mut Machine) {
        match self.undo.latest() {
            Some(_) => self.undo.undo_one(machine),
            None => self.unapplied -= 1,
        }
    }

    /// Makes the reloads and spills of the instruction at `pc`, which has just run; gives their cycles.
    pub fn spill(
        &mut self,
        plan: &Plan,
        pc: Address,
        uses: RegisterSet,
        defines: RegisterSet,
        machine: &Machine,
    ) -> Cycles {
        if plan.strategy().registers != Registers::Spill {
            return Cycles::ZERO;
        }
        let (loads, stores) = (
            self.slots.touch(uses, defines),
            plan.spilled_after(pc, defines),
        );
        self.slots.spill(stores, machine.cpu());
        plan.tariff.reload * loads.len() as u64 + plan.tariff.spill * stores.len() as u64
    }

    /// Completes a restore with the registers that `checkpoint` left to their slots.
    pub fn restore_slots(&mut self, checkpoint: &Checkpoint, machine: &mut Machine) {
        self.slots.restore(checkpoint.in_slots, machine.cpu_mut());
    }

    /// Makes the read copies and dummy writes before the instruction at PC; gives their cycles.
    pub fn copy(&mut self, plan: &Plan, machine: &mut Machine) -> Cycles {
        let mut cycles = Cycles::ZERO;
        for route in plan.routes(machine.cpu().pc()) {
            let (span, latest) = (Span::new(route.word, 2), machine.memory().word(route.word));
            match route.copy {
                Some(Target::Sram) => self
                    .copies
                    .load(span, self.copies.read(Target::Fram, span, latest)),
                Some(Target::Fram) => {
                    cycles += plan.tariff.turn * u64::from(!self.undo.covers(span));
                    let value = self.copies.read(Target::Sram, span, latest);
                    self.undo
                        .enter(span, self.copies.write_fram(span, latest), Keeping::Slot);
                    machine.store(span.start, &value.to_le_bytes());
                }
                None => continue,
            }
            cycles += plan.tariff.copy;
        }
        cycles
    }

    /// Sees a read, and gives it the value of the memory that it goes to.
    pub fn read(&mut self, plan: &Plan, access: Access, value: &mut u16) {
        if plan.strategy().fram == Fram::Buffered && !plan.is_volatile(access.span()) {
            self.buffers.read(access);
        }
        if let Some(target) = plan.read_target(access) {
            *value = self.copies.read(target, access.span(), *value);
        }
    }
}
