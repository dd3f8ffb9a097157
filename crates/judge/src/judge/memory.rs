//! How the memory of two runs differs.

use super::effects::Effects;
use super::reference::Reference;
use crate::finding::Difference;
use brownout_sim::Setup;
use brownout_units::{Address, Span};

/// The bytes that differ from `reference`, in order, including those that are not compared.
pub(super) fn differing(run: &Effects, reference: &Effects, setup: &Setup) -> Vec<Address> {
    let mut bytes = run.memory.lasting_differences(&reference.memory);
    let layout = setup.layout();
    for watched in setup.watched() {
        let volatile = layout.volatile_spans().iter();
        for span in volatile.filter_map(|span| span.overlap(watched.span)) {
            let pairs = run
                .memory
                .bytes(span)
                .into_iter()
                .zip(reference.memory.bytes(span));
            bytes.extend(
                (span.addresses().zip(pairs)).filter_map(|(at, (a, b))| (a != b).then_some(at)),
            );
        }
    }
    bytes.sort_unstable();
    bytes.dedup();
    bytes
}

/// Removes from `bytes` each one that differs only in bits that are copies of garbage in
/// `reference`.
pub(super) fn less_garbage(bytes: &mut Vec<Address>, run: &Effects, reference: &Reference) {
    let mut garbage = reference.garbage_bits(bytes).into_iter();
    bytes.retain(|&at| {
        let bits = run.memory.byte(at) ^ reference.memory.byte(at);
        bits & !garbage.next().unwrap_or(0) != 0
    });
}

/// One difference for each innermost field that contains any of `bytes`, with the first such byte.
pub(super) fn fields<'a>(
    bytes: &'a [Address],
    [run, reference]: [&'a Effects; 2],
    setup: &'a Setup,
) -> impl Iterator<Item = (Address, Difference)> {
    let (firmware, mut described) = (setup.firmware(), Span::default());
    bytes.iter().filter_map(move |&address| {
        if described.contains(address) {
            return None;
        }
        let is_watched = |leaf: Span| {
            let mut watched = setup
                .watched()
                .iter()
                .filter(|it| it.span.contains(address));
            watched.all(|watched| watched.span.overlap(leaf) == Some(leaf))
        };
        let leaf = firmware.leaf_at(address);
        let leaf = leaf.filter(|&(_, leaf)| leaf.length <= 8 && is_watched(leaf));
        let (what, span) = leaf.unwrap_or_else(|| {
            let name = firmware
                .variable_at(address)
                .unwrap_or_else(|| address.to_string());
            (format!("the byte at {name}"), Span::new(address, 1))
        });
        let value = |effects: &Effects| {
            let bytes = effects.memory.bytes(span).into_iter();
            firmware.value_in(
                span,
                bytes.rfold(0, |value, byte| value << 8 | u64::from(byte)),
            )
        };
        described = span;
        let difference = Difference {
            what,
            actual: value(run),
            continuous: value(reference),
        };
        Some((address, difference))
    })
}
