//! What has been sent to the outputs other than text.

use crate::{Sink, garbage::mix, log::Log};
use std::hash::{Hash, Hasher};

/// How many items of one output are kept to be shown. The digest covers all of them.
const MAX_KEPT: usize = 4096;

/// A pin's level, if the dips that failures cause are left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Level {
    /// The program has left it low.
    Low,
    /// The program has left it high.
    High,
    /// A restore has raised it where the program had it low.
    RaisedEarly,
}

/// The bytes, calls or pulses of one output.
#[derive(Clone)]
pub struct Tally {
    /// The output.
    pub sink: Sink,
    /// How many there are.
    pub count: u64,
    /// Rises of a pin that a failure had brought low. Each may be a new pulse, or the old one
    /// restored.
    pub doubtful: u64,
    /// A hash of what they carried, in order.
    pub digest: u64,
    /// Whether a pin is high now. A failure brings it low, and a restore may raise it.
    pub is_driven: bool,
    /// The level by which its pulses are counted.
    pub level: Level,
    kept: Log<Vec<u16>>,
}

impl Tally {
    pub(crate) fn new(sink: Sink) -> Self {
        Self {
            sink,
            count: 0,
            doubtful: 0,
            digest: 0,
            is_driven: false,
            level: Level::Low,
            kept: Log::default(),
        }
    }

    pub(crate) fn add(&mut self, format: u32, content: &[u16]) {
        if let Sink::Pin(_) = self.sink {
            let (was_high, is_high) = (self.level != Level::Low, content != [0]);
            (self.is_driven, self.level) =
                (is_high, if is_high { Level::High } else { Level::Low });
            self.count += u64::from(is_high && !was_high);
            self.doubtful += u64::from(is_high && was_high);
            return;
        }
        self.count += 1;
        self.digest = (content.iter()).fold(self.digest, |digest, &word| {
            mix(digest, u64::from(format) << 16 | u64::from(word))
        });
        if self.kept.len() < MAX_KEPT {
            self.kept.push(content.to_vec());
        }
    }

    /// Ends a restore that leaves the pin driven high or not. Only if it `may_pulse` does a rise
    /// begin a pulse.
    pub(crate) fn restore(&mut self, is_driven: bool, may_pulse: bool) {
        self.is_driven = is_driven;
        match (self.level, is_driven && may_pulse) {
            (Level::Low, true) => (self.level, self.count) = (Level::RaisedEarly, self.count + 1),
            // That pulse is over, so the program's next rise begins another.
            (Level::RaisedEarly, false) => self.level = Level::Low,
            _ => {}
        }
    }

    /// Whether a pin is at the level that the program itself has given it.
    pub fn has_own_level(&self) -> bool {
        matches!(
            (self.level, self.is_driven),
            (Level::High, true) | (Level::Low, false)
        )
    }

    /// What the first of the bytes or calls carried.
    pub fn first_items(&self) -> Vec<Vec<u16>> {
        self.kept.since(0)
    }
}

impl Hash for Tally {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        let Self {
            sink,
            count,
            doubtful,
            digest,
            is_driven,
            level,
            kept: _,
        } = self;
        (sink, count, doubtful, digest, is_driven, level).hash(hasher);
    }
}

impl std::fmt::Debug for Tally {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Tally({} to {})", self.count, self.sink)
    }
}
