//! Where the program ends, and what its result is.

use crate::config::{Group, Key, Many, One};
use crate::{Config, Error};
use brownout_sim::{Requirement, Until};
use brownout_units::{Count, Cycles, Time};

const UNTIL: Key<Many> = Key::list(
    "until",
    "PLACE[:N]",
    "End the run on its Nth arrival at a symbol, an address or FILE:LINE",
);
const UNTIL_OUTPUT: Key<Many> = Key::list(
    "until-output",
    "TEXT",
    "End the run once the firmware has printed this text",
);
const UNTIL_EDGE: Key<Many> = Key::list(
    "until-edge",
    "PIN[:N]",
    "End the run on the Nth edge of a pin, such as P1.0",
);
const UNTIL_VALUE: Key<Many> = Key::list(
    "until-value",
    "VARIABLE=VALUE",
    "End the run when a write leaves this value in a variable",
);
const MAX_CYCLES: Key<One<Count>> = Key::count(
    "max-cycles",
    "N",
    "Give up on a run after this many cycles, not counting sleep",
)
.default("1e9");
pub(super) const WATCH: Key<Many> = Key::list(
    "watch",
    "WHAT",
    "A variable, ADDRESS+LENGTH, memory chip, bus or pin that has to end up as on continuous power. Of FRAM, only what is watched is then compared. Repeatable",
);
pub(super) const IGNORE: Key<Many> = Key::list(
    "ignore",
    "WHAT",
    "A variable, ADDRESS+LENGTH, bus or pin that may differ after a failure. Repeatable",
);

pub(super) const IGNORE_OUTPUT: Key<Many> = Key::list(
    "ignore-output",
    "TEXT",
    "Lines of output that contain this text are not compared. Repeatable",
);
pub(super) const INVARIANT: Key<Many> = Key::list(
    "invariant",
    "FUNCTION",
    "A function of the firmware that returns 0 if its state is inconsistent. It is called on entry to main after each failure, and at the end, in place of comparing FRAM and output. Repeatable",
);
pub(super) const INVARIANT_AT: Key<One> = Key::text(
    "invariant-at",
    "PLACE",
    "Call the invariants at this symbol, address or FILE:LINE, in place of the entry to main",
);
pub(crate) const FOR: Key<One<Time>> = Key::text(
    "for",
    "TIME",
    "Run for this long, outages included. For `check`: try failures only within this much of the run on continuous power",
);

/// For the commands that can end a run by time.
pub(crate) const TIME_GROUP: Group = Group {
    heading: "Firmware that never ends",
    keys: &[&FOR],
};

const COUNT: Key<Many> = Key::list(
    "count",
    "WHAT",
    "Count the growth of a variable, the pulses on a pin, or arrivals at a place. Repeatable",
);
const REQUIRE: Key<Many> = Key::list(
    "require",
    "WHAT>=N",
    "Fail unless a count reaches N, as in 'packets>=50'. Repeatable",
);

/// The most counts that one run keeps.
const MAX_COUNTS: usize = 64;

/// For the commands that count the work that firmware gets done.
pub(crate) const COUNT_GROUP: Group = Group {
    heading: "Counting work done",
    keys: &[&COUNT, &REQUIRE],
};

pub(crate) const GROUP: Group = Group {
    heading: "Where a run ends, and what is compared",
    keys: &[
        &UNTIL,
        &UNTIL_OUTPUT,
        &UNTIL_EDGE,
        &UNTIL_VALUE,
        &MAX_CYCLES,
        &WATCH,
        &IGNORE,
        &IGNORE_OUTPUT,
        &INVARIANT,
        &INVARIANT_AT,
    ],
};

pub(super) fn until(config: &Config) -> Result<Vec<Until>, Error> {
    let mut ends = Vec::new();
    ends.extend(config.list(&UNTIL)?.into_iter().map(Until::Arrival));
    ends.extend(config.list(&UNTIL_OUTPUT)?.into_iter().map(Until::Output));
    ends.extend(config.list(&UNTIL_EDGE)?.into_iter().map(Until::Edge));
    ends.extend(config.list(&UNTIL_VALUE)?.into_iter().map(Until::Value));
    Ok(ends)
}

pub(super) fn max_cycles(config: &Config) -> Result<Cycles, Error> {
    match config.value(&MAX_CYCLES)? {
        Count(0) => Err(config.refuse(&MAX_CYCLES, "a run needs at least 1 cycle")),
        Count(cycles) => Ok(Cycles(cycles)),
    }
}

/// The time of `--for`, if it is among the `groups` of the command.
pub(super) fn duration(config: &Config, groups: &[&Group]) -> Result<Option<Time>, Error> {
    match config
        .optional(&FOR)?
        .filter(|_| is_among(&TIME_GROUP, groups))
    {
        Some(Time::ZERO) => Err(config.refuse(&FOR, "give a time above zero, such as 20s")),
        time => Ok(time),
    }
}

/// What is counted, each once, and what is required of it, if the command has those options.
pub(super) fn counts(
    config: &Config,
    groups: &[&Group],
) -> Result<(Vec<String>, Vec<Requirement>), Error> {
    if !is_among(&COUNT_GROUP, groups) {
        return Ok(Default::default());
    }
    let requirement = |text: &String| {
        let (count, least) = text.split_once(">=").ok_or_else(|| {
            config.refuse(
                &REQUIRE,
                format!("{text:?} is not a requirement; write it like 'packets>=50', in quotes"),
            )
        })?;
        let Count(least) = least
            .trim()
            .parse()
            .map_err(|problem| config.refuse(&REQUIRE, problem))?;
        Ok(Requirement {
            count: count.trim().to_owned(),
            least,
        })
    };
    let requirements = config
        .list(&REQUIRE)?
        .iter()
        .map(requirement)
        .collect::<Result<Vec<_>, Error>>()?;
    let mut counts = Vec::new();
    for name in config
        .list(&COUNT)?
        .iter()
        .chain(requirements.iter().map(|it| &it.count))
    {
        if !counts.iter().any(|known| known == name.trim()) {
            counts.push(name.trim().to_owned());
        }
        if counts.len() > MAX_COUNTS {
            return Err(config.refuse(
                &COUNT,
                format!("there are more than the limit of {MAX_COUNTS} counts"),
            ));
        }
    }
    Ok((counts, requirements))
}

fn is_among(wanted: &Group, groups: &[&Group]) -> bool {
    groups.iter().any(|group| group.heading == wanted.heading)
}
