//! The picture of an anomaly: an attempt, its failure, and below them what follows.

use super::diagram;
use crate::chart::{BLUE, GREEN, GREY, ORANGE, VERMILION, WIDTH, hex};
use crate::finding::outside;
use crate::shortened;
use brownout_study::{Account, Action, Breach, Finding, Hop, Kind, Location};
use maud::{Markup, html};
use plotters::style::RGBColor;

/// The heights of the two lines, and where they begin.
const LINES: [usize; 2] = [56, 140];
const LEFT: usize = 76;

/// A labelled dot on the line of the attempt or of the replay.
struct Node<'a> {
    what: String,
    location: Option<&'a Location>,
    colour: RGBColor,
}

fn node<'a>(what: impl Into<String>, location: Option<&'a Location>, colour: RGBColor) -> Node<'a> {
    let what = what.into();
    Node {
        what,
        location,
        colour,
    }
}

/// `reads 5`, or `reads`.
fn reading(verb: &str, value: Option<u32>) -> String {
    value.map_or(verb.to_owned(), |value| format!("{verb} {value}"))
}

/// What is known to come before the failure, and after the restore.
fn nodes(finding: &Finding) -> (Vec<Node<'_>>, Vec<Node<'_>>) {
    let (read, write) = (finding.read.as_ref(), finding.write.as_ref());
    let start = match &finding.checkpoint {
        Some(site) => node("checkpoint", Some(site), GREEN),
        None => node("reset", None, GREY),
    };
    let at = |what: String, location, colour| {
        Option::map(location, |location| node(what, Some(location), colour))
    };
    let again = |verb| at(reading(verb, finding.actual_value), read, VERMILION);
    let writes = at("writes".into(), write, BLUE);
    let (before, after) = match (&finding.outside, finding.kind) {
        (Some(account), _) => return nodes_outside(account, start),
        (_, Kind::Data | Kind::StackFrame | Kind::Heap) => {
            let first = at(reading("reads", finding.right_value), read, BLUE);
            (vec![Some(start), first, writes], again("re-reads"))
        }
        (_, Kind::RepeatedOutput) => (
            vec![Some(start), at("sends".into(), write, BLUE)],
            at("sends again".into(), write, VERMILION),
        ),
        (_, Kind::NoProgress) => (
            vec![Some(start)],
            at("power fails again".into(), read, VERMILION),
        ),
        _ => (vec![writes], again("reads")),
    };
    (
        before.into_iter().flatten().collect(),
        Vec::from_iter(after),
    )
}

/// The nodes of a finding about the outside world: on each side of the failure, the first and the last
/// hop of its path.
fn nodes_outside<'a>(account: &'a Account, start: Node<'a>) -> (Vec<Node<'a>>, Vec<Node<'a>>) {
    let way = &account.way;
    let is_replayed = |hop: &Hop| {
        matches!(
            hop.action,
            Action::Reread | Action::Write | Action::Resend | Action::Rely
        )
    };
    let failure = match account.breach {
        Breach::MostRecent { .. } | Breach::MaxAge { .. } | Breach::Group { .. } => {
            way.len().saturating_sub(1)
        }
        _ => way.iter().position(is_replayed).unwrap_or(way.len()),
    };
    // Of a stale input, only the reading is sure to come before the failure.
    let is_stale = failure < way.len() && !is_replayed(&way[failure]);
    let (earlier, later) = (
        &way[..if is_stale { failure.min(1) } else { failure }],
        &way[failure..],
    );
    let ends = |hops: &'a [Hop], colour| {
        let ends = hops
            .first()
            .into_iter()
            .chain(hops.iter().skip(1).next_back());
        ends.map(move |hop| {
            // The position in the picture says when, so drop the words that do.
            let timing = [
                "`",
                ", and power fails",
                " before the failure",
                " after the failure",
                "the replay ",
            ];
            let label = timing
                .iter()
                .fold(outside::label(hop), |label, words| label.replace(words, ""));
            node(label, Some(&hop.location), colour)
        })
    };
    let follows_start = !is_stale && !matches!(account.breach, Breach::Lost | Breach::CutOff);
    let before = follows_start
        .then_some(start)
        .into_iter()
        .chain(ends(earlier, BLUE));
    let mut after: Vec<_> = ends(later, VERMILION).collect();
    if let (Breach::Repeated | Breach::NotIdempotent { .. }, [], Some(sent)) =
        (&account.breach, later, earlier.last())
    {
        after.push(node("sends again", Some(&sent.location), VERMILION));
    }
    (before.collect(), after)
}

/// The SVG, or `None` for a finding that needs no power failure.
pub(super) fn picture(finding: &Finding) -> Option<String> {
    if finding.witness.as_deref() == Some("continuous") {
        return None;
    }
    let (before, mut after) = nodes(finding);
    after.insert(
        0,
        match &finding.checkpoint {
            Some(site) => node("restore", Some(site), ORANGE),
            None => node("reset", None, GREY),
        },
    );
    let pitch = (WIDTH as usize - LEFT) / 4;
    let x = |column: usize| LEFT + pitch / 2 + pitch * column;
    let ([top, bottom], failure) = (LINES, x(before.len().max(1)));
    let (middle, grey) = (top.midpoint(bottom), hex(GREY));
    let witness = finding
        .witness
        .as_deref()
        .filter(|witness| witness.starts_with("at:"));
    let content = html! {
        text x="4" y=(top + 4) { "attempt" }
        text x="4" y=(bottom + 4) { "replay" }
        g fill="none" stroke="#222222" stroke-width="1.5" {
            path d=(format!("M{LEFT} {top}H{failure}M{} {bottom}H{}m-7 -4l7 4l-7 4", x(0), x(3))) {}
            path stroke=(grey) stroke-dasharray="4 4" d=(format!("M{failure} {top}V{middle}H{}V{bottom}", x(0))) {}
            path stroke=(hex(VERMILION)) stroke-width="3.5" d=(format!("M{failure} {top}m-8 -8l16 16m0 -16l-16 16")) {}
        }
        text x=(x(0).midpoint(failure)) y=(middle - 6) text-anchor="middle" font-size="12" fill="#666666" { "outage" }
        (caption(failure, top - 34, "power fails", witness.unwrap_or_default()))
        @for (column, node) in before.iter().enumerate() { (draw_node(node, x(column), top, top - 34)) }
        @for (column, node) in after.iter().enumerate() { (draw_node(node, x(column), bottom, bottom + 26)) }
    };
    Some(diagram(WIDTH as usize, bottom + 52, content))
}

fn draw_node(node: &Node, x: usize, y: usize, caption_y: usize) -> Markup {
    let place = node
        .location
        .map(|location| match (&location.file, location.line) {
            (Some(file), Some(line)) => {
                format!("{}:{line}", file.rsplit(['/', '\\']).next().unwrap_or(file))
            }
            _ => location.pc.to_string(),
        });
    html! {
        circle cx=(x) cy=(y) r="7" fill=(hex(node.colour)) {}
        (caption(x, caption_y, &node.what, &place.unwrap_or_default()))
    }
}

fn caption(x: usize, y: usize, what: &str, place: &str) -> Markup {
    html! {
        text x=(x) y=(y) text-anchor="middle" font-weight="bold" { (shortened(what, 24)) }
        text x=(x) y=(y + 16) text-anchor="middle" font-size="12" fill="#666666" { (shortened(place, 26)) }
    }
}
