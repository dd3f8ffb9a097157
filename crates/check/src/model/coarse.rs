//! Runs segments on the fast path, without following data flow.
//!
//! Reduction `first_accesses`: a segment uses at most the registers that are statically live at its
//! start, and the bytes that it reads before writing them. Everything that it writes follows from
//! those. So it is safe to treat exactly those as its uses. The machine verifies the static
//! analysis as it runs.
//!
//! This makes more locations live than data flow would. The search restarts with data flow if
//! garbage becomes live, if it does not close soon, or if anything else is in doubt.

use super::banks::{Banks, Class};
use super::{Firmware, Restart};
use brownout_isa::{RESET_VECTOR, Register, RegisterSet};
use brownout_judge::Judge;
use brownout_judge::flow::cell;
use brownout_machine::{AccessKind, Agent, Cpu, Machine, Tracking, Watch};
use brownout_search::Locations;
use brownout_sim::Simulation;
use brownout_units::{Address, Cycles, Span};
use brownout_world::{Sink, Source};

/// The depth by which a search without data flow has to close.
pub(super) const MAX_DEPTH: u32 = 3;

/// The longest that the fast path runs in one go.
pub(super) const SLICE: Cycles = Cycles(20_000);

/// Whether the reduction is sound for this firmware, and likely to save work.
pub(super) fn suits(judge: &Judge) -> bool {
    let (strategy, world) = (&judge.setup.options().strategy, &judge.continuous.world);
    // The host's reads for an input or output function are not in the first-access log.
    let has_functions = world
        .inputs()
        .sources()
        .any(|it| matches!(it, Source::Function(_)))
        || world
            .declared_outputs()
            .keys()
            .any(|it| matches!(it, Sink::Function(_)));
    judge.setup.plan().is_some()
        && !(strategy.tracks() || strategy.floats())
        && judge.continuous.sram_retention.is_none()
        && judge.counters().is_empty()
        && !has_functions
        && !world.board().has_chips()
        && judge.setup.invariants().is_empty()
        // A dead register that is pushed onto a stack in FRAM may be read back later as something
        // else.
        && !judge.has_stack_in_fram()
}

/// A simulation whose hooks see every access to a peripheral and every write to non-volatile
/// memory.
pub(super) fn simulation(judge: &Judge, banks: &Banks) -> Simulation {
    let mut simulation = Simulation::checking_analysis(judge.setup.clone(), &judge.continuous);
    let machine = simulation.machine_mut();
    let outside = Locations::from(cell::MEMORY)
        .without(&banks.lasting)
        .without(&banks.volatile);
    spans(&outside).for_each(|span| machine.watch(span, Watch::READ | Watch::WRITE));
    trace(machine, banks, true);
    simulation
}

fn spans(cells: &Locations) -> impl Iterator<Item = Span> {
    let ranges = cells.ranges().iter();
    ranges.map(|it| Span::new(Address(it.start - cell::MEMORY.start), it.len() as u32))
}

/// Turns the first-access log and the watch on non-volatile writes on or off.
pub(super) fn trace(machine: &mut Machine, banks: &Banks, is_on: bool) {
    for span in spans(&banks.lasting) {
        match is_on {
            true => machine.watch(span, Watch::WRITE),
            false => machine.unwatch(span, Watch::WRITE),
        }
    }
    machine.track(if is_on {
        Tracking::Everything
    } else {
        Tracking::Off
    });
}

impl Firmware<'_, '_> {
    /// Asks for a restart with data flow, if this search has none and could still give a proof.
    /// Returns whether a restart is pending.
    pub(super) fn need_data_flow(&mut self) -> bool {
        let is_open =
            self.evidence.anomalies.is_empty() || self.evidence.extent.wants_every_anomaly;
        if self.settings.is_coarse && is_open {
            self.restart = Some(Restart::NeedsDataFlow);
        }
        self.restart.is_some()
    }

    /// The registers and flags that are statically live now.
    pub(super) fn live_registers(&self) -> RegisterSet {
        let (analysis, machine) = (self.judge.setup.analysis(), self.simulation.machine());
        let (pc, sp) = (machine.cpu().pc(), machine.cpu().sp());
        // At a checkpoint call the caller is known, which gives a smaller live set.
        let checkpoint = self
            .simulation
            .checkpoint()
            .filter(|it| it.cpu().pc() == pc);
        let slot = checkpoint
            .and_then(|it| it.return_slot)
            .filter(|it| it.start == sp);
        let caller =
            slot.map(|slot| Address(machine.memory().number(slot) as u32 % Address::SPACE));
        let live = caller.and_then(|caller| analysis.live_at_call(pc, caller));
        let is_reset = pc.0 == u32::from(machine.memory().word(RESET_VECTOR));
        live.unwrap_or_else(|| analysis.live_at(pc))
            | RegisterSet::from_iter((!is_reset).then_some(Register::SP))
    }

    /// Records the uses and writes of a run on the fast path. It began with the CPU as `before`,
    /// and with `live` registers.
    pub(super) fn trace_coarsely(&mut self, before: &Cpu, live: RegisterSet) {
        let (machine, pc) = (self.simulation.machine(), before.pc());
        self.tracer.consume_cells(cell::of_set(live));
        // PC is outside memory only in a system call, where the host reads the return address.
        if self.banks.class(cell::of_address(pc)) == Class::Outside && self.simulation.is_running()
        {
            self.tracer
                .consume_cells(cell::of_span(Span::new(before.sp(), 4)));
        }
        for access in machine.first_accesses() {
            match access.kind {
                AccessKind::Read => self.tracer.consume_cells(cell::of_span(access.span())),
                AccessKind::Write => self.tracer.overwrite(cell::of_span(access.span())),
            }
        }
        self.tracer.overwrite(cell::CPU);
        let is_unknown = |read: &brownout_machine::Access| {
            let (peripherals, world) = (machine.peripherals(), self.simulation.world());
            self.banks.class(cell::of_address(read.address)) == Class::Outside
                && !peripherals.tells_reset_cause(read.address)
                && peripherals.unknown_bits(read.address, read.width, world) != 0
        };
        if machine.surprise().is_some()
            || self.simulation.measures_supply()
            || self.step.reads.iter().any(is_unknown)
            || self.step.writes.iter().any(|it| it.0.by == Agent::Flash)
        {
            self.restart = Some(Restart::NeedsDataFlow);
        }
        self.simulation.machine_mut().begin_interval();
    }

    /// Asks for data flow if code was fetched from memory that is not always live, since the
    /// first-access log omits fetches.
    pub(super) fn verify_fetches(&mut self) {
        let is_variable = |at| self.banks.class(cell::of_address(at)) != Class::Constant;
        if self.settings.is_coarse && self.simulation.machine().fetched().any(is_variable) {
            self.need_data_flow();
        }
    }
}
