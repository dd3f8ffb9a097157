//! One last save in each charge, when only a reserve is left of it.

use crate::mechanism::{Participation, Privileged};
use crate::placement::Placement;
use crate::{Contents, Mechanism, Plan, Program, Runtime, Volatile};
use brownout_firmware::NameError;
use brownout_machine::Machine;
use brownout_units::{Cycles, Span};

/// The longest instruction is PUSHM.A of sixteen registers. It makes fewer accesses to memory than
/// it takes cycles.
const LONGEST_INSTRUCTION: Cycles = Cycles(34);

/// The most registers that one instruction pushes.
const MOST_REGISTERS: u32 = 16;

/// The mechanism, with the reserve if the strategy gives one.
#[derive(Clone, Copy, Hash)]
pub(crate) struct LowVoltage(pub(crate) Option<Cycles>);

impl Mechanism for LowVoltage {}

impl Privileged for LowVoltage {
    fn prepare(
        &mut self,
        _: &Program,
        placement: &mut Placement,
    ) -> Result<Participation, NameError> {
        placement.low_voltage = Some(*self);
        Ok(Participation::default())
    }
}

impl Plan {
    /// Whether the strategy saves when only a reserve of the charge is left.
    #[inline]
    pub fn keeps_reserve(&self) -> bool {
        self.placement.low_voltage.is_some()
    }

    /// The reserve: how many cycles of the charge are left when the strategy saves.
    pub fn reserve(&self, machine: &Machine, runtime: Option<&Runtime>) -> Option<Cycles> {
        let LowVoltage(given) = self.placement.low_voltage?;
        Some(given.unwrap_or_else(|| self.safe_reserve(machine, runtime)))
    }

    /// The most cycles by which the reserve grows for each cycle of the firmware, with no write
    /// held. A write-back buffer fills like that, and a write takes at least a cycle.
    pub fn reserve_growth(&self) -> u64 {
        self.program().costs().save_entry * u64::from(self.participation.buffers)
    }

    /// Enough for one more instruction and then the largest save.
    pub fn safe_reserve(&self, machine: &Machine, runtime: Option<&Runtime>) -> Cycles {
        // Always allow for one wait state, the usual setting, so that the reserve does not change
        // when the firmware sets it.
        let wait_states = machine.peripherals().wait_states().max(1);
        let instruction = LONGEST_INSTRUCTION * (1 + u64::from(wait_states));
        instruction
            + self.longest_tracking
            + runtime.map_or(Cycles::ZERO, Runtime::longest_save)
            + self.largest_save(machine)
    }

    /// The cycles of the largest save after the next instruction, less what the mechanisms add.
    pub(crate) fn largest_save(&self, machine: &Machine) -> Cycles {
        let mut memory = Vec::new();
        if self.strategy().volatile != Volatile::Changed {
            memory.extend(self.footprint.largest());
            // The same bytes in more pieces take more loops.
            memory.resize(self.footprint.most_pieces(), Span::default());
        }
        let contents = Contents {
            registers: Contents::ALL_REGISTERS,
            memory,
            // The next instruction can bring two more peripheral words into use.
            peripheral_words: self.peripheral_words(machine) + 2,
        };
        self.price(&contents, false).save
    }

    /// The most that the built-in mechanisms add to one instruction and to the save after it.
    pub(crate) fn find_longest_tracking(&self) -> Cycles {
        let (strategy, costs) = (self.strategy(), self.program().costs());
        let looks = strategy.when.below.is_some() || strategy.when.looks_ahead();
        let voltage_check = costs.voltage_check * u64::from(looks);
        if !self.keeps_reserve() || !strategy.tracks() {
            return Cycles(voltage_check);
        }
        let functions = self.program().functions();
        let blocks = functions.iter().flat_map(|function| &function.blocks);
        let stacked = blocks
            .flat_map(|block| &block.steps)
            .map(|step| step.instruction.stacked().len() as u32);
        let registers = u64::from(match self.analysis.unresolved().is_empty() {
            true => stacked.fold(3, u32::max),
            false => MOST_REGISTERS,
        });
        let each_write = costs.lookup + costs.log_entry + costs.save_entry + costs.copy;
        let writes = 2 * registers * u64::from(self.sees_writes() || strategy.when.cuts);
        let spills = (registers + 1) * u64::from(self.spilling.is_some());
        Cycles(voltage_check + each_write * writes + (costs.spill + costs.reload) * spills)
    }
}
