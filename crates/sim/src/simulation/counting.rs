//! Following the variables and places of `--count`.
//!
//! A count is the highest value that its variable, or its number of arrivals, has reached. So work
//! that a failure undoes, and that the firmware then repeats, counts once.

use super::Simulation;
use crate::setup::Counted;
use brownout_units::{Cycles, Span};

/// Two writes to the halves of a `long` count as one write if they are at most this far apart.
const HALVES_APART: Cycles = Cycles(64);

/// The state of one count, of a variable or of arrivals.
#[derive(Clone, Default)]
pub(super) struct CountTracker {
    /// The net change since the count began.
    position: i64,
    furthest: i64,
    /// Its position at the last checkpoint.
    committed: i64,
    /// The variable's value then.
    committed_value: u64,
    /// After a write to only a part of the variable: a bit for each byte written, and when that
    /// was.
    part: Option<(u8, Cycles)>,
    /// Whether its next value may derive from garbage.
    is_lost: bool,
    /// The variable's last value, once it has had one.
    value: Option<u64>,
    /// One bit for each byte of the variable that holds garbage.
    garbage: u8,
    /// Whether power has failed since that value was seen.
    has_failed: bool,
    /// Whether the variable has decreased with no failure.
    has_fallen: bool,
    /// Whether a failure has ever lost the variable's value.
    was_lost: bool,
}

impl CountTracker {
    fn lose(&mut self) {
        self.is_lost = self.value.is_some();
        self.was_lost |= self.is_lost;
    }

    pub(super) fn fail(&mut self, rolls_back: bool) {
        (self.has_failed, self.part) = (true, None);
        if rolls_back && self.value.is_none() {
            self.position = self.committed;
        }
    }

    /// Moves the position by `step`, and returns by how much that raises the count.
    fn advance(&mut self, step: i64) -> u64 {
        self.position += step;
        let growth = (self.position - self.furthest).max(0);
        self.furthest += growth;
        growth as u64
    }

    /// Whether this write, with a bit in `bits` for each byte, completes a write to all of the
    /// variable's `bytes`.
    fn completes(&mut self, bits: u8, bytes: u32, now: Cycles) -> bool {
        let earlier = self.part.filter(|&(_, then)| now - then <= HALVES_APART);
        let is_whole = u32::from(bits | earlier.map_or(0, |it| it.0)) + 1 == 1 << bytes;
        self.part = (!is_whole).then_some((bits, now));
        is_whole
    }

    /// Takes the new `value` of a variable of so many `bytes`, and returns by how much that raises
    /// the count.
    fn see(&mut self, value: u64, bytes: u32, is_whole: bool) -> u64 {
        let range = 1i64 << (8 * bytes);
        let mut step = value as i64 - *self.value.get_or_insert(value) as i64;
        // A long is written in two halves. Between them, a carry may have been made in only one.
        if step == 0 || bytes > 2 && !is_whole && !(0..0x8000).contains(&step) {
            return 0;
        }
        self.value = Some(value);
        let may_roll_back = std::mem::take(&mut self.has_failed);
        if std::mem::take(&mut self.is_lost) {
            return self.advance(step.min(self.furthest - self.position));
        } else if step < 0 && self.furthest == 0 {
            // The variable is being initialised.
            return 0;
        } else if step <= -range / 4 * 3 {
            step += range;
        } else if step >= range / 4 * 3
            && self.furthest > 0
            && self.position + step > self.furthest + range / 4
        {
            step -= range;
        }
        self.has_fallen |= step < 0 && !may_roll_back;
        self.advance(step)
    }
}

impl Simulation {
    /// The program starts from the reset vector, so its volatile variables hold garbage.
    pub(super) fn forget_counted_variables(&mut self) {
        let (setup, statistics) = (&self.setup, &mut self.state.statistics);
        for (tracker, counted) in statistics.trackers.iter_mut().zip(&setup.counted) {
            let Some(span) = counted.variable() else {
                continue;
            };
            let is_programmed =
                (setup.device().region_at(span.start)).is_some_and(|it| it.kind.keeps_data());
            if setup.layout().is_volatile(span.start) || !is_programmed && tracker.value.is_none() {
                tracker.garbage = (1 << span.length) - 1;
                tracker.lose();
            } else {
                tracker
                    .value
                    .get_or_insert(self.machine.memory().number(span));
            }
        }
    }

    /// A checkpoint has been committed.
    #[inline]
    pub(super) fn commit_counts(&mut self) {
        for (tracker, counted) in self
            .state
            .statistics
            .trackers
            .iter_mut()
            .zip(&self.setup.counted)
        {
            tracker.committed = tracker.position;
            tracker.committed_value = counted
                .variable()
                .map_or(0, |span| self.machine.memory().number(span));
        }
    }

