//! The handlers' reads and writes, which check the gates and are counted by the meter.

use super::handlers::{Execution, Refused};
use crate::AccessKind;
use crate::memory::gates::{IS_FRAM, MAY_READ, MAY_WRITE, SPACE};
use crate::meter::Metering;
use brownout_isa::Width;
use brownout_units::{Address, Span};

/// An access that met a closed gate.
#[derive(Clone, Copy)]
pub(super) struct Refusal {
    pub(super) span: Span,
    pub(super) kind: AccessKind,
    /// The width of each value in the span.
    width: Width,
}

impl Refusal {
    /// The refusal of an access to one value at `address`.
    #[inline(always)]
    pub(super) fn of(address: u32, width: Width, kind: AccessKind) -> Self {
        let span = Span::new(Address(cell(address, width) as u32), width.bytes());
        Self { span, kind, width }
    }

    /// Its bytes or words in the order of access. Only PUSHM writes several values: from the top
    /// down.
    pub(super) fn parts(self) -> impl Iterator<Item = Span> {
        let (value, part) = (self.width.bytes(), self.width.min(Width::Word).bytes());
        (0..self.span.length).step_by(part as usize).map(move |at| {
            let offset = match self.kind {
                AccessKind::Read => at,
                AccessKind::Write => self.span.length - value - (at - at % value) + at % value,
            };
            Span::new(self.span.start.offset(offset.cast_signed()), part)
        })
    }
}

/// The index in `cells` of the byte or word that holds `address`.
#[inline(always)]
pub(super) fn cell(address: u32, width: Width) -> usize {
    (address as usize % SPACE) & if matches!(width, Width::Byte) { !0 } else { !1 }
}

/// Whether `gate` is open for every byte of an access.
#[inline(always)]
pub(super) fn is_open(cells: &[u8; 2 * SPACE], address: u32, width: Width, gate: u8) -> bool {
    let gates = |address| {
        let low = SPACE + cell(address, Width::Word);
        u16::from_le_bytes([cells[low], cells[low + 1]])
    };
    let both = u16::from_le_bytes([gate; 2]);
    match width {
        Width::Byte => cells[SPACE + cell(address, width)] & gate != 0,
        Width::Word => !gates(address) & both == 0,
        Width::Address => !(gates(address) & gates(address + 2)) & both == 0,
    }
}

impl<M: Metering> Execution<'_, '_, M> {
    #[inline(always)]
    pub(super) fn try_gates(
        &mut self,
        span: Span,
        kind: AccessKind,
        width: Width,
    ) -> Result<(), Refused> {
        let mut address = span.start.0;
        while address < span.end().0 {
            if !is_open(self.engine.cells, address, Width::Word, kind.gate()) {
                return self.refuse(Refusal { span, kind, width });
            }
            address += 2;
        }
        Ok(())
    }

    #[inline(always)]
    fn word(&self, index: usize) -> u16 {
        u16::from_le_bytes([self.engine.cells[index], self.engine.cells[index + 1]])
    }

    #[inline(always)]
    fn refuse<T>(&mut self, refusal: Refusal) -> Result<T, Refused> {
        std::hint::cold_path();
        self.engine.refusal = Some(refusal);
        Err(Refused)
    }

    #[inline(always)]
    pub(super) fn load(&mut self, address: u32, width: Width) -> Result<u32, Refused> {
        if !is_open(self.engine.cells, address, width, MAY_READ) {
            return self.refuse(Refusal::of(address, width, AccessKind::Read));
        }
        Ok(self.get(address, width))
    }

    #[inline(always)]
    pub(super) fn store(&mut self, address: u32, width: Width, value: u32) -> Result<(), Refused> {
        if !is_open(self.engine.cells, address, width, MAY_WRITE) {
            return self.refuse(Refusal::of(address, width, AccessKind::Write));
        }
        self.put(address, width, value);
        Ok(())
    }

    #[inline(always)]
    pub(super) fn get(&mut self, address: u32, width: Width) -> u32 {
        let low = self.get_one(cell(address, width), width);
        match width {
            Width::Address => {
                (low | self.get_one(cell(address + 2, width), width) << 16) & width.mask()
            }
            _ => low,
        }
    }

    #[inline(always)]
    fn get_one(&mut self, index: usize, width: Width) -> u32 {
        self.meter.read(
            index as u32,
            self.engine.cells[SPACE + index] & IS_FRAM != 0,
        );
        if matches!(width, Width::Byte) {
            self.engine.cells[index].into()
        } else {
            self.word(index).into()
        }
    }

    #[inline(always)]
    pub(super) fn put(&mut self, address: u32, width: Width, value: u32) {
        self.put_one(cell(address, width), width, value as u16);
        if matches!(width, Width::Address) {
            self.put_one(cell(address + 2, width), width, (value >> 16) as u16);
        }
    }

    #[inline(always)]
    fn put_one(&mut self, index: usize, width: Width, value: u16) {
        self.meter.write(
            index as u32,
            self.engine.cells[SPACE + index] & IS_FRAM != 0,
        );
        match width {
            Width::Byte => self.engine.cells[index] = value as u8,
            _ => [self.engine.cells[index], self.engine.cells[index + 1]] = value.to_le_bytes(),
        }
    }
}
