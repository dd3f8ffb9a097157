//! A strategy applied to one firmware.

use crate::footprint::{Footprint, without};
use crate::placement::Placement;
use crate::precedents::{Precedents, Situation};
use crate::price::PriceList;
use crate::spilling::Spilling;
use crate::tariff::Tariff;
use crate::versions::Versions;
use crate::{
    Books, Checkpoint, Contents, Fram, Occasion, Peripherals, Price, Registers, Size, Strategy,
    Variant, Volatile,
};
use brownout_analysis::{Analysis, Mapping};
use brownout_device::{Device, RegionKind};
use brownout_firmware::{Firmware, NameError};
use brownout_isa::{Register, RegisterSet};
use brownout_machine::{Layout, Machine};
use brownout_units::{Address, Cycles, Span};
use rustc_hash::FxHashSet;
use std::sync::Arc;

/// PUSHM.A of sixteen registers, the longest instruction, with room for FRAM wait states.
const LONGEST_INSTRUCTION: Cycles = Cycles(34 * 2);

/// The words that it writes.
const MOST_WRITES: u32 = 32;

/// Where checkpoints fall in one firmware, what each holds and what it costs.
pub struct Plan {
    strategy: Strategy,
    pub(crate) analysis: Arc<Analysis>,
    pub(crate) layout: Layout,
    pub(crate) placement: Placement,
    pub(crate) spilling: Option<Spilling>,
    pub(crate) mapping: Option<Arc<Mapping>>,
    versions: Option<Versions>,
    pub(crate) tariff: Tariff,
    longest_tracking: Cycles,
    hook: Option<Address>,
    footprint: Footprint,
    prices: PriceList,
}

impl Plan {
    /// The firmware's function that sets its peripherals up again after a failure.
    pub const HOOK: &str = "on_restore";

    /// Plans for `firmware` on `device`. `analysis` has to be of the same two.
    pub fn new(
        strategy: &Strategy,
        firmware: &Firmware,
        device: &Device,
        layout: &Layout,
        analysis: Arc<Analysis>,
    ) -> Result<Self, NameError> {
        let core = device.core;
        let regions = |kinds: &[RegionKind]| {
            let regions = device
                .regions
                .iter()
                .filter(|region| region.mirrors.is_none());
            regions
                .filter(|region| kinds.contains(&region.kind))
                .map(|region| region.span)
                .collect()
        };
        let lasting = without(
            regions(&[RegionKind::Sram, RegionKind::Fram]),
            layout.volatile_spans(),
        );
        let placement = Placement::new(&strategy.when, firmware, &analysis, &lasting)?;
        let is_mapped = strategy.volatile == Volatile::Mapped;
        let mapping = is_mapped.then(|| {
            let sram = without(regions(&[RegionKind::Sram]), layout.volatile_spans());
            Arc::new(analysis.mapping(firmware, &sram, &placement.addresses()))
        });
        let versions = (strategy.fram == Fram::Versioned && !is_mapped)
            .then(|| Versions::new(&analysis, &placement.sites, &lasting));
        let spilling = (strategy.registers == Registers::Spill)
            .then(|| Spilling::new(strategy, firmware, &analysis, &placement));
        let hook = firmware.symbol(Self::HOOK).map(|symbol| symbol.address);
        let volatile = layout.volatile_spans().to_vec();
        let footprint = Footprint::new(strategy.volatile, firmware, core, volatile);
        let variant = Variant::new(
            strategy,
            device,
            &analysis,
            &placement.addresses(),
            &footprint,
        );
        let mut plan = Self {
            strategy: strategy.clone(),
            analysis,
            layout: layout.clone(),
            placement,
            spilling: spilling.transpose()?,
            mapping,
            versions,
            tariff: Tariff::new(core, variant.width),
            longest_tracking: Cycles::ZERO,
            // An undefined weak function has the address 0.
            hook: hook.filter(|at| at.0 != 0 && strategy.peripherals == Peripherals::Hook),
            prices: PriceList::new(core, variant, !footprint.largest().is_empty()),
            footprint,
        };
        plan.longest_tracking = plan.find_longest_tracking(firmware);
        Ok(plan)
    }

    /// The strategy that it applies.
    pub fn strategy(&self) -> &Strategy {
        &self.strategy
    }

    /// The addresses at which a checkpoint is taken.
    pub fn sites(&self) -> &[(Address, Occasion)] {
        &self.placement.sites
    }

    /// The function that a restore calls.
    pub fn hook(&self) -> Option<Address> {
        self.hook
    }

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

    /// What the firmware asks of the runtime's code.
    pub fn variant(&self) -> Variant {
        self.prices.variant()
    }

    /// The volatile memory that a checkpoint holds, for code to find.
    pub fn shape(&self) -> crate::Shape {
        self.footprint.shape()
    }

