//! The title, the advice and the source labels of each kind of finding.

use super::excerpt::Mark;
use super::{crash, outside};
use brownout_runtime::When;
use brownout_study::{Finding, Kind, Misuse};

/// `` `count` ``, or the address where there is no name.
pub(crate) fn variable(finding: &Finding) -> String {
    match (&finding.variable, finding.address) {
        (Some(name), _) => format!("`{name}`"),
        (None, Some(address)) => format!("memory at {address}"),
        (None, None) => "state".to_owned(),
    }
}

/// Whether it blames the commit of the runtime that `instrument` adds, which only exposes the cause.
fn is_in_generated_code(finding: &Finding) -> bool {
    let variable = finding.variable.as_deref();
    variable.is_some_and(|name| name.starts_with("__brownout_"))
}

/// Whether the only known cause is that the failure was a dip, and not a full brownout.
fn blames_a_dip(finding: &Finding) -> bool {
    finding.address.is_none()
        && finding.variable.is_none()
        && finding.outside.is_none()
        && finding.replay.iter().any(|it| it == "--dip-at")
}

/// What happened.
pub(crate) fn title(finding: &Finding) -> String {
    if let Some(account) = &finding.outside {
        return outside::title(finding, account);
    }
    if let Some(name) = finding.diverging() {
        return format!("`{name}` differs after a failure");
    }
    if let Some(cause) = crash::cause(finding).filter(|_| !is_in_generated_code(finding)) {
        return cause;
    }
    let it = variable(finding);
    let is_placed = finding.address.is_some();
    match finding.kind {
        _ if is_in_generated_code(finding) => {
            "the program goes wrong when it resumes from a checkpoint".to_owned()
        }
        _ if blames_a_dip(finding) => "the result depends on the cause of the reset: after a dip, SYSRSTIV and PMMIFG show the supervisor".to_owned(),
        Kind::Data if !is_placed && finding.variable.is_some() => format!("{it} keeps a change that the failure should have undone or completed"),
        Kind::Data if !is_placed && finding.witness.as_deref() == Some("continuous") => {
            "a checkpoint changes the result, even with no failure".to_owned()
        }
        Kind::Data if !is_placed => {
            "a failure changes the result, and no single variable was found to be the cause".to_owned()
        }
        Kind::Recovery if !is_placed && finding.checkpoint.is_none() => {
            "a failure changes the result, and the cause was not found".to_owned()
        }
        Kind::Recovery if !is_placed => "the recovery from a failure changes the result".to_owned(),
        Kind::PeripheralState if !is_placed => {
            "the result depends on a peripheral or an interrupt that a failure resets".to_owned()
        }
        Kind::Data => format!("{it} keeps a write that the failure should have undone"),
        Kind::StackFrame => {
            format!("{it}, on the stack, is overwritten while a checkpoint still needs it")
        }
        Kind::Heap => match finding.misuse {
            Some(Misuse::UseAfterFree) => format!("the replay uses {it} after its block is freed"),
            Some(Misuse::DoubleFree) => {
                format!("the replay frees a block twice, and finds {it} changed")
            }
            Some(Misuse::Leak) => {
                format!("the replay allocates again and leaks a block, as {it} shows")
            }
            None => format!("{it}, in the heap, is changed while a checkpoint still needs it"),
        },
        Kind::Recovery => {
            format!("the firmware's recovery goes wrong on {it} as a failure left it")
        }
        Kind::RepeatedInput => format!("{it} is left from an attempt that read a different input"),
        Kind::StaleInput => format!("{it} is too old when it is used"),
        Kind::RepeatedOutput => "output is sent again after a failure".to_owned(),
        Kind::PeripheralState => format!("{it} is relied on after a failure has reset it"),
        Kind::LostVolatile => format!("{it} is read after a failure has wiped it"),
        Kind::NoProgress => "the program can never finish on this supply".to_owned(),
    }
}

/// What to do next.
pub(crate) fn advice(finding: &Finding) -> String {
    if let Some(question) = finding.question() {
        return question;
    }
    if blames_a_dip(finding) {
        return "make start-up code handle a reset by the supply supervisor (SVS) in the same way as a brownout reset".into();
    }
    let fitted = crash::advice(finding).filter(|_| !is_in_generated_code(finding));
    fitted.unwrap_or_else(|| advice_on_kind(finding).into())
}

/// How a low-voltage strategy's reserve can be the reason that a run makes no progress.
pub(crate) fn advice_on_reserve(when: &When) -> String {
    let (purpose, remedy) = match (when.regions, when.triggers) {
        (Some(_), _) => (
            " and the next region",
            "lower `regions` in the strategy's file",
        ),
        (_, Some(_)) => (
            " and the code up to the next trigger point",
            "lower `triggers` in the strategy's file",
        ),
        _ => ("", "save less memory"),
    };
    format!(
        "the strategy reserves part of each charge for its save{purpose}, and does no work on a charge that holds no more than that; if so, give a larger charge, or {remedy}"
    )
}

