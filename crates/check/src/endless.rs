//! Bounds the search of firmware that never ends.
//!
//! If the firmware's state repeats soon, the search covers all time: it closes when every run has
//! rejoined the continuous run. Otherwise failures are limited to a horizon in time, and runs go on
//! for twice as long. That is a proof only if the user set the horizon. If the user did not, the
//! horizon grows for as long as searching it is cheap.

use crate::budget::{EDGE, STATE, STEP};
use crate::evidence::Evidence;
use crate::gap::Gap;
use crate::passes;
use brownout_judge::Judge;
use brownout_judge::endless::{self, Horizon, Period, ProgressMarker};
use brownout_search::Reach;
use brownout_sim::{Event, Pace, Scenario, Setup, SetupError, Simulation};
use brownout_units::{Cycles, Time};
use std::sync::Arc;

/// The effort of a continuous run after which it is worth looking for a period.
const FIRST_LOOK: u64 = 1 << 25;

/// A run with more peripheral events than this is treated as endless, since no search could finish
/// it.
const MAX_PERIPHERAL_EVENTS: u64 = 1 << 22;

/// How many periods a run may take to rejoin the continuous run.
const PERIODS: u64 = 4;

/// The awake cycles within the first horizon, and the factor by which it grows.
const HORIZONS: (Cycles, u64) = (Cycles(4_000), 4);

/// Divisors of the total budget. No further horizon is begun once the first share is spent, and one
/// search may take at most the second.
const SHARES: (u64, u64) = (32, 2);

/// Where failures may fall, and where runs end.
#[derive(Clone, Debug)]
pub(crate) struct Bounds {
    pub(crate) marker: ProgressMarker,
    /// The last arrival after which power may fail.
    pub(crate) within: u64,
    /// If the search is to cover all time: the first arrival whose state repeats, and the arrivals
    /// in one period.
    pub(crate) period: Option<(u64, u64)>,
    /// The horizon, if the search does not cover all time.
    pub(crate) time: Option<Time>,
    /// The powered cycles within which a first failure can fall.
    pub(crate) cycles: Cycles,
    end: u64,
}

/// A finished search.
pub(crate) struct Searched {
    pub(crate) judge: Judge,
    /// The end of its continuous run.
    pub(crate) ended: Simulation,
    pub(crate) reach: Reach,
}

impl Bounds {
    fn of_period(period: Period) -> Self {
        Self {
            marker: period.marker,
            within: u64::MAX,
            period: Some((period.first, period.length)),
            time: None,
            cycles: period.cycles,
            end: period.first + PERIODS * period.length + PERIODS,
        }
    }

    pub(crate) fn at(time: Time, setup: &Arc<Setup>, continuous: &Scenario) -> Option<Self> {
        Horizon::at(time, setup, continuous).map(|horizon| Self {
            marker: horizon.marker,
            within: horizon.within,
            period: None,
            time: Some(time),
            cycles: horizon.cycles,
            end: horizon.end,
        })
    }

    /// Searches within these bounds.
    pub(crate) fn search(
        self,
        scenario: &Scenario,
        evidence: &mut Evidence,
    ) -> Result<Searched, SetupError> {
        let (judge, ended) =
            Judge::new(&self.marker.as_end(self.end, &evidence.options), scenario)?;
        evidence.begin(&judge, Some(self));
        let reach = passes::search(&judge, evidence)?;
        Ok(Searched {
            judge,
            ended,
            reach,
        })
    }
}

/// Runs the continuous run until it ends, is found to have a `period`, or is long enough to be
/// treated as endless.
pub(crate) fn run_out(
    simulation: &mut Simulation,
    continuous: &Scenario,
    period: &mut Option<Period>,
) {
    let (setup, mut has_looked) = (simulation.setup().clone(), false);
    if !setup.options().until.is_empty() {
        simulation.finish();
    }
    while endless::go_on(simulation, Time::NEVER, &mut ()) != Event::Ended {
        if endless::effort(simulation) > FIRST_LOOK && !std::mem::replace(&mut has_looked, true) {
            *period = Period::of(&setup, continuous);
        }
        if period.is_some()
            || simulation.machine().peripherals().interactions() > MAX_PERIPHERAL_EVENTS
        {
            return;
        }
    }
}

/// The gap to report if the device has yet to execute an instruction at `time`.
pub(crate) fn ends_in_start_up(
    time: Time,
    setup: &Arc<Setup>,
    continuous: &Scenario,
) -> Option<Gap> {
    let mut simulation = Simulation::new(setup.clone(), continuous);
    simulation.advance(Pace::Ready, &mut ());
    (time <= simulation.time()).then(|| Gap::StartUp(simulation.time()))
}

