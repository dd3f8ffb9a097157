//! The MSP430, as GDB describes it.

/// GDB takes sixteen registers of 32 bits from MSP430 and MSP430X alike, and tells the two apart by
/// the ELF file.
pub(super) enum Msp430 {}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Registers(pub [u32; 16]);

impl gdbstub::arch::Arch for Msp430 {
    type Usize = u32;
    type Registers = Registers;
    type BreakpointKind = usize;
    type RegId = ();
}

impl gdbstub::arch::Registers for Registers {
    type ProgramCounter = u32;

    fn pc(&self) -> u32 {
        self.0[0]
    }

    fn gdb_serialize(&self, write: impl FnMut(Option<u8>)) {
        let bytes = self.0.iter().flat_map(|value| value.to_le_bytes());
        bytes.map(Some).for_each(write);
    }

    fn gdb_deserialize(&mut self, bytes: &[u8]) -> Result<(), ()> {
        let values: [[u8; 4]; 16] = bytes.as_chunks().0.try_into().map_err(drop)?;
        self.0 = values.map(u32::from_le_bytes);
        Ok(())
    }
}
