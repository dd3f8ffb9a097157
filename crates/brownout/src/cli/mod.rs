//! The command line: a thin layer that makes a [`Config`] and prints a [`Report`](crate::Report).

mod parser;
mod program;

use crate::command::{Command, VERBOSE};
use crate::commands::check;
use crate::destination::Destination;
use crate::{Error, Status, signals};
use clap::builder::styling::AnsiColor;
use signal_hook::consts::{SIGINT, SIGTERM};
use std::ffi::OsString;
use std::io::Write;

/// The exit status for bad usage or input.
const BAD_INPUT: u8 = 2;

/// Does what the `brownout` program does with `arguments`, and returns its exit status.
pub fn command_line(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let matches = match parser::parser(program::commands()).try_get_matches_from(arguments) {
        Ok(matches) => matches,
        Err(error) => {
            // If the stream is closed, there is nowhere to report that.
            error.print().ok();
            return if error.use_stderr() { BAD_INPUT } else { 0 };
        }
    };
    let (name, matches) = matches.subcommand().expect("the parser requires a command");
    let command = program::commands().find(|command| command.name == name);
    match execute(command.expect("the parser knows only these"), matches) {
        Ok(status) => status.code(),
        Err(error) => {
            let red = AnsiColor::Red.on_default().bold();
            writeln!(anstream::stderr(), "{red}error:{red:#} {error}").ok();
            BAD_INPUT
        }
    }
}

fn execute(command: &Command, matches: &clap::ArgMatches) -> Result<Status, Error> {
    let mut config = parser::config(command, matches)?;
    start_logging(config.is_on(&VERBOSE)?);
    let destination = Destination::choose(command, &mut config)?;
    if command.name == check::COMMAND.name {
        check::terminal::handle_ctrl_c();
        signals::defer_while_writing(&[SIGTERM]);
    } else {
        signals::defer_while_writing(&[SIGINT, SIGTERM]);
    }
    let report = (command.execute)(&config, &mut destination.console())?;
    destination.write(&report)?;
    report.delivered();
    let summary = match report.status() {
        Status::Ok => None,
        Status::Finding => Some("there is a finding"),
        Status::Inconclusive => Some("there is no verdict"),
    };
    // `repair` prints its report beside the file that it writes.
    if let Some((summary, file)) = summary.zip(destination.file())
        && command.name != "repair"
    {
        let file = brownout_report::printable(&file.to_string_lossy());
        writeln!(anstream::stderr(), "{summary}; see {file}").ok();
    }
    Ok(report.if_all_written()?.status())
}

fn start_logging(verbose: bool) {
    let level = if verbose {
        "brownout=debug"
    } else {
        "brownout=warn"
    };
    let mut logger = env_logger::Builder::from_env(env_logger::Env::new().default_filter_or(level));
    logger.format(|out, record| {
        let level = record.level().as_str().to_lowercase();
        writeln!(
            out,
            "{level}: {}",
            brownout_report::printable(&record.args().to_string())
        )
    });
    // A program that embeds the command line may have a logger already.
    logger.try_init().ok();
}