/// Whether the budget could pay for following every failure in one period.
fn is_affordable(period: &Period, setup: &Setup, evidence: &Evidence) -> bool {
    // Under a modelled runtime and without `--invariant-at`, invariants are called only at the end,
    // so the run needs one.
    let needs_an_end = setup.plan().is_some()
        && !setup.invariants().is_empty()
        && setup.options().invariant_at.is_none();
    let sync_points = (period.first + period.length).saturating_mul(STATE + EDGE);
    !needs_an_end
        && sync_points < evidence.budget.total / 8
        && period.cycles.0 < evidence.budget.total / STEP / 8
}

/// The first horizon: a round time by which the firmware has done some work.
fn first_horizon(setup: &Arc<Setup>, continuous: &Scenario) -> Time {
    let mut simulation = Simulation::new(setup.clone(), continuous);
    while simulation.ledger().total() < HORIZONS.0
        && simulation.end().is_none()
        && endless::effort(&simulation) < FIRST_LOOK
    {
        let pause =
            simulation.machine().next_activity() + (HORIZONS.0 - simulation.ledger().total());
        simulation.advance(Pace::Until(pause), &mut ());
    }
    rounded(simulation.time())
}

/// Rounds `time` up to 1, 2 or 5 times a power of ten.
fn rounded(time: Time) -> Time {
    let unit = 10_u64.pow(time.0.max(1).ilog10());
    let times = [1, 2, 5, 10].map(|digit| Time(unit) * digit);
    times.into_iter().find(|&it| it >= time).unwrap_or(time)
}

/// Tries a symbolic proof for all time. With its readings as unknowns, the firmware's state may
/// repeat even if it never does on any one sequence of readings.
fn cover_for_ever(
    first: Option<Bounds>,
    setup: &Setup,
    scenario: &Scenario,
    evidence: &mut Evidence,
) -> Result<Option<Searched>, SetupError> {
    let may_cover = setup.plan().is_some()
        && setup.invariants().is_empty()
        && evidence.extent.reductions.unknown_values;
    let Some(first) = first.filter(|_| may_cover) else {
        return Ok(None);
    };
    let (judge, ended) = Judge::new(&first.marker.as_end(first.end, &evidence.options), scenario)?;
    if !judge.reference.read_varying_input && ended.world().unconfigured().is_empty() {
        return Ok(None);
    }
    evidence.begin(
        &judge,
        Some(Bounds {
            period: Some((0, 1)),
            time: None,
            ..first
        }),
    );
    Ok(
        passes::cover_for_ever(&judge, evidence)?.map(|reach| Searched {
            judge,
            ended,
            reach,
        }),
    )
}

/// Searches endless firmware for which the user gave no horizon. Returns `None` if it has no
/// progress marker.
pub(crate) fn search(
    setup: &Arc<Setup>,
    period: Option<Period>,
    scenario: &Scenario,
    evidence: &mut Evidence,
) -> Result<Option<Searched>, SetupError> {
    let (continuous, total) = (scenario.on_continuous_power(), evidence.budget.total);
    let is_over = |it: &Evidence| !it.anomalies.is_empty() || it.gaps.contains(&Gap::Interrupted);
    let mut latest = None;
    if let Some(period) = period.filter(|it| is_affordable(it, setup, evidence)) {
        evidence.budget.ceiling = total / SHARES.1;
        let searched = Bounds::of_period(period).search(scenario, evidence)?;
        if searched.reach > Reach::Depth(0) || is_over(evidence) {
            return Ok(Some(searched));
        }
        latest = Some(searched);
    }
    let (mut time, began) = (first_horizon(setup, &continuous), evidence.budget.spent);
    if let Some(searched) = cover_for_ever(
        Bounds::at(time, setup, &continuous),
        setup,
        scenario,
        evidence,
    )? {
        return Ok(Some(searched));
    }
    let mut covered: Option<(Time, Searched, Option<Bounds>)> = None;
    while let Some(bounds) = Bounds::at(time, setup, &continuous) {
        evidence.budget.ceiling = evidence.budget.spent + (total - began.min(total)) / SHARES.1;
        let searched = bounds.search(scenario, evidence)?;
        let is_done = searched.reach >= evidence.extent.depth.map_or(Reach::Closed, Reach::Depth);
        if is_done || covered.is_none() || !evidence.anomalies.is_empty() {
            covered = Some((time, searched, evidence.bounds.clone()));
        }
        if !is_done || is_over(evidence) || evidence.budget.spent - began > total / SHARES.0 {
            break;
        }
        time = rounded(time * HORIZONS.1);
    }
    let Some((time, searched, bounds)) = covered else {
        return Ok(latest);
    };
    evidence.bounds = bounds;
    evidence.add_gap(Gap::Endless(time, searched.reach));
    Ok(Some(searched))
}
