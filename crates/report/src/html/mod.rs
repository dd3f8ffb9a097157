//! One self-contained page: what the reports of all commands share.
//!
//! maud and plotters escape all text. The only markup that passes unescaped is the style sheet,
//! the script and what plotters has drawn.

pub(crate) mod finding;
mod sequence;

use crate::chart::FONT;
use crate::page::{BAD, Block, DOUBTFUL, GOOD, Page};
use crate::{Subject, json, printable};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use serde_json::{Map, Value};

/// The page may load nothing and send nothing.
const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";

/// The whole file.
pub(crate) fn document(command: &str, about: &str, body: Markup) -> String {
    let about = printable(about);
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                link rel="icon" href="data:,";
                title { "brownout " (command) " " (about) }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                h1 { span { "brownout " (command) } " " (about) }
                (body)
                footer { "brownout " (env!("CARGO_PKG_VERSION")) }
                script { (PreEscaped(include_str!("page.js"))) }
            }
        }
    };
    page.into_string() + "\n"
}

/// The file of a command on one firmware: the verdict of `page`, then `body`, then its other fields.
pub(crate) fn report(command: &str, subject: &Subject, page: &Page, body: Markup) -> String {
    let is_verdict =
        |block: &Block| matches!(block, Block::Field { label, .. } if label == "verdict");
    let start = page.blocks.iter().position(is_verdict);
    let (details, verdict) = page.blocks.split_at(start.unwrap_or(page.blocks.len()));
    let body = html! {
        @if let Some(Block::Field { style, .. }) = verdict.first() {
            div class={ "verdict " (css_class(*style)) } {
                @for block in verdict {
                    @if let Block::Field { text, .. } = block { p { (prose(text)) } }
                }
            }
        }
        (body)
        @if !verdict.is_empty() { h2 { "Details" } (blocks(details)) }
        (configuration(&subject.config, &[("SHA-256", &subject.hash)]))
    };
    document(command, &subject.firmware, body)
}

fn css_class(style: anstyle::Style) -> &'static str {
    let classes = [(GOOD, "good"), (BAD, "bad"), (DOUBTFUL, "doubtful")];
    let found = classes.into_iter().find(|(other, _)| *other == style);
    found.map_or("", |(_, class)| class)
}

/// The fields and the tables of a text report.
pub(crate) fn blocks(blocks: &[Block]) -> Markup {
    html! {
        @for run in blocks.chunk_by(|a, b| matches!((a, b), (Block::Field { .. }, Block::Field { .. }))) {
            @match &run[0] {
                Block::Gap => {}
                Block::Table { headings, rows } => (table(headings, rows)),
                Block::Field { .. } => dl.fields {
                    @for block in run {
                        @if let Block::Field { label, style, text } = block {
                            @if !label.is_empty() { dt { (label) } }
                            dd class=(css_class(*style)) { (text) }
                        }
                    }
                },
            }
        }
    }
}

/// A table that a click on a heading sorts. A heading that begins with `>` is over figures.
pub(crate) fn table(headings: &[impl AsRef<str>], rows: &[Vec<String>]) -> Markup {
    let has_figures = |column: usize| headings[column].as_ref().starts_with('>');
    html! {
        div.wide { table.sortable {
            thead { tr {
                @for (column, heading) in headings.iter().enumerate() {
                    th.figure[has_figures(column)] scope="col" {
                        button { (heading.as_ref().trim_start_matches('>')) }
                    }
                }
            } }
            tbody {
                @for row in rows {
                    tr {
                        @for (column, cell) in row.iter().enumerate() {
                            td.figure[has_figures(column)] { (printable(cell)) }
                        }
                    }
                }
            }
        } }
    }
}

/// The options that have a value, after `more`.
pub(crate) fn configuration(config: &Map<String, Value>, more: &[(&str, &str)]) -> Markup {
    let is_set =
        |value: &Value| !value.is_null() && value.as_array().is_none_or(|list| !list.is_empty());
    html! {
        details {
            summary { "Configuration" }
            dl.fields {
                @for (key, value) in more { dt { (key) } dd { (value) } }
                @for (key, value) in config.iter().filter(|(_, value)| is_set(value)) {
                    dt { (key) } dd { (printable(&json::name(value))) }
                }
            }
        }
    }
}

/// A sentence in which code stands between backticks.
pub(crate) fn prose(text: &str) -> Markup {
    let text = printable(text);
    html! {
        @if text.matches('`').count() % 2 == 1 { (text) } @else {
            @for (index, part) in text.split('`').enumerate() {
                @if index % 2 == 1 { code { (part) } } @else { (part) }
            }
        }
    }
}

/// A picture that can be saved as `name`.svg.
pub(crate) fn figure(name: &str, svg: String, caption: &str) -> Markup {
    html! { figure data-name=(name) { (PreEscaped(svg)) figcaption { (prose(caption)) } } }
}

/// The SVG of a diagram that has no axes.
pub(crate) fn diagram(width: usize, height: usize, content: Markup) -> String {
    let svg = html! {
        svg xmlns="http://www.w3.org/2000/svg" width=(width) height=(height)
            viewBox={ "0 0 " (width) " " (height) } font-family=(FONT) font-size="13" fill="#222222" {
            rect width="100%" height="100%" fill="#FFFFFF" {}
            (content)
        }
    };
    svg.into_string()
}
