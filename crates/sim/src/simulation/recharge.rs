//! What the supply does between a failure and the first instruction.

use super::Simulation;
use crate::{End, Stall, Until};
use brownout_machine::LoadWatch;
use brownout_units::{Amperes, Time};
use brownout_world::Capacitor;

impl Simulation {
    /// Waits for power and pays for booting, and says when the first instruction is due.
    #[inline]
    pub(super) fn power_up_supply(&mut self) -> Result<Time, End> {
        self.recharge()?;
        self.skip_false_starts();
        let (device, supply) = (self.setup.device(), &mut self.state.supply);
        if supply.varies() {
            self.machine.peripherals_mut().let_supply_vary();
        }
        let options = self.setup.options();
        if options.duration.is_some() || options.until.iter().any(|it| matches!(it, Until::Edge(_)))
        {
            self.machine.peripherals_mut().follow_pins();
        }
        let delay = supply
            .energy_meter
            .as_mut()
            .map_or(device.boot_time, |energy_meter| energy_meter.boot(device));
        Ok(self.state.power_returns + delay)
    }

    /// A small capacitor in poor light can fail to boot millions of times. Those boots are counted
    /// in bulk, without the machine.
    fn skip_false_starts(&mut self) {
        let state = &mut self.state;
        if let (Some(energy_meter), Some(stuck)) = (
            &mut state.supply.energy_meter,
            &mut state.statistics.progress.stuck,
        ) && let Some((failures, off)) = energy_meter.skip_false_starts(self.setup.device())
        {
            stuck.last += failures;
            state.statistics.ledger.failures += failures;
            state.statistics.ledger.off += off;
            state.power_returns = energy_meter
                .capacitor
                .as_ref()
                .map_or(Time::ZERO, Capacitor::now);
            state.durable.world.skip_boots(failures);
        }
    }

    /// Starts the supply's new charge, once the machine has been powered up.
    #[inline]
    pub(super) fn begin_charge(&mut self) {
        self.state.supply.begin(self.machine.now());
        self.machine.meter(self.account().is_some());
        if let Some(energy_meter) = &mut self.state.supply.energy_meter {
            energy_meter.open(&self.machine, &self.state.statistics.ledger);
        }
        if self.world().has_supervisors() {
            self.machine.peripherals_mut().add_supervisor();
            let voltage = self.state.supply.voltage(self.machine.now());
            self.state.durable.world.set_supply(voltage);
        }
        // The reserve grows with the wait states, so watch those. A supply that is followed has a
        // load watch already.
        if !self.state.supply.is_followed()
            && self.setup.plan().is_some_and(|it| it.keeps_reserve())
        {
            self.machine.watch_load(LoadWatch::WaitStates, 0);
        }
    }

    /// Waits for the capacitor to charge, unless it never will.
    fn recharge(&mut self) -> Result<(), End> {
        if self.state.supply.capacitor().is_none() {
            return Ok(());
        }
        self.plot();
        let capacitor = self.capacitor().expect("it has just been seen");
        let (before, source_ends) = (capacitor.now(), capacitor.harvest().end());
        let mut charged = capacitor.clone();
        let run_ends = self.setup.options().duration.unwrap_or(Time::NEVER);
        let is_on = charged.recharge((source_ends.min(run_ends) - before).min(capacitor.horizon()));
        let may_yet = !is_on && source_ends == Time::NEVER;
        if may_yet && charged.never_reaches(charged.config().on, Amperes::ZERO) {
            return Err(End::NoProgress(Stall::Starved));
        }
        self.state.statistics.ledger.off += charged.now() - before;
        self.state.power_returns = charged.now();
        self.sample_recharge(charged.now());
        if let Some(energy_meter) = &mut self.state.supply.energy_meter {
            energy_meter.capacitor = Some(charged);
        }
        self.plot();
        match (is_on, may_yet) {
            (true, _) => Ok(()),
            _ if self.state.power_returns >= run_ends => Err(End::Elapsed),
            (_, true) => Err(End::SlowCapacitor),
            _ => Err(End::TraceEnded),
        }
    }
}
