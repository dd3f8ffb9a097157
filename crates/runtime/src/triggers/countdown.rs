//! A countdown, which saves once in many passes of its places. It is for loops whose iterations are
//! far shorter than a charge.

use crate::mechanism::{Participation, Privileged};
use crate::placement::Placement;
use crate::{Countdown, Decision, Device, Mechanism, Occasion, Plan, PowerFailed, Program};
use brownout_firmware::NameError;
use brownout_machine::Machine;
use brownout_units::Address;
use rustc_hash::FxHashMap;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

#[derive(Clone)]
pub(crate) struct Counter {
    given: Arc<Countdown>,
    /// What each place subtracts.
    steps: Arc<FxHashMap<Address, u16>>,
    left: u16,
}

/// The hash is empty, because [`Privileged::values`] covers the count.
impl Hash for Counter {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

impl Counter {
    pub(crate) fn new(given: &Countdown) -> Self {
        Self {
            given: Arc::new(given.clone()),
            steps: Arc::default(),
            left: given.from,
        }
    }
}

impl Mechanism for Counter {
    fn at_place(&mut self, device: &mut Device) -> Result<Decision, PowerFailed> {
        let Some(&step) = self.steps.get(&Address(device.pc())) else {
            return Ok(Decision::Save);
        };
        let cycles = device.program().costs().count_down;
        device.spend(cycles)?;
        let has_run_out;
        (self.left, has_run_out) = self.left.overflowing_sub(step);
        Ok(if has_run_out {
            Decision::Save
        } else {
            Decision::Continue
        })
    }

    fn commit(&mut self) {
        self.start();
    }

    fn lose_power(&mut self) {
        self.start();
    }

    fn start(&mut self) {
        self.left = self.given.from;
    }
}

impl Privileged for Counter {
    fn prepare(
        &mut self,
        program: &Program,
        placement: &mut Placement,
    ) -> Result<Participation, NameError> {
        for (name, &step) in &self.given.at {
            for place in program.0.firmware.code_named(name)? {
                // A place that always saves has nothing to count.
                if !placement.addresses().contains(&place) {
                    placement.add([place], Occasion::Place);
                    placement.counted.insert(place, step);
                }
            }
        }
        self.steps = Arc::new(placement.counted.clone());
        Ok(Participation {
            vetoes: true,
            ..Participation::STEADY
        })
    }

    fn values(&self, _: &Plan, _: &Machine) -> u64 {
        self.left.into()
    }
}
