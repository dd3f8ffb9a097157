//! Strategies that look ahead: at each site, the reserve also covers the longest path to the next
//! site. So the last save of a charge falls at a site.
//!
//! Between sites, the plain reserve of `low-voltage` still applies. The charge falls that low only
//! if a path takes longer than its bound, as with an interrupt or a sleep. So no result depends on
//! the bound being right.

use crate::{Plan, When};
use brownout_analysis::{CostModel, LongestPaths, Nest};
use brownout_isa::RegisterSet;
use brownout_machine::Machine;
use brownout_units::{Address, Cycles};
use rustc_hash::FxHashMap;

impl When {
    pub(crate) fn looks_ahead(&self) -> bool {
        self.regions.is_some() || self.triggers.is_some()
    }
}

impl Plan {
    /// The most cycles from PC to the next site, if the firmware has arrived at a site that the
    /// strategy looks ahead from.
    #[inline]
    pub fn distance_ahead(&self, machine: &Machine) -> Option<Cycles> {
        let way = self
            .distance_from(machine.cpu().pc())
            .filter(|_| machine.cpu().arrived)?;
        Some(way * (1 + u64::from(machine.peripherals().wait_states())))
    }

    /// The most cycles from the site at `pc` to the next site, with no wait states.
    #[inline]
    pub fn distance_from(&self, pc: Address) -> Option<Cycles> {
        self.distances_ahead.get(&pc).copied()
    }

    pub(crate) fn find_distances_ahead(&self) -> FxHashMap<Address, Cycles> {
        if !self.strategy().when.looks_ahead() {
            return FxHashMap::default();
        }
        let (nest, costs) = (Nest::new(&self.analysis), self.program().costs());
        let spills = |pc| self.spilled_after(pc, RegisterSet::EMPTY).len() as u64;
        let model = CostModel {
            repeats: &Vec::from_iter(nest.loops().map(|index| nest.found_repeats(index))),
            instruction: &|pc, cycles| Some(cycles + Cycles(costs.spill * spills(pc))),
            stop: &|_, _| Cycles(costs.voltage_check),
            is_undisturbed: true,
        };
        let sites = self.placement.addresses();
        let mut ways = LongestPaths::new(&nest, &sites, model);
        let ahead = |&pc: &Address| {
            let path = ways.after_site(pc, None).and_then(Result::ok);
            let way = path.map_or(0, |it| it.cycles.0.min(u32::MAX.into()));
            let reloads = costs.reload * self.live_in_slots(pc).len() as u64;
            (pc, Cycles(way + reloads))
        };
        sites.iter().map(ahead).collect()
    }
}
