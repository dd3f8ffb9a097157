//! One connection: runs until something stops the run or GDB interrupts, and says which.

use super::target::Board;
use crate::Error;
use brownout_report::printable;
use brownout_study::Outcome;
use brownout_study::debug::{Debugger, Halt, Trigger};
use brownout_units::Address;
use gdbstub::common::Signal;
use gdbstub::conn::ConnectionExt;
use gdbstub::stub::run_blocking::{BlockingEventLoop, Event, WaitForStopReasonError};
use gdbstub::stub::{GdbStub, SingleThreadStopReason};
use gdbstub::target::ext::breakpoints::WatchKind;
use std::convert::Infallible;
use std::io::{self, Write};
use std::net::TcpStream;

type Stop = SingleThreadStopReason<u32>;

/// Serves GDB until it disconnects or the run ends. What the firmware prints goes to `console`.
pub(super) fn serve(
    debugger: &mut Debugger,
    connection: TcpStream,
    console: &mut dyn Write,
) -> Result<(), Error> {
    let mut board = Board {
        debugger,
        is_stepping: false,
        console,
        shown: 0,
    };
    match GdbStub::new(connection).run_blocking::<Board>(&mut board) {
        Err(error) if !error.is_connection_error() => Err(Error::new(format!(
            "what connected does not speak GDB's protocol for the MSP430: {error}; connect with msp430-elf-gdb"
        ))),
        _ => Ok(()),
    }
}

fn stop(halt: Halt) -> Stop {
    let signal = |outcome| match outcome {
        Outcome::Fault => Signal::SIGSEGV,
        _ => Signal::SIGXCPU,
    };
    match halt {
        Halt::Stepped => Stop::DoneStep,
        Halt::Breakpoint => Stop::SwBreak(()),
        Halt::Watchpoint(trigger, Address(addr)) => {
            let kind = match trigger {
                Trigger::Read => WatchKind::Read,
                Trigger::Write => WatchKind::Write,
                Trigger::Access => WatchKind::ReadWrite,
            };
            Stop::Watch {
                tid: (),
                kind,
                addr,
            }
        }
        Halt::Failure => Stop::Signal(Signal::SIGPWR),
        Halt::Stuck(outcome) => Stop::Signal(signal(outcome)),
        Halt::Ended(Outcome::Completed, code) => Stop::Exited(code.unwrap_or(0) as u8),
        Halt::Ended(outcome, _) => Stop::Terminated(signal(outcome)),
    }
}

impl Board<'_> {
    fn show_output(&mut self) {
        let printed = self.debugger.printed(&mut self.shown);
        let text = String::from_utf8_lossy(&printed).replace('\r', "");
        let lines: Vec<_> = text.split('\n').map(printable).collect();
        // A closed console is no reason to end the session.
        self.console.write_all(lines.join("\n").as_bytes()).ok();
        self.console.flush().ok();
    }
}

impl<'a> BlockingEventLoop for Board<'a> {
    type Target = Self;
    type Connection = TcpStream;
    type StopReason = Stop;

    fn wait_for_stop_reason(
        board: &mut Self,
        connection: &mut TcpStream,
    ) -> Result<Event<Stop>, WaitForStopReasonError<Infallible, io::Error>> {
        loop {
            let halt = board.debugger.proceed(board.is_stepping);
            board.show_output();
            if let Some(halt) = halt {
                return Ok(Event::TargetStopped(stop(halt)));
            }
            let waiting = ConnectionExt::peek(connection);
            if waiting
                .map_err(WaitForStopReasonError::Connection)?
                .is_some()
            {
                let byte = connection
                    .read()
                    .map_err(WaitForStopReasonError::Connection)?;
                return Ok(Event::IncomingData(byte));
            }
        }
    }

    fn on_interrupt(_: &mut Self) -> Result<Option<Stop>, Infallible> {
        Ok(Some(Stop::Signal(Signal::SIGINT)))
    }
}
