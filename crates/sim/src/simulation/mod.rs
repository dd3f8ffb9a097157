//! One run, and the loop that moves it from phase to phase.
//!
//! ```text
//! Off -> Restoring -> Hook -> Running <-> Leaving -> Draining
//! ```
//!
//! A failure leads from any phase back to `Off`. With no checkpoint to restore, a boot goes
//! straight to `Running`; only a low-voltage save leads to `Draining`.

mod alarms;
mod arrival;
mod arrival_states;
mod batch;
mod built_in;
mod call;
mod counting;
mod driver;
mod endless;
mod execution;
mod fingerprint;
mod fork;
mod host;
mod hosting;
mod interceptor;
mod interval;
mod invariant;
mod limits;
mod loads;
mod power_cycle;
mod probe;
mod progress;
mod recharge;
mod recount;
mod rest;
mod saving;
mod sender;
mod sensor;
mod state;
mod steering;
mod supply_poll;
mod supplying;
mod tracking;
mod trail;
mod turn;
mod value_watch;
mod voltage;

pub(crate) use arrival_states::ArrivalStates;
pub use call::HostCall;
pub use fingerprint::{Fingerprint, Timer};
pub use fork::Fork;
pub use interval::{Boundary, Interval};
pub use invariant::Inspection;
pub use probe::Sample;
pub use sender::Message;
pub use trail::Trail;

use crate::setup::Counted;
use crate::{Cause, End, Ledger, Recording, Scenario, Setup};
use brownout_machine::{Hooks, Machine, Snapshot, Surprise};
use brownout_runtime::{Checkpoint, CheckpointCache, Plan};
use brownout_units::{Address, Cancellation, Cycles, Span, Time};
use brownout_world::{Sink, Source, World};
use state::{Committed, Phase, State, Volatile};
use std::sync::Arc;
use supplying::Doing;

/// How far [`Simulation::advance`] goes if nothing happens first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    /// On and on, on the fast path.
    Run,
    /// Like `Run`, but checkpoints may be taken in batches with no event for them, which is much
    /// faster.
    Through,
    /// On the fast path, to the first instruction boundary at or after this powered cycle.
    Until(Cycles),
    /// One instruction, interrupt entry, DMA item or period of sleep, with every access shown.
    Step,
    /// Through what the runtime is doing, up to the moment at which the firmware has control.
    Ready,
}

/// What has just happened.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    /// Power has come. Nothing has been restored or executed yet.
    Booted,
    /// A restore is complete.
    Restored,
    /// A checkpoint has been committed. The first-access log is still that of the interval it ends.
    Committed,
    /// Power has failed. Memory and the first-access log are still as the attempt left them.
    Failed,
    /// The device resets itself, with the supply kept. The first-access log is still there.
    Reset,
    /// The run has gone as far as its [`Pace`] asks, a hook has asked for attention, or one of the
    /// driver's own stops is reached.
    Paused,
    /// The run is over.
    Ended,
}

/// A machine in a world, under a strategy.
pub struct Simulation {
    setup: Arc<Setup>,
    machine: Machine,
    programmed: Snapshot,
    state: State,
    /// The checkpoint that is being saved. It is kept between saves to reuse its buffers.
    draft: Box<Checkpoint>,
    cache: CheckpointCache,
    batching: batch::Batching,
    /// The memory that hooks have added to that checkpoint.
    included: Vec<Span>,
    /// The memory that an end awaits a value in, or whose growth is counted.
    watched: Vec<Span>,
    unreported: interceptor::UnreportedAccesses,
    /// The functions that stand for inputs.
    sensors: Vec<(Address, Source)>,
    /// The functions that stand for outputs.
    senders: Vec<(Address, Sink)>,
    /// The functions that switch a load, each with the load's index.
    switches: Vec<(Address, usize)>,
    recording: Option<Box<Recording>>,
    inspection: Inspection,
    driver: driver::Driver,
}

