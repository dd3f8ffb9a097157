//! Which writes to non-volatile memory are seen while a run is traced for its stacks.
//!
//! A watched write leaves the fast path. So all writes are seen only at the start and the end of a
//! run, and a sample of each byte's in between.

use brownout_machine::{Machine, SpanSet, Watch};
use brownout_units::{Address, Cycles, Span};

/// This many writes are all seen at the start of a run, and again from its [`LAST_CYCLES`] on.
const ALL_SEEN: usize = 20_000;

/// So short that it has no more than [`ALL_SEEN`] writes.
const LAST_CYCLES: Cycles = Cycles(40_000);

/// In between, a byte is watched only until it has been written this often. A stack may be tested,
/// cleared and painted before it is used.
const WRITES_SEEN: u8 = 4;

/// A stack's memory may hold data later, so all bytes are watched again after this many cycles, or
/// after this fraction of the run so far if that is longer.
const WATCH_AGAIN: (Cycles, u64) = (Cycles(100_000), 8);

pub(super) struct Sampling {
    /// The memory that outlasts a failure.
    pub(super) lasting: SpanSet,
    /// How often each byte has been seen to be written.
    counts: Vec<u8>,
    /// How many more writes are all seen.
    left: usize,
    /// When all bytes are next watched, and when the last cycles begin.
    again: Cycles,
    last: Cycles,
}

impl Sampling {
    /// Watches `lasting` in `machine`, whose run is expected to end at the cycle `end`.
    pub(super) fn new(lasting: SpanSet, machine: &mut Machine, end: Cycles) -> Self {
        let sampling = Self {
            lasting,
            counts: vec![0; Address::SPACE as usize],
            left: ALL_SEEN,
            again: Cycles::ZERO,
            last: end - LAST_CYCLES,
        };
        sampling.watch(machine);
        sampling
    }

    fn watch(&self, machine: &mut Machine) {
        (self.lasting.spans().iter()).for_each(|&span| machine.watch(span, Watch::WRITE));
    }

    /// Watches all bytes again if that is due, and returns when it next is.
    pub(super) fn renew(&mut self, machine: &mut Machine) -> Cycles {
        let now = machine.now();
        if now >= self.again {
            self.watch(machine);
            if now >= self.last {
                (self.left, self.last) = (ALL_SEEN, Cycles::NEVER);
            }
            self.again = self
                .last
                .min(now + WATCH_AGAIN.0.max(Cycles(now.0 / WATCH_AGAIN.1)));
        }
        self.again
    }

    /// Whether any byte of `span` has yet to be written.
    pub(super) fn is_first(&self, span: Span) -> bool {
        self.counts[span.indices()].contains(&0)
    }

    /// Counts a write to `span`, and returns whether to stop watching those bytes.
    pub(super) fn count(&mut self, span: Span) -> bool {
        let counts = &mut self.counts[span.indices()];
        counts.iter_mut().for_each(|it| *it = it.saturating_add(1));
        let is_enough = self.left == 0 && counts.iter().all(|&it| it >= WRITES_SEEN);
        self.left = self.left.saturating_sub(1);
        is_enough
    }
}
