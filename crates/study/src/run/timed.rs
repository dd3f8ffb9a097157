//! The verdict on a run that `--for` has ended.
//!
//! It has done less in its time than the continuous run has. So it is made again, up to the furthest
//! arrival at a landmark that it got to, and is held against the continuous run up to there.

use super::{RunResult, judged};
use brownout_judge::endless::Horizon;
use brownout_judge::{Judge, Verdict};
use brownout_sim::{End, Event, Options, Pace, Scenario, SetupError, Simulation};
use brownout_units::Cycles;

const TOO_LITTLE: &str = "the run has got too little done to be compared; raise --for";
const KEEPS_NOTHING: &str = "the firmware writes no FRAM, so each boot begins its work again, and only its counts can be judged";

/// What the timed runs of one judge share.
pub(crate) struct Timed {
    options: Options,
    /// The landmark, if there is one, and the judge of runs that count its arrivals until the time is up.
    counting: Option<(Horizon, Judge)>,
}

impl Timed {
    /// `--for` has ended the continuous run of `judge`.
    fn new(judge: &Judge) -> Result<Self, SetupError> {
        let given = judge.setup.options();
        let options = Options {
            max_cycles: given.cycle_limit(),
            counts: Vec::new(),
            requirements: Vec::new(),
            ..given.clone()
        };
        let counting = Horizon::within(judge).map(|horizon| -> Result<_, SetupError> {
            let counting = Options {
                duration: options.duration,
                ..horizon.landmark.as_end(horizon.end, &options)
            };
            Ok((horizon, Judge::new(&counting, &judge.continuous)?.0))
        });
        Ok(Self {
            counting: counting.transpose()?,
            options,
        })
    }

    /// The options that end `scenario` at the furthest arrival that it gets to, or why there is none.
    fn at_furthest(
        &self,
        (horizon, judge): &(Horizon, Judge),
        scenario: &Scenario,
    ) -> Result<Options, &'static str> {
        let (mut simulation, mut furthest) = (Simulation::new(judge.setup.clone(), scenario), 0);
        while simulation.advance(Pace::Through, &mut ()) != Event::Ended {
            furthest = simulation.arrivals()[horizon.landmark.goal].max(furthest);
        }
        let count = match simulation.end() {
            Some(End::Elapsed) => (furthest > 0).then_some(furthest).ok_or(TOO_LITTLE)?,
            Some(End::NoProgress(_))
                if judge.setup.plan().is_none() && judge.written_memory().spans().is_empty() =>
            {
                return Err(KEEPS_NOTHING);
            }
            _ => horizon.end,
        };
        let mut options = horizon.landmark.as_end(count, &self.options);
        if options.max_cycles == Cycles::NEVER {
            options.max_cycles = Options::MAX_CYCLES + simulation.ledger().total() * 2;
        }
        Ok(options)
    }

    /// Gives `result` the verdict and the findings of that comparison.
    pub(super) fn amend(
        &self,
        scenario: &Scenario,
        result: &mut RunResult,
    ) -> Result<(), SetupError> {
        let Some(counting) = &self.counting else {
            return Ok(());
        };
        let options = match self.at_furthest(counting, scenario) {
            Ok(options) => options,
            Err(reason) => {
                (result.matches_continuous, result.inconclusive) = (None, vec![reason.into()]);
                return Ok(());
            }
        };
        let (judge, ended) = Judge::new(&options, scenario)?;
        let mut other = judged(&judge, ended, scenario);
        for finding in other.anomalies.iter_mut().chain(&mut other.divergences) {
            let end = options.until[counting.0.landmark.goal].words();
            finding.replay.splice(0..0, end);
        }
        if judge.setup.plan().is_none() {
            // Nothing else tells which of its work a firmware's own runtime has kept.
            let work = result.cycles.useful + result.cycles.reexecuted;
            result.cycles.useful = other.cycles.useful.min(work);
            result.cycles.reexecuted = work - result.cycles.useful;
        }
        (result.matches_continuous, result.inconclusive) =
            (other.matches_continuous, other.inconclusive);
        (result.differences, result.anomalies) = (other.differences, other.anomalies);
        (result.divergences, result.hazards) = (other.divergences, other.hazards);
        Ok(())
    }

    /// The verdict of that comparison on the run of `scenario`, with the judge that gave it. There is
    /// none to add if the run has not `ended` by its time, after a failure.
    pub(crate) fn verdict(
        &self,
        scenario: &Scenario,
        ended: &Simulation,
    ) -> Option<(Verdict, Option<Judge>)> {
        let is_timed = ended.end() == Some(&End::Elapsed) && ended.ledger().failures > 0;
        let options = match self.at_furthest(self.counting.as_ref().filter(|_| is_timed)?, scenario)
        {
            Ok(options) => options,
            Err(reason) => return Some((Verdict::Inconclusive(reason.into()), None)),
        };
        let (judge, mut simulation) = match Judge::new(&options, scenario) {
            Ok(judged) => judged,
            Err(error) => return Some((Verdict::Inconclusive(error.to_string()), None)),
        };
        judge.start(&mut simulation, scenario);
        simulation.finish();
        Some((judge.verdict(&simulation), Some(judge)))
    }

    /// One for `judge`, if its continuous run lasts the whole time.
    pub(crate) fn of(judge: &Judge) -> Result<Option<Self>, SetupError> {
        (judge.reference.end == End::Elapsed)
            .then(|| Self::new(judge))
            .transpose()
    }
}
