//! A finding as the observer has it, before its places are looked up.

use crate::finding::{Account, Action, Breach, Hop};
use crate::finding::{Finding, Location};
use brownout_units::{Address, Cycles};
use brownout_world::Sink;

/// One execution of an instruction. A call is known by its last word.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Moment {
    pub(crate) pc: Address,
    /// When it ended, or made its access.
    pub(crate) cycle: Cycles,
}

/// A [`Hop`] to be.
#[derive(Clone, Debug)]
pub(crate) struct Step {
    pub(crate) action: Action,
    pub(crate) what: Option<String>,
    pub(crate) at: Moment,
}

/// How much an incident proves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Weight {
    /// It is wrong whatever the result.
    Certain,
    /// It explains a wrong result.
    Likely,
    /// It does if nothing else will.
    Possible,
}

/// A [`Finding`] to be.
#[derive(Clone, Debug)]
pub(crate) struct Incident {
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
    pub(crate) way: Vec<Step>,
    pub(crate) weight: Weight,
    pub(crate) instances: u64,
}

/// What incidents are merged by: the rule, the read, the write and the subject.
pub(crate) type Key = (&'static str, Option<Address>, Address, Option<String>);

impl Step {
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

impl Incident {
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
            weight: Weight::Certain,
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
