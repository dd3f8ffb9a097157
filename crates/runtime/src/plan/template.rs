//! What one checkpoint holds, and what it costs.

use crate::cache::{CheckpointCache, Situation};
use crate::{Checkpoint, Contents, Occasion, Plan, Price, Registers, Runtime};
use brownout_isa::{Register, RegisterSet};
use brownout_machine::Machine;
use brownout_units::{Address, Cycles, Span};

impl Plan {
    /// The registers that a checkpoint before `pc` holds. `return_address` is that of the call
    /// which has just entered the function there, if one has.
    pub fn registers_at(&self, pc: Address, return_address: Option<Address>) -> RegisterSet {
        self.needed_at(pc, return_address) - self.left_to_slots(pc)
    }

    fn left_to_slots(&self, pc: Address) -> RegisterSet {
        let spilling = self.spilling.as_ref().filter(|_| self.analysis.reaches(pc));
        spilling.map_or(RegisterSet::EMPTY, |spilling| spilling.left_to_slots(pc))
    }

    /// The registers that a restore has to bring back, from the checkpoint or from slots.
    fn needed_at(&self, pc: Address, return_address: Option<Address>) -> RegisterSet {
        let mut saved = Contents::ALL_REGISTERS;
        if self.strategy.registers != Registers::All {
            let at_call = return_address.and_then(|to| self.analysis.live_at_call(pc, to));
            let live = at_call.unwrap_or_else(|| self.analysis.live_at(pc));
            saved -= RegisterSet::GENERAL - live;
            if !live.intersects(RegisterSet::FLAGS) && !self.analysis.control_bits_at(pc) {
                saved -= Register::SR;
            }
        }
        if self.constant_sp_at(pc, return_address).is_some() {
            saved -= Register::SP;
        }
        saved
    }

    fn constant_sp_at(&self, pc: Address, return_address: Option<Address>) -> Option<Address> {
        self.strategy
            .constant_sp
            .then(|| self.analysis.constant_sp_at_site(pc, return_address))?
    }

    /// The most that a checkpoint at a site costs, with SP in the range `sp` and `peripheral_words`
    /// in use. It leaves out what mechanisms add.
    pub fn worst_case_price(
        &self,
        (pc, occasion): (Address, Occasion),
        return_address: Option<Address>,
        sp: Option<[Address; 2]>,
        peripheral_words: u64,
    ) -> Price {
        let contents = Contents {
            registers: self.registers_at(pc, return_address),
            memory: self.footprint.most_with(sp),
            peripheral_words: peripheral_words * u64::from(self.saves_peripherals()),
        };
        self.price(&contents, occasion == Occasion::Call)
    }

    /// Decides what a checkpoint taken now holds, and what it costs. It is not yet filled, and the
    /// mechanisms have yet to [add](Self::add_mechanisms) to it.
    pub fn prepare(
        &self,
        machine: &Machine,
        occasion: Occasion,
        cache: &mut CheckpointCache,
        checkpoint: &mut Checkpoint,
    ) {
        let slot = self.return_slot_length(machine.cpu().pc(), occasion);
        let situation = self.situation(machine, (occasion, slot), self.peripheral_words(machine));
        checkpoint.copy_template(self.template(situation, cache));
    }

    /// The bytes of the return address on top of the stack at `pc`, if the firmware called for the
    /// checkpoint there. Otherwise 0.
    pub fn return_slot_length(&self, pc: Address, occasion: Occasion) -> u32 {
        match occasion {
            Occasion::Call if self.analysis.returns_far(pc) => 4,
            Occasion::Call => 2,
            _ => 0,
        }
    }

    /// The cache key for a checkpoint that is taken now, given its occasion and the [length of its
    /// return slot](Self::return_slot_length).
    #[inline(always)]
    pub fn situation(
        &self,
        machine: &Machine,
        (occasion, slot): (Occasion, u32),
        peripheral_words: u64,
    ) -> Situation {
        let (pc, sp) = (machine.cpu().pc(), machine.cpu().sp());
        let word = |at| machine.memory().number(Span::new(at, 2)) as u32;
        Situation {
            pc,
            sp,
            return_slot: match slot {
                0 => 0,
                2 => word(sp),
                _ => word(sp) | word(sp.offset(2)) << 16,
            },
            heap: self.footprint.heap(machine).unwrap_or_default(),
            peripheral_words: peripheral_words as u32,
            occasion,
        }
    }

