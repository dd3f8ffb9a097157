//! Judges a run that `--for` has ended.
//!
//! Such a run has done less work in its time than the continuous run. So it is repeated up to its
//! furthest arrival at a progress marker, and compared with the continuous run up to the same
//! arrival.

use super::{RunResult, judged};
use brownout_judge::endless::Horizon;
use brownout_judge::{Judge, Verdict};
use brownout_sim::{End, Event, Options, Pace, Scenario, SetupError, Simulation};
use brownout_units::Cycles;

const TOO_LITTLE: &str =
    "the run did too little work in its time to be compared with the continuous run; raise --for";
const KEEPS_NOTHING: &str = "the firmware writes no FRAM, so each boot begins its work again, and only its counts can be judged; say what it has to deliver with --require";

/// What the timed runs of one judge share.
pub(crate) struct Timed {
    options: Options,
    /// The horizon, if the firmware has a progress marker, and a judge whose runs count arrivals at
    /// it until the time is up.
    counting: Option<(Horizon, Judge)>,
}

impl Timed {
    /// Prepares for a `judge` whose continuous run was ended by `--for`.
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
                ..horizon.marker.as_end(horizon.end, &options)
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
            furthest = simulation.arrivals()[horizon.marker.goal].max(furthest);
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
        let mut options = horizon.marker.as_end(count, &self.options);
        if options.max_cycles == Cycles::NEVER {
            options.max_cycles = Options::MAX_CYCLES + simulation.ledger().total() * 2;
        }
        Ok(options)
    }

    /// Replaces the verdict and the findings in `result` with those of the comparison at the
    /// furthest arrival.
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
            let end = options.until[counting.0.marker.goal].words();
            finding.replay.splice(0..0, end);
        }
        if judge.setup.plan().is_none() {
            // This comparison is the only way to know how much work the firmware's own runtime has
            // kept.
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

    /// The verdict on the run of `scenario` at its furthest arrival, with the judge that gave it.
    /// `None` unless the run had a failure and was `ended` by `--for`.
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

    /// Returns `None` unless the continuous run of `judge` lasts the whole time.
    pub(crate) fn of(judge: &Judge) -> Result<Option<Self>, SetupError> {
        (judge.reference.end == End::Elapsed)
            .then(|| Self::new(judge))
            .transpose()
    }
}
