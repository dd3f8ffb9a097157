//! What happens when PC reaches one of the setup's stops.

use super::host::RESULT;
use super::{Event, Phase, Simulation};
use crate::End;
use crate::setup::{HOOK_RETURN, Roles, Service, start_up};
use brownout_isa::{RegisterSet, status};
use brownout_machine::Hooks;
use brownout_runtime::Occasion;

impl Simulation {
    pub(super) fn arrive(&mut self, hooks: &mut dyn Hooks) -> Option<Event> {
        let pc = self.machine.cpu().pc();
        if !self.switches.is_empty() && self.account().is_some() {
            self.follow_calls();
        }
        let in_hook = self.state.volatile.phase == Phase::Hook;
        if in_hook && pc == HOOK_RETURN {
            return Some(self.complete_restore());
        } else if self.state.is_in_invariant {
            return self.serve_invariant(hooks);
        }
        let Roles {
            service,
            checkpoint,
            goal,
            counted,
            idle_loop,
            invariant,
            after_main,
        } = self.setup.stops.roles(pc);
        if invariant && let Some(event) = self.meet_invariants() {
            return Some(event);
        }
        if counted && !in_hook {
            self.count_place();
        }
        if goal
            && !in_hook
            && !self.is_in_built_in_hook()
            && let Some(goal) = self.count_arrival()
        {
            return Some(self.conclude(End::Until(goal)));
        }
        if let Some(service) = service {
            return self.provide(service, hooks);
        }
        if !self.senders.is_empty() {
            self.send_message();
        }
        if let Some(event) = self.sense(hooks) {
            return Some(event);
        }
        let is_for_good = || !(self.machine.peripherals()).can_wake(self.status_has(status::GIE));
        if after_main && self.setup.goals.is_empty() && is_for_good() {
            return self.provide(
                Service::Exit(start_up::status(self.setup.firmware())),
                hooks,
            );
        } else if idle_loop && is_for_good() {
            return Some(self.halt());
        }
        if let Err(event) = self.precede_instruction() {
            return Some(event);
        }
        match checkpoint {
            Some(occasion) if !in_hook => self.save_at_site(occasion),
            _ => Some(Event::Paused),
        }
    }

    pub(super) fn provide(&mut self, service: Service, hooks: &mut dyn Hooks) -> Option<Event> {
        Some(match service {
            Service::Exit(status) => {
                let code =
                    status.map(|register| i32::from(self.machine.cpu().get(register) as i16));
                self.conclude(End::Exit(code))
            }
            Service::Abort => self.conclude_at_call(End::Abort),
            Service::SystemCall(number) => self.serve(hooks, RESULT.into(), |run, hooks| {
                run.system_call(number, hooks)
            }),
            Service::DebuggerIo(buffer) => {
                // The debugger's accesses are in no instruction, so no cut has been planned for
                // them.
                let needs_cut = self.setup.options().strategy.when.cuts
                    && self.is_running()
                    && !self.state.is_in_invariant;
                match self.serve(hooks, RegisterSet::EMPTY, |run, hooks| {
                    run.debugger_io(buffer, hooks)
                }) {
                    Event::Paused if needs_cut => return self.save(Occasion::Intrusion),
                    event => event,
                }
            }
        })
    }
}
