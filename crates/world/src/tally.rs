//! What has been sent to the outputs other than text.

use crate::{Sink, garbage::mix, log::Log};
use std::hash::{Hash, Hasher};

/// How many items of one output are kept to be shown. The digest covers all of them.
const MAX_KEPT: usize = 4096;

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
    /// Whether the program has left it high.
    pub is_high: bool,
    /// Whether it is high because a restore has raised it where the program had it low.
    pub was_raised_early: bool,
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
            is_high: false,
            was_raised_early: false,
            kept: Log::default(),
        }
    }

    pub(crate) fn add(&mut self, format: u8, content: &[u16]) {
        if let Sink::Pin(_) = self.sink {
            let was_high = std::mem::replace(&mut self.is_high, content != [0]);
            (self.is_driven, self.was_raised_early) = (self.is_high, false);
            self.count += u64::from(self.is_high && !was_high);
            self.doubtful += u64::from(self.is_high && was_high);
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
            is_high,
            was_raised_early,
            kept: _,
        } = self;
        (
            sink,
            count,
            doubtful,
            digest,
            is_driven,
            is_high,
            was_raised_early,
        )
            .hash(hasher);
    }
}

impl std::fmt::Debug for Tally {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Tally({} to {})", self.count, self.sink)
    }
}
