//! Watches how a run uses inputs, outputs and peripherals, without changing the run.
//!
//! The observer single-steps only while a register is tainted by an input. Otherwise the run is on
//! the fast path, and stops at accesses to peripherals and to tainted memory.

mod accesses;
mod chips;
mod dependencies;
mod fingerprint;
mod flow;
mod freshness;
mod functions;
mod journal;
mod leftovers;
mod losses;
mod probes;
mod readings;
mod registers;
mod sending;
mod step;
mod taint;
mod traffic;
mod violation;

pub(crate) use journal::Emission;
pub use journal::Journal;
pub use probes::Probes;
pub(crate) use violation::{Certainty, Moment, Violation};

use crate::finding::Action;
use brownout_firmware::Firmware;
use brownout_machine::{Hooks, Watch};
use brownout_runtime::Plan;
use brownout_sim::{End, Event, Pace, Relevance, Simulation};
use brownout_units::{Address, Cycles, Span, Time};
use brownout_world::{Declaration, Pin, Port, Sink, Source};
use std::collections::BTreeMap;
use taint::{Shadow, Taint};
use traffic::Traffic;

/// The run and the probes, which every part of the observer needs to read.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub(crate) simulation: &'a Simulation,
    pub(crate) probes: &'a Probes,
}

impl<'a> Context<'a> {
    fn firmware(&self) -> &'a Firmware {
        self.simulation.setup().firmware()
    }

    fn declarations(&self) -> &'a [Declaration] {
        self.simulation.world().inputs().declarations()
    }

    /// The time of the step that has just been made, even if power has failed in it.
    fn time(&self) -> Time {
        let machine = self.simulation.machine();
        machine.peripherals().time_at(machine.now())
    }

    pub(crate) fn relevance(&self, sink: Sink) -> Relevance {
        (self.simulation.setup()).relevance(sink, self.simulation.world())
    }

    fn checkpoint(&self) -> Option<Address> {
        Some(self.simulation.checkpoint()?.site)
    }

    /// The instruction at `pc`, which has just been executed.
    fn at(&self, pc: Address) -> Moment {
        let cycle = self.simulation.machine().now();
        Moment { pc, cycle }
    }
}

/// The taint and set-up that are tracked from one instruction to the next. It is forked with the
/// run.
#[derive(Clone, Default)]
pub struct Observer {
    volatile: Volatile,
    memory: Shadow,
    committed: (Volatile, Shadow),
    /// The taint inside each multiplier and CRC unit.
    units: BTreeMap<usize, Taint>,
    /// Memory whose reads are to stop the fast path from now on.
    to_watch: Vec<Span>,
    /// The site of the latest checkpoint.
    site: Option<Address>,
    freshness: freshness::Freshness,
    sending: sending::Sending,
    chips: chips::Chips,
    pub(crate) losses: losses::Losses,
    pub(crate) leftovers: leftovers::Leftovers,
    seen: Seen,
}

/// The taint that is lost with the CPU's state when power fails.
#[derive(Clone, Default)]
struct Volatile {
    registers: flow::Registers,
    /// The taint of an instruction's writes, while a strategy holds them back.
    held: Option<(Address, Taint)>,
    call: Option<functions::Call>,
}

/// How much of each of the world's logs has been handled.
#[derive(Clone, Default)]
struct Seen {
    exchanges: u64,
    bytes: u64,
    edges: Vec<(Pin, u64)>,
    readings: Vec<u64>,
    /// When a function was last arrived at.
    arrival: Option<Cycles>,
}

impl Observer {
    /// Goes on as [`Simulation::advance`] does, on the fast path wherever it can.
    pub fn run(
        &mut self,
        simulation: &mut Simulation,
        probes: &Probes,
        journal: &mut Journal,
    ) -> Event {
        let pace = match self.volatile.registers.any() || self.volatile.call.is_some() {
            true => Pace::Step,
            false => Pace::Run,
        };
        self.advance(simulation, (pace, &mut ()), probes, journal)
    }

    /// Like [`run`](Self::run), at a given pace and with the caller's own hooks. The reactions of
    /// those hooks are ignored.
    pub fn advance(
        &mut self,
        simulation: &mut Simulation,
        (pace, hooks): (Pace, &mut dyn Hooks),
        probes: &Probes,
        journal: &mut Journal,
    ) -> Event {
        if simulation.end().is_some() {
            return Event::Ended;
        }
        let pc = simulation.machine().cpu().pc();
        // A restore ends with an event, so all that this call then runs is a part of it.
        let is_restore = simulation.is_restoring()
            || simulation.is_recovering() && simulation.checkpoint().is_some();
        let mut traffic = Traffic::new(&self.memory, &self.losses, probes, hooks);
        let event = simulation.advance(pace, &mut traffic);
        let (record, context) = (traffic.finish(), Context { simulation, probes });
        let has_news = simulation.world().exchanges() != self.seen.exchanges;
        let sent = has_news.then(|| simulation.world().output_since(self.seen.bytes));
        let has_printed = sent.iter().flatten().any(|sent| sent.port == Port::Host);
        if probes.follows_inputs || !record.last.is_empty() {
            self.follow(&record, has_printed, &context, journal);
        }
        if record.commits {
            self.freshness.commit();
        }
        if has_news {
            self.seen.exchanges = simulation.world().exchanges();
            self.note_readings(&context, journal);
            self.note_output(
                context.at(record.last_pc().unwrap_or(pc)),
                is_restore,
                &context,
                journal,
            );
            self.chips.follow(
                context.at(simulation.machine().cpu().pc()),
                &context,
                journal,
            );
        }
        // At `Pace::Ready` the runtime may hand back a CPU whose arrival at a function has been
        // handled already.
        if (pace, event) != (Pace::Ready, Event::Paused) {
            self.meet(event, &context, journal);
        }
        for span in self.to_watch.drain(..) {
            simulation.machine_mut().watch(span, Watch::READ);
        }
        event
    }

