//! The charge that a low-voltage strategy keeps back for its last save.

use crate::{Books, Contents, Plan, Volatile};
use brownout_firmware::Firmware;
use brownout_machine::Machine;
use brownout_units::{Cycles, Span};

/// PUSHM.A of sixteen registers. It makes fewer accesses to memory than it takes cycles.
const LONGEST_INSTRUCTION: Cycles = Cycles(34);

/// The registers that it pushes.
const MOST_REGISTERS: u32 = 16;

impl Plan {
    /// The charge at which a low-voltage strategy saves; nothing for the others.
    pub fn reserve(&self, machine: &Machine, books: Option<&Books>) -> Option<Cycles> {
        let when = &self.strategy.when;
        when.low_voltage.then(|| {
            when.reserve
                .unwrap_or_else(|| self.safe_reserve(machine, books))
        })
    }

    /// Enough for one more instruction and then the largest save.
    pub fn safe_reserve(&self, machine: &Machine, books: Option<&Books>) -> Cycles {
        let mut memory = Vec::new();
        if self.strategy.volatile != Volatile::Changed {
            memory.extend(self.footprint.largest());
            // The same bytes in more pieces take more loops.
            memory.resize(self.footprint.most_pieces(), Span::default());
        }
        let contents = Contents {
            registers: Contents::ALL_REGISTERS,
            memory,
            // That instruction can bring two more words into use.
            peripheral_words: self.peripheral_words(machine) + 2,
        };
        let listing = self.tariff.save_entry * books.map_or(0, Books::most_entries);
        // There is always room for one wait state, the usual setting, so that setting it moves nothing.
        let wait_states = machine.peripherals().wait_states().max(1);
        let instruction = LONGEST_INSTRUCTION * (1 + u64::from(wait_states));
        instruction + self.longest_tracking + listing + self.price(&contents, false).save
    }

    /// The most that the runtime adds to one instruction and to the save after it.
    pub(super) fn find_longest_tracking(&self, firmware: &Firmware) -> Cycles {
        let (strategy, tariff) = (&self.strategy, &self.tariff);
        let voltage_check = tariff.voltage_check * u64::from(strategy.when.below.is_some());
        if !strategy.when.low_voltage || !strategy.keeps_books() {
            return voltage_check;
        }
        let functions = self.analysis.functions(firmware);
        let blocks = functions.iter().flat_map(|function| &function.blocks);
        let stacked = blocks
            .flat_map(|block| &block.steps)
            .map(|step| step.instruction.stacked().len() as u32);
        let registers = u64::from(match self.analysis.unresolved().is_empty() {
            true => stacked.fold(3, u32::max),
            false => MOST_REGISTERS,
        });
        let each_write = tariff.lookup + tariff.log_entry + tariff.save_entry + tariff.copy;
        let writes = 2 * registers * u64::from(strategy.sees_stores() || strategy.when.cuts);
        let spills = (registers + 1) * u64::from(self.spilling.is_some());
        voltage_check + each_write * writes + (tariff.spill + tariff.reload) * spills
    }
}
