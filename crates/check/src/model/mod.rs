//! The firmware as a model for the generic search.
//!
//! A [state] is a fork of the simulation, with a [monitor] that says what its result has to be. An
//! [edge] runs to the next sync point under a [tracer], which gives the edge's [flow] of values. It
//! offers the [failures], [readings] and checkpoints that could have happened on the way. At its
//! [end], a run is compared with the continuous run on the same readings, from the [references].

mod banks;
mod choice;
mod coarse;
mod counters;
mod edge;
mod end;
mod endless;
mod failures;
mod flow;
mod idempotent;
mod monitor;
mod opaque;
mod phases;
mod positions;
mod readings;
mod references;
mod stacks;
mod state;
mod step;
mod torn;
mod tracer;
mod trajectory;
mod unknowns;

use crate::evidence::Evidence;
use crate::gap::Gap;
use crate::witness::{NO_CHECKPOINT, Witness};
use brownout_judge::flow::{Follower, Step};
use brownout_judge::{Journal, Judge, Probes};
use brownout_search::{Edge, Locations, Model, Reach, search};
use brownout_sim::Simulation;
use rustc_hash::{FxHashMap, FxHashSet};
use state::State;
use std::cell::Cell;
use std::rc::Rc;

/// The edges between two reports of progress.
const EDGES_PER_REPORT: u64 = 256;

/// The settings of one search. A search that finds one of them inadequate restarts with it changed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Settings {
    pub(crate) depth: Option<u32>,
    /// Whether it tries to do [without data flow](coarse).
    pub(crate) is_coarse: bool,
    /// Whether bytes that are copies of garbage are left out. Finding them is slow, so it is done
    /// only when needed.
    pub(crate) knows_garbage: bool,
    /// Without a modelled runtime: how many of its last readings a boot may drop. It may also drop
    /// all of them.
    pub(crate) dropped_readings: usize,
    /// Whether each failure is tried as a dip too.
    pub(crate) tries_dips: bool,
}

/// Why a search has to begin again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Restart {
    Diverged,
    NeedsDataFlow,
    CopiesGarbage,
    DropsMoreReadings,
    ReadsResetCause,
    /// The firmware's state repeats, but a run has not rejoined the continuous run, although
    /// nothing is wrong with it.
    NeverRejoins,
}

struct Firmware<'a, 'e> {
    judge: &'a Judge,
    evidence: &'a mut Evidence<'e>,
    settings: Settings,
    banks: Rc<banks::Banks>,
    simulation: Simulation,
    /// The number of the state that the simulation is in, if it is in one.
    present: Option<u64>,
    edges: u64,
    /// The work of looking for covers that has not been taken from the budget yet.
    unpaid: Cell<u64>,
    probes: Probes,
    journal: Journal,
    tracer: tracer::Tracer,
    follower: Follower<tracer::Tracer>,
    step: Step,
    inputs: Vec<readings::Input>,
    references: references::References<'a>,
    expectation: monitor::Expectation,
    /// The cells that are compared at the end of a run, and so are used there.
    compared: Rc<Locations>,
    /// The continuous run's trajectory, for endless firmware whose inputs do not vary.
    trajectory: Option<trajectory::Trajectory>,
    /// If the firmware's state repeats: the continuous run's monitor at the start of a period.
    period_start: Option<monitor::Monitor>,
    failures: failures::KnownFailures,
    /// Hashes of the violations that have been run from the start already.
    breaches: FxHashSet<u64>,
    /// For each failure point after a write that needed a replay: the edge in which it was first
    /// met, a witness, and its count.
    hazards: FxHashMap<choice::Point, (u64, Witness, u64)>,
    /// How often each such point was met inside idempotent intervals.
    passed_hazards: FxHashMap<choice::Point, u64>,
    scratch: idempotent::Scratch,
    /// Whether checkpoints are made to fall wherever they can.
    moves_checkpoints: bool,
    has_met_garbage: bool,
    /// The depth up to which every schedule is covered.
    completed: Option<u32>,
    /// Whether the rest of the search only looks for witnesses.
    is_shortened: bool,
    restart: Option<Restart>,
}

