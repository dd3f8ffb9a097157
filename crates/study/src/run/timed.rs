//! The verdict on a run that `--for` has ended.
//!
//! It has done less in its time than the continuous run has. So it is made again, up to the furthest
//! arrival at a landmark that it got to, and is held against the continuous run up to there.

use super::{RunResult, judged};
use brownout_judge::Judge;
use brownout_judge::endless::Horizon;
use brownout_sim::{End, Event, Options, Pace, Scenario, SetupError, Simulation};

/// Gives `result` the verdict and the findings of that comparison.
pub(super) fn judge_at_landmark(
    judge: &Judge,
    scenario: &Scenario,
    result: &mut RunResult,
) -> Result<(), SetupError> {
    let options = judge.setup.options();
    let Some(horizon) = Horizon::within(judge) else {
        return Ok(());
    };
    let (landmark, mut furthest) = (&horizon.landmark, 0);
    let counting = Options {
        duration: options.duration,
        ..landmark.as_end(horizon.end, options)
    };
    let mut simulation = Simulation::new(Judge::new(&counting, scenario)?.0.setup, scenario);
    while simulation.advance(Pace::Run, &mut ()) != Event::Ended {
        furthest = simulation.arrivals()[landmark.goal].max(furthest);
    }
    let count = match simulation.end() {
        Some(End::Elapsed) if furthest == 0 => {
            result.inconclusive =
                vec!["the run has got too little done to be compared; raise --for".into()];
            return Ok(());
        }
        Some(End::Elapsed) => furthest,
        _ => horizon.end,
    };
    let options = landmark.as_end(count, options);
    let (judge, ended) = Judge::new(&options, scenario)?;
    let mut other = judged(&judge, ended, scenario);
    for finding in other.anomalies.iter_mut().chain(&mut other.divergences) {
        finding
            .replay
            .splice(0..0, options.until[landmark.goal].words());
    }
    (result.matches_continuous, result.inconclusive) =
        (other.matches_continuous, other.inconclusive);
    (result.differences, result.anomalies) = (other.differences, other.anomalies);
    (result.divergences, result.hazards) = (other.divergences, other.hazards);
    Ok(())
}
