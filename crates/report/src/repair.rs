//! What `repair` has added, and the check of that.

use crate::figures::{counted, grouped, share};
use crate::{Subject, check, instrument, place};
use brownout_instrument::Instrumented;
use brownout_repair::{Added, Position, RepairResult};
use brownout_study::{Kind, Location};
use std::collections::BTreeSet;

/// The most checkpoints that are listed.
const MAX_LISTED: usize = 40;

/// The report for the terminal. `given` is the original firmware, and `checked` the repaired one.
pub fn text(
    result: &RepairResult,
    given: &Subject,
    checked: &Subject,
    built: Option<&Instrumented>,
) -> String {
    let mut page = crate::page::Page::default();
    page.field("repairing", &given.firmware);
    if let Some(cycles) = result.charge_cycles {
        page.field(
            "charge",
            format!("every interval has to fit {} cycles", grouped(cycles)),
        );
    }
    let total = result.added.iter().map(|it| it.cycles).sum();
    page.field(
        "added",
        match result.added.len() {
            0 => "no checkpoint".to_owned(),
            count => format!(
                "{}, at {} more cycles on continuous power",
                counted(count as u64, "checkpoint"),
                share(total, result.work_cycles)
            ),
        },
    );
    page.abridged("", result.added.iter().map(line).collect(), MAX_LISTED);
    page.lines("not mended", &result.unmended);
    let mut kinds = BTreeSet::from_iter(result.check.anomalies.iter().map(|it| it.kind));
    if !kinds.is_empty() {
        kinds.extend(&result.in_model);
    }
    page.lines(
        if result.unmended.is_empty() {
            "not mended"
        } else {
            ""
        },
        kinds.into_iter().filter_map(advice),
    );
    if result.matches_original {
        page.field("original", "one run on continuous power gives the same result with and without the new checkpoints");
    }
    if let Some(built) = built {
        instrument::add_room(&mut page, built);
    }
    page.gap();
    page.finish() + &check::text(&result.check, checked)
}

fn line(added: &Added) -> String {
    let at = place::in_full(&added.location);
    let position = match added.position {
        Position::Before => format!("before {at}"),
        Position::Inside => format!("inside {at}"),
        Position::Every(passes) => format!("before {at}, once in {}", counted(passes, "turn")),
    };
    let line = |it: &Option<Location>| {
        it.as_ref().map_or("outside the code".into(), |it| {
            format!("at {}", place::line(it))
        })
    };
    let reason = match (&added.hazard, added.position) {
        (Some(it), Position::Inside) => format!("it reads `{}` and changes it", it.variable),
        (Some(it), _) => format!(
            "`{}` is read {} and changed {}",
            it.variable,
            line(&it.read),
            line(&it.write)
        ),
        (None, _) => "the interval would not fit a charge".into(),
    };
    format!(
        "{position}: {reason}; {}, {}",
        counted(added.saves, "save"),
        counted(added.cycles, "cycle")
    )
}

/// Why checkpoints cannot mend an anomaly of this kind, and what can.
fn advice(kind: Kind) -> Option<&'static str> {
    Some(match kind {
        Kind::RepeatedOutput => {
            "a repeated output: power can always fail between it and the next checkpoint; make it safe to repeat, and declare it idempotent under [outputs]"
        }
        Kind::PeripheralState => {
            "lost set-up: a checkpoint holds no peripherals; set them up in `on_restore`"
        }
        Kind::StaleInput => {
            "a stale input: more checkpoints only keep it longer; read it again after the checkpoint"
        }
        Kind::RepeatedInput => {
            "a repeated input: call `checkpoint` between the reading and the first write that depends on it"
        }
        Kind::LostVolatile => "lost volatile memory: use a strategy that saves the SRAM in use",
        Kind::Data | Kind::StackFrame | Kind::Heap | Kind::Recovery | Kind::NoProgress => {
            return None;
        }
    })
}
