//! Checks each use of a reading against the policy, age limit and group that the config declares
//! for the input.

use super::Context;
use super::journal::{Journal, Usage, Use};
use super::taint::Origin;
use super::violation::Violation;
use crate::finding::{Action, Breach};
use brownout_units::hash_of;
use brownout_world::Policy;
use std::collections::BTreeMap;

/// The latest reading of each member of a group, since the group was last complete.
#[derive(Clone, Default)]
struct Round {
    readings: Vec<Origin>,
    is_complete: bool,
}

#[derive(Clone, Default)]
pub(super) struct Freshness {
    /// The number of checkpoints so far.
    pub(super) interval: u64,
    /// This attempt's uses of long-term readings that no checkpoint has saved yet.
    unkept: Vec<Use>,
    /// The current round of each group, keyed by the index of the group's first member.
    rounds: BTreeMap<usize, Round>,
    committed: BTreeMap<usize, Round>,
}

fn name(origin: &Origin, context: &Context) -> String {
    context.declarations()[origin.input].source.to_string()
}

fn report(breach: Breach, used: &Use, context: &Context, journal: &mut Journal) {
    let origin = &used.input_taint.origin;
    journal.report(Violation {
        read: Some(origin.at.pc),
        way: used.way(context.declarations(), context.firmware()),
        ..Violation::new(
            breach,
            name(origin, context),
            used.at.pc,
            context.checkpoint(),
        )
    });
}

impl Freshness {
    /// Its part of the [observer's fingerprints](super::Observer::fingerprints), in this `boot`.
    pub(super) fn fingerprints(&self, boot: u32) -> [u64; 2] {
        let [now, committed] = [&self.rounds, &self.committed].map(|rounds| {
            Vec::from_iter(rounds.values().map(|round| {
                let readings = round.readings.iter().map(|it| (it.input, it.boot == boot));
                (round.is_complete, Vec::from_iter(readings))
            }))
        });
        [hash_of(&now), hash_of(&(committed, self.unkept.is_empty()))]
    }

    pub(super) fn read(&mut self, origin: Origin, context: &Context, journal: &mut Journal) {
        let declarations = context.declarations();
        let Some(group) = &declarations[origin.input].group else {
            return;
        };
        let members: Vec<_> = (0..declarations.len())
            .filter(|&input| declarations[input].group.as_ref() == Some(group))
            .collect();
        let round = self.rounds.entry(members[0]).or_default();
        // More readings of the member that completed a round still belong to it.
        if round.is_complete
            && round
                .readings
                .last()
                .is_some_and(|last| last.input != origin.input)
        {
            round.readings.clear();
        }
        round
            .readings
            .retain(|earlier| earlier.input != origin.input);
        round.readings.push(origin);
        round.is_complete = round.readings.len() == members.len();
        let mut readings = round.readings.iter();
        if let Some(earlier) = readings.find(|it| round.is_complete && it.boot != origin.boot) {
            let breach = Breach::Group {
                group: group.clone(),
                earlier: name(earlier, context),
            };
            let way = [earlier, &origin].map(|it| it.step(Action::Read, declarations));
            journal.report(Violation {
                read: Some(earlier.at.pc),
                way: way.into(),
                ..Violation::new(
                    breach,
                    name(&origin, context),
                    origin.at.pc,
                    context.checkpoint(),
                )
            });
        }
    }

    pub(super) fn note_use(&mut self, used: Use, context: &Context, journal: &mut Journal) {
        let Use {
            input_taint,
            action,
            ..
        } = used;
        let input = input_taint.origin.input;
        let declared = &context.declarations()[input];
        let age = context.time() - input_taint.origin.time;
        let has_new = input_taint.newest == self.interval;
        let has_old = input_taint.origin.interval != self.interval;
        journal.usage.entry(input).or_default().merge(&Usage {
            most_recent: has_new,
            long_term: has_old,
            steers: used.steers(),
            oldest: Some((age, used)),
        });
        let age_seconds = age.seconds();
        if declared.policy == Some(Policy::MostRecent)
            && input_taint.origin.boot != context.simulation.world().boot()
        {
            report(Breach::MostRecent { age_seconds }, &used, context, journal);
        }
        if let Some(limit) = declared.max_age.filter(|&limit| age > limit) {
            let breach = Breach::MaxAge {
                age_seconds,
                limit_seconds: limit.seconds(),
            };
            report(breach, &used, context, journal);
        }
        // Storing a reading is how a program keeps it, so a store is not acting on it.
        let acts = declared.policy == Some(Policy::LongTerm) && action != Action::Store;
        let is_known = |known: &Use| known.input_taint.origin.at.pc == input_taint.origin.at.pc;
        if acts && has_new && !self.unkept.iter().any(is_known) {
            self.unkept.push(used);
        }
    }

    pub(super) fn commit(&mut self) {
        self.interval += 1;
        self.unkept.clear();
        self.rounds.retain(|_, round| !round.is_complete);
        self.committed.clone_from(&self.rounds);
    }

    /// Rolls back to the checkpoint after a failure, and reports the long-term readings that were
    /// acted on and are now lost.
    pub(super) fn roll_back(&mut self, context: &Context, journal: &mut Journal) {
        self.rounds.clone_from(&self.committed);
        for used in std::mem::take(&mut self.unkept) {
            report(Breach::LongTerm, &used, context, journal);
        }
    }
}
