//! Finds free FRAM for the runtime.

use crate::InstrumentError;
use brownout_device::{Device, RegionKind};
use brownout_firmware::Firmware;
use brownout_units::{Address, Span};

/// The reset vector and the runtime's pointers have 16 bits. Below 0x200, a part has registers
/// and the simulator its system calls. From 0xff80 on are the signatures that lock JTAG.
const USABLE: Span = Span::between(Address(0x200), Address(0xff80));

/// Where `bytes` go: at the start of the largest gap, or in its middle if a stack or a heap can
/// grow into it.
pub(crate) fn place(
    firmware: &Firmware,
    device: &Device,
    written: &[Span],
    bytes: u32,
) -> Result<Address, InstrumentError> {
    let gap = largest_gap(firmware, device, written);
    let spare = gap.length.checked_sub(bytes);
    let spare = spare.ok_or(InstrumentError::NoRoom {
        needed: bytes,
        free: gap.length,
    })?;
    let is_contested = brownout_runtime::growth_points(firmware)
        .any(|at| (gap.start.0.saturating_sub(2)..=gap.end().0 + 2).contains(&at.0));
    Ok(Address(
        gap.start.0 + if is_contested { spare / 4 * 2 } else { 0 },
    ))
}

/// The longest run of whole words of FRAM that is neither in the file nor `written` by the trial
/// run.
fn largest_gap(firmware: &Firmware, device: &Device, written: &[Span]) -> Span {
    let sections = firmware.sections().iter().map(|section| section.span);
    let chunks = firmware.image().iter().map(|chunk| chunk.span());
    let mut used: Vec<_> = sections.chain(chunks).chain([device.vectors]).collect();
    used.extend(written);
    used.retain(|span| !span.is_empty());
    used.sort();
    // Programs use information memory by address, with no section to show it, so it never counts as
    // free.
    let regions = device.regions.iter().filter(|region| region.name != "info");
    let fram = regions.filter(|region| region.kind == RegionKind::Fram && region.mirrors.is_none());
    let mut largest = Span::default();
    for region in fram.filter_map(|region| region.span.overlap(USABLE)) {
        let mut start = region.start.0;
        for span in used.iter().chain([&Span::new(region.end(), 0)]) {
            let end = span.start.min(region.end()).0 & !1;
            if end.saturating_sub(start) > largest.length {
                largest = Span::between(Address(start), Address(end));
            }
            start = start.max(span.end().0.next_multiple_of(2));
        }
    }
    largest
}
