//! What checkpoints, failures and restores do to a path's values.

use super::{Blocked, Executor, Path, Stop};
use crate::obstacle::Obstacle;
use crate::position::{Entry, Position};
use crate::state::{self, CARRIED, State};
use crate::values::{Range, Term};
use brownout_isa::RegisterSet;
use brownout_sim::{Event, Pace};
use brownout_units::{Span, hash_of};

impl Executor<'_> {
    /// The volatile memory that a failure now would lose.
    fn unsaved(&self) -> Vec<Span> {
        match self.judge.setup.plan().zip(self.pilot.checkpoint()) {
            Some((plan, checkpoint)) => plan.unsaved(&checkpoint.contents.memory),
            None => self.judge.setup.layout().volatile_spans().to_vec(),
        }
    }

    /// Ends `path` at the checkpoint that has just been committed. Whatever the checkpoint did not
    /// save becomes garbage, even on continuous power, so that runs with and without a failure need
    /// not be compared on it.
    pub(super) fn commit(&mut self, path: &mut Path) -> Blocked {
        if let Err(blocked) = self.check_levels() {
            return blocked;
        }
        let checkpoint = self.pilot.checkpoint().expect("it has just been committed");
        let (contents, slot, cpu) = (
            &checkpoint.contents,
            checkpoint.return_slot,
            checkpoint.cpu(),
        );
        let stop = Stop::Commit(hash_of(&(
            checkpoint.site,
            cpu.pc(),
            cpu.sp(),
            contents.registers,
            &contents.memory,
        )));
        let registers = checkpoint.held_registers();
        for span in slot
            .into_iter()
            .chain(self.judge.setup.plan().and_then(|it| it.heap_break()))
        {
            if let Err(blocked) = self.require_pilot_agrees(path, span) {
                return blocked;
            }
        }
        if self.run.role.garbage.is_some() {
            let before = path.state.clone();
            path.state.keep_registers(registers);
            self.unsaved()
                .into_iter()
                .for_each(|it| path.state.cells.clear(state::filled(it)));
            slot.into_iter()
                .flat_map(state::touched)
                .for_each(|it| path.state.set(it, before.get(it)));
        }
        Blocked::Stop(stop)
    }

    fn cut_power(&mut self, path: &mut Path) {
        self.pilot.fail_at(self.pilot.machine().now());
        while !matches!(
            self.advance(path, Pace::Step, &mut ()),
            Event::Failed | Event::Ended
        ) {}
    }

    /// Removes all volatile values from `state`, as a failure does under the firmware's own
    /// runtime.
    pub(crate) fn lose_all(&self, state: &mut State) {
        state.keep_registers(RegisterSet::EMPTY);
        state.cells.clear(CARRIED);
        let spans = self.judge.setup.layout().volatile_spans().iter();
        spans.for_each(|&it| state.cells.clear(state::touched(it)));
    }

    /// Makes power fail, either just after a commit or with no checkpoint at all. Returns the path,
    /// unless it met an obstacle.
    pub(super) fn fail(&mut self, mut path: Path) -> Result<Option<Path>, Obstacle> {
        self.cut_power(&mut path);
        if let Err(blocked) = self.check_rules() {
            return self.settle(path, blocked).map(|()| None);
        }
        let Some(slot) = self.pilot.checkpoint().map(|it| it.return_slot) else {
            self.lose_all(&mut path.state);
            if self.built_in.is_none() {
                path.position = Position::default();
            }
            return Ok(Some(path));
        };
        self.run.resumed = Some((
            std::mem::take(&mut path.state.registers),
            path.position.clone(),
        ));
        path.state.cells.clear(CARRIED);
        // The commit dropped only whole words, so lose the odd bytes at the ends of the unsaved
        // spans here.
        let ends = self
            .unsaved()
            .into_iter()
            .flat_map(|it| [it.start, it.end().offset(-1)]);
        for address in ends.filter(|&at| slot.is_none_or(|it| !it.contains(at))) {
            let location = state::of_address(address);
            let lose = |word| {
                self.terms
                    .with_byte(word, address.0 % 2, self.terms.garbage(Range::of_bits(8)))
            };
            path.state.set(location, path.state.get(location).map(lose));
        }
        Ok(Some(path))
    }

    /// Lets the pilot boot, restore, or finish a save.
    pub(super) fn follow_runtime(&mut self, path: &mut Path) -> Result<Event, Blocked> {
        let event = self.advance(path, Pace::Ready, &mut ());
        if self.pilot.is_restoring() {
            self.enter_frame(path)?;
        }
        Ok(event)
    }

    /// Follows the pilot into a function that it has called by itself, such as `on_restore` or an
    /// invariant.
    pub(super) fn enter_frame(&mut self, path: &mut Path) -> Result<(), Blocked> {
        let sp = self.pilot.machine().cpu().sp();
        self.go(path, Entry::Interrupt);
        [sp, sp.offset(2)]
            .into_iter()
            .try_for_each(|it| self.copy_from_pilot(path, it, Term::Known))
    }

    /// Completes a restore.
    pub(super) fn resume(&mut self, path: &mut Path) -> Result<(), Blocked> {
        (path.state.registers, path.position) = self.run.resumed.clone().expect("power has failed");
        path.position.is_join = true;
        self.streams.keep_only_text(&mut path.state);
        Ok(())
    }

    /// Shows the observer a failure at the very end of an interval, in case that breaks a rule
    /// declared for an input.
    pub(super) fn try_late_failure(&mut self, path: &Path) -> Result<(), Blocked> {
        if !self.probes.follows_inputs() {
            return Ok(());
        }
        let fork = self.pilot.fork();
        self.cut_power(&mut path.clone());
        self.pilot.resume(&fork);
        self.check_rules()
    }
}