    /// The bytes that PC and `registers` take in a checkpoint.
    pub fn register_bytes(&self, registers: RegisterSet) -> u64 {
        self.prices.register_bytes(registers)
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

    /// Fills a prepared checkpoint, at the moment of its commit.
    pub fn fill(&self, machine: &Machine, checkpoint: &mut Checkpoint) {
        checkpoint.fill(machine, self.saves_peripherals());
    }

    /// Whether a checkpoint holds all volatile memory, wherever it falls.
    pub fn saves_all_memory(&self) -> bool {
        self.footprint.is_whole()
    }

    /// Whether the peripherals come back as they were.
    pub fn saves_peripherals(&self) -> bool {
        self.strategy.peripherals == Peripherals::Saved
    }

    fn peripheral_words(&self, machine: &Machine) -> u64 {
        match self.saves_peripherals() {
            true => machine.peripherals().registers_in_use(),
            false => 0,
        }
    }

    fn price(&self, contents: &Contents, called: bool) -> Price {
        self.prices.price(contents, called, self.hook.is_some())
    }

    /// The bytes of a checkpoint.
    pub fn size(&self, contents: &Contents) -> Size {
        self.prices.size(contents)
    }

    /// The volatile memory that a checkpoint loses.
    pub fn unsaved(&self, contents: &Contents) -> Vec<Span> {
        self.footprint.unsaved(&contents.memory)
    }

    /// The charge at which a low-voltage strategy saves; nothing for the others.
    pub fn reserve(&self, machine: &Machine, books: Option<&Books>) -> Option<Cycles> {
        let when = &self.strategy.when;
        when.low_voltage.then(|| {
            when.reserve
                .unwrap_or_else(|| self.safe_reserve(machine, books))
        })
    }

    /// Enough for one more instruction and then the largest save.
    pub fn safe_reserve(&self, machine: &Machine, books: Option<&Books>) -> Cycles {
        let mut memory = Vec::new();
        if self.strategy.volatile != Volatile::Changed {
            memory.extend(self.footprint.largest());
            // The same bytes in more pieces take more loops.
            memory.resize(self.footprint.most_pieces(), Span::default());
        }
        let contents = Contents {
            registers: Contents::ALL_REGISTERS,
            memory,
            // That instruction can bring two more words into use.
            peripheral_words: self.peripheral_words(machine) + 2,
        };
        let listing = self.tariff.save_entry * books.map_or(0, Books::most_entries);
        LONGEST_INSTRUCTION + self.longest_tracking + listing + self.price(&contents, false).save
    }

    /// The most that the runtime adds to one instruction and to the save after it.
    fn find_longest_tracking(&self, firmware: &Firmware) -> Cycles {
        let (strategy, tariff) = (&self.strategy, &self.tariff);
        let voltage_check = tariff.voltage_check * u64::from(strategy.when.below.is_some());
        if !strategy.when.low_voltage || !strategy.keeps_books() {
            return voltage_check;
        }
        let functions = self.analysis.functions(firmware);
        let blocks = functions.iter().flat_map(|function| &function.blocks);
        let stacked = blocks
            .flat_map(|block| &block.steps)
            .map(|step| step.instruction.stacked().len() as u32);
        let registers = u64::from(match self.analysis.unresolved().is_empty() {
            true => stacked.fold(3, u32::max),
            false => MOST_WRITES / 2,
        });
        let each_write = tariff.lookup + tariff.log_entry + tariff.save_entry + tariff.copy;
        let writes = 2 * registers * u64::from(strategy.sees_stores() || strategy.when.cuts);
        let spills = (registers + 1) * u64::from(self.spilling.is_some());
        voltage_check + each_write * writes + (tariff.spill + tariff.reload) * spills
    }

    /// The bytes of an address and its word.
    pub(crate) fn entry_bytes(&self) -> u64 {
        self.register_bytes(RegisterSet::EMPTY) + 2
    }

    /// The FRAM that it sets aside however the run goes, beside its checkpoints and its log.
    pub fn fixed_bytes(&self) -> u64 {
        let slots = self
            .spilling
            .as_ref()
            .map_or(0, |spilling| spilling.registers.len() as u64);
        let image = self
            .footprint
            .largest()
            .iter()
            .map(|span| u64::from(span.length));
        let routes = self
            .mapping
            .iter()
            .flat_map(|mapping| mapping.routes.values().flatten());
        let homes: FxHashSet<Address> = routes.map(|route| route.word).collect();
        2 * slots * self.register_bytes(RegisterSet::EMPTY)
            + image.sum::<u64>() * u64::from(self.strategy.volatile == Volatile::Changed)
            + 2 * homes.len() as u64
    }
}
