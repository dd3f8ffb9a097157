//! `debug`: a GDB server on loopback.

mod arch;
mod monitor;
mod session;
mod target;

use crate::command::Command;
use crate::config::{Group, Key, One};
use crate::setup::{self, Setup};
use crate::{Config, Error, Format, Report};
use brownout_report::Subject;
use brownout_study::debug::{Debugger, Ending};
use std::io::Write;
use std::net::{Ipv4Addr, TcpListener};

const PORT: Key<One<u16>> = Key::count(
    "port",
    "N",
    "The TCP port on 127.0.0.1 that GDB connects to; 0 takes any that is free",
)
.default("2000");

pub(super) const COMMAND: Command = Command {
    name: "debug",
    about: "Debug the firmware with GDB, across power failures",
    examples: &[
        "brownout debug app.elf --power at:91",
        "brownout debug app.elf --power constant:100uW --port 3333",
    ],
    groups: &[
        setup::REPLAYED,
        &[&Group {
            heading: "Server",
            keys: &[&PORT],
        }],
    ],
    formats: &[Format::Text, Format::Json],
    execute,
};

fn execute(config: &Config, console: &mut dyn Write) -> Result<Report, Error> {
    let port =
        (config.value(&PORT)).map_err(|_| config.refuse(&PORT, "give a port from 0 to 65535"))?;
    let (
        Setup {
            options, subject, ..
        },
        scenario,
        notes,
    ) = super::run::scripted(config, &COMMAND.groups())?;
    notes.iter().for_each(|note| log::warn!("{note}"));
    let mut debugger = Debugger::new(&options, &scenario).map_err(setup::refuse)?;

    // The protocol has no authentication, so no other machine may reach it.
    let unusable = |error| {
        let problem =
            format!("cannot listen on 127.0.0.1:{port}: {error}; --port 0 takes any free port");
        config.refuse(&PORT, problem)
    };
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(unusable)?;
    let address = listener.local_addr().map_err(unusable)?;
    // A closed console is no error, since GDB can connect anyway.
    writeln!(console, "waiting for GDB: target remote {address}").ok();
    console.flush().ok();
    let (connection, _) = listener.accept().map_err(unusable)?;
    drop(listener);

    session::serve(&mut debugger, connection, console)?;
    let ending = debugger.ending();
    Ok(Report::about(subject, ending.standing(), ending, render))
}

fn render(ending: &Ending, subject: &Subject, format: Format) -> Option<String> {
    (format == Format::Text).then(|| brownout_report::debug::text(ending, subject))
}
