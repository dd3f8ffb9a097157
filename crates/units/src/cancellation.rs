//! Stopping work from outside, as Ctrl-C in a notebook does.
//!
//! Long loops call [`Cancellation::poll`], which unwinds to [`Cancellation::catch`]. So the code
//! between the two needs no error path for it, and cancelled work can never be taken for a result.

use std::cell::RefCell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// Lets `poll` skip the thread-local lookup in a process where nothing has been cancelled.
static ANY_CANCELLED: AtomicBool = AtomicBool::new(false);

thread_local! {
    static CURRENT: RefCell<Option<Cancellation>> = const { RefCell::new(None) };
}

/// A token that stops the threads on which it is installed, and no others.
#[derive(Clone, Debug, Default)]
pub struct Cancellation(Arc<AtomicBool>);

/// The payload with which a cancelled thread unwinds.
struct Cancelled;

impl Cancellation {
    /// This thread's token, to install on the threads that work for it.
    pub fn current() -> Self {
        CURRENT.with_borrow(Option::clone).unwrap_or_default()
    }

    /// Makes this the calling thread's token.
    pub fn install(&self) {
        CURRENT.set(Some(self.clone()));
    }

    /// Stops the work at its next poll.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
        ANY_CANCELLED.store(true, Ordering::Relaxed);
    }

    /// Runs `work` with this token installed. Returns `None` if it is cancelled.
    pub fn catch<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        let outer = CURRENT.replace(Some(self.clone()));
        let ended = panic::catch_unwind(AssertUnwindSafe(work));
        CURRENT.set(outer);
        match ended {
            Ok(result) => Some(result),
            Err(cause) if cause.is::<Cancelled>() => None,
            Err(cause) => panic::resume_unwind(cause),
        }
    }

    /// Unwinds if this thread's work is to stop.
    #[inline]
    pub fn poll() {
        if ANY_CANCELLED.load(Ordering::Relaxed) {
            unwind_if_cancelled();
        }
    }
}

#[cold]
fn unwind_if_cancelled() {
    let is_cancelled = |token: &Cancellation| token.0.load(Ordering::Relaxed);
    if CURRENT.with_borrow(|current| current.as_ref().is_some_and(is_cancelled)) {
        // Unlike a panic, this prints nothing.
        panic::resume_unwind(Box::new(Cancelled));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_cancels_only_the_work_that_it_is_installed_for() {
        let (cancelled, other) = (Cancellation::default(), Cancellation::default());
        cancelled.cancel();
        assert_eq!(cancelled.catch(Cancellation::poll), None);
        assert_eq!(other.catch(Cancellation::poll), Some(()));
        Cancellation::poll();
    }

    #[test]
    #[should_panic = "a bug"]
    fn a_panic_is_not_taken_for_a_cancellation() {
        Cancellation::default().catch(|| panic!("a bug"));
    }
}
