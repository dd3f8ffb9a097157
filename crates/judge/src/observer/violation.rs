//! A violation: a finding as the observer records it, before source locations are looked up.

use crate::finding::{Account, Action, Breach, Hop};
use crate::finding::{Finding, Location};
use brownout_units::{Address, Cycles};
use brownout_world::Sink;

/// One execution of an instruction. For a call, `pc` is the address of its last word.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Moment {
    pub(crate) pc: Address,
    /// When it ended, or made its access.
    pub(crate) cycle: Cycles,
}

/// A [`Hop`] whose source location has not been looked up yet.
#[derive(Clone, Debug)]
pub(crate) struct RawHop {
    pub(crate) action: Action,
    pub(crate) what: Option<String>,
    pub(crate) at: Moment,
}

/// How sure it is that a violation is a bug.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Certainty {
    /// It is wrong whatever the result.
    Certain,
    /// It is the likely cause if the result is wrong.
    Likely,
    /// It is reported only for a wrong result that nothing else explains.
    Possible,
}

/// A broken rule about inputs, outputs or peripherals. It becomes a [`Finding`].
#[derive(Clone, Debug)]
pub(crate) struct Violation {
    pub(crate) breach: Breach,
    /// The input, output, register or variable.
    pub(crate) subject: Option<String>,
    /// The output, if it is about one.
    pub(crate) sink: Option<Sink>,
    pub(crate) address: Option<Address>,
    pub(crate) read: Option<Address>,
    pub(crate) write: Address,
    pub(crate) checkpoint: Option<Address>,
    /// What was expected, and what was there.
    pub(crate) values: Option<(u16, u16)>,
    pub(crate) way: Vec<RawHop>,
    pub(crate) certainty: Certainty,
    pub(crate) instances: u64,
}

/// Violations with the same rule, read, write and subject are merged.
pub(crate) type Key = (&'static str, Option<Address>, Address, Option<String>);

impl RawHop {
    pub(crate) fn new(action: Action, what: impl Into<Option<String>>, at: Moment) -> Self {
        let what = what.into();
        Self { action, what, at }
    }

    pub(crate) fn hop(&self, location: Location) -> Hop {
        Hop {
            action: self.action,
            what: self.what.clone(),
            location,
        }
    }
}

impl Violation {
    pub(crate) fn new(
        breach: Breach,
        subject: impl Into<Option<String>>,
        write: Address,
        checkpoint: Option<Address>,
    ) -> Self {
        Self {
            breach,
            subject: subject.into(),
            sink: None,
            address: None,
            read: None,
            write,
            checkpoint,
            values: None,
            way: Vec::new(),
            certainty: Certainty::Certain,
            instances: 1,
        }
    }

    pub(crate) fn key(&self) -> Key {
        (
            self.breach.name(),
            self.read,
            self.write,
            self.subject.clone(),
        )
    }

    pub(crate) fn finding(&self, locate: impl Fn(Moment) -> Location) -> Finding {
        let place = |pc| {
            let step = self.way.iter().find(|step| step.at.pc == pc);
            let cycle = step.map_or(Cycles::NEVER, |step| step.at.cycle);
            locate(Moment { pc, cycle })
        };
        let way = self.way.iter().map(|step| step.hop(locate(step.at)));
        Finding {
            variable: self.subject.clone(),
            address: self.address,
            read: self.read.map(place),
            write: Some(place(self.write)),
            checkpoint: self.checkpoint.map(place),
            right_value: self.values.map(|(right, _)| right.into()),
            actual_value: self.values.map(|(_, actual)| actual.into()),
            instances: self.instances,
            outside: Some(Account {
                breach: self.breach.clone(),
                way: way.collect(),
            }),
            ..Finding::new(self.breach.kind())
        }
    }
}
