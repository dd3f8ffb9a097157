//! How the output of two runs differs.

use super::effects::Effects;
use super::repeats::only_repeats;
use super::text;
use crate::finding::Difference;
use brownout_sim::Setup;
use brownout_world::{Framing, Sent, Sink, Tally};
use std::collections::BTreeSet;

/// How many bytes of text to quote on each side of the first difference.
const CONTEXT: usize = 24;

/// The shortest text to suggest for `--ignore-output`. Shorter text would match too many lines.
const SHORTEST_HINT: usize = 3;

/// How one output compares.
pub(super) enum Sending {
    Same,
    /// Some of it was sent more than once.
    Repeated(Difference),
    Differs(Difference),
}

fn is_repeated(run: &Effects, reference: &Effects, sink: Option<Sink>, setup: &Setup) -> bool {
    let boots = run.by_boot.get(&sink);
    boots.is_some_and(|boots| only_repeats(boots, &reference.stream(sink, setup)))
}

/// Compares the text. `Err` is the difference; `Ok` says whether text was repeated that must not
/// be.
pub(super) fn text(run: &Effects, reference: &Effects, setup: &Setup) -> Result<bool, Difference> {
    let mut pairs = run.sent.iter().zip(&reference.sent);
    let is_unlike = |(a, b): &(&Sent, &Sent)| !a.framing.is_like(b.framing);
    let unlike = pairs.find(is_unlike);
    if run.text == reference.text && unlike.is_none() {
        return Ok(run.abandoned_text);
    } else if is_repeated(run, reference, None, setup) {
        return Ok(run.forbids_repeated_text);
    }
    let is_known =
        |sent: &&Sent| (reference.sent.iter()).any(|it| it.framing.is_like(sent.framing));
    let mut rates = run
        .sent
        .chunk_by(|a, b| a.framing == b.framing)
        .map(|all| &all[0]);
    let odd = rates.find(|sent| !is_known(sent));
    let aligned = unlike.filter(|_| run.text == reference.text);
    let pair = aligned.or(odd.zip(reference.sent.last()));
    if let Some(difference) = pair.and_then(|(a, b)| framing_difference(a.framing, b.framing)) {
        return Err(difference);
    }
    let pairs = run.text.iter().zip(&reference.text);
    let agreed = pairs.take_while(|(a, b)| a == b).count();
    let quote = |text: &[u8]| {
        let (from, to) = (
            agreed.saturating_sub(CONTEXT),
            text.len().min(agreed + CONTEXT),
        );
        let dots = |more| if more { "..." } else { "" };
        let shown = String::from_utf8_lossy(&text[from..to]);
        format!("{}{shown:?}{}", dots(from > 0), dots(to < text.len()))
    };
    Err(Difference {
        what: "output".into(),
        actual: quote(&run.text),
        continuous: quote(&reference.text),
    })
}

fn framing_difference(ours: Framing, theirs: Framing) -> Option<Difference> {
    let rates = [ours.baud()?, theirs.baud()?];
    let (what, [actual, continuous]) = match ours.format == theirs.format {
        true => ("the baud rate", rates.map(|it| it.to_string())),
        false => (
            "the UART's parity, bit order and length (the high byte of UCAxCTLW0)",
            [ours, theirs].map(|it| format!("{:#04x}", it.format)),
        ),
    };
    Some(Difference {
        what: what.into(),
        actual,
        continuous,
    })
}

/// Text to suggest for `--ignore-output`: the longest part without digits of the first line that
/// only `run` prints.
pub(super) fn novel_line(run: &Effects, reference: &Effects) -> Option<String> {
    let boots = run.by_boot.get(&None)?.iter();
    let boots = Vec::from_iter(boots.map(|all| Vec::from_iter(all.iter().map(|&it| it as u8))));
    let mut lines = boots
        .iter()
        .flat_map(|it| it.split_inclusive(|&byte| byte == b'\n'));
    let is_known = |line: &[u8]| {
        text::contains(&reference.text, line)
            || run.ignored_lines.iter().any(|it| text::contains(it, line))
    };
    let line = std::str::from_utf8(lines.find(|line| !is_known(line))?).ok()?;
    let words = line
        .split(|it: char| it.is_ascii_digit() || it.is_control())
        .map(str::trim);
    let longest = words.rev().max_by_key(|words| words.len())?;
    (longest.len() >= SHORTEST_HINT && !longest.starts_with('-')).then(|| longest.to_owned())
}

