//! `run --vcd`: every change of the supply, the pins, the output and the watched variables.

use super::{Activity, Scope, Screen};
use crate::written::Written;
use brownout_machine::Watch;
use brownout_sim::{Event, Options, Scenario, Setup, SetupError, Simulation};
use brownout_units::{Address, Span, Time, Volts};
use brownout_world::{Label, Pin, Port, Traffic, Transaction};
use std::collections::BTreeMap;

const MAX_CHANGES: usize = 4_000_000;
const MAX_VARIABLES: usize = 1024;

/// The widest part of a variable that is one signal.
const MAX_BYTES: u32 = 8;

/// The signals of one run.
#[derive(Clone, Debug, Default)]
pub struct Waveforms {
    /// What there is.
    pub signals: Vec<Signal>,
    /// What they do, in order of time. A signal is unknown before its first change.
    pub changes: Vec<Change>,
    /// The end of the run, or of what was kept of it.
    pub end: Time,
    /// What was left out.
    pub notes: Vec<String>,
}

/// One line of a waveform viewer.
#[derive(Clone, Debug)]
pub struct Signal {
    /// `power`, `pins`, `output`, `chips` or `variables`.
    pub group: &'static str,
    /// Its name, which may be any text.
    pub name: String,
    /// What values it has.
    pub kind: SignalKind,
}

/// The values that a signal has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SignalKind {
    /// Numbers of this many bits.
    Bits(u32),
    /// Volts.
    Real,
}

/// One value of a signal.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Level {
    /// A number.
    Bits(u64),
    /// A voltage.
    Real(f64),
    /// The value of volatile memory with no power.
    Unknown,
    /// The value of a pin with no power.
    Floating,
}

/// A signal takes a new value.
#[derive(Clone, Copy, Debug)]
pub struct Change {
    /// When.
    pub time: Time,
    /// Its index.
    pub signal: usize,
    /// The value.
    pub level: Level,
}

const VOLTAGE: usize = 0;
const ON: usize = 1;
/// The activities that have a signal each, after `VOLTAGE` and `ON`.
const WIRED: [Activity; 6] = [
    Activity::Boot,
    Activity::Restore,
    Activity::Work,
    Activity::Checkpoint,
    Activity::Tracking,
    Activity::Sleep,
];

/// Each chip's signals, with their widths. `byte` flips with each byte.
const CHIP_SIGNALS: [(&str, u32); 5] = [
    ("selected", 1),
    ("busy", 1),
    ("byte", 1),
    ("in", 8),
    ("out", 8),
];

#[derive(Default)]
struct Recorder {
    waveforms: Waveforms,
    levels: Vec<Level>,
    pins: BTreeMap<Pin, usize>,
    /// The signal of each port's bytes. The signal after it toggles with each byte.
    ports: BTreeMap<Port, usize>,
    /// The first of each chip's [signals](CHIP_SIGNALS), and when its work ends, if it has any.
    chips: BTreeMap<Label, (usize, Option<Time>)>,
    variables: BTreeMap<Address, (Span, usize)>,
    bytes_seen: u64,
}

impl Screen for Recorder {
    fn segment(&mut self, start: Time, _: Time, activity: Activity) {
        self.set(start, ON, Level::Bits((activity != Activity::Off).into()));
        for (signal, wired) in (ON + 1..).zip(WIRED) {
            self.set(start, signal, Level::Bits((activity == wired).into()));
        }
    }

    fn voltage(&mut self, time: Time, volts: Volts) {
        self.set(time, VOLTAGE, Level::Real((volts.0 * 1e4).round() / 1e4));
    }
}

impl Recorder {
    fn new(setup: &Setup) -> Self {
        let mut recorder = Self::default();
        recorder.declare("power", "voltage".into(), SignalKind::Real);
        for name in ["on"].into_iter().chain(WIRED.map(Activity::name)) {
            recorder.declare("power", name.into(), SignalKind::Bits(1));
        }
        let mut parts = parts(setup);
        for (name, span) in parts.by_ref().take(MAX_VARIABLES) {
            if !recorder.variables.contains_key(&span.start) {
                let signal = recorder.declare("variables", name, SignalKind::Bits(8 * span.length));
                recorder.variables.insert(span.start, (span, signal));
            }
        }
        recorder.waveforms.notes.extend(parts.next().map(|(name, _)| {
            format!("the waveforms have only {MAX_VARIABLES} variables, and none from `{name}` on; --watch chooses them")
        }));
        recorder
    }

