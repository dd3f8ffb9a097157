//! Everything about a run but the machine.
//!
//! What is [durable](Durable) or [volatile](Volatile) is in the [fingerprint](super::Fingerprint).
//! [Statistics](Statistics) and the conditions that the scenario sets are not.

use super::Sample;
use super::counting::CountTracker;
use super::driver::Controls;
use super::loads::Call;
use super::progress::Progress;
use super::recount::Trust;
use crate::setup::Goal;
use crate::supply::Supply;
use crate::{Cause, End, Ledger, Scenario, Setup};
use brownout_peripherals::{Peripherals, ResetCause};
use brownout_runtime::{Checkpoint, Plan, Runtime};
use brownout_units::{Address, Cycles, Time, Volts};
use brownout_world::{Mark, Power, World};
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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
    pub(super) calls: Vec<Call>,
}

/// What outlives a failure, beside FRAM.
#[derive(Clone)]
pub(super) struct Durable {
    pub(super) world: World,
    pub(super) committed: Arc<Committed>,
    /// `None` if no mechanism is called during the run, and while the mechanisms are being called.
    pub(super) runtime: Option<Box<Runtime>>,
    /// The count so far for each goal.
    pub(super) arrivals: Vec<u64>,
}

/// What a failure loses, besides the CPU, SRAM and the peripherals.
#[derive(Clone, Hash)]
pub(super) struct Volatile {
    pub(super) phase: Phase,
    /// Whether a dictated checkpoint has put the voltage below the strategy's threshold.
    pub(super) is_low: bool,
    /// The voltage that the supply has been told to go to.
    pub(super) millivolts: Option<u32>,
    /// Whether the invariants have yet to be called after a failure.
    pub(super) owes_invariants: bool,
}

/// What is only counted, or kept to be reported.
#[derive(Clone, Default)]
pub(super) struct Statistics {
    pub(super) ledger: Ledger,
    /// The cycles of tracking since the last checkpoint or failure.
    pub(super) tracked: Cycles,
    /// What the cycles count as, while a helper that the firmware's own runtime has called is
    /// running.
    pub(super) helper_cause: Option<Cause>,
    /// The calls that keep a load on.
    pub(super) calls: Vec<Call>,
    pub(super) progress: Progress,
    /// The state of each `--count`.
    pub(super) trackers: Vec<CountTracker>,
    /// The machine's awake cycles, as far as the ledger has them.
    pub(super) settled: Cycles,
    /// When the firmware last took over from a boot, a restore or a save.
    pub(super) resumed: Cycles,
    /// The failures before the latest boot that began at the reset vector.
    pub(super) started_after: u64,
    /// The sites that were passed because the voltage was high.
    pub(super) sites_passed: u64,
    pub(super) idle_loop: Option<Address>,
    /// Whether the count towards each goal is in step, once firmware with its own runtime has
    /// failed. It is not in the fingerprint: states with the same future are at the same point in
    /// the work, however they were counted.
    pub(super) trust: Vec<Trust>,
    pub(super) has_missed_end: bool,
    pub(super) look_ups: u64,
    /// Whether an invariant was broken at an end that the user has given.
    pub(super) broke_at_goal: bool,
    /// What a probe has yet to collect, if there is one.
    pub(super) samples: Option<Vec<Sample>>,
}

#[derive(Clone)]
pub(super) struct State {
    pub(super) durable: Durable,
    pub(super) volatile: Volatile,
    pub(super) statistics: Statistics,
    pub(super) end: Option<(End, Address)>,
    pub(super) supply: Supply,
    pub(super) seed: u64,
    pub(super) controls: Controls,
    /// SRAM keeps its contents through any outage that is shorter than this.
    pub(super) sram_retention: Time,
    /// When power last failed, and when it returns.
    pub(super) power_failed: Time,
    pub(super) power_returns: Time,
    /// The moments at which the scenario changes the voltage, last first.
    pub(super) voltages: Vec<(Cycles, Volts)>,
    pub(super) is_in_invariant: bool,
    /// The awake cycles after which one boot counts as endless.
    pub(super) cycle_limit: Cycles,
    /// The peripherals as the runtime stopped them, and when, in case the capacitor recovers.
    pub(super) stopped: Option<Arc<(Peripherals, Cycles)>>,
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
                Goal::Edge { pin, .. } if setup.plan().is_none() => world.attend_to_edges(*pin),
                Goal::Edge { pin, count } => world.end_on_edge(index, *pin, *count),
                Goal::Arrival { .. } | Goal::Value { .. } => {}
            }
        }
        if let Some(duration) = setup.options().duration {
            world.last_until(duration);
        }
        setup.named_pins().for_each(|pin| world.name_pin(pin));
        (setup.counted.iter()).for_each(|counted| world.add_count(counted.pin()));
        let trackers = vec![CountTracker::default(); setup.counted.len()];
        let supply = Supply::new(scenario, setup.device());
        world.use_board(setup.has_known_runtime(), supply.energy_meter.is_some());
        let arrivals = vec![0; setup.goals.len()];
        let dictated = Vec::from_iter(scenario.checkpoints.iter().rev().copied());
        Self {
            durable: Durable {
                committed: Arc::new(Committed {
                    checkpoint: None,
                    world: world.mark(),
                    arrivals: arrivals.clone(),
                    calls: Vec::new(),
                }),
                runtime: setup
                    .plan()
                    .map(Plan::runtime)
                    .filter(|it| !it.is_idle())
                    .map(Box::new),
                world,
                arrivals,
            },
            volatile: Volatile::OFF,
            statistics: Statistics {
                trackers,
                ..Statistics::default()
            },
            end: None,
            supply,
            seed: scenario.seed,
            sram_retention: scenario.sram_retention.unwrap_or(Time::ZERO),
            power_failed: Time::ZERO,
            power_returns: Time::ZERO,
            controls: Controls {
                dictated: (!dictated.is_empty()).then_some(dictated),
                dips: scenario.dips.clone(),
                ..Controls::default()
            },
            voltages: scenario.voltages.iter().rev().copied().collect(),
            is_in_invariant: false,
            cycle_limit: Cycles::NEVER,
            stopped: None,
        }
    }
}

impl Volatile {
    pub(super) const OFF: Self = Self {
        phase: Phase::Off,
        is_low: false,
        millivolts: None,
        owes_invariants: false,
    };
}
