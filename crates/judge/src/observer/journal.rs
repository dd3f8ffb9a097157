//! The observer's records: violations, uses of inputs, and output.

use super::taint::{InputTaint, Origin};
use super::violation::{Certainty, Key, Moment, RawHop, Violation};
use crate::finding::{Action, Breach};
use brownout_firmware::Firmware;
use brownout_units::{Address, Time, Volts, hash_of};
use brownout_world::{Declaration, Sink, Source};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// One use of a reading.
#[derive(Clone, Copy)]
pub(crate) struct Use {
    pub(crate) input_taint: InputTaint,
    pub(crate) action: Action,
    pub(crate) at: Moment,
    /// The memory that it writes.
    pub(crate) address: Option<Address>,
}

/// How one input has been used.
#[derive(Clone, Copy, Default)]
pub(crate) struct Usage {
    pub(crate) most_recent: bool,
    pub(crate) long_term: bool,
    pub(crate) steers: bool,
    pub(crate) oldest: Option<(Time, Use)>,
}

/// One byte, edge or call.
#[derive(Clone, Debug)]
pub(crate) struct Emission {
    pub(crate) sink: Sink,
    pub(crate) content: Vec<u16>,
    /// All else that the receiver can tell it by, such as the set-up of the chip that sends it on.
    pub(crate) format: u32,
    pub(crate) at: Moment,
    pub(crate) boot: u32,
}

/// Everything that the observer has recorded about a run.
#[derive(Clone, Default)]
pub struct Journal {
    pub(crate) violations: Vec<Violation>,
    places: FxHashMap<Key, usize>,
    pub(crate) usage: BTreeMap<usize, Usage>,
    pub(crate) emissions: Vec<Emission>,
}

impl Origin {
    /// A hop for this reading, such as `adc.3 = 1.687V`.
    pub(crate) fn step(&self, action: Action, declarations: &[Declaration]) -> RawHop {
        let what = match declarations[self.input].source {
            source @ (Source::Adc(_) | Source::Comparator(_)) => {
                format!("{source} = {:.4}", Volts(self.value.0))
            }
            source => format!("{source} = {}", self.value.0),
        };
        RawHop::new(action, what, self.at)
    }
}

impl Use {
    /// Whether it decides what is executed, or where something is written.
    pub(crate) fn steers(&self) -> bool {
        self.action == Action::Branch || self.action == Action::Address && self.address.is_some()
    }

    /// The hops from the reading to this use.
    pub(crate) fn way(&self, declarations: &[Declaration], firmware: &Firmware) -> Vec<RawHop> {
        let mut way = vec![self.input_taint.origin.step(Action::Read, declarations)];
        for store in self.input_taint.stores.iter().flatten() {
            let variable = firmware.variable_at(store.address);
            way.push(RawHop::new(Action::Store, variable, store.at));
        }
        let variable = self.address.and_then(|at| firmware.variable_at(at));
        way.push(RawHop::new(self.action, variable, self.at));
        way
    }
}

impl Usage {
    pub(crate) fn age(&self) -> Option<Time> {
        self.oldest.map(|(age, _)| age)
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        self.most_recent |= other.most_recent;
        self.long_term |= other.long_term;
        self.steers |= other.steers;
        if other.age() > self.age() {
            self.oldest = other.oldest;
        }
    }
}

impl Emission {
    /// Describes the content.
    pub(crate) fn words(&self) -> String {
        self.sink.words(&self.content)
    }

    pub(crate) fn step(&self, action: Action) -> RawHop {
        RawHop::new(
            action,
            format!("{} to {}", self.words(), self.sink),
            self.at,
        )
    }

    pub(crate) fn violation(&self, breach: Breach, checkpoint: Option<Address>) -> Violation {
        Violation {
            way: vec![self.step(Action::Send)],
            sink: Some(self.sink),
            ..Violation::new(breach, self.sink.to_string(), self.at.pc, checkpoint)
        }
    }
}

impl Journal {
    /// Adds `violation`, or counts another instance if it is known.
    pub(crate) fn report(&mut self, violation: Violation) {
        let next = self.violations.len();
        let place = *self.places.entry(violation.key()).or_insert(next);
        match self.violations.get_mut(place) {
            Some(known) => {
                known.instances += 1;
                known.certainty = known.certainty.min(violation.certainty);
            }
            None => self.violations.push(violation),
        }
    }

    /// Empties the journal, and returns a hash for each distinct violation that is wrong even if
    /// the result is right.
    pub fn take_breaches(&mut self) -> Vec<u64> {
        self.emissions.clear();
        self.places.clear();
        let certain = self
            .violations
            .drain(..)
            .filter(|it| it.certainty == Certainty::Certain);
        certain.map(|violation| hash_of(&violation.key())).collect()
    }
}
