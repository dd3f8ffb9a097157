//! Turns a satisfiable condition into a lead: a concrete run that may be wrong.

use crate::executor::{Event, Executor};
use crate::solver::Model;
use crate::values::{Guard, Term, View};
use brownout_isa::Values;
use brownout_world::{Source, Value};

/// A run with one failure, described by its readings and by the commits and writes before the
/// failure.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Lead {
    /// The readings before the failure, in order, and maybe some that it cuts off. `None` is any value.
    pub before: Vec<(Source, Option<Value>)>,
    /// The readings after the failure.
    pub after: Vec<(Source, Option<Value>)>,
    /// The number of checkpoints before the failure.
    pub commits: u64,
    /// The number of writes to FRAM between the last checkpoint and the failure, or `None` if power
    /// fails just before the next checkpoint.
    pub writes: Option<u64>,
}

/// The events of all runs, in an order that fits each of them. An event happens if both its term
/// and its guard hold.
pub(crate) type Trail = Vec<(Term, Guard, Event)>;

impl Executor<'_> {
    /// The run that `model` chooses from `trail`. If that has no failure, it is given one just before its end.
    pub(crate) fn lead(&mut self, trail: &Trail, model: &Model) -> Lead {
        let (terms, mut roots) = (self.terms, Vec::new());
        for &(condition, guard, event) in trail {
            roots.push(terms.and(condition, self.guards.term(guard)));
            roots.push(if let Event::Reading(number) = event {
                self.readings.get(number).1
            } else {
                Term::FALSE
            });
        }
        let values = model.evaluate(terms, &roots, View::History);
        let (mut lead, mut writes, mut has_failed) = (Lead::default(), 0, false);
        for (&(.., event), values) in trail
            .iter()
            .zip(values.as_chunks().0)
            .filter(|(_, [holds, _])| *holds == 1)
        {
            match event {
                Event::Reading(number) => {
                    let (source, value) = self.readings.value(number, values[1]);
                    let matters = model.has(self.readings.get(number).1)
                        || self.judge.continuous.world.is_configured(source);
                    let readings = if has_failed {
                        &mut lead.after
                    } else {
                        &mut lead.before
                    };
                    readings.push((source, matters.then_some(value)));
                }
                _ if has_failed => {}
                Event::Write => writes += 1,
                Event::Commit => (lead.commits, writes) = (lead.commits + 1, 0),
                Event::Failure { is_late } => {
                    (has_failed, lead.writes) = (true, (!is_late).then_some(writes))
                }
            }
        }
        // A trail ends each interval with a commit, even the last.
        lead.commits = lead.commits.saturating_sub((!has_failed).into());
        lead
    }
}
