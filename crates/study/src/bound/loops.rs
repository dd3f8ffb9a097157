//! The bound of each loop: found, given or observed.

use super::{Basis, NoBound, Unbounded};
use crate::Location;
use brownout_analysis::Nest;
use brownout_firmware::Firmware;
use brownout_sim::{Setup, SetupError};

pub(super) type Bounds = Vec<Option<(u64, Basis)>>;

/// The location by which reports name a loop: its last latch, which has the line of the `for` or
/// the `while`.
pub(super) fn location(firmware: &Firmware, nest: &Nest, index: usize) -> Location {
    Location::of(
        firmware,
        nest.latches(index).max().unwrap_or(nest.header(index)),
    )
}

/// The loop bounds that are found in the code or given by `--loop-bound`. If a loop has both, the
/// lower counts.
pub(super) fn stated(setup: &Setup, nest: &Nest) -> Result<Bounds, SetupError> {
    let found = |index| Some((nest.found_repeats(index)?, Basis::Found));
    let mut bounds = Bounds::from_iter(nest.loops().map(found));
    for text in &setup.options().loop_bounds {
        let refuse = |problem: String| SetupError::Option {
            option: "--loop-bound",
            problem,
        };
        let parts = text.rsplit_once('=');
        let parts =
            parts.and_then(|(place, count)| Some((place.trim(), count.trim().parse().ok()?)));
        let (place, repeats) = parts.ok_or_else(|| {
            refuse(format!(
                "`{text}` is not a place and a whole number, as in main.c:40=16"
            ))
        })?;
        let named = named(setup.firmware(), nest, place).map_err(refuse)?;
        for index in named {
            if bounds[index].is_none_or(|(known, _)| repeats < known) {
                bounds[index] = Some((repeats, Basis::Given));
            }
        }
    }
    Ok(bounds)
}

/// The loops that have a latch at `place` or, if there are none, their header. A line that is
/// merely inside a loop does not name it, since that may be the line which sets up an inner loop.
fn named(firmware: &Firmware, nest: &Nest, place: &str) -> Result<Vec<usize>, String> {
    let addresses = firmware.code_named(place).map_err(|it| it.to_string())?;
    let line = |pc| firmware.line_at(pc).map(|it| it.to_string());
    let is_line = place.contains(':');
    let lines = Vec::from_iter(
        addresses
            .iter()
            .filter_map(|&pc| line(pc))
            .filter(|_| is_line),
    );
    let is_there = |pc| addresses.contains(&pc) || line(pc).is_some_and(|it| lines.contains(&it));
    let mut loops = Vec::from_iter(nest.loops().filter(|&it| nest.latches(it).any(is_there)));
    if loops.is_empty() {
        loops.extend(nest.loops().filter(|&it| is_there(nest.header(it))));
    }
    match loops.is_empty() {
        true => Err(format!(
            "no loop begins or goes back at `{place}`; without this option, `analyze` names a loop that needs a bound"
        )),
        false => Ok(loops),
    }
}

/// Fails if the run has exceeded a given bound. If the run `has_completed`, its counts become the
/// bounds of the loops that have none.
pub(super) fn add_observed(
    firmware: &Firmware,
    nest: &Nest,
    bounds: &mut Bounds,
    observed: &[Option<u64>],
    has_completed: bool,
) -> Result<(), Box<NoBound>> {
    for (index, (bound, seen)) in bounds.iter_mut().zip(observed).enumerate() {
        match (*bound, *seen) {
            (None, Some(seen)) if has_completed => *bound = Some((seen, Basis::Observed)),
            (Some((given, Basis::Given)), Some(seen)) if seen > given => {
                return Err(Box::new(NoBound {
                    cause: Unbounded::Loop,
                    reason: format!(
                        "a loop with a given bound of {given} goes round {seen} times in the continuous run"
                    ),
                    location: Some(location(firmware, nest, index)),
                }));
            }
            _ => {}
        }
    }
    Ok(())
}
