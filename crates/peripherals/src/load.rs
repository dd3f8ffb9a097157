//! The standing current: what flows whatever instructions the CPU executes.

use crate::Peripherals;
use brownout_device::ClockName;
use brownout_isa::status;
use brownout_units::{Amperes, Coulombs};

/// A clock of up to this many hertz needs no fast oscillator.
const SLOW_CLOCK: f64 = 100e3;

/// What the part draws until a register is written, an event comes or the sleep mode changes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Load {
    /// The standing current.
    pub current: Amperes,
    /// What the standing current would be with the CPU awake.
    pub awake_current: Amperes,
    /// The rate of MCLK.
    pub hertz: f64,
    /// The wait states of an access to FRAM.
    pub wait_states: u8,
    /// The charge that it takes to wake, if the CPU is asleep.
    pub wake: Option<Coulombs>,
}

impl Peripherals {
    /// A counter that changes whenever [`load`](Self::load) may have changed for the same SR.
    #[inline]
    pub fn revision(&self) -> u64 {
        self.record.revision
    }

    /// The number of writes so far that started a multiplication, and the number to a CRC
    /// generator.
    #[inline]
    pub fn writes_to_multiplier_and_crc(&self) -> (u64, u64) {
        (self.record.multiplier_writes, self.record.crc_writes)
    }

    /// The load while SR is `sr`.
    pub fn load(&self, sr: u16) -> Load {
        let figures = &self.part.map.device.consumption;
        let (modules, clocks) = (&self.state.modules, &self.state.clocks);
        let (hertz, wait_states) = (clocks.mclk.hertz(), self.wait_states());
        let (mut others, mut fastest, mut needs_aclk) = (Amperes::ZERO, 0.0, false);
        for model in modules.active_models() {
            others += model.current(figures, clocks);
            match model.clock_request() {
                Some(ClockName::Aclk) => needs_aclk = true,
                Some(name) => fastest = clocks.named(name).hertz().max(fastest),
                None => {}
            }
        }
        let unpowered = if modules.fram.is_powered() {
            Amperes::ZERO
        } else {
            figures.fram_standby
        };
        let running = Amperes((figures.lpm0(hertz.max(fastest)) - unpowered).0.max(0.0));
        let refo = |sr| match modules.clock_system.refo_share(sr, needs_aclk) {
            _ if self.is_stopped || modules.is_shut_down => Amperes::ZERO,
            share => figures.refo * share,
        };
        let awake_current = running + others + refo(0);
        let has = |bit| sr & bit != 0;
        // A clock that a module asks for keeps running, which makes the sleep lighter (SLAU367P,
        // table 1-3).
        let (mode, current) = match (
            has(status::SCG1) && fastest <= SLOW_CLOCK,
            has(status::SCG0),
        ) {
            _ if self.is_stopped => {
                // After its last save, the runtime sleeps with only the comparator on, to watch the
                // supply.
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
            _ if modules.is_shut_down && has(status::OSCOFF) => (5, figures.lpm4_5),
            _ if modules.is_shut_down => (5, figures.lpm3_5),
            (false, false) => (0, figures.lpm0(clocks.smclk.hertz().max(fastest))),
            (false, true) => (1, figures.lpm1(clocks.smclk.hertz().max(fastest))),
            (true, false) => (2, figures.lpm2),
            _ if has(status::OSCOFF) && !needs_aclk => (4, figures.lpm4),
            _ => (3, figures.lpm3),
        };
        Load {
            current: current + others + refo(sr),
            awake_current,
            hertz,
            wait_states,
            wake: Some(figures.wake[mode]),
        }
    }
}
