//! Instructions at their addresses, with names.

use brownout_isa::{Instruction, Unencodable, encode};
use brownout_units::{Address, Span};

pub(crate) struct Listing {
    start: Address,
    end: Address,
    code: Vec<(Address, Instruction)>,
    labels: Vec<(String, Address)>,
}

pub(crate) fn size_of(code: &[Instruction]) -> i32 {
    code.iter()
        .map(Instruction::size)
        .sum::<u32>()
        .cast_signed()
}

impl Listing {
    pub(crate) fn at(start: Address) -> Self {
        Self {
            start,
            end: start,
            code: Vec::new(),
            labels: Vec::new(),
        }
    }

    /// Where the next instruction goes.
    pub(crate) fn here(&self) -> Address {
        self.end
    }

    pub(crate) fn span(&self) -> Span {
        Span::between(self.start, self.end)
    }

    /// Begins a function, which lasts until the next one.
    pub(crate) fn function(&mut self, name: String) -> Address {
        self.labels.push((name, self.end));
        self.end
    }

    pub(crate) fn add(&mut self, code: impl IntoIterator<Item = Instruction>) {
        for instruction in code {
            self.code.push((self.end, instruction));
            self.end = instruction.after(self.end);
        }
    }

    pub(crate) fn functions(&self) -> Vec<(String, Span)> {
        let ends = self
            .labels
            .iter()
            .skip(1)
            .map(|&(_, at)| at)
            .chain([self.end]);
        let spans = self.labels.iter().zip(ends);
        spans
            .map(|((name, start), end)| (name.clone(), Span::between(*start, end)))
            .collect()
    }

    pub(crate) fn bytes(&self) -> Result<Vec<u8>, Unencodable> {
        let mut bytes = Vec::new();
        for (address, instruction) in &self.code {
            bytes.extend(
                encode(instruction, *address)?
                    .iter()
                    .flat_map(|word| word.to_le_bytes()),
            );
        }
        Ok(bytes)
    }
}
