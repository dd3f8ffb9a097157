//! The charge of what the CPU does, on top of the standing current.
//!
//! Each awake cycle has a charge, and each access adds its own. A cycle with no access, such as the
//! second of a jump, adds nothing.

use brownout_device::Consumption;
use brownout_machine::Activity;
use brownout_peripherals::Peripherals;
use brownout_units::{Coulombs, Cycles, Time};

/// The machine's counters at one moment. They are whole numbers, so the charge between two moments
/// does not depend on how often they were read in between.
#[derive(Clone, Copy, Default)]
pub(crate) struct Counts {
    pub(crate) now: Cycles,
    pub(crate) time: Time,
    /// Awake cycles.
    pub(crate) awake: Cycles,
    /// Hits, misses, writes to FRAM and halves of other accesses; writes to the multiplier and to a
    /// CRC generator; cycles of runtime code and of spinning.
    events: [u64; 8],
}

/// Awake cycles that are modelled, and that the machine therefore has not metered.
#[derive(Clone, Copy, Default)]
pub(crate) struct Unexecuted {
    pub(crate) runtime: Cycles,
    pub(crate) spin: Cycles,
}

impl Counts {
    #[inline]
    pub(crate) fn of(
        peripherals: &Peripherals,
        (now, activity): (Cycles, Activity),
        awake: Cycles,
        unexecuted: Unexecuted,
    ) -> Self {
        let (multiplier, crc) = peripherals.writes_to_multiplier_and_crc();
        Self {
            now,
            time: peripherals.time_at(now),
            awake,
            events: [
                activity.cache_hits,
                activity.cache_misses,
                activity.fram_writes,
                activity.sram_halves,
                multiplier,
                crc,
                unexecuted.runtime.0,
                unexecuted.spin.0,
            ],
        }
    }
}

/// The charge of each kind of cycle and access, from a device's figures.
#[derive(Clone, Copy)]
pub(crate) struct ChargeCosts {
    cycle: Coulombs,
    /// The charge of each kind of event in [`Counts`].
    each: [Coulombs; 8],
    /// A cycle of modelled runtime code.
    pub(crate) runtime: Coulombs,
    /// A cycle of a jump to itself.
    pub(crate) spin: Coulombs,
    /// The most that any cycle costs.
    pub(crate) most: Coulombs,
    /// Waking from LPM4.
    pub(crate) wake: Coulombs,
}

impl ChargeCosts {
    pub(crate) fn new(figures: &Consumption, has_fram: bool) -> Self {
        let &Consumption {
            cycle,
            cache_hit,
            cache_miss,
            fram_write,
            sram_access,
            multiplier,
            crc,
            ..
        } = figures;
        // A save or a restore goes to FRAM itself in about one cycle of four.
        let (fetch, runtime, costliest) = match has_fram {
            true => (
                cache_hit,
                cache_hit * 0.75 + fram_write * 0.25,
                cache_hit.0.max(cache_miss.0).max(fram_write.0),
            ),
            false => (sram_access * 0.5, sram_access * 0.5, 0.0),
        };
        Self {
            cycle,
            each: [
                cache_hit,
                cache_miss,
                fram_write,
                sram_access * 0.5,
                multiplier,
                crc,
                runtime,
                fetch * 0.5,
            ],
            runtime: cycle + runtime,
            wake: figures.wake[4],
            spin: cycle + fetch * 0.5,
            most: cycle + Coulombs(costliest.max(sram_access.0).max(multiplier.0).max(crc.0)),
        }
    }

    #[inline]
    pub(crate) fn between(&self, from: &Counts, to: &Counts) -> Coulombs {
        let events = (0..8).map(|n| self.each[n] * count(from.events[n], to.events[n]));
        self.cycle * count(from.awake.0, to.awake.0) + events.sum::<Coulombs>()
    }
}

#[inline]
fn count(from: u64, to: u64) -> f64 {
    (to - from).cast_signed() as f64
}
