//! The questions that are asked of firmware that never ends.
//!
//! If its state repeats soon, the search covers all time: it closes when every run has rejoined the
//! continuous one. Otherwise failures fall within a horizon, and runs go on for twice as long. That is a
//! proof only if the user has set the horizon. With none, it grows for as long as that is cheap.

use crate::budget::{EDGE, STATE, STEP};
use crate::evidence::Evidence;
use crate::gap::Gap;
use crate::passes;
use brownout_judge::Judge;
use brownout_judge::endless::{self, Horizon, Landmark, Period};
use brownout_search::Reach;
use brownout_sim::{Event, Pace, Scenario, Setup, SetupError, Simulation};
use brownout_units::{Cycles, Time};
use std::sync::Arc;

/// The effort of a continuous run after which it is worth looking for a period.
const FIRST_LOOK: u64 = 1 << 25;

/// A run with more events of peripherals than this is taken to be endless. No search could finish it.
const MAX_DEALINGS: u64 = 1 << 22;

/// The turns that a run may take to rejoin the continuous one.
const TURNS: u64 = 4;

/// The awake cycles within the first horizon, and the factor by which it grows.
const HORIZONS: (Cycles, u64) = (Cycles(4_000), 4);

/// The shares of the budget after which no further horizon is begun, and that one search may take.
const SHARES: (u64, u64) = (32, 2);

/// Where failures may fall, and where runs end.
#[derive(Clone, Debug)]
pub(crate) struct Bounds {
    pub(crate) landmark: Landmark,
    /// The last arrival after which power may fail.
    pub(crate) within: u64,
    /// The first arrival that comes again, and after how many more, if the search is to cover all time.
    pub(crate) period: Option<(u64, u64)>,
    /// The horizon, otherwise.
    pub(crate) time: Option<Time>,
    /// The powered cycles at which a first failure can strike.
    pub(crate) cycles: Cycles,
    end: u64,
}

/// A search that has been made.
pub(crate) struct Searched {
    pub(crate) judge: Judge,
    /// The end of its continuous run.
    pub(crate) ended: Simulation,
    pub(crate) reach: Reach,
}

impl Bounds {
    fn of_period(period: Period) -> Self {
        Self {
            landmark: period.landmark,
            within: u64::MAX,
            period: Some((period.first, period.length)),
            time: None,
            cycles: period.cycles,
            end: period.first + TURNS * period.length + TURNS,
        }
    }

    pub(crate) fn at(time: Time, setup: &Arc<Setup>, continuous: &Scenario) -> Option<Self> {
        Horizon::at(time, setup, continuous).map(|horizon| Self {
            landmark: horizon.landmark,
            within: horizon.within,
            period: None,
            time: Some(time),
            cycles: horizon.cycles,
            end: horizon.end,
        })
    }

    /// Searches within them.
    pub(crate) fn search(
        self,
        scenario: &Scenario,
        evidence: &mut Evidence,
    ) -> Result<Searched, SetupError> {
        let (judge, ended) =
            Judge::new(&self.landmark.as_end(self.end, &evidence.options), scenario)?;
        evidence.begin(&judge, Some(self));
        let reach = passes::search(&judge, evidence)?;
        Ok(Searched {
            judge,
            ended,
            reach,
        })
    }
}

/// Lets the continuous run go on until it ends, or is known or taken to be endless.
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
        if period.is_some() || simulation.machine().peripherals().dealings() > MAX_DEALINGS {
            return;
        }
    }
}

/// Whether the budget could pay for following every failure in one turn.
fn is_affordable(period: &Period, setup: &Setup, evidence: &Evidence) -> bool {
    // Under a modelled runtime, an invariant with no place of its own is called only at the end.
    let needs_an_end = setup.plan().is_some()
        && !setup.invariants().is_empty()
        && setup.options().invariant_at.is_none();
    let sync_points = (period.first + period.length).saturating_mul(STATE + EDGE);
    !needs_an_end
        && sync_points < evidence.budget.total / 8
        && period.cycles.0 < evidence.budget.total / STEP / 8
}

/// The time of the first horizon: a round one, by which the firmware has done some work.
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

/// The next time that begins with 1, 2 or 5 and goes on with zeros.
fn rounded(time: Time) -> Time {
    let unit = 10_u64.pow(time.0.max(1).ilog10());
    let times = [1, 2, 5, 10].map(|digit| Time(unit) * digit);
    times.into_iter().find(|&it| it >= time).unwrap_or(time)
}

/// With unknowns for its readings, the state of firmware may repeat that never does on any one sequence of them.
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
    let (judge, ended) = Judge::new(
        &first.landmark.as_end(first.end, &evidence.options),
        scenario,
    )?;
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

/// Searches firmware whose user has given it no horizon. It is `None` if there is no landmark to go by.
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
    evidence.leave(Gap::Endless(time, searched.reach));
    Ok(Some(searched))
}
