//! What each stack in non-volatile memory held when SP last left it.
//!
//! A byte that has changed since then holds data, even if no sample of the writes shows that.

use brownout_machine::Machine;
use brownout_units::{Address, Span};

/// How much memory is kept on each side of SP.
const REACH: u32 = 512;

/// To bound memory, only the latest departure is kept for each block of this many values of SP.
const GRAIN: u32 = 16;

struct Departure {
    sp: Address,
    span: Span,
    bytes: Vec<u8>,
}

/// The latest departures, in order of time.
#[derive(Default)]
pub(super) struct Departures(Vec<Departure>);

impl Departures {
    /// Notes that SP may be about to leave its stack, or that the run has ended.
    pub(super) fn note(&mut self, machine: &Machine) {
        let (sp, memory) = (machine.cpu().sp(), machine.memory());
        if memory.layout().is_volatile(Address(sp.0.saturating_sub(1))) {
            return;
        }
        let end = (sp.0 + REACH).min(Address::SPACE);
        let span = Span::between(Address(sp.0.saturating_sub(REACH)), Address(end));
        let bytes = memory.bytes(span).into_owned();
        self.0.retain(|it| it.sp.0 / GRAIN != sp.0 / GRAIN);
        self.0.push(Departure { sp, span, bytes });
    }

    /// The bytes of `stack` that differ in `machine` from what SP left there.
    pub(super) fn changed(&self, stack: Span, machine: &Machine) -> Vec<Address> {
        let is_its = |it: &&Departure| (stack.start..=stack.end()).contains(&it.sp);
        let Some(Departure { span, bytes, .. }) = self.0.iter().rfind(is_its) else {
            return Vec::new();
        };
        let pairs = span.addresses().zip(bytes);
        let changed =
            pairs.filter(|&(at, &left)| left != machine.memory().byte(at) && stack.contains(at));
        changed.map(|(at, _)| at).collect()
    }
}
