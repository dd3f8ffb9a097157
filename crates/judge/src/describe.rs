//! Describes the end of a run in words.

use crate::outcome::Outcome;
use brownout_machine::Surprise;
use brownout_sim::{End, Setup, Stall, Until};
use brownout_units::Address;

/// Classifies `end` for the result.
pub fn outcome(end: &End) -> Outcome {
    match end {
        End::Exit(_) | End::Halt | End::Until(_) | End::Elapsed => Outcome::Completed,
        End::Abort | End::Fault(_) | End::Invariant(..) => Outcome::Fault,
        End::NoProgress(_) => Outcome::NoProgress,
        End::Waiting(_) | End::SystemCall(_) | End::PollsSupply => Outcome::Unsupported,
        End::Limit(_) | End::TraceEnded | End::SlowCapacitor => Outcome::Limit,
    }
}

/// The exit code, if the program exited with one.
pub fn exit_code(end: &End) -> Option<i32> {
    match end {
        End::Exit(code) => *code,
        _ => None,
    }
}

/// The source line of `pc`, or its address if there is no line. Copies of one statement get the
/// same line.
pub fn place(pc: Address, setup: &Setup) -> String {
    let line = setup.firmware().line_at(pc);
    line.map_or(pc.to_string(), |line| line.to_string())
}

/// A short description of `end`, which happened at `pc`, for showing beside the continuous run's
/// end.
pub fn briefly(end: &End, pc: Address, setup: &Setup) -> String {
    let line = setup.firmware().line_at(pc).map(|it| {
        let file = it.file.rsplit(['/', '\\']).next().unwrap_or_default();
        format!("{file}:{}", it.line)
    });
    let place = line.unwrap_or(pc.to_string());
    match end {
        // A wild jump can also land on `abort`, with no assertion involved.
        End::Abort if setup.firmware().word(pc).is_none() => "jumped to abort".into(),
        End::Abort => format!("the assertion at {place} failed"),
        End::Invariant(_, how) if **how != End::Exit(Some(0)) => {
            format!("{} at {place}", fully(end, setup))
        }
        End::Halt | End::NoProgress(Stall::Halted) => format!("halted for good at {place}"),
        End::NoProgress(Stall::Loop(_)) => format!("{}, at {place}", fully(end, setup)),
        End::NoProgress(_) => "no progress".into(),
        _ => fully(end, setup),
    }
}

/// A full description of `end`: what happened and, where there is one, the remedy.
pub fn fully(end: &End, setup: &Setup) -> String {
    match end {
        End::Exit(Some(code)) => format!("exited with code {code}"),
        End::Exit(None) => "exited".into(),
        End::Halt => "halted for good".into(),
        End::Until(goal) => match &setup.options().until[*goal] {
            Until::Arrival(place) => format!("reached {place}"),
            Until::Output(text) => format!("printed {text:?}"),
            Until::Edge(edge) => format!("made edge {edge}"),
            Until::Value(value) => format!("wrote {value}"),
        },
        End::Elapsed => format!("ran for {}", setup.options().duration.unwrap_or_default()),
        End::Abort => "called abort".into(),
        End::Invariant(entry, how) => {
            let invariant = setup.invariants().iter().find(|it| it.entry == *entry);
            let how = match &**how {
                End::Exit(_) => "returned 0".into(),
                End::Abort => "failed an assertion".into(),
                End::Halt => "hung".into(),
                other => format!("crashed ({})", fully(other, setup)),
            };
            format!("the invariant `{}` {how}", invariant.map_or("", |it| &it.name))
        }
        End::Fault(fault) => fault.to_string(),
        End::NoProgress(stall) => stalled(stall, setup),
        End::Waiting(wait) => match wait.register {
            Some(register) => format!("polls {} for ever: {}", name(register, setup), wait.remedy),
            None => format!("sleeps for ever: {}", wait.remedy),
        },
        End::SystemCall(number) => format!("made system call {number}, which is not modelled"),
        End::TraceEnded => "the harvest trace ended before the program did; give a longer trace, or let it repeat by leaving out --trace-once".into(),
        End::SlowCapacitor => "gave up waiting for the capacitor, which may yet reach a threshold; try a smaller --capacitor, or an --initial-voltage".into(),
        End::PollsSupply => "was cut short, as it does little but measure a supply that never changes; give any other --max-cycles to let it go on".into(),
        End::Limit(polled) => format!(
            "gave up{}; {} --max-cycles from {}",
            polled.map_or(String::new(), |at| format!(
                " while it polled {}",
                name(at, setup)
            )),
            match setup.options().until.is_empty() {
                true => "give the program an end with --until or --for, or raise",
                false => "the end that was asked for has not come, so check it or raise",
            },
            setup.options().max_cycles,
        ),
    }
}

fn stalled(stall: &Stall, setup: &Setup) -> String {
    match stall {
        Stall::Charge(charge) => {
            format!("even the largest charge, {charge} cycles, leaves non-volatile state as it was")
        }
        Stall::NoCheckpoint { charge, failures } => {
            format!(
                "{failures} charges in a row reached no checkpoint, nor does the largest, {charge} cycles"
            )
        }
        Stall::Capacitor(charges) => {
            format!("{charges} charges of the capacitor in a row got no further")
        }
        Stall::Reserve => {
            "a charge of the capacitor holds no more than the strategy's reserve; try a larger --capacitor, or a smaller --reserve".into()
        }
        Stall::Starved => "the source never charges the capacitor to its on threshold".into(),
        Stall::Resets(cause) => format!("the device resets over and over ({})", cause.name()),
        Stall::Loop(address) => format!(
            "waits in a loop for {}, which nothing can change",
            name(*address, setup)
        ),
        Stall::Halted => "halted for good before the end that was asked for".into(),
        Stall::Overrun(cycles) => {
            format!(
                "the program has gone on for {cycles} cycles, over 100 times the whole continuous run"
            )
        }
    }
}

/// The name of the register or variable at `address`.
pub fn known_name(address: Address, setup: &Setup) -> Option<String> {
    let register = setup.device().register_name(address).map(str::to_owned);
    register.or_else(|| setup.firmware().variable_at(address))
}

fn name(address: Address, setup: &Setup) -> String {
    known_name(address, setup).unwrap_or_else(|| address.to_string())
}

/// Describes something that the run did although the static analysis had ruled it out.
pub fn surprise(surprise: Surprise) -> String {
    match surprise {
        Surprise::Instruction(at) => {
            format!("the code executed at {at} is not what the analysis saw")
        }
        Surprise::Edge { from, to } => {
            format!("the analysis did not foresee the jump from {from} to {to}")
        }
    }
}
