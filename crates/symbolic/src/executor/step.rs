//! One step of a path, and of the pilot beside it.

use super::trial::{Effects, Trial, stand_in};
use super::{Blocked, Executor, FailurePoint, Path, Stop};
use crate::obstacle::Kind;
use crate::position::Entry;
use crate::state::{self, EXIT_CODE, FLAGS, Registers};
use crate::values::Term;
use brownout_isa::{Flags, Flow, Instruction, Processor, Register, Values, execute, status};
use brownout_machine::{Agent, Cpu, Hooks, Upcoming};
use brownout_peripherals::Transfer;
use brownout_sim::{End, Event, Pace};
use brownout_units::{Address, Span, hash_of};

/// The most failure points of one boot, which bounds memory.
const MAX_FAILURE_POINTS: usize = 50_000;

/// Gives `cpu` a stand-in for each general register and flag that has been written.
pub(super) fn stand_in_for(registers: &Registers, cpu: &mut Cpu) {
    for (number, term) in (4..16).zip(&registers[4..16]) {
        term.inspect(|&it| cpu.set(Register::new(number), stand_in(it)));
    }
    if let [Some(carry), Some(zero), Some(negative), Some(overflow)] = registers[16..] {
        let [carry, zero, negative, overflow] =
            [carry, zero, negative, overflow].map(|it| it == Term::TRUE);
        cpu.set_flags(Flags {
            carry,
            zero,
            negative,
            overflow,
        });
    }
}

