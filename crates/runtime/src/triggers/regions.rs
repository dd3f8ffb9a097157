//! RockClimb's regions: each ends with a checkpoint, and begins only if the charge will last
//! through it. The boundaries are those of `RockClimbMachineOptimizer.cpp` in byeongjee/bao.

use crate::mechanism::{Participation, Privileged};
use crate::placement::Placement;
use crate::{Decision, Device, Mechanism, Occasion, Plan, PowerFailed, Program};
use brownout_analysis::{Entry, Nest};
use brownout_firmware::NameError;
use brownout_machine::Machine;
use brownout_units::{Address, Cycles, hash_of};
use rustc_hash::FxHashSet;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

/// RockClimb's compiler unrolls a loop at most this many times, so that one region can hold several
/// iterations.
const UNROLLING: u64 = 4;

#[derive(Clone)]
pub(crate) struct Regions {
    spacing: Cycles,
    /// The boundaries that are neither a function's entry nor a return.
    in_loops: Arc<FxHashSet<Address>>,
    /// The boundary at which this region began, and how many iterations have come back to it since.
    began: Option<(Address, u64)>,
}

/// The hash is empty, because [`Privileged::values`] covers the state that changes.
impl Hash for Regions {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

impl Regions {
    pub(crate) fn new(spacing: Cycles) -> Self {
        Self {
            spacing,
            in_loops: Arc::default(),
            began: None,
        }
    }
}

impl Mechanism for Regions {
    /// Pays for the voltage check. The [reserve](super::lookahead) then decides whether to sleep
    /// after the save.
    fn at_place(&mut self, device: &mut Device) -> Result<Decision, PowerFailed> {
        let (plan, machine) = device.host.parts();
        let pc = machine.cpu().pc();
        if let Some((_, turns)) = self.began.as_mut().filter(|it| it.0 == pc)
            && *turns + 1 < UNROLLING
            && plan
                .distances_ahead
                .get(&pc)
                .is_some_and(|&way| way * (*turns + 2) <= self.spacing)
        {
            *turns += 1;
            return Ok(Decision::Continue);
        }
        self.began = self.in_loops.contains(&pc).then_some((pc, 0));
        let cycles = device.program().costs().voltage_check;
        device.spend(cycles).map(|()| Decision::Save)
    }

    fn lose_power(&mut self) {
        self.began = None;
    }
}

impl Privileged for Regions {
    fn prepare(
        &mut self,
        program: &Program,
        placement: &mut Placement,
    ) -> Result<Participation, NameError> {
        let analysis = &program.0.analysis;
        let mut boundaries = analysis.returns();
        let functions = program.functions().into_iter();
        let called = functions.filter(|it| matches!(it.entry, Entry::Call | Entry::Pointer));
        boundaries.extend(called.map(|it| it.address));
        let sites = Nest::new(analysis).spaced_sites(&boundaries, self.spacing);
        boundaries.sort_unstable();
        let added = sites
            .iter()
            .filter(|it| boundaries.binary_search(it).is_err());
        self.in_loops = Arc::new(added.copied().collect());
        placement.add(sites, Occasion::Place);
        Ok(Participation {
            vetoes: true,
            ..Participation::STEADY
        })
    }

    /// With too small a reserve, the place of the next checkpoint can affect the firmware's values.
    fn values(&self, _: &Plan, _: &Machine) -> u64 {
        hash_of(&self.began)
    }
}
