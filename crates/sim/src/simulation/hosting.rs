//! Calling the strategy's mechanisms, and answering what they ask of the device.

use super::power_cycle::Interruption;
use super::{Event, Simulation};
use crate::Cause;
use brownout_machine::Machine;
use brownout_runtime::{Act, Host, Plan, PowerFailed, Runtime};
use brownout_units::{Cycles, Volts};

struct Hosting<'a> {
    run: &'a mut Simulation,
    /// What the cycles are spent for; none if they cost nothing, as in a service of the host's.
    cause: Option<Cause>,
    interruption: Option<Interruption>,
}

impl Host for Hosting<'_> {
    #[inline]
    fn parts(&mut self) -> (&Plan, &mut Machine) {
        (
            self.run.setup.plan().expect("only a plan has mechanisms"),
            &mut self.run.machine,
        )
    }

    fn spend(&mut self, cycles: Cycles) -> bool {
        let run = &mut *self.run;
        self.interruption = match self.cause {
            None => None,
            Some(Cause::Tracking) if cycles == Cycles::ZERO => None,
            // Nothing else would end a hook that never returns.
            _ if run.ledger().total()
                >= run
                    .setup
                    .options()
                    .cycle_limit()
                    .max(crate::Options::MAX_CYCLES) =>
            {
                Some(Interruption::Limit)
            }
            Some(cause) => {
                if cause == Cause::Tracking {
                    run.state.statistics.tracked += cycles;
                }
                run.pass(cycles, cause).err()
            }
        };
        self.interruption.is_none()
    }

    fn elapsed(&self) -> Cycles {
        self.run.elapsed()
    }

    fn is_first_charge(&self) -> bool {
        self.run.ledger().failures == 0
    }

    fn voltages(&self) -> (Volts, Volts) {
        let supply = &self.run.state.supply;
        (supply.exact_voltage(self.run.machine.now()), supply.off())
    }

    fn is_below(&mut self, share: f64) -> bool {
        self.run.is_below(share)
    }

    fn count_hidden_store(&mut self) {
        self.run.state.statistics.ledger.hidden_stores += 1;
    }

    fn note(&mut self, act: Act) {
        if let (Act::BackUp(span), Some(Cause::Checkpoint)) = (act, self.cause) {
            self.run.state.statistics.ledger.saved.memory += u64::from(span.length);
        }
        self.run.note(act);
    }
}

impl Simulation {
    /// Lets the mechanisms run `call`. The error is the event that cut it short: a failure, a reset
    /// or the end.
    #[inline]
    pub(super) fn call_runtime<T>(
        &mut self,
        cause: Option<Cause>,
        call: impl FnOnce(&mut Runtime, &mut dyn Host) -> Result<T, PowerFailed>,
    ) -> Result<T, Event> {
        let mut runtime = self
            .state
            .durable
            .runtime
            .take()
            .expect("no hook calls another");
        let mut host = Hosting {
            run: self,
            cause,
            interruption: None,
        };
        let (result, interruption) = (call(&mut runtime, &mut host), host.interruption);
        self.state.durable.runtime = Some(runtime);
        if self.has_opaque_mechanism() {
            self.note_fram();
        }
        result.map_err(|_| self.handle_interruption(interruption.expect("only that fails a hook")))
    }

    pub(super) fn note_fram(&mut self) {
        let bytes = self.runtime().map_or(0, Runtime::fram_bytes);
        self.state.statistics.ledger.note_log(bytes);
    }

    #[inline]
    pub(super) fn note(&mut self, act: Act) {
        match act {
            Act::Include(span) => self.included.push(span),
            Act::Measure => self.driver.has_strategy_measured = true,
            _ => {}
        }
        if let Some(acts) = &mut self.driver.acts {
            acts.push(act);
        }
    }

    /// The state of the strategy's mechanisms, if any has a part in the run.
    #[inline]
    pub fn runtime(&self) -> Option<&Runtime> {
        self.state.durable.runtime.as_deref()
    }

    /// Whether any mechanism is opaque, which means that it uses only the public interface.
    #[inline]
    pub fn has_opaque_mechanism(&self) -> bool {
        self.runtime().is_some_and(Runtime::has_opaque)
    }
}
