//! The message for each obstacle to a symbolic proof, with the options that would settle it.

use crate::gap::Gap;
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
                "`{name}`, which is written at {place}, may differ after a failure, though no run was found that shows it; if that is intended, --ignore {name}; or else {FEWER}"
            )
        }
        Kind::Counter(address) => format!("at {place}, {}", Gap::Counter(judge.name_of(address))),
        Kind::DataInStack(span) => {
            format!("at {place}, {}", Gap::DataInStack(span))
        }
        Kind::TakesOtherPath => format!(
            "after a failure, the run may reach {place} when the continuous run does not, or with another exit code or number of readings; {FEWER}"
        ),
        Kind::Sends(sink) => format!(
            "a failure may repeat or change what is sent to {sink} before {place}; if that does no harm, --ignore {sink}"
        ),
        Kind::Output(sink) => format!(
            "under the firmware's own runtime, the proof does not cover what is sent to {sink}; leave it out with --ignore {sink} or --invariant, or {FEWER}"
        ),
        Kind::BreaksRule => format!(
            "near {place}, a failure may break an input's policy, max-age or group, cut output off or lose a peripheral's set-up; {FEWER}"
        ),
        Kind::InputRules => format!(
            "an input has a max-age of at least --off-time, or has a policy, max-age or group while a replay may read what a failed attempt has left in FRAM; lengthen --off-time, or {FEWER}"
        ),
        Kind::Invariant => format!("the invariant at {place} may not hold; {FEWER}"),
        Kind::Crashes => {
            format!("the firmware may crash, reset itself or get stuck at {place}; {FEWER}")
        }
        Kind::NeedsKnownValue => format!(
            "at {place}, an unknown with too many values decides an address or sets a peripheral up; {FEWER}"
        ),
        Kind::Loops => format!("the loop at {place} may never end; {FEWER}"),
        Kind::Input(source) => format!(
            "`{source}` can change or interrupt at any time, which the proof does not cover; {FEWER}"
        ),
        Kind::Peripheral => format!(
            "at {place}, a peripheral is used in a way that the proof does not cover, such as the comparator or the ADC's window; {FEWER}"
        ),
        Kind::Board => {
            format!("the proof does not cover a board with chips or a supervisor; {FEWER}")
        }
        Kind::Strategy => format!(
            "the proof covers only --strategy none, and strategies such as manual with checkpoints at fixed places and no log; with this one, {FEWER}"
        ),
        Kind::Budget => format!(
            "the budget or the memory ran out near {place}; raise --budget from {budget}, or {FEWER}"
        ),
    }
}
