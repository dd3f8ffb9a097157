//! A checkpoint between every read and a later write that may change what it read.

use crate::mechanism::{Hold, Participation, Privileged};
use crate::memory::{Keeping, OldValues};
use crate::placement::Placement;
use crate::{Access, Device, Mechanism, Occasion, Plan, PowerFailed, Program};
use brownout_analysis::Cut;
use brownout_firmware::NameError;
use brownout_machine::Agent;
use brownout_units::Address;

#[derive(Clone, Hash)]
pub(crate) struct Cuts {
    /// Whether nothing else protects FRAM.
    is_alone: bool,
    /// What the host's writes replaced. No checkpoint can precede such a write, so a failure undoes
    /// it unless a checkpoint has followed.
    host_writes: OldValues,
}

impl Cuts {
    pub(crate) fn new(is_alone: bool) -> Self {
        Self {
            is_alone,
            host_writes: OldValues::default(),
        }
    }
}

impl Mechanism for Cuts {
    fn commit(&mut self) {
        self.host_writes.clear();
    }

    fn recover(&mut self, device: &mut Device) -> Result<(), PowerFailed> {
        self.host_writes.recover(device)
    }

    fn start(&mut self) {
        self.host_writes.clear();
    }

    fn fram_bytes(&self) -> Option<u64> {
        Some(self.host_writes.bytes())
    }
}

impl Privileged for Cuts {
    fn prepare(
        &mut self,
        program: &Program,
        placement: &mut Placement,
    ) -> Result<Participation, NameError> {
        let facts = &program.0;
        for cut in facts.analysis.cuts(&facts.firmware, &facts.lasting) {
            match cut {
                Cut::Before(address) => placement.add([address], Occasion::Cut),
                Cut::Inside(address) => _ = placement.splits.insert(address),
            }
        }
        // An interrupt handler may have read anything, its own frame included, that the code it
        // returns to then writes. So each RETI has a checkpoint.
        placement.splits.extend(facts.analysis.interrupt_returns());
        self.host_writes = OldValues::new(program);
        Ok(Participation::STEADY)
    }

    /// A checkpoint comes before the pushes of an interrupt's entry.
    fn hold(&self, _: &Plan, write: &Access) -> Option<Hold> {
        (write.raw.by == Agent::Interrupt).then_some(Hold::spend(0, false))
    }

    fn land(&mut self, plan: &Plan, write: &Access, by_host: bool) {
        if by_host && self.is_alone && !plan.is_volatile(write.span()) {
            self.host_writes
                .enter(write.span(), write.old, Keeping::Slot);
        }
    }

    fn must_recover(&self) -> bool {
        !self.host_writes.is_empty()
    }

    fn old_bytes(&self, bytes: &mut Vec<(Address, u8)>) {
        bytes.extend(self.host_writes.old_bytes());
    }

    fn has_old_byte(&self, address: Address) -> bool {
        self.host_writes.has(address)
    }
}
