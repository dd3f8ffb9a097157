//! When power fails, for how long, and what its voltage is meanwhile.

use crate::Scenario;
use crate::energy::{EnergyMeter, SliceLimits};
use brownout_device::Device;
use brownout_peripherals::Peripherals;
use brownout_units::{Cycles, Time, Volts};
use brownout_world::{Capacitor, Load, Power, Schedule, World};

/// The supply of one run.
#[derive(Clone)]
pub(crate) struct Supply {
    schedule: Schedule,
    off_time: Time,
    /// The beginning of the present charge.
    began: Cycles,
    /// The end of the present charge. On a capacitor, it is known only just before it comes.
    scheduled: Cycles,
    /// A failure that the run's driver has added.
    injected: Cycles,
    /// Whether the failures are a list, so that the last is followed by continuous power.
    finite: bool,
    /// Whether all charges are equal.
    constant: bool,
    /// The off and on thresholds.
    thresholds: (Volts, Volts),
    /// The voltage, unless that varies.
    pub(crate) level: Volts,
    /// The energy meter, which also holds the capacitor.
    pub(crate) energy_meter: Option<Box<EnergyMeter>>,
    /// When the voltage next has to be brought up to date.
    pub(crate) due: Cycles,
    /// How many slices in a row have begun with no awake cycle between them, and the count of awake
    /// cycles then.
    pub(crate) slices_asleep: (u64, Cycles),
}

impl Supply {
    pub(crate) fn new(scenario: &Scenario, device: &Device) -> Self {
        let (circuit, config) = (&scenario.circuit, scenario.circuit.capacitor());
        let harvest = circuit.harvest(&scenario.power, scenario.seed);
        let constant = harvest
            .as_ref()
            .map_or(matches!(scenario.power, Power::Every(_)), |harvest| {
                harvest.is_constant()
            });
        let capacitor = harvest
            .map(|harvest| Capacitor::new(config, harvest).expect("the circuit has checked it"));
        Self {
            schedule: Schedule::new(&scenario.power, scenario.seed),
            off_time: if capacitor.is_some() {
                Time::ZERO
            } else {
                scenario.off_time
            },
            began: Cycles::ZERO,
            scheduled: Cycles::NEVER,
            injected: Cycles::NEVER,
            finite: matches!(scenario.power, Power::Continuous | Power::At(_)),
            constant,
            thresholds: (config.off, config.on),
            level: World::NOMINAL_SUPPLY,
            energy_meter: (capacitor.is_some() || circuit.is_metered).then(|| {
                Box::new(EnergyMeter::new(
                    device,
                    capacitor,
                    scenario.world.board().loads(),
                ))
            }),
            due: Cycles::ZERO,
            slices_asleep: (0, Cycles::ZERO),
        }
    }

    /// When the present charge runs out, as far as is known.
    #[inline]
    pub(crate) fn failure(&self) -> Cycles {
        self.scheduled.min(self.injected)
    }

    /// Whether the present charge may run out.
    pub(crate) fn can_fail(&self) -> bool {
        self.failure() != Cycles::NEVER || self.capacitor().is_some()
    }

    #[inline]
    pub(crate) fn capacitor(&self) -> Option<&Capacitor> {
        self.energy_meter.as_ref()?.capacitor.as_ref()
    }

    #[inline]
    fn store(&self) -> Option<(&EnergyMeter, &Capacitor)> {
        Some((self.energy_meter.as_ref()?, self.capacitor()?))
    }

    /// Whether the voltage changes. It holds until a listed failure, which comes with no warning.
    #[inline]
    pub(crate) fn varies(&self) -> bool {
        !self.finite
    }

    /// Whether the supply has to be kept in step with the machine: to meter its current, or to give
    /// it the voltage.
    #[inline]
    pub(crate) fn is_followed(&self) -> bool {
        self.varies() || self.energy_meter.is_some()
    }

    /// The cycles of runtime code that the charge surely pays for; `NEVER` if it cannot fail.
    #[inline]
    pub(crate) fn cycles_left(&self, now: Cycles) -> Cycles {
        let listed = if self.failure() == Cycles::NEVER {
            Cycles::NEVER
        } else {
            self.failure() - now
        };
        self.store().map_or(listed, |(energy_meter, capacitor)| {
            energy_meter.cycles_left(capacitor).min(listed)
        })
    }

    /// The most that a cycle of firmware can take from [`cycles_left`](Self::cycles_left).
    #[inline]
    pub(crate) fn costliest_cycle(&self) -> f64 {
        self.store()
            .map_or(1.0, |(energy_meter, _)| energy_meter.costliest_cycle())
    }

