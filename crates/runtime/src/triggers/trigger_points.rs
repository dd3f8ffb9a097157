//! HarvOS's trigger points: a few places that check the supply, and save only if the charge will
//! not last to the next one.

use crate::mechanism::{Participation, Privileged};
use crate::placement::Placement;
use crate::{Decision, Device, Mechanism, Occasion, PowerFailed, Program};
use brownout_analysis::Nest;
use brownout_firmware::NameError;
use brownout_units::Cycles;

#[derive(Clone, Hash)]
pub(crate) struct TriggerPoints {
    spacing: Cycles,
}

impl TriggerPoints {
    pub(crate) fn new(spacing: Cycles) -> Self {
        Self { spacing }
    }
}

impl Mechanism for TriggerPoints {
    /// Pays for the voltage check. The [reserve](super::lookahead) then decides whether to save.
    fn at_place(&mut self, device: &mut Device) -> Result<Decision, PowerFailed> {
        let cycles = device.program().costs().voltage_check;
        device.spend(cycles).map(|()| Decision::Continue)
    }
}

impl Privileged for TriggerPoints {
    fn prepare(
        &mut self,
        program: &Program,
        placement: &mut Placement,
    ) -> Result<Participation, NameError> {
        let sites = Nest::new(&program.0.analysis).spaced_sites(&[], self.spacing);
        placement.add(sites, Occasion::Place);
        Ok(Participation {
            vetoes: true,
            ..Participation::STEADY
        })
    }
}
