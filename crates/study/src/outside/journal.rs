//! What the observer has seen in one stretch of a run.

use super::account::{Action, Breach};
use super::incident::{Incident, Key, Moment, Step};
use super::observer::{Origin, Strand};
use crate::writes::Write;
use brownout_firmware::Firmware;
use brownout_units::{Address, Cycles, Span, Time, Volts};
use brownout_world::{Declaration, Reading, Sink, Source};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};

/// For each jump, and each input that decided it: whether it was not taken, and whether it was.
pub(crate) type Branches = BTreeMap<(Address, usize), [bool; 2]>;

/// For each instruction, and each input that had a say in it.
pub(crate) type Decisions = BTreeMap<(Address, usize), Decision>;

/// What an input decides.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Subject {
    /// Where something volatile is written.
    Scratch,
    /// Whether a jump is taken, or an update changes what was read.
    Jump,
    /// Where a computed jump or call goes.
    Target,
    /// Where FRAM is accessed.
    Address,
}

/// How an input has decided what one instruction does.
#[derive(Clone, Copy)]
pub(crate) struct Decision {
    pub(crate) subject: Subject,
    /// Whether a reading was from before the checkpoint.
    pub(crate) is_delayed: bool,
    /// Whether several readings had a say at once.
    pub(crate) is_mixed: bool,
}

impl Decision {
    pub(crate) fn enter(self, key: (Address, usize), decisions: &mut Decisions) {
        let known = decisions.entry(key).or_insert(self);
        known.subject = known.subject.max(self.subject);
        known.is_delayed |= self.is_delayed;
        known.is_mixed |= self.is_mixed;
    }
}

/// What one instruction has written to one place in FRAM.
#[derive(Clone, Default)]
pub(crate) struct Update {
    /// Whether that ever changed it. If not, another value of an input might have.
    pub(crate) changes: bool,
    pub(crate) decisions: Decisions,
}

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

/// An instruction that meets an input, and which side of the checkpoint its readings are from.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Encounter {
    pub(crate) pc: Address,
    pub(crate) input: usize,
    pub(crate) has_new: bool,
    pub(crate) has_old: bool,
}

#[derive(Clone, Default)]
pub(crate) struct Journal {
    pub(crate) incidents: Vec<Incident>,
    places: FxHashMap<Key, usize>,
    pub(crate) usage: BTreeMap<usize, Usage>,
    pub(crate) encounters: BTreeSet<Encounter>,
    /// The readings of inputs with a signal, in order.
    pub(crate) readings: Vec<Reading>,
    /// The writes that changed non-volatile memory.
    pub(crate) writes: Vec<Write>,
    /// The writes to it of what an input has had a say in, by instruction and place.
    pub(crate) updates: BTreeMap<(Address, Span), Update>,
    pub(crate) emissions: Vec<Emission>,
    /// Each instruction that dealt with the outside or used an input, with when it first ended.
    pub(crate) dealings: BTreeMap<Address, Cycles>,
    /// Every choice that an input made: the instruction, and where it went or wrote.
    pub(crate) choices: BTreeSet<(Address, Address)>,
    pub(crate) branches: Branches,
    pub(crate) decisions: Decisions,
    /// The loads from FRAM at an address that an input chose, by the variable that they read.
    pub(crate) lookups: BTreeMap<Span, Decisions>,
    /// The instructions that wrote anything.
    pub(crate) stores: FxHashSet<Address>,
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

    /// All of FRAM that was changed, or that might have been on other values.
    pub(crate) fn written(&self) -> impl Iterator<Item = Span> {
        let changed = self.writes.iter().map(|write| write.span);
        changed.chain(self.updates.keys().map(|&(_, span)| span))
    }

    /// Enters each update that `is_hazard` as a branch, for `count += x == 5` is one in all but name.
    /// Only the way that changes something can do harm, so the other counts as gone.
    pub(crate) fn branch_on_updates(&mut self, is_hazard: impl Fn(Address, Span) -> bool) {
        for (&(pc, span), update) in &self.updates {
            if !is_hazard(pc, span) {
                continue;
            }
            self.choices.extend(update.changes.then_some((pc, pc)));
            for (&key, decision) in &update.decisions {
                let ways = self.branches.entry(key).or_default();
                *ways = [true, ways[1] || update.changes];
                if !update.changes {
                    decision.enter(key, &mut self.decisions);
                }
            }
        }
    }

    pub(crate) fn note_dealing(&mut self, at: Moment) {
        self.dealings.entry(at.pc).or_insert(at.cycle);
    }
}
