//! How far a run may go before the capacitor's voltage can matter.
//!
//! While the CPU sleeps, the current is known, and the time of the crossing is solved for. While it
//! is awake, the current depends on the code. So a slice lasts only as long as the costliest cycles
//! could run, and slices get shorter as a threshold nears.

use super::{EnergyMeter, NO_CEILING};
use brownout_peripherals::Peripherals;
use brownout_units::{Amperes, Coulombs, Cycles, Time, Volts};
use brownout_world::Capacitor;

/// Room for the instruction in which a slice ends.
const MARGIN: Cycles = Cycles(64);

/// The current counts as constant during an awake slice, so a slice may use at most this share of
/// the voltage.
const SLICE: f64 = 1.0 / 16.0;

/// The shortest awake slice.
const SHORTEST: Cycles = Cycles(4);

/// The longest awake slice, so that the measured [cost of a cycle](super::costs) follows the code.
const LONGEST: Cycles = Cycles(4096);

/// The conditions that end a slice.
#[derive(Clone, Copy)]
pub(crate) struct SliceLimits {
    /// The slice must end if the voltage falls to `low` or rises to `high`.
    pub low: Volts,
    pub high: Volts,
    /// Whether the CPU will go on sleeping or spinning, whatever the peripherals do.
    pub is_resting: bool,
    /// When the load can next change, unless the CPU is executing.
    pub next_activity: Cycles,
}

/// The end of a slice.
pub(crate) struct Forecast {
    /// The slice ends at the first instruction boundary at or after this cycle.
    pub due: Cycles,
    /// Power fails at this cycle, if the slice has not ended before.
    pub failure: Cycles,
}

impl EnergyMeter {
    /// The slice that begins now.
    pub(crate) fn forecast(&self, peripherals: &Peripherals, limits: SliceLimits) -> Forecast {
        let now = self.opened.now;
        let Some(capacitor) = &self.capacitor else {
            let is_busy = !limits.is_resting && self.load.wake.is_none();
            return Forecast {
                due: if is_busy {
                    now + LONGEST
                } else {
                    Cycles::NEVER
                },
                failure: Cycles::NEVER,
            };
        };
        let (volts, off) = (capacitor.voltage(), capacitor.config().off + self.sag());
        if volts <= off {
            return Forecast {
                due: Cycles::NEVER,
                failure: now,
            };
        }
        let limits = SliceLimits {
            low: Volts((limits.low + self.sag()).0.max(off.0)),
            high: limits.high + self.sag(),
            ..limits
        };
        if limits.is_resting || self.load.wake.is_some() {
            let due = self.end_of_rest(capacitor, peripherals, limits);
            Forecast {
                due,
                failure: Cycles::NEVER,
            }
        } else {
            self.forecast_work(capacitor, peripherals, limits)
        }
    }

    /// The first cycle that is `wait` or more into this slice, but not its very first.
    #[inline]
    fn cycle_after(&self, wait: Time, peripherals: &Peripherals) -> Cycles {
        peripherals
            .cycles_at(self.opened.time + wait)
            .max(self.opened.now + Cycles(1))
    }

    #[inline]
    fn end_of_rest(
        &self,
        capacitor: &Capacitor,
        peripherals: &Peripherals,
        limits: SliceLimits,
    ) -> Cycles {
        let (now, time, SliceLimits { low, high, .. }) =
            (self.opened.now, self.opened.time, limits);
        let cycle_after = |wait| self.cycle_after(wait, peripherals);
        let current = self.resting_current();
        let wait = peripherals.time_at(limits.next_activity) - time;
        let horizon = wait.min(capacitor.horizon());
        let drain = current + capacitor.config().leakage;
        let in_the_dark = Time::from_seconds(above(capacitor, low).0 / drain.0);
        if high == NO_CEILING && wait < in_the_dark {
            cycle_after(in_the_dark)
        } else {
            let crossing = capacitor.time_until(low, high, current, horizon);
            // Nothing is known of the time beyond the horizon, so end the slice there and search
            // again.
            let goes_on = horizon < wait && limits.next_activity != Cycles::NEVER;
            let pause = crossing.or(goes_on.then_some(horizon));
            pause.map_or(limits.next_activity.max(now + Cycles(1)), cycle_after)
        }
    }

