//! Which registers go to their slots in FRAM, and after which instructions.

use crate::placement::Placement;
use crate::{Spill, Strategy};
use brownout_analysis::{Analysis, Cut};
use brownout_firmware::{Firmware, NameError};
use brownout_isa::RegisterSet;
use brownout_units::{Address, Span};
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) struct Spilling {
    /// The registers that have slots.
    pub(crate) registers: RegisterSet,
    /// The code whose checkpoints rely on slots: all that is in `only`, if there is any, and not in
    /// `except`.
    only: Vec<Span>,
    except: Vec<Span>,
    stores: FxHashMap<Address, RegisterSet>,
}

fn functions(names: &[String], firmware: &Firmware) -> Result<Vec<Span>, NameError> {
    let mut spans = Vec::new();
    for name in names {
        let extent = |at| {
            firmware
                .function_at(at)
                .map_or(Span::new(at, 1), |function| function.span)
        };
        spans.extend(firmware.code_named(name)?.into_iter().map(extent));
    }
    Ok(spans)
}

impl Spilling {
    pub(crate) fn new(
        strategy: &Strategy,
        firmware: &Firmware,
        analysis: &Analysis,
        placement: &Placement,
    ) -> Result<Self, NameError> {
        let choice: &Spill = &strategy.spill;
        let mut spilling = Self {
            registers: choice.chosen_registers(),
            only: functions(&choice.functions, firmware)?,
            except: functions(&choice.except_functions, firmware)?,
            stores: FxHashMap::default(),
        };
        let sites: FxHashSet<Address> = placement.addresses().into_iter().collect();
        let is_anywhere = strategy.is_anywhere() && !strategy.when.looks_ahead();
        let spills = analysis.spills(|cut| match cut {
            Cut::Before(at) if is_anywhere || sites.contains(&at) => spilling.left_to_slots(at),
            Cut::Inside(at) if placement.splits.contains(&at) => spilling.registers,
            _ => RegisterSet::EMPTY,
        });
        spilling.stores.extend(spills.stores);
        Ok(spilling)
    }

    /// The registers that a checkpoint before `pc` does not hold itself.
    pub(crate) fn left_to_slots(&self, pc: Address) -> RegisterSet {
        let has = |spans: &[Span]| spans.iter().any(|span| span.contains(pc));
        match (self.only.is_empty() || has(&self.only)) && !has(&self.except) {
            true => self.registers,
            false => RegisterSet::EMPTY,
        }
    }

    /// The registers to spill after the instruction or host call at `pc`, which writes the
    /// registers in `defines`.
    pub(crate) fn after(
        &self,
        pc: Address,
        defines: RegisterSet,
        analysis: &Analysis,
    ) -> RegisterSet {
        match self.stores.get(&pc) {
            Some(&stores) => stores,
            None if analysis.reaches(pc) => RegisterSet::EMPTY,
            None => defines & self.registers,
        }
    }
}
