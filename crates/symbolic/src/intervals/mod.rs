//! The proof under a modelled runtime, by induction over its checkpoints.
//!
//! A [node] has the continuous run at a checkpoint, and the *variants* of it that earlier failures
//! may have produced. Each variant is run to the next checkpoint twice: as it is, and after a
//! failure, with the [leftovers] of failed attempts in FRAM. All these runs take the same readings.
//! They must reach the same checkpoint and send the same output. Any other difference is carried on
//! in the next node's variants, and at the end none may be part of the result.
//!
//! There are up to three passes:
//! 1. Any number of failures, with ranges in place of everything before each interval.
//! 2. If that gives no proof: one failure, followed exactly through the whole history. This gives
//!    leads.
//! 3. If that finds nothing wrong: any number of failures, with the whole history.

mod leftovers;
mod node;
mod obligations;
mod pass;
mod successors;

use crate::obstacle::Kind;
use crate::values::View;
use crate::work::Work;
use crate::{Answer, FailureRange, Lead, Question};
use brownout_judge::Judge;
use brownout_world::Declaration;
use pass::{Failures, Pass};

pub(crate) fn cover(
    question: Question,
    work: &Work,
    confirm: &mut dyn FnMut(&Lead) -> bool,
) -> Answer {
    let mut pass = |failures, view, parts| {
        work.with_share(parts, || {
            Pass::make(question, failures, view, work, confirm)
        })
    };
    let by_ranges = pass(Failures::Any, View::Interval, 2);
    let Some(obstacle) = by_ranges.obstacle.filter(|it| it.kind != Kind::Budget) else {
        return by_ranges;
    };
    let exact = pass(Failures::One, View::History, 1);
    // The exact pass does not show the observer what a failed attempt has read, so it proves
    // nothing about the rules of inputs.
    if has_input_rules(question.judge) {
        return Answer {
            depth: 0,
            obstacle: exact.obstacle.or(Some(obstacle)),
            ..exact
        };
    } else if exact.depth == 0 || question.depth == Some(1) {
        return exact;
    }
    Some(pass(Failures::Any, View::History, 1))
        .filter(|it| it.depth > 0)
        .unwrap_or(Answer {
            obstacle: Some(obstacle),
            ..exact
        })
}

/// The same for a runtime that is built into the firmware, if the question is one that can be answered so.
///
/// Its output and its observer are not rolled back, so there must be no `--until`, horizon or rule of an input.
pub(crate) fn cover_built_in(
    question: Question,
    work: &Work,
    confirm: &mut dyn FnMut(&Lead) -> bool,
) -> Option<Answer> {
    let setup = &question.judge.setup;
    let is_plain = question.period == FailureRange::Whole && setup.options().until.is_empty();
    (setup.has_known_runtime() && is_plain && !has_input_rules(question.judge))
        .then(|| work.with_share(2, || cover(question, work, confirm)))
}

fn has_input_rules(judge: &Judge) -> bool {
    judge
        .continuous
        .world
        .inputs()
        .declarations()
        .iter()
        .any(Declaration::is_binding)
}