/// The advice that follows from the kind of finding, when its cause gives none that is more specific.
fn advice_on_kind(finding: &Finding) -> &'static str {
    if let Some(account) = &finding.outside {
        return outside::advice(finding, account);
    }
    match finding.kind {
        _ if is_in_generated_code(finding) => {
            "run `brownout check` on the firmware from before `instrument`, which names what the checkpoint lacks"
        }
        Kind::Data if finding.address.is_none() && finding.variable.is_some() => {
            "checkpoints do not save an external chip: write where the replay does not read, and switch to the new data afterwards; --trace shows the replay's transactions"
        }
        Kind::Data if finding.address.is_none() => {
            "add --trace to the replay, and look for overwritten code, or for a timer that ticks during a save; if a variable only counts ticks, --ignore it"
        }
        Kind::Recovery if finding.address.is_none() && finding.checkpoint.is_some() => {
            "keep `on_restore` to peripherals: it should neither change nor depend on the program's variables"
        }
        Kind::Recovery if finding.address.is_none() => {
            "run `brownout check`, which looks for the one failure that does this and shows the writes around it"
        }
        Kind::Data if finding.checkpoint.is_none() => {
            "take a checkpoint between the read and the write, or make the update safe to repeat"
        }
        Kind::Data => {
            "put a checkpoint between the read and the write, or use a strategy that protects FRAM"
        }
        Kind::StackFrame => {
            "take a checkpoint before the frame is reused, or keep the stack in SRAM, where it is saved"
        }
        Kind::Heap if matches!(finding.misuse, Some(Misuse::Leak | Misuse::DoubleFree)) => {
            "use a strategy that protects FRAM, or an allocator that commits with the checkpoint"
        }
        Kind::Heap => {
            "put a checkpoint between the use of a block and its release, or use a strategy that protects FRAM"
        }
        Kind::Recovery => "write the new state to a second copy, and commit it with a single word",
        Kind::RepeatedInput => {
            "take a checkpoint just after reading the input, or write the same variables on every path"
        }
        Kind::StaleInput => {
            "read the input again after a failure, with no checkpoint between reading and using it"
        }
        Kind::RepeatedOutput => {
            "take a checkpoint just after sending, and let the receiver drop duplicates"
        }
        Kind::PeripheralState => {
            "set the peripheral up again in `on_restore`, or use a strategy that saves peripherals; none can save AES's key, a command that LEA is running, a timer's direction, the 16-bit multiplier's mode, or the crystal's oscillation"
        }
        Kind::LostVolatile => {
            "move it to FRAM (try --to-fram or --sram-as-fram), or use a strategy that saves SRAM"
        }
        Kind::NoProgress => {
            "take checkpoints closer together, make them smaller, or give the device a larger charge"
        }
    }
}

/// The places to point at, the primary one first.
pub(crate) fn marks(finding: &Finding) -> Vec<Mark<'_>> {
    if let Some(account) = &finding.outside {
        return outside::marks(finding, account);
    }
    if let Some(marks) = crash::marks(finding) {
        return marks;
    }
    let (read, write) = labels(finding);
    let places = [
        ("read", &finding.read, read),
        ("write", &finding.write, write.to_owned()),
        (
            "resume",
            &finding.checkpoint,
            "execution resumes here".to_owned(),
        ),
    ];
    let marks = places.into_iter().filter_map(|(role, location, label)| {
        Some(Mark {
            role,
            location: location.as_ref()?,
            label,
        })
    });
    marks.collect()
}

/// What to say at the read, and at the write.
fn labels(finding: &Finding) -> (String, &'static str) {
    let reads = match (finding.actual_value, finding.right_value) {
        (Some(actual), Some(right)) => {
            format!("the replay reads {}, not {}", value(actual), value(right))
        }
        (Some(actual), None) => format!("the replay reads {}", value(actual)),
        (None, _) => "read after the failure".to_owned(),
    };
    match finding.kind {
        Kind::NoProgress => ("power fails here".to_owned(), "written by every attempt"),
        Kind::RepeatedOutput => (reads, "sent before the failure, and again after it"),
        Kind::PeripheralState => (reads, "set up before the failure"),
        _ => (reads, "written before the failure"),
    }
}

/// A large value is also shown in hexadecimal, since it may be an address or a mask.
fn value(number: u32) -> String {
    match number {
        0..256 => number.to_string(),
        _ => format!("{number} ({number:#x})"),
    }
}
