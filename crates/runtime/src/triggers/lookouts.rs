//! HarvOS's triggers: a few places that look at the supply, and save only if it will not reach the next.

use crate::mechanism::{Privileged, Role};
use crate::placement::Placement;
use crate::{Decision, Device, Mechanism, Occasion, PowerFailed, Program};
use brownout_analysis::Nest;
use brownout_firmware::NameError;
use brownout_units::Cycles;

#[derive(Clone, Hash)]
pub(crate) struct Lookouts {
    spacing: Cycles,
}

impl Lookouts {
    pub(crate) fn new(spacing: Cycles) -> Self {
        Self { spacing }
    }
}

impl Mechanism for Lookouts {
    /// Pays for the look. The [reserve](super::lookahead) then decides on the save.
    fn at_place(&mut self, device: &mut Device) -> Result<Decision, PowerFailed> {
        let cycles = device.program().costs().voltage_check;
        device.spend(cycles).map(|()| Decision::Continue)
    }
}

impl Privileged for Lookouts {
    fn prepare(&mut self, program: &Program, placement: &mut Placement) -> Result<Role, NameError> {
        let sites = Nest::new(&program.0.analysis).spaced_sites(&[], self.spacing);
        placement.add(sites, Occasion::Place);
        Ok(Role {
            vetoes: true,
            ..Role::STEADY
        })
    }
}
