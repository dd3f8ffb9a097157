//! One run on the supply that the user gave, which shows whether its charges are large enough.

use crate::evidence::Evidence;
use crate::gap::Gap;
use brownout_judge::{
    Case, Difference, Judge, Kind, NOTHING_TO_COMPARE, Namer, Outcome, Verdict, describe,
};
use brownout_sim::{Scenario, Simulation};
use brownout_units::Cycles;
use brownout_world::{Power, Schedule};

/// Checks that the run finishes with the right result on the supply of `given`. If that supply has
/// a largest charge, every charge is given that size.
pub(crate) fn try_given(judge: &Judge, given: &Scenario, evidence: &mut Evidence) {
    let power = match (
        &given.power,
        Schedule::new(&given.power, 0).largest_charge(),
    ) {
        (Power::Continuous, _) => return,
        (power @ Power::At(_), _) | (power, None) => power.clone(),
        (_, Some(charge)) => Power::Every(charge),
    };
    let enough = match power {
        Power::At(_) => Some(Cycles::NEVER),
        Power::Every(charge) => Some(charge),
        _ => crate::summary::longest_interval(judge),
    };
    // The run below has just one sequence of readings and one kind of garbage, and others may take longer.
    let longest = evidence.longest_interval.unwrap_or(Cycles::NEVER);
    if (!evidence.varied.is_empty() || evidence.longest_interval.is_some())
        && enough < Some(longest)
        && judge
            .setup
            .plan()
            .is_none_or(|it| !it.strategy().is_anywhere())
    {
        let known = evidence.longest_interval.filter(|&it| it != Cycles::NEVER);
        let extent = known.map_or("the firmware may need a larger charge".into(), |it| {
            format!("an interval may take {it} cycles")
        });
        evidence.add_gap(Gap::Undecided(format!("--power {} was tried in one run, and with other readings or garbage {extent}; without --power, only the result is judged", given.power)));
    }
    let scenario = Scenario {
        power,
        circuit: given.circuit.clone(),
        ..judge.continuous.clone()
    };
    let mut simulation = Simulation::new(judge.setup.clone(), &scenario);
    let mut case = Case::run(judge, &scenario, &mut simulation);
    let mut anomalies = case.explain(&simulation, &Namer::new(judge)).anomalies;
    // Keep only new anomalies: the search has shorter witnesses for those that it found.
    let known = evidence.anomalies.len();
    let is_known = |difference: &Difference| {
        let mut effects = evidence.anomalies.iter().flat_map(|it| &it.effect);
        effects.any(|effect| effect.what == difference.what)
    };
    let is_news = matches!(&case.verdict, Verdict::Differs(all) if !all.iter().all(is_known));
    anomalies.retain(|anomaly| is_news || anomaly.kind == Kind::NoProgress);
    for anomaly in anomalies {
        evidence.add(judge, anomaly);
    }
    let end = simulation.end().expect("the run has ended");
    let trouble = match describe::outcome(end) {
        Outcome::NoProgress | Outcome::Limit => Some(format!(
            "it does not finish: {}",
            describe::fully(end, &judge.setup)
        )),
        _ if is_news => Some("the result is wrong".into()),
        _ => case.verdict.doubt().filter(|it| it != NOTHING_TO_COMPARE),
    };
    match trouble.filter(|_| evidence.anomalies.len() == known) {
        Some(trouble) if known == 0 => {
            evidence.add_gap(Gap::Undecided(format!(
                "with --power {}, {trouble}",
                scenario.power
            )));
        }
        // The known anomalies may or may not be the cause.
        Some(_) => evidence.is_masked = true,
        None => {}
    }
}
