//! What Hibernus++ adds to a low-voltage strategy. The figures are from `hibernation.c` in
//! UoS-EEC/Improved-Transient-Computing.

use crate::mechanism::{Participation, Privileged};
use crate::placement::Placement;
use crate::{Device, Mechanism, PowerFailed, Program};
use brownout_firmware::NameError;
use brownout_units::Volts;

/// The wait for the comparator to settle, whenever a boot sets its threshold.
const SETTLING: u64 = 500;

/// After a save that no failure follows, the device resumes at this voltage.
const WAKES_AT: Volts = Volts(2.6);

/// Hibernus++ finds its threshold by taking one snapshot at the first boot, and again at the next
/// boot if a failure cut that short.
#[derive(Clone, Default, Hash)]
pub(crate) struct Calibration {
    is_done: bool,
}

impl Mechanism for Calibration {
    fn recover(&mut self, device: &mut Device) -> Result<(), PowerFailed> {
        if !self.is_done {
            let (plan, machine) = device.host.parts();
            let snapshot = plan.largest_save(machine);
            device.spend(snapshot.0)?;
            self.is_done = true;
        }
        device.spend(SETTLING)
    }
}

impl Privileged for Calibration {
    fn prepare(&mut self, _: &Program, _: &mut Placement) -> Result<Participation, NameError> {
        Ok(Participation::RUNS)
    }

    fn must_recover(&self) -> bool {
        true
    }

    fn wakes_at(&self) -> Option<Volts> {
        Some(WAKES_AT)
    }
}
