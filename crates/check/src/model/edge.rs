//! From one state to the next: a choice, and then steps up to a sync point.
//!
//! Sync points have to fall at the same places in all runs, so that runs can meet. They are the
//! commits of a modelled runtime, or else each change to FRAM or to the world; and each reading.
//!
//! Reduction `shared_checkpoints`: a checkpoint that is moved to an instruction leaves the machine as it
//! was, unless a peripheral counts the time. What follows it then has all the later checkpoints of the
//! run that it was moved in, and need not offer them again.

use super::Firmware;
use super::banks::{COMMITTED, Class, SAVED};
use super::failures::{Failure, Failures, Point};
use super::flow::{Flow, Stage};
use super::readings::Readings;
use super::state::{Draft, State};
use crate::budget::{EDGE, STEP};
use crate::witness::{self, NO_CHECKPOINT};
use brownout_isa::Register;
use brownout_judge::flow::cell;
use brownout_search::{Edge, Locations, Offer, Price, Target};
use brownout_sim::{Event, Pace};
use brownout_units::{Address, Cycles, Span};
use brownout_world::Override;

/// The most steps in one edge.
const MAX_STEPS: u64 = 2_000;

/// What is chosen at the start of an edge.
#[derive(Clone, Default)]
pub(super) struct Choice {
    pub(super) failure: Option<Failure>,
    /// Whether a checkpoint falls at the first place where one can.
    pub(super) saves: bool,
    pub(super) readings: Vec<Override>,
}

impl Choice {
    fn is_none(&self) -> bool {
        self.failure.is_none() && !self.saves && self.readings.is_empty()
    }
}

/// An edge that is under way.
pub(super) struct Walk<'c> {
    choice: &'c Choice,
    pub(super) draft: Draft,
    pub(super) flow: Flow,
    readings: Readings,
    /// Where power could fail on the way; none if that is not this edge's to offer.
    failures: Option<Failures>,
    /// Whether a checkpoint could have fallen on the way.
    could_save: bool,
    /// Whether the choice has yet to take effect, so that the edge cannot end.
    is_choosing: bool,
    has_arrived: bool,
    steps: u64,
}

impl Walk<'_> {
    fn may_fail(&mut self, cycle: Cycles, point: Point, changes: Option<Span>) {
        self.draft.path.latest_change = point;
        if let Some(failures) = &mut self.failures {
            failures.add(cycle, point, changes.map(cell::of_span));
        }
    }
}

impl Firmware<'_, '_> {
    pub(super) fn edge(&mut self, state: &State, choice: &Choice) -> Edge<Self> {
        let reductions = self.evidence.extent.reductions;
        let mut edge = Edge {
            flow: Flow::default(),
            target: Target::Abandoned,
            offers: Vec::new(),
            inherits: None,
        };
        if reductions.known_anomalies && choice.failure.is_some_and(|it| self.failures.repeats(&it))
        {
            return edge;
        }
        self.go_to(state);
        let mut walk = self.begin(state, choice);
        let reserve = self
            .simulation
            .reserve()
            .filter(|_| self.simulation.is_running());
        let (began, may_fail) = (self.simulation.machine().now(), self.may_fail(&state.path));
        let may_move = may_fail && choice.is_none() && state.moves_checkpoints.0;
        walk.could_save = may_move && self.simulation.may_save_anywhere();
        // Where a checkpoint can fall before any instruction, each is an edge of its own.
        let is_short = walk.could_save || reserve.is_some() && walk.failures.is_some();
        let is_safe = reserve.is_none() || self.simulation.has_safe_reserve();
        let failures = reserve.and_then(|_| walk.failures.take());
        while self.simulation.end().is_none() && (walk.is_choosing || !walk.has_arrived) {
            let passed = self.simulation.sites_passed();
            self.take_step(&mut walk, Pace::Step);
            walk.could_save |= may_move && self.simulation.sites_passed() > passed;
            walk.has_arrived |= is_short || walk.could_save || walk.steps >= MAX_STEPS;
        }
        self.end_segment(&mut walk.flow);
        self.evidence.budget.spend(EDGE + STEP * walk.steps);
        walk.draft.path.steps += walk.steps;
        let now = self.simulation.machine().now();
        if let Some(reserve) = reserve.filter(|_| failures.is_some()) {
            // The voltage warns of a failure. With too small a reserve, the save is torn or not by the very cycle.
            let (mut warned, point) = (Failures::default(), state.path.latest_change);
            let last = if is_safe {
                began
            } else {
                now.min(began + Cycles(64))
            };
            (began.0..=last.0)
                .for_each(|at| warned.add(Cycles(at) + reserve.max(Cycles(1)), point, None));
            walk.failures = Some(warned);
        } else if let Some(failures) = walk
            .failures
            .as_mut()
            .filter(|_| self.simulation.end().is_none())
        {
            failures.end_before(now + Cycles(u64::from(!walk.draft.may_fail_now)));
        }
        let has_position = walk.could_save || failures.is_some();
        self.evidence.checkpoint_positions += u64::from(has_position && state.path.failures == 0);
        edge.offers = offers(&mut walk, reductions.dead_writes);
        self.doubt_surroundings();
        self.confirm_breaches(&walk.draft);
        edge.target = self.target(&mut walk.flow, walk.draft, walk.steps);
        if let Target::State(target) = &mut edge.target
            && choice.saves
            && self.simulation.may_save_anywhere()
        {
            let is_shared = reductions.shared_checkpoints && target.goes_on_like(state);
            target.moves_checkpoints = (false, is_shared);
            let forgotten = Locations::from_iter([COMMITTED..COMMITTED + 1, SAVED..u32::MAX]);
            edge.inherits = is_shared.then(|| Flow(vec![Stage::Set(forgotten)]));
        }
        edge.flow = walk.flow;
        edge
    }

