//! Work that lets other Python threads run, and that Ctrl-C ends.

use brownout::embedded::Cancellation;
use pyo3::prelude::*;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{panic, thread};

/// How long a signal may wait for its handler.
const TICK: Duration = Duration::from_millis(50);

/// The stack size of a main thread, where the command line does the same work.
const STACK_BYTES: usize = 8 << 20;

/// Does `work` on a thread of its own, while this one runs Python's signal handlers. If a handler
/// raises an exception, that is passed on once the work has stopped.
pub(crate) fn cancellable<T: Send>(
    py: Python,
    work: impl FnOnce() -> PyResult<T> + Send,
) -> PyResult<T> {
    let cancellation = &Cancellation::default();
    py.detach(|| {
        thread::scope(|scope| {
            let (working, ended) = mpsc::channel::<()>();
            let builder = thread::Builder::new().stack_size(STACK_BYTES);
            let worker = builder.spawn_scoped(scope, move || {
                let _working = working;
                cancellation.catch(|| crate::strategy::catch(work))
            })?;
            let mut signals = Ok(());
            while signals.is_ok() && ended.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                signals = Python::try_attach(|py| py.check_signals()).unwrap_or(Ok(()));
            }
            if signals.is_err() {
                cancellation.cancel();
            }
            let result = worker.join();
            let result = result.unwrap_or_else(|cause| panic::resume_unwind(cause));
            signals?;
            result.expect("only a signal stops the work")
        })
    })
}
