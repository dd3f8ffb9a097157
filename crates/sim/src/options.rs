//! What is asked of a run, as the user put it.

use crate::Circuit;
use brownout_device::Device;
use brownout_firmware::Firmware;
use brownout_runtime::Strategy;
use brownout_units::{Cycles, Time};
use brownout_world::{Power, World};
use std::sync::Arc;

/// Everything that runs on different supplies and seeds have in common.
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
    /// The same, to treat as volatile.
    pub to_sram: Vec<String>,
    /// Functions of the firmware's own runtime whose cycles count as checkpoints. A name can end in `*`.
    pub checkpoint_functions: Vec<String>,
    /// The same, for restores.
    pub restore_functions: Vec<String>,
    /// Ends for a program that never exits; the first that is reached counts.
    pub until: Vec<Until>,
    /// The memory, buses and pins that are the result; empty for all.
    pub watch: Vec<String>,
    /// Those that are no part of it.
    pub ignore: Vec<String>,
    /// The awake cycles after which a run gives up.
    pub max_cycles: Cycles,
}

/// An end for a program that never exits.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Until {
    /// `PLACE[:N]`: the nth arrival at a symbol, an address or `FILE:LINE`.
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
    /// SRAM outlasts any outage that is shorter. If none is given, a run loses it and a check tries both.
    pub sram_retention: Option<Time>,
    /// The seed of the supply and of the garbage.
    pub seed: u64,
    /// The inputs, before anything has been read.
    pub world: World,
    /// Powered cycles, ascending, at which a checkpoint is made to fall: the timer runs out early, or
    /// the voltage falls below the threshold. If there are any, it does so at no other time.
    pub checkpoints: Vec<Cycles>,
}

impl Scenario {
    /// The same, with another seed for the supply, the garbage and the inputs.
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
}
