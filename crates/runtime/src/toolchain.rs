//! What the symbols of each toolchain tell of a firmware.

use brownout_firmware::Firmware;
use brownout_units::Address;

fn first_symbol(firmware: &Firmware, names: &[&str]) -> Option<Address> {
    names
        .iter()
        .find_map(|name| Some(firmware.symbol(name)?.address))
}

/// The top of the stack, by the symbol that GCC, TI's compiler or Rust gives it.
pub(crate) fn stack_top(firmware: &Firmware) -> Option<Address> {
    first_symbol(firmware, &["__stack", "__STACK_END", "_stack_start"])
}

pub(crate) fn heap_start(firmware: &Firmware) -> Option<Address> {
    first_symbol(firmware, &["__heap_start__", "end", "_end"])
}

pub(crate) fn sbrk(firmware: &Firmware) -> Option<Address> {
    first_symbol(firmware, &["_sbrk", "sbrk"])
}

/// The addresses from which a stack or a heap grows into memory that no section claims.
pub fn growth_points(firmware: &Firmware) -> impl Iterator<Item = Address> {
    stack_top(firmware).into_iter().chain(heap_start(firmware))
}

/// Whether the old mspgcc built it, whose start-up code alone has this symbol.
pub fn is_from_mspgcc(firmware: &Firmware) -> bool {
    firmware.symbol("__stop_progExec__").is_some()
}
