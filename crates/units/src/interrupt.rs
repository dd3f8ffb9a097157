//! Stopping work from outside, as Ctrl-C in a notebook does.
//!
//! Long loops call [`Interrupt::poll`], which unwinds to [`Interrupt::catch`]. So nothing between the
//! two knows of it, and work that was stopped can never pass for a result.

use std::cell::RefCell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// Spares every poll the look at its thread, in a process that has never been interrupted.
static ANY_RAISED: AtomicBool = AtomicBool::new(false);

thread_local! {
    static HEEDED: RefCell<Option<Interrupt>> = const { RefCell::new(None) };
}

/// Stops the threads that heed it, and no others.
#[derive(Clone, Debug, Default)]
pub struct Interrupt(Arc<AtomicBool>);

/// What a stopped thread unwinds with.
struct Stopped;

impl Interrupt {
    /// The one that this thread heeds, to hand on to threads that work for it.
    pub fn current() -> Self {
        HEEDED.with_borrow(Option::clone).unwrap_or_default()
    }

    /// Makes this thread heed it from now on.
    pub fn heed(&self) {
        HEEDED.set(Some(self.clone()));
    }

    /// Stops the work at its next poll.
    pub fn raise(&self) {
        self.0.store(true, Ordering::Relaxed);
        ANY_RAISED.store(true, Ordering::Relaxed);
    }

    /// What `work` returns, unless it is stopped.
    pub fn catch<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        let outer = HEEDED.replace(Some(self.clone()));
        let ended = panic::catch_unwind(AssertUnwindSafe(work));
        HEEDED.set(outer);
        match ended {
            Ok(result) => Some(result),
            Err(cause) if cause.is::<Stopped>() => None,
            Err(cause) => panic::resume_unwind(cause),
        }
    }

    /// Unwinds if this thread's work is to stop.
    #[inline]
    pub fn poll() {
        if ANY_RAISED.load(Ordering::Relaxed) {
            unwind_if_raised();
        }
    }
}

#[cold]
fn unwind_if_raised() {
    let is_raised = |interrupt: &Interrupt| interrupt.0.load(Ordering::Relaxed);
    if HEEDED.with_borrow(|heeded| heeded.as_ref().is_some_and(is_raised)) {
        // Unlike a panic, this prints nothing.
        panic::resume_unwind(Box::new(Stopped));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_interrupt_stops_only_the_work_that_heeds_it() {
        let (raised, other) = (Interrupt::default(), Interrupt::default());
        raised.raise();
        assert_eq!(raised.catch(Interrupt::poll), None);
        assert_eq!(other.catch(Interrupt::poll), Some(()));
        Interrupt::poll();
    }

    #[test]
    #[should_panic = "a bug"]
    fn a_panic_does_not_pass_for_an_interrupt() {
        Interrupt::default().catch(|| panic!("a bug"));
    }
}
