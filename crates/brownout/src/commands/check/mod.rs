//! `check`: proves that no power failure changes the result, or gives failures that do.

pub(crate) mod terminal;

use crate::command::Command;
use crate::config::{Group, Key, One};
use crate::setup::{self, Setup, scenario, supply};
use crate::{Config, Error, Format, Report, files, threads};
use brownout_check::{Baseline, CheckResult, Extent};
use brownout_report::{Subject, check, json};
use brownout_study::Standing;
use brownout_units::Count;
use serde_json::{Value, json};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::str::FromStr;

const DEPTH: Key<One<Depth>> = Key::count(
    "depth",
    "N|any",
    "The most power failures to try in one run",
)
.default("any");
const BUDGET: Key<One<Count>> = Key::count(
    "budget",
    "CYCLES",
    "Give up after this much work, counted in emulated cycles. The default takes about a minute",
)
.default("5e10");
const BASELINE: Key<One<PathBuf>> = Key::text(
    "baseline",
    "FILE",
    "Do not fail on the anomalies that this file accepts (see --save-baseline)",
);
const SAVE_BASELINE: Key<One<PathBuf>> = Key::text(
    "save-baseline",
    "FILE",
    "Accept every anomaly that is found, and write them to this file for --baseline",
);

const MAX_DEPTH: u64 = 1_000_000;

/// The value of `--depth`. It is `None` for `any`.
struct Depth(Option<u32>);

impl FromStr for Depth {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.parse() {
            Ok(Count(depth @ 1..=MAX_DEPTH)) => Ok(Self(Some(depth as u32))),
            _ if text.eq_ignore_ascii_case("any") => Ok(Self(None)),
            _ => Err(format!("give a depth of 1 to {MAX_DEPTH}, or `any`")),
        }
    }
}

pub(crate) const SEARCH: Group = Group {
    heading: "Search",
    keys: &[&DEPTH, &BUDGET, &BASELINE, &SAVE_BASELINE, &threads::JOBS],
};

pub(crate) const COMMAND: Command = Command {
    name: "check",
    about: "Prove that no power failures break the firmware, or show some that do",
    examples: &[
        "brownout check example:journal",
        "brownout check app.out --strategy none --until task_done --watch results",
        "brownout check app.elf --baseline accepted.json -o findings.sarif",
    ],
    groups: &[setup::REPLAYED, &[&SEARCH]],
    formats: &[Format::Text, Format::Json, Format::Sarif, Format::Html],
    execute,
};

/// Tries every point at which power can fail while `firmware`, a path or `example:NAME`, runs.
///
/// # Errors
/// If the firmware or another file cannot be used, or an option has a bad value.
pub fn check(firmware: impl AsRef<Path>, config: &Config) -> Result<Report, Error> {
    COMMAND.call(firmware.as_ref(), config, io::sink())
}

fn execute(config: &Config, _: &mut dyn Write) -> Result<Report, Error> {
    let config = &mut config.clone();
    let baselines = Baselines::claim(config)?;
    let mut setup = Setup::new(config, &COMMAND.groups())?;
    let mut result = checked(config, &mut setup)?;
    let written = baselines.apply(&mut result);
    Ok(Report::about(setup.subject, result.standing(), result, render).after_writing(written))
}

/// The baseline to apply, and the file to save a new one in.
pub(super) struct Baselines {
    baseline: Option<Baseline>,
    destination: Option<PathBuf>,
}

impl Baselines {
    /// Call this before any other file is read, so that an input which the new baseline would overwrite is refused.
    pub(super) fn claim(config: &mut Config) -> Result<Self, Error> {
        let file = config.file(&BASELINE)?;
        Ok(Self {
            baseline: file.as_deref().map(read_baseline).transpose()?,
            // Claimed once the old baseline has been read, so the new one may replace it.
            destination: config.claim(&SAVE_BASELINE)?,
        })
    }

    /// Saves the new baseline and applies it to `result`, or else applies the old one. It fails if the file cannot be written.
    pub(super) fn apply(self, result: &mut CheckResult) -> Result<(), Error> {
        let Some(path) = self.destination else {
            self.baseline.inspect(|it| it.apply(result));
            return Ok(());
        };
        let (baseline, mut accepted) = (Baseline::of(result), result.clone());
        baseline.apply(&mut accepted);
        if accepted.standing() == Standing::Undecided {
            let reasons = accepted.inconclusive.join("; ");
            result.notes.push(format!(
                "no baseline was saved, since the check would be inconclusive with it: {reasons}"
            ));
        } else {
            files::write(&path, json::text(&json!(baseline)).as_bytes())?;
            *result = accepted;
        }
        Ok(())
    }
}

/// The check of `setup`, before any baseline.
pub(super) fn checked(config: &Config, setup: &mut Setup) -> Result<CheckResult, Error> {
    let extent = extent(config)?;
    let scenario = scenario::scenario(config)?;
    setup
        .subject
        .replay
        .lift_time_limit(setup.options.duration.is_some());
    // `--jobs` is only validated: the search has one thread, so that its result cannot depend on their number.
    threads::jobs(config)?;
    let listener = terminal::Terminal::new(extent.budget);
    let result = brownout_check::check(&setup.options, &scenario, extent, &listener);
    drop(listener);
    let result = result.map_err(setup::refuse)?;
    setup.check_guessed_device(result.standing(), &result.unmodelled)?;
    Ok(result)
}

fn render(result: &CheckResult, subject: &Subject, format: Format) -> Option<String> {
    match format {
        Format::Text => Some(check::text(result, subject)),
        Format::Sarif => Some(check::sarif(result, subject)),
        Format::Html => Some(check::html(result, subject)),
        _ => None,
    }
}

pub(super) fn extent(config: &Config) -> Result<Extent, Error> {
    let Depth(depth) = config.value(&DEPTH)?;
    let Count(budget) = config.value(&BUDGET)?;
    Ok(Extent {
        depth,
        budget,
        is_outage_fixed: config.differs_from_default(&supply::OFF_TIME),
        wants_every_anomaly: config.has(&BASELINE) || config.has(&SAVE_BASELINE),
        ..Extent::default()
    })
}

fn read_baseline(path: &Path) -> Result<Baseline, Error> {
    let text = files::read_text(path)?;
    let not_one = |problem| {
        Error::in_file(
            path,
            format!("it is not a baseline that --save-baseline wrote: {problem}"),
        )
    };
    let document: Value =
        serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(not_one)?;
    if document["schema"].as_u64() > Some(Baseline::SCHEMA.into()) {
        return Err(Error::in_file(
            path,
            "this baseline was written by a later release of brownout; upgrade, or make it again with --save-baseline",
        ));
    }
    serde_json::from_value(document).map_err(not_one)
}
