//! One failure and what comes of it.

use super::convergence::{Departure, Milestone, agrees};
use super::footprint::{Footprint, Touch};
use super::precedents::{Precedents, Track};
use super::stretch::has_fixed_sites;
use super::survey::Survey;
use crate::judge::{Judge, Verdict};
use brownout_machine::{AccessKind, FirstAccess, Tracking};
use brownout_sim::{Event, Fork, Pace, Simulation};
use brownout_units::{Address, Cycles, Span};
use brownout_world::World;

/// The stepper takes about this many times as long as the fast path.
const STEP_COST: u64 = 16;

/// A fork, a boot and a comparison take about as long as this many cycles on the fast path.
const REPLAY_COST: u64 = 4_000;

/// How a replay turns out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fate {
    Right,
    /// The result is right, but some output is sent twice.
    Repeats,
    Wrong,
    /// It cannot be judged.
    Unknown,
}

/// A run whose future is known.
#[derive(Clone, Copy)]
enum Junction {
    /// The continuous run, at this milestone.
    Milestone(u32),
    /// An earlier replay, which had this fate.
    Precedent(Fate),
}

/// A replay that is over.
#[derive(Clone, Copy)]
pub(super) struct Replayed {
    pub(super) fate: Fate,
    /// What it came back to, unless it ran to its end.
    joined: Option<Junction>,
    /// When it did either.
    pub(super) horizon: Cycles,
    /// Whether the footprint that it left has all its accesses.
    is_traced: bool,
}

/// Executes replays, and counts what they cost.
pub(super) struct Replayer<'a> {
    pub(super) judge: &'a Judge,
    pub(super) survey: &'a Survey,
    pub(super) simulation: Simulation,
    pub(super) replays: u64,
    /// The work done, in cycles of the fast path.
    pub(super) effort: u64,
    pub(super) reads_garbage: bool,
    /// By the number of failures. Only firmware with its own runtime has any.
    precedents: Vec<Precedents>,
}

/// Whether a failure has struck after text was sent; the first did when `sent` bytes had been.
fn has_abandoned_text(world: &World, sent: u64) -> bool {
    let abandoned = world.output_length() - world.committed_output_length();
    abandoned > 0
        && world
            .output_since(sent.saturating_sub(abandoned))
            .iter()
            .any(|sent| world.must_not_repeat(sent.port))
}

impl<'a> Replayer<'a> {
    pub(super) fn new(judge: &'a Judge, survey: &'a Survey, simulation: Simulation) -> Self {
        Self {
            judge,
            survey,
            simulation,
            replays: 0,
            effort: 0,
            reads_garbage: false,
            precedents: Vec::new(),
        }
    }

    /// Goes from `from` to a failure at `cycle`, and then undoes `mended`. There is no such failure if
    /// the run ends first.
    pub(super) fn fail(&mut self, from: &Fork, cycle: Cycles, mended: &[(Span, u16)]) -> bool {
        let simulation = &mut self.simulation;
        simulation.resume(from);
        simulation.machine_mut().track(Tracking::Off);
        simulation.fail_at(cycle);
        self.judge.set_patience(simulation);
        self.effort += REPLAY_COST + (cycle - from.machine().now()).0.min(1 << 16);
        loop {
            match simulation.advance(Pace::Run, &mut ()) {
                Event::Failed => break,
                Event::Ended => return false,
                _ => {}
            }
        }
        for (span, value) in mended.iter().rev() {
            simulation
                .machine_mut()
                .store(span.start, &value.to_le_bytes()[..span.length as usize]);
        }
        true
    }

    /// Runs on from a failure until it comes back to one of `targets`, which ascend, or ends.
    pub(super) fn replay(
        &mut self,
        targets: &[Milestone],
        departure: Departure,
        footprint: &mut Footprint,
    ) -> Replayed {
        self.replays += 1;
        let began = self.simulation.ledger().total();
        footprint.clear();
        // With a modelled runtime, the survey knows what a failure loses.
        let seeks_garbage = self.judge.setup.plan().is_none() && !self.reads_garbage;
        self.simulation.machine_mut().track(match seeks_garbage {
            true => Tracking::Everything,
            false => Tracking::ReadsAndWrites,
        });
        let mut is_traced = true;
        let failures = self.simulation.ledger().failures as usize;
        let mut track = self.judge.setup.plan().is_none().then(|| {
            let levels = self.precedents.len().max(failures + 1);
            self.precedents.resize_with(levels, Precedents::default);
            Track::new(self.simulation.machine().now())
        });
        let joined = self.seek(targets, departure, footprint, &mut is_traced, &mut track);
        // Logging every interval of a long way to the end would cost more than it could save.
        if joined.is_none() && self.simulation.end().is_none() && self.judge.setup.plan().is_some()
        {
            self.simulation.machine_mut().track(Tracking::Off);
            is_traced = false;
        }
        let fate = match joined {
            Some(Junction::Precedent(fate)) => fate,
            Some(_) if has_abandoned_text(self.simulation.world(), departure.sent) => Fate::Repeats,
            Some(_) => Fate::Right,
            None => {
                while let Some(track) = &mut track {
                    match self.simulation.advance(Pace::Until(track.due), &mut ()) {
                        Event::Ended => break,
                        Event::Reset => is_traced = false,
                        _ => track.follow(&mut self.simulation),
                    }
                }
                self.finish()
            }
        };
        if let Some(track) = track {
            self.precedents[failures].enter(track, departure.sent, fate);
        }
        let (log, layout) = (
            self.simulation.machine().first_accesses(),
            self.judge.setup.layout(),
        );
        let is_garbage =
            |it: &FirstAccess| it.kind == AccessKind::Read && layout.is_volatile(it.address);
        self.reads_garbage |= seeks_garbage && log.iter().any(is_garbage);
        footprint.extend(log);
        self.effort += (self.simulation.ledger().total() - began).0;
        Replayed {
            fate,
            joined,
            horizon: self.simulation.machine().now(),
            is_traced,
        }
    }

