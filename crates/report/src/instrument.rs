//! What `instrument` has added.

use crate::Subject;
use crate::figures::counted;
use crate::page::Page;
use brownout_instrument::Instrumented;
use brownout_units::{Address, Span};
use schemars::JsonSchema;
use serde::Serialize;

/// The runtime that `instrument` has built into the firmware.
#[derive(Serialize, JsonSchema)]
pub struct InstrumentResult {
    /// How many calls and branches now lead to a save.
    sites: usize,
    /// Where the generated code is.
    code: FramRegion,
    /// Where its variables and checkpoint buffers are.
    data: FramRegion,
}

/// Consecutive bytes of FRAM.
#[derive(Serialize, JsonSchema)]
struct FramRegion {
    /// The first of them.
    address: Address,
    /// How many there are.
    bytes: u32,
}

impl From<&Instrumented> for InstrumentResult {
    fn from(built: &Instrumented) -> Self {
        let region = |span: Span| FramRegion {
            address: span.start,
            bytes: span.length,
        };
        Self {
            sites: built.sites,
            code: region(built.code),
            data: region(built.data),
        }
    }
}

/// For the terminal.
pub fn text(subject: &Subject, built: &Instrumented) -> String {
    let mut page = subject.page();
    let others = match built.catches_entry {
        true => ", and any other way into the function",
        false => "",
    };
    page.field("redirected", counted(built.sites as u64, "call") + others);
    add_room(&mut page, built);
    if built.outruns_analysis {
        page.field(
            "note",
            "a trial run took a jump that the analysis had not found, so checkpoints save all registers",
        );
    }
    if built.faults {
        page.field(
            "note",
            "a trial run ended with a fault; `brownout run` shows where, and --device may name the wrong part",
        );
    }
    page.finish()
}

/// The FRAM that the runtime takes.
pub(crate) fn add_room(page: &mut Page, built: &Instrumented) {
    for (label, span) in [("code", built.code), ("buffers", built.data)] {
        let bytes = counted(span.length.into(), "byte");
        page.field(label, format!("{bytes} of FRAM at {}", span.start));
    }
}
