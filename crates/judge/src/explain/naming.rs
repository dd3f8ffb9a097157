//! Groups hazards by their instructions and their variable, and gives each group a name and a kind.

use super::hazards::Hazard;
use super::heap;
use crate::finding::{Finding, Kind, Location};
use crate::judge::Judge;
use brownout_units::{Address, Span};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::sync::OnceLock;

/// The hazards of one read and one write on one variable.
pub(crate) struct Group {
    /// The first hazard that saw a changed value, or else simply the first.
    pub(crate) first: Hazard,
    /// The whole variable or, for memory outside any variable, the bytes that were read.
    pub(crate) extent: Vec<Span>,
    instances: u64,
}

/// Names and classifies addresses: variable, stack or heap.
pub struct Namer<'a> {
    judge: &'a Judge,
    heap: OnceLock<BTreeSet<Span>>,
}

impl<'a> Namer<'a> {
    /// A namer for the firmware of `judge`.
    pub fn new(judge: &'a Judge) -> Self {
        Self {
            judge,
            heap: OnceLock::new(),
        }
    }

    /// The whole of the static variable that holds `address`.
    fn variable(&self, address: Address) -> Option<Span> {
        let variable = self.judge.setup.firmware().variable_holding(address);
        variable.map(|variable| variable.span)
    }

    pub(crate) fn group(&self, hazards: &[Hazard]) -> Vec<Group> {
        let mut groups: Vec<Group> = Vec::new();
        let mut index = FxHashMap::default();
        for hazard in hazards {
            let variable = self.variable(hazard.span.start);
            let origin = |pc| Location::of(self.judge.setup.firmware(), pc).origin();
            let at = *index
                .entry((origin(hazard.read), hazard.write.map(origin), variable))
                .or_insert_with(|| {
                    groups.push(Group {
                        first: hazard.clone(),
                        extent: variable.into_iter().collect(),
                        instances: 0,
                    });
                    groups.len() - 1
                });
            let group = &mut groups[at];
            group.instances += hazard.instances;
            group
                .extent
                .extend(variable.is_none().then_some(hazard.span));
            if hazard.saw_change()
                && (!group.first.saw_change() || hazard.failures < group.first.failures)
            {
                group.first = hazard.clone();
            }
        }
        groups
    }

    pub(crate) fn finding(&self, group: &Group) -> Finding {
        Finding {
            instances: group.instances,
            ..self.describe(&group.first)
        }
    }

    pub(crate) fn describe(&self, hazard: &Hazard) -> Finding {
        let firmware = self.judge.setup.firmware();
        let locate = |pc| Location::of(firmware, pc);
        let address = hazard.span.start;
        Finding {
            variable: firmware.variable_at(address),
            address: Some(address),
            read: Some(locate(hazard.read)),
            write: hazard.write.map(locate),
            checkpoint: hazard.checkpoint.map(locate),
            right_value: hazard.right,
            actual_value: Some(hazard.actual),
            instances: hazard.instances,
            ..Finding::new(match hazard.write {
                Some(write) => self.kind(address, write, hazard.sp),
                None => Kind::LostVolatile,
            })
        }
    }

    /// The kind of a hazard on the non-volatile `address`. `write` is the instruction that changed
    /// it, and `sp` is SP at the read.
    pub(crate) fn kind(&self, address: Address, write: Address, sp: Address) -> Kind {
        let firmware = self.judge.setup.firmware();
        let in_section = |at| {
            firmware
                .sections()
                .iter()
                .any(|section| section.name != ".stack" && section.span.contains(at))
        };
        // A push writes below SP, by as much as sixteen wide registers.
        let is_stack = address.0 + 64 >= sp.0
            && !self.judge.setup.layout().is_volatile(sp.offset(-2))
            && (!in_section(address)
                || self
                    .variable(sp)
                    .is_some_and(|stack| stack.contains(address)));
        let by_allocator = || {
            firmware
                .function_at(write)
                .is_some_and(|function| heap::is_allocator(&function.name))
        };
        let in_block = || {
            self.heap
                .get_or_init(|| heap::blocks(self.judge))
                .iter()
                .any(|block| block.contains(address))
        };
        if is_stack {
            Kind::StackFrame
        } else if by_allocator() || in_block() {
            Kind::Heap
        } else {
            Kind::Data
        }
    }
}
