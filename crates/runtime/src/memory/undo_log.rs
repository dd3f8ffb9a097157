//! An undo log: each store to FRAM first logs the old value, and the next boot undoes the stores.

use super::{Keeping, OldValues};
use crate::mechanism::{Hold, Participation, Privileged};
use crate::placement::Placement;
use crate::{Access, Device, Mechanism, Plan, PowerFailed, Program};
use brownout_firmware::NameError;
use brownout_units::Address;

#[derive(Clone, Default, Hash)]
pub(crate) struct UndoLog {
    log: OldValues,
}

impl Mechanism for UndoLog {
    fn commit(&mut self) {
        self.log.clear();
    }

    fn recover(&mut self, device: &mut Device) -> Result<(), PowerFailed> {
        self.log.recover(device)
    }

    fn start(&mut self) {
        self.log.clear();
    }

    fn fram_bytes(&self) -> Option<u64> {
        Some(self.log.bytes())
    }
}

impl Privileged for UndoLog {
    fn prepare(
        &mut self,
        program: &Program,
        _: &mut Placement,
    ) -> Result<Participation, NameError> {
        self.log = OldValues::new(program);
        Ok(Participation::WRITES.steady())
    }

    fn hold(&self, plan: &Plan, write: &Access) -> Option<Hold> {
        (!plan.is_volatile(write.span())).then(|| Hold::spend(self.log.cost_of(write), false))
    }

    fn land(&mut self, plan: &Plan, write: &Access, _: bool) {
        if !plan.is_volatile(write.span()) {
            self.log.enter(write.span(), write.old, Keeping::Logged);
        }
    }

    fn must_recover(&self) -> bool {
        !self.log.is_empty()
    }

    fn old_bytes(&self, bytes: &mut Vec<(Address, u8)>) {
        bytes.extend(self.log.old_bytes());
    }

    fn has_old_byte(&self, address: Address) -> bool {
        self.log.has(address)
    }
}
