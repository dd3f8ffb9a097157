//! One run on the supply that the user gave, which can meet more failures than the depth covers.

use super::summary::Summary;
use crate::explain::Case;
use crate::judge::{NOTHING_TO_COMPARE, Verdict};
use crate::run::describe;
use crate::{Difference, Kind, Outcome};
use brownout_sim::{Scenario, Simulation};
use brownout_world::Power;

impl Summary<'_> {
    /// Looks whether the supply of `given` lets it finish, and rightly: by its largest charge, if it has one.
    pub(super) fn try_supply(&mut self, given: &Scenario, simulation: &mut Simulation) {
        let power = &given.power;
        let power = match (
            power,
            brownout_world::Schedule::new(power, 0).largest_charge(),
        ) {
            (Power::Continuous, _) => return,
            (Power::At(_), _) | (_, None) => power.clone(),
            (_, Some(charge)) => Power::Every(charge),
        };
        let scenario = Scenario {
            power,
            circuit: given.circuit.clone(),
            ..self.judge.continuous.clone()
        };
        let mut case = Case::run(self.judge, &scenario, simulation);
        let mut anomalies = case.explain(simulation, self.namer).anomalies;
        // What the search has found already, it has a shorter witness for.
        let known = self.result.anomalies.len();
        let is_known = |difference: &Difference| {
            let mut effects = self.result.anomalies.iter().flat_map(|it| &it.effect);
            effects.any(|effect| effect.what == difference.what)
        };
        let is_news = matches!(&case.verdict, Verdict::Differs(all) if !all.iter().all(is_known));
        anomalies.retain(|anomaly| is_news || anomaly.kind == Kind::NoProgress);
        anomalies.into_iter().for_each(|anomaly| self.add(anomaly));
        let end = simulation.end().expect("the run has ended");
        let trouble = match describe::outcome(end) {
            Outcome::NoProgress | Outcome::Limit => {
                let end = describe::fully(end, &self.judge.setup);
                Some(format!("it does not finish: {end}"))
            }
            _ if is_news => Some("the result is wrong".into()),
            _ => case.verdict.doubt().filter(|it| it != NOTHING_TO_COMPARE),
        };
        match trouble.filter(|_| self.result.anomalies.len() == known) {
            Some(trouble) if known == 0 => {
                self.doubt(format!("with --power {}, {trouble}", scenario.power));
            }
            // It may be the fault of the known ones, or not.
            Some(_) => self.mask(),
            None => {}
        }
    }
}