    /// Runs to the end, and judges it.
    pub(super) fn finish(&mut self) -> Fate {
        self.simulation.finish();
        match self.judge.verdict(&self.simulation) {
            Verdict::Same {
                repeats_output: false,
            } => Fate::Right,
            Verdict::Same {
                repeats_output: true,
            } => Fate::Repeats,
            Verdict::Differs(_) | Verdict::DiffersOrClock(_) => Fate::Wrong,
            Verdict::Inconclusive(_) => Fate::Unknown,
        }
    }

    fn seek(
        &mut self,
        targets: &[Milestone],
        departure: Departure,
        footprint: &mut Footprint,
        is_traced: &mut bool,
        track: &mut Option<Track>,
    ) -> Option<Junction> {
        let (survey, simulation) = (self.survey, &mut self.simulation);
        let precedents = self.precedents.get(simulation.ledger().failures as usize);
        let first = targets.first()?.state.machine().now();
        // Where checkpoints have fixed sites, the two runs can only meet at one. Elsewhere each
        // instruction has to be looked at, which is only worth a share of the way that is left.
        let meets_at_commits = has_fixed_sites(simulation.setup());
        let (pace, allowance) = match meets_at_commits {
            true => (
                Pace::Run,
                (targets.last()?.state.machine().now() - first) * 2
                    + survey.longest_interval.unwrap_or_default() * 4,
            ),
            false => (
                Pace::Step,
                Cycles((survey.length - first).0 / STEP_COST) + Cycles(2_000),
            ),
        };
        let began = simulation.ledger().work();
        let joined = loop {
            let event = simulation.advance(pace, &mut ());
            let is_candidate = match event {
                Event::Ended => break None,
                Event::Committed => true,
                Event::Reset => {
                    *is_traced = false;
                    false
                }
                _ => !meets_at_commits && simulation.is_running(),
            };
            if is_candidate
                && let Some(target) = targets
                    .iter()
                    .find(|&&target| agrees(survey, simulation, departure, target))
            {
                break Some(Junction::Milestone(target.number));
            }
            if is_candidate && let Some((track, precedents)) = track.as_mut().zip(precedents) {
                if let Some(fate) = precedents.fate(simulation, departure.sent) {
                    break Some(Junction::Precedent(fate));
                }
                track.follow(simulation);
            }
            if event == Event::Committed {
                footprint.extend(simulation.machine().first_accesses());
            }
            if simulation.ledger().work() - began > allowance {
                break None;
            }
        };
        if !meets_at_commits {
            self.effort += STEP_COST * (simulation.ledger().work() - began).0;
        }
        joined
    }

    /// Whether `replayed`, which left `footprint`, would have gone just the same with `address` changed.
    pub(super) fn is_indifferent(
        &self,
        replayed: &Replayed,
        footprint: &Footprint,
        address: Address,
    ) -> bool {
        let setup = &self.judge.setup;
        let is_unlogged = self.simulation.machine().has_fetched(address)
            || setup.device().vectors.contains(address)
            || setup.awaited_memory().any(|span| span.contains(address));
        replayed.is_traced
            && !is_unlogged
            && match (footprint.touch(address), replayed.joined) {
                (Touch::Written, _) => true,
                (Touch::Read(_), _) | (_, Some(Junction::Precedent(_))) => false,
                (Touch::None, Some(Junction::Milestone(milestone))) => {
                    !self.survey.needs.is_needed(address, milestone)
                }
                (Touch::None, None) => !setup
                    .watched()
                    .iter()
                    .any(|watched| watched.span.contains(address)),
            }
    }
}
