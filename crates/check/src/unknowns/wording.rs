//! What stands in the way of a proof for every value, and what would settle it.

use brownout_judge::{Judge, describe};
use brownout_symbolic::{Kind, Obstacle};

const FEWER: &str =
    "list the `values` that matter under [inputs], and shorten the run with --until";

pub(super) fn reason(Obstacle { kind, pc }: Obstacle, judge: &Judge, budget: u64) -> String {
    let place = describe::place(pc, &judge.setup);
    match kind {
        Kind::Differs(address) => {
            let name = judge.name_of(address);
            format!(
                "`{name}`, which is written at {place}, may differ after a failure, but no readings were found that show it; if it may differ, --ignore {name}; or else {FEWER}"
            )
        }
        Kind::Strays => format!(
            "after a failure the run may come to {place} with another exit code or other readings, or where the continuous run does not; {FEWER}"
        ),
        Kind::Sends(sink) => format!(
            "a failure may repeat or change what is sent to {sink} before {place}; if that does no harm, --ignore {sink}; or else {FEWER}"
        ),
        Kind::Breaches => format!(
            "a failure may break an input's terms, cut output off or lose a peripheral's set-up near {place}; {FEWER}"
        ),
        Kind::Invariant => format!("the invariant at {place} may not hold; {FEWER}"),
        Kind::Breaks => {
            format!("the firmware may crash, reset itself or get stuck at {place}; {FEWER}")
        }
        Kind::Steers => format!(
            "at {place}, a value that could be too many things decides an address or sets a peripheral up; {FEWER}"
        ),
        Kind::Loops => format!("no bound was found for the loop at {place}; {FEWER}"),
        Kind::Input(source) => format!(
            "`{source}` acts at times of its own, which are not followed for unknown values; {FEWER}"
        ),
        Kind::Peripheral => format!(
            "at {place}, a peripheral is used in a way that is not followed for unknown values, such as the comparator or the converter's window; {FEWER}"
        ),
        Kind::Strategy => format!(
            "that takes checkpoints at fixed places with no log, as --strategy manual has them, or --strategy none; or else {FEWER}"
        ),
        Kind::Output(sink) => format!(
            "what firmware with its own runtime sends to {sink} is not followed for unknown values; leave it out with --ignore {sink} or --invariant, or {FEWER}"
        ),
        Kind::Budget => format!(
            "it ran out of budget or memory near {place}; raise --budget from {budget}, or {FEWER}"
        ),
    }
}
