//! The layout that text reports share: labels on the left, what they label on the right.

use crate::figures::grouped;
use crate::printable;
use anstyle::{AnsiColor, Style};
use brownout_study::Standing;

pub(crate) const PLAIN: Style = Style::new();
pub(crate) const GOOD: Style = AnsiColor::Green.on_default().bold();
pub(crate) const BAD: Style = AnsiColor::Red.on_default().bold();
pub(crate) const DOUBTFUL: Style = AnsiColor::Yellow.on_default().bold();

const LABEL: Style = Style::new().bold();
const LABEL_WIDTH: usize = 12;

/// A text report being written. It escapes all that it is given, except a [`Page::diagnostic`].
#[derive(Default)]
pub(crate) struct Page {
    text: String,
    /// The fields and tables again, for HTML to lay out. Diagnostics are left out.
    pub(crate) blocks: Vec<Block>,
}

/// A part of a page.
pub(crate) enum Block {
    Field {
        label: String,
        style: Style,
        text: String,
    },
    Table {
        headings: Vec<String>,
        rows: Vec<Vec<String>>,
    },
    Gap,
}

pub(crate) fn style_of(standing: Standing) -> Style {
    match standing {
        Standing::Sound => GOOD,
        Standing::Finding => BAD,
        Standing::Undecided => DOUBTFUL,
    }
}

impl Page {
    /// One line. An empty label continues the field above.
    pub(crate) fn field(&mut self, label: &str, text: impl AsRef<str>) {
        self.styled(label, PLAIN, text);
    }

    /// One line that stands out.
    pub(crate) fn styled(&mut self, label: &str, style: Style, text: impl AsRef<str>) {
        let text = printable(text.as_ref());
        let text = text.trim_end();
        self.text += &format!("{LABEL}{label:LABEL_WIDTH$}{LABEL:#} {style}{text}{style:#}\n");
        let (label, text) = (label.to_owned(), text.to_owned());
        self.blocks.push(Block::Field { label, style, text });
    }

    /// Any number of lines under one label; nothing when there are none.
    pub(crate) fn lines(&mut self, label: &str, lines: impl IntoIterator<Item = impl AsRef<str>>) {
        for (index, line) in lines.into_iter().enumerate() {
            self.field(if index == 0 { label } else { "" }, line);
        }
    }

    /// Like [`Self::lines`], but of more than `limit` lines only the first and the last few are kept.
    pub(crate) fn abridged(&mut self, label: &str, mut lines: Vec<String>, limit: usize) {
        if lines.len() > limit {
            let middle = limit / 2..lines.len() - (limit - 1) / 2;
            let gap = format!(
                "... {} more; --format json has them all",
                grouped(middle.len() as u64)
            );
            lines.splice(middle, [gap]);
        }
        self.lines(label, lines);
    }

    /// An empty line, unless there is one already.
    pub(crate) fn gap(&mut self) {
        self.blocks.push(Block::Gap);
        if !self.text.is_empty() && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }

    /// A block that is already escaped and styled, set apart.
    pub(crate) fn diagnostic(&mut self, rendered: &str) {
        self.gap();
        self.text += rendered;
        self.text += "\n\n";
    }

    /// Adds what is of use only in a terminal.
    pub(crate) fn only_in_text(&mut self, add: impl FnOnce(&mut Self)) {
        let kept = self.blocks.len();
        add(self);
        self.blocks.truncate(kept);
    }

    pub(crate) fn finish(self) -> String {
        self.text.trim_end().to_owned() + "\n"
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_list_keeps_both_ends_and_counts_the_rest() {
        let mut page = Page::default();
        page.abridged("output", (1..=100).map(|n| n.to_string()).collect(), 5);
        let text = anstream::adapter::strip_str(&page.finish()).to_string();
        let lines: Vec<_> = text.lines().map(|line| &line[LABEL_WIDTH + 1..]).collect();
        assert_eq!(
            lines,
            [
                "1",
                "2",
                "... 96 more; --format json has them all",
                "99",
                "100"
            ]
        );
    }
}