/// Compares each output other than text that either run sent to, as part of the result if
/// `is_result`.
pub(super) fn others(
    run: &Effects,
    reference: &Effects,
    setup: &Setup,
    is_result: bool,
) -> Vec<(Sink, Sending)> {
    let sinks = run.tallies.iter().chain(&reference.tallies);
    let compare = |sink| {
        let [ours, theirs] =
            [run, reference].map(|it| it.tallies.iter().find(|it| it.sink == sink));
        let worded = |(what, actual, continuous)| Difference {
            what,
            actual,
            continuous,
        };
        let has_own_runtime = !(run.by_boot.is_empty() && reference.by_boot.is_empty());
        let must_be_raised = has_own_runtime || is_result;
        let level = last_level(sink, ours, theirs, must_be_raised).map(worded);
        match (difference(sink, ours, theirs).map(worded), level) {
            (None, None) => Sending::Same,
            (Some(difference), None) if is_repeated(run, reference, Some(sink), setup) => {
                Sending::Repeated(difference)
            }
            (Some(difference), _) | (None, Some(difference)) => Sending::Differs(difference),
        }
    };
    let sinks = BTreeSet::from_iter(sinks.map(|tally| tally.sink));
    sinks
        .into_iter()
        .map(|sink| (sink, compare(sink)))
        .collect()
}

/// The difference in a pin's final level. It counts that the pin has been left low only if
/// `must_be_raised`.
fn last_level(
    sink: Sink,
    ours: Option<&Tally>,
    theirs: Option<&Tally>,
    must_be_raised: bool,
) -> Option<(String, String, String)> {
    let [is_high, was_high] = [ours, theirs].map(|tally| tally.is_some_and(|it| it.is_driven));
    let level = |is_high| sink.words(&[u16::from(is_high)]);
    (is_high != was_high && (is_high || must_be_raised)).then(|| {
        (
            format!("the last level of {sink}"),
            level(is_high),
            level(was_high),
        )
    })
}

fn difference(
    sink: Sink,
    ours: Option<&Tally>,
    theirs: Option<&Tally>,
) -> Option<(String, String, String)> {
    let figures =
        |tally: Option<&Tally>| tally.map_or((0, 0, 0), |it| (it.count, it.doubtful, it.digest));
    let ((count, doubtful, digest), (expected, _, right)) = (figures(ours), figures(theirs));
    let has_right_count = (count..=count + doubtful).contains(&expected);
    if has_right_count && digest == right {
        return None;
    }
    let items = match sink {
        Sink::Port(_) => "byte",
        Sink::Pin(_) => "pulse",
        Sink::Function(_) => "call",
    };
    let [sent, due] = [ours, theirs].map(|tally| tally.map(Tally::first_items).unwrap_or_default());
    let first = (1..).zip(sent.iter().zip(&due)).find(|(_, (a, b))| a != b);
    Some(match first {
        Some((number, (sent, due))) => (
            format!("{items} {number} to {sink}"),
            sink.words(sent),
            sink.words(due),
        ),
        None if has_right_count => (
            match sink {
                Sink::Function(_) => {
                    format!("the hash of the calls to {sink}, with all 20 bits of their arguments,")
                }
                _ => format!(
                    "the hash of the {items}s to {sink}, with their format or the set-up of the chip that takes them,"
                ),
            },
            format!("{digest:x}"),
            format!("{right:x}"),
        ),
        None => (
            format!("the number of {items}s to {sink}"),
            count.to_string(),
            expected.to_string(),
        ),
    })
}