    fn note_readings(&mut self, context: &Context, journal: &mut Journal) {
        let simulation = context.simulation;
        self.seen.readings.resize(context.declarations().len(), 0);
        for (input, declared) in context.declarations().iter().enumerate() {
            let latest = simulation.world().latest_reading(declared.source);
            let Some(reading) = latest.filter(|it| it.index >= self.seen.readings[input]) else {
                continue;
            };
            self.seen.readings[input] = reading.index + 1;
            if matches!(reading.source, Source::Function(_)) && context.probes.follows(input) {
                let site = context.at(simulation.machine().cpu().pc().offset(-2));
                let is_long = simulation.returns_long(reading.source);
                self.take_result((input, reading.value), site, is_long, context, journal);
            }
        }
    }

    fn note_output(
        &mut self,
        at: Moment,
        is_restore: bool,
        context: &Context,
        journal: &mut Journal,
    ) {
        let (simulation, world) = (context.simulation, context.simulation.world());
        let mut send = |sink, content: u16, format| {
            let emission = Emission {
                sink,
                content: vec![content],
                format,
                at,
                boot: world.boot(),
            };
            self.sending.send(emission, context, journal);
        };
        // What `on_restore` sends to a pin or to a chip on a bus only restores its state, so it is
        // not output.
        for sent in world.output_since(self.seen.bytes) {
            if sent.port.is_text() || !is_restore {
                send(Sink::Port(sent.port), sent.byte.into(), sent.framing.format);
            }
        }
        let is_output = |it: &&(Pin, u64)| {
            world
                .committed_edge_counts()
                .iter()
                .any(|own| own.0 == it.0)
        };
        for &(pin, count) in world.edge_counts().iter().filter(is_output) {
            if !self.seen.edges.contains(&(pin, count)) && !is_restore {
                send(
                    Sink::Pin(pin),
                    context.probes.level(pin, simulation).into(),
                    0,
                );
            }
        }
        self.seen.bytes = world.output_length();
        world.edge_counts().clone_into(&mut self.seen.edges);
    }

    fn meet(&mut self, event: Event, context: &Context, journal: &mut Journal) {
        let (simulation, slots) = (context.simulation, &context.probes.slots);
        match event {
            Event::Paused => self.meet_function(context, journal),
            Event::Committed => {
                self.close_interval(context, journal);
                self.freshness.commit();
                self.losses.commit(slots, simulation.machine());
                self.committed = (self.volatile.clone(), self.memory.clone());
            }
            Event::Failed => self.fail(context, journal),
            Event::Restored if !context.probes.follows_inputs => {}
            Event::Restored => {
                self.volatile.clone_from(&self.committed.0);
                let analysis = simulation.setup().analysis();
                let live = analysis.live_at(simulation.machine().cpu().pc());
                self.volatile.registers.retain(live);
            }
            Event::Reset => {
                self.close_interval(context, journal);
                (self.volatile, self.losses, self.committed) = Default::default();
            }
            Event::Ended => self.end(context, journal),
            Event::Booted => {}
        }
    }

    fn close_interval(&mut self, context: &Context, journal: &mut Journal) {
        let began = std::mem::replace(&mut self.site, context.checkpoint());
        self.sending.commit(began, context, journal);
        self.leftovers.commit();
        let machine = context.simulation.machine();
        for lost_set_up in self.losses.settle(&context.probes.slots, machine) {
            lost_set_up.report(began, context, journal);
        }
    }

    fn fail(&mut self, context: &Context, journal: &mut Journal) {
        let (setup, slots) = (context.simulation.setup(), &context.probes.slots);
        self.volatile = Volatile::default();
        self.leftovers.fail(context);
        let protects_fram = setup.plan().is_some_and(Plan::protects_fram);
        let rolls_back = |address| protects_fram || setup.layout().is_volatile(address);
        self.memory.roll_back(&self.committed.1, rolls_back);
        if setup.has_known_runtime() {
            self.freshness.roll_back(context, journal);
        }
        if setup.plan().is_some() {
            self.sending.fail(context, journal);
        } else {
            // Nothing tells where the firmware's own runtime resumes, so all set-up so far counts.
            self.losses.commit(slots, context.simulation.machine());
        }
        if setup.plan().is_none_or(|plan| !plan.saves_peripherals()) {
            self.losses.fail(slots);
            self.to_watch.extend(self.losses.unfinished());
        }
    }

    fn end(&mut self, context: &Context, journal: &mut Journal) {
        let (simulation, probes) = (context.simulation, context.probes);
        let (end, at) = (simulation.end(), context.at(simulation.place()));
        if let Some(End::Exit(Some(_))) = end {
            let status = self.volatile.registers.get(probes.arguments[0]).clone();
            self.note_uses(&status, Action::Exit, at.pc, None, context, journal);
        }
        // An invariant that returned or failed an assertion was not waiting for a peripheral.
        let is_judged = matches!(end, Some(End::Invariant(_, how)) if matches!(**how, End::Exit(_) | End::Abort));
        let awaited = self.losses.awaited(at, &probes.slots, simulation.machine());
        if let Some(lost_set_up) = awaited.filter(|_| !is_judged) {
            lost_set_up.report(self.site, context, journal);
        }
        // A run that is stopped from outside has had no time to finish its set-up or resend output,
        // so its last interval is not judged.
        if matches!(end, Some(End::Exit(_) | End::Halt)) {
            self.close_interval(context, journal);
        }
    }
}