    fn declare(&mut self, group: &'static str, name: String, kind: SignalKind) -> usize {
        self.waveforms.signals.push(Signal { group, name, kind });
        self.levels.push(Level::Unknown);
        self.levels.len() - 1
    }

    fn set(&mut self, time: Time, signal: usize, level: Level) {
        if std::mem::replace(&mut self.levels[signal], level) != level {
            self.waveforms.changes.push(Change {
                time,
                signal,
                level,
            });
        }
    }

    /// Declares a signal for each pin. Signals are declared at the start, so the pins that the run
    /// will drive must be known by then.
    fn declare_pins(&mut self, pins: impl Iterator<Item = Pin>) {
        for pin in pins {
            let signal = self.declare("pins", pin.to_string(), SignalKind::Bits(1));
            self.pins.insert(pin, signal);
        }
    }

    fn take_output(&mut self, simulation: &mut Simulation) {
        for edge in simulation.world_mut().take_edges() {
            if let Some(&signal) = self.pins.get(&edge.pin) {
                self.set(edge.time, signal, Level::Bits(edge.high.into()));
            }
        }
        for traffic in simulation.world_mut().take_traffic() {
            self.take_traffic(traffic);
        }
        for sent in simulation.world().output_since(self.bytes_seen) {
            self.bytes_seen += 1;
            if !self.ports.contains_key(&sent.port) {
                let signal = self.declare("output", sent.port.to_string(), SignalKind::Bits(8));
                self.declare("output", format!("{}_sent", sent.port), SignalKind::Bits(1));
                self.set(Time::ZERO, signal + 1, Level::Bits(0));
                self.ports.insert(sent.port, signal);
            }
            let signal = self.ports[&sent.port];
            self.set(sent.time, signal, Level::Bits(sent.byte.into()));
            let was_low = self.levels[signal + 1] == Level::Bits(0);
            self.set(sent.time, signal + 1, Level::Bits(was_low.into()));
        }
    }

    fn declare_chip(&mut self, chip: Label) {
        self.chips.insert(chip, (self.levels.len(), None));
        for (name, width) in CHIP_SIGNALS {
            let signal = self.declare(
                "chips",
                format!("{}_{name}", chip.name()),
                SignalKind::Bits(width),
            );
            self.set(Time::ZERO, signal, Level::Bits(0));
        }
    }

    /// Ends the work of each chip that is over by `time`.
    fn finish_work(&mut self, time: Time) {
        let chips = self.chips.values_mut();
        let ended =
            chips.filter_map(|(first, end)| Some((*first + 1, end.take_if(|end| *end <= time)?)));
        for (busy, end) in Vec::from_iter(ended) {
            self.set(end, busy, Level::Bits(0));
        }
    }

    fn take_traffic(&mut self, Traffic { chip, time, what }: Traffic) {
        self.finish_work(time);
        let (first, _) = self.chips[&chip];
        match what {
            Transaction::Begin | Transaction::End => self.set(
                time,
                first,
                Level::Bits((what == Transaction::Begin).into()),
            ),
            Transaction::Busy(end) => {
                self.set(time, first + 1, Level::Bits(1));
                self.chips.insert(chip, (first, Some(end)));
            }
            Transaction::Byte(sent, received) => {
                let was_low = self.levels[first + 2] == Level::Bits(0);
                for (signal, value) in (first + 2..).zip([Some(was_low.into()), sent, received]) {
                    value
                        .into_iter()
                        .for_each(|it| self.set(time, signal, Level::Bits(it.into())));
                }
            }
        }
    }

    fn set_pins(&mut self, time: Time, level: Level) {
        for signal in self.pins.clone().into_values() {
            self.set(time, signal, level);
        }
    }