    #[inline]
    fn forecast_work(
        &self,
        capacitor: &Capacitor,
        peripherals: &Peripherals,
        limits: SliceLimits,
    ) -> Forecast {
        let (now, time, SliceLimits { low, high, .. }) =
            (self.opened.now, self.opened.time, limits);
        let cycle_after = |wait| self.cycle_after(wait, peripherals);
        let (volts, off) = (capacitor.voltage(), capacitor.config().off + self.sag());
        let most = self.costs.most + self.standing();
        let cycles_of = |charge: Coulombs| Cycles((charge.0 / most.0) as u64);
        let safe = cycles_of(above(capacitor, off));
        let mut length = cycles_of(capacitor.config().capacitance * volts * SLICE)
            .min(cycles_of(above(capacitor, low)))
            .min(LONGEST);
        let mut failure = Cycles::NEVER;
        if safe <= MARGIN * 2 {
            // Close to a failure, the last instructions are assumed to cost what those before them
            // did.
            let current = self.load.current + Amperes(self.usual.0 * self.load.hertz);
            let horizon = peripherals.time_at(now + MARGIN * 2) - time;
            failure = capacitor
                .time_until(off, NO_CEILING, current, horizon)
                .map_or(failure, cycle_after);
            length = length.max(SHORTEST).min(MARGIN);
        } else {
            length = length.min(safe - MARGIN).max(SHORTEST);
        }
        if high != NO_CEILING {
            let horizon = peripherals.time_at(now + length) - time;
            let soonest = capacitor.time_until(Volts::ZERO, high, self.load.current, horizon);
            length = soonest.map_or(length, |wait| (cycle_after(wait) - now).max(SHORTEST));
        }
        Forecast {
            due: now + length,
            failure,
        }
    }

    /// The current while the CPU sleeps or spins.
    pub(crate) fn resting_current(&self) -> Amperes {
        match self.load.wake {
            Some(_) => self.load.current,
            None => self.load.current + Amperes(self.costs.spin.0 * self.load.hertz),
        }
    }

    /// The charge that flows in each cycle whatever the CPU does.
    fn standing(&self) -> Coulombs {
        let leakage = self
            .capacitor
            .as_ref()
            .map_or(Amperes::ZERO, |capacitor| capacitor.config().leakage);
        Coulombs((self.load.awake_current + leakage).0 / self.load.hertz)
    }

    /// The charge of a cycle of runtime code.
    pub(crate) fn runtime_cycle(&self) -> Coulombs {
        self.costs.runtime + self.standing()
    }

    /// The charge that is hidden from a low-voltage strategy, to pay for waking and for one more
    /// instruction.
    fn margin(&self) -> Coulombs {
        (self.costs.most + self.standing()) * MARGIN.0 as f64 + self.costs.wake
    }

    /// The capacitor's voltage at which the runtime's code would bring the supply down to the off
    /// threshold.
    fn floor(&self, capacitor: &Capacitor) -> Volts {
        capacitor.config().off
            + capacitor
                .config()
                .sag(self.load.awake_current + Amperes(self.costs.runtime.0 * self.load.hertz))
    }

    /// The charge above the [floor](Self::floor), not counting what has been harvested during this
    /// slice.
    pub(crate) fn charge_left(&self, capacitor: &Capacitor) -> Coulombs {
        let flowed = (self.load.current + capacitor.config().leakage)
            * (self.entered.time - self.opened.time);
        let flowed = if self.load.wake.is_some() {
            Coulombs::ZERO
        } else {
            flowed
        };
        above(capacitor, self.floor(capacitor))
            - flowed
            - self.costs.between(&self.opened, &self.entered)
    }

    /// The cycles of runtime code that the capacitor pays for with no more harvest.
    pub(crate) fn cycles_left(&self, capacitor: &Capacitor) -> Cycles {
        let charge = self.charge_left(capacitor) - self.margin();
        Cycles((charge.0 / self.runtime_cycle().0) as u64)
    }

    /// The voltage below which [`cycles_left`](Self::cycles_left) is at most `cycles`.
    pub(crate) fn voltage_for(&self, capacitor: &Capacitor, cycles: Cycles) -> Volts {
        self.floor(capacitor) - self.sag()
            + Volts(self.charge_for(cycles).0 / capacitor.config().capacitance.0)
    }

    /// The charge at which [`cycles_left`](Self::cycles_left) is `cycles`.
    pub(crate) fn charge_for(&self, cycles: Cycles) -> Coulombs {
        self.runtime_cycle() * (cycles.0 as f64 + 0.5) + self.margin()
    }

    /// The most that a cycle of firmware costs, in cycles of runtime code.
    pub(crate) fn costliest_cycle(&self) -> f64 {
        (self.costs.most + self.standing()).0 / self.runtime_cycle().0
    }
}

fn above(capacitor: &Capacitor, floor: Volts) -> Coulombs {
    capacitor.config().capacitance * (capacitor.voltage() - floor)
}
