//! Takes one step of an edge, and updates the tracer, the observer, the monitor and the failure
//! points with it.

use super::banks::{self, Class};
use super::choice::{Choice, Point};
use super::counters::Increment;
use super::failures::Failures;
use super::flow::{Flow, Stage};
use super::readings::Readings;
use super::state::Draft;
use super::tracer::Tracer;
use super::{Firmware, coarse};
use crate::budget::STEP;
use crate::evidence::Symptom;
use crate::gap::Gap;
use brownout_isa::{Register, RegisterSet, status};
use brownout_judge::Judge;
use brownout_judge::flow::{Shadow, cell};
use brownout_machine::{Agent, Cpu, Watch};
use brownout_peripherals::Transfer;
use brownout_runtime::Act;
use brownout_search::{Location, Locations};
use brownout_sim::{Event, Pace, Simulation};
use brownout_units::{Address, Cycles, Span};

/// No instruction takes longer, wait states included.
const LONGEST_STEP: Cycles = Cycles(128);

/// An edge that is under way.
pub(super) struct Walk<'c> {
    pub(super) choice: &'c Choice,
    pub(super) draft: Draft,
    pub(super) flow: Flow,
    pub(super) readings: Readings,
    /// The failures that are possible on the way, or `None` if this edge does not offer any.
    pub(super) failures: Option<Failures>,
    /// The offset from a cell of FRAM to its location in the state that a failure leads to.
    pub(super) bank_at_boot: Location,
    /// Whether a checkpoint could have fallen on the way.
    pub(super) could_save: bool,
    /// Whether the choice has yet to take effect, so that the edge cannot end.
    pub(super) is_choosing: bool,
    pub(super) has_arrived: bool,
    /// Something wrong that was seen on the way.
    pub(super) symptom: Option<Symptom>,
    /// Whether the edge has reached the start of a period, in firmware whose state repeats.
    pub(super) begins_period: bool,
    pub(super) increment: Increment,
    /// What it has cost so far.
    pub(super) work: u64,
}

impl Walk<'_> {
    pub(super) fn may_fail(&mut self, cycle: Cycles, point: Point, changes: Option<Span>) {
        self.draft.path.latest_change = point;
        if let Some(failures) = &mut self.failures {
            let changes = changes
                .map(cell::of_span)
                .map(|it| it.start + self.bank_at_boot..it.end + self.bank_at_boot);
            failures.add(cycle, point, changes);
        }
    }
}

/// A simulation whose hooks see every access, including the host's.
pub(super) fn simulation(judge: &Judge) -> Simulation {
    let mut simulation = Simulation::new(judge.setup.clone(), &judge.continuous);
    let everything = Span::new(Address(0), Address::SPACE);
    simulation
        .machine_mut()
        .watch(everything, Watch::READ | Watch::WRITE);
    simulation
}

impl Firmware<'_, '_> {
    pub(super) fn end_segment(&mut self, flow: &mut Flow) {
        let trace = self.tracer.finish();
        flow.0
            .extend((!trace.is_empty()).then_some(Stage::Trace(trace)));
    }

    /// Advances the firmware by one step, or by one slice in a search without data flow, and
    /// records the effects.
    pub(super) fn step(&mut self, walk: &mut Walk) {
        let pace = match self.settings.is_coarse {
            true => Pace::Until(self.simulation.machine().now() + coarse::SLICE),
            false => Pace::Step,
        };
        let is_on = self.simulation.is_running() || self.simulation.is_restoring();
        self.advance(walk, if is_on { pace } else { Pace::Ready });
    }

