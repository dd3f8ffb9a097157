//! The world that the peripherals talk to.
//!
//! It never goes back: a list goes on from where it was, and what was sent stays sent. Beside that
//! it keeps the *committed* view, which leaves out the attempts that a failure abandoned.

mod buses;
mod chips;
mod counting;
mod exchange;
mod reading;
mod sending;
mod supervisors;
mod uses;

pub use chips::SetUps;
pub use exchange::{Conversion, Converted, Exchange};
pub use uses::ChipUses;

use crate::input::{Progress, Readings};
use crate::log::Log;
use crate::output::{Committed, Observed};
use crate::{
    Board, Count, Inputs, Label, OutputsConfig, Override, Pin, Reading, Script, SetUp, Source,
    TornRead, Traffic,
};
use brownout_units::{Time, Volts};
use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::{fmt, sync::Arc};

/// Inputs, output, the board and the supply voltage. Cloning takes constant time.
#[derive(Clone)]
pub struct World {
    setup: Arc<Setup>,
    history: Arc<History>,
    committed: Mark,
    /// `None` if there are no chips and no loads, and while one of the chips is being called.
    board: Option<Arc<Board>>,
    /// Whether a chip may have changed its ready pin since the ports last looked.
    has_moved_pins: bool,
    has_supervisors: bool,
    traffic: Option<Vec<Traffic>>,
    last_reading: Option<Reading>,
    supply: Volts,
    has_capacitor: bool,
    is_scaled: bool,
    boot: u32,
    exchanges: u64,
    attention: bool,
    attends_to_exchanges: bool,
    attended_edges: Vec<Pin>,
    ended: Option<usize>,
    record: Option<Vec<Exchange>>,
}

#[derive(Clone, Default)]
struct Setup {
    inputs: Arc<Inputs>,
    seed: u64,
    script: Option<Arc<Script>>,
    overrides: Vec<Override>,
    outputs: Arc<OutputsConfig>,
    /// The texts that end the run, each with its end's number. `awaited_edges` is the same for
    /// edges.
    awaited_texts: Vec<(usize, Vec<u8>)>,
    awaited_edges: Vec<(usize, (Pin, u64))>,
    attended_pins: Vec<Pin>,
    named_pins: Vec<Pin>,
    /// The end of a run that is to last a given time.
    lasts_until: Time,
    logs_clocks: bool,
    attends_to_loads: bool,
    /// Whether a failure takes the program back to a checkpoint that is known.
    rolls_back: bool,
}

#[derive(Clone, Default)]
struct History {
    inputs: Vec<Progress>,
    unconfigured: Vec<Source>,
    output: Observed,
    torn_reads: Log<TornRead>,
    set_up: Log<SetUp>,
    has_lost_set_up: bool,
    has_read_in_restore: bool,
    set_ups: SetUps,
    doubts: Vec<String>,
    counts: Vec<Count>,
}

/// The committed view at one moment. The default is the start of the run.
#[derive(Clone, Default)]
pub struct Mark(Arc<CommittedView>);

#[derive(Clone, Default)]
struct CommittedView {
    inputs: Vec<Readings>,
    output: Committed,
    /// What the program has left in each byte of each chip's registers, where that is not its reset value.
    set_up: BTreeMap<(Label, usize), u8>,
    uses: uses::Uses,
}

impl World {
    /// The supply voltage until another is set: the one that TI's datasheets give figures for.
    pub const NOMINAL_SUPPLY: Volts = Volts(3.0);

    /// The same world with another seed. Nothing may have been read from it yet.
    pub fn with_seed(&self, seed: u64) -> Self {
        let mut world = self.clone();
        Arc::make_mut(&mut world.setup).seed = seed;
        world
    }

    /// The world before the first boot. `seed` decides the values of random inputs.
    pub fn new(inputs: Arc<Inputs>, seed: u64) -> Self {
        let history = History {
            inputs: vec![Progress::default(); inputs.entries.len()],
            ..History::default()
        };
        let has_supervisors = inputs.supervisors().next().is_some();
        let mut world = Self {
            board: None,
            has_moved_pins: false,
            has_supervisors,
            traffic: None,
            setup: Arc::new(Setup {
                inputs,
                seed,
                ..Setup::default()
            }),
            history: Arc::new(history),
            committed: Mark::default(),
            last_reading: None,
            has_capacitor: false,
            is_scaled: false,
            supply: Self::NOMINAL_SUPPLY,
            boot: 0,
            exchanges: 0,
            attention: false,
            attends_to_exchanges: false,
            attended_edges: Vec::new(),
            ended: None,
            record: None,
        };
        world.follow_supply();
        world
    }

