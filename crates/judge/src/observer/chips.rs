//! Reports chips on the board that are used after a failure reset their set-up. The chips detect
//! this; this module adds the place in the firmware.

use super::Context;
use super::journal::Journal;
use super::violation::{Moment, RawHop, Violation};
use crate::finding::{Action, Breach};
use brownout_world::{Label, SetUp};
use std::collections::BTreeMap;

#[derive(Clone, Default)]
pub(super) struct Chips {
    /// How many of the world's set-up events have been handled.
    seen: usize,
    /// When each register was last set.
    set: BTreeMap<Label, Moment>,
}

impl Chips {
    /// Handles the new events, and attributes them to the instruction `at`.
    pub(super) fn follow(&mut self, at: Moment, context: &Context, journal: &mut Journal) {
        for SetUp { register, lost } in context.simulation.world().set_up_since(self.seen) {
            self.seen += 1;
            let Some((expected, actual)) = lost else {
                self.set.insert(register, at);
                continue;
            };
            let (name, set) = (
                register.to_string(),
                self.set.get(&register).copied().unwrap_or(at),
            );
            journal.report(Violation {
                read: Some(at.pc),
                values: expected.try_into().ok().zip(actual.try_into().ok()),
                way: vec![
                    RawHop::new(Action::SetUp, name.clone(), set),
                    RawHop::new(Action::Rely, name.clone(), at),
                ],
                ..Violation::new(Breach::Lost, name, set.pc, context.checkpoint())
            });
        }
    }
}
