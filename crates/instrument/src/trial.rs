//! What a run of the firmware shows that its file does not.

use brownout_sim::{End, Options, Scenario, Setup, SetupError, Simulation};
use brownout_units::{Cycles, Span};
use std::sync::Arc;

/// Firmware that never ends is watched for this long.
const LENGTH: Cycles = Cycles(20_000_000);

pub(crate) struct Trial {
    /// Whether the run kept to the control flow that the analysis found.
    pub(crate) follows_analysis: bool,
    /// Whether the run ended with a fault.
    pub(crate) faults: bool,
    /// The bytes that the run changed.
    pub(crate) written: Vec<Span>,
}

impl Trial {
    /// Runs on the supply of `scenario`.
    pub(crate) fn make(options: &Options, scenario: &Scenario) -> Result<Self, SetupError> {
        let options = Options {
            max_cycles: LENGTH,
            ..options.clone()
        };
        let mut simulation =
            Simulation::checking_analysis(Arc::new(Setup::new(&options)?), scenario);
        let programmed = simulation.machine_mut().snapshot();
        let faults = matches!(simulation.finish(), End::Fault(_));
        let changed = simulation.machine().differences(&programmed);
        Ok(Self {
            faults,
            written: changed.map(|address| Span::new(address, 1)).collect(),
            follows_analysis: simulation.surprise().is_none(),
        })
    }
}