/// Searches the runs that `judge` judges, and records the findings and gaps in `evidence`.
pub(crate) fn explore(
    judge: &Judge,
    settings: Settings,
    evidence: &mut Evidence,
) -> Result<Reach, Restart> {
    let mut firmware = Firmware::new(judge, settings, evidence);
    let start = firmware.start();
    let explored = search(&mut firmware, start, settings.depth);
    firmware.evidence.states += explored.nodes;
    firmware.verify_fetches();
    let (ending, spent) = (firmware.restart, firmware.evidence.budget.spent);
    log::debug!(
        "{:?}: {} states, {:?}, {ending:?}, {spent} spent",
        firmware.settings,
        explored.nodes,
        explored.reach
    );
    if let Some(restart) = firmware.restart {
        return Err(restart);
    }
    firmware.finish(&explored.live_at_start);
    evidence.deepest = evidence.deepest.max(explored.deepest);
    if explored.abandoned > 0 && evidence.anomalies.is_empty() && evidence.gaps.is_empty() {
        evidence.add_gap(Gap::Undecided("some runs could not be judged, and the search recorded no reason; report this as a fault of brownout, and try --depth 1".into()));
    }
    Ok(match settings.depth {
        // States with no failure left are compared on fewer locations, so a closed search proves
        // nothing about greater depths.
        Some(depth) => explored.reach.min(Reach::Depth(depth)),
        None => explored.reach,
    })
}

impl<'a, 'e> Firmware<'a, 'e> {
    fn new(judge: &'a Judge, mut settings: Settings, evidence: &'a mut Evidence<'e>) -> Self {
        let (scenario, bounds) = (&judge.continuous, evidence.bounds.clone());
        let (banks, inputs) = (
            Rc::new(banks::Banks::new(judge)),
            readings::Input::all(&scenario.world),
        );
        let probes = Probes::for_breaches(judge);
        settings.is_coarse &= inputs.is_empty()
            && !probes.follows_inputs()
            && bounds.is_none()
            && coarse::suits(judge);
        let mut simulation = match settings.is_coarse {
            true => coarse::simulation(judge, &banks),
            false => step::simulation(judge),
        };
        judge.limit_cycles(&mut simulation);
        simulation.dictate_checkpoints(&[NO_CHECKPOINT]);
        probes.attach(&mut simulation);
        (evidence.checkpoint_positions, evidence.supply_falls) = (0, 0);
        let phases = phases::Phases::new(judge, bounds.as_ref());
        match bounds.as_ref().and_then(|it| it.period) {
            // Under the firmware's own runtime the count follows from the state, apart from which
            // period it is in.
            Some(_) if !judge.setup.has_known_runtime() && !phases.is_periodic() => {
                simulation.count_in_a_cycle(0, 1)
            }
            Some((first, length)) => simulation.count_in_a_cycle(first, length),
            None => {}
        }
        let trajectory = bounds.as_ref().filter(|_| inputs.is_empty());
        let trajectory =
            trajectory.map(|it| trajectory::Trajectory::new(judge, it, settings.knows_garbage));
        evidence
            .budget
            .spend(bounds.map_or(0, |_| 8 * judge.reference.cycles.0));
        let may_stay = evidence.extent.reductions.harmless_positions;
        let moves_checkpoints = !(may_stay && positions::are_harmless(judge, &mut evidence.budget));
        Self {
            judge,
            evidence,
            settings,
            simulation,
            present: None,
            edges: 0,
            unpaid: Cell::new(0),
            probes,
            journal: Journal::default(),
            tracer: tracer::Tracer::new(banks.clone()),
            follower: Follower::default(),
            step: Step::default(),
            references: references::References::new(judge, &inputs),
            expectation: monitor::Expectation::new(
                judge,
                &inputs,
                settings.dropped_readings,
                phases,
            ),
            trajectory,
            period_start: None,
            compared: Rc::new(end::compared(judge)),
            inputs,
            banks,
            failures: failures::KnownFailures::default(),
            breaches: FxHashSet::default(),
            hazards: FxHashMap::default(),
            passed_hazards: FxHashMap::default(),
            scratch: idempotent::Scratch::default(),
            moves_checkpoints,
            has_met_garbage: false,
            completed: None,
            is_shortened: false,
            restart: None,
        }
    }

