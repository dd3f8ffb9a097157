//! One saved state, and how it is put back.

use crate::{Costs, Price};
use brownout_isa::{Register, RegisterSet, status};
use brownout_machine::{Cpu, Machine, Write};
use brownout_peripherals::Peripherals;
use brownout_units::{Address, Cycles, Span};
use brownout_world::Garbage;
use std::hash::{Hash, Hasher};

/// What a checkpoint holds besides PC.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Contents {
    /// Any of SP, SR and r4 to r15.
    pub registers: RegisterSet,
    /// Volatile memory, and then any versions of FRAM.
    pub memory: Vec<Span>,
    /// The number of peripheral registers.
    pub peripheral_words: u64,
}

/// The size of one checkpoint, in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Size {
    /// The bytes of the saved registers, PC included.
    pub registers: u64,
    /// The bytes that the registers would take if all were saved.
    pub all_registers: u64,
    /// The bytes of saved memory and peripheral registers.
    pub memory: u64,
}

/// The state that a restore brings back.
#[derive(Clone, Default)]
pub struct Checkpoint {
    /// Which parts of the machine it holds.
    pub contents: Contents,
    /// The cycles to save and to restore it.
    pub price: Price,
    /// The call that asked for it, or else the instruction that it precedes.
    pub site: Address,
    /// Where that call left its return address. That is the PC to save, so it comes back even if
    /// the stack is not saved, or is in FRAM and has been written since.
    pub return_slot: Option<Span>,
    pub(crate) return_address: u32,
    /// Its size in bytes.
    pub size: Size,
    /// The registers that it omits, because they are spilled to slots in FRAM.
    pub in_slots: RegisterSet,
    /// Whether FRAM is versioned, but the analysis cannot tell which bytes the next interval may
    /// read and then write.
    pub(crate) lacks_versions: bool,
    /// SP, if it is a constant at this site and so is not saved.
    pub(crate) constant_sp: Option<Address>,
    cpu: Cpu,
    /// The pending writes, if the checkpoint falls between an instruction's reads and its writes.
    held: Vec<Write>,
    pub(crate) bytes: Vec<u8>,
    /// The saved peripherals, with the powered cycle at which they were saved.
    peripherals: Option<(Peripherals, Cycles)>,
    held_watchdog: Option<u16>,
}

impl Contents {
    /// Every register that can be saved.
    pub const ALL_REGISTERS: RegisterSet = RegisterSet::GENERAL.union(RegisterSet::range(1, 2));

    pub(crate) fn memory_words(&self) -> u64 {
        let words = self.memory.iter().map(|span| span.length.div_ceil(2));
        words.map(u64::from).sum()
    }
}

/// Hashes everything except the cost and the values of registers, memory and held writes.
impl Hash for Checkpoint {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        let Self {
            contents,
            site,
            return_slot,
            return_address,
            in_slots,
            lacks_versions,
            constant_sp,
            cpu,
            held,
            peripherals,
            held_watchdog,
            bytes: _,
            price: _,
            size: _,
        } = self;
        (contents.registers, &contents.memory, in_slots).hash(hasher);
        (site, return_slot, return_address, cpu.course()).hash(hasher);
        (lacks_versions, constant_sp, held_watchdog).hash(hasher);
        held.iter().for_each(|write| write.place().hash(hasher));
        let peripherals = peripherals.as_ref();
        (peripherals.map(|(saved, at)| saved.fingerprint(*at))).hash(hasher);
    }
}

impl Checkpoint {
    /// Copies the site, the list of contents and the cost from `other`, but no saved values.
    #[inline]
    pub fn copy_template(&mut self, other: &Self) {
        let (own, contents) = (&mut self.contents, &other.contents);
        if own.memory != contents.memory {
            own.memory.clone_from(&contents.memory);
        }
        (own.registers, own.peripheral_words) = (contents.registers, contents.peripheral_words);
        (self.price, self.size, self.in_slots) = (other.price, other.size, other.in_slots);
        (self.lacks_versions, self.constant_sp) = (other.lacks_versions, other.constant_sp);
        (self.site, self.return_slot, self.return_address) =
            (other.site, other.return_slot, other.return_address);
    }

