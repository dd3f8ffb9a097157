//! What a run spent its time on, and its voltage, in a size that a page can hold.

use super::thinned::{EXACT, Summary, Thinned};
use super::{Activity, Scope, Screen};
use crate::EnergyReport;
use crate::run::cycle_split;
use brownout_sim::{Event, Options, Scenario, SetupError};
use brownout_units::{Time, Volts};

/// One run, from first power to its end.
#[derive(Clone, Debug)]
pub struct Timeline {
    /// All its time, in order.
    pub slices: Vec<Slice>,
    /// The supply's voltage, in order.
    pub voltage: Vec<Swing>,
    /// Where a long run's slices or voltages begin to be sums of many.
    pub summed_from: Option<Time>,
    /// The voltages at which the device goes off and on, if the supply moves between them.
    pub thresholds: Option<[Volts; 2]>,
    /// Where its energy went.
    pub energy: EnergyReport,
}

/// A span of one activity, or the sum of several.
#[derive(Clone, Debug, Default)]
pub struct Slice {
    /// When it begins.
    pub start: Time,
    /// The time of each of [`Activity::ALL`].
    pub spent: [Time; Activity::ALL.len()],
    /// The checkpoints committed in it, or at its end.
    pub checkpoints: u64,
    /// The power failures, likewise.
    pub failures: u64,
}

/// The voltage at one moment, or its extremes from then to the next.
#[derive(Clone, Copy, Debug)]
pub struct Swing {
    /// The moment.
    pub time: Time,
    /// The lowest.
    pub low: Volts,
    /// The highest.
    pub high: Volts,
}

impl Summary for Slice {
    fn time(&self) -> Time {
        self.start
    }

    fn absorb(&mut self, later: &Self) {
        for (sum, time) in self.spent.iter_mut().zip(later.spent) {
            *sum += time;
        }
        self.checkpoints += later.checkpoints;
        self.failures += later.failures;
    }
}

impl Summary for Swing {
    fn time(&self) -> Time {
        self.time
    }

    fn absorb(&mut self, later: &Self) {
        self.low.0 = self.low.0.min(later.low.0);
        self.high.0 = self.high.0.max(later.high.0);
    }
}

#[derive(Default)]
struct Chart {
    slices: Thinned<Slice>,
    voltage: Thinned<Swing>,
    /// The activity of the last slice, until an event ends that.
    ongoing: Option<Activity>,
    /// The work that is not yet known to be useful or re-executed.
    pending: Time,
}

impl Screen for Chart {
    fn segment(&mut self, start: Time, end: Time, activity: Activity) {
        let mut slice = Slice {
            start,
            ..Slice::default()
        };
        slice.spent[activity as usize] = end - start;
        if activity == Activity::Work {
            self.pending += end - start;
        }
        let goes_on = self.ongoing.replace(activity) == Some(activity);
        match self.slices.items.last_mut() {
            Some(last) if goes_on => last.absorb(&slice),
            _ => self.slices.push(slice),
        }
    }

    fn voltage(&mut self, time: Time, volts: Volts) {
        let last = self.voltage.items.last();
        if last.is_none_or(|last| (last.time, last.low) != (time, volts)) {
            let (low, high) = (volts, volts);
            self.voltage.push(Swing { time, low, high });
        }
    }
}

impl Chart {
    /// Counts the pending work as `fate`.
    fn decide(&mut self, fate: Activity) {
        for slice in self.slices.items.iter_mut().rev() {
            if self.pending == Time::ZERO {
                break;
            }
            let work = std::mem::take(&mut slice.spent[Activity::Work as usize]);
            slice.spent[fate as usize] += work;
            self.pending = self.pending - work;
        }
    }

    fn note(&mut self, event: Event) {
        self.ongoing = None;
        if self.slices.items.is_empty() {
            self.slices.push(Slice::default());
        }
        let last = self.slices.items.last_mut().expect("there is one");
        last.checkpoints += u64::from(event == Event::Committed);
        last.failures += u64::from(event == Event::Failed);
    }
}

/// Runs `scenario` again, to draw it.
pub fn timeline(options: &Options, scenario: &Scenario) -> Result<Timeline, SetupError> {
    let (mut scope, mut chart) = (Scope::new(options, scenario)?, Chart::default());
    scope.simulation.record();
    // Nothing tells which of its work a firmware's own runtime keeps.
    let has_fates = scope.judge.setup.plan().is_some();
    loop {
        let event = scope.advance(&mut (), &mut chart);
        let fate = match event {
            Event::Failed => Activity::Reexecuted,
            Event::Committed | Event::Reset | Event::Ended => Activity::Useful,
            _ => continue,
        };
        chart.note(event);
        if has_fates {
            chart.decide(fate);
        }
        if event == Event::Ended {
            break;
        }
    }
    let (slices, voltage) = (chart.slices.items, chart.voltage.items);
    let first_sums = [
        slices.get(EXACT).map(Summary::time),
        voltage.get(EXACT).map(Summary::time),
    ];
    let capacitor = scenario.circuit.capacitor();
    let varies = !matches!(
        scenario.power,
        brownout_world::Power::Continuous | brownout_world::Power::At(_)
    );
    let useful = cycle_split(&scope.judge, &scope.simulation).useful;
    Ok(Timeline {
        summed_from: first_sums.into_iter().flatten().min(),
        thresholds: varies.then_some([capacitor.off, capacitor.on]),
        energy: EnergyReport::of(&scope.simulation, useful).expect("a scope meters its run"),
        slices,
        voltage,
    })
}
