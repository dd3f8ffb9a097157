//! Which of a strategy's choices can be combined.

use crate::{Fram, Registers, Strategy, StrategyError, Volatile};
use brownout_units::Cycles;

impl Strategy {
    /// Refuses a combination of choices that cannot work.
    pub fn validate(&self) -> Result<(), StrategyError> {
        let (when, is_mapped) = (&self.when, self.volatile == Volatile::Mapped);
        let is_buffered = self.fram == Fram::Buffered;
        let faults = [
            (
                when.timer == Some(Cycles::ZERO),
                "a checkpoint timer needs a period of at least one cycle",
            ),
            (
                when.adaptive && when.timer.is_none(),
                "`adaptive` needs a `timer`, which gives the period to start from",
            ),
            (
                when.reserve.is_some() && !when.low_voltage,
                "a reserve only has a meaning for a strategy that checkpoints at low voltage",
            ),
            (
                when.below
                    .is_some_and(|share| !(share > 0.0 && share <= 1.0)),
                "`below` is a share of the charge: more than 0, and at most 1",
            ),
            (
                when.below.is_some() && !when.names_places(),
                "`below` needs places at which to check the voltage: `calls`, `at`, `latches` or `returns`",
            ),
            (
                is_buffered && !when.full_buffer,
                "`fram = \"buffered\"` needs `full-buffer = true` in [when], or a write that finds the buffers full has nowhere to go",
            ),
            (
                !is_buffered && (when.full_buffer || self.buffers.is_some()),
                "only `fram = \"buffered\"` has buffers; set that, or remove `full-buffer` and [buffers]",
            ),
            (
                self.is_never()
                    && (self.fram != Fram::Alone
                        || matches!(self.volatile, Volatile::Changed | Volatile::Paged)),
                "[when] names no occasion for a checkpoint, so nothing that is tracked would ever be committed; add one, such as `calls` or `timer`",
            ),
            (
                self.registers == Registers::Spill && self.spill.chosen_registers().is_empty(),
                "every register is excepted from spilling; to spill none, use `registers = \"live\"`",
            ),
            (
                self.sram_as_fram && self.volatile == Volatile::Changed,
                "with `sram-as-fram` no memory is volatile, so `volatile = \"changed\"` has nothing to track",
            ),
            (
                self.sram_as_fram && self.volatile == Volatile::Paged,
                "with `sram-as-fram` no memory is volatile, so `volatile = \"paged\"` has nothing to track",
            ),
            (
                when.below.is_some() && when.countdown.is_some(),
                "`below` and `countdown` would each overrule the other; use one",
            ),
            (
                self.volatile == Volatile::Paged && !when.low_voltage,
                "`volatile = \"paged\"` needs `low-voltage`: a page has only one home, so no checkpoint but the last can be gone back to",
            ),
            (
                self.fram == Fram::Versioned && self.custom.is_some(),
                "`fram = \"versioned\"` has to know each interval in advance, and a hook can save anywhere; use `fram = \"undo-log\"`",
            ),
            (
                when.calibrate && !when.low_voltage,
                "`calibrate` finds the threshold of `low-voltage`, so it needs that set to true in [when]",
            ),
            (
                when.looks_ahead() && !when.low_voltage,
                "`regions` and `triggers` add the cycles up to the next site to the reserve of `low-voltage`, so they need `low-voltage = true` in [when]",
            ),
            (
                when.looks_ahead()
                    && (when.names_places()
                        || when.countdown.is_some()
                        || when.regions.and(when.triggers).is_some()),
                "`regions` and `triggers` choose their own places, so neither goes with the other, `calls`, `at`, `latches`, `returns` or `countdown`",
            ),
            (
                when.regions.or(when.triggers) == Some(Cycles::ZERO),
                "`regions` and `triggers` need a spacing of at least one cycle",
            ),
            (
                is_mapped && !self.sram_as_fram,
                "`volatile = \"mapped\"` needs `sram-as-fram = true`: checkpoints hold no memory, so every word needs a home in FRAM",
            ),
            (
                is_mapped && self.fram != Fram::Versioned,
                "`volatile = \"mapped\"` needs `fram = \"versioned\"`, or a replay reads what the failed attempt wrote",
            ),
            (
                self.fram == Fram::Versioned
                    && (self.floats()
                        || when.cuts
                        || !when.inside.is_empty()
                        || when.countdown.is_some()),
                "`fram = \"versioned\"` has to know each interval in advance, so its checkpoints can come only from \
                 `calls`, `at`, `latches` or `returns`, without `below`; `fram = \"undo-log\"` works with any occasion",
            ),
        ];
        match faults.into_iter().find(|&(applies, _)| applies) {
            Some((_, reason)) => Err(StrategyError::Unworkable(reason)),
            None => Ok(()),
        }
    }
}
