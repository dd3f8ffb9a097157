//! `size`: the smallest capacitor or panel that completes, or that delivers what is required.

use super::analyze;
use crate::command::Command;
use crate::config::{AnyKey, Group, Key, One};
use crate::setup::{self, circuit, firmware, program, scenario, strategy, supply, trace};
use crate::{Config, Error, Format, Report, threads};
use brownout_report::{Subject, size};
use brownout_study::{SizeRange, SizeResult, Sought};
use brownout_units::Farads;
use brownout_world::CapacitorConfig;
use std::io::{self, Write};
use std::path::Path;

const FIND: Key<One> = Key::text(
    "find",
    "WHAT",
    "What to size: `capacitor`, or `panel` if --power is a trace of irradiance",
)
.default("capacitor");
const CAPACITOR: Key<One<Farads>> =
    circuit::CAPACITOR.with_help("The capacitor to use with --find panel");
const FROM: Key<One<Farads>> =
    Key::text("min-capacitor", "FARADS", "The smallest capacitor to try").default("100nF");
const TO: Key<One<Farads>> = Key::text(
    "max-capacitor",
    "FARADS",
    "The largest capacitor to try; by default one that holds the whole run in one charge",
);

pub(super) const COMMAND: Command = Command {
    name: "size",
    about: "Find the smallest capacitor or solar panel with which the firmware does its job",
    examples: &[
        "brownout size example:crc --power constant:100uW",
        "brownout size app.elf --power constant:400uW --for 60s --require 'packets>=50'",
        "brownout size app.elf --power trace:rf.txt --trace-unit V --trace-load 30k --trace-period 1ms",
    ],
    groups: &[&[
        &firmware::GROUP,
        &strategy::GROUP,
        &Group {
            heading: "Supply",
            keys: &[&supply::POWER, &supply::SRAM_RETENTION, &supply::SEED],
        },
        &circuit::UNSIZED_GROUP,
        &trace::TRACE_GROUP,
        &scenario::INPUT_GROUP,
        &program::GROUP,
        &program::TIME_GROUP,
        &program::COUNT_GROUP,
        &analyze::BOUND_GROUP,
        &Group {
            heading: "Search",
            keys: &[&FIND, &FROM, &TO, &CAPACITOR, &threads::JOBS],
        },
    ]],
    formats: &[Format::Text, Format::Json, Format::Csv, Format::Html],
    execute,
};

/// Runs `firmware`, a path or `example:NAME`, on capacitors of many sizes, charged by the supply of
/// `config`, and finds the smallest that completes.
///
/// # Errors
/// If the firmware or another file cannot be used, an option has a bad value, or the supply charges
/// no capacitor.
pub fn size(firmware: impl AsRef<Path>, config: &Config) -> Result<Report, Error> {
    COMMAND.call(firmware.as_ref(), config, io::sink())
}

fn execute(config: &Config, _: &mut dyn Write) -> Result<Report, Error> {
    let (_, is_panel) = config.choice(
        &FIND,
        "part to size",
        &[("capacitor", false), ("panel", true)],
    )?;
    let (sought_key, any_size): (&AnyKey, _) = match is_panel {
        true => (&trace::PANEL_CM2, "1"),
        false => (&CAPACITOR, "10uF"),
    };
    if config.is_from_command_line(sought_key) {
        return Err(config.refuse(
            sought_key,
            "this is what `size` finds, so it cannot be given; leave it out, or change --find",
        ));
    }
    let scenario = scenario::scenario(&config.with(sought_key, any_size, sought_key))?;
    if is_panel && scenario.circuit.with_panel(1.0).is_none() {
        return Err(config.refuse(
            &FIND,
            "sizing a panel needs a trace of irradiance, in W/m2 or the like; give one with --power trace:FILE",
        ));
    }
    if !scenario.power.has_capacitor() {
        return Err(config.refuse(
            &supply::POWER,
            "`size` needs a source to charge the capacitor, such as constant:100uW or trace:FILE",
        ));
    }
    let range = SizeRange {
        from: config.value(&FROM)?,
        to: config.optional(&TO)?,
    };
    let check = |key: &AnyKey, capacitance: Farads| {
        CapacitorConfig {
            capacitance,
            ..*scenario.circuit.capacitor()
        }
        .check()
        .map_err(|problem| config.refuse(key, problem))
    };
    check(&FROM, range.from)?;
    check(&TO, range.to.unwrap_or(range.from))?;
    if range.to.is_some_and(|to| to < range.from) {
        return Err(config.refuse(
            &TO,
            format!("it is below {}, which is {}", FROM.flag(), range.from),
        ));
    }
    let setup = analyze::with_loop_bounds(config, &COMMAND)?;
    let result = threads::spread(config, "sizing", |progress| {
        let sought = if is_panel {
            Sought::Panel
        } else {
            Sought::Capacitor(range)
        };
        brownout_study::size(&setup.options, &scenario, sought, progress)
    })?;
    let result = result.map_err(setup::refuse)?;
    setup.check_guessed_device(result.standing(), &[])?;
    Ok(Report::about(
        setup.subject,
        result.standing(),
        result,
        render,
    ))
}

fn render(result: &SizeResult, subject: &Subject, format: Format) -> Option<String> {
    match format {
        Format::Text => Some(size::text(result, subject)),
        Format::Csv => Some(size::csv(result)),
        Format::Html => Some(size::html(result, subject)),
        _ => None,
    }
}
