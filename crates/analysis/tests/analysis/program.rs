//! A program under test, with its analysis.

use crate::assemble::{Labels, ORIGIN, assemble, with_symbols};
use brownout_analysis::{Analysis, Assumptions, Function};
use brownout_firmware::Firmware;
use brownout_isa::{Core, Register, RegisterSet};
use brownout_units::{Address, Span};

const SYSTEM_CALLS: Span = Span::new(Address(0x180), 0x40);
const EXIT_CALL: Address = Address(0x181);

/// Whether SR must be saved at `pc`: a flag is live, or GIE or a sleep bit can be set.
pub fn needs_status(analysis: &Analysis, pc: Address) -> bool {
    analysis.live_at(pc).intersects(RegisterSet::FLAGS) || analysis.control_bits_at(pc)
}

pub struct Program {
    pub firmware: Firmware,
    pub analysis: Analysis,
    labels: Labels,
}

impl Program {
    /// Assembles `source`, after an instruction that sets SP.
    pub fn new(source: &str) -> Self {
        let (elf, labels) = assemble(ORIGIN, &format!("start: mov #0x2400, sp; {source}"));
        Self::of(with_symbols(elf, &labels).firmware(), labels)
    }

    /// The same with no symbols at all.
    pub fn stripped(source: &str) -> Self {
        let (elf, labels) = assemble(ORIGIN, &format!("mov #0x2400, sp; {source}"));
        Self::of(elf.firmware(), labels)
    }

    pub fn of(firmware: Firmware, labels: Labels) -> Self {
        let names = ["exit", "_exit", "C$$EXIT"];
        let symbols = names
            .iter()
            .filter_map(|name| firmware.symbol(name))
            .map(|symbol| symbol.address);
        let ends = symbols
            .chain(labels.get("exit").copied().map(Address))
            .chain([EXIT_CALL]);
        let assumptions = Assumptions {
            vectors: Span::new(Address(0xff90), 0x70),
            ends: ends.map(|end| (end, Some(Register::new(12)))).collect(),
            host_calls: SYSTEM_CALLS,
            entries: Vec::new(),
        };
        let analysis = Analysis::new(&firmware, Core::CpuxV2, &assumptions);
        Self {
            firmware,
            analysis,
            labels,
        }
    }

    pub fn at(&self, label: &str) -> Address {
        Address(self.labels[label])
    }

    /// The names of what is live at a label.
    pub fn live(&self, label: &str) -> String {
        self.analysis.live_at(self.at(label)).to_string()
    }

    pub fn expects(&self, from: &str, to: &str) -> bool {
        self.analysis.expects_edge(self.at(from), self.at(to))
    }

    pub fn function(&self, label: &str) -> Function {
        let mut functions = self.analysis.functions(&self.firmware).into_iter();
        functions
            .find(|function| function.address == self.at(label))
            .expect(label)
    }
}