    /// A restore is complete. It may not have brought a volatile variable back.
    pub(super) fn restore_counts(&mut self) {
        for (tracker, counted) in self
            .state
            .statistics
            .trackers
            .iter_mut()
            .zip(&self.setup.counted)
        {
            let volatile = counted
                .variable()
                .filter(|span| self.setup.layout().is_volatile(span.start));
            if volatile
                .is_some_and(|span| self.machine.memory().number(span) != tracker.committed_value)
            {
                tracker.lose();
            }
        }
    }

    /// Follows the variables after the `written` memory has changed.
    pub(super) fn count_writes(&mut self, written: &[Span]) {
        if written.is_empty() || !self.is_running() {
            return;
        }
        let time = self.time();
        for (index, counted) in self.setup.counted.iter().enumerate() {
            let Some(span) = counted.variable() else {
                continue;
            };
            let tracker = &mut self.state.statistics.trackers[index];
            let bytes = written
                .iter()
                .filter_map(|it| it.overlap(span))
                .flat_map(Span::addresses);
            let bits = bytes.fold(0, |bits, at| bits | 1 << (at.0 - span.start.0));
            tracker.garbage &= !bits;
            if bits == 0 {
                continue;
            }
            let is_whole = tracker.completes(bits, span.length, self.machine.now());
            if tracker.garbage == 0
                && let growth @ 1.. =
                    tracker.see(self.machine.memory().number(span), span.length, is_whole)
            {
                self.state.durable.world.grow(index, growth, time);
            }
        }
    }

    /// Counts an arrival at PC.
    pub(super) fn count_place(&mut self) {
        let (pc, time) = (self.machine.cpu().pc(), self.time());
        for (index, counted) in self.setup.counted.iter().enumerate() {
            if counted.places().contains(&pc)
                && self.state.statistics.trackers[index].advance(1) > 0
            {
                self.state.durable.world.grow(index, 1, time);
            }
        }
    }

    /// What the user should know of the counts.
    pub fn notes_on_counts(&self) -> Vec<String> {
        let all = (self.setup.options().counts.iter())
            .zip(&self.setup.counted)
            .zip(&self.state.statistics.trackers);
        let notes = all.filter_map(|((name, counted), tracker)| {
            let reason = match counted {
                Counted::Growth(_) if tracker.was_lost => "is volatile, and was lost",
                Counted::Growth(_) if tracker.has_fallen => "also goes down",
                _ => return None,
            };
            Some(format!(
                "`{name}` {reason}, so its count may be too low; count a place or a pin instead"
            ))
        });
        notes.collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The growth over `values`, where -1 is a failure.
    fn growth(bytes: u32, values: &[i64]) -> u64 {
        let mut tracker = CountTracker::default();
        let mut see = |&value: &i64| match u64::try_from(value) {
            Ok(value) => tracker.see(value, bytes, false),
            Err(_) => {
                tracker.fail(true);
                0
            }
        };
        values.iter().map(&mut see).sum()
    }

    #[test]
    fn a_long_that_takes_large_steps_is_counted_when_both_halves_are_written() {
        for halves in [[0xffff, 0xffff_0000], [0xffff_0000, 0xffff]] {
            let (mut tracker, mut held, mut total) = (CountTracker::default(), 0, 0);
            tracker.value = Some(0);
            for turn in 1..50 {
                for half in halves {
                    held = held & !half | (turn * 40_000) & half;
                    let is_whole = tracker.completes(
                        if half == 0xffff { 3 } else { 12 },
                        4,
                        Cycles(turn * 20),
                    );
                    total += tracker.see(held, 4, is_whole);
                }
                assert_eq!(total, turn * 40_000);
            }
        }
    }

    #[test]
    fn a_variable_counts_each_step_once() {
        assert_eq!(growth(2, &[0, 1, 2, -1, 1, 2, 3]), 3, "a rollback");
        assert_eq!(growth(1, &[250, 255, 0, 4]), 10, "a wrap");
        assert_eq!(
            growth(1, &[250, 255, 1, -1, 255, 1, 2]),
            8,
            "a rollback over a wrap"
        );
        assert_eq!(growth(2, &[0xffff, 0, 1, 2]), 2, "erased memory");
        assert_eq!(
            growth(4, &[0xfffe, 0xffff, 0, 0x1_0000]),
            2,
            "low half first"
        );
        assert_eq!(
            growth(4, &[0xfffe, 0xffff, 0x1_ffff, 0x1_0000]),
            2,
            "high half first"
        );
        let again = [
            0xfffe, 0xffff, 0x1_ffff, -1, 0x1_ffff, 0x1_0000, 0x1_0001, -1, 0x1_ffff, 0x1_0000,
        ];
        assert_eq!(growth(4, &again), 3, "a rollback over a carry");
    }
}
