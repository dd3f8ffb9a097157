//! The services of a host: the system calls of GDB's simulator, and printf through a debugger.
//!
//! They take no cycles. There are no files, so only writing succeeds.

use super::{Event, Simulation};
use crate::End;
use brownout_isa::Register;
use brownout_machine::Hooks;
use brownout_units::Address;
use brownout_world::Port;

pub(super) const RESULT: Register = Register::new(12);
const FAILURE: u32 = 0xffff;

/// The numbers in newlib's `syscall.h`.
const READ: u32 = 4;
const WRITE: u32 = 5;
const GET_PID: u32 = 8;
const KILL: u32 = 9;
const LAST_FILE_CALL: u32 = 10;

/// The debugger's commands.
const CIO_READ: u8 = 0xf2;
const CIO_WRITE: u8 = 0xf3;

impl Simulation {
    pub(super) fn system_call(&mut self, number: u32, hooks: &mut dyn Hooks) -> Event {
        let argument = |n: u8| self.machine.cpu().get(Register::new(12 + n));
        let (data, count) = (Address(argument(1)), argument(2) & 0xffff);
        let result = match number {
            WRITE => self.print(data, count, hooks),
            READ => 0,
            GET_PID => 1,
            KILL => return self.conclude_at_call(End::Abort),
            2..=LAST_FILE_CALL => FAILURE,
            _ => return self.conclude_at_call(End::SystemCall(number)),
        };
        self.return_with([(RESULT, result)])
    }

    /// Serves one request of the debugger's CIO protocol. A request is a length, a command and
    /// eight bytes of parameters, then data. A reply is a length and eight bytes of parameters, the
    /// first two of which are the result.
    pub(super) fn debugger_io(&mut self, buffer: Address, hooks: &mut dyn Hooks) -> Event {
        let mut byte = |offset| self.machine.host_read(buffer.offset(offset), hooks);
        let length = u16::from_le_bytes([byte(0), byte(1)]);
        let result = match byte(2) {
            CIO_WRITE => self.print(buffer.offset(11), length.into(), hooks),
            CIO_READ => 0,
            _ => FAILURE,
        };
        for (offset, byte) in (0..).zip((result << 16).to_le_bytes()) {
            self.machine.host_write(buffer.offset(offset), byte, hooks);
        }
        Event::Paused
    }

    fn print(&mut self, data: Address, count: u32, hooks: &mut dyn Hooks) -> u32 {
        let time = self.time();
        for offset in 0..count.cast_signed() {
            let byte = self.machine.host_read(data.offset(offset), hooks);
            self.state.durable.world.emit(Port::Host, byte, time);
        }
        count
    }
}
