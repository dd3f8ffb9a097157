//! What the observer has seen.

use super::incident::{Incident, Key, Moment, Step, Weight};
use super::taint::{Origin, Strand};
use crate::finding::{Action, Breach};
use brownout_firmware::Firmware;
use brownout_units::{Address, Time, Volts, hash_of};
use brownout_world::{Declaration, Sink, Source};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// One use of a reading.
#[derive(Clone, Copy)]
pub(crate) struct Use {
    pub(crate) strand: Strand,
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
    pub(crate) at: Moment,
    pub(crate) boot: u32,
}

/// What the observer has seen.
#[derive(Clone, Default)]
pub struct Journal {
    pub(crate) incidents: Vec<Incident>,
    places: FxHashMap<Key, usize>,
    pub(crate) usage: BTreeMap<usize, Usage>,
    pub(crate) emissions: Vec<Emission>,
}

impl Origin {
    /// `adc.3 = 1.687V`, as a step.
    pub(crate) fn step(&self, action: Action, declarations: &[Declaration]) -> Step {
        let what = match declarations[self.input].source {
            source @ (Source::Adc(_) | Source::Comparator(_)) => {
                format!("{source} = {:.4}", Volts(self.value.0))
            }
            source => format!("{source} = {}", self.value.0),
        };
        Step::new(action, what, self.at)
    }
}

impl Use {
    /// Whether it decides what is executed, or where something is written.
    pub(crate) fn steers(&self) -> bool {
        self.action == Action::Branch || self.action == Action::Address && self.address.is_some()
    }

    /// From the reading to here.
    pub(crate) fn way(&self, declarations: &[Declaration], firmware: &Firmware) -> Vec<Step> {
        let mut way = vec![self.strand.origin.step(Action::Read, declarations)];
        for store in self.strand.stores.iter().flatten() {
            let variable = firmware.variable_at(store.address);
            way.push(Step::new(Action::Store, variable, store.at));
        }
        let variable = self.address.and_then(|at| firmware.variable_at(at));
        way.push(Step::new(self.action, variable, self.at));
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
    /// What it carries.
    pub(crate) fn words(&self) -> String {
        self.sink.words(&self.content)
    }

    pub(crate) fn step(&self, action: Action) -> Step {
        Step::new(
            action,
            format!("{} to {}", self.words(), self.sink),
            self.at,
        )
    }

    pub(crate) fn incident(&self, breach: Breach, checkpoint: Option<Address>) -> Incident {
        Incident {
            way: vec![self.step(Action::Send)],
            sink: Some(self.sink),
            ..Incident::new(breach, self.sink.to_string(), self.at.pc, checkpoint)
        }
    }
}

impl Journal {
    /// Enters `incident`, or counts it if it is known.
    pub(crate) fn report(&mut self, incident: Incident) {
        let next = self.incidents.len();
        let place = *self.places.entry(incident.key()).or_insert(next);
        match self.incidents.get_mut(place) {
            Some(known) => {
                known.instances += 1;
                known.weight = known.weight.min(incident.weight);
            }
            None => self.incidents.push(incident),
        }
    }

    /// Empties it, and gives a hash for each kind of incident in it that is wrong whatever the result.
    pub fn take_breaches(&mut self) -> Vec<u64> {
        self.emissions.clear();
        self.places.clear();
        let certain = self
            .incidents
            .drain(..)
            .filter(|it| it.weight == Weight::Certain);
        certain.map(|incident| hash_of(&incident.key())).collect()
    }
}
