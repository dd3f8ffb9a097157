//! A look at the voltage before each checkpoint at a place, which is taken only if the charge is low.

use crate::mechanism::{Privileged, Role};
use crate::placement::Placement;
use crate::{Decision, Device, Mechanism, PowerFailed, Program};
use brownout_firmware::NameError;

#[derive(Clone, Hash)]
pub(crate) struct Threshold {
    /// The bits of the share of the charge below which it saves.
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
    fn prepare(&mut self, program: &Program, _: &mut Placement) -> Result<Role, NameError> {
        self.cycles = program.costs().voltage_check;
        Ok(Role {
            vetoes: true,
            ..Role::STEADY
        })
    }
}
