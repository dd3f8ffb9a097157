//! Measuring what the device draws, and taking it from the capacitor.
//!
//! The capacitor moves on in slices. One ends when the standing current changes, or when the
//! [`forecast`](super::forecast) says that a threshold may be near. Nothing else ends one, so a run
//! fails at the same cycles however often its driver pauses it.

use super::tariff::{Counts, Tariff, Unexecuted};
use super::{Account, NO_CEILING, Purpose, Recording, Spent};
use crate::Ledger;
use brownout_device::{Device, RegionKind};
use brownout_machine::{Activity, Machine};
use brownout_peripherals::{Load, Peripherals};
use brownout_units::{Amperes, Coulombs, Cycles, Time, Volts};
use brownout_world::{Capacitor, World};

/// The meter between the supply and the device.
#[derive(Clone)]
pub(crate) struct Gauge {
    pub(crate) tariff: Tariff,
    pub(crate) account: Account,
    /// None on a supply that holds its voltage.
    pub(crate) capacitor: Option<Capacitor>,
    /// The load of this slice, the board's included.
    pub(crate) load: Load,
    /// A bit for each of the board's loads that is on, and their current.
    pub(crate) loads: u32,
    pub(crate) board_current: Amperes,
    pub(crate) unexecuted: Unexecuted,
    /// The counts when this slice began, and as far as the account has them.
    pub(crate) opened: Counts,
    pub(crate) entered: Counts,
    /// The mean charge of a cycle in the last slice awake, less the standing current.
    pub(crate) usual: Coulombs,
    /// The account's charge when power last came.
    at_power_up: Coulombs,
}

impl Gauge {
    pub(crate) fn new(
        device: &Device,
        capacitor: Option<Capacitor>,
        loads: &[brownout_world::Load],
    ) -> Self {
        let has_fram = device
            .regions
            .iter()
            .any(|region| region.kind == RegionKind::Fram);
        let tariff = Tariff::new(&device.consumption, has_fram);
        Self {
            tariff,
            account: Account::new(loads.iter().map(|it| it.current)),
            loads: 0,
            board_current: Amperes::ZERO,
            capacitor,
            load: Load::default(),
            unexecuted: Unexecuted::default(),
            opened: Counts::default(),
            entered: Counts::default(),
            usual: tariff.runtime,
            at_power_up: Coulombs::ZERO,
        }
    }

    pub(crate) fn voltage(&self) -> Volts {
        self.capacitor
            .as_ref()
            .map_or(World::NOMINAL_SUPPLY, Capacitor::voltage)
    }

    /// What the current of this slice drops across the capacitor's series resistance. Awake, the cycles are
    /// taken to cost what those of the last slice did.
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

    /// Pays for booting, and says how long that went on: less than it takes, if power failed first.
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

    /// Passes over the boots that fail alike before the first instruction, up to the source's next
    /// change. Gives their number, and the time without power between them.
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

    /// Enters all that has happened from the last entry to `moment`, which is a cycle with the activity up to it. `ledger` has it already.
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
            self.tariff.between(&before, &counts),
            Coulombs((self.load.current - self.board_current).0 * seconds),
        );
        if self.loads != 0 {
            self.account.enter_loads(self.loads, seconds);
        }
        self.account.follow(ledger);
        if self.load.wake.is_some() {
            // The interrupt that ends a sleep has been entered by now.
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

    /// The same, and begins one under the device's `load` and these of the board's `loads`.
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
        let (duration, charge) = (to.time - from.time, self.tariff.between(&from, &to));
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
