//! A voltage check at each site, so that the checkpoint there is taken only if the charge is low.

use crate::mechanism::{Participation, Privileged};
use crate::placement::Placement;
use crate::{Decision, Device, Mechanism, PowerFailed, Program};
use brownout_firmware::NameError;

#[derive(Clone, Hash)]
pub(crate) struct Threshold {
    /// The share of the charge below which it saves, as the bits of an `f64`, so that it can be
    /// hashed.
    share: u64,
    cycles: u64,
}

impl Threshold {
    pub(crate) fn new(share: f64) -> Self {
        Self {
            share: share.to_bits(),
            cycles: 0,
        }
    }
}

impl Mechanism for Threshold {
    fn at_place(&mut self, device: &mut Device) -> Result<Decision, PowerFailed> {
        device.spend(self.cycles)?;
        Ok(match device.host.is_below(f64::from_bits(self.share)) {
            true => Decision::Save,
            false => Decision::Continue,
        })
    }
}

impl Privileged for Threshold {
    fn prepare(
        &mut self,
        program: &Program,
        _: &mut Placement,
    ) -> Result<Participation, NameError> {
        self.cycles = program.costs().voltage_check;
        Ok(Participation {
            vetoes: true,
            ..Participation::STEADY
        })
    }
}