    fn look_at(&mut self, span: Span, time: Time, simulation: &Simulation, is_off: bool) {
        let first = Address(span.start.0.saturating_sub(MAX_BYTES));
        let near = self.variables.range(first..span.end());
        for (span, signal) in near.map(|(_, &found)| found).collect::<Vec<_>>() {
            let level = match is_off && simulation.setup().layout().is_volatile(span.start) {
                true => Level::Unknown,
                false => Level::Bits(simulation.machine().memory().number(span)),
            };
            self.set(time, signal, level);
        }
    }
}

/// The watched memory, field by field and element by element. Where types are missing, word by word.
fn parts(setup: &Setup) -> impl Iterator<Item = (String, Span)> {
    let firmware = setup.firmware();
    setup.watched().iter().flat_map(move |watched| {
        let mut rest = watched.span;
        std::iter::from_fn(move || {
            let at = rest.addresses().find(|&at| !firmware.is_padding(at))?;
            let left = Span::between(at, rest.end());
            let leaf = firmware.leaf_at(at);
            let leaf = leaf.filter(|(_, span)| span.start == at && span.length <= MAX_BYTES);
            let (name, span) = leaf.unwrap_or_else(|| {
                let name = firmware.variable_at(at).unwrap_or_else(|| at.to_string());
                (name, Span::new(at, 2 - at.0 % 2))
            });
            let span = span.overlap(left)?;
            rest = Span::between(span.end(), rest.end());
            Some((name, span))
        })
    })
}

/// Runs `scenario` again, to record its signals.
pub fn waveforms(options: &Options, scenario: &Scenario) -> Result<Waveforms, SetupError> {
    const EVERYTHING: Span = Span::new(Address(0), Address::SPACE);
    let mut scope = Scope::new(options, scenario)?;
    let mut recorder = Recorder::new(&scope.judge.setup);
    let mut rehearsal = Simulation::new(scope.judge.setup.clone(), scenario);
    scope.judge.limit_cycles(&mut rehearsal);
    rehearsal.finish();
    recorder.declare_pins(rehearsal.world().edge_counts().iter().map(|&(pin, _)| pin));

    scope.simulation.world_mut().attend_to_exchanges(true);
    scope.simulation.world_mut().log_clocks();
    scope.simulation.world_mut().take_traffic();
    scenario
        .world
        .board()
        .chips()
        .for_each(|chip| recorder.declare_chip(chip));
    for &(span, _) in recorder.variables.values() {
        scope.simulation.machine_mut().watch(span, Watch::WRITE);
    }
    recorder.set_pins(Time::ZERO, Level::Floating);
    recorder.look_at(EVERYTHING, Time::ZERO, &scope.simulation, true);
    loop {
        let mut written = Written::default();
        let event = scope.advance(&mut written, &mut recorder);
        recorder.take_output(&mut scope.simulation);
        match event {
            Event::Failed => recorder.set_pins(scope.time, Level::Floating),
            Event::Booted | Event::Reset => recorder.set_pins(scope.time, Level::Bits(0)),
            _ => {}
        }
        // The runtime's own writes reach no hook.
        let is_failure = event == Event::Failed;
        if is_failure || matches!(event, Event::Booted | Event::Restored) {
            written.0 = vec![EVERYTHING];
        }
        for span in written.0 {
            recorder.look_at(span, scope.time, &scope.simulation, is_failure);
        }
        if event == Event::Ended {
            break;
        } else if recorder.waveforms.changes.len() > MAX_CHANGES {
            recorder.waveforms.notes.push(format!(
                "the waveforms end at {:.3}, after {MAX_CHANGES} changes; --watch chooses fewer variables",
                scope.time
            ));
            break;
        }
    }
    recorder.finish_work(scope.time);
    let mut waveforms = recorder.waveforms;
    waveforms.changes.sort_by_key(|change| change.time);
    waveforms.end = waveforms
        .changes
        .last()
        .map_or(scope.time, |last| last.time.max(scope.time));
    Ok(waveforms)
}
