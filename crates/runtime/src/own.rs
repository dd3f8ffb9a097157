//! Recognising a runtime that `instrument` has built into the firmware.

use brownout_firmware::Firmware;
use brownout_units::Span;

/// The prefix of every name that `instrument` generates. It is followed by `save` in the names of
/// saves, and by `restore` in those of restores.
pub const OWN_PREFIX: &str = "__brownout_";

/// The section of the runtime's variables and buffers.
pub const OWN_DATA: &str = ".brownout.data";

/// The section of the runtime's code.
pub const OWN_TEXT: &str = ".brownout.text";

/// Follows [`OWN_PREFIX`] in the name of code that was moved out of the firmware to make room for a
/// branch.
pub const MOVED: &str = "moved_from_";

/// Whether `firmware` came out of `instrument`.
pub fn is_built_into(firmware: &Firmware) -> bool {
    commit_word(firmware).is_some()
}

/// The variables and buffers of the built-in runtime, if `firmware` has one.
pub fn own_data(firmware: &Firmware) -> Option<Span> {
    section(firmware, OWN_DATA)
}

/// The code that `instrument` added or moved, if any.
pub fn own_text(firmware: &Firmware) -> Option<Span> {
    section(firmware, OWN_TEXT)
}

fn section(firmware: &Firmware, name: &str) -> Option<Span> {
    Some(firmware.sections().iter().find(|it| it.name == name)?.span)
}

/// The built-in runtime's functions, without the firmware's code that was only moved.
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

/// The word whose write commits a checkpoint, if `firmware` has a built-in runtime.
pub fn commit_word(firmware: &Firmware) -> Option<Span> {
    Some(Span::new(
        firmware.symbol(&format!("{OWN_PREFIX}valid"))?.address,
        2,
    ))
}
