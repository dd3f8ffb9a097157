//! Trying the failure points of one stretch.
//!
//! Going from one class to the next changes one word of FRAM. If the last replay wrote that word
//! before reading it, or had no use for it, the next replay would be the same, so it is not run.
//! Where a restore is transparent, the first attempt itself stands for the first replay.

use super::convergence::{Departure, Milestone};
use super::evidence::{Schedule, Suspect};
use super::footprint::{Footprint, Touch};
use super::replay::{Fate, Replayed};
use super::search::Search;
use super::stretch::{Point, Stretch, commits_are_milestones};
use crate::hazards::Hazard;
use crate::writes::Write;
use brownout_sim::{Event, Fork, Pace};
use brownout_units::{Address, Cycles, Span};

/// A write of a firmware's own runtime is no longer replayed once it has been fatal this often.
const ENOUGH_CONVICTIONS: u64 = 16;

/// The most cycles that are run again to get from a fork to a failure point.
const LONGEST_APPROACH: Cycles = Cycles(2_000);

/// What is carried from one failure point to the next, along one run.
pub(super) struct Trail {
    /// The failures that led to this run.
    before: Schedule,
    /// The first attempt at the present stretch.
    attempt: Footprint,
    /// The last replay that counts, and its footprint.
    last: Option<Replayed>,
    footprint: Footprint,
    scratch: Footprint,
    /// The write that opened the window of fatal points that the last one is in.
    window: Option<Suspect>,
    /// Convicted hazards in this interval, undone so that those after them are judged for themselves.
    mended: Vec<(Span, u16)>,
    /// The bytes that had been sent at the first failure, if that is past.
    sent: Option<u64>,
}

impl Trail {
    pub(super) fn new(before: Schedule, [attempt, footprint, scratch]: [Footprint; 3]) -> Self {
        Self {
            before,
            attempt,
            last: None,
            footprint,
            scratch,
            window: None,
            mended: Vec::new(),
            sent: None,
        }
    }

    pub(super) fn into_footprints(self) -> [Footprint; 3] {
        [self.attempt, self.footprint, self.scratch]
    }
}

