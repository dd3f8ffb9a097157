//! What a report is about, as opposed to what it found.

use crate::Replay;
use crate::page::Page;
use brownout_runtime::Strategy;
use brownout_study::Location;
use serde_json::{Map, Value};

/// Finds the text of source files.
pub trait Sources: Send + Sync {
    /// The whole of the file that `location` is in.
    fn text(&self, location: &Location) -> Option<String>;
}

/// One firmware on one device under one strategy.
pub struct Subject {
    /// The firmware, as a path or `example:NAME`.
    pub firmware: String,
    /// The SHA-256 of its file, in hexadecimal.
    pub hash: String,
    /// The device's name.
    pub device: String,
    /// Why that device was guessed; absent when the user chose it.
    pub guessed_because: Option<String>,
    /// The strategy's name or file.
    pub strategy_name: String,
    /// The strategy, with the user's overrides.
    pub strategy: Strategy,
    /// Whether `instrument` or `repair` has built a runtime into the firmware.
    pub has_runtime_built_in: bool,
    /// Every option by its key, with defaults and guesses filled in.
    pub config: Map<String, Value>,
    /// How to run it again.
    pub replay: Replay,
    /// Its source files.
    pub sources: Box<dyn Sources>,
}

impl Subject {
    /// A page that opens with the firmware, the device and the strategy.
    pub(crate) fn page(&self) -> Page {
        self.page_of(None)
    }

    /// Like [`Self::page`], but names the `substitute` if one has run in place of the strategy.
    pub(crate) fn page_of(&self, substitute: Option<brownout_study::Substitute>) -> Page {
        let mut page = Page::default();
        page.field("firmware", &self.firmware);
        match &self.guessed_because {
            Some(reason) => page.field(
                "device",
                format!("{}, guessed because {reason}", self.device),
            ),
            None => page.field("device", &self.device),
        }
        if let Some(substitute) = substitute {
            page.field("strategy", substitute.describe(&self.strategy_name));
        } else if self.strategy.is_never() && self.has_runtime_built_in {
            page.field("strategy", "the runtime that is built in");
        } else if self.strategy.is_never() {
            page.field(
                "strategy",
                format!("{}, with no checkpoints", self.strategy_name),
            );
        } else {
            let registers = crate::json::name(self.strategy.registers);
            page.field(
                "strategy",
                format!("{}, saving {registers} registers", self.strategy_name),
            );
        }
        page
    }

    /// The value of the option `key`, as it would be typed.
    pub(crate) fn option(&self, key: &str) -> String {
        self.config
            .get(key)
            .map(crate::json::name)
            .unwrap_or_default()
    }
}
