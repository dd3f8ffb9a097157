//! Alpaca's redo log: stores to FRAM go to private copies, which are copied home once the
//! checkpoint is committed.
//!
//! The machine's memory always shows what the program sees. So the model keeps the private copy
//! there, and the committed value in the byte's backup.

use crate::mechanism::FlatCost;
use crate::{
    Access, Costs, Decision, Device, Mechanism, PowerFailed, Program, UnknownPlace, Wants,
};
use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};

#[derive(Clone, Default)]
pub(crate) struct RedoLog {
    /// The bytes that have a private copy.
    private: BTreeSet<u32>,
    /// The number of entries in the log.
    entries: u64,
    /// How many entries of the last commit have yet to be copied home.
    unapplied: u64,
    program: Option<Program>,
    costs: Costs,
}

impl Hash for RedoLog {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (&self.private, self.entries, self.unapplied).hash(hasher);
    }
}

impl RedoLog {
    /// Whether `access` has to search the log. A compiler sends a direct access straight to the
    /// private copy, so that one does not.
    fn looks_up(&self, access: &Access) -> bool {
        self.program.as_ref().is_none_or(|it| !it.is_direct(access))
    }

    fn lacks(&self, write: &Access) -> bool {
        write.bytes().any(|at| !self.private.contains(&at))
    }
}

impl Mechanism for RedoLog {
    fn wants(&mut self, program: &Program) -> Result<Wants, UnknownPlace> {
        (self.program, self.costs) = (Some(program.clone()), program.costs());
        let variables = program.variables().into_iter().flat_map(|data| {
            program
                .fram()
                .into_iter()
                .map(move |it| it.start.max(data.start)..it.end.min(data.end))
        });
        Ok(Wants {
            reads: variables.collect(),
            writes: program.fram(),
            ..Wants::default()
        })
    }

    fn hears(&self, access: &Access) -> bool {
        self.looks_up(access) || access.is_write() && self.lacks(access)
    }

    fn after_read(&mut self, device: &mut Device, _: &Access) -> Result<(), PowerFailed> {
        device.spend(self.costs.lookup)
    }

    fn before_write(
        &mut self,
        device: &mut Device,
        write: &Access,
    ) -> Result<Decision, PowerFailed> {
        let is_new = self.lacks(write);
        device.spend(
            self.costs.lookup * u64::from(self.looks_up(write))
                + self.costs.log_entry * u64::from(is_new),
        )?;
        self.entries += u64::from(is_new);
        for at in write.bytes().filter(|&at| self.private.insert(at)) {
            device.back_up(at..at + 1);
        }
        Ok(Decision::Continue)
    }

    fn flat_cost(&self, access: &Access) -> Option<FlatCost> {
        (!access.is_write() || !self.lacks(access)).then_some(FlatCost(self.costs.lookup))
    }

    fn commit(&mut self) {
        self.unapplied += self.entries;
        self.start();
    }

    fn after_save(&mut self, device: &mut Device) -> Result<(), PowerFailed> {
        super::apply_entries(&mut self.unapplied, device)
    }

    /// Dropping the private copies costs nothing.
    fn recover(&mut self, device: &mut Device) -> Result<(), PowerFailed> {
        self.private
            .iter()
            .for_each(|&at| device.put_back(at..at + 1));
        self.start();
        self.after_save(device)
    }

    fn start(&mut self) {
        self.private.clear();
        self.entries = 0;
    }

    fn fram_bytes(&self) -> Option<u64> {
        Some(self.entries * self.costs.entry_bytes)
    }
}
