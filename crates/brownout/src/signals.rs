//! Defers the signals that end the process while it is writing, so that no partial file is left.

use signal_hook::{flag, low_level};
use std::ffi::c_int;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

/// Whether a signal may end the process now, and the one that has come meanwhile. It is unset in a
/// program that uses brownout as a library.
static STATE: OnceLock<(Arc<AtomicBool>, Arc<AtomicUsize>)> = OnceLock::new();

/// Makes `signals` wait for the end of [`uninterrupted`] work.
pub(crate) fn defer_while_writing(signals: &[c_int]) {
    STATE.get_or_init(|| {
        let (may_end, pending) = (
            Arc::new(AtomicBool::new(true)),
            Arc::<AtomicUsize>::default(),
        );
        for &signal in signals {
            // Where no handler can be set, the signal ends the process as usual.
            flag::register_conditional_default(signal, may_end.clone())
                .and_then(|_| flag::register_usize(signal, pending.clone(), signal as usize))
                .ok();
        }
        (may_end, pending)
    });
}

/// Does `work`, and then acts on any signal that came meanwhile.
pub(crate) fn uninterrupted<T>(work: impl FnOnce() -> T) -> T {
    let Some((may_end, pending)) = STATE.get() else {
        return work();
    };
    may_end.store(false, Ordering::SeqCst);
    let result = work();
    may_end.store(true, Ordering::SeqCst);
    if let signal @ 1.. = pending.load(Ordering::SeqCst) {
        low_level::emulate_default_handler(signal as c_int).ok();
    }
    result
}
