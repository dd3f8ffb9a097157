//! Text as it is compared: without the lines of `--ignore-output`.

use brownout_sim::{Relevance, Simulation};
use brownout_world::{Port, Sent, Sink};

/// Whether what is sent to `port` is text that is not left out.
pub fn is_compared_text(port: Port, simulation: &Simulation) -> bool {
    let relevance = || (simulation.setup()).relevance(Sink::Port(port), simulation.world());
    port.is_text() && relevance() != Relevance::LeftOut
}

pub(crate) fn contains(line: &[u8], part: &[u8]) -> bool {
    part.is_empty() || line.windows(part.len()).any(|window| window == part)
}

/// Whether `line` contains any of `ignored`.
pub(crate) fn is_ignored(line: &[u8], ignored: &[String]) -> bool {
    ignored.iter().any(|text| contains(line, text.as_bytes()))
}

/// Splits the lines of `text` into those that are compared and those that are `ignored`.
pub(crate) fn sort_lines<T: Copy>(
    text: &[T],
    byte: impl Fn(&T) -> u8,
    ignored: &[String],
) -> (Vec<T>, Vec<Vec<u8>>) {
    let (mut kept, mut dropped) = (Vec::new(), Vec::new());
    for line in text.split_inclusive(|it| byte(it) == b'\n') {
        let bytes = Vec::from_iter(line.iter().map(&byte));
        match is_ignored(&bytes, ignored) {
            true => dropped.push(bytes),
            false => kept.extend(line),
        }
    }
    (kept, dropped)
}

/// Whether any of the `abandoned` text is compared. A piece of a line is not if it is `ignored`, or
/// if it is part of one of the `dropped` lines, which it would have become.
pub(crate) fn counts(abandoned: &[u8], ignored: &[String], dropped: &[Vec<u8>]) -> bool {
    let mut pieces = abandoned.split_inclusive(|&byte| byte == b'\n');
    pieces.any(|piece| {
        !is_ignored(piece, ignored) && !dropped.iter().any(|line| contains(line, piece))
    })
}

/// The compared text that has been committed so far, and the lines that were ignored.
pub fn committed_text(simulation: &Simulation) -> (Vec<Sent>, Vec<Vec<u8>>) {
    let mut sent = simulation.world().committed_output();
    sent.retain(|sent| is_compared_text(sent.port, simulation));
    sort_lines(
        &sent,
        |it| it.byte,
        &simulation.setup().options().ignore_output,
    )
}
