//! A strategy applied to one firmware.

mod instrumentation;
mod template;

use crate::footprint::{Footprint, without};
use crate::mechanism::{Facts, Opaque, Participation};
use crate::placement::Placement;
use crate::price::PriceList;
use crate::spilling::Spilling;
use crate::{
    Checkpoint, Contents, Costs, Occasion, Peripherals, Price, Program, Registers, Runtime, Shape,
    Size, Strategy, Variant, Volatile,
};
use brownout_analysis::Analysis;
use brownout_device::{Device, RegionKind};
use brownout_firmware::{Firmware, NameError};
use brownout_isa::RegisterSet;
use brownout_machine::{Layout, Machine};
use brownout_units::{Address, Cycles, Span};
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;

/// Where checkpoints fall in one firmware, what each holds and what it costs.
pub struct Plan {
    strategy: Strategy,
    program: Program,
    pub(crate) analysis: Arc<Analysis>,
    layout: Layout,
    pub(crate) placement: Placement,
    /// The mechanisms as they are before any run. `participation` combines the events that they
    /// take part in.
    runtime: Runtime,
    pub(crate) participation: Participation,
    pub(crate) spilling: Option<Arc<Spilling>>,
    pub(crate) longest_tracking: Cycles,
    /// For each site of a strategy that looks ahead, the most cycles to the next site.
    pub(crate) distances_ahead: FxHashMap<Address, Cycles>,
    hook: Option<Address>,
    pub(crate) footprint: Footprint,
    prices: PriceList,
}

impl Plan {
    /// The firmware's function that sets its peripherals up again after a failure.
    pub const HOOK: &str = "on_restore";

    /// Plans for `firmware` on `device`. `analysis` has to be of the same two.
    pub fn new(
        strategy: &Strategy,
        firmware: &Arc<Firmware>,
        device: &Device,
        layout: &Layout,
        analysis: Arc<Analysis>,
    ) -> Result<Self, NameError> {
        let core = device.core;
        let lasting = lasting_memory(device, layout, &[RegionKind::Sram, RegionKind::Fram]);
        let volatile = layout.volatile_spans().to_vec();
        let footprint = Footprint::new(strategy.volatile, firmware, core, volatile.clone());
        let mut variant = Variant::new(device, &analysis, &footprint);
        let program = Program(Arc::new(Facts {
            firmware: firmware.clone(),
            analysis: analysis.clone(),
            memory: lasting.iter().chain(&volatile).copied().collect(),
            lasting,
            lasting_sram: lasting_memory(device, layout, &[RegionKind::Sram]),
            volatile,
            costs: Costs::new(core, variant),
            direct: Default::default(),
        }));
        let mut placement = Placement::default();
        let (runtime, participation) = prepare(strategy, &program, &mut placement)?;
        let has_alarm =
            runtime.timers(Cycles::ZERO).next().is_some() || runtime.thresholds().next().is_some();
        let inside = placement
            .splits
            .iter()
            .filter(|_| !strategy.when.inside.is_empty());
        let sites = Vec::from_iter(placement.addresses().into_iter().chain(inside.copied()));
        variant.fit(strategy.when.is_anywhere() || has_alarm, &sites, &analysis);
        let spilling = (strategy.registers == Registers::Spill)
            .then(|| Spilling::new(strategy, firmware, &analysis, &placement));
        let hook = firmware.symbol(Self::HOOK).map(|symbol| symbol.address);
        let mut plan = Self {
            strategy: strategy.clone(),
            analysis,
            layout: layout.clone(),
            placement,
            spilling: spilling.transpose()?.map(Arc::new),
            program,
            runtime,
            participation,
            longest_tracking: Cycles::ZERO,
            distances_ahead: FxHashMap::default(),
            // An undefined weak function has the address 0.
            hook: hook.filter(|at| at.0 != 0 && strategy.peripherals == Peripherals::Hook),
            prices: PriceList::new(core, variant, !footprint.largest().is_empty()),
            footprint,
        };
        plan.longest_tracking = plan.find_longest_tracking();
        plan.distances_ahead = plan.find_distances_ahead();
        Ok(plan)
    }

    /// The strategy that it applies.
    pub fn strategy(&self) -> &Strategy {
        &self.strategy
    }

    /// The firmware, as the mechanisms see it.
    #[inline]
    pub fn program(&self) -> &Program {
        &self.program
    }

    /// The mechanisms of a run that is about to begin.
    pub fn runtime(&self) -> Runtime {
        self.runtime.clone()
    }

    /// The addresses at which a checkpoint may be taken.
    pub fn sites(&self) -> &[(Address, Occasion)] {
        &self.placement.sites
    }

    /// The function that a restore calls.
    pub fn hook(&self) -> Option<Address> {
        self.hook
    }

    /// The features that this firmware needs in the runtime's code.
    pub fn variant(&self) -> Variant {
        self.prices.variant()
    }

    /// The volatile memory that a checkpoint holds, as generated code needs to know it.
    pub fn shape(&self) -> Shape {
        self.footprint.shape()
    }

