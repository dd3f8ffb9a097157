//! A finished comparison, in each of its formats.

use super::journal::Journal;
use crate::Format;
use crate::report::Answer;
use brownout_report::compare;
use brownout_report::json::{self, Summary, TableHeading};
use brownout_study::Standing;
use brownout_study::compare::CompareResult;
use serde_json::{Value, json};
use std::sync::Arc;

pub(super) struct Table {
    pub heading: Arc<TableHeading>,
    pub result: CompareResult,
    pub journal: Option<Arc<Journal>>,
}

impl Answer for Table {
    fn standing(&self) -> Standing {
        self.result.standing()
    }

    fn json(&self) -> Value {
        let status = self.standing();
        json::document([
            json!(Summary { status }),
            json!(self.heading),
            json!(self.result),
        ])
    }

    fn render(&self, format: Format) -> Option<String> {
        match format {
            Format::Text => Some(compare::text(&self.result)),
            Format::Csv => Some(compare::csv(&self.result)),
            Format::Markdown => Some(compare::markdown(&self.result)),
            Format::Latex => Some(compare::latex(&self.result)),
            Format::Html => Some(compare::html(&self.result, &self.heading.config)),
            _ => None,
        }
    }

    fn delivered(&self) {
        self.journal.iter().for_each(|journal| journal.close());
    }
}
