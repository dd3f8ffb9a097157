//! Clocks as exact grids of ticks in time.

use brownout_device::ClockName;
use brownout_units::Time;

/// A clock. Its ticks are counted from the boot, so that no two clocks drift apart through
/// rounding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Clock {
    hertz: u32,
    divider: u32,
}

/// The time from one moment at which the peripherals were brought up to date to the next.
#[derive(Clone, Copy)]
pub(crate) struct Lapse {
    pub from: Time,
    pub to: Time,
}

/// The clocks that peripherals can select.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Clocks {
    pub mclk: Clock,
    pub smclk: Clock,
    pub aclk: Clock,
    /// The 32,768 Hz crystal, once it has started.
    pub crystal: Clock,
    /// A bit for each named clock that the low-power mode turns off, unless a module requests it.
    pub resting: u8,
}

impl Clocks {
    pub(crate) fn named(&self, name: ClockName) -> Clock {
        match name {
            ClockName::Aclk => self.aclk,
            ClockName::Smclk => self.smclk,
            ClockName::Mclk => self.mclk,
            ClockName::Modclk => Clock::MODCLK,
        }
    }

    /// The edges of a clock as a pin or a timer's capture input sees them. Neither requests the
    /// clock, so it may be stopped.
    pub(crate) fn edges_of(&self, name: ClockName) -> Clock {
        if self.resting >> name as u8 & 1 != 0 {
            Clock::STOPPED
        } else {
            self.named(name).both_edges()
        }
    }

    /// The clock that a module has selected, if that is one of the chip's.
    pub(crate) fn selected(&self, name: Option<ClockName>) -> Clock {
        name.map_or(Clock::STOPPED, |name| self.named(name))
    }
}

impl Clock {
    /// A clock may exceed a limit by this factor, as a DCO that is set to that limit does.
    pub(crate) const TOLERANCE: f64 = 1.05;
    pub(crate) const STOPPED: Self = Self::new(0);
    pub(crate) const CRYSTAL: Self = Self::new(32_768);
    /// Typical values from SLAS704G, tables 5-7 and 5-8.
    pub(crate) const VLO: Self = Self::new(9_400);
    pub(crate) const MODCLK: Self = Self::new(4_800_000);

    pub(crate) const fn new(hertz: u32) -> Self {
        Self { hertz, divider: 1 }
    }

    pub(crate) const fn divided(self, by: u32) -> Self {
        Self {
            divider: self.divider * by,
            ..self
        }
    }

    /// The clock that ticks on both edges of this one, the rising on even ticks.
    pub(crate) const fn both_edges(self) -> Self {
        Self {
            hertz: self.hertz * 2,
            ..self
        }
    }

    pub(crate) fn is_running(self) -> bool {
        self.hertz != 0
    }

    pub(crate) fn hertz(self) -> f64 {
        f64::from(self.hertz) / f64::from(self.divider)
    }

    fn scale(self) -> u128 {
        u128::from(Time::SECOND.0) * u128::from(self.divider)
    }

    /// The ticks up to and including `time`.
    #[inline]
    pub(crate) fn ticks_at(self, time: Time) -> u64 {
        match time.0.checked_mul(self.hertz.into()) {
            // Most clocks are not divided. That leaves a division by a constant, which compiles to
            // a multiplication.
            Some(product) if self.divider == 1 => product / Time::SECOND.0,
            Some(product) => product / Time::SECOND.0 / u64::from(self.divider),
            None => (u128::from(time.0) * u128::from(self.hertz) / self.scale()) as u64,
        }
    }

    pub(crate) fn ticks_in(self, lapse: Lapse) -> u64 {
        self.ticks_at(lapse.to) - self.ticks_at(lapse.from)
    }

    #[inline]
    pub(crate) fn time_of(self, tick: u64) -> Time {
        let scaled = u128::from(tick) * self.scale();
        match (self.hertz, u64::try_from(scaled)) {
            (0, _) => Time::NEVER,
            // A 64-bit division is far faster on the host than a 128-bit one.
            (hertz, Ok(scaled)) => Time(scaled.div_ceil(hertz.into())),
            (hertz, _) => scaled
                .div_ceil(hertz.into())
                .try_into()
                .map_or(Time::NEVER, Time),
        }
    }

    /// The first tick at or after `time`.
    pub(crate) fn first_tick_from(self, time: Time) -> u64 {
        match time {
            Time::ZERO => 0,
            Time::NEVER => u64::MAX,
            _ => self.ticks_at(time - Time(1)) + 1,
        }
    }

    /// The time at which the clock has ticked `ticks` more times than at `now`.
    pub(crate) fn after(self, now: Time, ticks: u64) -> Time {
        self.time_of(self.ticks_at(now).saturating_add(ticks))
    }
}
