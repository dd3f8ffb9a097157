//! The values of locations, and accesses to memory at addresses that may be unknown.

use super::{Blocked, Event, Executor, Path, Store};
use crate::cells::Location;
use crate::obstacle::Kind;
use crate::state::{self, CARRIED, FLAGS, REGISTERS, State};
use crate::values::{Guard, Name, Range, Term};
use brownout_isa::{Register, Values, Width};
use brownout_machine::{AccessKind, Agent, Reach};
use brownout_units::{Address, Span};
use smallvec::SmallVec;

/// The most addresses that one access is followed to without a fork.
const MAX_ADDRESSES: usize = 4_096;

/// The bytes or words of memory that an access may go to, each with the condition that it does.
pub(super) type Targets = SmallVec<[(Address, Term); 1]>;

/// Which byte of its word an access touches, or `None` if it touches both.
pub(super) fn lane(address: Address, width: Width) -> Option<u32> {
    (width == Width::Byte).then_some(address.0 % 2)
}

impl Executor<'_> {
    /// What the image puts in volatile memory, which is there at the first boot.
    pub(super) fn programmed_sram(&self) -> State {
        let (setup, mut state) = (&self.judge.setup, State::default());
        let chunks = setup.firmware().image().iter().map(|chunk| chunk.span());
        for location in chunks
            .filter(|it| setup.layout().is_volatile(it.start))
            .flat_map(state::touched)
        {
            state.set(location, Some(Term::Known(self.programmed_word(location))));
        }
        state
    }

    fn programmed_word(&self, location: Location) -> u32 {
        u16::from_le_bytes([0, 1].map(|lane| self.programmed.byte(Address(2 * location + lane))))
            .into()
    }

    /// Whether a failure loses the value of `location`.
    pub(crate) fn is_volatile(&self, location: Location) -> bool {
        let is_in_sram = |address| self.judge.setup.layout().is_volatile(address);
        state::address(location).map_or(location < CARRIED.end, is_in_sram)
    }

    /// The value of `location` before it is first written, or `None` if that is garbage.
    pub(crate) fn initial(&self, location: Location) -> Option<Term> {
        match state::address(location) {
            _ if REGISTERS.contains(&location) => None,
            None => super::peripherals::initial(location).map(Term::Known),
            Some(_) if self.is_volatile(location) => None,
            Some(address)
                if self.pilot.machine().starts_as_garbage(address)
                    && self.run.role.garbage.is_some() =>
            {
                Some(
                    self.terms
                        .unknown(Name::Garbage(self.first_garbage, location), Range::WORD),
                )
            }
            Some(_) => Some(Term::Known(self.programmed_word(location))),
        }
    }

    /// The range of values that `location` can hold.
    pub(crate) fn capacity(&self, location: Location) -> Range {
        match location {
            _ if !REGISTERS.contains(&location) => Range::WORD,
            FLAGS.. => Range::BIT,
            _ => Range::of_bits(self.judge.setup.device().core.register_width().bits()),
        }
    }

    /// The value of `location` in `state`. If that is garbage, it is a new unknown.
    pub(crate) fn value_in(&self, state: &State, location: Location) -> Term {
        let value = state.get(location).or_else(|| self.initial(location));
        value.unwrap_or_else(|| self.terms.garbage(self.capacity(location)))
    }

    /// The value of `location` on `path`. If that is garbage, it is this run's unknown for the
    /// location.
    #[inline]
    pub(super) fn value(&mut self, path: &Path, location: Location) -> Term {
        match path.state.get(location).or_else(|| self.initial(location)) {
            Some(term) => path.facts.apply(term, self.terms),
            None => self.garbage(location),
        }
    }

    fn garbage(&mut self, location: Location) -> Term {
        self.run.is_run_specific = true;
        if let Some(generation) = self.run.role.garbage {
            return self
                .terms
                .unknown(Name::Garbage(generation, location), self.capacity(location));
        }
        let (machine, flags) = (self.pilot.machine(), self.pilot.machine().cpu().flags());
        Term::Known(
            match (
                state::address(location),
                location.wrapping_sub(REGISTERS.start),
            ) {
                (Some(address), _) => machine.memory().word(address).into(),
                (_, number @ 0..16) => machine.cpu().get(Register::new(number as u8)),
                (_, number @ 16..20) => [flags.carry, flags.zero, flags.negative, flags.overflow]
                    [number as usize - 16]
                    .into(),
                _ => 0,
            },
        )
    }

    /// The addresses that an access to the unknown `address` may reach. All must be plain memory,
    /// or else the path forks.
    pub(super) fn targets(
        &self,
        address: Term,
        width: Width,
        kind: AccessKind,
    ) -> Result<Targets, Blocked> {
        let (setup, values) = (&self.judge.setup, self.terms.range(address).values());
        let values = Vec::from_iter(values.take(MAX_ADDRESSES + 1));
        let target = |&value: &u32| match self.pilot.machine().reach(Address(value), kind) {
            Reach::Memory(it)
                if !setup
                    .awaited_memory()
                    .any(|span| span.overlap(Span::new(it, width.bytes())).is_some()) =>
            {
                Some((it, self.terms.is_equal(address, Term::Known(value))))
            }
            _ => None,
        };
        // The observer would follow a reading only to the one address that the pilot is given, so
        // fork instead.
        let may_spread = values.len() <= MAX_ADDRESSES && !self.probes.follows_inputs();
        let targets = may_spread.then(|| values.iter().map(target).collect());
        targets.flatten().ok_or(Blocked::Values(address))
    }

    /// The byte or word at `address`, which is memory.
    #[inline]
    pub(super) fn load(&mut self, path: &Path, address: Address, width: Width) -> Term {
        let location = state::of_address(address);
        if !self.is_volatile(location) {
            self.run.reads.insert(location);
        }
        let word = self.value(path, location);
        lane(address, width).map_or(word, |lane| {
            path.facts.apply(self.terms.byte(word, lane), self.terms)
        })
    }

    pub(super) fn store(
        &mut self,
        path: &mut Path,
        targets: &[(Address, Term)],
        width: Width,
        value: Term,
    ) {
        let (ordinal, stores) = (self.run.trail.len() as u32, self.run.stores.len());
        for &(address, condition) in targets {
            let (location, lane) = (state::of_address(address), lane(address, width));
            let word = match (lane, condition) {
                (None, Term::TRUE) => value,
                _ => {
                    let old = self.value(path, location);
                    self.overwritten(old, lane, condition, value)
                }
            };
            path.state.set(location, Some(word));
            if !self.is_volatile(location) {
                self.run.stores.push(Store {
                    guard: path.guard,
                    location,
                    condition,
                    lane,
                    value,
                    ordinal,
                });
                self.writers.insert(location, self.run.pc);
                if self.judge.setup.commit_word() == Some(Span::new(address, 2)) {
                    self.run.commits.push((path.guard, self.run.trail.len()));
                }
            }
        }
        if self.run.stores.len() > stores {
            self.run.trail.push((path.guard, Event::Write));
            if self.run.role.boot.is_some() {
                self.run
                    .landed
                    .push((path.state.cells.clone(), self.run.trail.len()));
            }
        }
    }

    /// Fails if a store from the `first` on, all made by `agent`, may put data in the memory that
    /// is left out as stack.
    pub(super) fn check_stacks(&mut self, first: usize, agent: Agent) -> Result<(), Blocked> {
        let (stacks, pc) = (self.judge.stacks(), self.run.pc);
        for index in first..self.run.stores.len() {
            let Store {
                guard,
                location,
                condition,
                lane,
                value,
                ..
            } = self.run.stores[index];
            let word = state::address(location).expect("only stores to memory are listed");
            let span = lane.map_or(Span::new(word, 2), |it| Span::new(Address(word.0 + it), 1));
            // A write that a reading decides, or whose value it changes, can leave a trace of a
            // failed attempt.
            let is_certain = guard == Guard::ALWAYS && condition == Term::TRUE;
            let is_usual = |value| is_certain && stacks.is_usual(span, pc, value as u16);
            if stacks.is_data(span, agent, pc, self.pilot.machine())
                && !value.known().is_some_and(is_usual)
                && self.may_hold(guard, condition)
            {
                return Err(Blocked::Obstacle(Kind::DataInStack(span)));
            }
        }
        Ok(())
    }

    /// The condition that `store` is made.
    pub(crate) fn is_made(&mut self, store: &Store) -> Term {
        self.terms
            .and(self.guards.term(store.guard), store.condition)
    }

    /// The word `old`, with `value` in `lane` if `condition` holds.
    pub(crate) fn overwritten(
        &self,
        old: Term,
        lane: Option<u32>,
        condition: Term,
        value: Term,
    ) -> Term {
        let terms = self.terms;
        match lane {
            None => terms.select(condition, value, old),
            Some(lane) => terms.with_byte(
                old,
                lane,
                terms.select(condition, value, terms.byte(old, lane)),
            ),
        }
    }

    /// Copies into `path` the word that the pilot itself has written at `address`, after applying
    /// `change`.
    pub(super) fn copy_from_pilot(
        &mut self,
        path: &mut Path,
        address: Address,
        change: impl FnOnce(u32) -> Term,
    ) -> Result<(), Blocked> {
        let Reach::Memory(address) = self.pilot.machine().reach(address, AccessKind::Write) else {
            return Err(Blocked::Obstacle(Kind::Crashes));
        };
        let word = change(self.pilot.machine().memory().word(address).into());
        self.store(path, &[(address, Term::TRUE)], Width::Word, word);
        Ok(())
    }

    /// Fails unless the pilot's bytes in `span` equal the path's, and those are known. Needed
    /// wherever the pilot reads memory by itself.
    pub(super) fn require_pilot_agrees(&mut self, path: &Path, span: Span) -> Result<(), Blocked> {
        let is_right = |address| {
            let byte = self.pilot.machine().memory().byte(address);
            self.load(path, address, Width::Byte) == Term::Known(byte.into())
        };
        span.addresses()
            .all(is_right)
            .then_some(())
            .ok_or(Blocked::Obstacle(Kind::NeedsKnownValue))
    }
}
