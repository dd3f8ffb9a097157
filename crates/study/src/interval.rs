//! Intervals as results show them, and why a run made no progress.

use crate::Location;
use brownout_firmware::Firmware;
use brownout_sim::{Boundary, End, Simulation, Stall};
use brownout_units::Cycles;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The stretch from power-up to the next point that a failure cannot take back.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Interval {
    /// The checkpoint that it resumes from; null if it starts at reset.
    pub from: Option<Location>,
    /// Where it ends.
    pub to: Location,
    /// What ends it.
    pub ends_with: IntervalEnd,
    /// What it takes, with the boot, the restore and the save.
    pub needs: Budget,
}

/// The ways in which an interval ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum IntervalEnd {
    /// A checkpoint is committed.
    Checkpoint,
    /// The program ends.
    End,
    /// A low-voltage strategy could save at once, and needs its reserve for that.
    Reserve,
    /// None was found: it needs at least what is given.
    Unknown,
}

/// The size of a charge.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Budget {
    /// In awake cycles.
    pub cycles: Cycles,
    /// In coulombs, with a capacitor.
    pub coulombs: Option<f64>,
}

/// The interval that does not fit in one charge.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Shortfall {
    /// The interval.
    #[serde(flatten)]
    pub interval: Interval,
    /// The largest charge that it had, with what was harvested meanwhile.
    pub has: Budget,
}

impl Interval {
    /// The interval that would follow a failure now.
    pub(crate) fn next(simulation: &mut Simulation) -> Self {
        let interval = simulation.next_interval();
        let firmware: &Firmware = simulation.setup().firmware();
        Self {
            from: interval.from.map(|site| Location::of(firmware, site)),
            to: Location::of(firmware, interval.to),
            ends_with: match interval.boundary {
                Boundary::Checkpoint => IntervalEnd::Checkpoint,
                Boundary::End => IntervalEnd::End,
                Boundary::Reserve => IntervalEnd::Reserve,
                Boundary::Unknown => IntervalEnd::Unknown,
            },
            needs: Budget {
                cycles: interval.cycles,
                coulombs: interval.charge.map(|charge| charge.0),
            },
        }
    }
}

impl Shortfall {
    /// Why a run has ended with no progress, if that is for want of a larger charge.
    pub(crate) fn of(simulation: &mut Simulation) -> Option<Self> {
        let has = match *simulation.end()? {
            End::NoProgress(Stall::Charge(cycles) | Stall::NoCheckpoint { charge: cycles, .. }) => {
                Budget {
                    cycles,
                    coulombs: None,
                }
            }
            End::NoProgress(Stall::Capacitor { .. } | Stall::Reserve) => {
                let (charge, cycles) = simulation.largest_discharge();
                Budget {
                    cycles,
                    coulombs: Some(charge.0),
                }
            }
            _ => return None,
        };
        let mut interval = Interval::next(simulation);
        interval.needs.coulombs = has.coulombs.and(interval.needs.coulombs);
        let is_short = match (interval.needs.coulombs, has.coulombs) {
            (Some(needs), Some(has)) => needs > has,
            _ => interval.needs.cycles >= has.cycles,
        };
        is_short.then_some(Self { interval, has })
    }
}