    fn advance(&mut self, walk: &mut Walk, pace: Pace) {
        let (machine, world) = (self.simulation.machine(), self.simulation.world());
        let (before, held, began) = (*machine.cpu(), machine.held_writes().len(), machine.now());
        let (exchanges, arrivals) = (world.exchanges(), self.arrivals());
        let torn_reads = world.torn_read_count();
        let is_observed = self.judge.setup.plan().is_some()
            || self.probes.follows_inputs()
            || world.board().has_registers();
        let live = matches!(pace, Pace::Until(_)).then(|| self.live_registers());
        let transfer = machine.peripherals().next_transfer();
        self.step.clear();
        self.simulation.note_acts();
        // Without a modelled runtime, the observer is needed only for the rules of an input and the
        // set-up of a chip. Anything else counts only if the result shows it.
        let event = match is_observed {
            true => {
                let (observer, driving) = (&mut walk.draft.observer, (pace, &mut self.step as _));
                observer.advance(
                    &mut self.simulation,
                    driving,
                    &self.probes,
                    &mut self.journal,
                )
            }
            false => self.simulation.advance(pace, &mut self.step),
        };
        let now = self.simulation.machine().now();
        let acts = self.simulation.take_acts();
        let (earlier, later) =
            acts.split_at(acts.iter().position(|&it| it == Act::Step).unwrap_or(0));
        self.record_acts(earlier, before.pc(), walk);
        if let Some(live) = live {
            self.trace_coarsely(&before, live);
            walk.work +=
                (now - began).0.min(coarse::SLICE.0) + STEP * self.step.writes.len() as u64;
        } else if pace == Pace::Step {
            self.trace_step((&before, held));
            if let (Some(Transfer::Flash(output)), Some(&(access, ..))) =
                (transfer, self.step.writes.first())
                && output.torn != 0
            {
                self.tracer.tear(access, output.torn);
            }
        }
        let inspection = self.simulation.take_inspection();
        self.tracer
            .consume_cells(inspection.compared.into_iter().flat_map(cell::of_span));
        if inspection.has_read_torn {
            self.evidence.add_gap(Gap::Torn);
        }
        if inspection.steps > 0 {
            let stack = cell::of_register(Register::SP);
            self.tracer.consume_cells(
                inspection
                    .reads
                    .into_iter()
                    .flat_map(cell::of_span)
                    .chain(stack),
            );
        }
        walk.work += STEP + inspection.steps * STEP / 4;
        let commit_word = self.judge.setup.commit_word();
        if (self.step.writes.iter()).any(|it| Some(it.0.span()) == commit_word) {
            walk.draft.monitor.commit_readings();
        }
        self.follow_counters(event, walk);
        self.follow_data_in_stacks(&mut walk.draft);
        self.check_trajectory(walk);
        // A held write takes no time, but happens only if power lasts until then.
        walk.draft.may_fail_now = match event {
            Event::Booted | Event::Failed => false,
            // `on_restore` returns in no time.
            Event::Restored if pace != Pace::Ready => false,
            _ => now > began || walk.draft.may_fail_now && pace == Pace::Ready,
        };
        let is_in_block = self
            .simulation
            .machine()
            .peripherals()
            .next_transfer()
            .is_some();
        let mut has_changed =
            self.note_writes(walk) && !is_in_block && !walk.increment.is_under_way();
        self.record_acts(later, before.pc(), walk);
        let news = self.simulation.world().exchanges() - exchanges;
        let has_own_runtime = self.judge.setup.plan().is_none();
        let point = Point {
            pc: before.pc(),
            variable: None,
        };
        let is_last = matches!(event, Event::Committed | Event::Ended);
        if is_last && self.probes.follows_inputs() {
            walk.may_fail(began, point, None);
        }
        if news > 0 || has_own_runtime && self.arrivals() != arrivals {
            // The world can change at any cycle of a step, even of a save, or in no time after it.
            let save = self
                .simulation
                .checkpoint()
                .filter(|_| event == Event::Committed);
            let first = match (news, save) {
                (..=1, None) => now,
                (..=1, Some(_)) => now - Cycles(1),
                (_, save) => now - save.map_or(Cycles::ZERO, |it| it.price.save) - LONGEST_STEP,
            };
            let last = now + Cycles(u64::from(now == began || self.settings.is_coarse));
            (first.0.max(began.0 + 1)..=last.0)
                .for_each(|at| walk.may_fail(Cycles(at), point, None));
            walk.draft.monitor.send(&self.simulation, &self.expectation);
            walk.draft.follows_reading |=
                self.note_readings(&mut walk.readings, &walk.choice.readings, &mut walk.draft);
            self.note_torn_reads(torn_reads, walk);
            walk.draft.path.is_rereading &= !walk.draft.follows_reading;
            has_changed = true;
        }
        walk.has_arrived |= walk.draft.follows_reading || has_own_runtime && has_changed;
        let is_outside = |at| self.banks.class(cell::of_address(at)) == Class::Outside;
        if self
            .step
            .writes
            .iter()
            .any(|(write, ..)| is_outside(write.address))
        {
            self.add_environment_gaps();
        }
        if self.simulation.measures_supply() {
            let is_outside = |at| self.banks.class(cell::of_address(at)) == Class::Outside;
            let mut accesses =
                (self.step.reads.iter()).chain(self.step.writes.iter().map(|it| &it.0));
            let can_interrupt = self.simulation.machine().cpu().status() & status::GIE != 0
                || self.simulation.strategy_threshold().is_some();
            walk.has_arrived |= (can_interrupt || accesses.any(|it| is_outside(it.address)))
                && self.next_fall(&walk.draft.path).is_some();
        }
        if event != Event::Paused {
            self.meet(event, walk);
        }
    }

    fn arrivals(&self) -> u64 {
        self.simulation.arrivals().iter().sum()
    }

    fn trace_step(&mut self, before: (&Cpu, usize)) {
        let (machine, world) = (self.simulation.machine(), self.simulation.world());
        self.tracer.unknown_reads.clear();
        for read in &self.step.reads {
            if self.banks.class(cell::of_address(read.address)) == Class::Outside
                && !machine.peripherals().tells_reset_cause(read.address)
            {
                let bits = machine
                    .peripherals()
                    .unknown_bits(read.address, read.width, world);
                self.tracer
                    .unknown_reads
                    .extend((bits != 0).then_some((read.address, bits)));
            }
        }
        if let Some((pc, instruction)) = &self.step.instruction
            && self.banks.class(cell::of_address(*pc)) != Class::Constant
        {
            self.tracer
                .consume_cells(cell::of_span(Span::new(*pc, instruction.size())));
        }
        let is_interrupt = (self.step.reads.first()).is_some_and(|it| it.by == Agent::Interrupt);
        if is_interrupt && self.judge.setup.plan().is_some() {
            // An interrupt pushes flags that a checkpoint treats as dead, and RETI pops them
            // unused. Make them constants so that they do not become live.
            let live = self.judge.setup.analysis().live_at(before.0.pc());
            cell::of_set(RegisterSet::FLAGS - live)
                .for_each(|it| self.tracer.set(it, Tracer::CONSTANT));
        }
        self.follower
            .follow(&mut self.tracer, &self.step, before, &self.simulation);
    }

