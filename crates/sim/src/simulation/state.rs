//! Everything about a run but the machine.

use super::Sample;
use super::progress::Progress;
use crate::setup::Goal;
use crate::supply::Supply;
use crate::{Cause, End, Ledger, Scenario, Setup};
use brownout_peripherals::{Peripherals, ResetCause};
use brownout_runtime::{Books, Checkpoint};
use brownout_units::{Address, Cycles, Time};
use brownout_world::{Mark, Power, World};
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Phase {
    Off,
    Restoring,
    Hook,
    Running,
    /// Between a commit and the return to the firmware.
    Leaving {
        then_sleep: bool,
    },
    /// Asleep until the charge is gone.
    Draining,
    /// About to reset itself.
    Resetting(ResetCause),
}

/// What a failure rolls back to.
#[derive(Clone, Default)]
pub(super) struct Committed {
    /// None until the first save: the program then starts again from reset.
    pub(super) checkpoint: Option<Box<Checkpoint>>,
    pub(super) world: Mark,
    pub(super) arrivals: Vec<u64>,
}

#[derive(Clone)]
pub(super) struct State {
    pub(super) phase: Phase,
    pub(super) end: Option<(End, Address)>,
    pub(super) world: World,
    pub(super) supply: Supply,
    pub(super) seed: u64,
    pub(super) ledger: Ledger,
    pub(super) committed: Arc<Committed>,
    pub(super) books: Option<Box<Books>>,
    /// The cycles of tracking since the last checkpoint or failure.
    pub(super) tracked: Cycles,
    /// What the firmware's own runtime has called the present function for.
    pub(super) errand: Option<Cause>,
    /// The count so far for each goal.
    pub(super) arrivals: Vec<u64>,
    pub(super) progress: Progress,
    /// The machine's awake cycles, as far as the ledger has them.
    pub(super) settled: Cycles,
    /// When power last came.
    pub(super) booted: Cycles,
    /// When the firmware last took over from a boot, a restore or a save.
    pub(super) resumed: Cycles,
    /// When power returns, while it is off.
    pub(super) power_returns: Time,
    /// The moments at which the scenario makes the timer run out early, last first.
    pub(super) dictated: Vec<Cycles>,
    /// The awake cycles after which one boot counts as endless.
    pub(super) patience: Cycles,
    /// Whether a restore spares the registers that were not saved.
    pub(super) keeps_dead_registers: bool,
    pub(super) idle_loop: Option<Address>,
    /// The peripherals as the runtime stopped them, and when, in case the capacitor recovers.
    pub(super) stopped: Option<Arc<(Peripherals, Cycles)>>,
    /// What a probe has yet to collect, if there is one.
    pub(super) samples: Option<Vec<Sample>>,
}

impl State {
    pub(super) fn new(setup: &Setup, scenario: &Scenario) -> Self {
        let mut world = scenario.world.clone();
        if matches!(scenario.power, Power::Constant(_) | Power::Trace(_)) {
            world.declare_capacitor();
        }
        for (index, goal) in setup.goals.iter().enumerate() {
            match goal {
                Goal::Output(text) => world.end_on_output(index, text.as_bytes()),
                Goal::Edge { pin, count } => world.end_on_edge(index, *pin, *count),
                Goal::Arrival { .. } | Goal::Value { .. } => {}
            }
        }
        let arrivals = vec![0; setup.goals.len()];
        Self {
            phase: Phase::Off,
            end: None,
            supply: Supply::new(scenario, setup.device()),
            seed: scenario.seed,
            ledger: Ledger::default(),
            books: setup.plan().and_then(Books::open),
            tracked: Cycles::ZERO,
            errand: None,
            committed: Arc::new(Committed {
                checkpoint: None,
                world: world.mark(),
                arrivals: arrivals.clone(),
            }),
            world,
            arrivals,
            progress: Progress::default(),
            settled: Cycles::ZERO,
            booted: Cycles::ZERO,
            resumed: Cycles::ZERO,
            power_returns: Time::ZERO,
            dictated: scenario.checkpoints.iter().rev().copied().collect(),
            patience: Cycles::NEVER,
            keeps_dead_registers: false,
            idle_loop: None,
            stopped: None,
            samples: None,
        }
    }
}