impl Simulation {
    /// A freshly programmed device, about to get power for the first time.
    pub fn new(setup: Arc<Setup>, scenario: &Scenario) -> Self {
        let trusts_analysis = setup
            .plan()
            .is_some_and(|plan| plan.strategy().trusts_analysis());
        Self::with_guard(setup, scenario, trusts_analysis)
    }

    /// Like [`Self::new`], but looks for [surprises](Self::surprise) even if the strategy does not
    /// rely on the analysis.
    pub fn checking_analysis(setup: Arc<Setup>, scenario: &Scenario) -> Self {
        Self::with_guard(setup, scenario, true)
    }

    fn with_guard(setup: Arc<Setup>, scenario: &Scenario, is_guarded: bool) -> Self {
        let mut machine = setup.machine(is_guarded);
        let sensors = sensor::sensors(&setup, &scenario.world);
        let senders = sender::senders(&setup, &scenario.world);
        let switches = loads::switches(&setup, &scenario.world);
        let entries = sensors
            .iter()
            .map(|it| it.0)
            .chain(switches.iter().map(|it| it.0));
        let entries = Vec::from_iter(entries.chain(senders.iter().map(|it| it.0)));
        entries.iter().for_each(|&it| machine.stop_at(it));
        Self {
            batching: batch::Batching::new(&setup, entries.into_iter()),
            programmed: machine.snapshot(),
            machine,
            state: State::new(&setup, scenario),
            draft: Box::default(),
            cache: CheckpointCache::default(),
            included: Vec::new(),
            watched: (setup
                .awaited_memory()
                .chain(setup.commit_word())
                .chain(setup.counted.iter().filter_map(Counted::variable)))
            .collect(),
            unreported: Default::default(),
            sensors,
            senders,
            switches,
            recording: None,
            inspection: Inspection::default(),
            driver: Default::default(),
            setup,
        }
    }

    /// Begins another run, on a freshly programmed device. This is far cheaper than [`Self::new`].
    pub fn restart(&mut self, scenario: &Scenario) {
        self.machine.restore(&self.programmed);
        self.state = State::new(&self.setup, scenario);
        self.recording = self.recording.is_some().then(Box::default);
    }

    /// Goes on to the next event.
    pub fn advance(&mut self, pace: Pace, hooks: &mut dyn Hooks) -> Event {
        loop {
            Cancellation::poll();
            let event = match self.state.volatile.phase {
                _ if self.state.end.is_some() => Some(Event::Ended),
                Phase::Off => Some(self.boot()),
                Phase::Restoring => self.restore(),
                Phase::Hook | Phase::Running if pace == Pace::Ready => Some(Event::Paused),
                Phase::Hook | Phase::Running => self.execute(pace, hooks),
                Phase::Leaving { then_sleep } => self.leave(then_sleep),
                Phase::Draining => self.await_recovery(),
                Phase::Resetting(cause) => self.start_afresh(cause),
            };
            if let Some(event) = event {
                return event;
            }
        }
    }

    /// Goes on to the end, unobserved.
    pub fn finish(&mut self) -> &End {
        while self.advance(Pace::Through, &mut ()) != Event::Ended {}
        self.end().expect("the run has ended")
    }

    /// The failures before the latest boot that began at the reset vector, with no restore.
    pub fn failures_before_start(&self) -> u64 {
        self.state.statistics.started_after
    }

    /// What was resolved from the options.
    pub fn setup(&self) -> &Arc<Setup> {
        &self.setup
    }

    /// The device.
    pub fn machine(&self) -> &Machine {
        &self.machine
    }

    /// The device, to set watches on or to interfere with.
    pub fn machine_mut(&mut self) -> &mut Machine {
        &mut self.machine
    }

    /// Inputs and output.
    pub fn world(&self) -> &World {
        &self.state.durable.world
    }

    /// Inputs and output, to interfere with.
    pub fn world_mut(&mut self) -> &mut World {
        &mut self.state.durable.world
    }

    /// The cost so far.
    pub fn ledger(&self) -> &Ledger {
        &self.state.statistics.ledger
    }

