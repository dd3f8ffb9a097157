//! Measuring what the device draws, and taking it from the capacitor.
//!
//! The capacitor is updated in *slices* of time. A slice ends when the standing current changes, or
//! when the [`forecast`](super::forecast) says that a threshold may be near. Nothing else ends one,
//! so a run fails at the same cycles however often its driver pauses it.

use super::costs::{ChargeCosts, Counts, Unexecuted};
use super::{Account, NO_CEILING, Purpose, Recording, Spent};
use crate::Ledger;
use brownout_device::{Device, RegionKind};
use brownout_machine::{Activity, Machine};
use brownout_peripherals::{Load, Peripherals};
use brownout_units::{Amperes, Coulombs, Cycles, Time, Volts};
use brownout_world::{Capacitor, World};

/// The meter between the supply and the device.
#[derive(Clone)]
pub(crate) struct EnergyMeter {
    pub(crate) costs: ChargeCosts,
    pub(crate) account: Account,
    /// None on a supply that holds its voltage.
    pub(crate) capacitor: Option<Capacitor>,
    /// The load of this slice, the board's included.
    pub(crate) load: Load,
    /// A bit for each of the board's loads that is on, and their current.
    pub(crate) loads: u32,
    pub(crate) board_current: Amperes,
    pub(crate) unexecuted: Unexecuted,
    /// The counters when this slice began. `entered` has them as far as they are in the account.
    pub(crate) opened: Counts,
    pub(crate) entered: Counts,
    /// The mean charge of a cycle in the last awake slice, not counting the standing current.
    pub(crate) usual: Coulombs,
    /// The account's charge when power last came.
    at_power_up: Coulombs,
}

impl EnergyMeter {
    pub(crate) fn new(
        device: &Device,
        capacitor: Option<Capacitor>,
        loads: &[brownout_world::Load],
    ) -> Self {
        let has_fram = device
            .regions
            .iter()
            .any(|region| region.kind == RegionKind::Fram);
        let costs = ChargeCosts::new(&device.consumption, has_fram);
        Self {
            costs,
            account: Account::new(loads.iter().map(|it| it.current)),
            loads: 0,
            board_current: Amperes::ZERO,
            capacitor,
            load: Load::default(),
            unexecuted: Unexecuted::default(),
            opened: Counts::default(),
            entered: Counts::default(),
            usual: costs.runtime,
            at_power_up: Coulombs::ZERO,
        }
    }

    pub(crate) fn voltage(&self) -> Volts {
        self.capacitor
            .as_ref()
            .map_or(World::NOMINAL_SUPPLY, Capacitor::voltage)
    }

    /// The voltage that this slice's current drops across the capacitor's series resistance. While
    /// the CPU is awake, its cycles are assumed to cost what those of the last slice did.
    #[inline]
    pub(crate) fn sag(&self) -> Volts {
        let cycles = if self.load.wake.is_some() {
            0.0
        } else {
            self.usual.0 * self.load.hertz
        };
        self.capacitor.as_ref().map_or(Volts::ZERO, |it| {
            it.config().sag(self.load.current + Amperes(cycles))
        })
    }

    /// The charge since power last came.
    pub(crate) fn since_power_up(&self) -> Coulombs {
        self.account.charge() - self.at_power_up
    }

    /// Pays for booting, and returns how long that lasted. It is less than the boot time if power
    /// failed first.
    pub(crate) fn boot(&mut self, device: &Device) -> Time {
        self.at_power_up = self.account.charge();
        // A part that takes no time to boot has nothing to boot.
        if device.boot_time == Time::ZERO {
            return Time::ZERO;
        }
        let current = boot_current(device);
        let cut = self
            .capacitor
            .as_ref()
            .and_then(|capacitor| false_start(capacitor, device));
        let duration = cut.unwrap_or(device.boot_time);
        self.account
            .enter(Purpose::Boot, current * duration, duration.seconds());
        self.take(duration, current, Coulombs::ZERO);
        duration
    }

    /// Skips the identical boots that fail before the first instruction, up to the source's next
    /// change. Returns their number, and the time without power between them.
    pub(crate) fn skip_false_starts(&mut self, device: &Device) -> Option<(u64, Time)> {
        let capacitor = self.capacitor.as_mut()?;
        let (cut, current) = (false_start(capacitor, device)?, boot_current(device));
        let mut later = capacitor.clone();
        let energy = later.advance(cut, current);
        later.recharge(capacitor.steady_for());
        let off = later.now() - capacitor.now() - cut;
        let times = capacitor.repeat(&later);
        let on = cut * times;
        self.account
            .enter(Purpose::Boot, current * on, on.seconds());
        self.account.close(energy * times as f64);
        Some((times, off * times))
    }