impl Search<'_> {
    /// Tries each class of `stretch`. `targets` are the milestones that its replays may come back to.
    pub(super) fn stretch(
        &mut self,
        stretch: &Stretch,
        is_transparent: bool,
        targets: &[Milestone],
        trail: &mut Trail,
    ) {
        let setup = &self.brief.judge.setup;
        let site = stretch.start.checkpoint().map(|checkpoint| checkpoint.site);
        let is_last_failure = self.is_last_failure(trail);
        let is_modelled = setup.plan().is_some();
        let mut is_known = is_transparent && site.is_some_and(|site| !self.restored.insert(site));
        trail.attempt.clear();
        trail.attempt.extend(&stretch.log);
        let begins_class = commits_are_milestones(setup) || trail.last.is_none();
        if begins_class {
            trail.mended.clear();
            trail.last = None;
        }
        let first = begins_class.then_some(Point {
            cycle: stretch.begins,
            write: None,
        });
        let every_cycle = stretch.start.world().inputs().depend_on_time();
        let timed = (stretch.begins.0..stretch.ends.0)
            .take_while(|_| every_cycle)
            .map(|cycle| Point {
                cycle: Cycles(cycle),
                write: None,
            });
        let classes = first.into_iter().chain(stretch.points.iter().copied());
        let undoes_all = setup.plan().is_some_and(|plan| plan.undoes_all());
        let last_cycle = stretch.points.last().map(|point| point.cycle);
        let mut from = None;
        for point in classes.chain(timed) {
            if self.is_spent() {
                return;
            }
            let is_lost = |write: Write| write.changed().all(|at| setup.layout().is_volatile(at));
            if !is_modelled && point.write.is_some_and(is_lost) {
                continue;
            }
            // Where every write is undone, only the last is tried, which has the most to undo.
            if undoes_all && point.write.is_some() && Some(point.cycle) != last_cycle {
                continue;
            }
            let is_exposed = |write: &Write| {
                setup.plan().is_some_and(|plan| {
                    !plan.protects(stretch.start.checkpoint(), write.pc, write.span)
                })
            };
            let hazard = point
                .write
                .filter(is_exposed)
                .and_then(|write| self.hazard(write, site, trail));
            if is_known
                && point
                    .write
                    .is_none_or(|write| hazard.is_none() && !self.is_unlogged(write))
            {
                continue;
            }
            let suspect = match (hazard, point.write) {
                (Some(hazard), _) => hazard,
                (None, Some(write)) if !is_modelled => Suspect::Write(write.pc),
                _ => Suspect::Restore(site),
            };
            let enough = if is_modelled { 1 } else { ENOUGH_CONVICTIONS };
            if self.evidence.convictions_of(suspect) >= enough
                || self.evidence.convictions_of(Suspect::Restore(site)) > 0 && is_modelled
            {
                self.pass_over(point, suspect, trail);
                continue;
            }
            if is_last_failure
                && point
                    .write
                    .is_some_and(|write| self.changes_nothing(write, trail))
            {
                continue;
            }
            self.approach(&stretch.start, &mut from, point.cycle);
            let was_wrong = self.point(
                from.as_ref().unwrap_or(&stretch.start),
                point,
                suspect,
                targets,
                trail,
            );
            is_known &= was_wrong && hazard.is_some();
        }
    }

    fn is_last_failure(&self, trail: &Trail) -> bool {
        trail.before.failures.len() + 1 == self.brief.depth as usize
    }

    pub(super) fn is_unlogged(&self, write: Write) -> bool {
        write
            .span
            .addresses()
            .any(|address| self.brief.survey.needs.is_always_needed(address))
    }

    /// Enters `write` as a hazard, if the interval has read any of the bytes that it changes.
    fn hazard(
        &mut self,
        write: Write,
        checkpoint: Option<Address>,
        trail: &Trail,
    ) -> Option<Suspect> {
        let read = write
            .changed()
            .find_map(|address| match trail.attempt.touch(address) {
                Touch::Read(pc) => Some(pc),
                _ => None,
            })?;
        let suspect = Suspect::Hazard {
            read,
            write: write.pc,
            variable: self.brief.namer.variable(write.span.start),
        };
        if self.brief.depth == 1 {
            let first = || Hazard {
                span: write.span,
                read,
                write: Some(write.pc),
                checkpoint,
                right: Some(write.old.into()),
                actual: write.new.into(),
                sp: write.sp,
                is_unset_local: false,
                failures: 1,
                instances: 0,
            };
            self.evidence
                .hazards
                .entry(suspect)
                .or_insert_with(first)
                .instances += 1;
        }
        Some(suspect)
    }

    /// Leaves out a point that is known to be fatal.
    fn pass_over(&mut self, point: Point, suspect: Suspect, trail: &mut Trail) {
        match (suspect, point.write) {
            (Suspect::Hazard { .. }, Some(write)) if self.evidence.convictions_of(suspect) > 0 => {
                trail.mended.push((write.span, write.old))
            }
            _ => {
                self.evidence.is_masked = true;
                trail.last = None;
                trail.window = trail.window.or(Some(suspect));
            }
        }
    }

    fn changes_nothing(&self, write: Write, trail: &Trail) -> bool {
        let is_indifferent = |last: &Replayed| {
            write
                .changed()
                .all(|at| self.replayer.is_indifferent(last, &trail.footprint, at))
        };
        trail.last.as_ref().is_some_and(is_indifferent)
    }

    /// Moves `from`, a fork after `start`, to shortly before `cycle` if it is far from it.
    fn approach(&mut self, start: &Fork, from: &mut Option<Fork>, cycle: Cycles) {
        from.take_if(|fork| fork.machine().now() >= cycle);
        let present = from.as_ref().unwrap_or(start);
        if cycle - present.machine().now() > LONGEST_APPROACH {
            let simulation = &mut self.replayer.simulation;
            let pause = cycle - Cycles(LONGEST_APPROACH.0 / 8);
            simulation.resume(present);
            while simulation.machine().now() < pause
                && simulation.advance(Pace::Until(pause), &mut ()) != Event::Ended
            {}
            if simulation.machine().now() < cycle {
                *from = Some(simulation.fork());
            }
        }
    }

    /// Fails at one point and follows it up; says whether that failure is fatal.
    pub(super) fn point(
        &mut self,
        from: &Fork,
        point: Point,
        suspect: Suspect,
        targets: &[Milestone],
        trail: &mut Trail,
    ) -> bool {
        let is_last_failure = self.is_last_failure(trail);
        let mended = if is_last_failure {
            &trail.mended[..]
        } else {
            &[]
        };
        if !self.replayer.fail(from, point.cycle, mended) {
            return false;
        }
        self.follow_failure(from, point, suspect, targets, trail)
    }

    /// The same, once the failure has struck.
    pub(super) fn follow_failure(
        &mut self,
        from: &Fork,
        point: Point,
        suspect: Suspect,
        targets: &[Milestone],
        trail: &mut Trail,
    ) -> bool {
        let is_last_failure = self.is_last_failure(trail);
        let is_mended = is_last_failure && !trail.mended.is_empty();
        let site = self
            .replayer
            .simulation
            .checkpoint()
            .map(|checkpoint| checkpoint.site);
        let sent = trail
            .sent
            .unwrap_or(self.replayer.simulation.world().output_length());
        let departure = Departure {
            sent,
            is_strict: !is_last_failure,
        };
        let failed = (!is_last_failure).then(|| self.replayer.simulation.fork());
        let replayed = self.replayer.replay(targets, departure, &mut trail.scratch);
        let is_wrong = replayed.fate == Fate::Wrong
            && self.is_wrong_as_it_stands(from, point.cycle, is_mended);
        if let Some(failed) = failed {
            if !is_wrong {
                self.descend(
                    &failed,
                    trail.before.then(point.cycle),
                    sent,
                    replayed.horizon,
                    targets,
                );
            }
            trail.last = Some(replayed);
            return is_wrong;
        }
        self.evidence
            .note(replayed.fate, site, || trail.before.then(point.cycle));
        if is_wrong {
            self.convict(point, suspect, trail);
        } else {
            trail.window = None;
        }
        // A convicted hazard is undone from here on, so the replay before it still stands.
        if !is_wrong || !matches!(suspect, Suspect::Hazard { .. }) {
            trail.last = Some(replayed);
            std::mem::swap(&mut trail.footprint, &mut trail.scratch);
        }
        is_wrong
    }

    /// Whether a replay that has just gone wrong also does as `run` would make it.
    fn is_wrong_as_it_stands(&mut self, from: &Fork, cycle: Cycles, was_mended: bool) -> bool {
        if !was_mended && self.replayer.simulation.surprise().is_none() {
            return true;
        }
        self.replayer.fail(from, cycle, &[]);
        self.replayer.simulation.keep_dead_registers();
        self.replayer.finish() == Fate::Wrong
    }

    fn convict(&mut self, point: Point, suspect: Suspect, trail: &mut Trail) {
        let witness = trail.before.then(point.cycle);
        match (suspect, point.write) {
            (Suspect::Hazard { .. }, Some(write)) => trail.mended.push((write.span, write.old)),
            // Every point of a window has the witness of the one that opens it.
            (Suspect::Write(_), _) => {
                let opening = *trail.window.get_or_insert(suspect);
                let opened = self
                    .evidence
                    .convictions
                    .get(&opening)
                    .filter(|_| opening != suspect);
                return self.evidence.convict(
                    suspect,
                    opened.map_or(witness, |opened| opened.witness.clone()),
                );
            }
            _ => {}
        }
        self.evidence.convict(suspect, witness);
    }

    /// Tries one more failure in the run that follows `failed`, up to `horizon`. By then it is back on
    /// the continuous run, whose own points have been tried with more failures to spare.
    fn descend(
        &mut self,
        failed: &Fork,
        before: Schedule,
        sent: u64,
        horizon: Cycles,
        targets: &[Milestone],
    ) {
        let mut trail = self.begin_trail(before);
        trail.sent = Some(sent);
        self.replayer.simulation.resume(failed);
        self.replayer.simulation.advance(Pace::Run, &mut ());
        if self
            .brief
            .judge
            .setup
            .options()
            .strategy
            .when
            .below
            .is_some()
        {
            let boot = self.replayer.simulation.fork();
            self.threshold_from(&boot, targets, &mut trail);
            return self.end_trail(trail);
        }
        loop {
            let stretch = Stretch::record(&mut self.replayer.simulation);
            let next = self.replayer.simulation.fork();
            self.replayer.effort += (stretch.ends - stretch.begins).0.min(1 << 16) * 4;
            match self
                .brief
                .judge
                .setup
                .plan()
                .is_some_and(|plan| plan.strategy().when.low_voltage)
            {
                true => self.low_voltage(&stretch, false, targets, &mut trail),
                false => self.stretch(&stretch, false, targets, &mut trail),
            }
            if stretch.is_last || stretch.ends >= horizon || self.is_spent() {
                return self.end_trail(trail);
            }
            self.replayer.simulation.resume(&next);
        }
    }
}
