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
use crate::{Answer, Lead, Question};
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

fn has_terms(judge: &Judge) -> bool {
    judge
        .continuous
        .world
        .inputs()
        .declarations()
        .iter()
        .any(Declaration::is_binding)
}