    /// Adds the price and the size of `count` log entries, each an address with its word.
    pub(crate) fn add_entries(&mut self, count: u64, costs: Costs) {
        self.price.save += Cycles(costs.save_entry * count);
        self.size.memory += costs.entry_bytes * count;
    }

    /// Takes from `machine` the registers, and the memory that `contents` names.
    pub(crate) fn fill_from_cpu(&mut self, machine: &Machine) {
        let spans = std::mem::take(&mut self.contents.memory);
        self.copy(&spans, machine);
        self.contents.memory = spans;
    }

    /// Takes from `machine` the registers and these `spans`.
    #[inline(always)]
    pub fn copy(&mut self, spans: &[Span], machine: &Machine) {
        self.cpu = *machine.cpu();
        self.bytes.clear();
        for &span in spans {
            machine.memory().copy_to(span, &mut self.bytes);
        }
    }

    /// Takes from `machine` the held writes and the watchdog. If `saved_at` is given, it takes the
    /// peripherals too, as they stand at that cycle.
    pub(crate) fn fill_rest(&mut self, machine: &Machine, saved_at: Option<Cycles>) {
        if !(self.held.is_empty() && machine.held_writes().is_empty()) {
            machine.held_writes().clone_into(&mut self.held);
        }
        self.peripherals = saved_at.map(|at| (machine.peripherals().clone(), at));
        self.held_watchdog = machine.peripherals().held_watchdog();
    }

    /// The registers and flags that a restore brings back.
    pub fn held_registers(&self) -> RegisterSet {
        let held = self.contents.registers | self.in_slots | RegisterSet::of(Register::SP);
        match held.contains(Register::SR) {
            true => held | RegisterSet::FLAGS,
            false => held,
        }
    }

    /// The pending writes, if the checkpoint falls between an instruction's reads and its writes.
    pub fn held_writes(&self) -> &[Write] {
        &self.held
    }

    /// The CPU as it was, saved registers or not.
    pub fn cpu(&self) -> &Cpu {
        &self.cpu
    }

    /// The saved memory, span after span.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The first half of a restore: the watchdog, memory and SP, which `on_restore` may rely on.
    pub fn restore_memory(&self, machine: &mut Machine) {
        machine.restore_watchdog(self.held_watchdog);
        let mut rest = &self.bytes[..];
        for span in &self.contents.memory {
            let (bytes, later) = rest.split_at(span.length as usize);
            machine.store(span.start, bytes);
            rest = later;
        }
        if let Some(slot) = self.return_slot {
            let bytes = self.return_address.to_le_bytes();
            machine.store(slot.start, &bytes[..slot.length as usize]);
        }
        let sp = self.constant_sp.unwrap_or(self.cpu.sp());
        machine.cpu_mut().set(Register::SP, sp.0);
    }

    /// The second half of a restore: peripherals and registers. Registers that were not saved get
    /// `garbage`, or keep their values if it is `None`.
    pub fn restore_registers(&self, machine: &mut Machine, garbage: Option<Garbage>) {
        if let Some((saved, saved_at)) = &self.peripherals {
            machine.resume_peripherals(saved, *saved_at);
            let now = machine.now();
            machine.peripherals_mut().lose_hidden_state(now);
        }
        let mut cpu = self.cpu;
        if let Some(garbage) = garbage {
            for register in (RegisterSet::GENERAL - self.contents.registers).registers() {
                cpu.set(register, garbage.register(register.index()));
            }
            if !self.contents.registers.contains(Register::SR) {
                let flags = garbage.register(Register::SR.index()) & u32::from(status::FLAGS);
                cpu.set(Register::SR, flags);
            }
            if let Some(sp) = self.constant_sp {
                cpu.set(Register::SP, sp.0);
            }
        }
        *machine.cpu_mut() = cpu;
        machine.hold(&self.held);
    }
}
