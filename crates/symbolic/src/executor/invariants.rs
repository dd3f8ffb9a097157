//! Calls the user's invariants on a copy of a path, so that they see all its values and change
//! nothing.

use super::{Blocked, Executor, Path, Role, Stop};
use crate::obstacle::Kind;
use crate::state;
use crate::values::{Guard, Term};
use brownout_isa::Values;
use brownout_sim::Invariant;

impl Executor<'_> {
    pub(super) fn call_invariants(&mut self, path: &Path) -> Result<(), Blocked> {
        let (judge, fork) = (self.judge, self.pilot.fork());
        judge.setup.invariants().iter().try_for_each(|invariant| {
            let broken = self.call(invariant, path.clone());
            self.pilot.resume(&fork);
            match broken? {
                Guard::NEVER => Ok(()),
                guard => self
                    .meet(guard, Kind::Invariant.at(invariant.entry))
                    .map_err(|it| Blocked::Obstacle(it.kind)),
            }
        })
    }

    /// Calls `invariant`, and returns the guard under which it is not shown to hold.
    fn call(&mut self, invariant: &Invariant, mut path: Path) -> Result<Guard, Blocked> {
        self.pilot.enter_invariant(invariant);
        let outer = std::mem::take(&mut self.run);
        let entered = self.enter_frame(&mut path);
        self.run = outer;
        entered?;
        let role = Role {
            begins_with_failure: false,
            passes_obstacles: true,
            boot: None,
            ..self.run.role
        };
        let start = self.parked(path);
        let run = self
            .run(start, role)
            .map_err(|it| Blocked::Obstacle(it.kind))?;
        self.run.reads.extend(run.reads);
        self.run.is_run_specific |= run.is_run_specific;
        let mut broken = run
            .obstacles
            .iter()
            .fold(Guard::NEVER, |all, it| self.guards.or(all, it.0));
        for ending in run.endings {
            let (path, terms) = (&ending.parked.path, self.terms);
            let is_broken = match invariant.result_size.filter(|&size| size > 0) {
                _ if ending.stop != Stop::Return => Term::TRUE,
                None => Term::FALSE,
                Some(size) => {
                    let registers = self.judge.setup.result_registers(size > 2);
                    let result =
                        terms.any(registers.map(|it| self.value(path, state::of_register(it))));
                    terms.negate(terms.has(result, if size == 1 { 0xff } else { u32::MAX }))
                }
            };
            let guard = self.guards.with(path.guard, is_broken);
            broken = self.guards.or(broken, guard);
        }
        Ok(broken)
    }
}