    /// Makes the choice.
    fn begin<'c>(&mut self, state: &State, choice: &'c Choice) -> Walk<'c> {
        let (mut draft, now) = (state.draft(), self.simulation.machine().now());
        draft.moves_checkpoints.1 = draft.moves_checkpoints.0;
        if !choice.is_none() {
            draft.path.steps = 0;
        }
        if let Some(failure) = choice.failure {
            self.simulation.fail_at(failure.cycle);
            draft
                .path
                .witness
                .push(witness::Choice::Failure(failure.cycle));
            draft.path.failed_at = Some((failure.point, failure.later));
            self.evidence.replays += 1;
            if failure.is_hazard && state.path.failures == 0 && self.judge.setup.plan().is_some() {
                let first = (self.edges, draft.path.witness.clone(), 0);
                self.hazards.entry(failure.point).or_insert(first).2 += 1;
            }
        } else if choice.saves {
            self.simulation.dictate_checkpoints(&[now, NO_CHECKPOINT]);
            draft.path.witness.push(witness::Choice::Checkpoint(now));
        }
        let is_on = self.simulation.is_running() || self.simulation.is_restoring();
        let mut walk = Walk {
            choice,
            flow: Flow::default(),
            readings: self.begin_readings(&choice.readings),
            failures: (choice.is_none() && is_on && self.may_fail(&state.path))
                .then(Failures::default),
            could_save: false,
            is_choosing: choice.failure.is_some() || choice.saves,
            has_arrived: false,
            steps: 0,
            draft,
        };
        let first = now + Cycles(u64::from(!state.may_fail_now));
        walk.may_fail(first, state.path.latest_change, None);
        walk
    }

    fn end_segment(&mut self, flow: &mut Flow) {
        let trace = self.tracer.finish();
        flow.0
            .extend((!trace.is_empty()).then_some(Stage::Trace(trace)));
    }

    /// Advances once, and enters all that comes of it.
    fn take_step(&mut self, walk: &mut Walk, pace: Pace) {
        let (machine, world) = (self.simulation.machine(), self.simulation.world());
        let (before, held, began) = (*machine.cpu(), machine.held_writes().len(), machine.now());
        let (exchanges, arrivals) = (world.exchanges(), self.arrivals());
        self.step.clear();
        let driving = (pace, &mut self.step as _);
        let event = (walk.draft.observer).advance(
            &mut self.simulation,
            driving,
            &self.probes,
            &mut self.journal,
        );
        walk.steps += 1;
        if pace == Pace::Step {
            self.trace_step((&before, held));
        }
        let now = self.simulation.machine().now();
        // A write that is held lands in no time, but only if power lasts up to then.
        walk.draft.may_fail_now = match event {
            Event::Booted | Event::Failed => false,
            _ => now > began || walk.draft.may_fail_now && pace == Pace::Ready,
        };
        let mut has_changed = self.note_writes(walk);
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
            // The world can change at any cycle of a step, even of a save.
            let first = if news > 1 {
                began + Cycles(1)
            } else {
                now - Cycles(is_last.into())
            };
            let last = now + Cycles(u64::from(now == began));
            (first.0.max(began.0 + 1)..=last.0)
                .for_each(|at| walk.may_fail(Cycles(at), point, None));
            walk.draft.monitor.send(&self.simulation, &self.expectation);
            walk.draft.follows_reading |=
                self.note_readings(&mut walk.readings, &walk.choice.readings, &mut walk.draft);
            has_changed = true;
        }
        walk.has_arrived |= walk.draft.follows_reading || has_own_runtime && has_changed;
        if event != Event::Paused {
            self.meet(event, walk);
        }
    }

    fn arrivals(&self) -> u64 {
        self.simulation.arrivals().iter().sum()
    }

    fn trace_step(&mut self, before: (&brownout_machine::Cpu, usize)) {
        let (machine, world) = (self.simulation.machine(), self.simulation.world());
        self.tracer.unknown_reads.clear();
        for read in &self.step.reads {
            if self.banks.class(cell::of_address(read.address)) == Class::Outside {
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
        self.follower
            .follow(&mut self.tracer, &self.step, before, &self.simulation);
    }

    /// Enters the writes of the step that outlive a failure, and says whether there were any.
    fn note_writes(&mut self, walk: &mut Walk) -> bool {
        let mut has_changed = false;
        for &(access, ..) in &self.step.writes {
            let (span, books) = (access.span(), self.simulation.books());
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
            let is_exposed = |at: &Address| books.is_none_or(|books| !books.has_old_byte(*at));
            if books.is_some() {
                (span.addresses().filter(is_exposed))
                    .for_each(|at| self.tracer.back_up(cell::of_address(at)));
            }
            if span.addresses().any(|at| is_exposed(&at)) {
                let variable = self.judge.setup.firmware().variable_holding(span.start);
                let point = Point {
                    pc: access.pc,
                    variable: variable.map(|variable| variable.span),
                };
                let cycle = access.cycle + Cycles(u64::from(!walk.draft.may_fail_now));
                walk.may_fail(
                    cycle,
                    point,
                    Some(span).filter(|_| !self.probes.follows_inputs()),
                );
                has_changed = true;
            }
        }
        if has_changed {
            walk.draft
                .monitor
                .count(&self.simulation, &self.expectation, false);
        }
        has_changed
    }

    /// Enters what the runtime or the supply has done, and lets it finish.
    fn meet(&mut self, event: Event, walk: &mut Walk) {
        if let (Event::Committed, Some(plan)) = (event, self.judge.setup.plan()) {
            // They decide what is saved, and where it resumes.
            let slot = self.simulation.checkpoint().and_then(|it| it.return_slot);
            let memory = slot
                .into_iter()
                .chain(plan.heap_break())
                .flat_map(cell::of_span);
            self.tracer
                .consume_cells(cell::of_register(Register::SP).chain(memory));
        }
        self.end_segment(&mut walk.flow);
        let (draft, simulation) = (&mut walk.draft, &self.simulation);
        walk.has_arrived = true;
        match event {
            Event::Paused | Event::Ended => {
                return draft.monitor.send(simulation, &self.expectation);
            }
            Event::Committed => {
                walk.flow.commit(simulation);
                draft.monitor.commit();
                draft.path.latest_change = Point {
                    pc: simulation
                        .checkpoint()
                        .map_or(simulation.place(), |it| it.site),
                    variable: None,
                };
                walk.is_choosing &= !walk.choice.saves;
            }
            Event::Failed => {
                walk.flow.0.push(Stage::Outage);
                draft.monitor.fail();
                draft.path.failures += 1;
                (draft.moves_checkpoints, walk.is_choosing) = ((true, true), false);
            }
            Event::Booted => {
                if draft.path.failures == 0 {
                    walk.flow
                        .0
                        .push(Stage::Lose(self.banks.unprogrammed.clone()));
                }
                walk.flow.restore_memory(simulation);
                draft.monitor.count(simulation, &self.expectation, true);
            }
            Event::Restored => walk.flow.restore_registers(simulation),
            Event::Reset => {
                walk.flow.0.extend(
                    simulation
                        .is_waking_up()
                        .then(|| Stage::Lose(self.banks.volatile.clone())),
                );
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
        self.take_step(walk, Pace::Ready);
    }
}

/// The other choices that `walk` has met.
fn offers(walk: &mut Walk, skips_dead_writes: bool) -> Vec<Offer<Choice>> {
    let price = walk
        .choice
        .failure
        .map_or(Price::Alternative, |_| Price::Failure);
    let readings = walk.readings.alternatives.drain(..).map(|readings| Choice {
        readings,
        ..walk.choice.clone()
    });
    let save = walk.could_save.then(|| Choice {
        saves: true,
        ..Choice::default()
    });
    let others = readings.chain(save).map(|choice| Offer {
        choice,
        price,
        changes: None,
    });
    let failures = walk.failures.take().unwrap_or_default();
    failures.offers(skips_dead_writes).chain(others).collect()
}
