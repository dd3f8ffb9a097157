//! The standing current: what flows whatever instructions the CPU executes.

use crate::Peripherals;
use brownout_device::Consumption;
use brownout_isa::status;
use brownout_units::{Amperes, Coulombs};

/// What the part draws until a register is written, an event comes or the sleep mode changes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Load {
    /// The standing current.
    pub current: Amperes,
    /// What it would be with the CPU awake.
    pub awake_current: Amperes,
    /// The rate of MCLK.
    pub hertz: f64,
    /// The wait states of an access to FRAM.
    pub wait_states: u8,
    /// The charge that it takes to wake, if the CPU is asleep.
    pub wake: Option<Coulombs>,
}

impl Peripherals {
    /// A number that changes whenever [`load`](Self::load) may have, for one SR.
    #[inline]
    pub fn revision(&self) -> u64 {
        self.record.revision
    }

    /// The writes so far that made the multiplier work, and a CRC generator.
    #[inline]
    pub fn writes_to_multiplier_and_crc(&self) -> (u64, u64) {
        (self.record.multiplier_writes, self.record.crc_writes)
    }

    /// The load while SR is `sr`.
    pub fn load(&self, sr: u16) -> Load {
        let figures = &self.part.map.device.consumption;
        let (modules, clocks) = (&self.state.modules, &self.state.clocks);
        let (hertz, wait_states) = (clocks.mclk.hertz(), self.wait_states());
        let (mut others, fastest) = self.draw_of_modules(figures);
        others += self.draw_of_analog(figures);
        let unpowered = if modules.fram.is_powered() {
            Amperes::ZERO
        } else {
            figures.fram_standby
        };
        let running = Amperes((figures.lpm0(hertz.max(fastest)) - unpowered).0.max(0.0));
        let awake_current = running + others;
        let has = |bit| sr & bit != 0;
        let (mode, current) = match (has(status::SCG1), has(status::SCG0)) {
            _ if self.is_stopped => {
                // The runtime sleeps with nothing on but what watches the supply.
                others = figures.comparator[2];
                (4, figures.lpm4)
            }
            _ if !has(status::CPUOFF) => {
                return Load {
                    current: awake_current,
                    awake_current,
                    hertz,
                    wait_states,
                    wake: None,
                };
            }
            _ if modules.is_shut_down => (
                5,
                if has(status::OSCOFF) {
                    figures.lpm4_5
                } else {
                    figures.lpm3_5
                },
            ),
            (false, false) => (0, figures.lpm0(clocks.smclk.hertz())),
            (false, true) => (1, figures.lpm1(clocks.smclk.hertz())),
            // A module that needs a fast clock keeps it running (SLAS704G, 6.3), as LPM1 does.
            _ if fastest > 100e3 => (1, figures.lpm1(fastest)),
            (true, false) => (2, figures.lpm2),
            _ if has(status::OSCOFF) => (4, figures.lpm4),
            _ => (3, figures.lpm3),
        };
        Load {
            current: current + others,
            awake_current,
            hertz,
            wait_states,
            wake: Some(figures.wake[mode]),
        }
    }

    fn draw_of_analog(&self, figures: &Consumption) -> Amperes {
        let modules = &self.state.modules;
        let (adc, comparator) = (&modules.adc, &modules.comparator);
        let parts = [
            (adc.is_busy(), figures.adc),
            (adc.is_busy() && adc.needs_reference(), figures.adc_buffer),
            (adc.is_busy() && adc.source().is_none(), figures.adc_divider),
            (modules.reference.is_on(), figures.reference),
            (
                comparator.is_on(),
                figures.comparator[comparator.power_mode()],
            ),
            (
                comparator.is_on() && comparator.uses_ladder(),
                figures.comparator_ladder,
            ),
        ];
        parts
            .into_iter()
            .filter_map(|(is_on, current)| is_on.then_some(current))
            .sum()
    }

    /// The current of the modules that are at work, and the fastest clock that one of them uses.
    fn draw_of_modules(&self, figures: &Consumption) -> (Amperes, f64) {
        let (modules, clocks) = (&self.state.modules, &self.state.clocks);
        let timers = modules.timers.iter().filter(|timer| timer.is_running());
        let timers = timers.map(|timer| {
            (
                if timer.is_b {
                    figures.timer_b
                } else {
                    figures.timer_a
                },
                timer.clock(clocks),
            )
        });
        let serials = modules.serials.iter().filter(|serial| serial.is_busy());
        let serials = serials.map(|serial| (figures.serial, serial.clock(clocks)));
        timers
            .chain(serials)
            .fold((Amperes::ZERO, 0.0), |(current, fastest), (tick, clock)| {
                (
                    current + Amperes(tick.0 * clock.hertz()),
                    clock.hertz().max(fastest),
                )
            })
    }
}
