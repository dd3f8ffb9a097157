//! The options of `compare`. Several are lists where `run` takes one value.

use crate::config::{Group, Key, Many, One, Switch};
use crate::setup::{self, circuit, firmware, strategy};
use brownout_units::Count;
use std::path::PathBuf;

pub(super) const FIRMWARE: Key<Many> = firmware::FIRMWARE.repeatable();
pub(super) const STRATEGY: Key<Many> = Key::list(
    "strategy",
    "NAME|FILE,...",
    "The strategies to compare. By default all that are built in",
);
pub(super) const REGISTERS: Key<Many> = strategy::REGISTERS
    .repeatable()
    .with_help("Run each strategy with each of these choices of registers, separated by commas");
pub(super) const POWER: Key<Many> = Key::list(
    "power",
    "SPEC",
    "A supply, as for `run`. Repeatable. By default power fails at random, often enough to interrupt every program",
);
pub(super) const RUNS: Key<One<Count>> = Key::count(
    "runs",
    "N",
    "Runs in each row, with consecutive seeds from --seed",
)
.default("20");
pub(super) const ENERGY: Key<Switch> = circuit::ENERGY.with_help(
    "Account for energy. On by default; --energy=false is faster on a supply given in cycles",
);
pub(super) const SWEEP: Key<Many> = Key::list(
    "sweep",
    "KEY=A,B",
    "Repeat the table for each value of an option. Repeatable, for every combination",
);
pub(super) const JOURNAL: Key<One<PathBuf>> = Key::text(
    "journal",
    "FILE",
    "Keep finished runs in this file, and skip those that it already has. By default they are kept in your cache folder until the table is done",
);

/// Its keys take the place of those of the same name in [`RUN_GROUPS`].
pub(super) const OWN_GROUP: Group = Group {
    heading: "Table",
    keys: &[
        &FIRMWARE, &STRATEGY, &REGISTERS, &POWER, &RUNS, &SWEEP, &ENERGY,
    ],
};

/// The options of a single run.
pub(super) const RUN_GROUPS: &[&Group] = setup::COUNTED;
