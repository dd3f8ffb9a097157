//! Failures that come from a capacitor running down.

mod capacitor;
mod flow;
mod harvest;
mod trace;

pub use capacitor::Capacitor;
pub use harvest::Harvest;
pub use trace::{Trace, TraceConfig};

use crate::TraceError;
use brownout_units::{Amperes, Farads, Joules, Ohms, Volts};
use serde::{Deserialize, Serialize};

/// A supply that cannot be set up as configured.
#[derive(Debug, thiserror::Error)]
pub enum EnergyError {
    /// An option is missing or out of range.
    #[error("{0}")]
    Config(String),
    /// The trace cannot be read.
    #[error(transparent)]
    Trace(#[from] TraceError),
}

fn require(holds: bool, problem: &str) -> Result<(), EnergyError> {
    holds
        .then_some(())
        .ok_or_else(|| EnergyError::Config(problem.to_owned()))
}

/// The energy store and the circuit around it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CapacitorConfig {
    /// Its size.
    pub capacitance: Farads,
    /// The device starts when the voltage rises to this.
    pub on: Volts,
    /// The device stops when the voltage falls to this.
    pub off: Volts,
    /// A shunt keeps the voltage from rising above this.
    pub clamp: Volts,
    /// The voltage at the start of the run.
    pub initial: Volts,
    /// The current that is lost whenever there is any charge.
    pub leakage: Amperes,
    /// Its series resistance, across which the current of the load drops.
    pub esr: Ohms,
    /// The share of harvested power that the converter delivers. A source behind a resistance has
    /// no converter.
    pub efficiency: f64,
}

/// `off` and `clamp` are the FR5969's and FR5994's operating range.
impl Default for CapacitorConfig {
    fn default() -> Self {
        Self {
            capacitance: Farads(10e-6),
            on: Volts(3.0),
            off: Volts(1.8),
            clamp: Volts(3.6),
            initial: Volts::ZERO,
            leakage: Amperes::ZERO,
            esr: Ohms::ZERO,
            efficiency: 1.0,
        }
    }
}

impl CapacitorConfig {
    /// The largest capacitor that is modelled.
    pub const LARGEST: Farads = Farads(1e4);

    /// The voltage that `load` drops across the series resistance.
    #[inline]
    pub fn sag(&self, load: Amperes) -> Volts {
        Volts(load.0 * self.esr.0)
    }

    /// Refuses a figure that is out of range, and thresholds that are out of order.
    pub fn check(&self) -> Result<(), EnergyError> {
        let Self {
            on,
            off,
            clamp,
            initial,
            ..
        } = *self;
        require(
            (1e-12..=Self::LARGEST.0).contains(&self.capacitance.0),
            "the capacitor must be from 1pF to 10kF",
        )?;
        require(
            Volts::ZERO < off && off < on && on <= clamp && clamp.0 <= 1e3,
            &format!(
                "the capacitor needs 0V < off < on <= clamp <= 1kV, but off is {off}, on {on} and clamp {clamp}"
            ),
        )?;
        require(
            initial <= clamp,
            "the capacitor's `initial` voltage is above its `clamp`",
        )?;
        require(
            self.leakage.0 <= 1.0,
            "the capacitor's `leakage` must be at most 1A",
        )?;
        require(
            self.esr.0 <= 1e5,
            "the capacitor's `esr` must be at most 100kOhm",
        )?;
        require(
            is_share(self.efficiency),
            "the converter's `efficiency` must be above 0 and at most 1",
        )
    }
}

fn is_share(share: f64) -> bool {
    share > 0.0 && share <= 1.0
}

/// Where the energy went. Each term is its own integral, so their balance checks the solver.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Ledger {
    /// What the source offered.
    pub harvested: Joules,
    /// What the load took.
    pub consumed: Joules,
    /// Lost in the converter, or in the source's resistance.
    pub converter: Joules,
    /// Lost by leakage.
    pub leakage: Joules,
    /// Lost in the capacitor's series resistance.
    pub esr: Joules,
    /// Lost in the clamp.
    pub clamp: Joules,
    /// What the capacitor holds now, less what it held at the start.
    pub stored: Joules,
}

impl Ledger {
    /// All the losses.
    pub fn lost(&self) -> Joules {
        self.converter + self.leakage + self.esr + self.clamp
    }

    /// Adds everything since `earlier` another `times` times.
    fn repeat_since(&mut self, earlier: Self, times: f64) {
        self.harvested += (self.harvested - earlier.harvested) * times;
        self.consumed += (self.consumed - earlier.consumed) * times;
        self.converter += (self.converter - earlier.converter) * times;
        self.leakage += (self.leakage - earlier.leakage) * times;
        self.esr += (self.esr - earlier.esr) * times;
        self.clamp += (self.clamp - earlier.clamp) * times;
    }
}