    /// Begins the first slice after a boot.
    pub(crate) fn open(&mut self, machine: &Machine, ledger: &Ledger) {
        let moment = (machine.now(), machine.activity());
        self.entered = Counts::of(
            machine.peripherals(),
            moment,
            ledger.total(),
            self.unexecuted,
        );
        (self.opened, self.load) = (self.entered, Load::default());
        (self.loads, self.board_current) = (0, Amperes::ZERO);
    }

    /// Adds to the account everything from the last entry up to `moment`, which is a cycle with the
    /// memory activity up to it. `ledger` has to include those cycles already.
    #[inline(never)]
    pub(crate) fn enter(
        &mut self,
        peripherals: &Peripherals,
        moment: (Cycles, Activity),
        ledger: &Ledger,
        purpose: Purpose,
        recording: Option<&mut Recording>,
    ) {
        let counts = Counts::of(peripherals, moment, ledger.total(), self.unexecuted);
        let before = std::mem::replace(&mut self.entered, counts);
        let mut seconds = (counts.time - before.time).seconds();
        let (mut charge, standing) = (
            self.costs.between(&before, &counts),
            Coulombs((self.load.current - self.board_current).0 * seconds),
        );
        if self.loads != 0 {
            self.account.enter_loads(self.loads, seconds);
        }
        self.account.follow(ledger);
        if self.load.wake.is_some() {
            // An interrupt that ends a sleep has been taken by now, so some of the time was awake.
            let awake = seconds.min((counts.awake - before.awake).0 as f64 / self.load.hertz);
            self.account
                .enter(Purpose::Sleep, standing, seconds - awake);
            seconds = awake;
        } else {
            charge += standing;
        }
        self.account.enter(purpose, charge, seconds);
        if let Some(recording) = recording.filter(|_| purpose == Purpose::Pending) {
            recording.work(Spent {
                energy: charge * self.voltage(),
                seconds,
            });
        }
    }

    /// Ends the slice, all of which has been entered.
    pub(crate) fn close(&mut self) {
        self.close_before(self.load);
    }

    /// Ends the slice, and begins one with the device's `load` and the board's loads that have a
    /// bit in `loads`.
    #[inline]
    pub(crate) fn switch_to(&mut self, mut load: Load, loads: u32) {
        if std::mem::replace(&mut self.loads, loads) != loads {
            self.board_current = self.account.current_of(loads);
        }
        load.current += self.board_current;
        load.awake_current += self.board_current;
        self.close_before(load);
    }

    fn close_before(&mut self, load: Load) {
        let (from, to) = (
            std::mem::replace(&mut self.opened, self.entered),
            self.entered,
        );
        let (duration, charge) = (to.time - from.time, self.costs.between(&from, &to));
        let before = std::mem::replace(&mut self.load, load);
        match before.wake {
            Some(wake) => {
                let wake = if load.wake.is_none() {
                    wake
                } else {
                    Coulombs::ZERO
                };
                self.account.enter(Purpose::Sleep, wake, 0.0);
                self.take(duration, before.current, charge + wake);
            }
            None if duration > Time::ZERO => {
                self.usual = charge * ((to.now - from.now).0.max(1) as f64).recip();
                self.take(duration, before.current + charge / duration, Coulombs::ZERO);
            }
            None => {}
        }
    }

    /// Takes `current` for `duration`, and then `charge` at once.
    fn take(&mut self, duration: Time, current: Amperes, charge: Coulombs) {
        let energy = match &mut self.capacitor {
            Some(capacitor) if charge == Coulombs::ZERO => capacitor.advance(duration, current),
            Some(capacitor) => capacitor.advance(duration, current) + capacitor.draw(charge),
            None => (current * duration + charge) * World::NOMINAL_SUPPLY,
        };
        self.account.close(energy);
    }
}

fn boot_current(device: &Device) -> Amperes {
    device.consumption.boot / device.boot_time
}

/// How long `capacitor` lasts, if that is less than booting takes.
fn false_start(capacitor: &Capacitor, device: &Device) -> Option<Time> {
    capacitor.time_until(
        capacitor.config().off + capacitor.config().sag(boot_current(device)),
        NO_CEILING,
        boot_current(device),
        device.boot_time,
    )
}
