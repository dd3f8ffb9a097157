//! Source lines with labels under them.

use crate::escape::is_control;
use crate::{Sources, printable};
use annotate_snippets::{Annotation, AnnotationKind, Snippet};
use brownout_study::Location;
use std::ops::Range;

/// An instruction that plays a role in a finding, with the label to show at its source line.
#[derive(PartialEq)]
pub(crate) struct Mark<'a> {
    /// That role in a word, such as `read` or `resume`.
    pub role: &'static str,
    pub location: &'a Location,
    pub label: String,
}

type Excerpt = Snippet<'static, Annotation<'static>>;

/// An excerpt for each file that can be found, and the marks that none of them shows.
pub(super) fn excerpts<'a>(
    marks: &'a [Mark<'a>],
    sources: &dyn Sources,
) -> (Vec<Excerpt>, Vec<&'a Mark<'a>>) {
    let (mut excerpts, mut unshown) = (Vec::new(), Vec::new());
    let mut left: Vec<_> = marks.iter().collect();
    while let Some(&first) = left.first() {
        let text = sources.text(first.location).unwrap_or_default();
        let text = text.replace(|c| is_control(c) && !c.is_ascii_whitespace(), "\u{fffd}");
        let mut labels: Vec<(Range<usize>, &Mark, String)> = Vec::new();
        for mark in left.extract_if(.., |mark| mark.location.file == first.location.file) {
            let Some(span) = mark.location.line.and_then(|line| statement(&text, line)) else {
                unshown.push(mark);
                continue;
            };
            match labels.iter_mut().find(|(other, ..)| *other == span) {
                Some((.., label)) => *label = format!("{}; {label}", mark.label),
                None => labels.push((span, mark, mark.label.clone())),
            }
        }
        if let (Some(file), false) = (&first.location.file, labels.is_empty()) {
            let annotations = labels.into_iter().map(|(span, mark, label)| {
                let kind = if *mark == marks[0] {
                    AnnotationKind::Primary
                } else {
                    AnnotationKind::Context
                };
                kind.span(span).label(printable(&label))
            });
            excerpts.push(
                Snippet::source(text)
                    .path(printable(file))
                    .annotations(annotations),
            );
        }
    }
    (excerpts, unshown)
}

/// The code on line `number` of `text`. Compilers disagree on columns, so it is the whole line.
fn statement(text: &str, number: u32) -> Option<Range<usize>> {
    let mut lines = text.split_inclusive('\n');
    let before: usize = lines
        .by_ref()
        .take(number.checked_sub(1)? as usize)
        .map(str::len)
        .sum();
    let line = lines.next()?;
    let start = before + line.len() - line.trim_start().len();
    let code = line.trim();
    let comment = [" //", " /*"]
        .iter()
        .filter_map(|opener| code.find(opener))
        .min();
    let code = code[..comment.unwrap_or(code.len())].trim_end_matches([';', ' ']);
    (!code.is_empty()).then_some(start..start + code.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_statement_is_its_line_less_indent_and_comment() {
        let text = "int é;\r\n\r\n\tcount++; /* once */\r\n";
        let shown = [0, 1, 2, 3, 4].map(|line| statement(text, line).map(|span| &text[span]));
        assert_eq!(shown, [None, Some("int é"), None, Some("count++"), None]);
    }
}
