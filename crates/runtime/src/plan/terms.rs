//! What one checkpoint holds, and what it costs.

use crate::precedents::{Precedents, Situation};
use crate::{Books, Checkpoint, Contents, Occasion, Plan, Price, Registers, Volatile};
use brownout_isa::{Register, RegisterSet};
use brownout_machine::Machine;
use brownout_units::{Address, Span};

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

    /// Those that a restore brings back.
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

    /// Decides what a checkpoint taken now holds, and what it costs. It is not yet filled.
    pub fn prepare(
        &self,
        machine: &Machine,
        books: Option<&Books>,
        occasion: Occasion,
        precedents: &mut Precedents,
        checkpoint: &mut Checkpoint,
    ) {
        let pc = machine.cpu().pc();
        let called = occasion == Occasion::Call;
        checkpoint.return_slot = called.then(|| {
            let length = if self.analysis.returns_far(pc) { 4 } else { 2 };
            Span::new(machine.cpu().sp(), length)
        });
        let return_address = (checkpoint.return_slot)
            .map(|slot| Address(machine.memory().number(slot) as u32 % Address::SPACE));
        // The last word of the call belongs to its line, whatever its length.
        checkpoint.site = return_address.map_or(pc, |to| to.offset(-2));
        let situation = Situation {
            occasion,
            pc,
            sp: machine.cpu().sp(),
            return_address,
            heap: self.footprint.heap(machine),
            peripheral_words: self.peripheral_words(machine),
        };
        checkpoint.take_terms(precedents.find(situation, |terms| self.set_terms(situation, terms)));
        if let Some(books) = books {
            self.add_books(books, machine, called, checkpoint);
        }
    }

    /// Sets all that [`Checkpoint::take_terms`] takes.
    #[cold]
    fn set_terms(&self, situation: Situation, checkpoint: &mut Checkpoint) {
        let Situation {
            occasion,
            pc,
            return_address,
            ..
        } = situation;
        checkpoint.constant_sp = self.constant_sp_at(pc, return_address);
        let needed = self.needed_at(pc, return_address);
        // Slots are kept up only for the places that were foreseen.
        let has_slots = occasion != Occasion::Intrusion || self.strategy.when.is_anywhere();
        checkpoint.in_slots = match has_slots {
            true => needed & self.left_to_slots(pc),
            false => RegisterSet::EMPTY,
        };
        let contents = &mut checkpoint.contents;
        contents.registers = needed - checkpoint.in_slots;
        contents.peripheral_words = situation.peripheral_words;
        self.footprint
            .measure(situation.sp, situation.heap, &mut contents.memory);
        if let Some(versions) = &self.versions {
            let at_risk = versions.at(pc, return_address);
            checkpoint.lacks_versions = at_risk.is_none();
            contents.memory.extend(at_risk.unwrap_or_default());
        }
        checkpoint.price = self.price(contents, occasion == Occasion::Call);
        checkpoint.size = self.size(contents);
    }

    #[inline(never)]
    fn add_books(
        &self,
        books: &Books,
        machine: &Machine,
        called: bool,
        checkpoint: &mut Checkpoint,
    ) {
        let Checkpoint {
            contents,
            price,
            size,
            ..
        } = checkpoint;
        let entries = books.entries(&contents.memory);
        if self.strategy.volatile == Volatile::Changed {
            let mut copied = contents.clone();
            copied.memory.retain(|&span| !self.is_volatile(span));
            *price = Price {
                restore: price.restore,
                ..self.price(&copied, called)
            };
            *size = self.size(&copied);
        }
        let held = machine.held_writes().len() as u64;
        // One more word says which slots are the checkpoint's.
        let words = held + u64::from(self.spilling.is_some());
        price.save += self.tariff.save_entry * entries + self.tariff.copy * words;
        price.leave += self.tariff.copy * held;
        price.restore += self.tariff.copy * words;
        size.memory += entries * self.entry_bytes() + 2 * held;
        checkpoint.entries = entries;
    }
}
