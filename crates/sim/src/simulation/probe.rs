//! What an oscilloscope and a debugger need of a run. Looking changes nothing in it.

use super::{Event, Pace, Phase, Simulation};
use crate::Cause;
use brownout_runtime::Occasion;
use brownout_units::{Cycles, Time, Volts};

/// The voltage is sampled at this many steps of each recharge.
const RECHARGE_STEPS: u64 = 16;

/// One observation of a [probed](Simulation::probe) run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sample {
    /// The powered time since the last such sample. Any sleep in it came first.
    Spent {
        /// When that time ended.
        until: Time,
        /// What the CPU was awake for.
        cause: Option<Cause>,
        /// How long the CPU was awake.
        awake: Time,
        /// The cycles of sleep since the first boot.
        slept: Cycles,
    },
    /// The supply's voltage, in a run that has an account.
    Voltage(Time, Volts),
}

impl Simulation {
    /// The samples since the last call. The first call starts sampling, which lasts until the next
    /// restart.
    pub fn probe(&mut self) -> Vec<Sample> {
        self.state
            .statistics
            .samples
            .replace(Vec::new())
            .unwrap_or_default()
    }

    /// The supply's voltage at this moment.
    pub fn voltage(&self) -> Volts {
        match self.state.supply.energy_meter.clone() {
            Some(mut energy_meter) if energy_meter.capacitor.is_some() => {
                energy_meter.close();
                energy_meter.voltage()
            }
            _ => self.state.supply.voltage(self.machine.now()),
        }
    }

    /// Saves a checkpoint that the strategy did not ask for, and returns the resulting event. This
    /// needs a modelled runtime, and firmware that [is running](Self::is_running).
    pub fn checkpoint_now(&mut self) -> Option<Event> {
        (self.setup.plan().is_some() && self.state.volatile.phase == Phase::Running).then(|| {
            self.save(Occasion::Intrusion)
                .unwrap_or_else(|| self.advance(Pace::Until(Cycles::ZERO), &mut ()))
        })
    }

    #[cold]
    pub(super) fn sample_spending(&mut self, cause: Option<Cause>, awake: Cycles) {
        let sample = Sample::Spent {
            until: self.time(),
            cause,
            awake: Time::from_seconds(awake.0 as f64 / self.machine.peripherals().mclk_hertz()),
            slept: self.machine.slept(),
        };
        self.state
            .statistics
            .samples
            .get_or_insert_default()
            .push(sample);
    }

    #[cold]
    pub(super) fn sample_voltage(&mut self) {
        let time = self.capacitor().map_or(self.time(), |store| store.now());
        let sample = Sample::Voltage(time, self.state.supply.voltage(self.machine.now()));
        self.state
            .statistics
            .samples
            .get_or_insert_default()
            .push(sample);
    }

    /// Samples the capacitor's voltage from now to `end`, with no load.
    pub(super) fn sample_recharge(&mut self, end: Time) {
        if let (Some(samples), Some(capacitor)) = (
            &mut self.state.statistics.samples,
            self.state.supply.capacitor(),
        ) {
            let mut capacitor = capacitor.clone();
            let step = Time((end - capacitor.now()).0 / RECHARGE_STEPS);
            samples.extend((1..RECHARGE_STEPS).map(|_| {
                capacitor.recharge(step);
                Sample::Voltage(capacitor.now(), capacitor.voltage())
            }));
        }
    }
}
