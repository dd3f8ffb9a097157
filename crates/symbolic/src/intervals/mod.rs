//! The proof under a modelled runtime, by induction over its checkpoints.
//!
//! A [node] has the continuous run at a checkpoint, and the *variants* that earlier failures may have made of it.
//! Each is run to the next checkpoint: as it is, and after a failure with the [leftovers] of failed attempts in FRAM.
//! All take the same readings. They have to come to the same checkpoint and to send the same. What else differs is
//! carried on in the next node's variants, and at the end none of that may be part of the result.
//!
//! The first pass puts ranges in place of all that came before each interval. If it fails, the second follows one
//! failure exactly through the whole history, which gives leads. If it has none, the third is the first with that history.

mod doubts;
mod leftovers;
mod node;
mod pass;
mod successors;

use crate::obstacle::Kind;
use crate::values::View;
use crate::work::Work;
use crate::{Answer, Lead, Period, Question};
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
    // It does not show the observer what a failed attempt has read.
    if has_terms(question.judge) {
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
/// The world is not rolled back for such firmware, so there must be no end or input whose count a failure changes.
pub(crate) fn cover_built_in(question: Question, work: &Work) -> Option<Answer> {
    let setup = &question.judge.setup;
    let is_plain = question.period == Period::Whole && setup.options().until.is_empty();
    (setup.has_known_runtime() && is_plain && !has_terms(question.judge))
        .then(|| work.with_share(2, || cover(question, work, &mut |_| false)))
        .filter(|it| it.depth > 0)
}

fn has_terms(judge: &Judge) -> bool {
    judge
        .continuous
        .world
        .inputs()
        .declarations()
        .iter()
        .any(Declaration::is_binding)
}
