//! What the chip sends: bytes and pin edges.

use crate::{Pin, Port, Sink, Tally, log::Log};
use brownout_units::Time;
use std::ops::Range;

/// The bytes of output that a run keeps. Later ones are only counted.
pub const MAX_OUTPUT_BYTES: usize = 1 << 21;

/// The pin edges that a run keeps. Later ones are only counted.
pub const MAX_LOGGED_EDGES: usize = 1 << 14;

/// The bytes on buses, the edges and the calls that a run keeps as [`Item`]s.
pub const MAX_ITEMS: usize = 1 << 18;

/// One byte, edge or call to an output other than text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Item {
    /// Where it went.
    pub sink: Sink,
    /// The byte, the level, or a hash of what the call carried.
    pub content: u64,
    /// The boot that sent it.
    pub boot: u32,
}

/// One byte of output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sent {
    /// Where it went.
    pub port: Port,
    /// Its value.
    pub byte: u8,
    /// The boot that sent it.
    pub boot: u32,
    /// When it was sent.
    pub time: Time,
    /// How it went over the wire.
    pub framing: Framing,
}

/// What the receiver of a serial byte has to expect.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Framing {
    /// How long eight bits take on a UART; otherwise zero.
    pub duration: Time,
    /// A code for the bit order, the number of data bits, and a UART's parity or the mode of SPI.
    /// For a byte that a chip sends on, it is a hash of the chip and its set-up.
    pub format: u32,
}

/// A hash rounds baud rates to this many steps per doubling. A receiver tolerates an error of about
/// one step.
const STEPS_PER_DOUBLING: f64 = 16.0;

/// Baud rates with at most this ratio are alike, even if they are rounded to different steps.
const TOLERANCE: f64 = 1.02;

impl Framing {
    fn step(self) -> u64 {
        ((self.duration.0.max(1) as f64).log2() * STEPS_PER_DOUBLING).round() as u64
    }

    /// The baud rate, if it has one.
    pub fn baud(self) -> Option<u64> {
        (self.duration != Time::ZERO).then(|| (8.0 / self.duration.seconds()).round() as u64)
    }

    /// Whether a receiver that expects `other` takes this.
    pub fn is_like(self, other: Self) -> bool {
        let [a, b] = [self, other].map(|it| it.duration.0 as f64);
        self.format == other.format
            && (self.step() == other.step() || a.max(b) <= a.min(b) * TOLERANCE)
    }
}

impl Sent {
    /// Packs the byte, its format and its rounded baud rate into one item, with the byte lowest.
    pub fn item(&self) -> u64 {
        self.framing.step() << 16 | u64::from(self.framing.format) << 8 | u64::from(self.byte)
    }
}

/// The printed text among `output`, in order.
pub fn text_of(output: &[Sent]) -> Vec<u8> {
    let text = output.iter().filter(|sent| sent.port.is_text());
    text.map(|sent| sent.byte).collect()
}

/// One change of an output pin.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edge {
    /// The pin.
    pub pin: Pin,
    /// Its level from then on.
    pub high: bool,
    /// The boot that drove it.
    pub boot: u32,
    /// When it changed.
    pub time: Time,
}

/// The number of edges on each pin that has any, ordered by pin.
#[derive(Clone, Default)]
pub(crate) struct EdgeCounts(pub Vec<(Pin, u64)>);

impl EdgeCounts {
    pub fn of(&self, pin: Pin) -> u64 {
        let entry = self.0.iter().find(|entry| entry.0 == pin);
        entry.map_or(0, |entry| entry.1)
    }

    /// Counts one more, and gives the pin's total.
    pub fn count(&mut self, pin: Pin) -> u64 {
        self.add(pin, 1)
    }

    pub fn add(&mut self, pin: Pin, count: u64) -> u64 {
        let index = self.0.partition_point(|entry| entry.0 < pin);
        if self.0.get(index).is_none_or(|entry| entry.0 != pin) {
            self.0.insert(index, (pin, 0));
        }
        self.0[index].1 += count;
        self.0[index].1
    }
}

/// Everything that an observer outside the chip has seen.
#[derive(Clone, Default)]
pub(crate) struct Observed {
    pub bytes: Log<Sent>,
    pub byte_count: u64,
    pub edges: Log<Edge>,
    pub items: Log<Item>,
    pub edge_counts: EdgeCounts,
}

/// The part of the output that no abandoned attempt sent.
#[derive(Clone, Default)]
pub(crate) struct Committed {
    /// Ranges of indices into the observed bytes.
    pub segments: Log<Range<usize>>,
    pub byte_count: u64,
    /// A hash of the text.
    pub text_digest: u64,
    pub edge_counts: EdgeCounts,
    /// Ordered by output.
    pub tallies: Vec<Tally>,
    /// How much of each awaited text the committed text ends with.
    matched: Vec<usize>,
}

impl Committed {
    pub fn matched(&self) -> &[usize] {
        let used = self.matched.iter().rposition(|&length| length > 0);
        &self.matched[..used.map_or(0, |last| last + 1)]
    }

    pub fn keep(&mut self, index: usize) {
        match self.segments.last_mut() {
            Some(segment) if segment.end == index => segment.end += 1,
            _ => self.segments.push(index..index + 1),
        }
    }

    /// Takes one more byte of text, and returns whether it completes `awaited`, the `index`th
    /// awaited text.
    pub fn completes(&mut self, index: usize, awaited: &[u8], byte: u8) -> bool {
        self.matched.resize(self.matched.len().max(index + 1), 0);
        let matched = &mut self.matched[index];
        let before = &awaited[..awaited.len().min(*matched)];
        *matched = (0..awaited.len().min(before.len() + 1))
            .rev()
            .find(|&kept| awaited[kept] == byte && before.ends_with(&awaited[..kept]))
            .map_or(0, |kept| kept + 1);
        *matched == awaited.len()
    }
}
