//! What a [`Plan`] has done to the firmware's own instructions and accesses.

use crate::{Fram, Plan};
use brownout_analysis::{Location, Mapping, Route, Target};
use brownout_isa::RegisterSet;
use brownout_machine::{Access, AccessKind, Agent, Machine, Watch};
use brownout_units::{Address, Cycles, Span};

fn target(mapping: &Mapping, access: Access, kind: AccessKind) -> Target {
    let routes = mapping
        .routes
        .get(&access.pc)
        .filter(|_| access.by == Agent::Cpu);
    let route = routes
        .into_iter()
        .flatten()
        .find(|route| route.word.0 == access.address.0 & !1);
    let target = route.and_then(|route| {
        if kind == AccessKind::Read {
            route.read
        } else {
            route.write
        }
    });
    target.unwrap_or(Target::Fram)
}

impl Plan {
    /// Makes `machine` show the runtime the accesses that it has to see.
    pub fn equip(&self, machine: &mut Machine) {
        let strategy = self.strategy();
        if strategy.fram == Fram::Buffered || self.mapping.is_some() {
            machine.intercept(Watch::READ);
        }
        if strategy.sees_stores() {
            machine.intercept(Watch::WRITE);
        }
        if let Some(mapping) = self.mapping.clone() {
            machine.redirect(move |access, kind| target(&mapping, access, kind) == Target::Sram);
        }
    }

    /// The instructions that have a checkpoint inside them or a copy before them.
    pub fn instrumented(&self) -> impl Iterator<Item = Address> {
        let routes = self.mapping.iter().flat_map(|mapping| &mapping.routes);
        let copies = routes.filter(|(_, routes)| routes.iter().any(|route| route.copy.is_some()));
        self.placement
            .splits
            .iter()
            .copied()
            .chain(copies.map(|(&pc, _)| pc))
    }

    /// Whether a checkpoint comes between the reads and the writes of the instruction at `pc`.
    pub fn splits(&self, pc: Address) -> bool {
        self.strategy().when.cuts
            && (self.placement.splits.contains(&pc) || !self.analysis.reaches(pc))
    }

    /// The cycles of the look at the voltage that precedes a checkpoint at a site.
    pub fn voltage_check(&self) -> Cycles {
        self.tariff.voltage_check
    }

    /// Where each access goes, if volatile memory is mapped.
    pub fn mapping(&self) -> Option<&Mapping> {
        self.mapping.as_deref()
    }

    /// Whether a failure takes back every write to what its interval has read, wherever that begins.
    pub fn protects_every_write(&self) -> bool {
        matches!(self.strategy().fram, Fram::UndoLog | Fram::Buffered)
    }

    pub(crate) fn is_volatile(&self, span: Span) -> bool {
        self.layout.is_volatile(span.start) && self.layout.is_volatile(span.end().offset(-1))
    }

    pub(crate) fn has_volatile(&self, span: Span) -> bool {
        self.layout.is_volatile(span.start) || self.layout.is_volatile(span.end().offset(-1))
    }

    /// Whether the binary shows that this store goes where it does.
    pub(crate) fn is_foreseen(&self, store: Access) -> bool {
        store.by == Agent::Cpu && self.always_writes(store.pc, store.span())
    }

    fn always_writes(&self, pc: Address, span: Span) -> bool {
        let write = self
            .analysis
            .accesses_at(pc)
            .and_then(|accesses| accesses.write);
        matches!(write, Some(Location::Fixed(fixed)) if fixed.contains(span.start))
    }

    pub(crate) fn routes(&self, pc: Address) -> &[Route] {
        let routes = self
            .mapping
            .as_ref()
            .and_then(|mapping| mapping.routes.get(&pc));
        routes.map_or(&[], |routes| routes)
    }

    /// DMA has none: it is given the latest value, wherever that is.
    pub(crate) fn read_target(&self, access: Access) -> Option<Target> {
        let mapping = self.mapping.as_ref().filter(|_| access.by == Agent::Cpu)?;
        Some(target(mapping, access, AccessKind::Read))
    }

    pub(crate) fn write_target(&self, access: Access) -> Target {
        let mapping = self.mapping.as_ref();
        mapping.map_or(Target::Fram, |mapping| {
            target(mapping, access, AccessKind::Write)
        })
    }

    /// The registers that go to their slots after the instruction or host call at `pc`.
    pub(crate) fn spilled_after(&self, pc: Address, defines: RegisterSet) -> RegisterSet {
        let Some(spilling) = &self.spilling else {
            return RegisterSet::EMPTY;
        };
        spilling
            .stores_after(pc)
            .unwrap_or_else(|| match self.analysis.reaches(pc) {
                true => RegisterSet::EMPTY,
                false => defines & spilling.registers,
            })
    }
}
