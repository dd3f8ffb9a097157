//! The mechanisms that say when a checkpoint is taken.

mod calibration;
mod countdown;
mod cuts;
mod inside;
mod lookahead;
mod low_voltage;
mod places;
mod regions;
mod threshold;
mod timer;
mod trigger_points;

pub(crate) use calibration::Calibration;
pub(crate) use countdown::Counter;
pub(crate) use cuts::Cuts;
pub(crate) use inside::Inside;
pub(crate) use low_voltage::LowVoltage;
pub(crate) use places::Places;
pub(crate) use regions::Regions;
pub(crate) use threshold::Threshold;
pub(crate) use timer::Timer;
pub(crate) use trigger_points::TriggerPoints;
