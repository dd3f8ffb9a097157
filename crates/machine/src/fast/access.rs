//! The handlers' reads and writes, which check the gates and are counted by the meter.

use super::handlers::{Execution, Refused};
use crate::AccessKind;
use crate::memory::gates::{AJAR, IS_FRAM, SPACE};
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
    /// Whether its instruction was being gathered for a runtime. Its earlier accesses have then not
    /// been logged, so this one must not be yet.
    pub(super) is_gathered: bool,
}

impl Refusal {
    /// The refusal of an access to one value at `address`.
    #[inline(always)]
    pub(super) fn of(address: u32, width: Width, kind: AccessKind) -> Self {
        let span = Span::new(Address(cell(address, width) as u32), width.bytes());
        Self {
            span,
            kind,
            width,
            is_gathered: false,
        }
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
    fn may(&self, kind: AccessKind, address: u32, width: Width) -> bool {
        let gate = kind.gate() * if M::GATHERS { AJAR } else { 1 };
        is_open(self.engine.cells, address, width, gate)
    }

    #[inline(always)]
    pub(super) fn try_gates(
        &mut self,
        span: Span,
        kind: AccessKind,
        width: Width,
    ) -> Result<(), Refused> {
        let mut address = span.start.0;
        while address < span.end().0 {
            if !self.may(kind, address, Width::Word) {
                return self.refuse(Refusal {
                    span,
                    kind,
                    width,
                    is_gathered: false,
                });
            }
            address += 2;
        }
        Ok(())
    }

    #[inline(always)]
    fn peek(&self, index: usize, width: Width) -> u16 {
        match width {
            Width::Byte => self.engine.cells[index].into(),
            _ => u16::from_le_bytes([self.engine.cells[index], self.engine.cells[index + 1]]),
        }
    }

    #[inline(always)]
    fn refuse<T>(&mut self, refusal: Refusal) -> Result<T, Refused> {
        std::hint::cold_path();
        self.engine.refusal = Some(Refusal {
            is_gathered: M::GATHERS,
            ..refusal
        });
        Err(Refused)
    }

    #[inline(always)]
    pub(super) fn load(&mut self, address: u32, width: Width) -> Result<u32, Refused> {
        if !self.may(AccessKind::Read, address, width) {
            return self.refuse(Refusal::of(address, width, AccessKind::Read));
        }
        Ok(self.get(address, width))
    }

    #[inline(always)]
    pub(super) fn store(&mut self, address: u32, width: Width, value: u32) -> Result<(), Refused> {
        if !self.may(AccessKind::Write, address, width) {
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
        let value = self.peek(index, width);
        let mut is_fram = self.engine.cells[SPACE + index] & IS_FRAM != 0;
        if M::GATHERS
            && !is_open(
                self.engine.cells,
                index as u32,
                width.min(Width::Word),
                AccessKind::Read.gate(),
            )
        {
            is_fram &=
                self.engine
                    .interception
                    .gather::<M>(AccessKind::Read, (index, width), [value; 2]);
        }
        self.meter.read(index as u32, is_fram);
        value.into()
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
        let mut is_fram = self.engine.cells[SPACE + index] & IS_FRAM != 0;
        if M::GATHERS {
            let values = [self.peek(index, width), value & width.mask() as u16];
            is_fram &=
                self.engine
                    .interception
                    .gather::<M>(AccessKind::Write, (index, width), values);
        } else {
            set(self.engine.cells, index, width, value);
        }
        self.meter.write(index as u32, is_fram);
    }
}

/// Puts a byte or a word in the cells from `index` on.
#[inline(always)]
pub(super) fn set(cells: &mut [u8; 2 * SPACE], index: usize, width: Width, value: u16) {
    match width {
        Width::Byte => cells[index] = value as u8,
        _ => [cells[index], cells[index + 1]] = value.to_le_bytes(),
    }
}