    /// Lets a channel, a pin or a bus that the config does not name have any value. Returns whether
    /// `source` was such an input. It reads as 0 unless overridden. Nothing may have been read yet.
    pub fn open(&mut self, source: Source) -> bool {
        let is_open = Arc::make_mut(&mut Arc::make_mut(&mut self.setup).inputs).open(source);
        let count = self.setup.inputs.entries.len();
        Arc::make_mut(&mut self.history)
            .inputs
            .resize(count, Progress::default());
        is_open
    }

    /// The number of boots before this one.
    pub fn boot(&self) -> u32 {
        self.boot
    }

    /// Notes that power has returned after a failure.
    pub fn next_boot(&mut self) {
        self.skip_boots(1);
    }

    /// Counts `boots` in which nothing happened.
    pub fn skip_boots(&mut self, boots: u64) {
        self.boot = self
            .boot
            .saturating_add(boots.try_into().unwrap_or(u32::MAX));
    }

    /// The voltage on the chip's supply pin.
    #[inline]
    pub fn supply(&self) -> Volts {
        self.supply
    }

    /// Sets the voltage on the chip's supply pin.
    #[inline]
    pub fn set_supply(&mut self, supply: Volts) {
        self.supply = supply;
        if self.has_supervisors {
            self.follow_supply();
        }
    }

    /// Says that the supply's voltage is a capacitor's, and does not just stand for a count of cycles.
    pub fn declare_capacitor(&mut self) {
        self.has_capacitor = true;
    }

    /// Whether a sensor that is converted against the supply reads differently as that falls.
    pub fn scales_sensors(&mut self) -> bool {
        self.is_scaled |= self.has_capacitor;
        self.has_capacitor
    }

    /// Whether a sensor has been converted against a falling supply, which no continuous run can
    /// repeat.
    pub fn has_scaled_a_sensor(&self) -> bool {
        self.is_scaled
    }

    /// The committed view now, to be saved with a checkpoint.
    pub fn mark(&self) -> Mark {
        self.committed.clone()
    }

    /// The part of the committed view at `mark` that affects the future: how close it is to the
    /// ends that count output, and how the chips are set up and have been used.
    pub fn bearing_of<'a>(&self, mark: &'a Mark) -> impl Hash + use<'a> {
        let output = &mark.0.output;
        let awaited = self.setup.awaited_edges.iter();
        let edges = awaited.map(|&(_, (pin, _))| output.edge_counts.of(pin));
        (
            edges.collect::<Vec<_>>(),
            output.matched(),
            &mark.0.set_up,
            &mark.0.uses,
        )
    }

    /// Marks what was read and sent since `mark` as abandoned.
    pub fn abandon(&mut self, mark: &Mark) {
        self.committed = mark.clone();
        self.ended = None;
    }

    /// Like [`abandon`](Self::abandon), but what was sent still counts.
    pub fn abandon_input(&mut self, mark: &Mark) {
        self.committed = Mark(Arc::new(CommittedView {
            output: self.committed.0.output.clone(),
            ..CommittedView::clone(&mark.0)
        }));
    }

    /// The number of readings, bytes sent and pin edges so far, abandoned ones included.
    #[inline]
    pub fn exchanges(&self) -> u64 {
        self.exchanges
    }

    /// Asks for attention after every reading, byte sent and pin edge, or no longer.
    pub fn attend_to_exchanges(&mut self, attend: bool) {
        self.attends_to_exchanges = attend;
    }

    /// Whether something that was asked for has happened since the last call.
    #[inline]
    pub fn take_attention(&mut self) -> bool {
        std::mem::take(&mut self.attention)
    }

    /// Whether [`Self::take_attention`] would say yes.
    #[inline]
    pub fn wants_attention(&self) -> bool {
        self.attention
    }

    pub(crate) fn count_exchange(&mut self) {
        self.exchanges += 1;
        self.attention |= self.attends_to_exchanges;
    }
}

/// Hashes what decides the firmware's future: how much of each UART's message is left, and how
/// close the ends are. Other inputs are taken to be free to give any of their values, and output
/// decides nothing. The board has a [fingerprint](Board::fingerprint) of its own, which depends on
/// the time.
impl Hash for World {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        for (input, progress) in self.inputs().entries.iter().zip(&self.history.inputs) {
            if let Source::Uart(_) = input.signal.source {
                progress.next_step.hash(hasher);
            }
            progress.is_high.hash(hasher);
        }
        self.bearing_of(&self.committed).hash(hasher);
    }
}

/// A world with no inputs.
impl Default for World {
    fn default() -> Self {
        Self::new(Arc::default(), 0)
    }
}

impl fmt::Debug for World {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "World(boot {}, {} exchanges)", self.boot, self.exchanges)
    }
}

impl fmt::Debug for Mark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Mark({} bytes sent)", self.0.output.byte_count)
    }
}
