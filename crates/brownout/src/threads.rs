//! Work that is spread over threads, and its progress on standard error.

use crate::config::{Key, One};
use crate::{Config, Error};
use brownout_units::{Cancellation, Count};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::io::IsTerminal;
use std::sync::{OnceLock, mpsc};
use std::time::{Duration, Instant};

pub(crate) const JOBS: Key<One<Count>> = Key::count(
    "jobs",
    "N",
    "Threads for `compare` and `size`; by default one for each core. No result depends on it",
)
.not_echoed();

const MAX_JOBS: u64 = 1024;

/// Work that ends within this time shows no progress bar.
pub(crate) const QUIET_START: Duration = Duration::from_millis(500);

/// Tells how much is done, and of how much.
pub(crate) type Progress<'a> = &'a (dyn Fn(u64, u64) + Sync);

/// The threads that `config` asks for; 0 for one on each core.
pub(crate) fn jobs(config: &Config) -> Result<usize, Error> {
    match config.optional(&JOBS)? {
        Some(Count(jobs @ 1..=MAX_JOBS)) => Ok(jobs as usize),
        Some(_) => Err(config.refuse(&JOBS, format!("give 1 to {MAX_JOBS} threads"))),
        None => Ok(0),
    }
}

/// Does `work` on as many threads as `config` asks for, under a bar if standard error is a terminal.
pub(crate) fn spread<T: Send>(
    config: &Config,
    label: &'static str,
    work: impl FnOnce(Progress) -> T + Send,
) -> Result<T, Error> {
    let cancellation = Cancellation::current();
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(jobs(config)?)
        .start_handler(move |_| cancellation.install())
        .build();
    let pool = pool.map_err(|problem| config.refuse(&JOBS, problem))?;
    let (began, bar) = (Instant::now(), OnceLock::new());
    let progress = |done, total| {
        if began.elapsed() > QUIET_START {
            bar.get_or_init(|| new_bar(label, total)).set_position(done);
        }
    };
    Ok(pool.install(|| work(&progress)))
}

pub(crate) fn new_bar(label: &'static str, total: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {percent:>3}%, {eta} left");
    let bar = ProgressBar::new(total).with_style(style.expect("the template is well formed"));
    bar.with_message(label)
        .with_finish(ProgressFinish::AndClear)
}

/// Does `work` on this thread, and meanwhile shows its `status` if standard error is a terminal.
pub(crate) fn with_status<T>(status: impl Fn() -> String + Send, work: impl FnOnce() -> T) -> T {
    if !std::io::stderr().is_terminal() {
        return work();
    }
    std::thread::scope(|scope| {
        // However the work ends, the sender is dropped.
        let (_working, ended) = mpsc::channel::<()>();
        scope.spawn(move || {
            let style = ProgressStyle::with_template("{spinner} {msg} ({elapsed})");
            let line =
                ProgressBar::new_spinner().with_style(style.expect("the template is well formed"));
            while ended.recv_timeout(QUIET_START) == Err(mpsc::RecvTimeoutError::Timeout) {
                line.set_message(status());
                line.tick();
            }
            line.finish_and_clear();
        });
        work()
    })
}
