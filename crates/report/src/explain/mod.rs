//! The pages of `brownout explain`: one for each kind of finding.
//!
//! A page is Markdown. Its title sums it up in a line, and its first paragraph defines the finding.
//! Under "Try it", the first command has to show the finding and the second must not. The end-to-end
//! tests run both, on the built-in examples and on the page's own two C programs.

use crate::page::Page;
use anstyle::Style;
use brownout_study::{Finding, Kind};

/// What one kind of finding means, and what to do about it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Explanation {
    /// What follows `brownout explain`.
    pub name: &'static str,
    /// The whole page.
    pub markdown: &'static str,
}

macro_rules! explanations {
    ($($constant:ident: $name:literal,)*) => {
        $(const $constant: Explanation = Explanation {
            name: $name,
            markdown: include_str!(concat!($name, ".md")),
        };)*

        /// Every page: those of the anomalies, and then the others.
        pub const ALL: &[Explanation] = &[$($constant),*];
    };
}

explanations! {
    DATA: "data",
    STACK_FRAME: "stack-frame",
    HEAP: "heap",
    RECOVERY: "recovery",
    REPEATED_INPUT: "repeated-input",
    STALE_INPUT: "stale-input",
    REPEATED_OUTPUT: "repeated-output",
    PERIPHERAL_STATE: "peripheral-state",
    LOST_VOLATILE: "lost-volatile",
    NO_PROGRESS: "no-progress",
    DIVERGENCE: "divergence",
    HAZARD: "hazard",
    INCONCLUSIVE: "inconclusive",
}

impl Explanation {
    pub(crate) fn of(kind: Kind) -> Self {
        match kind {
            Kind::Data => DATA,
            Kind::StackFrame => STACK_FRAME,
            Kind::Heap => HEAP,
            Kind::Recovery => RECOVERY,
            Kind::RepeatedInput => REPEATED_INPUT,
            Kind::StaleInput => STALE_INPUT,
            Kind::RepeatedOutput => REPEATED_OUTPUT,
            Kind::PeripheralState => PERIPHERAL_STATE,
            Kind::LostVolatile => LOST_VOLATILE,
            Kind::NoProgress => NO_PROGRESS,
        }
    }

    /// The page's title.
    pub fn summary(&self) -> &'static str {
        let title = self.markdown.lines().next().unwrap_or_default();
        title.trim_start_matches("# ")
    }

    /// The page's first paragraph, on one line.
    pub(crate) fn definition(&self) -> String {
        let lines = self.markdown.lines().skip(2);
        Vec::from_iter(lines.take_while(|line| !line.is_empty())).join(" ")
    }

    /// The page for a terminal.
    pub fn text(&self) -> String {
        self.laid_out(Style::new().bold())
    }

    /// The page with its code indented in place of fences, and its headings in the style `heading`.
    pub(crate) fn laid_out(&self, heading: Style) -> String {
        let (mut text, mut is_code) = (String::new(), false);
        for line in self.markdown.lines() {
            if line.starts_with("```") {
                is_code = !is_code;
            } else if is_code && !line.is_empty() {
                text += &format!("    {line}\n");
            } else if let Some(title) = line.strip_prefix("# ") {
                text += &format!("{heading}{}: {title}{heading:#}\n", self.name);
            } else if let Some(title) = line.strip_prefix("## ") {
                text += &format!("{heading}{title}{heading:#}\n");
            } else {
                text += &format!("{line}\n");
            }
        }
        text
    }
}

/// What a report holds that has a page.
pub(crate) struct Reported<'a> {
    pub anomalies: &'a [Finding],
    pub divergences: &'a [Finding],
    pub hazards: &'a [Finding],
    pub is_inconclusive: bool,
}

impl Reported<'_> {
    /// Ends `page` with a line that names the explanations, if there is anything to explain.
    pub(crate) fn point_to_explanations(&self, page: &mut Page) {
        let others = [
            (DIVERGENCE, !self.divergences.is_empty()),
            (INCONCLUSIVE, self.is_inconclusive),
            // Beside an anomaly, a harmless hazard would only distract.
            (
                HAZARD,
                !self.hazards.is_empty() && self.anomalies.is_empty(),
            ),
        ];
        let is_reported = |it: &&Explanation| {
            others.contains(&(**it, true))
                || self
                    .anomalies
                    .iter()
                    .any(|anomaly| Explanation::of(anomaly.kind) == **it)
        };
        let commands = ALL
            .iter()
            .filter(is_reported)
            .map(|it| format!("`brownout explain {}`", it.name));
        let commands = Vec::from_iter(commands).join(", ");
        if !commands.is_empty() {
            page.field(
                "help",
                format!("for what this means and what to do, run {commands}"),
            );
        }
    }
}

#[cfg(test)]
mod tests {
    /// GitHub takes at most 1,024 characters, and SARIF reads braces as placeholders.
    #[test]
    fn every_definition_can_be_the_description_of_a_sarif_rule() {
        for page in super::ALL {
            let definition = page.definition();
            assert!(
                (1..=1024).contains(&definition.len()) && !definition.contains('{'),
                "{}",
                page.name
            );
        }
    }
}
