//! What `debug` says, in GDB's console and at its end.

use crate::figures::{counted, grouped};
use crate::{Subject, place, printable};
use brownout_study::debug::{Ending, Liveness, Situation};

/// The boot, the cycle, and where a failure would lead.
pub fn situation(situation: &Situation) -> String {
    let moment = match situation.time {
        Some(time) => format!("at {time:.4}"),
        None => "and power fails now".to_owned(),
    };
    let next = match (&situation.end, &situation.resumes_at) {
        (Some(end), _) => format!("the run has ended: {end}"),
        (None, Some(site)) => format!("a failure goes back to {}", place::in_brief(site)),
        (None, None) => "a failure goes back to reset".to_owned(),
    };
    format!(
        "boot {}, cycle {}, {moment}\n{}; {}",
        grouped(situation.boot),
        situation.cycle.0,
        counted(situation.checkpoints, "checkpoint"),
        printable(&next)
    )
}

/// The live set, and what it would take to save.
pub fn liveness(liveness: &Liveness) -> String {
    let place = printable(&place::in_full(&liveness.location));
    let live = match liveness.live.as_slice() {
        [] => "nothing but pc and sp".to_owned(),
        names => names.join(" "),
    };
    let size = |bytes| format!("\na checkpoint here holds {bytes} bytes of registers");
    let size = liveness.bytes.map(size).unwrap_or_default();
    format!("live before {place}: {live}{size}")
}

/// How far the run got.
pub fn text(ending: &Ending, subject: &Subject) -> String {
    let mut page = subject.page();
    page.field("result", &ending.end);
    page.field("failures", grouped(ending.failures));
    page.field(
        "verdict",
        "none, since a debugger can change the run; `brownout run` gives one",
    );
    page.finish()
}
