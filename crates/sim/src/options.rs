//! What is asked of a run, as the user put it.

use crate::Circuit;
use brownout_device::Device;
use brownout_firmware::Firmware;
use brownout_runtime::Strategy;
use brownout_units::{Cycles, Time, Volts};
use brownout_world::{Power, World};
use std::sync::{Arc, atomic::AtomicU64};

/// The options that do not depend on the supply or the seed.
#[derive(Clone)]
pub struct Options {
    /// The program.
    pub firmware: Arc<Firmware>,
    /// The part that it runs on.
    pub device: Arc<Device>,
    /// The checkpoint strategy.
    pub strategy: Strategy,
    /// Variables, or `ADDRESS+LENGTH`, to treat as non-volatile wherever they were linked.
    pub to_fram: Vec<String>,
    /// Variables, or `ADDRESS+LENGTH`, to treat as volatile wherever they were linked.
    pub to_sram: Vec<String>,
    /// Functions of the firmware's own runtime whose cycles count as checkpoints. A name can end in
    /// `*`.
    pub checkpoint_functions: Vec<String>,
    /// Functions of the firmware's own runtime whose cycles count as restores.
    pub restore_functions: Vec<String>,
    /// Ends for a program that never exits; the first that is reached counts.
    pub until: Vec<Until>,
    /// How long a run lasts at most, outages included.
    pub duration: Option<Time>,
    /// The memory, buses and pins that are the result; empty for all.
    pub watch: Vec<String>,
    /// The memory, buses and pins that are not part of the result.
    pub ignore: Vec<String>,
    /// Lines of output that contain one of these texts are not part of the result.
    pub ignore_output: Vec<String>,
    /// Functions that check the user's own rules.
    pub invariants: Vec<String>,
    /// Where the invariants are called, if not on entry to `main` after a failure.
    pub invariant_at: Option<String>,
    /// The awake cycles after which a run gives up.
    pub max_cycles: Cycles,
    /// The variables, pins and places that are counted.
    pub counts: Vec<String>,
    /// The least totals that some of the `counts` have to reach.
    pub requirements: Vec<Requirement>,
    /// `PLACE=N`: the loop there goes round at most so many times.
    pub loop_bounds: Vec<String>,
    /// Where a run with a `duration` publishes its present time, in nanoseconds.
    pub progress: Option<Arc<AtomicU64>>,
}

/// `WHAT>=N`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Requirement {
    /// One of [`Options::counts`].
    pub count: String,
    /// The least total that meets it.
    pub least: u64,
}

/// An end for a program that never exits.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Until {
    /// `PLACE[:N]`: the nth arrival at a symbol, an address or `FILE:LINE`, or at any of several.
    Arrival(String),
    /// This text has been sent.
    Output(String),
    /// `PIN[:N]`: the nth edge on a pin.
    Edge(String),
    /// `VARIABLE=VALUE`: a write leaves that value there.
    Value(String),
}

/// What differs from one run to the next.
#[derive(Clone)]
pub struct Scenario {
    /// The supply.
    pub power: Power,
    /// Its capacitor and thresholds.
    pub circuit: Circuit,
    /// How long an outage lasts on a supply given in cycles.
    pub off_time: Time,
    /// SRAM outlasts any outage that is shorter. If none is given, a run loses it and a check tries
    /// both.
    pub sram_retention: Option<Time>,
    /// The seed of the supply and of the garbage.
    pub seed: u64,
    /// The inputs, before anything has been read.
    pub world: World,
    /// Powered cycles, ascending, at which a checkpoint is forced: the timer runs out early, or the
    /// voltage falls below the threshold. If any are given, the voltage does so at no other time.
    pub checkpoints: Vec<Cycles>,
    /// Powered cycles, ascending, at which a steady supply goes to another voltage until it fails.
    pub voltages: Vec<(Cycles, Volts)>,
    /// Powered cycles at which a failure is only a dip, so that the supervisor is the cause of the
    /// reset.
    pub dips: Vec<Cycles>,
}

impl Scenario {
    /// This scenario with no failure, and with no forced checkpoints, voltages or dips.
    pub fn on_continuous_power(&self) -> Self {
        Self {
            power: Power::Continuous,
            circuit: Circuit::default(),
            checkpoints: Vec::new(),
            voltages: Vec::new(),
            dips: Vec::new(),
            ..self.clone()
        }
    }

    /// This scenario with another seed for the supply, the garbage and the inputs.
    pub fn with_seed(&self, seed: u64) -> Self {
        Self {
            seed,
            world: self.world.with_seed(seed),
            ..self.clone()
        }
    }
}

impl Options {
    /// The limit when the user gives none: about two minutes of a device at 8 MHz.
    pub const MAX_CYCLES: Cycles = Cycles(1_000_000_000);

    /// Options with everything else at its default.
    pub fn new(firmware: Arc<Firmware>, device: Arc<Device>, strategy: Strategy) -> Self {
        Self {
            firmware,
            device,
            strategy,
            to_fram: Vec::new(),
            to_sram: Vec::new(),
            checkpoint_functions: Vec::new(),
            restore_functions: Vec::new(),
            until: Vec::new(),
            duration: None,
            watch: Vec::new(),
            ignore: Vec::new(),
            ignore_output: Vec::new(),
            invariants: Vec::new(),
            invariant_at: None,
            max_cycles: Self::MAX_CYCLES,
            counts: Vec::new(),
            requirements: Vec::new(),
            loop_bounds: Vec::new(),
            progress: None,
        }
    }

    /// The awake cycles after which a run gives up. A run with a `duration` has no limit by
    /// default.
    pub fn cycle_limit(&self) -> Cycles {
        match self.duration.is_some() && self.max_cycles == Self::MAX_CYCLES {
            true => Cycles::NEVER,
            false => self.max_cycles,
        }
    }

    /// Whether the user has said what the result is, so that the rest of FRAM and of the output
    /// does not count.
    pub fn names_the_result(&self) -> bool {
        !self.watch.is_empty() || !self.invariants.is_empty()
    }
}

impl Until {
    /// The option that gives it, and its value.
    pub fn words(&self) -> [String; 2] {
        let (option, value) = match self {
            Self::Arrival(place) => ("--until", place),
            Self::Output(text) => ("--until-output", text),
            Self::Edge(edge) => ("--until-edge", edge),
            Self::Value(value) => ("--until-value", value),
        };
        [option.into(), value.clone()]
    }
}
