//! Ends paths in loops that may run for ever.
//!
//! A loop that waits for a reading returns to the same state after each iteration, except for the
//! registers and SRAM that hold what it has just read. Those are turned into garbage. If a further
//! iteration then changes nothing else, a run with more iterations equals a run with fewer and with
//! other garbage, so the path need go no further. This requires the loop to have a way out: a wait
//! that nothing can end is an end of the run, where output would have to be compared too.

use super::{Blocked, Executor, Path, Stop};
use crate::cells::Location;
use crate::obstacle::Kind;
use crate::readings::Counts;
use crate::solver::{Answer, Effort, solve};
use crate::state::State;
use crate::values::{Guard, Name, Op, Term, View};
use brownout_isa::Values;
use std::rc::Rc;

/// The first iteration that is examined, on a path with open conditions and on one without. After
/// that, each power of two is.
const FIRST_LOOKS: (u32, u32) = (8, 512);

/// From this iteration on, the solver is asked whether the path is feasible at all.
const FIRST_FEASIBILITY_CHECK: u32 = 32;

/// The state of a path at the start of one iteration of a loop.
pub(crate) struct Turn {
    state: State,
    key: u64,
    counts: Counts,
    guard: Guard,
    /// The locations that have been turned into garbage.
    lost: Vec<Location>,
}

impl Executor<'_> {
    /// Whether other readings in the iteration since `earlier` would have left the loop, whatever
    /// came before that iteration.
    fn can_leave(&mut self, path: &Path, earlier: &Turn) -> bool {
        let (terms, stays) = (self.terms, self.guards.given(path.guard, earlier.guard));
        let is_of_this_turn = |node| match terms.op(Term::Node(node)) {
            Some(Op::Unknown(Name::Reading(number))) => {
                let reading = self.readings.get(number).0;
                reading.index >= earlier.counts.of(reading.input)
            }
            op => !matches!(op, Some(Op::Unknown(_) | Op::Kept(..))),
        };
        terms
            .cone([stays], 0, View::Interval)
            .into_iter()
            .all(is_of_this_turn)
            && matches!(
                solve(terms, terms.negate(stays), Effort::INTERVAL, self.work),
                Answer::When(_)
            )
    }

    /// Checks for a wait, on a path whose innermost loop has just begun iteration number `turn`.
    pub(super) fn come_round(&mut self, path: &mut Path, turn: u32) -> Result<(), Blocked> {
        let first = if path.guard == Guard::ALWAYS {
            FIRST_LOOKS.1
        } else {
            FIRST_LOOKS.0
        };
        let (earlier, is_due) = (
            path.position.earlier_turn().take(),
            turn >= first && turn.is_power_of_two(),
        );
        if earlier.is_none() && !is_due {
            return Ok(());
        } else if is_due
            && turn >= FIRST_FEASIBILITY_CHECK
            && !self.may_hold(path.guard, Term::TRUE)
        {
            return Err(Blocked::Dropped);
        }
        let (key, mut lost) = (self.key(path), Vec::new());
        if let Some(earlier) = earlier
            .filter(|it| it.key == key && self.guards.and(it.guard, path.guard) == path.guard)
        {
            lost = path.state.differences(&earlier.state);
            let has_read = earlier.counts != path.counts;
            if lost.iter().all(|it| earlier.lost.contains(it)) {
                return Err(
                    match has_read && self.has_checkpoints() && self.can_leave(path, &earlier) {
                        true => Blocked::Stop(Stop::Wait(self.pc(), earlier.counts.clone())),
                        false if has_read => Blocked::Obstacle(Kind::Loops),
                        false => Blocked::Obstacle(Kind::Crashes),
                    },
                );
            }
            let is_read = |&it: &Location| {
                self.is_volatile(it) && path.state.get(it).and_then(Term::known).is_none()
            };
            if !(has_read && earlier.lost.is_empty() && lost.iter().all(is_read)) {
                return Ok(());
            }
            self.run.is_run_specific = true;
            lost.iter().for_each(|&it| {
                path.state
                    .set(it, Some(self.terms.garbage(self.capacity(it))))
            });
        } else if !is_due {
            return Ok(());
        }
        let (state, counts) = (path.state.clone(), path.counts.clone());
        *path.position.earlier_turn() = Some(Rc::new(Turn {
            state,
            key,
            counts,
            guard: path.guard,
            lost,
        }));
        Ok(())
    }
}
