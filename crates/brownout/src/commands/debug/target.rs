//! What GDB can read, change and ask for in a run.

use super::arch::{Msp430, Registers};
use super::monitor;
use brownout_study::debug::{Debugger, Trigger};
use brownout_units::{Address, Span};
use gdbstub::common::Signal;
use gdbstub::target::ext::base::{BaseOps, singlethread as single};
use gdbstub::target::ext::breakpoints::{self, WatchKind};
use gdbstub::target::ext::monitor_cmd::{ConsoleOutput, MonitorCmd, MonitorCmdOps};
use gdbstub::target::{Target, TargetError, TargetResult};
use std::convert::Infallible;
use std::io::Write;

pub(super) struct Board<'a> {
    pub debugger: &'a mut Debugger,
    pub is_stepping: bool,
    pub console: &'a mut dyn Write,
    /// The bytes of output that the console has shown.
    pub shown: u64,
}

fn watchpoint(start: u32, length: u32, kind: WatchKind) -> (Span, Trigger) {
    let trigger = match kind {
        WatchKind::Read => Trigger::Read,
        WatchKind::Write => Trigger::Write,
        WatchKind::ReadWrite => Trigger::Access,
    };
    let [start, length] = [start, length].map(|number| number.min(Address::SPACE));
    (Span::new(Address(start), length), trigger)
}

/// Removes one `item`, and says whether there was one.
fn remove<T: PartialEq>(items: &mut Vec<T>, item: T) -> bool {
    let index = items.iter().position(|other| *other == item);
    index.map(|index| items.remove(index)).is_some()
}

impl Target for Board<'_> {
    type Arch = Msp430;
    type Error = Infallible;

    fn base_ops(&mut self) -> BaseOps<'_, Msp430, Infallible> {
        BaseOps::SingleThread(self)
    }

    fn support_breakpoints(&mut self) -> Option<breakpoints::BreakpointsOps<'_, Self>> {
        Some(self)
    }

    fn support_monitor_cmd(&mut self) -> Option<MonitorCmdOps<'_, Self>> {
        Some(self)
    }
}

impl single::SingleThreadBase for Board<'_> {
    fn read_registers(&mut self, registers: &mut Registers) -> TargetResult<(), Self> {
        registers.0 = self.debugger.registers();
        Ok(())
    }

    fn write_registers(&mut self, registers: &Registers) -> TargetResult<(), Self> {
        self.debugger.set_registers(registers.0);
        Ok(())
    }

    fn read_addrs(&mut self, start: u32, bytes: &mut [u8]) -> TargetResult<usize, Self> {
        let found = (start..=u32::MAX).map_while(|at| self.debugger.peek(Address(at)));
        match bytes
            .iter_mut()
            .zip(found)
            .map(|(to, byte)| *to = byte)
            .count()
        {
            0 => Err(TargetError::NonFatal),
            count => Ok(count),
        }
    }

    fn write_addrs(&mut self, start: u32, bytes: &[u8]) -> TargetResult<(), Self> {
        let is_written = self.debugger.poke(Address(start), bytes);
        is_written.then_some(()).ok_or(TargetError::NonFatal)
    }

    fn support_resume(&mut self) -> Option<single::SingleThreadResumeOps<'_, Self>> {
        Some(self)
    }
}

impl single::SingleThreadResume for Board<'_> {
    fn resume(&mut self, _: Option<Signal>) -> Result<(), Infallible> {
        self.is_stepping = false;
        Ok(())
    }

    fn support_single_step(&mut self) -> Option<single::SingleThreadSingleStepOps<'_, Self>> {
        Some(self)
    }
}

impl single::SingleThreadSingleStep for Board<'_> {
    fn step(&mut self, _: Option<Signal>) -> Result<(), Infallible> {
        self.is_stepping = true;
        Ok(())
    }
}

impl breakpoints::Breakpoints for Board<'_> {
    fn support_sw_breakpoint(&mut self) -> Option<breakpoints::SwBreakpointOps<'_, Self>> {
        Some(self)
    }

    fn support_hw_breakpoint(&mut self) -> Option<breakpoints::HwBreakpointOps<'_, Self>> {
        Some(self)
    }

    fn support_hw_watchpoint(&mut self) -> Option<breakpoints::HwWatchpointOps<'_, Self>> {
        Some(self)
    }
}

impl breakpoints::SwBreakpoint for Board<'_> {
    fn add_sw_breakpoint(&mut self, at: u32, _: usize) -> TargetResult<bool, Self> {
        self.debugger.breakpoints.push(Address(at));
        Ok(true)
    }

    fn remove_sw_breakpoint(&mut self, at: u32, _: usize) -> TargetResult<bool, Self> {
        Ok(remove(&mut self.debugger.breakpoints, Address(at)))
    }
}

impl breakpoints::HwBreakpoint for Board<'_> {
    fn add_hw_breakpoint(&mut self, at: u32, kind: usize) -> TargetResult<bool, Self> {
        breakpoints::SwBreakpoint::add_sw_breakpoint(self, at, kind)
    }

    fn remove_hw_breakpoint(&mut self, at: u32, kind: usize) -> TargetResult<bool, Self> {
        breakpoints::SwBreakpoint::remove_sw_breakpoint(self, at, kind)
    }
}

impl breakpoints::HwWatchpoint for Board<'_> {
    fn add_hw_watchpoint(
        &mut self,
        at: u32,
        length: u32,
        kind: WatchKind,
    ) -> TargetResult<bool, Self> {
        self.debugger.watchpoints.push(watchpoint(at, length, kind));
        Ok(true)
    }

    fn remove_hw_watchpoint(
        &mut self,
        at: u32,
        length: u32,
        kind: WatchKind,
    ) -> TargetResult<bool, Self> {
        let unwanted = watchpoint(at, length, kind);
        Ok(remove(&mut self.debugger.watchpoints, unwanted))
    }
}

impl MonitorCmd for Board<'_> {
    fn handle_monitor_cmd(
        &mut self,
        line: &[u8],
        mut out: ConsoleOutput<'_>,
    ) -> Result<(), Infallible> {
        let answer = monitor::execute(self.debugger, &String::from_utf8_lossy(line));
        out.write_raw(format!("{answer}\n").as_bytes());
        Ok(())
    }
}