    /// The capacitor's voltage when `cycles` are [left](Self::cycles_left).
    pub(crate) fn voltage_for(&self, cycles: Cycles) -> Option<Volts> {
        self.store()
            .map(|(energy_meter, capacitor)| energy_meter.voltage_for(capacitor, cycles))
    }

    /// What is left of the charge: 1 at the on threshold, or if it cannot fail, and 0 at the off.
    pub(crate) fn share_left(&self, now: Cycles) -> f64 {
        match (self.store(), self.failure()) {
            (Some((energy_meter, capacitor)), _) => {
                let config = capacitor.config();
                energy_meter.charge_left(capacitor).0
                    / (config.capacitance * (config.on - config.off)).0
            }
            (None, Cycles::NEVER) => 1.0,
            (None, failure) => (failure - now).0 as f64 / (failure - self.began).0.max(1) as f64,
        }
    }

    /// The voltage at `now`, which is when a slice begins.
    pub(crate) fn voltage(&self, now: Cycles) -> Volts {
        let (off, on) = self.thresholds;
        match self.store() {
            Some((energy_meter, capacitor)) => capacitor.voltage() - energy_meter.sag(),
            None if self.varies() => off + (on - off) * self.share_left(now),
            None => self.level,
        }
    }

    /// The voltage at any moment up to which the energy meter has been told what was drawn.
    pub(crate) fn exact_voltage(&self, now: Cycles) -> Volts {
        let (off, on) = self.thresholds;
        match self.varies() {
            true => off + (on - off) * self.share_left(now),
            false => self.level,
        }
    }

    /// Makes the supply continuous from the next boot on, with a new account if it has one.
    pub(crate) fn make_unfailing(&mut self, device: &Device, loads: &[Load]) {
        self.schedule = Schedule::new(&Power::Continuous, 0);
        (self.finite, self.injected) = (true, Cycles::NEVER);
        self.energy_meter = self
            .energy_meter
            .is_some()
            .then(|| Box::new(EnergyMeter::new(device, None, loads)));
    }

    pub(crate) fn off(&self) -> Volts {
        self.thresholds.0
    }

    pub(crate) fn on(&self) -> Volts {
        self.thresholds.1
    }

    /// Works out when the slice that begins at `now` ends.
    pub(crate) fn look_ahead(
        &mut self,
        now: Cycles,
        peripherals: &Peripherals,
        limits: SliceLimits,
    ) {
        let (off, on) = self.thresholds;
        self.due = Cycles::NEVER;
        if let Some(energy_meter) = &self.energy_meter {
            let forecast = energy_meter.forecast(peripherals, limits);
            if energy_meter.capacitor.is_some() {
                (self.due, self.scheduled) = (forecast.due, forecast.failure);
                return;
            }
            // Each slice updates the voltage that the firmware sees. Metering alone must not change
            // what it reads, so it adds slices only if nothing senses the supply.
            if !peripherals.senses_supply() {
                self.due = forecast.due;
            }
        }
        if self.varies() && limits.low > off {
            let left = (self.failure() - self.began).0 as f64 * (limits.low - off).0 / (on - off).0;
            self.due = (self.failure() - Cycles(left as u64)).max(now + Cycles(1));
        }
    }

    pub(crate) fn inject(&mut self, failure: Cycles) {
        self.injected = failure;
    }

    pub(crate) fn largest_charge(&self) -> Option<Cycles> {
        self.schedule.largest_charge()
    }

    /// Makes every charge from the next on this long.
    pub(crate) fn give_charges_of(&mut self, charge: Cycles) {
        self.schedule = Schedule::new(&Power::Every(charge), 0);
    }

    /// Makes the source give its most from now on.
    pub(crate) fn give_peak_harvest(&mut self) {
        let capacitor = self
            .energy_meter
            .as_mut()
            .and_then(|energy_meter| energy_meter.capacitor.as_mut());
        capacitor.into_iter().for_each(Capacitor::feed_at_peak);
        self.constant = true;
    }

    pub(crate) fn is_constant(&self) -> bool {
        self.constant
    }

    pub(crate) fn is_finite(&self) -> bool {
        self.finite
    }

    /// Begins a charge.
    pub(crate) fn begin(&mut self, now: Cycles) {
        (self.began, self.due) = (now, now);
        self.scheduled = self.schedule.next_failure(now);
    }

    /// Ends the charge, and returns how long the outage lasts.
    pub(crate) fn fail(&mut self, now: Cycles) -> Time {
        if self.injected <= now {
            self.injected = Cycles::NEVER;
        }
        self.off_time
    }
}
