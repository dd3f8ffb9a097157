//! The features that one firmware needs in the runtime's code.

use crate::footprint::Footprint;
use brownout_analysis::Analysis;
use brownout_device::Device;
use brownout_isa::{Instruction, Operand, Width};
use brownout_units::Address;

/// The choices that hold for every save and restore of one firmware.
#[derive(Clone, Copy, Debug)]
pub struct Variant {
    /// The width at which SP and r4 to r15 are saved. Only `Address` takes an MSP430X.
    pub width: Width,
    /// Whether interrupts can be enabled at a checkpoint.
    pub interrupts: bool,
    /// Whether the stack is left out of a save, so that a call's return address needs a copy.
    pub omits_stack: bool,
    /// Whether that address has 20 bits.
    pub returns_far: bool,
    /// The register that can protect FRAM against the runtime's writes, if one can.
    pub guard: Option<Address>,
}

impl Variant {
    /// The variant before the checkpoints are placed. [`Self::fit`] completes it.
    pub(crate) fn new(device: &Device, analysis: &Analysis, footprint: &Footprint) -> Self {
        let named = |name| {
            Some(
                device
                    .registers()
                    .find(|register| register.name == name)?
                    .address,
            )
        };
        // The FR2xx family starts with FRAM protected. An MPU is off until the firmware turns it
        // on, so it matters only if the code names its address.
        let is_used = |&register: &Address| {
            let names_it = |operand: Operand| {
                operand.address() == Some(register) || operand == Operand::Immediate(register.0)
            };
            !analysis
                .addresses_where(|instruction: &Instruction| instruction.operands().any(names_it))
                .is_empty()
        };
        Self {
            width: match analysis.uses_extended() {
                true => device.core.register_width(),
                false => Width::Word,
            },
            interrupts: false,
            omits_stack: footprint.omits_stack(),
            returns_far: false,
            guard: named("SYSCFG0").or_else(|| named("MPUCTL0").filter(is_used)),
        }
    }

    /// Completes the variant for checkpoints at `sites`, or before any instruction if `anywhere`.
    pub(crate) fn fit(&mut self, anywhere: bool, sites: &[Address], analysis: &Analysis) {
        self.interrupts = anywhere || sites.iter().any(|&site| analysis.control_bits_at(site));
        self.returns_far = sites.iter().any(|&site| analysis.returns_far(site));
    }
}
