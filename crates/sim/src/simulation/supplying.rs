//! Keeping the supply in step with the machine: its charge and its voltage, slice by slice.

use super::{Phase, Simulation};
use crate::energy::{NO_CEILING, Purpose, SliceLimits};
use crate::{Account, Cause, Recording};
use brownout_isa::status;
use brownout_machine::LoadWatch;
use brownout_peripherals::Load;
use brownout_units::{Coulombs, Cycles, Volts};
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

impl Simulation {
    /// What has been consumed, if there is a capacitor or the scenario asks for it.
    pub fn account(&self) -> Option<&Account> {
        self.state
            .supply
            .energy_meter
            .as_ref()
            .map(|energy_meter| &energy_meter.account)
    }

    /// The capacitor, if the supply has one. It is up to date once the run has ended.
    pub fn capacitor(&self) -> Option<&Capacitor> {
        self.state.supply.capacitor()
    }

    /// What the capacitor can still give with no harvest, if the supply has one.
    pub fn charge_left(&self) -> Option<Coulombs> {
        Some(
            self.state
                .supply
                .energy_meter
                .as_ref()?
                .charge_left(self.capacitor()?),
        )
    }

    /// The most charge and the most cycles that the capacitor has given since the last checkpoint.
    pub fn largest_discharge(&self) -> (Coulombs, Cycles) {
        let (charge, cycles) = self.state.statistics.progress.largest_discharge;
        let full = self
            .capacitor()
            .map(Capacitor::config)
            .filter(|config| config.esr.0 == 0.0)
            .map(|config| config.capacitance * (config.on - config.off));
        (Coulombs(charge.0.max(full.unwrap_or_default().0)), cycles)
    }

    /// The charge that restoring the present checkpoint would take, in a run that has an account.
    pub fn charge_of_restore(&self) -> Coulombs {
        let restore = self
            .state
            .supply
            .energy_meter
            .as_ref()
            .zip(self.checkpoint());
        restore.map_or(Coulombs::ZERO, |(energy_meter, checkpoint)| {
            energy_meter.runtime_cycle() * checkpoint.price.restore.0 as f64
        })
    }

    /// The most charge that the CPU and its accesses take in a cycle, and the device's own standing
    /// load beside that, in a run that has an account.
    pub fn peak_draw(&self) -> Option<(Coulombs, Load)> {
        let energy_meter = self.state.supply.energy_meter.as_ref()?;
        let current = energy_meter.load.current - energy_meter.board_current;
        Some((
            energy_meter.costs.most,
            Load {
                current,
                ..energy_meter.load
            },
        ))
    }

    /// Makes a [recording](Self::recording) of each run from now on that has an account.
    pub fn record(&mut self) {
        self.recording = Some(Box::default());
    }

    /// The samples of this run.
    pub fn recording(&self) -> Option<&Recording> {
        self.recording.as_deref()
    }

    /// Begins a new slice if one is due, and returns the cycle at which the machine has to pause
    /// for the supply.
    #[inline(always)]
    pub(super) fn follow_supply(&mut self, doing: Doing) -> Cycles {
        if !self.state.supply.is_followed() {
            return Cycles::NEVER;
        }
        if self.machine.load_has_changed(self.status_while(doing))
            || self.machine.now() >= self.state.supply.due
            || self.world().has_board()
                && self
                    .state
                    .supply
                    .energy_meter
                    .as_ref()
                    .is_some_and(|it| it.loads != self.loads_on().0)
        {
            self.begin_slice(doing);
        }
        self.state.supply.due
    }

    /// When the machine has to pause for the recording.
    #[inline]
    pub(super) fn take_sample(&mut self) -> Cycles {
        match &mut self.recording {
            Some(recording) if self.state.supply.energy_meter.is_some() => {
                self.machine.next_activity()
                    + recording.sample(self.state.statistics.ledger.work(), self.machine.cpu().pc())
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

    /// Adds the cycles that the ledger has just been given to the energy account.
    #[inline]
    pub(super) fn settle_energy(&mut self, cause: Option<Cause>) {
        if let Some(energy_meter) = &mut self.state.supply.energy_meter {
            energy_meter.enter(
                self.machine.peripherals(),
                (self.machine.now(), self.machine.activity()),
                &self.state.statistics.ledger,
                Purpose::from(cause),
                self.recording.as_deref_mut(),
            );
        }
    }

    /// Brings the capacitor and the account up to now, when power fails or the run ends.
    #[inline]
    pub(super) fn close_slice(&mut self) {
        if let Some(energy_meter) = &mut self.state.supply.energy_meter {
            energy_meter.account.follow(&self.state.statistics.ledger);
            energy_meter.close();
            self.plot();
        }
    }

    pub(super) fn plot(&mut self) {
        if self.state.statistics.samples.is_some() {
            self.sample_voltage();
        }
        if let (Some(recording), Some(capacitor)) =
            (&mut self.recording, self.state.supply.capacitor())
        {
            recording.plot(capacitor.now(), capacitor.voltage());
        }
    }

    #[inline(never)]
    pub(super) fn begin_slice(&mut self, doing: Doing) {
        let (now, sr) = (self.machine.now(), self.status_while(doing));
        let (total, (slices, since)) = (
            self.state.statistics.ledger.total(),
            self.state.supply.slices_asleep,
        );
        self.state.supply.slices_asleep = (if total == since { slices + 1 } else { 0 }, total);
        let mut load_watch = LoadWatch::Sensing;
        let (loads, loads_change) = match self.world().has_board() {
            true => self.loads_on(),
            false => (0, Cycles::NEVER),
        };
        if let Some(energy_meter) = &mut self.state.supply.energy_meter {
            let load = self.machine.peripherals().load(sr);
            energy_meter.switch_to(load, loads);
            load_watch = LoadWatch::Load(load);
            self.plot();
        }
        self.state
            .durable
            .world
            .set_supply(self.state.supply.voltage(now));
        let (mut low, mut high) = match doing {
            Doing::Rest => (Volts::ZERO, NO_CEILING),
            _ => self.machine.sense_supply(&mut self.state.durable.world),
        };
        self.machine.watch_load(load_watch, sr);
        let (supply, peripherals) = (&self.state.supply, self.machine.peripherals());
        if self.state.volatile.phase == Phase::Draining {
            high = self.wake_voltage();
        } else if doing == Doing::Firmware
            && sr & status::CPUOFF != 0
            && supply.capacitor().is_some()
        {
            let floor = self
                .reserve()
                .and_then(|reserve| supply.voltage_for(reserve));
            for floor in floor.into_iter().chain(self.strategy_threshold()) {
                if floor > low && floor < supply.voltage(now) {
                    low = floor;
                }
            }
        }
        let limits = SliceLimits {
            low,
            high,
            is_resting: doing == Doing::Rest,
            next_activity: match doing {
                Doing::Rest => Cycles::NEVER,
                _ => self.machine.next_activity(),
            },
        };
        self.state.supply.look_ahead(now, peripherals, limits);
        if self.state.supply.energy_meter.is_some() {
            self.state.supply.due = self.state.supply.due.min(loads_change.max(now + Cycles(1)));
        }
    }
}
