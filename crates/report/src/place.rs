//! Where an instruction is, in words.

use brownout_study::Location;

/// `counter.c:7`, if the firmware says.
pub(crate) fn source_line(location: &Location) -> Option<String> {
    Some(format!("{}:{}", location.file.as_ref()?, location.line?))
}

/// `0x443e in main at counter.c:7`, or as much of that as is known.
pub(crate) fn in_full(location: &Location) -> String {
    let function = location.function.as_ref().map(|name| format!(" in {name}"));
    let line = source_line(location).map(|line| format!(" at {line}"));
    format!(
        "{}{}{}",
        location.pc,
        function.unwrap_or_default(),
        line.unwrap_or_default()
    )
}

/// The source line, or failing that the address and function.
pub(crate) fn in_brief(location: &Location) -> String {
    source_line(location).unwrap_or_else(|| in_full(location))
}

/// [`in_brief`] without the file's folder, for the middle of a sentence.
pub(crate) fn line(location: &Location) -> String {
    let place = in_brief(location);
    place
        .rsplit(['/', '\\'])
        .next()
        .unwrap_or(&place)
        .to_owned()
}
