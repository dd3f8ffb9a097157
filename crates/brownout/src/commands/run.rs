//! `run`: one run under a supply and a strategy.

use crate::command::Command;
use crate::config::{Group, Key, Many, One, Switch, Tables};
use crate::setup::{self, Setup, circuit, scenario, supply};
use crate::{Config, Error, Format, Report, files, threads};
use brownout_report::{Subject, run};
use brownout_sim::Scenario;
use brownout_study::{RunResult, ScriptedFailure, scope};
use brownout_units::Time;
use brownout_world::{Label, Power};
use std::io::{self, BufWriter, Write};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::{Arc, atomic::Ordering};

pub(crate) const TRACE: Key<Switch> = Key::switch(
    "trace",
    "Print each instruction with its cycle, the registers that it changed and its memory accesses",
);

const LOG: Key<Many> = Key::list(
    "log",
    "VARIABLE",
    "Show a variable's value at the start and the end of each boot. Repeatable",
);
const VCD: Key<One<PathBuf>> = Key::text(
    "vcd",
    "FILE",
    "Write the voltage, the power state, pins, output and watched variables as waveforms, for GTKWave or PulseView",
);
const SAVE_CHIP: Key<Many> = Key::list(
    "save-chip",
    "NAME=FILE",
    "Write what a memory chip holds at the end to a file, byte for byte. Repeatable",
);
const FAIL: Key<Tables<Vec<ScriptedFailure>>> = Key::tables(
    "fail",
    "Scripted power failures: at a place in the code, or when a condition holds",
);

pub(crate) const COMMAND: Command = Command {
    name: "run",
    about: "Run the firmware once with power failures, and report its result and what they cost",
    examples: &[
        "brownout run example:crc --power random:2000..20000",
        "brownout run app.elf --strategy periodic --period 5000 --power poisson:30000",
        "brownout run app.out --strategy none --until task_done --watch results -o result.json",
        "brownout run app.elf --power constant:100uW --vcd run.vcd -o run.html",
        "brownout run app.elf --power constant:100uW --for 1d --count packets",
        "brownout run app.elf --power at:91 --trace | less",
    ],
    groups: &[
        setup::COUNTED,
        &[&Group {
            heading: "Exploring",
            keys: &[&TRACE, &LOG, &VCD, &SAVE_CHIP, &FAIL],
        }],
    ],
    formats: &[Format::Text, Format::Json, Format::Html],
    execute,
};

/// Runs `firmware`, a path or `example:NAME`, once under the supply and the strategy of `config`,
/// and judges the result against that on continuous power. A trace goes to standard error.
///
/// # Errors
/// If the firmware or another file cannot be used, or an option has a bad value.
pub fn run(firmware: impl AsRef<Path>, config: &Config) -> Result<Report, Error> {
    COMMAND.call(firmware.as_ref(), config, io::stderr())
}

/// The run that `config` asks for, with the failures of its `[[fail]]` tables and notes on them.
pub(super) fn scripted(
    config: &Config,
    groups: &[&Group],
) -> Result<(Setup, Scenario, Vec<String>), Error> {
    let mut scenario = scenario::scenario(config)?;
    let setup = Setup::new(config, groups)?;
    let script = config.table(&FAIL)?;
    let mut notes = Vec::new();
    // A replay's `--power at:` already lists the scripted failures, so the script must not add them again.
    let is_replay =
        matches!(scenario.power, Power::At(_)) && config.is_from_command_line(&supply::POWER);
    if !script.is_empty() && !is_replay {
        (scenario.power, notes) =
            brownout_study::scripted_supply(&setup.options, &scenario, &script)
                .map_err(setup::refuse)?;
    }
    Ok((setup, scenario, notes))
}

fn execute(config: &Config, console: &mut dyn Write) -> Result<Report, Error> {
    let config = &mut config.clone();
    let vcd = config.claim(&VCD)?;
    let saved = claim_chip_files(config)?;
    let (mut setup, scenario, mut notes) = scripted(config, &COMMAND.groups())?;
    if let Some((chip, _)) = saved
        .iter()
        .find(|it| scenario.world.board().memory(it.0).is_none())
    {
        return Err(config.refuse(&SAVE_CHIP, format!("the config has no memory `{chip}`; name an FRAM, a flash or an EEPROM from its [chips] tables")));
    }
    if config.is_on(&TRACE)? {
        trace(&setup, &scenario, console)?;
    }
    let reached = setup.options.progress.insert(Arc::default()).clone();
    let status = || match setup.options.duration {
        Some(duration) => format!(
            "running: {:.3} of {duration}",
            Time(reached.load(Ordering::Relaxed))
        ),
        None => "running".into(),
    };
    let result = threads::with_status(status, || brownout_study::run(&setup.options, &scenario));
    let (mut result, mut written) = (result.map_err(setup::refuse)?, Ok(()));
    notes.extend(circuit::unused_options_note(config, &scenario.power));
    result.notes.extend(notes);
    let logged = config.list(&LOG)?;
    if !logged.is_empty() {
        result.attempts =
            brownout_study::attempts(&setup.options, &scenario, &logged).map_err(setup::refuse)?;
    }
    if let Some(path) = vcd {
        let waveforms = scope::waveforms(&setup.options, &scenario).map_err(setup::refuse)?;
        written = written.and(files::write(&path, &brownout_report::vcd(&waveforms)));
        result.notes.extend(waveforms.notes);
    }
    if !saved.is_empty() {
        let world =
            brownout_study::world_after(&setup.options, &scenario).map_err(setup::refuse)?;
        for (chip, path) in saved {
            let contents = world
                .board()
                .memory(chip)
                .expect("the chip was checked before the run");
            written = written.and(files::write(
                &path,
                &Vec::from_iter((0..contents.size()).map(|at| contents.byte(at))),
            ));
        }
    }
    setup.check_guessed_device(result.standing(), &result.unmodelled)?;
    let Setup {
        options, subject, ..
    } = setup;
    let render = move |result: &RunResult, subject: &Subject, format| match format {
        Format::Text => Some(run::text(result, subject)),
        Format::Html => {
            // Only a page needs the timeline, so the run is made again for that.
            let timeline = scope::timeline(&options, &scenario).ok()?;
            Some(run::html(result, &timeline, subject))
        }
        _ => None,
    };
    Ok(Report::about(subject, result.standing(), result, render).after_writing(written))
}

/// The chips whose memory is to be saved, each with its file.
fn claim_chip_files(config: &mut Config) -> Result<Vec<(Label, PathBuf)>, Error> {
    let texts = config.list(&SAVE_CHIP)?;
    let claim = |text: String| {
        let parts = text
            .split_once('=')
            .and_then(|(name, path)| Some((Label::parse(name).or(Label::new(name))?, path)));
        let (chip, path) =
            parts.ok_or_else(|| config.refuse(&SAVE_CHIP, "write it like store=store.bin"))?;
        Ok((chip, config.claim_path(&SAVE_CHIP, Path::new(path))?))
    };
    texts.into_iter().map(claim).collect()
}

fn trace(setup: &Setup, scenario: &Scenario, console: &mut dyn Write) -> Result<(), Error> {
    let mut stream = BufWriter::new(console);
    let mut lines = run::TraceLines::default();
    let mut written = Ok(());
    let traced = brownout_study::trace(&setup.options, scenario, |entry| {
        written = stream.write_all(lines.line(entry).as_bytes());
        if written.is_ok() {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    });
    traced.map_err(setup::refuse)?;
    files::finish_stream(
        written
            .and_then(|()| writeln!(stream))
            .and_then(|()| stream.flush()),
    )
}
