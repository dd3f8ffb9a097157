//! Keeping the supply in step with the machine: its charge, its voltage, and waiting on it.

use super::{Event, Phase, Simulation};
use crate::energy::{Outlook, Purpose};
use crate::{Account, Cause, End, Recording, Stall};
use brownout_isa::status;
use brownout_machine::Vigil;
use brownout_units::{Amperes, Coulombs, Cycles, Interrupt, Time, Volts};
use brownout_world::Capacitor;

/// What the CPU is about to do.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Doing {
    /// Run the firmware, or sleep in it.
    Firmware,
    /// Run modelled runtime code.
    Runtime,
    /// Nothing more, unless the supply makes it.
    Rest,
}

/// How a rest ended.
pub(super) enum Rested {
    /// Power has failed, or the run has ended.
    Until(Event),
    /// The voltage is back at the on threshold.
    Recovered,
    ForEver,
}

impl Simulation {
    /// What has been consumed, if there is a capacitor or the scenario asks for it.
    pub fn account(&self) -> Option<&Account> {
        self.state.supply.gauge.as_ref().map(|gauge| &gauge.account)
    }

    /// The capacitor, if the supply has one. It is up to date once the run has ended.
    pub fn capacitor(&self) -> Option<&Capacitor> {
        self.state.supply.capacitor()
    }

    /// The most charge and the most cycles that the capacitor has given since the last checkpoint.
    pub fn largest_discharge(&self) -> (Coulombs, Cycles) {
        let (charge, cycles) = self.state.progress.largest_discharge;
        let full = self
            .capacitor()
            .map(Capacitor::config)
            .map(|config| config.capacitance * (config.on - config.off));
        (Coulombs(charge.0.max(full.unwrap_or_default().0)), cycles)
    }

    /// The charge that restoring the present checkpoint would take, in a run that has an account.
    pub fn charge_of_restore(&self) -> Coulombs {
        let restore = self.state.supply.gauge.as_ref().zip(self.checkpoint());
        restore.map_or(Coulombs::ZERO, |(gauge, checkpoint)| {
            gauge.runtime_cycle() * checkpoint.price.restore.0 as f64
        })
    }

    /// Makes a [recording](Self::recording) of each run from now on that has an account.
    pub fn record(&mut self) {
        self.recording = Some(Box::default());
    }

    /// The samples of this run.
    pub fn recording(&self) -> Option<&Recording> {
        self.recording.as_deref()
    }

    /// Begins a slice if one is due, and says when the machine has to pause for the supply.
    #[inline(always)]
    pub(super) fn follow_supply(&mut self, doing: Doing) -> Cycles {
        if !self.state.supply.is_followed() {
            return Cycles::NEVER;
        }
        if self.machine.load_has_changed(self.status_while(doing))
            || self.machine.now() >= self.state.supply.due
        {
            self.begin_slice(doing);
        }
        self.state.supply.due
    }

    /// When the machine has to pause for the recording.
    #[inline]
    pub(super) fn take_sample(&mut self) -> Cycles {
        match &mut self.recording {
            Some(recording) if self.state.supply.gauge.is_some() => {
                self.machine.next_activity()
                    + recording.sample(self.state.ledger.work(), self.machine.cpu().pc())
            }
            _ => Cycles::NEVER,
        }
    }

    fn status_while(&self, doing: Doing) -> u16 {
        if doing == Doing::Runtime {
            0
        } else {
            self.machine.cpu().status()
        }
    }

    /// Enters what the ledger has just been given.
    #[inline]
    pub(super) fn settle_energy(&mut self, cause: Option<Cause>) {
        if let Some(gauge) = &mut self.state.supply.gauge {
            gauge.enter(
                &self.machine,
                &self.state.ledger,
                Purpose::from(cause),
                self.recording.as_deref_mut(),
            );
        }
    }

    /// Brings the capacitor and the account up to now, when power fails or the run ends.
    #[inline]
    pub(super) fn close_slice(&mut self) {
        if let Some(gauge) = &mut self.state.supply.gauge {
            gauge.account.follow(&self.state.ledger);
            gauge.close(gauge.load);
            self.plot();
        }
    }

    fn plot(&mut self) {
        if self.state.samples.is_some() {
            self.sample_voltage();
        }
        if let (Some(recording), Some(capacitor)) =
            (&mut self.recording, self.state.supply.capacitor())
        {
            recording.plot(capacitor.now(), capacitor.voltage());
        }
    }

