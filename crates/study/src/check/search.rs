//! The search of one part of the continuous run, stretch by stretch.
//!
//! Parts share nothing that changes, so the result does not depend on how many run at once.

use super::convergence::Milestone;
use super::evidence::{Evidence, Schedule};
use super::footprint::Footprint;
use super::points::Trail;
use super::replay::Replayer;
use super::stretch::{Stretch, has_fixed_sites};
use super::survey::Survey;
use crate::explain::Namer;
use crate::judge::Judge;
use brownout_sim::Simulation;
use brownout_units::{Address, Cycles};
use rustc_hash::FxHashSet;
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Mutex;

/// The stretches that are run ahead, so that a replay can be held against their starts.
const LOOKAHEAD: usize = 4;

/// What all parts of one search share.
pub(super) struct Brief<'a> {
    pub(super) judge: &'a Judge,
    pub(super) survey: &'a Survey,
    pub(super) namer: &'a Namer<'a>,
    /// The simulations of parts that are done. A new one costs more than many a part.
    pub(super) idle: &'a Mutex<Vec<Simulation>>,
    /// The number of failures in each schedule that is judged.
    pub(super) depth: u32,
    /// Under a threshold, no failure from this cycle on needs to be tried.
    pub(super) harmless_from: Cycles,
    /// The most effort that one part may take.
    pub(super) budget: u64,
    /// Told of each stretch that is done.
    pub(super) progress: &'a (dyn Fn() + Sync),
}

impl Brief<'_> {
    fn simulation(&self) -> Simulation {
        let idle = self.idle.lock().expect("no part panics").pop();
        idle.unwrap_or_else(|| Simulation::new(self.judge.setup.clone(), &self.judge.continuous))
    }
}

/// The search of one part.
pub(super) struct Search<'a> {
    pub(super) brief: &'a Brief<'a>,
    pub(super) replayer: Replayer<'a>,
    pub(super) evidence: Evidence,
    /// The sites from which a restore has really been executed.
    pub(super) restored: FxHashSet<Address>,
    /// Footprints that are not in use.
    spare: Vec<Footprint>,
}

impl<'a> Search<'a> {
    /// Searches the stretches from `milestones`, the first of which has to be a landmark.
    pub(super) fn part(brief: &'a Brief<'a>, milestones: Range<u32>) -> Evidence {
        let (judge, survey) = (brief.judge, brief.survey);
        let mut search = Self {
            brief,
            replayer: Replayer::new(judge, survey, brief.simulation()),
            evidence: Evidence::default(),
            restored: FxHashSet::default(),
            spare: Vec::new(),
        };
        let mut walker = brief.simulation();
        walker.resume(&survey.landmarks[(milestones.start / survey.spacing) as usize]);
        let mut ahead: VecDeque<Stretch> = VecDeque::new();
        let mut trail = search.begin_trail(Schedule::default());
        for number in milestones {
            while ahead.len() <= LOOKAHEAD && ahead.back().is_none_or(|stretch| !stretch.is_last) {
                ahead.push_back(Stretch::record(&mut walker));
            }
            let stretch = ahead.pop_front().expect("the survey has counted it");
            search.note_loss(number, &stretch);
            let near = (number + 1..)
                .zip(&ahead)
                .map(|(number, stretch)| Milestone {
                    number,
                    state: &stretch.start,
                });
            let targets: Vec<_> = near
                .chain(far_targets(survey, number + LOOKAHEAD as u32))
                .collect();
            match judge.setup.plan().is_none() || has_fixed_sites(&judge.setup) {
                true => search.stretch(
                    &stretch,
                    search.is_transparent(&stretch, number),
                    &targets,
                    &mut trail,
                ),
                false => search.floating(number, &stretch, ahead.front(), &targets),
            }
            (brief.progress)();
            if search.is_spent() {
                break;
            }
        }
        search.evidence.replays = search.replayer.replays;
        search.evidence.reads_garbage = search.replayer.reads_garbage;
        let mut idle = brief.idle.lock().expect("no part panics");
        idle.extend([walker, search.replayer.simulation]);
        search.evidence
    }

    /// Keeps a failure in `stretch` if its checkpoint may lack memory that is read later.
    fn note_loss(&mut self, number: u32, stretch: &Stretch) {
        let lossy = self.brief.survey.lossy.as_ref();
        if let Some(checkpoint) = stretch.start.checkpoint()
            && let Some(lossy) = lossy.filter(|lossy| lossy.contains(&number))
        {
            let key = (checkpoint.site, number == *lossy.end());
            self.evidence.losses.entry(key).or_insert(stretch.begins);
        }
    }

    /// Whether the budget is gone, which the evidence then shows.
    pub(super) fn is_spent(&mut self) -> bool {
        self.evidence.is_cut_short |= self.replayer.effort > self.brief.budget;
        self.evidence.is_cut_short
    }

    pub(super) fn begin_trail(&mut self, before: Schedule) -> Trail {
        let mut footprint = || self.spare.pop().unwrap_or_else(Footprint::new);
        Trail::new(before, [footprint(), footprint(), footprint()])
    }

    pub(super) fn end_trail(&mut self, trail: Trail) {
        self.spare.extend(trail.into_footprints());
    }

    /// Whether a restore in the stretch from milestone `number` loses nothing that the run uses later.
    /// A replay then repeats the first attempt exactly, until it reads something that that changed.
    pub(super) fn is_transparent(&self, stretch: &Stretch, number: u32) -> bool {
        let survey = self.brief.survey;
        let Some(plan) = self.brief.judge.setup.plan() else {
            return false;
        };
        let peripherals = stretch.start.machine().peripherals();
        let is_at_rest = peripherals.next_event() == Cycles::NEVER;
        let loses_peripherals = match plan.saves_peripherals() {
            true => self.brief.judge.reference.read_a_clock,
            false => number < survey.peripherals_unused_from || survey.boots_protected,
        };
        stretch.is_quiet
            && is_at_rest
            && !loses_peripherals
            // What the hook reads and writes is in no log of the continuous run.
            && plan.hook().is_none()
            && survey.follows_analysis
            && !stretch.start.world().inputs().depend_on_time()
            && survey
                .lossy
                .as_ref()
                .is_none_or(|lossy| !lossy.contains(&number))
    }
}

/// Landmarks after milestone `number`, at doubling distances.
fn far_targets(survey: &Survey, number: u32) -> impl Iterator<Item = Milestone<'_>> {
    (0..)
        .map(move |power| number / survey.spacing + (1 << power))
        .map_while(|index| {
            let state = survey.landmarks.get(index as usize)?;
            Some(Milestone {
                number: index * survey.spacing,
                state,
            })
        })
}