impl Executor<'_> {
    pub(super) fn step(&mut self, path: &mut Path) -> Result<(), Blocked> {
        self.run.pc = self.pc();
        self.run.landed.clear();
        let (changes, stores) = (self.changes(), self.run.stores.len());
        let upcoming = self.pilot.upcoming();
        let agent = match upcoming {
            Some(Upcoming::Transfer(_)) => Agent::Dma,
            Some(Upcoming::Interrupt(_)) => Agent::Interrupt,
            _ => Agent::Cpu,
        };
        let event = match upcoming {
            _ if self.pilot.has_invariant_returned() => return Err(Blocked::Stop(Stop::Return)),
            None => self.follow_runtime(path)?,
            Some(Upcoming::Instruction(instruction)) => self.execute(path, &instruction)?,
            Some(Upcoming::Transfer(Transfer::Dma(it))) => {
                let mut trial = Trial::new(self, path);
                let value = trial.read(Term::Known(it.source.0), it.source_width);
                trial.write(Term::Known(it.destination.0), it.destination_width, value);
                let effects = trial.dictate(1)?;
                self.follow_dictation(path, effects)?
            }
            Some(Upcoming::Transfer(_)) => return Err(Blocked::Obstacle(Kind::Peripheral)),
            Some(Upcoming::Interrupt(vector)) => self.enter_interrupt(path, vector)?,
            Some(Upcoming::Arrival) => self.arrive(path)?,
            Some(Upcoming::Other) => {
                self.try_late_failure(path)?;
                self.advance(path, Pace::Step, &mut ())
            }
        };
        self.check_stacks(stores, agent)?;
        self.note_exchanges(path, &[])?;
        self.check_rules()?;
        let peripherals = self.pilot.machine().peripherals();
        let is_undefined =
            peripherals.has_unmodelled() || peripherals.caveats().any(|it| it.exceeds_limits());
        if is_undefined && self.run.role.garbage.is_some() {
            return Err(Blocked::Obstacle(Kind::Peripheral));
        }
        if self.pilot.take_call_for_invariants() {
            self.call_invariants(path)?;
        }
        match event {
            Event::Committed => Err(self.commit(path)),
            Event::Ended => Err(self.end(path)),
            Event::Restored => self.resume(path),
            Event::Failed | Event::Reset => Err(Blocked::Obstacle(Kind::Crashes)),
            Event::Booted | Event::Paused => {
                self.end_at_commit(stores)?;
                self.list_failures(path, changes)
            }
        }
    }

    /// Advances the pilot, under the observer if one is needed.
    pub(super) fn advance(&mut self, path: &mut Path, pace: Pace, hooks: &mut dyn Hooks) -> Event {
        match self.has_checkpoints() || self.probes.follows_inputs() {
            true => path.observer.advance(
                &mut self.pilot,
                (pace, hooks),
                &self.probes,
                &mut self.journal,
            ),
            false => self.pilot.advance(pace, hooks),
        }
    }

    /// Fails if the observer has seen a rule broken.
    pub(super) fn check_rules(&mut self) -> Result<(), Blocked> {
        self.journal
            .take_breaches()
            .is_empty()
            .then_some(())
            .ok_or(Blocked::Obstacle(Kind::BreaksRule))
    }

    fn execute(&mut self, path: &mut Path, instruction: &Instruction) -> Result<Event, Blocked> {
        let (pc, flow) = (self.pc(), instruction.flow());
        let code = Span::new(pc, instruction.size());
        if state::touched(code).any(|it| path.state.cells.get(it).is_some()) {
            self.require_pilot_agrees(path, code)?;
        }
        // The instruction may end the run, by halting or by a write that `--until` waits for.
        let has_end = !self.judge.setup.options().until.is_empty()
            && instruction.written().is_some_and(|it| it.is_memory());
        if has_end || matches!(flow, Flow::Jump(target) | Flow::Branch(target) if target == pc) {
            self.try_late_failure(path)?;
        }
        let (core, mut trial) = (self.judge.setup.device().core, Trial::new(self, path));
        let times = execute(&mut trial, core, pc, instruction);
        let effects = trial.dictate(times)?;
        let event = self.follow_dictation(path, effects)?;
        let entry = if matches!(flow, Flow::Call(_) | Flow::ComputedCall) {
            Entry::Call
        } else {
            Entry::Other
        };
        if let Some(turn) = self.go(path, entry).filter(|_| event == Event::Paused) {
            self.come_round(path, turn)?;
        }
        Ok(event)
    }

    fn follow_dictation(&mut self, path: &mut Path, effects: Effects) -> Result<Event, Blocked> {
        let event = self.advance(path, Pace::Step, &mut ());
        match self.pilot.machine_mut().withdraw_dictation() {
            false => self.take_effect(path, effects)?,
            true if event == Event::Ended => {}
            true => return Err(Blocked::Obstacle(Kind::Peripheral)),
        }
        Ok(event)
    }

    fn enter_interrupt(&mut self, path: &mut Path, vector: Address) -> Result<Event, Blocked> {
        self.require_pilot_agrees(path, Span::new(vector, 2))?;
        let (terms, before) = (self.terms, self.pilot.machine().cpu().sp());
        let flags = Trial::new(self, path).flags().packed(terms);
        let event = self.advance(path, Pace::Step, &mut ());
        let sp = self.pilot.machine().cpu().sp();
        if sp != before.offset(-4) {
            return Err(Blocked::Obstacle(Kind::Crashes));
        }
        self.copy_from_pilot(path, sp.offset(2), Term::Known)?;
        self.copy_from_pilot(path, sp, |word| {
            terms.or(Term::Known(word & !u32::from(status::FLAGS)), flags)
        })?;
        (FLAGS..FLAGS + 4).for_each(|flag| path.state.set(flag, Some(Term::FALSE)));
        self.go(path, Entry::Interrupt);
        Ok(event)
    }

    fn end(&mut self, path: &mut Path) -> Blocked {
        if let Err(blocked) = self.check_levels() {
            return blocked;
        }
        let place = self.pilot.place();
        Blocked::Stop(match self.pilot.end() {
            Some(End::Exit(code)) => {
                let (has_code, register) = (code.is_some(), self.pilot.exit_register());
                let code = register.map(|it| self.value(path, state::of_register(it)));
                path.state
                    .set(EXIT_CODE, code.map(|it| self.terms.masked(it, 0xffff)));
                Stop::Exit(has_code)
            }
            Some(End::Halt) => Stop::Halt(place),
            Some(End::Abort) => Stop::Abort(place),
            Some(&End::Until(index)) => Stop::Until(index),
            _ => return Blocked::Obstacle(Kind::Crashes),
        })
    }

    /// Counts the durable changes other than writes to FRAM: arrivals at ends, and readings of
    /// inputs with declared rules.
    fn changes(&self) -> u64 {
        let exchanges = self.pilot.world().exchanges() * u64::from(self.probes.follows_inputs());
        self.pilot.arrivals().iter().sum::<u64>() + exchanges
    }

    /// Lists a failure point after each write to FRAM in this step, and one more if the count of
    /// other `changes` has grown.
    fn list_failures(&mut self, path: &Path, changes: u64) -> Result<(), Blocked> {
        if self.run.role.boot.is_none() {
            return Ok(());
        } else if self.changes() != changes {
            self.run
                .landed
                .push((path.state.cells.clone(), self.run.trail.len()));
        } else if self.run.landed.is_empty() {
            return Ok(());
        }
        if self.run.role.lists_failures {
            let parked = self.parked(path.clone());
            for (cells, events) in self.run.landed.drain(..) {
                let mut parked = parked.clone();
                parked.path.state.cells = cells;
                self.run.failure_points.push(FailurePoint {
                    pc: self.run.pc,
                    parked,
                    events,
                });
            }
        }
        let state = hash_of(&(self.key(path), path.state.hash(), &path.counts, path.guard));
        self.run.states.push(state);
        match self.proved.get(&state) {
            Some(&boot) if Some(boot) != self.run.role.boot => Err(Blocked::Dropped),
            _ if self.run.failure_points.len() > MAX_FAILURE_POINTS => {
                Err(Blocked::Obstacle(Kind::Budget))
            }
            _ => Ok(()),
        }
    }
}