    /// The bytes that PC and `registers` take in a checkpoint.
    pub fn register_bytes(&self, registers: RegisterSet) -> u64 {
        self.prices.register_bytes(registers)
    }

    /// Fills a prepared checkpoint, at the moment of its commit.
    pub fn fill(&self, machine: &Machine, checkpoint: &mut Checkpoint) {
        checkpoint.fill_from_cpu(machine);
        self.fill_rest(machine, machine.now(), checkpoint);
    }

    /// Fills in the parts of a checkpoint that the fast path cannot change: held writes, the
    /// watchdog and the peripherals. The commit was at cycle `at`.
    pub fn fill_rest(&self, machine: &Machine, at: Cycles, checkpoint: &mut Checkpoint) {
        checkpoint.fill_rest(machine, self.saves_peripherals().then_some(at));
    }

    /// Whether the peripherals come back as they were.
    pub fn saves_peripherals(&self) -> bool {
        self.strategy.peripherals == Peripherals::Saved
    }

    /// The peripheral registers that a checkpoint would hold.
    #[inline]
    pub fn peripheral_words(&self, machine: &Machine) -> u64 {
        match self.saves_peripherals() {
            true => machine.peripherals().registers_in_use(),
            false => 0,
        }
    }

    pub(crate) fn price(&self, contents: &Contents, called: bool) -> Price {
        self.prices.price(contents, called, self.hook.is_some())
    }

    /// The bytes of a checkpoint.
    pub fn size(&self, contents: &Contents) -> Size {
        self.prices.size(contents)
    }

    /// The volatile memory that is lost, if a checkpoint holds `saved`. Memory whose writes an
    /// opaque mechanism wants is assumed to be saved by that mechanism.
    pub fn unsaved(&self, saved: &[Span]) -> Vec<Span> {
        let mut unsaved = self.footprint.unsaved(saved);
        unsaved.retain(|&span| !self.wants_writes_to(&[span]));
        unsaved
    }

    /// The registers that are live at `pc` and kept in slots.
    pub(crate) fn live_in_slots(&self, pc: Address) -> RegisterSet {
        let spilling = self.spilling.as_ref();
        spilling.map_or(RegisterSet::EMPTY, |it| {
            it.registers & self.analysis.live_at(pc)
        })
    }

    /// The variable that tells a checkpoint how much of the heap to save.
    pub fn heap_break(&self) -> Option<Span> {
        self.footprint.heap_break()
    }

    /// The heap's break, if the runtime clears it before start-up code runs.
    pub fn unset_break(&self) -> Option<Span> {
        self.footprint.unset_break()
    }

    /// The bytes of FRAM that the strategy sets aside in every run, besides its checkpoints and its
    /// log.
    pub fn fixed_bytes(&self) -> u64 {
        let slots = self
            .spilling
            .as_ref()
            .map_or(0, |spilling| spilling.registers.len() as u64);
        let image = self
            .footprint
            .largest()
            .iter()
            .map(|span| u64::from(span.length));
        let routes = self
            .placement
            .mapping
            .iter()
            .flat_map(|mapping| mapping.routes.values().flatten());
        let homes: FxHashSet<Address> = routes.map(|route| route.word).collect();
        2 * slots * self.register_bytes(RegisterSet::EMPTY)
            + image.sum::<u64>() * u64::from(self.strategy.volatile == Volatile::Changed)
            + 2 * homes.len() as u64
    }
}

/// The memory of these `kinds` that outlives a failure.
fn lasting_memory(device: &Device, layout: &Layout, kinds: &[RegionKind]) -> Vec<Span> {
    let regions = device
        .regions
        .iter()
        .filter(|region| region.mirrors.is_none() && kinds.contains(&region.kind));
    without(regions.map(|region| region.span), layout.volatile_spans())
}

/// Lets each mechanism of `strategy` plan for `program`, and returns the mechanisms that are called
/// during a run.
fn prepare(
    strategy: &Strategy,
    program: &Program,
    placement: &mut Placement,
) -> Result<(Runtime, Participation), NameError> {
    let (mut runtime, mut all) = (Runtime::default(), Participation::default());
    all.is_steady = true;
    for mut mechanism in strategy.privileged() {
        let participation = mechanism.prepare(program, placement)?;
        (all.vetoes, all.reads, all.writes) = (
            all.vetoes || participation.vetoes,
            all.reads || participation.reads,
            all.writes || participation.writes,
        );
        all.volatile_writes |= participation.volatile_writes;
        all.buffers |= participation.buffers;
        all.is_steady &= participation.is_steady || !participation.runs;
        runtime.period = runtime.period.or(mechanism.period().map(Cycles));
        runtime
            .privileged
            .extend(participation.runs.then_some(mechanism));
    }
    for (mechanism, name) in strategy.opaque() {
        let opaque = Opaque::new(mechanism, name, program).map_err(|it| it.0)?;
        let mut places = Vec::from_iter(opaque.interests.places.iter().copied());
        places.sort_unstable();
        placement.add(places, Occasion::Hook);
        all.is_steady = false;
        runtime.opaque.push(opaque);
    }
    Ok((runtime, all))
}
