//! What one charge of a supply gives, in cycles.

use brownout_sim::{Account, Event, Options, Pace, Scenario, Setup, SetupError, Simulation};
use brownout_units::Cycles;
use brownout_world::Power;
use std::sync::Arc;

/// The cycle limit of a run that measures the firmware's consumption, or tests a placement.
const LONGEST_TRIAL: Cycles = Cycles(50_000_000);

#[derive(Clone, Copy, Debug)]
pub(crate) struct Charge {
    /// The smallest charge, which every interval has to fit with its restore and its save.
    pub(crate) least: u64,
    /// The mean charge, which decides how much re-execution to expect.
    pub(crate) mean: u64,
}

fn trial(options: &Options, scenario: &Scenario) -> Result<Simulation, SetupError> {
    let options = Options {
        max_cycles: LONGEST_TRIAL,
        ..options.clone()
    };
    Ok(Simulation::new(Arc::new(Setup::new(&options)?), scenario))
}

impl Charge {
    /// The charge of the supply of `scenario`. `None` if that supply has no charges, as on
    /// continuous power.
    pub(crate) fn of(options: &Options, scenario: &Scenario) -> Result<Option<Self>, SetupError> {
        let cycles = match scenario.power {
            Power::Continuous | Power::At(_) => None,
            Power::Every(charge) | Power::Poisson(charge) => Some((charge.0, charge.0)),
            Power::Random { min, max } => Some((min.0, min.0.midpoint(max.0))),
            Power::Constant(_) | Power::Trace(_) => {
                of_capacitor(options, scenario)?.map(|it| (it, it))
            }
        };
        let cap = |cycles: u64| cycles.clamp(1, u32::MAX.into());
        Ok(cycles.map(|(least, mean)| Self {
            least: cap(least),
            mean: cap(mean),
        }))
    }

    /// Whether a trial run on such charges never stalls for lack of charge.
    pub(crate) fn lets_through(self, options: &Options, scenario: &Scenario) -> bool {
        let mut scenario = scenario.clone();
        if !scenario.power.has_capacitor() {
            scenario.power = Power::Every(Cycles(self.least));
        }
        trial(options, &scenario).is_ok_and(|mut it| !it.finish().lacks_charge())
    }
}

/// The cycles in one charge of the capacitor: the coulombs left after a boot, divided by this
/// firmware's mean for a cycle. `None` if the device never boots.
fn of_capacitor(options: &Options, scenario: &Scenario) -> Result<Option<u64>, SetupError> {
    let mut run = trial(options, scenario)?;
    let has_booted = run.advance(Pace::Ready, &mut ()) == Event::Booted;
    let (held, mut metered) = (
        run.charge_left().filter(|_| has_booted),
        scenario.on_continuous_power(),
    );
    metered.circuit.is_metered = true;
    run.restart(&metered);
    run.advance(Pace::Ready, &mut ());
    let used = |run: &Simulation| run.account().map(Account::charge).unwrap_or_default();
    let boot = used(&run);
    run.finish();
    let each = (used(&run) - boot).0 / run.ledger().total().0.max(1) as f64;
    Ok(held.map(|it| (it.0 / each) as u64))
}