    /// Records what is known only once the search is over.
    fn finish(mut self, live_at_start: &Locations) {
        self.verify_counters_only_count(live_at_start);
        self.failures
            .count_instances(&mut self.evidence.anomalies, self.judge);
        let mut hazards = Vec::from_iter(self.hazards.drain());
        hazards.sort_by_key(|(_, (first, ..))| *first);
        for (point, (_, witness, instances)) in hazards {
            let is_open =
                !self.evidence.budget.is_spent() && !self.evidence.listener.is_interrupted();
            if is_open && !self.failures.is_wrong(point) {
                let passed = self.passed_hazards.get(&point).unwrap_or(&0);
                self.evidence
                    .list_hazards(self.judge, &witness, instances + passed);
            }
        }
    }

    /// Whether the verdict can no longer be `clean`, and the shallowest schedules have been
    /// searched.
    fn is_decided(&self) -> bool {
        let evidence = &self.evidence;
        let has_anomaly = evidence.has_anomaly() && !evidence.extent.wants_every_anomaly;
        let has_first_depth = self.completed >= Some(1) || !evidence.varied.is_empty();
        evidence.is_sampled() && self.completed.is_some()
            || has_first_depth && (has_anomaly || !evidence.gaps.is_empty())
    }
}

impl Model for Firmware<'_, '_> {
    type Choice = choice::Choice;
    type Flow = flow::Flow;

    fn follow(&mut self, state: &State, choice: Option<&choice::Choice>) -> Edge<Self> {
        self.edges += 1;
        self.edge(state, choice.unwrap_or(&choice::Choice::default()))
    }

    fn live_before(&mut self, flow: &flow::Flow, after: &Locations) -> Locations {
        let (live, unknown) = flow.live_before(after, &self.banks);
        unknown
            .into_iter()
            .for_each(|cell| self.handle_unknown_cell(cell));
        live
    }

    /// A loop that waits for an input may recur: the monitor has repeated too, so the continuous
    /// run shares the loop. So may a loop on a low supply, since the coming failure ends it.
    fn may_recur(&self, state: &State) -> bool {
        state.may_recur
    }

    fn completed(&mut self, depth: u32) {
        self.completed = Some(depth);
        if depth == coarse::MAX_DEPTH && self.settings.depth != Some(depth) {
            self.need_data_flow();
        }
    }

    fn must_stop(&mut self) -> bool {
        self.evidence.budget.spend(self.unpaid.take());
        if self.edges.is_multiple_of(EDGES_PER_REPORT) {
            let listener = self.evidence.listener;
            listener.progress(self.evidence.budget.spent, self.completed.unwrap_or(0));
        }
        if self.evidence.listener.is_interrupted() {
            self.evidence.add_gap(Gap::Interrupted);
            return true;
        }
        if !self.is_shortened && self.is_decided() {
            self.is_shortened = true;
            // Past a divergence, an assertion may fail only after further failures.
            let is_open =
                self.evidence.anomalies.is_empty() && !self.evidence.divergences.is_empty();
            self.evidence
                .budget
                .shorten_pass(if is_open { 10.0 } else { 1.0 });
        }
        self.restart.is_some() || self.evidence.budget.is_pass_over()
    }
}
