//! Loops that may go round for ever.
//!
//! One that waits for a reading is back in the same state after each turn, but for registers and SRAM
//! that hold what it has just read. Those are made garbage. If another turn then changes nothing else, a run
//! with more turns is one with fewer, and with other garbage, so the path need go no further. That takes a way out of
//! the loop: a wait that nothing can end is an end, at which output would have to be compared too.

use super::{Executor, Halt, Path, Stop};
use crate::cells::Location;
use crate::obstacle::Kind;
use crate::readings::Counts;
use crate::solver::{Answer, Effort, solve};
use crate::state::State;
use crate::values::{Guard, Name, Op, Term, View};
use brownout_isa::Values;
use std::rc::Rc;

/// The first turn that is looked at, on a path with open conditions and on one without. Then each power of two is.
const FIRST_LOOKS: (u32, u32) = (8, 512);

/// From this turn on, the solver is asked whether the path can be taken at all.
const FIRST_DOUBT: u32 = 32;

/// A path as one turn began.
pub(crate) struct Turn {
    state: State,
    key: u64,
    counts: Counts,
    guard: Guard,
    /// What has been made garbage.
    lost: Vec<Location>,
}

impl Executor<'_> {
    /// Whether some readings of the turn since `earlier` would have led elsewhere, whatever came before it.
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

    /// Looks at a path whose innermost loop has just come round for the `turn`th time.
    pub(super) fn come_round(&mut self, path: &mut Path, turn: u32) -> Result<(), Halt> {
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
        } else if is_due && turn >= FIRST_DOUBT && !self.may_hold(path.guard, Term::TRUE) {
            return Err(Halt::Dropped);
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
                        true => Halt::Stop(Stop::Wait(self.pc(), earlier.counts.clone())),
                        false if has_read => Halt::Obstacle(Kind::Loops),
                        false => Halt::Obstacle(Kind::Breaks),
                    },
                );
            }
            let is_read = |&it: &Location| {
                self.is_volatile(it) && path.state.get(it).and_then(Term::known).is_none()
            };
            if !(has_read && earlier.lost.is_empty() && lost.iter().all(is_read)) {
                return Ok(());
            }
            self.run.is_particular = true;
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