    /// The bytes of FRAM that the runtime has needed: two checkpoints, the word that names the
    /// valid one, and any log, slots, image or second versions.
    pub fn fram_needed(&self) -> u64 {
        let ledger = self.ledger();
        let bytes = |plan: &Plan| {
            2 * ledger.largest_checkpoint + 2 + ledger.largest_log + plan.fixed_bytes()
        };
        self.setup.plan().map_or(0, bytes)
    }

    /// The checkpoint that a failure would roll back to.
    pub fn checkpoint(&self) -> Option<&Checkpoint> {
        self.state.durable.committed.checkpoint.as_deref()
    }

    /// How often each end of [`Options::until`](crate::Options::until) has been arrived at.
    pub fn arrivals(&self) -> &[u64] {
        &self.state.durable.arrivals
    }

    /// Whether the firmware proper has control, rather than the runtime or nobody.
    pub fn is_running(&self) -> bool {
        self.state.volatile.phase == Phase::Running
    }

    /// Whether `on_restore` has control.
    pub fn is_restoring(&self) -> bool {
        self.state.volatile.phase == Phase::Hook
    }

    /// Whether power has come, and the runtime has yet to recover and to restore.
    pub fn is_recovering(&self) -> bool {
        self.state.volatile.phase == Phase::Restoring
    }

    /// Whether the device is about to wake from LPMx.5, which loses SRAM and the registers.
    pub fn is_waking_up(&self) -> bool {
        matches!(self.state.volatile.phase, Phase::Resetting(cause) if cause.is_wake_up())
    }

    /// How the run ended, if it has.
    pub fn end(&self) -> Option<&End> {
        self.state.end.as_ref().map(|(end, _)| end)
    }

    /// The instruction that the run is at, or that its end is blamed on.
    pub fn place(&self) -> Address {
        self.state
            .end
            .as_ref()
            .map_or(self.machine.cpu().pc(), |&(_, place)| place)
    }

    /// The first thing executed that the analysis had ruled out.
    pub fn surprise(&self) -> Option<Surprise> {
        self.machine.surprise()
    }

    /// The time since power first came.
    pub fn time(&self) -> Time {
        match self.state.volatile.phase {
            Phase::Off => self.state.power_returns,
            _ => self.machine.peripherals().time_at(self.machine.now()),
        }
    }

    /// Adds the awake cycles since the last call to the ledger, under `cause`. With no cause, the
    /// time was sleep.
    #[inline(always)]
    fn settle(&mut self, cause: Option<Cause>) {
        let awake = self.machine.now() - self.machine.slept();
        let cycles = awake - std::mem::replace(&mut self.state.statistics.settled, awake);
        if let Some(cause) = cause {
            self.state.statistics.ledger.add_cycles(cause, cycles);
        }
        self.settle_energy(cause);
        if self.state.statistics.samples.is_some() {
            self.sample_spending(cause, cycles);
        }
    }

    fn conclude(&mut self, end: End) -> Event {
        self.conclude_at(end, self.machine.cpu().pc())
    }

    #[cold]
    fn conclude_at(&mut self, end: End, place: Address) -> Event {
        if self.state.volatile.phase != Phase::Off {
            // What is still in a UART's buffers goes out while the program rests at its end.
            if matches!(end, End::Exit(_) | End::Halt) {
                self.machine.flush_output(&mut self.state.durable.world);
                let time = self.time();
                self.state.durable.world.conclude_board(time);
            }
            self.machine.count_edges(&mut self.state.durable.world);
            self.state.statistics.ledger.keep_work();
            self.close_slice();
        }
        let is_in_order = match end {
            End::Exit(_) | End::Halt => !self.state.is_in_invariant,
            End::Until(_) => self.setup.invariants.hold_at_goals && self.is_running(),
            _ => false,
        };
        let broken = is_in_order.then(|| self.broken_invariant()).flatten();
        self.state.statistics.broke_at_goal = broken.is_some() && matches!(end, End::Until(_));
        self.state.end = Some(broken.unwrap_or((end, place)));
        Event::Ended
    }
}
