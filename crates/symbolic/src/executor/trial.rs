//! Executes one instruction or DMA transfer on terms, tentatively: nothing changes until it is
//! known that the path need not fork.

use super::memory::Targets;
use super::{Blocked, Event, Executor, Path};
use crate::readings::Counts;
use crate::state::{self, FLAGS, Registers};
use crate::values::{Term, Terms};
use brownout_isa::{Flags, Processor, Register, Values, Width, status};
use brownout_machine::{AccessKind, Cpu, Reach};
use brownout_peripherals::{Peripherals, vacant};
use brownout_units::{Address, Span};
use brownout_world::World;
use smallvec::{SmallVec, smallvec};

/// Where a write goes. Writes to vacant addresses are dropped.
enum Destination {
    Memory(Targets),
    Register(Address),
}

/// What a step does to a path.
pub(super) struct Effects {
    registers: Registers,
    writes: SmallVec<[(Destination, Width, Term); 2]>,
    /// The pin readings that the step makes. `counts` has the counts of readings after them.
    pub(super) readings: Vec<u32>,
    pub(super) counts: Option<Counts>,
}

pub(super) struct Trial<'e, 'a> {
    pub(super) executor: &'e mut Executor<'a>,
    pub(super) path: &'e Path,
    pub(super) effects: Effects,
    /// PC, SP and the control bits, which are always known.
    cpu: Cpu,
    /// The peripherals, as the reads so far have left them.
    pub(super) outside: Option<(Peripherals, World)>,
    /// The first reason why the step cannot be taken. Whatever is computed after that is discarded.
    blocked: Option<Blocked>,
}

/// What the pilot gets in place of `term`.
pub(super) fn stand_in(term: Term) -> u32 {
    term.known().unwrap_or(0)
}

impl<'e, 'a> Trial<'e, 'a> {
    pub(super) fn new(executor: &'e mut Executor<'a>, path: &'e Path) -> Self {
        executor.dictation.reads.clear();
        executor.dictation.writes.clear();
        Self {
            cpu: *executor.pilot.machine().cpu(),
            effects: Effects {
                registers: path.state.registers,
                writes: SmallVec::new(),
                readings: Vec::new(),
                counts: None,
            },
            outside: None,
            blocked: None,
            executor,
            path,
        }
    }

    /// Dictates the step's accesses to the pilot, unless the step is blocked.
    pub(super) fn dictate(mut self, times: u32) -> Result<Effects, Blocked> {
        if let Some(blocked) = self.blocked {
            return Err(blocked);
        }
        super::step::stand_in_for(&self.effects.registers, &mut self.cpu);
        let executor = self.executor;
        (executor.dictation.cpu, executor.dictation.times) = (self.cpu, times);
        executor
            .pilot
            .machine_mut()
            .dictate(&mut executor.dictation);
        Ok(self.effects)
    }

    pub(super) fn or_block<T: Default>(&mut self, result: Result<T, Blocked>) -> T {
        result.unwrap_or_else(|blocked| {
            self.blocked.get_or_insert(blocked);
            T::default()
        })
    }

    fn held(&mut self, location: u32) -> Term {
        match self.effects.registers[(location - state::REGISTERS.start) as usize] {
            Some(term) => self.path.facts.apply(term, self.executor.terms),
            None => self.executor.value(self.path, location),
        }
    }

    fn aligned(&self, address: Term, width: Width) -> Term {
        let terms = self.executor.terms;
        self.path
            .facts
            .apply(terms.masked(address, Address::SPACE - width.bytes()), terms)
    }

    fn read_one(&mut self, address: Term, width: Width) -> Term {
        let (address, terms) = (self.aligned(address, width), self.executor.terms);
        let Term::Known(known) = address else {
            let targets = self.executor.targets(address, width, AccessKind::Read);
            let targets = self.or_block(targets);
            self.executor
                .dictation
                .reads
                .extend(targets.first().map(|it| (it.0, width)));
            let values = targets
                .iter()
                .map(|it| (it.1, self.executor.load(self.path, it.0, width)));
            let chosen =
                values.reduce(|rest, (is_it, value)| (is_it, terms.select(is_it, value, rest.1)));
            return chosen.map_or(Term::FALSE, |it| it.1);
        };
        self.executor.dictation.reads.push((Address(known), width));
        match self
            .executor
            .pilot
            .machine()
            .reach(Address(known), AccessKind::Read)
        {
            Reach::Memory(address) => self.executor.load(self.path, address, width),
            Reach::Register => self.read_register(Address(known), width),
            Reach::Nothing => Term::Known(vacant(Address(known), width).into()),
        }
    }

