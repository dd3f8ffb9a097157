//! A run against time, as an oscilloscope would show it.

mod thinned;
mod timeline;
mod waveforms;

pub use timeline::{Slice, Swing, Timeline, timeline};
pub use waveforms::{Change, Level, Signal, SignalKind, Waveforms, waveforms};

use brownout_judge::Judge;
use brownout_machine::Hooks;
use brownout_sim::{Cause, Event, Options, Pace, Sample, Scenario, SetupError, Simulation};
use brownout_units::{Cycles, Time, Volts};

/// Samples are collected at least this often.
const STRIDE: Cycles = Cycles(1 << 20);

/// What the device is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    /// The device has no power.
    Off,
    /// Booting.
    Boot,
    /// Restoring a checkpoint.
    Restore,
    /// The firmware's work, where nothing says whether it is kept.
    Work,
    /// Work that is kept.
    Useful,
    /// Work that a failure throws away.
    Reexecuted,
    /// Saving a checkpoint.
    Checkpoint,
    /// What the strategy does between checkpoints.
    Tracking,
    /// Sleeping.
    Sleep,
}

impl Activity {
    /// Every activity, in order.
    pub const ALL: [Self; 9] = [
        Self::Off,
        Self::Boot,
        Self::Restore,
        Self::Work,
        Self::Useful,
        Self::Reexecuted,
        Self::Checkpoint,
        Self::Tracking,
        Self::Sleep,
    ];

    /// What reports call it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Off => "off",
            Self::Boot => "boot",
            Self::Restore => "restore",
            Self::Work => "work",
            Self::Useful => "useful",
            Self::Reexecuted => "re-executed",
            Self::Checkpoint => "checkpoint",
            Self::Tracking => "tracking",
            Self::Sleep => "sleep",
        }
    }

    fn of(cause: Option<Cause>) -> Self {
        match cause {
            Some(Cause::Work) => Self::Work,
            Some(Cause::Checkpoint) => Self::Checkpoint,
            Some(Cause::Restore) => Self::Restore,
            Some(Cause::Tracking) => Self::Tracking,
            None => Self::Sleep,
        }
    }
}

/// Receives what a [`Scope`] sees. Segments come in order of time, and so do voltages.
trait Screen {
    /// A span of one activity. Segments follow one another with no gap.
    fn segment(&mut self, start: Time, end: Time, activity: Activity);

    fn voltage(&mut self, time: Time, volts: Volts);
}

/// A run that is being followed.
struct Scope {
    judge: Judge,
    simulation: Simulation,
    /// The time that the segments have reached. `slept` and `off` are the sleep and the outages up
    /// to then.
    time: Time,
    slept: Cycles,
    off: Time,
}

impl Scope {
    fn new(options: &Options, scenario: &Scenario) -> Result<Self, SetupError> {
        // A meter makes the run pause whenever it sleeps or wakes.
        let mut scenario = scenario.clone();
        scenario.circuit.is_metered = true;
        let (judge, mut simulation) = Judge::new(options, &scenario)?;
        judge.start(&mut simulation, &scenario);
        simulation.probe();
        Ok(Self {
            judge,
            simulation,
            time: Time::ZERO,
            slept: Cycles::ZERO,
            off: Time::ZERO,
        })
    }

    fn advance(&mut self, hooks: &mut dyn Hooks, screen: &mut impl Screen) -> Event {
        let pace = Pace::Until(self.simulation.machine().now() + STRIDE);
        let event = self.simulation.advance(pace, hooks);
        for sample in self.simulation.probe() {
            match sample {
                Sample::Voltage(time, volts) => screen.voltage(time, volts),
                Sample::Spent {
                    until,
                    cause,
                    awake,
                    slept,
                } => {
                    if std::mem::replace(&mut self.slept, slept) != slept {
                        self.pass(until - awake.min(until), Activity::Sleep, screen);
                    }
                    self.pass(until, Activity::of(cause), screen);
                }
            }
        }
        if matches!(event, Event::Booted | Event::Ended) {
            let off = self.simulation.ledger().off;
            let outage = off - std::mem::replace(&mut self.off, off);
            self.pass(self.time + outage, Activity::Off, screen);
        }
        // With no capacitor, the supply is simply switched.
        if self.simulation.capacitor().is_none() && matches!(event, Event::Failed | Event::Booted) {
            screen.voltage(self.time, Volts::ZERO);
            if event == Event::Booted {
                screen.voltage(self.time, self.simulation.voltage());
            }
        }
        if event == Event::Booted {
            self.pass(self.simulation.time(), Activity::Boot, screen);
        }
        event
    }

    fn pass(&mut self, until: Time, activity: Activity, screen: &mut impl Screen) {
        if until > self.time {
            screen.segment(std::mem::replace(&mut self.time, until), until, activity);
        }
    }
}
