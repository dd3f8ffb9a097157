//! Shows a running check's findings and progress on standard error, and lets Ctrl-C end it early.

use crate::threads::{QUIET_START, new_bar};
use brownout_check::Listener;
use brownout_study::Finding;
use indicatif::ProgressBar;
use signal_hook::{consts::SIGINT, flag};
use std::cell::{OnceCell, RefCell};
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

/// Whether Ctrl-C has been pressed; unset in a program that uses brownout as a library.
static INTERRUPTED: OnceLock<Arc<AtomicBool>> = OnceLock::new();

/// Makes the first Ctrl-C end the search with what is known, and the second end the process.
pub(crate) fn handle_ctrl_c() {
    INTERRUPTED.get_or_init(|| {
        let is_interrupted = Arc::<AtomicBool>::default();
        // Where no handler can be set, Ctrl-C ends the process as usual.
        flag::register_conditional_default(SIGINT, is_interrupted.clone())
            .and_then(|_| flag::register(SIGINT, is_interrupted.clone()))
            .ok();
        is_interrupted
    });
}

pub(super) struct Terminal {
    began: Instant,
    budget: u64,
    bar: OnceCell<ProgressBar>,
    /// The findings that have yet to be shown. A check that ends within `QUIET_START` shows only its report.
    waiting: RefCell<Vec<String>>,
}

impl Terminal {
    pub(super) fn new(budget: u64) -> Self {
        Self {
            began: Instant::now(),
            budget,
            bar: OnceCell::new(),
            waiting: RefCell::default(),
        }
    }

    /// Once the check has lasted long enough, prints the waiting findings and returns the progress bar.
    fn show(&self) -> Option<&ProgressBar> {
        (self.began.elapsed() > QUIET_START).then_some(())?;
        let bar = self.bar.get_or_init(|| new_bar("checking", self.budget));
        for line in self.waiting.take() {
            bar.suspend(|| writeln!(anstream::stderr(), "{line}").ok());
        }
        Some(bar)
    }
}

impl Listener for Terminal {
    fn progress(&self, spent: u64, depth: u32) {
        if let Some(bar) = self.show() {
            bar.set_message(format!("checking depth {}", depth + 1));
            bar.set_position(spent);
        }
    }

    fn found(&self, finding: &Finding) {
        if INTERRUPTED.get().is_some() {
            self.waiting
                .borrow_mut()
                .push(brownout_report::headline(finding));
            self.show();
        }
    }

    fn is_interrupted(&self) -> bool {
        INTERRUPTED
            .get()
            .is_some_and(|it| it.load(Ordering::Relaxed))
    }
}