    fn write_one(&mut self, address: Term, width: Width, mut value: Term) {
        let address = self.aligned(address, width);
        let Term::Known(known) = address else {
            let targets = self.executor.targets(address, width, AccessKind::Write);
            let targets = self.or_block(targets);
            self.executor
                .dictation
                .writes
                .extend(targets.first().map(|it| (it.0, width, stand_in(value))));
            return self
                .effects
                .writes
                .push((Destination::Memory(targets), width, value));
        };
        let (mut given, written) = (stand_in(value), Span::new(Address(known), width.bytes()));
        match self
            .executor
            .pilot
            .machine()
            .reach(Address(known), AccessKind::Write)
        {
            Reach::Memory(address) => {
                if self
                    .executor
                    .judge
                    .setup
                    .awaited_memory()
                    .any(|it| it.overlap(written).is_some())
                {
                    given = self.known(value);
                    value = Term::Known(given);
                }
                self.effects.writes.push((
                    Destination::Memory(smallvec![(address, Term::TRUE)]),
                    width,
                    value,
                ));
            }
            Reach::Register => {
                given = self.given_to_register(Address(known), width, value);
                self.effects
                    .writes
                    .push((Destination::Register(Address(known)), width, value));
            }
            Reach::Nothing => {}
        }
        self.executor
            .dictation
            .writes
            .push((Address(known), width, given));
    }
}

impl<'a> Processor for Trial<'_, 'a> {
    type Values = &'a Terms;

    fn values(&self) -> &'a Terms {
        self.executor.terms
    }

    fn get(&mut self, register: Register) -> Term {
        match register {
            Register::SR => {
                let (terms, control) = (self.values(), self.cpu.status() & !status::FLAGS);
                terms.or(Term::Known(control.into()), self.flags().packed(terms))
            }
            Register::PC | Register::SP | Register::CG => Term::Known(self.cpu.get(register)),
            _ => self.held(state::of_register(register)),
        }
    }

    fn set(&mut self, register: Register, value: Term) {
        let terms = self.values();
        match register {
            Register::SR => {
                self.set_flags(Flags::unpacked(terms, value));
                let control = self.known(terms.masked(value, u32::from(0xfff & !status::FLAGS)));
                self.cpu.set(register, control);
            }
            Register::PC | Register::SP => {
                let value = self.known(value);
                self.cpu.set(register, value);
            }
            Register::CG => {}
            _ => {
                let mask = self
                    .executor
                    .judge
                    .setup
                    .device()
                    .core
                    .register_width()
                    .mask();
                self.effects.registers[register.index()] = Some(terms.masked(value, mask));
            }
        }
    }

    fn flags(&mut self) -> Flags<Term> {
        // The path's facts are not applied, since narrowing one flag would stop a signed comparison
        // from being recognised.
        let [carry, zero, negative, overflow] = [0, 1, 2, 3].map(|flag| {
            let held = self.effects.registers[16 + flag as usize];
            held.unwrap_or_else(|| self.held(FLAGS + flag))
        });
        Flags {
            carry,
            zero,
            negative,
            overflow,
        }
    }

    fn set_flags(&mut self, flags: Flags<Term>) {
        let flags = [flags.carry, flags.zero, flags.negative, flags.overflow];
        self.effects.registers[16..].copy_from_slice(&flags.map(Some));
    }

    fn read(&mut self, address: Term, width: Width) -> Term {
        let (terms, low) = (
            self.values(),
            self.read_one(address, width.min(Width::Word)),
        );
        if width != Width::Address {
            return low;
        }
        let high = self.read_one(terms.plus(address, Term::Known(2)), Width::Word);
        terms.or(low, terms.left(terms.masked(high, 0xf), 16))
    }

    fn write(&mut self, address: Term, width: Width, value: Term) {
        let (terms, first) = (self.values(), width.min(Width::Word));
        self.write_one(address, first, terms.masked(value, first.mask()));
        if width == Width::Address {
            let high = terms.masked(terms.right(value, 16), 0xf);
            self.write_one(terms.plus(address, Term::Known(2)), Width::Word, high);
        }
    }

    fn go_to(&mut self, target: Term) {
        let target = self.known(target);
        self.cpu
            .go_to(self.executor.pilot.machine().landing(target));
    }

    fn known(&mut self, word: Term) -> u32 {
        let word = self.path.facts.apply(word, self.executor.terms);
        self.or_block(word.known().ok_or(Blocked::Values(word)))
    }

    fn is_true(&mut self, bit: Term) -> bool {
        let bit = self.path.facts.apply(bit, self.executor.terms);
        self.or_block(bit.known().ok_or(Blocked::Branch(bit))) == 1
    }
}

impl Executor<'_> {
    /// Applies to `path` the effects of the step that the pilot has just taken.
    pub(super) fn take_effect(&mut self, path: &mut Path, effects: Effects) -> Result<(), Blocked> {
        path.state.registers = effects.registers;
        if let Some(counts) = effects.counts {
            path.counts = counts;
            self.run.trail.extend(
                effects
                    .readings
                    .into_iter()
                    .map(|it| (path.guard, Event::Reading(it))),
            );
        }
        // A byte that went out during the step was in the port before the step's write, so record
        // it first.
        self.note_exchanges(path, &[])?;
        for (destination, width, value) in effects.writes {
            match destination {
                Destination::Register(address) => {
                    self.write_register(path, address, width, value)?
                }
                Destination::Memory(targets) => {
                    self.store(path, &targets, width, value);
                    let (judge, written) = (self.judge, Span::new(targets[0].0, width.bytes()));
                    for span in judge
                        .setup
                        .awaited_memory()
                        .filter(|it| it.overlap(written).is_some())
                    {
                        self.require_pilot_agrees(path, span)?;
                    }
                }
            }
        }
        Ok(())
    }
}
