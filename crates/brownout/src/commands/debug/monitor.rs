//! The commands that GDB's `monitor` passes on.

use brownout_report::{debug, printable};
use brownout_study::debug::Debugger;
use brownout_units::{Count, Cycles};

const HELP: &str = "\
monitor status              the boot, the cycle, and the checkpoint that a failure goes back to
monitor voltage             the supply's voltage
monitor live                the registers and flags that are live here
monitor checkpoint          save a checkpoint here
monitor cut [CYCLES]        cut the power as soon as the run goes on, or that many cycles later
monitor failures stop|pass  whether each failure stops the run, with SIGPWR";

/// Carries out `line`, and gives what to print.
pub(super) fn execute(debugger: &mut Debugger, line: &str) -> String {
    let words: Vec<_> = line.split_whitespace().collect();
    let answer = match words[..] {
        [] | ["help"] => Ok(HELP.to_owned()),
        ["status"] => Ok(debug::situation(&debugger.situation())),
        ["voltage"] => Ok(format!("{:.3} V", debugger.situation().voltage.0)),
        ["live"] => Ok(debug::liveness(&debugger.liveness())),
        ["checkpoint"] => (debugger.checkpoint().map_err(String::from))
            .map(|()| debug::situation(&debugger.situation())),
        ["cut"] => cut(debugger, "0"),
        ["cut", cycles] => cut(debugger, cycles),
        ["failures", choice @ ("stop" | "pass")] => {
            debugger.stops_at_failures = choice == "stop";
            let stops = if choice == "stop" { "each" } else { "no" };
            Ok(format!("{stops} power failure stops the run"))
        }
        _ => Err(format!(
            "`{line}` is not a monitor command; `monitor help` lists them"
        )),
    };
    answer.unwrap_or_else(|problem| format!("error: {}", printable(&problem)))
}

fn cut(debugger: &mut Debugger, cycles: &str) -> Result<String, String> {
    let Count(cycles) = cycles.parse().map_err(|problem| format!("{problem}"))?;
    debugger.cut(Cycles(cycles))?;
    let moment = debugger.situation().cycle + Cycles(cycles);
    Ok(format!(
        "power fails at cycle {}, once the run goes on",
        moment.0
    ))
}
