//! The image as the running program sees it.

use brownout_firmware::{Firmware, Section};
use brownout_isa::{Core, Instruction, Width, decode};
use brownout_units::Address;

pub(crate) const NOP: u16 = 0x4303;

/// Reads firmware by run address, so that code which start-up copies to SRAM is found there.
pub(crate) struct Code<'a> {
    pub(crate) firmware: &'a Firmware,
    pub(crate) core: Core,
    sections: Vec<&'a Section>,
}

impl<'a> Code<'a> {
    pub(crate) fn new(firmware: &'a Firmware, core: Core) -> Self {
        let sections = firmware.sections().iter();
        Self {
            firmware,
            core,
            sections: sections
                .filter(|s| s.has_bytes && !s.span.is_empty())
                .collect(),
        }
    }

    pub(crate) fn section_at(&self, address: Address) -> Option<&'a Section> {
        let after = self.sections.partition_point(|s| s.span.start <= address);
        let section = self.sections[..after].last()?;
        section.span.contains(address).then_some(section)
    }

    fn load_address(&self, address: Address) -> Address {
        self.section_at(address).map_or(address, |section| {
            Address(section.load.0 + (address.0 - section.span.start.0))
        })
    }

    pub(crate) fn word(&self, address: Address) -> Option<u16> {
        self.firmware.word(self.load_address(address))
    }

    pub(crate) fn value(&self, address: Address, width: Width) -> Option<u32> {
        let word = |offset| self.word(address.offset(offset)).map(u32::from);
        match width {
            Width::Byte => self
                .firmware
                .byte(self.load_address(address))
                .map(u32::from),
            Width::Word => word(0),
            Width::Address => Some((word(0)? | word(2)? << 16) & width.mask()),
        }
    }

    /// The instruction at `address`, if the image has all of it and it is legal.
    pub(crate) fn instruction(&self, address: Address) -> Option<Instruction> {
        let mut complete = true;
        let decoded = decode(self.core, address, |at| {
            let word = self.word(at);
            complete &= word.is_some();
            word.unwrap_or_default()
        });
        decoded.ok().filter(|_| complete)
    }

    /// Whether an instruction could start at `address`, as far as the file says.
    pub(crate) fn may_be_code(&self, address: Address) -> bool {
        // GNU ld shortens code without correcting its symbols, so a function can extend past its
        // section.
        let holds_code = |section: &Section| {
            let function = || self.firmware.function_at(address);
            section.executable || function().is_some_and(|f| section.span.contains(f.span.start))
        };
        address.0.is_multiple_of(2)
            && (self.sections.is_empty() || self.section_at(address).is_some_and(holds_code))
            && self.word(address).is_some()
    }

    /// Whether the file marks `address` as a variable. GNU scripts mark even `.rodata` as writable.
    pub(crate) fn is_variable(&self, address: Address) -> bool {
        self.section_at(address)
            .is_some_and(|s| s.writable && !s.executable && !s.name.contains("rodata"))
    }

    pub(crate) fn starts_function(&self, address: Address) -> bool {
        let function = self.firmware.function_at(address);
        function.is_some_and(|function| function.span.start == address)
    }
}