    #[inline(never)]
    fn begin_slice(&mut self, doing: Doing) {
        let (now, sr) = (self.machine.now(), self.status_while(doing));
        let (total, (slices, since)) = (self.state.ledger.total(), self.state.supply.slices_asleep);
        self.state.supply.slices_asleep = (if total == since { slices + 1 } else { 0 }, total);
        let mut vigil = Vigil::Sensing;
        if let Some(gauge) = &mut self.state.supply.gauge {
            gauge.close(self.machine.peripherals().load(sr));
            vigil = Vigil::Load(gauge.load);
            self.plot();
        }
        self.state.world.set_supply(self.state.supply.voltage(now));
        let (mut low, mut high) = match doing {
            Doing::Rest => (Volts::ZERO, Volts(f64::INFINITY)),
            _ => self.machine.sense_supply(&mut self.state.world),
        };
        self.machine.keep_vigil(vigil, sr);
        let (supply, peripherals) = (&self.state.supply, self.machine.peripherals());
        if self.state.phase == Phase::Draining {
            high = supply.on();
        } else if doing == Doing::Firmware
            && sr & status::CPUOFF != 0
            && supply.capacitor().is_some()
        {
            let floor = self
                .reserve()
                .and_then(|reserve| supply.voltage_for(reserve));
            low = floor
                .filter(|&floor| floor > low && floor < supply.voltage(now))
                .unwrap_or(low);
        }
        let outlook = Outlook {
            low,
            high,
            rests: doing == Doing::Rest,
            stirs: match doing {
                Doing::Rest => Cycles::NEVER,
                _ => self.machine.next_activity(),
            },
        };
        self.state.supply.look_ahead(now, peripherals, outlook);
    }

    /// Waits for power and pays for booting, and says when the first instruction is due.
    #[inline]
    pub(super) fn power_up_supply(&mut self) -> Result<Time, End> {
        self.recharge()?;
        self.skip_false_starts();
        let (device, supply) = (self.setup.device(), &mut self.state.supply);
        if supply.varies() {
            self.machine.peripherals_mut().let_supply_vary();
        }
        let delay = supply
            .gauge
            .as_mut()
            .map_or(device.boot_time, |gauge| gauge.boot(device));
        Ok(self.state.power_returns + delay)
    }

    /// A small capacitor in poor light fails to boot millions of times, and the machine sees none.
    fn skip_false_starts(&mut self) {
        let state = &mut self.state;
        if let (Some(gauge), Some(rut)) = (&mut state.supply.gauge, &mut state.progress.rut)
            && let Some((failures, off)) = gauge.skip_false_starts(self.setup.device())
        {
            rut.last += failures;
            state.ledger.failures += failures;
            state.ledger.off += off;
            state.power_returns = gauge.capacitor.as_ref().map_or(Time::ZERO, Capacitor::now);
            state.world.skip_boots(failures);
        }
    }

    /// The machine has been powered up.
    #[inline]
    pub(super) fn begin_charge(&mut self) {
        self.state.supply.begin(self.machine.now());
        self.machine.meter(self.account().is_some());
        if let Some(gauge) = &mut self.state.supply.gauge {
            gauge.open(&self.machine, &self.state.ledger);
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
        let is_on = charged.recharge((source_ends - before).min(capacitor.horizon()));
        let may_yet = !is_on && source_ends == Time::NEVER;
        if may_yet && charged.never_reaches(charged.config().on, Amperes::ZERO) {
            return Err(End::NoProgress(Stall::Starved));
        }
        self.state.ledger.off += charged.now() - before;
        self.state.power_returns = charged.now();
        self.sample_recharge(charged.now());
        if let Some(gauge) = &mut self.state.supply.gauge {
            gauge.capacitor = Some(charged);
        }
        self.plot();
        match (is_on, may_yet) {
            (true, _) => Ok(()),
            (_, true) => Err(End::SlowCapacitor),
            _ => Err(End::TraceEnded),
        }
    }

    /// Whether a rest is sure to see no failure nor, if it `awaits_recovery`, the on threshold.
    fn supply_holds(&self, awaits_recovery: bool) -> bool {
        let gauge = self.state.supply.gauge.as_ref();
        gauge
            .zip(self.capacitor())
            .is_none_or(|(gauge, capacitor)| {
                let stays_from = |volts| capacitor.never_reaches(volts, gauge.resting_current());
                let config = capacitor.config();
                stays_from(config.off) && (!awaits_recovery || stays_from(config.on))
            })
    }

    /// Lets time pass with the CPU asleep or, if there is a `cause`, spinning.
    pub(super) fn rest(&mut self, cause: Option<Cause>) -> Rested {
        let awaits_recovery = self.state.phase == Phase::Draining && self.capacitor().is_some();
        loop {
            Interrupt::poll();
            match self.state.supply.is_followed() {
                true => self.begin_slice(Doing::Rest),
                false => self.state.supply.due = Cycles::NEVER,
            }
            let (now, supply) = (self.machine.now(), &self.state.supply);
            let (failure, due) = (supply.failure(), supply.due);
            if awaits_recovery && supply.voltage(now) >= supply.on() {
                self.state.supply.due = now;
                return Rested::Recovered;
            }
            if failure.min(due) == Cycles::NEVER {
                return match self.supply_holds(awaits_recovery) {
                    true => Rested::ForEver,
                    false => Rested::Until(self.conclude(End::SlowCapacitor)),
                };
            }
            while self
                .machine
                .idle(failure.min(due), &mut self.state.world)
                .is_some()
            {}
            if let Some(gauge) = self.state.supply.gauge.as_mut().filter(|_| cause.is_some()) {
                gauge.unexecuted.spin += self.machine.now() - now;
            }
            self.settle(cause);
            if self.state.world.has_ended() {
                return Rested::Until(self.conclude_by_world());
            } else if failure <= due {
                return Rested::Until(self.fail());
            }
        }
    }
}