    /// Records the step's writes that survive a failure. Returns whether any of them is a sync
    /// point.
    fn note_writes(&mut self, walk: &mut Walk) -> bool {
        let mut has_changed = false;
        for &(access, ..) in &self.step.writes {
            let (span, runtime) = (access.span(), self.simulation.runtime());
            for awaited in self
                .judge
                .setup
                .awaited_memory()
                .filter(|it| it.overlap(span).is_some())
            {
                self.tracer.consume_cells(cell::of_span(awaited));
            }
            if matches!(
                self.banks.class(cell::of_address(span.start)),
                Class::Outside | Class::Volatile
            ) {
                continue;
            }
            let is_exposed = |at: &Address| runtime.is_none_or(|it| !it.has_old_byte(*at));
            if self.banks.has_backups {
                (span.addresses().filter(is_exposed))
                    .for_each(|at| self.tracer.back_up(cell::of_address(at)));
            }
            if span.addresses().any(|at| is_exposed(&at)) {
                let point = self.point(access.pc, span.start);
                let cycle = access.cycle + Cycles(u64::from(!walk.draft.may_fail_now));
                walk.may_fail(
                    cycle,
                    point,
                    Some(span).filter(|_| !self.probes.follows_inputs()),
                );
                has_changed |= !self
                    .banks
                    .uncommitted
                    .contains(cell::of_address(span.start));
            }
        }
        has_changed
    }

    /// Records the effect of a commit, failure, boot, restore or reset, and lets the runtime finish
    /// it.
    pub(super) fn meet(&mut self, event: Event, walk: &mut Walk) {
        if let (Event::Committed, Some(plan)) = (event, self.judge.setup.plan()) {
            // The return address and the heap's break decide where a restore resumes and what is
            // saved, so both are used.
            let slot = self.simulation.checkpoint().and_then(|it| it.return_slot);
            let memory = slot
                .into_iter()
                .chain(plan.heap_break())
                .flat_map(cell::of_span);
            self.tracer.consume_cells(memory);
        }
        self.end_segment(&mut walk.flow);
        let (draft, simulation) = (&mut walk.draft, &self.simulation);
        walk.has_arrived = true;
        draft.is_at_commit = matches!(event, Event::Committed | Event::Restored);
        match event {
            Event::Paused | Event::Ended => {
                return draft.monitor.send(simulation, &self.expectation);
            }
            Event::Committed => {
                walk.flow.commit(simulation);
                draft.path.commits = draft.path.commits.map(|count| count + 1);
                draft.monitor.commit();
                draft.path.latest_change = Point {
                    pc: simulation
                        .checkpoint()
                        .map_or(simulation.place(), |it| it.site),
                    variable: None,
                };
                walk.is_choosing &= !walk.choice.saves || walk.choice.failure.is_some();
            }
            Event::Failed => {
                walk.flow.0.push(Stage::Outage);
                draft.monitor.fail(&self.expectation);
                draft.path.failures += 1;
                draft.path.torn_bits = 0;
                draft.path.is_rereading = self.judge.setup.plan().is_none();
                (draft.moves_checkpoints, walk.is_choosing) = ((true, true), false);
            }
            Event::Booted => {
                if draft.path.failures == 0 {
                    draft.monitor.send(simulation, &self.expectation);
                    draft.monitor.commit();
                    walk.flow
                        .0
                        .push(Stage::Lose(self.banks.unprogrammed.clone()));
                }
                walk.flow.0.push(Stage::Set(banks::flags()));
                if !simulation.has_opaque_mechanism() {
                    walk.flow.restore_memory(simulation);
                }
                walk.flow
                    .0
                    .extend(self.banks.has_backups.then_some(Stage::Settle));
                draft.monitor.begin_counting(simulation, &self.expectation);
                if simulation.has_opaque_mechanism() {
                    return;
                }
            }
            Event::Restored => walk.flow.restore_registers(simulation),
            Event::Reset => {
                walk.flow.0.extend(
                    simulation
                        .is_waking_up()
                        .then(|| Stage::Lose(self.banks.volatile.clone())),
                );
                walk.flow.0.push(Stage::Set(banks::flags()));
                walk.flow.0.push(Stage::Commit {
                    saved: Locations::EMPTY,
                    backed_up: Locations::EMPTY,
                });
                if self.judge.setup.plan().is_some() {
                    draft.monitor.commit();
                }
            }
        }
        if matches!(event, Event::Failed | Event::Restored) {
            draft.monitor.send(simulation, &self.expectation);
        }
        self.advance(walk, Pace::Ready);
    }
}
