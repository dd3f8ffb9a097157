//! A run whose values a driver computes, as symbolic execution does. The machine holds meaningless
//! stand-ins for them, so the simulation judges nothing by values.

use super::{Phase, Simulation};
use crate::setup::{HOOK_RETURN, Service};
use brownout_isa::Register;
use brownout_machine::Upcoming;
use brownout_units::Time;

impl Simulation {
    /// Hands the values over to the driver. From now on the run looks for no endless loop, leaves
    /// the invariants to the driver, and records its exchanges.
    pub fn steer(&mut self) {
        self.driver.is_steering = true;
        self.state.durable.world.last_until(Time::ZERO);
        self.state.durable.world.record_exchanges();
    }

    /// The firmware's next step, unless the runtime or nobody has control.
    #[inline]
    pub fn upcoming(&mut self) -> Option<Upcoming> {
        let has_control = matches!(self.state.volatile.phase, Phase::Hook | Phase::Running);
        has_control.then(|| self.machine.upcoming(&mut self.state.durable.world))
    }

    /// Whether the invariants have been due since this was last asked.
    #[inline]
    pub fn take_call_for_invariants(&mut self) -> bool {
        std::mem::take(&mut self.driver.wants_invariants)
    }

    /// Whether an invariant that was [entered](Self::enter_invariant) has returned.
    #[inline]
    pub fn has_invariant_returned(&self) -> bool {
        self.state.is_in_invariant && self.machine.cpu().pc() == HOOK_RETURN
    }

    /// The register that has the code, if the run has just exited with one.
    pub fn exit_register(&self) -> Option<Register> {
        let roles = self.setup.stops.roles(self.machine.cpu().pc());
        match roles.service {
            Some(Service::Exit(register)) => register,
            _ => crate::setup::start_up::status(self.setup.firmware()).filter(|_| roles.after_main),
        }
    }
}