    /// The template for a checkpoint in `situation`: its site, list of contents and cost, with no
    /// saved values. See [`Checkpoint::copy_template`].
    #[inline(always)]
    pub fn template<'a>(
        &self,
        situation: Situation,
        cache: &'a mut CheckpointCache,
    ) -> &'a Checkpoint {
        cache.find(situation, || self.new_template(situation))
    }

    #[cold]
    fn new_template(&self, situation: Situation) -> Checkpoint {
        let (Situation { occasion, pc, .. }, return_address) =
            (situation, situation.return_address());
        let mut checkpoint = Checkpoint::default();
        let slot = Span::new(situation.sp, self.return_slot_length(pc, occasion));
        (checkpoint.return_slot, checkpoint.return_address) =
            (return_address.map(|_| slot), situation.return_slot);
        // The site is the call's last word, which has the call's source line however long the call
        // is.
        checkpoint.site = return_address.map_or(pc, |to| to.offset(-2));
        checkpoint.constant_sp = self.constant_sp_at(pc, return_address);
        let needed = self.needed_at(pc, return_address);
        // Spills keep the slots up to date only for the sites that were planned.
        let has_slots = match self.strategy.when.looks_ahead() {
            true => occasion != Occasion::Intrusion && self.distances_ahead.contains_key(&pc),
            false => occasion != Occasion::Intrusion || self.strategy.is_anywhere(),
        };
        checkpoint.in_slots = match has_slots {
            true => needed & self.left_to_slots(pc),
            false => RegisterSet::EMPTY,
        };
        let contents = &mut checkpoint.contents;
        contents.registers = needed - checkpoint.in_slots;
        contents.peripheral_words = situation.peripheral_words.into();
        self.footprint
            .measure(situation.sp, Some(situation.heap), &mut contents.memory);
        if let Some(versions) = &self.placement.versions {
            let at_risk = versions.at(pc, return_address);
            checkpoint.lacks_versions = at_risk.is_none();
            contents.memory.extend(at_risk.unwrap_or_default());
        }
        checkpoint.price = self.price(contents, occasion == Occasion::Call);
        checkpoint.size = self.size(contents);
        checkpoint
    }

    /// Whether checkpoints can be taken in batches on the fast path, because the mechanisms do the
    /// same at each checkpoint and nothing in between.
    #[inline]
    pub fn is_steady(&self) -> bool {
        self.participation.is_steady
    }

    /// The cycles that [steady](Self::is_steady) mechanisms add to each save.
    pub fn steady_addition(&self) -> Cycles {
        let (runtime, mut checkpoint) = (self.runtime(), Checkpoint::default());
        let mechanisms = runtime.privileged.iter().filter(|_| self.is_steady());
        mechanisms.for_each(|it| it.add_to(self, &mut checkpoint, false));
        checkpoint.price.save
    }

    /// Adds to `checkpoint` the memory that hooks have `included`, the held writes, and the log
    /// entries of built-in mechanisms.
    #[inline(never)]
    pub fn add_mechanisms(
        &self,
        machine: &Machine,
        runtime: &Runtime,
        included: &[Span],
        checkpoint: &mut Checkpoint,
    ) {
        let called = checkpoint.return_slot.is_some();
        if !included.is_empty() {
            checkpoint.contents.memory.extend(included);
            checkpoint.price = self.price(&checkpoint.contents, called);
            checkpoint.size = self.size(&checkpoint.contents);
        }
        runtime
            .privileged
            .iter()
            .for_each(|it| it.add_to(self, checkpoint, called));
        let held = machine.held_writes().len() as u64;
        let (price, copy) = (
            &mut checkpoint.price,
            Cycles(self.program.costs().copy * held),
        );
        (price.save, price.leave, price.restore) =
            (price.save + copy, price.leave + copy, price.restore + copy);
        checkpoint.size.memory += 2 * held;
    }
}
