//! Which registers carry a function's arguments and its result.

use super::Setup;
use brownout_firmware::Firmware;
use brownout_isa::Register;
use brownout_runtime::is_from_mspgcc;

/// The argument registers, in order. mspgcc counts down from r15, and all other compilers count up
/// from r12.
pub(super) fn argument_registers(firmware: &Firmware) -> [Register; 4] {
    let numbers = if is_from_mspgcc(firmware) {
        [15, 14, 13, 12]
    } else {
        [12, 13, 14, 15]
    };
    numbers.map(Register::new)
}

impl Setup {
    /// The registers of a function's arguments, in order.
    pub fn argument_registers(&self) -> [Register; 4] {
        argument_registers(self.firmware())
    }

    /// The registers of a function's result, the low word's first.
    pub fn result_registers(&self, is_long: bool) -> impl Iterator<Item = Register> + use<> {
        let mut registers = self.argument_registers()[..1 + usize::from(is_long)].to_vec();
        registers.sort_by_key(|register| register.index());
        registers.into_iter()
    }
}
