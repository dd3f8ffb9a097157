//! A runtime that is in the firmware, rather than modelled beside it.

use brownout_firmware::Firmware;
use brownout_units::Span;

/// How the name of everything that `instrument` generates begins. The names of its saves go on with
/// `save`, and those of its restores with `restore`.
pub const OWN_PREFIX: &str = "__brownout_";

/// The section of its variables and buffers.
pub const OWN_DATA: &str = ".brownout.data";

/// The section of its code.
pub const OWN_TEXT: &str = ".brownout.text";

/// How the name of code goes on that was moved out of the firmware, to make room for a branch.
pub const MOVED: &str = "moved_from_";

/// Whether `firmware` came out of `instrument`.
pub fn is_built_into(firmware: &Firmware) -> bool {
    commit_word(firmware).is_some()
}

/// If it did, the variables and buffers of that runtime.
pub fn own_data(firmware: &Firmware) -> Option<Span> {
    section(firmware, OWN_DATA)
}

/// If it did, the code that was added or moved.
pub fn own_text(firmware: &Firmware) -> Option<Span> {
    section(firmware, OWN_TEXT)
}

fn section(firmware: &Firmware, name: &str) -> Option<Span> {
    Some(firmware.sections().iter().find(|it| it.name == name)?.span)
}

/// The part of that code that saves and restores.
pub fn own_code(firmware: &Firmware) -> impl Iterator<Item = Span> {
    let is_own = |name: &str| {
        name.strip_prefix(OWN_PREFIX)
            .is_some_and(|it| !it.starts_with(MOVED))
    };
    let functions = firmware.functions().iter();
    functions
        .filter(move |it| is_own(&it.name))
        .map(|it| it.span)
}

/// If it did, the word whose write commits a checkpoint.
pub fn commit_word(firmware: &Firmware) -> Option<Span> {
    Some(Span::new(
        firmware.symbol(&format!("{OWN_PREFIX}valid"))?.address,
        2,
    ))
}
