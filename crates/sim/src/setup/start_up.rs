//! Start-up code that drops what `main` returns, which is the program's real exit code.
//!
//! TI's start-up code calls `exit(1)` or `abort` after `main`, and hand-written code often spins.

use super::convention::argument_registers;
use brownout_device::Device;
use brownout_firmware::Firmware;
use brownout_isa::{Flow, Operand, RESET_VECTOR, Register, decode};
use brownout_units::Address;

/// The call to `main` is looked for within this many instructions of the reset vector.
const LONGEST_START_UP: usize = 128;

/// What follows the call to `main`, with the address that it returns to.
pub(super) enum AfterMain {
    /// An exit that is not passed the result of `main`.
    Exit(Address),
    /// A jump to itself.
    Spin(Address),
}

/// The register with the result of `main`, unless that is `void`.
pub(crate) fn status(firmware: &Firmware) -> Option<Register> {
    let is_void = firmware.result_size(firmware.symbol("main")?.address) == Some(0);
    (!is_void).then(|| argument_registers(firmware)[0])
}

/// Where `main` returns to, if its result is dropped there. `is_end` says where a program ends, and
/// `takes_status` where it does so with an exit code.
pub(super) fn after_main(
    firmware: &Firmware,
    device: &Device,
    is_end: &dyn Fn(Address) -> bool,
    takes_status: &dyn Fn(Address) -> bool,
) -> Option<AfterMain> {
    let at = |pc| {
        firmware.word(pc)?;
        Some((
            pc,
            decode(device.core, pc, |at| firmware.word(at).unwrap_or(0)).ok()?,
        ))
    };
    let from = |pc| std::iter::successors(at(pc), |(pc, it)| at(it.after(*pc)));
    let main = firmware.symbol("main")?.address;
    let mut start_up = from(Address(firmware.word(RESET_VECTOR)?.into())).take(LONGEST_START_UP);
    let (pc, call) = start_up.find(|(_, it)| it.flow() == Flow::Call(main))?;
    let (back, result) = (
        call.after(pc),
        Operand::Register(argument_registers(firmware)[0]),
    );
    let mut is_dropped = false;
    for (pc, instruction) in from(back) {
        match instruction.flow() {
            _ if is_end(pc) => return is_dropped.then_some(AfterMain::Exit(back)),
            Flow::Jump(to) if to == back && pc == back => return Some(AfterMain::Spin(back)),
            Flow::Call(to) | Flow::Jump(to) if is_end(to) => {
                return (is_dropped || !takes_status(to)).then_some(AfterMain::Exit(back));
            }
            Flow::Next if instruction.written() == Some(result) && !is_dropped => {
                is_dropped = instruction.operands().filter(|&it| it == result).count() == 1;
                is_dropped.then_some(())?;
            }
            _ => return None,
        }
    }
    None
}
