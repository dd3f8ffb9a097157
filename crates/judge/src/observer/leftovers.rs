//! Tracks leftovers: writes to FRAM that an abandoned attempt made on a path that an input chose. A
//! replay that reads another value may not overwrite them.

use super::Context;
use super::journal::Use;
use super::taint::Origin;
use super::violation::{Moment, RawHop, Violation};
use crate::finding::{Action, Breach};
use brownout_machine::AccessKind;
use brownout_units::{Address, Span};
use std::collections::BTreeMap;

#[derive(Clone, Copy)]
pub(crate) struct Leftover {
    pub(crate) address: Address,
    at: Moment,
    /// The last branch or address that an input decided before the write.
    choice: Use,
    checkpoint: Option<Address>,
    /// What the replay read in place of that reading.
    reread: Option<Origin>,
    /// The replay's first write after that reading.
    instead: Option<(Address, Moment)>,
    /// Whether it has been written over. It may have been read before that.
    pub(crate) is_replaced: bool,
}

#[derive(Clone, Default)]
pub(crate) struct Leftovers {
    choice: Option<Use>,
    attempt: BTreeMap<Address, Leftover>,
    left: BTreeMap<Address, Leftover>,
    /// The keys of `left` whose replay is under way.
    replaying: Vec<Address>,
}

impl Leftovers {
    fn each_replaying(&mut self, mut visit: impl FnMut(&mut Leftover)) {
        for address in &self.replaying {
            self.left.get_mut(address).into_iter().for_each(&mut visit);
        }
    }

    pub(super) fn read(&mut self, origin: Origin) {
        self.each_replaying(|leftover| {
            let first = leftover.choice.input_taint.origin;
            if first.input == origin.input && first.value != origin.value {
                leftover.reread.get_or_insert(origin);
            }
        });
    }

    pub(super) fn choose(&mut self, choice: Use) {
        self.choice = Some(choice);
    }

    pub(super) fn write(&mut self, span: Span, at: Moment, changes: bool, context: &Context) {
        for (_, leftover) in self.left.range_mut(span.start..span.end()) {
            leftover.is_replaced = true;
        }
        let Some(choice) = self.choice.filter(|_| changes) else {
            return;
        };
        let address = span.start;
        self.each_replaying(|leftover| {
            leftover.instead = leftover.instead.or(leftover.reread.map(|_| (address, at)));
        });
        let left = &self.left;
        self.replaying
            .retain(|address| left[address].instead.is_none());
        let leftover = Leftover {
            address,
            at,
            choice,
            checkpoint: context.checkpoint(),
            reread: None,
            instead: None,
            is_replaced: false,
        };
        self.attempt.insert(address, leftover);
    }

    pub(super) fn commit(&mut self) {
        self.choice = None;
        self.attempt.clear();
        self.replaying.clear();
    }

    pub(super) fn fail(&mut self, context: &Context) {
        // What was read before it was written is a data anomaly, whatever the input.
        if !self.attempt.is_empty() && context.simulation.setup().plan().is_some() {
            let log = context.simulation.machine().first_accesses().iter();
            let reads = log.filter(|access| access.kind == AccessKind::Read);
            for address in reads.flat_map(|read| read.span().addresses()) {
                self.attempt.remove(&address);
            }
        }
        self.replaying = self.attempt.keys().copied().collect();
        self.left.append(&mut self.attempt);
        self.choice = None;
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = &Leftover> {
        self.left.values()
    }
}

impl Leftover {
    pub(crate) fn writer(&self) -> Address {
        self.at.pc
    }

    pub(crate) fn violation(&self, context: &Context) -> Violation {
        let (declarations, firmware) = (context.declarations(), context.firmware());
        let (origin, variable) = (
            self.choice.input_taint.origin,
            firmware.variable_at(self.address),
        );
        let mut way = self.choice.way(declarations, firmware);
        way.push(RawHop::new(Action::Leave, variable.clone(), self.at));
        way.extend(self.reread.map(|it| it.step(Action::Reread, declarations)));
        let write = |(address, at)| RawHop::new(Action::Write, firmware.variable_at(address), at);
        way.extend(self.instead.map(write));
        let input = declarations[origin.input].source.to_string();
        Violation {
            address: Some(self.address),
            read: Some(origin.at.pc),
            way,
            ..Violation::new(
                Breach::Leftover { input },
                variable,
                self.at.pc,
                self.checkpoint,
            )
        }
    }
}
