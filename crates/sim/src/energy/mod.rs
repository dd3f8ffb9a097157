//! What a run consumes, and the capacitor that it takes it from.

mod account;
mod costs;
mod energy_meter;
mod forecast;
mod recording;

pub use account::{Account, Purpose, Spent};
pub(crate) use energy_meter::EnergyMeter;
pub(crate) use forecast::SliceLimits;
pub use recording::Recording;

use brownout_units::Volts;
use brownout_world::{CapacitorConfig, EnergyError, Harvest, Power};

/// An upper threshold that is never reached.
pub(crate) const NO_CEILING: Volts = Volts(f64::INFINITY);

/// The circuit that feeds the device.
#[derive(Clone, Debug, Default)]
pub struct Circuit {
    capacitor: CapacitorConfig,
    /// The recording that [`Power::Trace`] names.
    trace: Option<Harvest>,
    /// Whether to account for energy even on a supply with no capacitor, at 3 V.
    pub is_metered: bool,
}

impl Circuit {
    /// On a supply given in cycles, the voltage falls evenly between the thresholds of `capacitor`.
    ///
    /// # Errors
    /// If a figure is out of range, or the thresholds are out of order.
    pub fn new(capacitor: CapacitorConfig, trace: Option<Harvest>) -> Result<Self, EnergyError> {
        capacitor.check()?;
        Ok(Self {
            capacitor,
            trace,
            is_metered: false,
        })
    }

    /// The capacitor and its thresholds.
    pub fn capacitor(&self) -> &CapacitorConfig {
        &self.capacitor
    }

    /// This circuit with another capacitor.
    ///
    /// # Errors
    /// As for [`new`](Self::new).
    pub fn with_capacitor(&self, capacitor: CapacitorConfig) -> Result<Self, EnergyError> {
        Self::new(capacitor, self.trace.clone())
    }

    /// This circuit with a panel of another area, if its trace is one of irradiance.
    pub fn with_panel(&self, area_cm2: f64) -> Option<Self> {
        let trace = Some(self.trace.clone()?.with_panel(area_cm2)?);
        Some(Self { trace, ..*self })
    }

    /// What charges the capacitor in the run with `seed`, if `power` has one.
    ///
    /// # Panics
    /// If `power` names a trace, and the circuit was given none.
    pub fn harvest(&self, power: &Power, seed: u64) -> Option<Harvest> {
        match power {
            Power::Constant(watts) => Some(Harvest::constant(*watts)),
            Power::Trace(_) => Some(
                self.trace
                    .clone()
                    .expect("a trace is read before it is run on")
                    .for_seed(seed),
            ),
            _ => None,
        }
    }
}
