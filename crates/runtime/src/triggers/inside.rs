//! Checkpoints between the reads and the writes of given instructions, for those that change what
//! they read.

use crate::mechanism::{Participation, Privileged};
use crate::placement::Placement;
use crate::{Mechanism, Program};
use brownout_firmware::NameError;

#[derive(Clone, Hash)]
pub(crate) struct Inside(pub(crate) Vec<String>);

impl Mechanism for Inside {}

impl Privileged for Inside {
    fn prepare(
        &mut self,
        program: &Program,
        placement: &mut Placement,
    ) -> Result<Participation, NameError> {
        for name in std::mem::take(&mut self.0) {
            placement
                .splits
                .extend(program.0.firmware.code_named(&name)?);
        }
        Ok(Participation::RUNS)
    }
}
